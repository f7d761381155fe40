//! Estimates across features that ignore the minority which truly responds.

use crate::distributions::StudentT;
use crate::linalg::{Cholesky, Mat, MatRef, product, view};
use crate::summary::{MAD_TO_SD, median};

/// Tukey's constant, for 95% efficiency under normal errors.
const BISQUARE: f64 = 4.685;

/// The slopes of `y` on the columns of `x`, by least squares reweighted with Tukey's bisquare.
/// They are zero if the columns are dependent.
pub fn robust_regression(x: MatRef<'_, f64>, y: &[f64]) -> Vec<f64> {
    let (rows, columns) = x.shape();
    let (mut slopes, mut residuals) = (vec![0.0; columns], y.to_vec());
    for _ in 0..10 {
        let scale = BISQUARE * MAD_TO_SD * median(&mut residuals.iter().map(|value| value.abs()).collect::<Vec<_>>());
        let weights: Vec<f64> =
            residuals.iter().map(|value| (1.0 - (value / scale).powi(2)).max(0.0).powi(2)).collect();
        let weighted = Mat::from_fn(rows, columns, |row, column| weights[row] * x[(row, column)]);
        let Some(gram) = Cholesky::new(product(weighted.transpose(), x).as_ref()) else { break };
        slopes = gram.solve(product(weighted.transpose(), view(y, rows, 1)).col_as_slice(0));
        let fitted = product(x, view(&slopes, columns, 1));
        residuals = y.iter().zip(fitted.col_as_slice(0)).map(|(y, fitted)| y - fitted).collect();
    }
    slopes
}

/// The scale at which the central 95% of Student's t matches the scores that fall inside it, by their medians.
pub fn null_scale(mut scores: Vec<f64>, df: f64) -> f64 {
    scores.iter_mut().for_each(|score| *score = score.abs());
    scores.sort_unstable_by(f64::total_cmp);
    let [middle, edge] = [0.5 + 0.95 / 4.0, 0.975].map(|probability| StudentT::new(df).quantile(probability));
    let mut inside = scores.len();
    for _ in 0..30 {
        let limit = edge * scores[inside / 2] / middle;
        inside = scores.partition_point(|&score| score <= limit);
    }
    scores[inside / 2] / middle
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{normal, stream};

    #[test]
    fn responding_features_move_neither_slope_nor_scale() {
        let mut random = stream(1, 0);
        let x: Vec<f64> = (0..20_000).map(|_| normal(&mut random)).collect();
        let errors: Vec<f64> =
            x.iter().map(|&x| 2.0 * normal(&mut random) + if x > 1.0 { 40.0 } else { 0.0 }).collect();
        let y: Vec<f64> = x.iter().zip(&errors).map(|(x, error)| 0.5 * x + error).collect();
        assert!((robust_regression(view(&x, x.len(), 1), &y)[0] - 0.5).abs() < 0.05);
        assert!((null_scale(errors, f64::INFINITY) - 2.0).abs() < 0.06);
    }
}
