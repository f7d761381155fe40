//! The few numbers that the model needs of a feature.

/// Why a feature has no estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untestable {
    /// It has no values.
    AllMissing,
    /// Its values are all the same.
    Constant,
    /// Its observed samples cannot estimate the contrast.
    NotEstimable,
}

/// A feature on one between-batch direction. The error has the variance of one observation.
#[derive(Clone, Copy, Debug)]
pub struct Coordinate {
    /// The feature's own coordinate, y_k.
    pub value: f64,
    /// The treatment's, x_k.
    pub treatment: f64,
    /// The relative batch variance.
    pub spread: f64,
}

/// A residual sum of squares with its degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The sum of squares.
    pub sum: f64,
    /// The degrees of freedom.
    pub df: f64,
}

/// What the model needs of a feature.
#[derive(Clone, Debug)]
pub struct Feature {
    /// Its mean.
    pub abundance: f64,
    /// The between-batch coordinates.
    pub between: Vec<Coordinate>,
    /// If the directions are its own: for each, how much it holds of each shared one.
    pub rotation: Option<Vec<f64>>,
    /// The estimate from within batches, or 0.
    pub within: f64,
    /// That estimate's precision, for errors of unit variance; 0 if there is none.
    pub within_weight: f64,
    /// The residual along each hidden factor.
    pub loadings: Vec<f64>,
    /// The scatter within batches, with and then without the leading factors.
    pub scatter: [Scatter; 2],
    /// Whether it is known not to respond.
    pub control: bool,
}

impl Feature {
    /// The part of the estimate that ignores batches which comes from these between-batch values.
    pub fn raw_part(&self, values: impl Iterator<Item = f64>) -> f64 {
        self.between.iter().zip(values).map(|(own, value)| own.treatment * value).sum::<f64>() / self.raw_weight()
    }

    /// The estimate that ignores batches.
    pub fn raw_difference(&self) -> f64 {
        self.raw_part(self.between.iter().map(|own| own.value)) + self.within * self.within_weight / self.raw_weight()
    }

    fn raw_weight(&self) -> f64 {
        self.within_weight + self.between.iter().map(|own| own.treatment.powi(2)).sum::<f64>()
    }
}

impl Scatter {
    /// What is left once so many more directions have explained so much.
    pub fn less(self, explained: f64, rank: usize) -> Self {
        let (sum, df) = (self.sum - explained, (self.df - rank as f64).max(0.0));
        Self { sum: if df > 0.0 && sum > 1e-13 * self.sum { sum } else { 0.0 }, df }
    }
}
