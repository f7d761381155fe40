//! The genotypes as a model sees them: the matrix X, each marker centred on its mean over all
//! samples, and a missing call at that mean.

use bunhill_formats::genetics::genotypes::Calls;
use bunhill_stats::simd::{dot, sum_pairs};
use bunhill_stats::vectorized;
use rayon::prelude::*;

/// Markers in one piece of parallel work. Fixed, so that sums do not depend on the threads.
const PIECE: usize = 1024;

/// Centred genotypes. The samples that have a phenotype come first.
pub struct Panel {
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
    pub fn new(calls: Calls, phenotyped: usize) -> Self {
        let panel = Self::for_prediction(calls);
        Self { phenotyped, squared_lengths: panel.sum_over_markers(0.0, |_, value| value * value), ..panel }
    }

    /// Without the `squared_lengths`, which take a pass over the calls and which only a fit reads.
    pub fn for_prediction(calls: Calls) -> Self {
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
        Self { calls, phenotyped: 0, means, missing, squared_lengths: Vec::new() }
    }

    pub fn samples(&self) -> usize {
        self.calls.samples()
    }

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

    /// X' v, where v holds `values` at `rows` and zero elsewhere.
    pub fn transposed_times(&self, rows: &[usize], values: &[f64]) -> Vec<f64> {
        let mut spread = vec![0.0; self.phenotyped];
        for (&row, &value) in rows.iter().zip(values) {
            spread[row] = value;
        }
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

#[cfg(test)]
pub mod testing {
    use bunhill_stats::random::{normal, stream, uniform};

    use super::*;

    /// Unlinked markers, 3% of whose calls are missing.
    pub fn panel(samples: usize, phenotyped: usize, markers: usize, dosages: bool) -> Panel {
        let (mut calls, mut stream) = (Calls::new(samples, 2), stream(3, 0));
        for _ in 0..markers {
            let frequency = 0.1 + 0.8 * uniform(&mut stream);
            let mut draw = |_| {
                let copies = (0..2).filter(|_| uniform(&mut stream) < frequency).count() as f64;
                let copies = if dosages { 0.9 * copies + 0.2 * uniform(&mut stream) } else { copies };
                if uniform(&mut stream) < 0.03 { f32::NAN } else { copies as f32 }
            };
            calls.push(&(0..samples).map(&mut draw).collect::<Vec<_>>());
        }
        Panel::new(calls, phenotyped)
    }

    /// A trait of heritability one half, to which every `spacing`th marker contributes.
    pub fn phenotypes(panel: &Panel, spacing: usize) -> Vec<f64> {
        let mut stream = stream(4, 0);
        let size = (spacing as f64 / panel.total_variance()).sqrt();
        let effect = |marker: usize| if marker.is_multiple_of(spacing) { size } else { 0.0 };
        let values = panel.times(&(0..panel.markers()).map(effect).collect::<Vec<_>>());
        values.iter().map(|value| value + normal(&mut stream)).collect()
    }

    /// X, column by column.
    pub fn dense(panel: &Panel) -> Vec<f64> {
        let mut values = vec![0.0; panel.samples() * panel.markers()];
        for (marker, column) in values.chunks_mut(panel.samples()).enumerate() {
            panel.column(marker, 0, column);
        }
        values
    }
}
