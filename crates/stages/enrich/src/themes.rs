//! Which called sets mostly repeat a stronger one.
//!
//! A member's pull is its t in the set's direction, or zero if it moved the other way. Going from the strongest set
//! down, one that gets at least half its pull from members of an earlier theme in the same direction repeats that
//! theme. Any other starts a theme.

use std::collections::HashMap;

const SHARED_PULL: f64 = 0.5;

/// For each set, the position of the theme that it repeats. The sets come strongest first, and those that are called
/// have their features and direction.
pub(crate) fn repeats(sets: &[Option<(&[u32], f64)>], t: &[f64]) -> Vec<Option<usize>> {
    let mut themes_of_feature = HashMap::<u32, Vec<usize>>::new();
    let (mut shared, mut repeats) = (vec![0.0; sets.len()], vec![None; sets.len()]);
    for (position, set) in sets.iter().enumerate() {
        let Some((features, direction)) = *set else { continue };
        let (mut total, mut overlapping) = (0.0, Vec::new());
        for feature in features {
            let pull = (direction * t[*feature as usize]).max(0.0);
            total += pull;
            let themes = themes_of_feature.get(feature).into_iter().flatten();
            for &theme in themes.filter(|&&theme| sets[theme].is_some_and(|(_, own)| own == direction)) {
                shared[theme] += pull;
                overlapping.push(theme);
            }
        }
        let closest =
            overlapping.iter().min_by(|&&one, &&other| shared[other].total_cmp(&shared[one]).then(one.cmp(&other)));
        repeats[position] = closest.copied().filter(|&theme| total > 0.0 && shared[theme] >= SHARED_PULL * total);
        overlapping.into_iter().for_each(|theme| shared[theme] = 0.0);
        if repeats[position].is_none() {
            features.iter().for_each(|&feature| themes_of_feature.entry(feature).or_default().push(position));
        }
    }
    repeats
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_repeats_the_theme_that_gives_it_its_signal() {
        let t = [5.0, 5.0, 0.1, -0.2, 0.3, 4.0, 4.0, -6.0];
        let sets = [
            Some((&[0, 1][..], 1.0)),
            Some((&[0, 1, 2, 3, 4], 1.0)),
            Some((&[1, 5, 6], 1.0)),
            Some((&[0, 1, 7], -1.0)),
            None,
        ];
        assert_eq!(repeats(&sets, &t), [None, Some(0), None, None, None]);
    }
}
