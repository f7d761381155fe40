//! Robust locally weighted regression (Cleveland 1979).
//!
//! A line is fitted, with tricube weights, to the nearest `span` of the points around each anchor;
//! anchors are a hundredth of the range apart, and the curve is straight between them.
//! Points are then weighted by the bisquare of their residual over six median residuals, and the fit
//! repeated. The cost is about 100 x span x points for each fit.

use rayon::prelude::*;

use super::Curve;
use crate::simd::{dot, sum};
use crate::summary::{median, order};

/// The smoother's settings.
#[derive(Clone, Copy, Debug)]
pub struct Lowess {
    /// The share of the points in each local fit.
    pub span: f64,
    /// How often the fit is repeated with outliers weighted down.
    pub robustness_steps: usize,
}

impl Lowess {
    /// The span that suits this many points: `least` for very many, rising to 1 at `few`.
    pub fn span_for(points: usize, few: f64, least: f64) -> f64 {
        (least + (1.0 - least) * (few / points as f64).cbrt()).min(1.0)
    }

    /// Smooths `y` against `x`. There must be at least one point, and none missing.
    /// With `weights`, the span is a share of the total weight.
    pub fn fit(&self, x: &[f64], y: &[f64], weights: Option<&[f64]>) -> Curve {
        let order = order(x);
        let sorted = |values: &[f64]| order.iter().map(|&index| values[index]).collect::<Vec<_>>();
        let (x, y) = (sorted(x), sorted(y));
        let prior = weights.map_or_else(|| vec![1.0; x.len()], sorted);
        let windows = self.windows(&x, &prior);
        let mut weights = prior.clone();
        let mut curve = Curve { x: windows.iter().map(|window| x[window.anchor]).collect(), y: Vec::new() };
        for step in 0..=self.robustness_steps {
            curve.y = windows.par_iter().map(|window| window.fit(&x, &y, &weights)).collect();
            if step == self.robustness_steps {
                break;
            }
            let residuals: Vec<f64> = x.par_iter().zip(&y).map(|(&x, y)| (y - curve.at(x)).abs()).collect();
            let limit = 6.0 * median(&mut residuals.clone());
            if limit <= 1e-7 * crate::summary::mean(&residuals) {
                break;
            }
            for ((weight, prior), residual) in weights.iter_mut().zip(&prior).zip(&residuals) {
                *weight = prior * (1.0 - (residual / limit).powi(2)).max(0.0).powi(2);
            }
        }
        curve
    }

    fn windows(&self, x: &[f64], weights: &[f64]) -> Vec<Window> {
        let mut cumulative = vec![0.0];
        weights.iter().for_each(|weight| cumulative.push(cumulative[cumulative.len() - 1] + weight));
        let mean_weight = cumulative[x.len()] / x.len() as f64;
        let wanted = ((self.span * x.len() as f64 + 1e-7).floor().max(2.0) - 1e-6) * mean_weight;
        let range = x[x.len() - 1] - x[0];
        let within = |centre: f64, radius: f64| {
            x.partition_point(|&x| centre - x > radius)..x.partition_point(|&x| x - centre <= radius)
        };
        let (mut windows, mut anchor) = (Vec::new(), 0);
        while anchor < x.len() {
            let centre = x[anchor];
            let too_narrow = |&edge: &f64| {
                let points = within(centre, (edge - centre).abs());
                cumulative[points.end] - cumulative[points.start] < wanted
            };
            let left = x[..anchor].partition_point(|edge| !too_narrow(edge)).checked_sub(1);
            let right = x.get(anchor + x[anchor..].partition_point(too_narrow));
            let radii = [left.map(|edge| centre - x[edge]), right.map(|edge| edge - centre)];
            let radius = radii.into_iter().flatten().fold(range, f64::min);
            windows.push(Window { anchor, radius, points: within(centre, radius), range });
            anchor = within(centre, 0.0).end.max(within(centre, 0.01 * range).end - 1);
        }
        windows
    }
}

struct Window {
    anchor: usize,
    radius: f64,
    points: std::ops::Range<usize>,
    range: f64,
}

impl Window {
    fn fit(&self, x: &[f64], y: &[f64], weights: &[f64]) -> f64 {
        const CHUNK: usize = 512;
        let (centre, inverse_radius) = (x[self.anchor], if self.radius > 0.0 { 1.0 / self.radius } else { 0.0 });
        let [mut total, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
        let (mut offset, mut weight, mut moment) = ([0.0; CHUNK], [0.0; CHUNK], [0.0; CHUNK]);
        crate::vectorized!(for start in self.points.clone().step_by(CHUNK) {
            let count = CHUNK.min(self.points.end - start);
            let (x, y, weights) = (&x[start..][..count], &y[start..][..count], &weights[start..][..count]);
            for index in 0..count {
                offset[index] = x[index] - centre;
                let distance = offset[index].abs() * inverse_radius;
                let closeness = 1.0 - distance * distance * distance;
                weight[index] = weights[index] * closeness * closeness * closeness;
                moment[index] = weight[index] * offset[index];
            }
            total += sum(&weight[..count]);
            sum_x += sum(&moment[..count]);
            sum_y += dot(&weight[..count], y);
            sum_xx += dot(&moment[..count], &offset);
            sum_xy += dot(&moment[..count], y);
        });
        if total <= 1e-30 {
            return y[self.anchor];
        }
        let (mean_x, mean_y) = (sum_x / total, sum_y / total);
        let spread = sum_xx / total - mean_x * mean_x;
        // Points too close together to define a slope give their mean.
        if spread.sqrt() > 1e-3 * self.range {
            mean_y - mean_x * (sum_xy / total - mean_x * mean_y) / spread
        } else {
            mean_y
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_a_line_and_ignores_an_outlier() {
        let x: Vec<f64> = (0..300).map(|step| f64::from(step * 7 % 300)).collect();
        let mut y: Vec<f64> = x.iter().map(|x| 2.0 * x + 0.01 * x.sin()).collect();
        y[20] += 500.0;
        let curve = Lowess { span: 0.3, robustness_steps: 3 }.fit(&x, &y, None);
        assert!(x.iter().all(|&x| (curve.at(x) - 2.0 * x).abs() < 0.01));
    }

    #[test]
    fn tied_places_give_their_mean() {
        let curve = Lowess { span: 0.5, robustness_steps: 0 }.fit(&[1.0; 4], &[1.0, 2.0, 3.0, 6.0], None);
        assert_eq!(curve.at(9.0), 3.0);
    }
}
