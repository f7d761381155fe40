//! Maximum likelihood for one tile of counts, by damped Newton steps.
//!
//! The third derivative of the log likelihood in log mu is no larger than its second. So a step that moves no log mean
//! by more than D, shortened by the factor ln(1 + D) / D, always gains, and no line search is needed.

mod deviance;

use std::f64::consts::{LN_2, LOG2_E};

use super::dispersion::NegativeBinomial;
use crate::linear::model::LinearModel;
use crate::linear::solver::Solver;
use crate::linear::tile::{LANES, Lanes, Tile, ZERO, add, lanes};
use crate::simd::{exp, ln};
use crate::vectorized;

/// The reads that are added to a library of average size, and in proportion to the others. They keep the estimate
/// finite where a group has none, and lean towards no effect at any depths. Deviances leave them out again.
const PRIOR_COUNT: f64 = 0.125;
/// A feature is done after a step that moves no log mean by this much; the next would move it by about the square.
const TOLERANCE: f64 = 0.02;
const MOST_STEPS: usize = 50;
/// A recovered count below this is the rounding error of zero.
const NO_READS: f64 = 1e-4;

/// One thread's workspace. Its linear predictors are in log2 counts per million.
pub(in crate::linear) struct CountFitter<'a> {
    shared: &'a NegativeBinomial,
    mean_offset: f64,
    prior_counts: Vec<f64>,
    counts: Vec<Lanes>,
    /// Each value's weight beside the model's own: its sample's, or zero if it is missing.
    given: Vec<Lanes>,
    dispersion: Lanes,
    /// The weight of the rows that stand for random coefficients' priors: that of the mean count.
    prior_weight: Lanes,
    /// For the samples, then the priors.
    predictor: Vec<Lanes>,
    /// The least-squares problem of the next step.
    step: Tile,
    /// log2 of each feature's mean count per million.
    pub(in crate::linear) abundance: Lanes,
}

impl<'a> CountFitter<'a> {
    pub(in crate::linear) fn new(model: &LinearModel, shared: &'a NegativeBinomial) -> Self {
        let mean_offset = shared.mean_offset();
        let mut step = Tile::new(model, None);
        step.uniform = false;
        Self {
            shared,
            mean_offset,
            prior_counts: shared.offsets.iter().map(|offset| PRIOR_COUNT * (offset - mean_offset).exp2()).collect(),
            counts: vec![ZERO; model.samples()],
            given: vec![ZERO; model.samples()],
            dispersion: ZERO,
            prior_weight: ZERO,
            predictor: vec![ZERO; model.rows.len()],
            step,
            abundance: ZERO,
        }
    }

    /// Fits the model, and leaves its working values and Fisher's weights in the tile. The solver has no correlation.
    pub(in crate::linear) fn linearise(&mut self, tile: &mut Tile, solver: &mut Solver) {
        self.load(tile);
        solver.solve(tile);
        self.maximise(solver);
        tile.uniform = false;
        vectorized!(for (sample, given) in self.given.iter().enumerate() {
            let (predictor, counts) = (&self.predictor[sample], &self.counts[sample]);
            let (mean, prior) = (self.means(sample), self.prior_counts[sample]);
            let relative = lanes(|lane| (counts[lane] + prior) / mean[lane] - 1.0);
            tile.values[sample] = lanes(|lane| predictor[lane] + LOG2_E * relative[lane]);
            tile.weights[sample] =
                lanes(|lane| given[lane] * LN_2 * LN_2 * mean[lane] / (1.0 + self.dispersion[lane] * mean[lane]));
        });
        tile.weights[self.counts.len()..].fill(self.prior_weight);
    }

    fn load(&mut self, tile: &Tile) {
        let (mut reads, mut millions) = (ZERO, ZERO);
        vectorized!(for (sample, &offset) in self.shared.offsets.iter().enumerate() {
            let (values, given, size) = (&tile.values[sample], tile.weight(sample), offset.exp2());
            let counts = lanes(|lane| exp(LN_2 * (values[lane] + offset)) - 0.5);
            let counts = lanes(|lane| if (given[lane] > 0.0) & (counts[lane] > NO_READS) { counts[lane] } else { 0.0 });
            add(&mut reads, |lane| counts[lane]);
            add(&mut millions, |lane| if given[lane] > 0.0 { size } else { 0.0 });
            (self.counts[sample], self.given[sample]) = (counts, *given);
        });
        self.abundance = lanes(|lane| LOG2_E * ln((reads[lane] + 0.5 * tile.observed[lane]) / millions[lane]));
        let log_counts = self.abundance.map(|abundance| abundance.max(-50.0) + self.mean_offset);
        self.dispersion = log_counts.map(|log_count| self.shared.dispersion.at(log_count));
        self.prior_weight = lanes(|lane| LN_2 * LN_2 / (exp(-LN_2 * log_counts[lane]) + self.dispersion[lane]));
    }

    /// The share of each feature's variance that is not the chance of counting, at its mean count.
    pub(in crate::linear) fn biological_share(&self) -> Lanes {
        lanes(|lane| self.dispersion[lane] * self.prior_weight[lane] / (LN_2 * LN_2))
    }

    /// A sample's fitted counts, with its prior count.
    #[inline(always)]
    fn means(&self, sample: usize) -> Lanes {
        /// No count is near 2^100, so this only keeps a wild start finite.
        const FURTHEST: f64 = 100.0;
        let (predictor, offset) = (&self.predictor[sample], self.shared.offsets[sample]);
        lanes(|lane| exp(LN_2 * (predictor[lane] + offset).clamp(-FURTHEST, FURTHEST)))
    }

    /// Climbs from the solver's last solution to the maximum in its model. Each lane stops by its own steps alone.
    pub(in crate::linear) fn maximise(&mut self, solver: &mut Solver) {
        let offsets = solver.offsets();
        vectorized!(for (row, predictor) in self.predictor.iter_mut().enumerate() {
            solver.fitted(row, predictor);
            let offset = offsets.get(row).copied().unwrap_or(0.0);
            add(predictor, |_| offset);
        });
        let mut active = [1.0; LANES];
        for _ in 0..MOST_STEPS {
            self.pose_step();
            solver.solve(&self.step);
            vectorized!({
                let mut longest = ZERO;
                for (row, change) in self.step.values.iter_mut().enumerate() {
                    solver.fitted(row, change);
                    let weights = &self.step.weights[row];
                    let size = lanes(|lane| if weights[lane] > 0.0 { LN_2 * change[lane].abs() } else { 0.0 });
                    longest = lanes(|lane| if size[lane] > longest[lane] { size[lane] } else { longest[lane] });
                }
                let is_long = lanes(|lane| f64::from(longest[lane] > TOLERANCE));
                let damping =
                    lanes(|lane| if is_long[lane] > 0.0 { ln(1.0 + longest[lane]) / longest[lane] } else { 1.0 });
                let share = lanes(|lane| active[lane] * damping[lane]);
                for (predictor, change) in self.predictor.iter_mut().zip(&self.step.values) {
                    add(predictor, |lane| share[lane] * change[lane]);
                }
                active = lanes(|lane| active[lane] * is_long[lane]);
            });
            if active == ZERO {
                break;
            }
        }
    }

    /// Each value's score over its observed information, weighted by that information.
    fn pose_step(&mut self) {
        vectorized!(for sample in 0..self.counts.len() {
            let (mean, prior) = (self.means(sample), self.prior_counts[sample]);
            let (values, weights) = (&mut self.step.values[sample], &mut self.step.weights[sample]);
            let (counts, given) = (&self.counts[sample], &self.given[sample]);
            for lane in 0..LANES {
                let count = counts[lane] + prior;
                let spread = 1.0 + self.dispersion[lane] * mean[lane];
                let curvature = mean[lane] * (1.0 + self.dispersion[lane] * count);
                values[lane] = LOG2_E * (count - mean[lane]) * spread / curvature;
                weights[lane] = given[lane] * LN_2 * LN_2 * curvature / (spread * spread);
            }
        });
        for row in self.counts.len()..self.predictor.len() {
            self.step.values[row] = self.predictor[row].map(|coefficient| -coefficient);
            self.step.weights[row] = self.prior_weight;
        }
    }
}
