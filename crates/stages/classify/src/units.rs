//! The groups of samples that cross-validation must keep together.
//!
//! Samples of one subject are alike, so a classifier that has seen one of them knows the rest. The same holds for a
//! batch, but matters only if batches differ in their classes. Holding out batches that do not would only waste data.

use bunhill_design::{Factor, Grouping, Role, Sheet};
use bunhill_stage::Result;

/// The share of the uncertainty about the classes that a column must remove to be a risk. Below it, a batch can add
/// at most a few points of accuracy.
const LEAST_INFORMATION: f64 = 0.02;

/// The sheet's columns of subjects and of batches, with `batches` taken as such whatever their names.
pub fn groupings(sheet: &Sheet, classes: &Factor, batches: &[String], ignored: &[String]) -> Result<Vec<Grouping>> {
    let mut found = sheet.groupings(ignored)?;
    found.retain(|grouping| grouping.factor.name != classes.name && !grouping.is_alias_of(classes));
    for column in batches {
        let name = sheet.name(column)?;
        let is_ignored = ignored.iter().any(|other| sheet.name(other).is_ok_and(|other| other == name));
        if !is_ignored && found.iter().all(|grouping| grouping.factor.name != name) {
            found.extend(sheet.grouping(name, Role::Batch));
        }
    }
    Ok(found)
}

/// Whether a sample's class is better guessed from the others at its level than from all the others.
pub fn tells_classes(column: &Factor, classes: &Factor) -> bool {
    let sizes: Vec<f64> = classes.members().iter().map(|members| members.len() as f64).collect();
    let others = classes.codes.len() as f64 - 1.0;
    let (mut loss_without, mut loss_with) = (0.0, 0.0);
    for members in column.members() {
        let mut counts = vec![0.0; sizes.len()];
        members.iter().for_each(|&sample| counts[classes.codes[sample]] += 1.0);
        for (count, size) in counts.into_iter().zip(&sizes).filter(|&(count, _)| count > 0.0) {
            // The level's other samples, and one more that follows the overall shares.
            let overall = (size - 1.0) / others;
            loss_without -= count * overall.ln();
            loss_with -= count * ((count - 1.0 + overall) / members.len() as f64).ln();
        }
    }
    loss_with < (1.0 - LEAST_INFORMATION) * loss_without
}

/// For each of `count` samples, the first one that it is linked to through the levels of any of the `columns`.
pub fn link<'a>(count: usize, columns: impl IntoIterator<Item = &'a Factor>) -> Vec<usize> {
    fn first_of(links: &mut [usize], mut sample: usize) -> usize {
        while links[sample] != sample {
            links[sample] = links[links[sample]];
            sample = links[sample];
        }
        sample
    }
    let mut links = Vec::from_iter(0..count);
    for members in columns.into_iter().flat_map(Factor::members) {
        for pair in members.windows(2) {
            let (one, other) = (first_of(&mut links, pair[0]), first_of(&mut links, pair[1]));
            links[one.max(other)] = one.min(other);
        }
    }
    (0..count).map(|sample| first_of(&mut links, sample)).collect()
}

/// Each sample's subject, as [`link`] numbers them.
pub fn subjects(count: usize, groupings: &[Grouping]) -> Vec<usize> {
    link(count, groupings.iter().filter(|grouping| grouping.role == Role::Subject).map(|grouping| &grouping.factor))
}

/// The number of units that [`link`] found.
pub fn count(units: &[usize]) -> usize {
    units.iter().enumerate().filter(|(sample, first)| sample == *first).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(runs: &[(&'static str, usize)]) -> Factor {
        Factor::new("", &runs.iter().flat_map(|&(level, count)| vec![level; count]).collect::<Vec<_>>())
    }

    #[test]
    fn only_a_lopsided_batch_tells_the_classes() {
        let classes = factor(&[("a", 30), ("b", 30)]);
        let split = |first: usize| factor(&[("1", first), ("2", 30 - first), ("1", 30 - first), ("2", first)]);
        assert_eq!([15, 17, 21, 30].map(|first| tells_classes(&split(first), &classes)), [false, false, true, true]);
    }

    #[test]
    fn samples_are_linked_through_every_column() {
        let (donors, plates) =
            (factor(&[("a", 2), ("b", 2), ("c", 1)]), factor(&[("x", 1), ("y", 2), ("z", 1), ("w", 1)]));
        assert_eq!(link(5, [&donors, &plates]), [0, 0, 0, 0, 4]);
    }
}
