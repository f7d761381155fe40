//! Describes the values of a few samples. It decides nothing: the rules do.

use bunhill_stats::summary::{correlation, mean, median, quantile, variance};
use rayon::prelude::*;

use super::steps;

/// No measurement is larger than 2 to this power.
pub(super) const LARGEST_LOG: f64 = 64.0;
/// The values behind the quantiles and shares, and those behind the features' means and SDs.
const MOST_VALUES: usize = 50_000;

/// The extremes and sum of one sample, and its values in some of the rows.
pub(super) struct Sample {
    values: Vec<f64>,
    /// Infinite if it has no values.
    pub(super) least: f64,
    pub(super) greatest: f64,
    sum: f64,
    pub(super) large: Large,
}

/// A sample's values that are too large, in size, to be logarithms.
#[derive(Default)]
pub(super) struct Large {
    pub(super) count: usize,
    /// The first one's row and value.
    pub(super) first: Option<(usize, f64)>,
    differ: bool,
}

impl Large {
    fn of(values: &[f64]) -> Self {
        let is_large = |value: &f64| value.abs() > LARGEST_LOG;
        let Some(row) = values.iter().position(is_large) else { return Self::default() };
        Self {
            count: values.iter().filter(|value| is_large(value)).count(),
            first: Some((row, values[row])),
            differ: values.iter().any(|value| is_large(value) && *value != values[row]),
        }
    }

    pub(super) fn are_all(&self, code: f64) -> bool {
        !self.differ && self.first.is_none_or(|(_, value)| value == code)
    }
}

impl Sample {
    /// Keeps one row in every `stride`.
    pub(super) fn new(values: &[f64], stride: usize) -> Self {
        let (mut least, mut greatest, mut sum) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for &value in values.iter().filter(|value| !value.is_nan()) {
            least = if value < least { value } else { least };
            greatest = if value > greatest { value } else { greatest };
            sum += value;
        }
        let large = Large::of(values);
        Self { values: values.iter().step_by(stride).copied().collect(), least, greatest, sum, large }
    }

    pub(super) fn without_large(&self) -> Self {
        let small = |&value: &f64| if value.abs() > LARGEST_LOG { f64::NAN } else { value };
        Self::new(&self.values.iter().map(small).collect::<Vec<_>>(), 1)
    }

    pub(super) fn has_fractions(&self) -> bool {
        self.values.iter().any(|value| value.fract().abs() > 0.0)
    }
}

/// What the surveyed values are like, in the rows that are not all zero or missing.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The least value.
    pub least: f64,
    /// The greatest value.
    pub greatest: f64,
    pub(super) features: usize,
    /// The shares of the cells that are zero, and that are missing.
    pub(super) zeros: f64,
    pub(super) missing: f64,
    /// The least and the greatest of the samples' sums.
    pub(super) sums: [f64; 2],
    /// The step, if each sample's values are whole multiples of its own. It is the median sample's.
    pub(super) step: Option<f64>,
    /// A sample of the values that are not zero, in order.
    pub(super) values: Vec<f64>,
    /// The means and SDs of a sample of the features, by their mean.
    pub(super) moments: Vec<[f64; 2]>,
}

impl Profile {
    pub(super) fn new(all: &[Sample]) -> Self {
        let samples: Vec<&Sample> = all.iter().filter(|sample| sample.least <= sample.greatest).collect();
        let mut is_filled = vec![false; all[0].values.len()];
        for sample in &samples {
            is_filled.iter_mut().zip(&sample.values).for_each(|(filled, value)| *filled |= value.abs() > 0.0);
        }
        let rows: Vec<usize> = (0..is_filled.len()).filter(|&row| is_filled[row]).collect();
        let cells = || samples.iter().flat_map(|sample| rows.iter().map(|&row| sample.values[row]));
        let cell_count = (rows.len() * samples.len()).max(1);
        let zeros_and_gaps = |sample: &&Sample| {
            let count = |test: fn(f64) -> bool| rows.iter().filter(|&&row| test(sample.values[row])).count();
            (count(|value| value == 0.0), count(f64::is_nan))
        };
        let (zeros, missing) = samples.par_iter().map(zeros_and_gaps).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        let [zeros, missing] = [zeros, missing].map(|count| count as f64 / cell_count as f64);

        let least_of = |of: fn(&Sample) -> f64| samples.iter().map(|sample| of(sample)).fold(f64::INFINITY, f64::min);
        // Rows that are all zero say nothing of the scale.
        let least = match least_of(|sample| sample.least) {
            0.0 if zeros == 0.0 => cells().fold(f64::INFINITY, f64::min),
            least => least,
        };

        let stride = cell_count.div_ceil(MOST_VALUES);
        let cell = |place: usize| samples[place / rows.len()].values[rows[place % rows.len()]];
        let spaced = (0..rows.len() * samples.len()).step_by(stride).map(cell);
        let mut values: Vec<f64> = spaced.filter(|value| value.abs() > 0.0).collect();
        values.par_sort_unstable_by(f64::total_cmp);
        let moments_of = |&row: &usize| {
            // Values on a floor have lost their noise.
            let values: Vec<f64> =
                samples.iter().map(|sample| sample.values[row]).filter(|&value| value > least).collect();
            [mean(&values), variance(&values).sqrt()]
        };
        let mut moments: Vec<[f64; 2]> = rows.iter().step_by(stride).map(moments_of).collect();
        moments.retain(|[mean, _]| !mean.is_nan());
        moments.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));

        let steps = samples.par_iter().map(|sample| steps::of_multiples(&sample.values)).collect::<Option<Vec<f64>>>();
        Self {
            least,
            greatest: -least_of(|sample| -sample.greatest),
            features: rows.len(),
            zeros,
            missing,
            sums: [least_of(|sample| sample.sum), -least_of(|sample| -sample.sum)],
            step: steps.map(|mut steps| median(&mut steps)),
            values,
            moments,
        }
    }

    /// The share that pass a test, of the values that are not zero.
    pub(super) fn share(&self, test: impl Fn(f64) -> bool) -> f64 {
        self.values.iter().filter(|&&value| test(value)).count() as f64 / self.values.len().max(1) as f64
    }

    /// Quantiles of the values that are neither zero nor the least, since either may be a floor with a pile on it.
    pub(super) fn quantiles<const N: usize>(&self, shares: [f64; N]) -> [f64; N] {
        let above = &self.values[self.values.partition_point(|&value| value <= self.least)..];
        shares.map(|share| above.get((share * above.len() as f64) as usize).copied().unwrap_or(f64::NAN))
    }

    /// Quantiles of the features' means.
    pub(super) fn levels<const N: usize>(&self, shares: [f64; N]) -> [f64; N] {
        let mut means: Vec<f64> = self.moments.iter().map(|[mean, _]| *mean).collect();
        shares.map(|share| quantile(&mut means, share))
    }

    /// The power of the mean that the features' SDs grow as, by least squares, and its standard error.
    pub(super) fn noise_power(&self) -> (f64, f64) {
        let varying = self.moments.iter().filter(|[mean, sd]| *mean > 0.0 && *sd > 0.0);
        let (levels, noises): (Vec<f64>, Vec<f64>) = varying.map(|[mean, sd]| (mean.ln(), sd.ln())).unzip();
        let (fit, spread) = (correlation(&levels, &noises), (variance(&noises) / variance(&levels)).sqrt());
        (fit * spread, spread * ((1.0 - fit * fit) / (levels.len() as f64 - 2.0)).sqrt())
    }

    /// The median mean and SD of the features that vary, between two percentiles of their means.
    pub(super) fn noise_between(&self, from: usize, to: usize) -> [f64; 2] {
        let varying: Vec<&[f64; 2]> = self.moments.iter().filter(|[_, sd]| *sd > 0.0).collect();
        let band = &varying[from * varying.len() / 100..to * varying.len() / 100];
        [0, 1].map(|part| median(&mut band.iter().map(|moments| moments[part]).collect::<Vec<_>>()))
    }
}
