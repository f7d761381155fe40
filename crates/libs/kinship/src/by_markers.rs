//! H through Woodbury's identity, for fewer markers than samples.
//!
//! With Z the training samples' genotypes outside the fixed effects and G = h Z'Z / M + (1 - h) I,
//! inverse(H) v = (v - (h / M) Z inverse(G) Z' v) / (1 - h).

use bunhill_stats::linalg::{Mat, add_product, view};
use rayon::prelude::*;

use crate::reml::{Solved, System};
use crate::{Factor, Panel, Training};

/// Samples decoded at once.
const BATCH: usize = 256;
/// Columns of Z'Z in one piece of parallel work.
const WIDTH: usize = 96;

pub struct ByMarkers<'a> {
    panel: &'a Panel,
    training: &'a Training,
    /// 1 / M.
    scale: f64,
    /// The lower triangle of Z'Z.
    gram: Mat<f64>,
}

/// The rows of X for these samples, which lie in one batch.
fn rows_of(panel: &Panel, samples: &[usize]) -> Mat<f64> {
    let first = samples[0] / BATCH * BATCH;
    let mut values = vec![0.0; BATCH.min(panel.samples() - first)];
    let mut rows = Mat::zeros(samples.len(), panel.markers());
    for marker in 0..panel.markers() {
        panel.column(marker, first, &mut values);
        rows.col_as_slice_mut(marker).iter_mut().zip(samples).for_each(|(row, sample)| *row = values[sample - first]);
    }
    rows
}

fn same_batch(a: &usize, b: &usize) -> bool {
    a / BATCH == b / BATCH
}

impl<'a> ByMarkers<'a> {
    pub fn new(panel: &'a Panel, training: &'a Training) -> Self {
        let mut gram = Mat::zeros(panel.markers(), panel.markers());
        let mut scales = training.scales.iter();
        for samples in training.rows[..training.lines()].chunk_by(same_batch) {
            let mut rows = rows_of(panel, samples);
            for (row, scale) in rows.row_iter_mut().zip(&mut scales).filter(|(_, scale)| **scale != 1.0) {
                row.iter_mut().for_each(|value| *value *= scale);
            }
            gram.par_col_chunks_mut(WIDTH).enumerate().for_each(|(strip, sums)| {
                let rest = rows.get(.., strip * WIDTH..);
                let across = rest.subcols(0, sums.ncols());
                add_product(sums.get_mut(strip * WIDTH.., ..), rest.transpose(), across, 1.0);
            });
        }
        let basis = training.fixed.vectors();
        let along: Vec<f64> = basis.iter().flat_map(|vector| panel.transposed_times(training, vector)).collect();
        let along = view(&along, panel.markers(), basis.len());
        add_product(gram.as_mut(), along, along.transpose(), -1.0);
        Self { panel, training, scale: 1.0 / panel.total_variance(), gram }
    }
}

impl System for ByMarkers<'_> {
    fn training(&self) -> &Training {
        self.training
    }

    fn factor(&self, heritability: f64) -> Option<Factor> {
        Factor::new(self.gram.nrows(), &|columns| {
            let part = self.gram.get(columns.start.., columns);
            Mat::from_fn(part.nrows(), part.ncols(), |row, column| {
                heritability * self.scale * part[(row, column)] + if row == column { 1.0 - heritability } else { 0.0 }
            })
        })
    }

    fn solve(&self, solved: &Solved, vector: &[f64]) -> Vec<f64> {
        let heritability = solved.heritability;
        let effects = solved.factor.solve(&self.panel.transposed_times(self.training, vector));
        let fitted = self.training.gather(&self.panel.times(&effects));
        let rest = |(value, fitted): (&f64, f64)| (value - heritability * self.scale * fitted) / (1.0 - heritability);
        self.training.fixed.residual(&vector.iter().zip(fitted).map(rest).collect::<Vec<_>>())
    }

    fn trace(&self, solved: &Solved) -> f64 {
        let outside_markers = (self.training.freedom() - self.gram.nrows() as f64) / (1.0 - solved.heritability);
        solved.inverse_diagonal.iter().sum::<f64>() + outside_markers + self.training.fixed.rank() as f64
    }

    fn ln_determinant(&self, solved: &Solved) -> f64 {
        let outside_markers = self.training.freedom() - self.gram.nrows() as f64;
        solved.factor.ln_determinant() + outside_markers * (1.0 - solved.heritability).ln()
    }
}

impl ByMarkers<'_> {
    /// The share of each of these samples' prior variance that the data explain.
    pub fn reliability(&self, solved: &Solved, samples: &[usize]) -> Vec<f64> {
        let batch =
            |samples: &[usize]| solved.factor.quadratic_forms(rows_of(self.panel, samples).transpose().to_owned());
        let forms: Vec<f64> = samples.par_chunk_by(same_batch).flat_map_iter(batch).collect();
        let left =
            |(&sample, form): (&usize, f64)| (1.0 - solved.heritability) * form / self.panel.squared_lengths[sample];
        samples.iter().zip(forms).map(|pair| 1.0 - left(pair)).collect()
    }

    /// The share of each marker effect's prior variance that is left.
    pub fn uncertainty(&self, solved: &Solved) -> Vec<f64> {
        solved.inverse_diagonal.iter().map(|value| (1.0 - solved.heritability) * value).collect()
    }
}
