//! The genotypes as a model sees them: the matrix X, each marker centred on its mean over all
//! samples, and a missing call at that mean.

use bunhill_formats::genetics::genotypes::Calls;
use bunhill_stats::simd::{dot, sum_pairs};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::Training;

/// Markers in one piece of parallel work. Fixed, so that sums do not depend on the threads.
const PIECE: usize = 1024;

/// Centred genotypes. The samples that have a phenotype come first.
pub struct Panel {
    /// The copies, not centred.
    pub calls: Calls,
    /// How many samples have a phenotype, for some trait.
    pub phenotyped: usize,
    /// Each marker's mean number of copies.
    pub means: Vec<f64>,
    /// Each marker's number of missing calls.
    pub missing: Vec<usize>,
    /// Each sample's sum of squares: the diagonal of X X'.
    pub squared_lengths: Vec<f64>,
}

impl Panel {
    /// Centres the calls, of which the first `phenotyped` samples can be trained on.
    pub fn new(calls: Calls, phenotyped: usize) -> Self {
        let panel = Self::without_lengths(calls, phenotyped);
        Self { squared_lengths: panel.sum_over_markers(0.0, |_, value| value * value), ..panel }
    }

    /// Without the `squared_lengths`, which take a pass over the calls and which only a fit reads.
    pub fn without_lengths(calls: Calls, phenotyped: usize) -> Self {
        let samples = calls.samples();
        let (means, missing) = (0..calls.markers())
            .into_par_iter()
            .map_init(
                || vec![0.0; samples],
                |values, marker| {
                    calls.decode(marker, 0, 0.0, -1.0, values);
                    let (total, missing) = vectorized!((
                        sum_pairs(values, values, |value, _| if value < 0.0 { 0.0 } else { value }),
                        sum_pairs(values, values, |value, _| if value < 0.0 { 1.0 } else { 0.0 })
                    ));
                    (total / (samples as f64 - missing).max(1.0), missing as usize)
                },
            )
            .unzip();
        Self { calls, phenotyped, means, missing, squared_lengths: Vec::new() }
    }

    /// Only the markers whose mean passes a test, without the `squared_lengths`.
    pub fn filter(self, keep: impl Fn(f64) -> bool) -> Self {
        let kept: Vec<usize> = (0..self.markers()).filter(|&marker| keep(self.means[marker])).collect();
        Self {
            calls: self.calls.with_markers(&kept),
            phenotyped: self.phenotyped,
            means: kept.iter().map(|&marker| self.means[marker]).collect(),
            missing: kept.iter().map(|&marker| self.missing[marker]).collect(),
            squared_lengths: Vec::new(),
        }
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.calls.samples()
    }

    /// The number of markers.
    pub fn markers(&self) -> usize {
        self.means.len()
    }

    /// The sum of the markers' variances, which turns a marker variance into a genetic variance.
    pub fn total_variance(&self) -> f64 {
        self.squared_lengths.iter().sum::<f64>() / self.samples() as f64
    }

    /// Fills `values` from a column of X, starting at sample `first`, a multiple of four.
    pub fn column(&self, marker: usize, first: usize, values: &mut [f64]) {
        self.calls.decode(marker, first, self.means[marker], 0.0, values);
    }

    /// X g, for all samples.
    pub fn times(&self, effects: &[f64]) -> Vec<f64> {
        self.sum_over_markers(0.0, |marker, value| effects[marker] * value)
    }

    /// Each sample's number of missing calls.
    pub fn missing_by_sample(&self) -> Vec<f64> {
        if self.missing.iter().all(|&count| count == 0) {
            return vec![0.0; self.samples()];
        }
        self.sum_over_markers(f64::NAN, |_, value| if value.is_nan() { 1.0 } else { 0.0 })
    }

    /// X' v, with X as a training set's rows see it.
    pub fn transposed_times(&self, training: &Training, values: &[f64]) -> Vec<f64> {
        let spread = training.scatter(values, self.phenotyped);
        let product = |column: &mut Vec<f64>, marker| {
            self.column(marker, 0, column);
            vectorized!(dot(column, &spread))
        };
        (0..self.markers()).into_par_iter().map_init(|| vec![0.0; self.phenotyped], product).collect()
    }

    fn sum_over_markers(&self, missing: f64, term: impl Fn(usize, f64) -> f64 + Sync) -> Vec<f64> {
        let sum_piece = |piece: usize| {
            let (mut sums, mut column) = (vec![0.0; self.samples()], vec![0.0; self.samples()]);
            for marker in piece * PIECE..self.markers().min((piece + 1) * PIECE) {
                self.calls.decode(marker, 0, self.means[marker], missing, &mut column);
                vectorized!(for (sum, &value) in sums.iter_mut().zip(&column) {
                    *sum += term(marker, value);
                });
            }
            sums
        };
        let pieces: Vec<Vec<f64>> = (0..self.markers().div_ceil(PIECE)).into_par_iter().map(sum_piece).collect();
        (0..self.samples()).map(|sample| pieces.iter().map(|sums| sums[sample]).sum()).collect()
    }
}
