//! The results of fitting many features.

/// Each feature's fit.
#[derive(Clone, Debug, Default)]
pub struct Fits {
    /// For each contrast, each feature's estimate; NaN if it cannot be estimated.
    pub estimate: Vec<Vec<f64>>,
    /// For each contrast, the estimate's variance per unit of residual variance.
    pub unscaled_variance: Vec<Vec<f64>>,
    /// The weighted residual sum of squares.
    pub rss: Vec<f64>,
    /// The residual degrees of freedom.
    pub df: Vec<f64>,
    /// The number of values that are not missing.
    pub observed: Vec<f64>,
    /// Their plain mean.
    pub mean: Vec<f64>,
    /// Whether they are all equal or, with voom, all counts of zero.
    pub constant: Vec<bool>,
    /// For each nested model, the rise in `rss` and in `df` under it.
    pub nested: Vec<[Vec<f64>; 2]>,
}

impl Fits {
    /// Adds the fits of more features.
    pub fn append(&mut self, mut more: Self) {
        if self.rss.is_empty() {
            return *self = more;
        }
        self.constant.append(&mut more.constant);
        self.vectors().zip(more.vectors()).for_each(|(ours, theirs)| ours.append(theirs));
    }

    fn vectors(&mut self) -> impl Iterator<Item = &mut Vec<f64>> {
        let each = self.estimate.iter_mut().chain(&mut self.unscaled_variance).chain(self.nested.iter_mut().flatten());
        each.chain([&mut self.rss, &mut self.df, &mut self.observed, &mut self.mean])
    }

    /// The residual variances; NaN for a feature that is constant or has no degrees of freedom.
    pub fn variances(&self) -> Vec<f64> {
        let usable = |row: usize| self.df[row] > 0.0 && !self.constant[row];
        (0..self.rss.len()).map(|row| if usable(row) { self.rss[row] / self.df[row] } else { f64::NAN }).collect()
    }
}
