//! Annotations that say one thing of all the members of a group.

use bunhill_stage::Result;
use bunhill_tables::{Array, ArrayRef, Frame};

/// A column's value in each group as text, unless two members of one group disagree. A member with no value agrees
/// with any.
pub(crate) fn within(column: &ArrayRef, groups: &[Vec<usize>]) -> Result<Option<Vec<Option<String>>>> {
    let mut frame = Frame::default();
    frame.put("", column.clone());
    // Numbers are compared as numbers, since writing out a measurement of every cell would be slow.
    let witnesses = if column.data_type().is_numeric() {
        let numbers = frame.numbers("")?;
        witnesses(groups, |member| Some(numbers[member]).filter(|number| !number.is_nan()))
    } else {
        let cells = frame.text("")?;
        witnesses(groups, |member| cells.is_valid(member).then(|| cells.value(member)))
    };
    let Some(witnesses) = witnesses else { return Ok(None) };
    Ok(Some(frame.take(&witnesses).text("")?.iter().map(|cell| cell.map(String::from)).collect()))
}

/// For each group, a member that has its value.
fn witnesses<T: PartialEq>(groups: &[Vec<usize>], value: impl Fn(usize) -> Option<T>) -> Option<Vec<usize>> {
    let witness = |members: &Vec<usize>| {
        let mut known = members.iter().filter_map(|&member| Some((member, value(member)?)));
        let Some((first, expected)) = known.next() else { return Some(members[0]) };
        known.all(|(_, found)| found == expected).then_some(first)
    };
    groups.iter().map(witness).collect()
}
