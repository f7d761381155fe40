//! Each training set's best features, found in one pass over the matrix.
//!
//! Pooled variances are shrunk towards a constant prior, (d s^2 + d0 s0^2) / (d + d0), that is fitted
//! within each training set. Features are ranked by the sum of squares between classes over that variance,
//! which is the moderated F (Smyth 2004). The cost is O(features (samples + sets classes)).

use bunhill_contracts::records::classify::VariancePrior;
use bunhill_stats::variance_prior::{self, Shape};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::moments::{Moments, PartSums, TILE};
use crate::splits::Splits;

/// Keeps a feature that is constant within classes from having no variance at all.
const LEAST_PRIOR_DF: f64 = 0.01;

/// A selected feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    /// Its row in the matrix.
    pub row: usize,
    /// The sum of squares between classes over `variance`.
    pub score: f64,
    /// The shrunken variance within classes.
    pub variance: f64,
    /// Each class's mean.
    pub means: Vec<f64>,
    /// Each class's number of observations.
    pub counts: Vec<f64>,
}

impl Feature {
    /// The mean of all the observations.
    pub fn centre(&self) -> f64 {
        self.means.iter().zip(&self.counts).map(|(mean, count)| mean * count).sum::<f64>()
            / self.counts.iter().sum::<f64>()
    }
}

/// The labelled samples and their training sets.
pub struct Screen<'a> {
    /// The training sets.
    pub splits: &'a Splits,
    /// Each sample's class.
    pub labels: &'a [usize],
    /// The number of classes.
    pub classes: usize,
    /// How many features each training set keeps.
    pub keep: usize,
}

impl Screen<'_> {
    /// Calls `visit(set, first_row, moments)` for every training set on some tiles of `columns`.
    fn visit_tiles(&self, columns: &[&[f64]], tiles: &[usize], mut visit: impl FnMut(usize, usize, &mut Moments)) {
        let (mut sums, mut moments) = (PartSums::new(self.splits, self.classes), Moments::new(self.classes));
        for &start in tiles {
            sums.fill(self.splits, self.labels, columns, start..columns[0].len().min(start + TILE));
            for (index, &set) in self.splits.sets.iter().enumerate() {
                sums.moments(set, &mut moments);
                visit(index, start, &mut moments);
            }
        }
    }

    /// Each training set's prior, from the features in `columns`.
    pub fn variance_priors(&self, columns: &[&[f64]]) -> Vec<VariancePrior> {
        let of_share = |tiles: &[usize]| {
            let mut found = vec![Vec::new(); self.splits.sets.len()];
            self.visit_tiles(columns, tiles, |set, _, Moments { within, df, .. }| {
                let varying = (0..TILE).filter(|&row| within[row] > 0.0 && df[row] > 0.0);
                found[set].extend(varying.map(|row| (within[row] / df[row], df[row])));
            });
            found
        };
        let shares = share_out(columns, of_share);
        let prior = |set: usize| {
            let (variances, dfs): (Vec<f64>, Vec<f64>) = shares.iter().flat_map(|found| &found[set]).copied().unzip();
            match variance_prior::VariancePrior::fit(&variances, &dfs, &vec![0.0; dfs.len()], Shape::Constant, false) {
                Some(fit) => VariancePrior {
                    df: fit.common_df.min(fit.pooled_df).max(LEAST_PRIOR_DF),
                    variance: fit.variance[0],
                },
                // Nothing varies within a class, and any small variance separates them.
                None => VariancePrior { df: 1.0, variance: 1e-6 },
            }
        };
        (0..self.splits.sets.len()).into_par_iter().map(prior).collect()
    }

    /// Merges the features of `columns`, which start at `first_row`, into each training set's `best`.
    pub fn add(&self, columns: &[&[f64]], first_row: usize, priors: &[VariancePrior], best: &mut [Vec<Feature>]) {
        let bars: Vec<f64> = best.iter().map(|features| self.bar(features)).collect();
        let of_share = |tiles: &[usize]| {
            let (mut found, mut bars) = (vec![Vec::new(); priors.len()], bars.clone());
            self.visit_tiles(columns, tiles, |set, start, moments| {
                let VariancePrior { df, variance } = priors[set];
                vectorized!(for row in 0..TILE {
                    moments.within[row] = (moments.within[row] + df * variance) / (moments.df[row] + df);
                    moments.between[row] /= moments.within[row];
                });
                found[set].extend((0..TILE).filter(|&row| moments.between[row] > bars[set]).map(|row| Feature {
                    row: first_row + start + row,
                    score: moments.between[row],
                    variance: moments.within[row],
                    means: moments.means.iter().map(|means| means[row]).collect(),
                    counts: moments.counts.iter().map(|counts| counts[row]).collect(),
                }));
                if found[set].len() >= 2 * self.keep {
                    self.trim(&mut found[set]);
                    bars[set] = self.bar(&found[set]);
                }
            });
            found
        };
        let mut shares = share_out(columns, of_share);
        for (set, best) in best.iter_mut().enumerate() {
            shares.iter_mut().for_each(|found| best.append(&mut found[set]));
        }
        best.par_iter_mut().for_each(|features| self.trim(features));
    }

    /// Keeps the best, in order; of equals, the earlier row.
    fn trim(&self, features: &mut Vec<Feature>) {
        features.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.row.cmp(&b.row)));
        features.truncate(self.keep);
    }

    /// The score that a later feature must beat.
    fn bar(&self, trimmed: &[Feature]) -> f64 {
        if trimmed.len() < self.keep { 0.0 } else { trimmed.last().map_or(f64::INFINITY, |feature| feature.score) }
    }
}

/// Gives each thread a run of tiles, by their first rows. The results are in order.
fn share_out<T: Send>(columns: &[&[f64]], work: impl Fn(&[usize]) -> T + Send + Sync) -> Vec<T> {
    let tiles: Vec<usize> = (0..columns[0].len()).step_by(TILE).collect();
    tiles.par_chunks(tiles.len().div_ceil(rayon::current_num_threads())).map(work).collect()
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;

    #[test]
    fn the_prior_and_the_shifted_features_are_recovered() {
        let (rows, mut random) = (3000, stream(2, 0));
        let mut chi_square = || (0..6).map(|_| normal(&mut random).powi(2)).sum::<f64>();
        let sds: Vec<f64> = (0..rows).map(|_| (0.25 * 6.0 / chi_square()).sqrt()).collect();
        let labels: Vec<usize> = (0..20).map(|sample| sample % 2).collect();
        let shift = |cell: usize| if cell % rows % 500 == 7 { 5.0 * labels[cell / rows] as f64 } else { 0.0 };
        let values: Vec<f64> =
            (0..20 * rows).map(|cell| sds[cell % rows] * (normal(&mut random) + shift(cell))).collect();
        let columns: Vec<&[f64]> = values.chunks(rows).collect();
        let splits = Splits::new(&(0..20).map(|sample| sample / 4).collect::<Vec<_>>(), None, false);
        let screen = Screen { splits: &splits, labels: &labels, classes: 2, keep: 6 };
        let (priors, whole) = (screen.variance_priors(&columns), splits.nests[5].outer.set);
        assert!((priors[whole].df - 6.0).abs() < 0.6 && (priors[whole].variance - 0.25).abs() < 0.015);
        let mut best = vec![Vec::new(); priors.len()];
        screen.add(&columns, 0, &priors, &mut best);
        assert!(best[whole].len() == 6 && best[whole].iter().all(|feature| feature.row % 500 == 7));
    }
}
