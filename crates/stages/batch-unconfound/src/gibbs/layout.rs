//! How one contrast lies among the batches.
//!
//! With the covariates removed, the batches span a few directions among the samples. The treatment has a
//! coordinate on each, and perhaps a remainder that lies within batches.

pub use bunhill_contracts::records::batch_unconfound::LayoutKind as Kind;
use bunhill_design::Factor;
use bunhill_stats::linalg::{Basis, from_columns, product, symmetric_eigen};
use bunhill_stats::simd::dot;

use crate::batches::Batches;

/// Squared lengths below this share of their scale are rounding error.
pub const NEGLIGIBLE: f64 = 1e-10;

/// Orthonormal directions among the samples, and the contrast's place in them.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The covariates, then the between-batch directions, then the treatment's remainder if it has one.
    pub directions: Vec<Vec<f64>>,
    /// How many of the directions are covariates; the constant is among them.
    pub covariates: usize,
    /// The treatment's coordinate on each direction after the covariates, x_k.
    pub treatment: Vec<f64>,
    /// The batch variance on each between-batch direction, relative to their mean, e_k / mean e.
    pub spread: Vec<f64>,
    /// For each between-batch direction, the weights on the batches' shifts that give its coordinate.
    pub batch_weights: Vec<Vec<f64>>,
}

impl Layout {
    /// The layout of the contrast that `estimator` estimates in `model`, a design without the batch.
    pub fn new(model: &Basis, estimator: &[f64], batches: &Batches) -> Self {
        let length = dot(estimator, estimator);
        let treatment: Vec<f64> = estimator.iter().map(|weight| weight / length).collect();
        let mut with_treatment = Basis::spanning([&treatment]);
        model.vectors().iter().for_each(|vector| _ = with_treatment.extend(vector));
        let mut basis = Basis::spanning(&with_treatment.vectors()[1..]);
        let covariates = basis.rank();

        let columns: Vec<Vec<f64>> = batches.indicators().map(|indicator| basis.residual(&indicator)).collect();
        let columns = from_columns(estimator.len(), &columns);
        let (sizes, axes) = symmetric_eigen(product(columns.transpose(), columns.as_ref()).as_ref())
            .expect("indicators of batches are finite");
        let images = product(columns.as_ref(), axes.as_ref());
        let sizes: Vec<f64> =
            sizes.into_iter().take_while(|&size| size > NEGLIGIBLE * estimator.len() as f64).collect();
        (0..sizes.len()).for_each(|k| _ = basis.extend(images.col_as_slice(k)));
        let remainder = basis.residual(&treatment);
        if dot(&remainder, &remainder) * length > NEGLIGIBLE {
            basis.extend(&remainder);
        }
        let mean_size = sizes.iter().sum::<f64>() / sizes.len() as f64;
        let weights = |k: usize| axes.col_as_slice(k).iter().map(|weight| weight * sizes[k].sqrt()).collect();
        Self {
            covariates,
            treatment: basis.vectors()[covariates..].iter().map(|direction| dot(direction, &treatment)).collect(),
            spread: sizes.iter().map(|size| size / mean_size).collect(),
            batch_weights: (0..sizes.len()).map(weights).collect(),
            directions: basis.vectors().to_vec(),
        }
    }

    /// The number of between-batch directions.
    pub fn rank(&self) -> usize {
        self.spread.len()
    }

    /// Whether every level of this factor has a baseline of its own among the covariates.
    pub fn is_covariate(&self, factor: &Factor) -> bool {
        let members = factor.members();
        let squared_length = |direction: &Vec<f64>| -> f64 {
            let of_level = |level: &Vec<usize>| {
                level.iter().map(|&sample| direction[sample]).sum::<f64>().powi(2) / level.len() as f64
            };
            members.iter().map(of_level).sum()
        };
        // The levels' span lies in the covariates' just when its projection there keeps its whole dimension.
        let dimension: f64 = self.directions[..self.covariates].iter().map(squared_length).sum();
        dimension > members.len() as f64 - 10.0 * NEGLIGIBLE
    }

    /// The share of the information on the contrast that lies within batches.
    pub fn within_share(&self) -> f64 {
        self.treatment.get(self.rank()).map_or(0.0, |within| within * within / dot(&self.treatment, &self.treatment))
    }

    /// The kind of layout.
    pub fn kind(&self) -> Kind {
        match self.within_share() {
            0.9.. => Kind::Balanced,
            share if share > 0.0 => Kind::Bridged,
            _ if self.rank() > 1 => Kind::Nested,
            _ => Kind::Confounded,
        }
    }

    /// The layout in words, with what it can and cannot tell.
    pub fn describe(&self) -> String {
        let within = format!("{:.0}% of the comparison lies within batches", 100.0 * self.within_share());
        match self.kind() {
            Kind::Confounded => "confounded: the comparison is one difference between batches. Effects can be told \
                from batch only by assuming that most features do not respond, and only if they are larger than \
                batch effects usually are; a shift shared by all features is taken for batch"
                .to_owned(),
            Kind::Nested => format!(
                "nested: no batch holds both sides of the comparison, but there are {} spare comparisons between \
                 batches, which show how much each feature varies by batch. Anything that the batches of one side \
                 have in common cannot be told from an effect",
                self.rank() - 1
            ),
            Kind::Bridged => format!(
                "bridged: {within}, where it is free of batch effects. The rest is weighed by how much batches \
                 differ, and assumes that most features do not respond"
            ),
            Kind::Balanced => format!(
                "balanced: {within}, so the result is close to that of `bunhill contrast` with the batch in the \
                 formula, which assumes less"
            ),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// The layout of two groups, coded 0 and 1, in these batches.
    pub fn two_groups(group: &[f64], batch: &[usize]) -> Layout {
        let model = Basis::spanning([vec![1.0; group.len()], group.to_vec()]);
        let treated: f64 = group.iter().sum();
        let estimator: Vec<f64> =
            group.iter().map(|x| x / treated - (1.0 - x) / (group.len() as f64 - treated)).collect();
        let labels: Vec<&str> = batch.iter().map(|&batch| ["a", "b", "c", "d"][batch]).collect();
        Layout::new(&model, &estimator, &Batches::new(&Factor::new("batch", &labels)))
    }

    #[test]
    fn each_kind_is_recognised() {
        let kind = |batch: [usize; 8]| two_groups(&[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0], &batch).kind();
        assert_eq!(kind([0, 0, 0, 0, 1, 1, 1, 1]), Kind::Confounded);
        assert_eq!(kind([0, 0, 1, 1, 2, 2, 3, 3]), Kind::Nested);
        assert_eq!(kind([0, 0, 0, 1, 1, 1, 1, 1]), Kind::Bridged);
        assert_eq!(kind([0, 0, 1, 1, 0, 0, 1, 1]), Kind::Balanced);
    }
}
