//! Tells counts, intensities and logarithms apart by the distribution of their values.

use bunhill_stats::summary::{mean, median, observed, quantile, variance};
use bunhill_tables::Scale;
use rayon::prelude::*;

/// No measurement is larger than 2 to this power.
pub(super) const LARGEST_LOG: f64 = 64.0;
/// Fewer features than this have no shape to speak of.
const FEWEST: usize = 20;

/// Values that are neither counts nor logarithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlogged {
    /// Signals of widely different strengths.
    Intensities,
    /// Ratios, or rows scaled to one mean, so that a value says nothing of the signal's strength.
    Ratios,
    /// TPM and the like, in which zero is a measurement.
    PerMillion,
}

/// The rows that are not all zero or missing, in a few samples.
pub(super) struct Shape<'a> {
    samples: Vec<&'a [f64]>,
    rows: Vec<usize>,
    /// Those that are not zero or missing.
    values: Vec<f64>,
    zeros: usize,
    least: f64,
}

impl<'a> Shape<'a> {
    pub(super) fn new(samples: Vec<&'a [f64]>) -> Self {
        let mut is_filled = vec![false; samples[0].len()];
        for sample in &samples {
            is_filled.iter_mut().zip(*sample).for_each(|(filled, value)| *filled |= value.abs() > 0.0);
        }
        let rows: Vec<usize> = (0..is_filled.len()).filter(|&row| is_filled[row]).collect();
        let summarise = |sample: &&[f64]| {
            let mut values = sample.to_vec();
            values.retain(|value| value.abs() > 0.0);
            let zeros = sample.iter().zip(&is_filled).filter(|&(&value, &filled)| filled & (value == 0.0)).count();
            let least = values.iter().fold(f64::INFINITY, |least, &value| if value < least { value } else { least });
            (values, (zeros, least))
        };
        let (values, (zeros, least)): (Vec<_>, (Vec<usize>, Vec<f64>)) = samples.par_iter().map(summarise).unzip();
        let (values, zeros, least) =
            (values.concat(), zeros.iter().sum(), least.into_iter().fold(f64::INFINITY, f64::min));
        Self { samples, rows, values, zeros, least }
    }

    pub(super) fn scale(&self) -> Scale {
        // Values that have been scaled to a million have lost their number of reads.
        let is_scaled_counts = || self.is_sequenced() && self.total() > 1.2e6 && self.share(|value| value < 0.3) < 0.03;
        if self.is_whole_counts() || is_scaled_counts() {
            Scale::Counts
        } else if self.is_large() || self.least > 0.0 && self.is_small_but_unlogged() {
            Scale::Intensity
        } else {
            Scale::Log2
        }
    }

    pub(super) fn unlogged(&self) -> Unlogged {
        // Filtering leaves few zeros, but the sum stays near a million.
        let sums_to_million = self.zeros > 0 && self.least > 0.0 && (0.85e6..1.01e6).contains(&self.total());
        if self.is_sequenced() || sums_to_million && self.least < 1.0 {
            return Unlogged::PerMillion;
        } else if self.least < 0.0 || self.rows.len() < FEWEST {
            return Unlogged::Intensities;
        }
        let mut means: Vec<f64> = self.moments().into_iter().map(|[mean, _]| mean).collect();
        let [low, middle, high, top] = [0.1, 0.5, 0.9, 0.99].map(|share| quantile(&mut means, share));
        if high < 2.5 * low && top < 10.0 * middle { Unlogged::Ratios } else { Unlogged::Intensities }
    }

    /// The share of zeros among logarithms, if they stand far below all the rest.
    pub(super) fn stray_zeros(&self) -> Option<f64> {
        /// Logarithms of counts and ratios reach below this, and those of intensities do not, even in base 10.
        const FAR_ABOVE_ZERO: f64 = 3.0;
        let share = self.zeros as f64 / (self.zeros + self.values.len()) as f64;
        (self.zeros > 6 && share > 0.002 && self.share(|value| value < FAR_ABOVE_ZERO) < 0.001).then_some(share)
    }

    /// Sequencing gives many zeros, and many values just above them, where a detection limit leaves a gap.
    fn is_sequenced(&self) -> bool {
        let many_zeros = 200 * self.zeros > self.values.len();
        many_zeros && self.least > 0.0 && self.total() > 1.5e5 && self.share(|value| value <= 3.0) > 0.03
    }

    /// The average sample's sum.
    fn total(&self) -> f64 {
        self.values.iter().sum::<f64>() / self.samples.len() as f64
    }

    /// The mean and SD of some thousands of rows.
    fn moments(&self) -> Vec<[f64; 2]> {
        let of_row = |&row: &usize| {
            let values = observed(&self.samples.iter().map(|sample| sample[row]).collect::<Vec<_>>());
            [mean(&values), variance(&values).sqrt()]
        };
        self.rows.iter().step_by(self.rows.len().div_ceil(2000).max(1)).map(of_row).collect()
    }

    fn share(&self, test: impl Fn(f64) -> bool) -> f64 {
        self.values.iter().filter(|&&value| test(value)).count() as f64 / self.values.len() as f64
    }

    fn is_large(&self) -> bool {
        self.share(|value| value.abs() > LARGEST_LOG) > 0.0
    }

    /// Scanners and mass spectrometers give whole numbers too, but none that are small, unless piled on a floor.
    fn is_whole_counts(&self) -> bool {
        let least = self.least;
        (0.0..=30.0).contains(&least)
            && self.share(|value| value == value as i64 as f64) > 0.5
            && if self.is_large() { self.zeros > 0 || self.share(|value| value == least) < 0.1 } else { least <= 1.0 }
    }

    /// Positive logarithms are never very skewed, unless a pseudocount has piled them on zero.
    fn is_small_but_unlogged(&self) -> bool {
        let mut values: Vec<f64> =
            self.values.iter().step_by(self.values.len().div_ceil(10_000).max(1)).copied().collect();
        let [low, middle, high, top] = [0.25, 0.5, 0.75, 0.99].map(|share| quantile(&mut values, share));
        // Proportions, such as those of methylation, are analysed as they are.
        if (0.8..=1.0).contains(&top) && self.share(|value| value > 1.0) == 0.0 {
            return false;
        } else if top > 30.0 * middle {
            return true;
        }
        let are_shares = top > 5.0 * middle && self.total() < 101.0;
        let are_ratios = (0.85..1.15).contains(&middle) && (0.8..1.25).contains(&(low * high));
        self.rows.len() >= FEWEST
            && (are_shares || self.zeros == 0 && (are_ratios || self.has_proportional_noise(top > 5.0 * middle)))
    }

    /// Whether the SDs grow in step with the means, up to the highest. Unless the values are skewed, they must be large too.
    fn has_proportional_noise(&self, is_skewed: bool) -> bool {
        let mut moments = self.moments();
        moments.retain(|[_, sd]| !sd.is_nan());
        moments.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let typical =
            |rows: &[[f64; 2]]| [0, 1].map(|part| median(&mut rows.iter().map(|row| row[part]).collect::<Vec<_>>()));
        let fifths = |from: usize, to: usize| typical(&moments[from * moments.len() / 5..to * moments.len() / 5]);
        let ([low, low_sd], [high, high_sd]) = (fifths(1, 3), fifths(4, 5));
        high > 1.7 * low && high_sd > low_sd * (high / low).powf(0.7) && (is_skewed || high_sd > 0.12 * high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_scales_apart() {
        let of = |change: fn(f64) -> f64| {
            let sample = |shift: f64| (0..1000).map(|step| change(shift + f64::from(step) / 71.0)).collect::<Vec<_>>();
            Shape::new(vec![&sample(0.0), &sample(0.4)]).scale()
        };
        assert_eq!(of(|log| 1.0 / (1.0 + (10.0 - log).exp())), Scale::Log2);
        assert_eq!(of(|log| log), Scale::Log2);
        assert_eq!(of(|log| log - 7.0), Scale::Log2);
        assert_eq!(of(|log| ((log - 9.0).exp2().floor() / 3.0).ln_1p()), Scale::Log2);
        assert_eq!(of(|log| log.exp2().floor() - 1.0), Scale::Counts);
        assert_eq!(of(|log| 0.93 * (log.exp2().floor() - 1.0)), Scale::Counts);
        assert_eq!(of(|log| 0.56 * (log.exp2().floor() - 1.0)), Scale::Intensity);
        assert_eq!(of(|log| (log + 3.4).exp2().floor()), Scale::Counts);
        assert_eq!(of(|log| 0.01 * (log.exp2().floor() - 1.0)), Scale::Intensity);
        assert_eq!(of(|log| log.exp2() + 0.3), Scale::Intensity);
        assert_eq!(of(|log| log.exp2() / 1e6), Scale::Intensity);
        assert_eq!(of(|log| if log < 1.0 { 0.0 } else { (0.5 * log).exp2() / 3e4 }), Scale::Intensity);
        assert_eq!(of(|log| (0.1 * log - 0.7).exp2()), Scale::Intensity);
        assert_eq!(of(|log| (log + 16.0).exp2().floor()), Scale::Intensity);
        assert_eq!(of(|log| log.exp2().floor() - 50.0), Scale::Intensity);
        assert_eq!(of(|log| (log.exp2().floor() - 50.0).max(1.0)), Scale::Intensity);
    }

    #[test]
    fn small_concentrations_show_themselves_by_their_noise() {
        let logs =
            |sample: i32| (0..60).map(move |row| 2.0 + f64::from(row) / 20.0 + 0.5 * f64::from(row * sample).sin());
        for (change, scale) in [(f64::exp2 as fn(f64) -> f64, Scale::Intensity), (f64::abs, Scale::Log2)] {
            let samples: Vec<Vec<f64>> = (1..7).map(|sample| logs(sample).map(change).collect()).collect();
            assert_eq!(Shape::new(samples.iter().map(Vec::as_slice).collect()).scale(), scale);
        }
    }
}
