//! How far the counts lie from their fitted means.

use super::CountFitter;
use crate::linear::glm::moments::{Moments, unit_deviance};
use crate::linear::solver::Solver;
use crate::linear::tile::{LANES, Lanes, Tile, ZERO, add, lanes};
use crate::vectorized;

/// The deviance understates the variance of counts with outliers, and a mean of many inherits that variance. Pearson's
/// statistic measures it, but is erratic in few samples; so its excess counts only beyond these degrees of freedom.
const PEARSON_DF: f64 = 4.0;
/// Stands in for a mean of zero.
const LEAST_MEAN: f64 = 1e-10;

impl CountFitter<'_> {
    /// A sample's fitted counts without its prior count, and their deviances.
    #[inline(always)]
    fn unit_deviances(&self, sample: usize) -> [Lanes; 2] {
        let (counts, mean, prior) = (&self.counts[sample], self.means(sample), self.prior_counts[sample]);
        let least = lanes(|lane| if counts[lane] > 0.0 { 0.5 * mean[lane] } else { LEAST_MEAN });
        let mean = lanes(|lane| if mean[lane] - prior > least[lane] { mean[lane] - prior } else { least[lane] });
        let mut deviances = ZERO;
        for lane in 0..LANES {
            deviances[lane] = self.given[sample][lane] * unit_deviance(counts[lane], mean[lane], self.dispersion[lane]);
        }
        [mean, deviances]
    }

    /// What the random coefficients add to the deviance.
    fn penalty(&self) -> Lanes {
        let mut penalty = ZERO;
        for coefficient in &self.predictor[self.counts.len()..] {
            add(&mut penalty, |lane| self.prior_weight[lane] * coefficient[lane] * coefficient[lane]);
        }
        penalty
    }

    /// The deviance at the last maximum.
    pub(in crate::linear) fn deviance(&self) -> Lanes {
        let mut total = self.penalty();
        vectorized!(for sample in 0..self.counts.len() {
            let [_, deviances] = self.unit_deviances(sample);
            add(&mut total, |lane| deviances[lane]);
        });
        total
    }

    /// The deviance at the last maximum; then the sum of squares that gives the quasi-dispersion, and its degrees of
    /// freedom. The solver has just solved the linearised tile.
    pub(in crate::linear) fn quasi_dispersion(&self, tile: &Tile, solver: &Solver) -> [Lanes; 3] {
        let (tables, inverse) = (self.dispersion.map(Moments::of), solver.sparse_inverse());
        let [mut plain, mut adjusted, mut pearson] = [self.penalty(); 3];
        let [mut df, mut pearson_df] = [ZERO; 2];
        vectorized!(for row in 0..self.predictor.len() {
            let free = solver.residual_share(tile, &inverse, row);
            if row >= self.counts.len() {
                add(&mut df, |lane| free[lane]);
                add(&mut pearson_df, |lane| free[lane]);
                continue;
            }
            let ([mean, deviances], counts, given) = (self.unit_deviances(row), &self.counts[row], &self.given[row]);
            add(&mut plain, |lane| deviances[lane]);
            // Pearson's square has a variance of about 2 + 1/mean, and is weighted by the inverse of that.
            let inverse = lanes(|lane| 1.0 / ((mean[lane] + 0.5) * (1.0 + self.dispersion[lane] * mean[lane])));
            add(&mut pearson, |lane| given[lane] * (counts[lane] - mean[lane]).powi(2) * inverse[lane]);
            add(&mut pearson_df, |lane| {
                free[lane] * mean[lane] * (1.0 + self.dispersion[lane] * mean[lane]) * inverse[lane]
            });
            let places = lanes(|lane| Moments::place(mean[lane]));
            for lane in 0..LANES {
                let [multiplier, own_df] = tables[lane].at(places[lane]);
                adjusted[lane] += multiplier * deviances[lane];
                df[lane] += own_df * free[lane];
            }
        });
        let squares = lanes(|lane| {
            let excess = (df[lane] * pearson[lane] / pearson_df[lane] - adjusted[lane]).max(0.0);
            let share = 1.0 - PEARSON_DF / df[lane].max(PEARSON_DF);
            adjusted[lane].max(0.0) + if share > 0.0 { share * excess } else { 0.0 }
        });
        [plain, squares, df]
    }
}
