//! Voom's precision weights, for log counts per million under a design with its batches.

use bunhill_stats::linalg::{Basis, Mat, MatRef, view, view_mut};
use bunhill_stats::linear::{LinearModel, Weighting};
use bunhill_stats::voom::Voom;

use crate::batches::Batches;

/// The trend of variance against count, and the model whose fitted counts it is read at.
pub struct Counts {
    model: LinearModel,
    weighting: Weighting,
    /// The mean of a feature with no reads.
    silent: f64,
}

impl Counts {
    /// Fits the trend to `values`, stored sample by sample. `None` if too few features vary.
    pub fn fit(values: &[f64], design: &[Vec<f64>], batches: &Batches, library_sizes: &[f64]) -> Option<Self> {
        let mut basis = Basis::default();
        let columns = batches.indicators().chain(design.iter().cloned()).filter(|column| basis.extend(column));
        let model = LinearModel::new(&columns.collect::<Vec<_>>(), &[], None);
        let voom = Voom::fit(&model.fit(values, &Weighting::default()), library_sizes)?;
        let silent = voom.level_of_zero_counts();
        Some(Self { model, weighting: Weighting { voom: Some(voom), ..Weighting::default() }, silent })
    }

    /// Makes features with no reads constant, as they would be but for the library sizes.
    pub fn flatten_silent(&self, values: &mut [f64]) {
        let (samples, cells) = (self.model.samples(), values.len());
        for mut row in view_mut(values, cells / samples, samples).row_iter_mut() {
            if row.as_ref().iter().sum::<f64>() <= self.silent * samples as f64 {
                row.fill(self.silent);
            }
        }
    }

    /// Some features' values, with the silent ones flattened, and their weights.
    pub fn weigh(&self, values: MatRef<'_, f64>) -> [Mat<f64>; 2] {
        let (rows, samples) = values.shape();
        let mut packed = vec![0.0; rows * samples];
        view_mut(&mut packed, rows, samples).copy_from(values);
        self.flatten_silent(&mut packed);
        let weights = self.model.weights(&packed, &self.weighting);
        [packed, weights].map(|numbers| view(&numbers, rows, samples).to_owned())
    }
}
