//! What a saved model holds beside its table.

use bunhill_contracts::AdjustmentMethod;
use bunhill_contracts::records::batch_unconfound::Unconfounding;
use serde::{Deserialize, Serialize};

use crate::combat::Covariates;

/// The batches that a model knows, and the covariates that it keeps.
#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    /// The method.
    pub method: AdjustmentMethod,
    /// The column of batches.
    pub batch: String,
    /// Its levels.
    pub batches: Vec<String>,
    /// The number of training samples.
    pub samples: usize,
    /// Their covariates.
    pub covariates: Covariates,
    /// The number of slopes on those.
    pub slopes: usize,
}

impl Saved {
    /// For this fit, with so many slopes on these covariates.
    pub fn new(record: &Unconfounding, covariates: Covariates, slopes: usize) -> Self {
        let (batch, batches) = (record.batch.clone(), record.batches.clone());
        Self { method: record.method, batch, batches, samples: record.batch_sizes.iter().sum(), covariates, slopes }
    }
}
