//! How much more the levels of a column differ than the errors within them imply.
//!
//! Each feature gives the F ratio of the column, added last to the model. The ratios' quantiles are then set against
//! those of the F distribution. The median shows an effect on most features, and an upper quantile one on a minority;
//! the larger excess is taken. It costs features x units x coefficients, however many levels there are.

use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::linalg::{Basis, Mat, MatRef, add_product, from_columns, product};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::quantile;

const UPPER_QUANTILE: f64 = 0.95;
/// The standard errors by which a quantile is lowered for a bound that chance seldom exceeds.
const MARGIN: f64 = 2.5;
/// Rounds of filling missing values with what the model fits.
const FILLING_ROUNDS: usize = 4;
/// Features with missing values are used only to make up this many.
const ENOUGH_FEATURES: usize = 200;
const FEWEST_FEATURES: usize = 8;

/// The scatter between levels, as a multiple of what chance would give.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scatter {
    pub(crate) ratio: f64,
    /// A lower bound of the ratio.
    pub(crate) least_ratio: f64,
    /// The ratio at the median feature alone.
    pub(crate) median_ratio: f64,
    /// The degrees of freedom between levels.
    df: usize,
    /// The sum of squares that a level's variance of 1 would leave in the model's residuals.
    trace: f64,
}

impl Scatter {
    /// The levels' variance that such a ratio implies, in units of the error variance.
    pub(crate) fn variance(&self, ratio: f64) -> f64 {
        (ratio - 1.0) * self.df as f64 / self.trace
    }
}

/// The sum of `vector` over the units at each level. A unit may have no level.
pub(crate) fn level_sums(vector: &[f64], levels: &[Option<usize>]) -> Vec<f64> {
    let mut sums = vec![0.0; levels.iter().flatten().max().map_or(0, |last| last + 1)];
    levels.iter().zip(vector).for_each(|(level, value)| level.iter().for_each(|&level| sums[level] += value));
    sums
}

/// The sum of squares that effects of the levels, each of variance 1, leave in the residuals of `model`.
pub(crate) fn residual_trace(model: &Basis, levels: &[Option<usize>]) -> f64 {
    let explained = model.vectors().iter().map(|unit| level_sums(unit, levels)).map(|sums| dot(&sums, &sums));
    levels.iter().flatten().count() as f64 - explained.sum::<f64>()
}

/// The scatter of `values` (features by units) between levels beyond `model`; none if it cannot be measured.
pub(crate) fn excess_scatter(values: MatRef<'_, f64>, model: &Basis, levels: &[Option<usize>]) -> Option<Scatter> {
    let units = levels.len();
    let sizes = level_sums(&vec![1.0; units], levels);
    let within_levels = |vector: &[f64]| -> Vec<f64> {
        let sums = level_sums(vector, levels);
        let mean = |level: &Option<usize>| level.map_or(0.0, |level| sums[level] / sizes[level]);
        vector.iter().zip(levels).map(|(value, level)| value - mean(level)).collect()
    };
    let mut rest = Basis::default();
    for remainder in model.vectors().iter().map(|unit| within_levels(unit)) {
        // What is left of a vector that the levels explain is rounding error, which has a direction too.
        let left = rest.residual(&remainder);
        if dot(&left, &left) > 1e-12 {
            rest.extend(&left);
        }
    }
    let full_rank = sizes.iter().filter(|&&size| size > 0.0).count() + rest.rank();
    let (df, residual_df) = (full_rank.checked_sub(model.rank())?, units.checked_sub(full_rank)?);
    if df == 0 || residual_df == 0 {
        return None;
    }

    let residuals = residuals(values, model);
    let along = product(from_columns(units, rest.vectors()).transpose(), residuals.as_ref());
    let ratio = |feature: usize| {
        let (own, along) = (residuals.col_as_slice(feature), along.col_as_slice(feature));
        let sums = level_sums(own, levels);
        let of_levels: f64 = sums.iter().zip(&sizes).map(|(sum, size)| sum * sum / size.max(1.0)).sum();
        let (total, between) = (dot(own, own), of_levels + dot(along, along));
        (total > 1e-18).then(|| (between / df as f64) / ((total - between).max(1e-12 * total) / residual_df as f64))
    };
    let mut ratios: Vec<f64> = (0..residuals.ncols()).filter_map(ratio).collect();
    let (count, null) = (ratios.len(), FisherF::new(df as f64, residual_df as f64));
    if count < FEWEST_FEATURES {
        return None;
    }
    let mut excess = |level: f64, margin: f64| {
        let lowered = level - margin * (level * (1.0 - level) / count as f64).sqrt();
        quantile(&mut ratios, lowered) / null.quantile(level)
    };
    let [ratio, least_ratio] = [0.0, MARGIN].map(|margin| excess(0.5, margin).max(excess(UPPER_QUANTILE, margin)));
    Some(Scatter { ratio, least_ratio, median_ratio: excess(0.5, 0.0), df, trace: residual_trace(model, levels) })
}

/// The residuals (units by features) of the most complete features. A missing value has none.
fn residuals(values: MatRef<'_, f64>, model: &Basis) -> Mat<f64> {
    let units = values.ncols();
    let gaps: Vec<usize> = values.row_iter().map(|row| row.iter().filter(|value| value.is_nan()).count()).collect();
    let mut sorted = gaps.clone();
    sorted.sort_unstable();
    let most_gaps = sorted.iter().take(ENOUGH_FEATURES).next_back().map_or(0, |&gaps| gaps.min(units / 3));
    let rows: Vec<usize> = (0..gaps.len()).filter(|&row| gaps[row] <= most_gaps).collect();
    let mean =
        |&row: &usize| values.row(row).iter().filter(|value| !value.is_nan()).sum::<f64>() / (units - gaps[row]) as f64;
    let means: Vec<f64> = rows.iter().map(mean).collect();
    let value = |unit: usize, feature: usize| values[(rows[feature], unit)];
    let fill =
        |unit: usize, feature: usize| if value(unit, feature).is_nan() { means[feature] } else { value(unit, feature) };
    let (mut residuals, basis) = (Mat::from_fn(units, rows.len(), fill), from_columns(units, model.vectors()));
    for round in 0..if most_gaps == 0 { 1 } else { FILLING_ROUNDS } {
        for feature in (0..rows.len()).filter(|_| round > 0) {
            (0..units).filter(|&unit| value(unit, feature).is_nan()).for_each(|unit| residuals[(unit, feature)] = 0.0);
        }
        let fitted = product(basis.transpose(), residuals.as_ref());
        add_product(residuals.as_mut(), basis.as_ref(), fitted.as_ref(), -1.0);
    }
    residuals
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;

    #[test]
    fn recovers_the_variance_of_the_levels() {
        let levels: Vec<Option<usize>> = (0..18).map(|sample| Some(sample / 3)).collect();
        let model = Basis::spanning([vec![1.0; 18], (0..18).map(|sample| f64::from(sample < 8)).collect()]);
        let mut random = stream(1, 0);
        for variance in [0.0_f64, 1.0] {
            let effects = Mat::from_fn(4000, 6, |_, _| variance.sqrt() * normal(&mut random));
            let values = Mat::from_fn(4000, 18, |row, sample| 9.0 + effects[(row, sample / 3)] + normal(&mut random));
            let scatter = excess_scatter(values.as_ref(), &model, &levels).unwrap();
            assert!((scatter.variance(scatter.ratio) - variance).abs() < 0.15, "{scatter:?}");
            assert!(scatter.least_ratio < scatter.ratio);
        }
    }
}
