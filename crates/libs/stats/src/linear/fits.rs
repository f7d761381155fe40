//! The results of fitting many features.

/// Each feature's fit.
#[derive(Clone, Debug, Default)]
pub struct Fits {
    /// For each contrast, each feature's estimate; NaN if it cannot be estimated.
    pub estimate: Vec<Vec<f64>>,
    /// For each contrast, the estimate's variance per unit of residual variance.
    pub unscaled_variance: Vec<Vec<f64>>,
    /// The weighted residual sum of squares; under the count model, the adjusted deviance.
    pub rss: Vec<f64>,
    /// The residual degrees of freedom.
    pub df: Vec<f64>,
    /// The number of values that are not missing.
    pub observed: Vec<f64>,
    /// Their plain mean; under the count model, log2 of the mean count per million.
    pub mean: Vec<f64>,
    /// Whether they are all equal or all counts of zero.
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

    /// Subtracts a number from each contrast's estimates.
    pub fn shift(&mut self, shifts: &[f64]) {
        for (estimates, &shift) in self.estimate.iter_mut().zip(shifts).filter(|(_, shift)| **shift != 0.0) {
            estimates.iter_mut().for_each(|estimate| *estimate -= shift);
        }
    }

    fn vectors(&mut self) -> impl Iterator<Item = &mut Vec<f64>> {
        let each = self.estimate.iter_mut().chain(&mut self.unscaled_variance).chain(self.nested.iter_mut().flatten());
        each.chain([&mut self.rss, &mut self.df, &mut self.observed, &mut self.mean])
    }

    /// A feature's residual variance; NaN if it is constant or has no degrees of freedom.
    pub fn variance(&self, row: usize) -> f64 {
        if self.df[row] > 0.0 && !self.constant[row] { self.rss[row] / self.df[row] } else { f64::NAN }
    }

    /// Every feature's [`variance`](Self::variance).
    pub fn variances(&self) -> Vec<f64> {
        (0..self.rss.len()).map(|row| self.variance(row)).collect()
    }
}
