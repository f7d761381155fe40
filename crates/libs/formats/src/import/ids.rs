//! Finds the ids of a table whose format does not name them.

use bunhill_contracts::{Refusal, refusal};

use super::content::Content;
use super::names::{self, has_sample_column, names_ids};

/// Columns whose cells are joined, each after its mark: `chr1`, `:100` and `-200`.
pub(super) type Parts = Vec<(&'static str, usize)>;

/// Where the ids are.
#[derive(Clone, Default)]
pub(super) enum Ids {
    #[default]
    Unknown,
    Column(usize),
    Joined(Parts),
}

/// A table that leads with a place has its ids further on, or else is known by the place.
pub(super) fn find(names: &[String], contents: &[Content], is_sample: &[bool]) -> Result<Ids, Refusal> {
    let place = names::place(names);
    let is_row_number = |column: usize| names[column].is_empty() && contents[column] != Content::Text;
    if let Some(&(_, chromosome)) = place.first()
        && (0..chromosome).all(is_row_number)
    {
        let is_filled = |&column: &usize| contents[column] != Content::Nothing && !is_sample[column];
        let columns = || (chromosome..names.len()).filter(is_filled);
        let named = columns().find(|&column| names[column] == "feature");
        let named = named.or_else(|| columns().find(|&column| names_ids(&names[column])));
        let named = named.or_else(|| columns().find(|&column| names::names_labels(&names[column])));
        return Ok(named.map_or(Ids::Joined(place), Ids::Column));
    }
    Ok(find_column(names, contents, is_sample)?.map_or(Ids::Unknown, Ids::Column))
}

/// The column `feature`; or else the first, unless it only numbers the rows or is plainly a sample.
fn find_column(names: &[String], contents: &[Content], is_sample: &[bool]) -> Result<Option<usize>, Refusal> {
    let is_used =
        |&column: &usize| !is_sample[column] && (!names[column].is_empty() || contents[column] != Content::Nothing);
    let mut columns = (0..names.len()).filter(is_used);
    let Some(first) = columns.next() else { return Ok(None) };
    let name = &names[first];
    if let Some(ours) = names.iter().position(|name| name == "feature") {
        return Ok(Some(ours));
    }
    // pandas and polars give their row numbers these names.
    let is_index = ["index", "Unnamed: 0"].contains(&name.as_str()) && contents[first] != Content::Text;
    if let Some(next) = columns.clone().next().filter(|&next| is_index && contents[next] == Content::Text) {
        return Ok(Some(next));
    }
    if contents[first] == Content::Text
        || names_ids(name)
        || has_sample_column(&names[first..=first])
        || name.is_empty()
    {
        let beside = columns.next().filter(|&next| contents[next] == Content::Text || names_ids(&names[next]));
        return Ok(beside.filter(|_| name.is_empty() && contents[first] == Content::RowNumbers).or(Some(first)));
    }
    let named = columns.clone().find(|&column| names_ids(&names[column]));
    match (contents[first], named.or_else(|| columns.find(|&column| contents[column] == Content::Text))) {
        (Content::Fractions | Content::Nothing, other) => Ok(other),
        (Content::Whole, _) if named.is_some() => Ok(named),
        (Content::RowNumbers, _) => Ok(Some(first)),
        _ => Err(refusal!(
            "the first column, '{name}', holds whole numbers that could be ids or a sample",
            "name the column of ids with --id-column"
        )),
    }
}
