//! Reduced features side by side, so that each step of the sampler runs in vector instructions.

use bunhill_stats::vectorized;

use super::feature::Feature;

/// The features in a chunk.
pub const LANES: usize = 64;
/// One number for each feature of a chunk.
pub type Lane = [f64; LANES];
/// A lane of zeros.
pub const ZEROS: Lane = [0.0; LANES];
/// The variances of which the batch variance is a mix.
pub const MIXED: usize = 4;

/// A feature's moderated variances, and what predicts its batch effects.
#[derive(Clone, Debug)]
pub struct Moderated {
    /// The shrunken variance with and without the factors, the trend's variance, and a constant.
    pub variances: [f64; MIXED],
    /// The degrees of freedom of the first two.
    pub df: [f64; 2],
    /// The spline in abundance, then the loadings.
    pub predictors: Vec<f64>,
}

/// Up to [`LANES`] features. Spare lanes and spare coordinates are zero, and tell nothing.
pub struct Chunk {
    /// The number of features.
    pub features: usize,
    /// Each feature's number of between-batch coordinates.
    pub ranks: Lane,
    /// The coordinates, y_k.
    pub values: Vec<Lane>,
    /// The treatment's coordinates, x_k.
    pub treatment: Vec<Lane>,
    /// The relative batch variances.
    pub spread: Vec<Lane>,
    /// At `k * rank + l`, how much own direction k holds of shared direction l; `None` if they are the same.
    pub rotation: Option<Vec<Lane>>,
    /// See [`Moderated::predictors`].
    pub predictors: Vec<Lane>,
    /// See [`Moderated::variances`].
    pub variances: [Lane; MIXED],
    /// The degrees of freedom of the variance without the factors.
    pub noise_df: Lane,
    /// The estimate from within batches.
    pub within: Lane,
    /// Its precision; 0 where there is none.
    pub within_precision: Lane,
    /// Its degrees of freedom.
    pub within_df: Lane,
    /// Whether any feature has an estimate from within batches.
    pub bridged: bool,
}

impl Chunk {
    /// Packs between 1 and [`LANES`] features of a layout with `rank` between-batch directions.
    pub fn new(features: &[&Feature], rank: usize, moderate: impl Fn(&Feature) -> Moderated) -> Self {
        let mut chunk = Self {
            features: features.len(),
            ranks: ZEROS,
            values: vec![ZEROS; rank],
            treatment: vec![ZEROS; rank],
            spread: vec![ZEROS; rank],
            rotation: features.iter().any(|feature| feature.rotation.is_some()).then(|| vec![ZEROS; rank * rank]),
            predictors: Vec::new(),
            variances: [[1.0; LANES]; MIXED],
            noise_df: [1.0; LANES],
            within: ZEROS,
            within_precision: ZEROS,
            within_df: [1.0; LANES],
            bridged: features.iter().any(|feature| feature.within_weight > 0.0),
        };
        for (lane, feature) in features.iter().enumerate() {
            let Moderated { variances, df, predictors } = moderate(feature);
            let put =
                |lanes: &mut [Lane], values: &[f64]| lanes.iter_mut().zip(values).for_each(|(to, &x)| to[lane] = x);
            chunk.ranks[lane] = feature.between.len() as f64;
            for (k, own) in feature.between.iter().enumerate() {
                (chunk.values[k][lane], chunk.treatment[k][lane]) = (own.value, own.treatment);
                chunk.spread[k][lane] = own.spread;
            }
            match (&mut chunk.rotation, &feature.rotation) {
                (Some(rotation), Some(own)) => put(rotation, own),
                (Some(rotation), None) => (0..rank).for_each(|k| rotation[k * rank + k][lane] = 1.0),
                (None, _) => {}
            }
            chunk.predictors.resize(predictors.len(), ZEROS);
            put(&mut chunk.predictors, &predictors);
            put(&mut chunk.variances, &variances);
            (chunk.within[lane], chunk.within_precision[lane]) = (feature.within, feature.within_weight / variances[0]);
            (chunk.within_df[lane], chunk.noise_df[lane]) = (df[0], df[1]);
        }
        chunk
    }

    /// The error variance: the shrunken variance without the factors.
    #[inline(always)]
    pub fn noise(&self) -> &Lane {
        &self.variances[1]
    }

    /// The batch effects that `slopes` predict on one shared direction.
    #[inline(always)]
    pub fn predict(&self, slopes: &[f64]) -> Lane {
        let mut sum = ZEROS;
        for (predictor, slope) in self.predictors.iter().zip(slopes) {
            for i in 0..LANES {
                sum[i] += slope * predictor[i];
            }
        }
        sum
    }

    /// Takes what `slopes` predict on shared direction `l` from the residuals.
    #[inline(always)]
    pub fn subtract(&self, l: usize, slopes: &[f64], residuals: &mut [Lane]) {
        let (predicted, rank) = (self.predict(slopes), residuals.len());
        let Some(rotation) = &self.rotation else {
            return residuals[l].iter_mut().zip(&predicted).for_each(|(residual, predicted)| *residual -= predicted);
        };
        for (k, residual) in residuals.iter_mut().enumerate() {
            let held = &rotation[k * rank + l];
            for i in 0..LANES {
                residual[i] -= held[i] * predicted[i];
            }
        }
    }

    /// The coordinates less their predicted batch effects, given the slopes of each shared direction.
    pub fn residuals(&self, slopes: &[Vec<f64>]) -> Vec<Lane> {
        let mut residuals = self.values.clone();
        vectorized!(for (l, slopes) in slopes.iter().enumerate() {
            self.subtract(l, slopes, &mut residuals);
        });
        residuals
    }
}

/// A lane from a function of each feature's place.
#[inline(always)]
pub fn lane(value: impl Fn(usize) -> f64) -> Lane {
    let mut lane = ZEROS;
    for i in 0..LANES {
        lane[i] = value(i);
    }
    lane
}
