//! The peak of features that do not respond.
//!
//! Normalising puts the middle of the effects at zero. When a response goes one way, the features that do not respond
//! then sit off zero, in a peak as narrow as their errors. With estimates b and standard errors s, the peak is where
//!
//!   d = sum(w b) / sum(w),   w = exp(-|b - d|^2 / 2 s^2) / s^2
//!
//! For a joint test, b has a coordinate for each degree of freedom. Only lengths enter, so neither the sign of a
//! contrast nor the coding of a factor matters. The cost is about a hundred passes over the estimates.

use crate::distributions::f::FisherF;
use crate::simd::{dot, exp, sum};
use crate::summary::{gather, median, order};
use crate::vectorized;

/// The features that are tried as a start.
const STARTS: usize = 41;
const MOST_STEPS: usize = 100;
/// Steps end below this many standard errors.
const TOLERANCE: f64 = 1e-4;
/// Fewer features cannot show a peak.
const FEWEST_FEATURES: usize = 100;
/// A peak within this many standard errors of zero is left there. At 0.25, a third of ordinary array studies are
/// shifted, for no gain.
const LEAST_SHIFT: f64 = 0.5;
/// Where a smaller share looks unresponsive, as between tissues, the highest point is no peak of such features.
const LEAST_UNRESPONSIVE: f64 = 0.4;
/// The share that looks unresponsive must rise by this much.
const LEAST_GAIN: f64 = 0.05;

/// A peak that is plainly off zero.
#[derive(Clone, Debug)]
pub struct Peak {
    /// Its coordinates.
    pub place: Vec<f64>,
    /// Twice the share of features whose p-value about it is above a half, and at most 1.
    pub unresponsive: f64,
}

struct Cloud {
    coordinates: Vec<Vec<f64>>,
    /// One over each feature's variance.
    precisions: Vec<f64>,
}

/// The peak of these estimates, if it is plainly off zero. `estimates` holds each orthonormal coordinate's, and
/// `variances` each feature's moderated variance along one, on about `df` degrees of freedom.
pub fn peak_off_zero(estimates: &[Vec<f64>], variances: &[f64], df: f64) -> Option<Peak> {
    let is_known = |&row: &usize| variances[row] > 0.0 && estimates.iter().all(|along| along[row].is_finite());
    let rows: Vec<usize> = (0..variances.len()).filter(is_known).collect();
    if rows.len() < FEWEST_FEATURES {
        return None;
    }
    let cloud = Cloud {
        coordinates: estimates.iter().map(|along| gather(along, &rows)).collect(),
        precisions: rows.iter().map(|&row| 1.0 / variances[row]).collect(),
    };
    let (dimensions, error) = (estimates.len() as f64, median(&mut gather(variances, &rows)).sqrt());
    let place = cloud.climb(cloud.best_start(), TOLERANCE * error);

    let median_distance = dimensions * FisherF::new(dimensions, df).quantile(0.5);
    let unresponsive_about = |place: &[f64]| {
        let near = cloud.distances(place).iter().filter(|&&distance| distance < median_distance).count();
        2.0 * near as f64 / rows.len() as f64
    };
    let (unresponsive, at_zero) = (unresponsive_about(&place), unresponsive_about(&vec![0.0; place.len()]));
    // A squared distance has a standard deviation that grows as the root of the dimensions.
    let is_far = dot(&place, &place) > (LEAST_SHIFT * error).powi(2) * dimensions.sqrt();
    let is_plain = is_far && unresponsive >= LEAST_UNRESPONSIVE && unresponsive > at_zero + LEAST_GAIN;
    is_plain.then_some(Peak { place, unresponsive: unresponsive.min(1.0) })
}

impl Cloud {
    /// Each feature's squared distance, in its own standard errors.
    fn distances(&self, place: &[f64]) -> Vec<f64> {
        let mut distances = vec![0.0; self.precisions.len()];
        vectorized!(for (along, centre) in self.coordinates.iter().zip(place) {
            for ((distance, estimate), precision) in distances.iter_mut().zip(along).zip(&self.precisions) {
                *distance += (estimate - centre) * (estimate - centre) * precision;
            }
        });
        distances
    }

    fn closeness(&self, place: &[f64]) -> Vec<f64> {
        // In many dimensions, a kernel as narrow as the errors would leave all the weight to a few features.
        let decay = -0.5 / (self.coordinates.len() as f64 / 4.0).max(1.0);
        let mut closeness = self.distances(place);
        vectorized!(for distance in closeness.iter_mut() {
            *distance = exp(decay * *distance);
        });
        closeness
    }

    /// Of some features spread over the distances from zero, the one with the most others near it.
    fn best_start(&self) -> Vec<f64> {
        let place = |row: usize| self.coordinates.iter().map(|along| along[row]).collect::<Vec<_>>();
        let length = |row: usize| self.coordinates.iter().map(|along| along[row] * along[row]).sum();
        let outwards = order(&(0..self.precisions.len()).map(length).collect::<Vec<f64>>());
        let starts = (0..STARTS).map(|start| place(outwards[start * outwards.len() / STARTS]));
        let heights = starts.map(|start| (sum(&self.closeness(&start)), start));
        heights.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, start)| start).unwrap_or_default()
    }

    fn climb(&self, mut place: Vec<f64>, tolerance: f64) -> Vec<f64> {
        for _ in 0..MOST_STEPS {
            let mut weights = self.closeness(&place);
            weights.iter_mut().zip(&self.precisions).for_each(|(weight, precision)| *weight *= precision);
            let total = sum(&weights);
            let next: Vec<f64> = self.coordinates.iter().map(|along| dot(along, &weights) / total).collect();
            let step: f64 = next.iter().zip(&place).map(|(next, last)| (next - last).powi(2)).sum();
            place = next;
            if step < tolerance * tolerance {
                break;
            }
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{normal, stream, uniform};

    /// Estimates with an error of 0.2 about `shift`, of which a share also rise along the first coordinate.
    fn simulate(shift: &[f64], rising: f64) -> Vec<Vec<f64>> {
        let mut random = stream(1, 0);
        let along = |(index, shift): (usize, &f64)| {
            let estimate = |_| {
                let rises = index == 0 && uniform(&mut random) < rising;
                shift + 0.2 * normal(&mut random) + f64::from(rises) * (0.5 + 6.0 * uniform(&mut random))
            };
            (0..4000).map(estimate).collect()
        };
        shift.iter().enumerate().map(along).collect()
    }

    #[test]
    fn finds_the_unresponsive_features_in_any_number_of_dimensions() {
        for shift in [&[-0.4][..], &[-0.4, 0.3, 0.0], &[0.1; 12]] {
            let peak = peak_off_zero(&simulate(shift, 0.35), &[0.04; 4000], 1e3).unwrap();
            assert!(peak.place.iter().zip(shift).all(|(found, true_)| (found - true_).abs() < 0.03), "{peak:?}");
            assert!((0.55..0.75).contains(&peak.unresponsive), "{peak:?}");
        }
    }

    #[test]
    fn leaves_a_peak_at_zero_and_estimates_without_one() {
        assert!(peak_off_zero(&simulate(&[0.0], 0.35), &[0.04; 4000], 1e3).is_none());
        assert!(peak_off_zero(&simulate(&[-3.0], 0.9), &[0.04; 4000], 1e3).is_none());
    }
}
