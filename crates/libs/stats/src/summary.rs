//! Means, medians and ranks.

use rayon::slice::ParallelSliceMut;

/// Turns a median absolute deviation into the SD of a normal distribution.
pub const MAD_TO_SD: f64 = 1.4826;

/// The arithmetic mean; NaN of nothing.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample variance, on n - 1 degrees of freedom.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() as f64 - 1.0)
}

/// Pearson's correlation.
pub fn correlation(x: &[f64], y: &[f64]) -> f64 {
    let (mean_x, mean_y) = (mean(x), mean(y));
    let products: f64 = x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)).sum();
    products / (x.len() as f64 - 1.0) / (variance(x) * variance(y)).sqrt()
}

/// The values that are not missing.
pub fn observed(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}

/// The elements of `values` at `rows`.
pub fn gather(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

/// `count` values: these at their `places`, and missing ones elsewhere.
pub fn spread(values: impl IntoIterator<Item = f64>, places: &[usize], count: usize) -> Vec<f64> {
    let mut spread = vec![f64::NAN; count];
    places.iter().zip(values).for_each(|(&place, value)| spread[place] = value);
    spread
}

/// The quantile by linear interpolation (R's type 7); NaN of nothing. Reorders `values`.
pub fn quantile(values: &mut [f64], probability: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let place = probability * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    if place.fract() == 0.0 {
        return below;
    }
    let above = rest.iter().copied().fold(f64::INFINITY, f64::min);
    below + place.fract() * (above - below)
}

/// The median. Reorders `values`.
pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// The SD as estimated by the median absolute deviation from the median.
pub fn robust_sd(values: &[f64]) -> f64 {
    let mut work = values.to_vec();
    let centre = median(&mut work);
    work.iter_mut().for_each(|value| *value = (*value - centre).abs());
    MAD_TO_SD * median(&mut work)
}

/// The mean after dropping the share `trim` from each end. Sorts `values`.
pub fn trimmed_mean(values: &mut [f64], trim: f64) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let dropped = (trim * values.len() as f64) as usize;
    mean(&values[dropped..values.len() - dropped])
}

/// An integer that sorts as the number does.
#[inline(always)]
pub fn sort_key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// The positions of the observed values from least to greatest, ties in their given order.
pub fn order(values: &[f64]) -> Vec<usize> {
    let present = values.iter().enumerate().filter(|(_, value)| !value.is_nan());
    let mut keyed: Vec<(u64, usize)> = present.map(|(index, &value)| (sort_key(value), index)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, index)| index).collect()
}

/// Ranks from 1, with ties given their average and missing values left missing.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut ranks = vec![f64::NAN; values.len()];
    let mut before = 0;
    for tied in order(values).chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = before as f64 + 0.5 * (tied.len() + 1) as f64;
        tied.iter().for_each(|&index| ranks[index] = rank);
        before += tied.len();
    }
    ranks
}

/// ln sum exp, without overflow.
pub fn ln_sum_exp(terms: &[f64]) -> f64 {
    let largest = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if !largest.is_finite() {
        return largest;
    }
    largest + terms.iter().map(|term| (term - largest).exp()).sum::<f64>().ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile(&mut [4.0, 1.0, 3.0, 2.0], 0.25), 1.75);
        assert_eq!(median(&mut [5.0, -1.0, 3.0]), 3.0);
        assert!(median(&mut []).is_nan());
    }

    #[test]
    fn ties_share_a_rank() {
        let found = ranks(&[0.0, -3.0, f64::NAN, -0.0, 7.0]);
        assert_eq!(observed(&found), [2.5, 1.0, 2.5, 4.0]);
    }
}
