//! Which batch each sample ran in.

use bunhill_design::Factor;

/// The samples' batches.
#[derive(Clone, Debug)]
pub struct Batches {
    /// Each batch's name.
    pub names: Vec<String>,
    /// Each sample's batch.
    pub of_sample: Vec<usize>,
    /// Each batch's number of samples.
    pub sizes: Vec<usize>,
}

impl Batches {
    /// The batches that are the levels of `factor`.
    pub fn new(factor: &Factor) -> Self {
        let sizes = factor.members().iter().map(Vec::len).collect();
        Self { names: factor.levels.clone(), of_sample: factor.codes.clone(), sizes }
    }

    /// The number of batches.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// For each batch, 1 in its samples and 0 in the others.
    pub fn indicators(&self) -> impl Iterator<Item = Vec<f64>> {
        (0..self.count()).map(|batch| self.of_sample.iter().map(|&own| f64::from(own == batch)).collect())
    }

    /// The mean over samples of a value per batch.
    pub fn average(&self, values: &[f64]) -> f64 {
        let total: f64 = values.iter().zip(&self.sizes).map(|(value, &size)| value * size as f64).sum();
        total / self.of_sample.len() as f64
    }
}
