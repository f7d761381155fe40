//! Which columns of a design are redundant, and which contrasts that leaves estimable.

use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::dot;

const TOLERANCE: f64 = 1e-6;

pub(crate) struct Rank {
    /// The columns that are not combinations of earlier ones.
    pub(crate) kept: Vec<usize>,
    /// Each other column, as weights on the kept ones.
    aliases: Vec<(usize, Vec<f64>)>,
}

impl Rank {
    pub(crate) fn new(columns: &[Vec<f64>]) -> Self {
        let mut basis = Basis::default();
        let (kept, dropped): (Vec<usize>, Vec<usize>) =
            (0..columns.len()).partition(|&index| basis.extend(&columns[index]));
        let length = |index: usize| dot(&columns[index], &columns[index]).sqrt();
        let alias = |index: usize| {
            let (mut rest, mut weights) = (columns[index].clone(), vec![0.0; kept.len()]);
            for (position, unit) in basis.vectors().iter().enumerate().rev() {
                let column = &columns[kept[position]];
                let weight = dot(unit, &rest) / dot(unit, column);
                rest.iter_mut().zip(column).for_each(|(rest, value)| *rest -= weight * value);
                weights[position] =
                    if weight.abs() * length(kept[position]) > TOLERANCE * length(index) { weight } else { 0.0 };
            }
            (index, weights)
        };
        Self { aliases: dropped.into_iter().map(alias).collect(), kept }
    }

    /// A set of aliased columns that hides the contrast, or `None` if it can be estimated.
    pub(crate) fn obstacle(&self, contrast: &[f64]) -> Option<Vec<usize>> {
        let (dropped, weights) = self.aliases.iter().find(|(dropped, weights)| {
            let terms = self
                .kept
                .iter()
                .zip(weights)
                .map(|(&kept, weight)| contrast[kept] * weight)
                .chain([-contrast[*dropped]]);
            let (gap, size) = terms.fold((0.0_f64, 0.0), |(gap, size), term| (gap + term, size + term.abs()));
            gap.abs() > TOLERANCE * size
        })?;
        let involved = self.kept.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
        Some(involved.map(|(&kept, _)| kept).chain([*dropped]).collect())
    }
}
