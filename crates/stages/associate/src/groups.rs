//! The groups of markers that are tested against one kinship.
//!
//! A marker that is in the kinship competes with itself and its neighbours, and loses power (Listgarten et al. 2012;
//! Yang et al. 2014). So each chromosome is left out of the kinship that its own markers are tested against.

use std::collections::HashMap;

use bunhill_formats::genetics::genotypes::Marker;

/// Each group costs a factoring, so scaffolds are left out together until they hold this share of the markers.
const LEAST_SHARE: f64 = 0.01;
/// The names that programs give to no chromosome.
const UNPLACED: [&str; 5] = ["0", "-9", "un", "chrun", "unknown"];

#[derive(Debug, PartialEq)]
pub struct Group {
    /// Places in the file.
    pub markers: Vec<usize>,
    /// Whether they are left out of their kinship.
    pub is_left_out: bool,
}

/// Every marker, once.
pub fn groups(markers: &[Marker], leaves_out: bool) -> Vec<Group> {
    let whole = || vec![Group { markers: (0..markers.len()).collect(), is_left_out: false }];
    if !leaves_out {
        return whole();
    }
    let (mut chromosomes, mut places, mut unplaced) = (Vec::<Vec<usize>>::new(), HashMap::new(), Vec::new());
    for (place, marker) in markers.iter().enumerate() {
        let is_placed = |name: &&str| !UNPLACED.iter().any(|word| word.eq_ignore_ascii_case(name));
        let Some(name) = marker.chromosome.as_deref().filter(is_placed) else {
            unplaced.push(place);
            continue;
        };
        let chromosome = *places.entry(name).or_insert_with(|| {
            chromosomes.push(Vec::new());
            chromosomes.len() - 1
        });
        chromosomes[chromosome].push(place);
    }
    if chromosomes.len() < 2 {
        tracing::warn!("the markers are not on two or more named chromosomes, so none can be left out of the kinship");
        return whole();
    }
    let is_small = |group: &Vec<usize>| (group.len() as f64) < LEAST_SHARE * markers.len() as f64;
    let (scaffolds, mut pooled): (Vec<_>, Vec<_>) = chromosomes.into_iter().partition(is_small);
    for scaffold in scaffolds {
        match pooled.last_mut() {
            Some(pool) if is_small(pool) => pool.extend(scaffold),
            _ => pooled.push(scaffold),
        }
    }
    let mut groups: Vec<Group> = pooled.into_iter().map(|markers| Group { markers, is_left_out: true }).collect();
    if !unplaced.is_empty() {
        tracing::info!("{} markers have no chromosome, and are tested against the whole kinship", unplaced.len());
        groups.push(Group { markers: unplaced, is_left_out: false });
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaffolds_are_pooled_and_unplaced_markers_leave_nothing_out() {
        let name = |place: usize| match place {
            0..290 => format!("chr{}", place % 2),
            290..298 => format!("scaffold{place}"),
            _ => "0".into(),
        };
        let markers: Vec<Marker> =
            (0..300).map(|place| Marker { chromosome: Some(name(place)), ..Marker::default() }).collect();
        let sizes: Vec<_> =
            groups(&markers, true).iter().map(|group| (group.markers.len(), group.is_left_out)).collect();
        assert_eq!(sizes, [(145, true), (145, true), (3, true), (3, true), (2, true), (2, false)]);
    }
}
