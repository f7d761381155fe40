//! The posterior log odds that a feature responds: the B statistic of Smyth 2004.
//!
//! One feature in a hundred is taken to respond, with an effect of variance v0 sigma^2. v0 is estimated by
//! matching the largest t statistics to their order statistics under that mixture.

use bunhill_stats::distributions::StudentT;
use rayon::prelude::*;

const RESPONDING: f64 = 0.01;
/// The limits on the SD of true effects, in log2 units.
const EFFECT_SD: [f64; 2] = [0.1, 4.0];

/// One feature's log odds, given v0.
pub(crate) fn log_odds(t: f64, df: f64, unscaled_sd: f64, effect_variance: f64) -> f64 {
    let (ratio, square) = (1.0 + effect_variance / unscaled_sd.powi(2), t * t);
    let gain = square * (1.0 - 1.0 / ratio);
    let evidence = if df.is_finite() { (1.0 + df) * (gain / (square / ratio + df)).ln_1p() } else { gain };
    (RESPONDING / (1.0 - RESPONDING)).ln() + 0.5 * (evidence - ratio.ln())
}

/// v0, given the median feature's prior variance.
pub(crate) fn effect_variance(t: &[f64], df: &[f64], unscaled_sd: &[f64], typical_variance: f64) -> f64 {
    let [least, most] = EFFECT_SD.map(|sd| sd * sd / typical_variance);
    let mut rows: Vec<usize> = (0..t.len()).filter(|&row| !t[row].is_nan()).collect();
    let count = rows.len() as f64;
    let top = (0.5 * RESPONDING * count).ceil() as usize;
    let share = (top as f64 / count).max(RESPONDING);
    let student = StudentT::new(rows.iter().map(|&row| df[row]).fold(1e-3, f64::max));
    // Degrees of freedom can reorder only t statistics of about the same size.
    if rows.len() > 20 * top {
        rows.select_nth_unstable_by(20 * top, |&a, &b| t[b].abs().total_cmp(&t[a].abs()));
        rows.truncate(20 * top);
    }
    let mut ranked: Vec<(f64, usize)> =
        rows.par_iter().map(|&row| (StudentT::new(df[row]).normal_score(t[row].abs()), row)).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let estimate = |(rank, &(score, row)): (usize, &(f64, usize))| {
        let t = student.of_normal_score(score);
        let null_tail = student.two_sided(t);
        let tail = ((rank as f64 + 0.5) / count - (1.0 - share) * null_tail) / share;
        let variance = if tail > null_tail {
            unscaled_sd[row].powi(2) * ((t / student.quantile(0.5 * tail)).powi(2) - 1.0)
        } else {
            0.0
        };
        variance.max(least).min(most)
    };
    ranked.iter().take(top).enumerate().map(estimate).sum::<f64>() / top as f64
}
