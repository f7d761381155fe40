//! What the tests of sets need to know of each feature, for one contrast.

use bunhill_stats::linear::Fits;
use bunhill_stats::variance_prior::VariancePrior;

/// Each feature's statistic and effect. Both are NaN for one that cannot be tested.
pub(crate) struct Ranking {
    /// The moderated t, or a table's own statistic.
    pub(crate) t: Vec<f64>,
    /// In the matrix's units.
    pub(crate) effect: Vec<f64>,
}

/// The features' variances, moderated as `shrink-variance` does it.
pub(crate) struct Moderated {
    pub(crate) fits: Fits,
    /// The posterior standard deviations; NaN for a feature with no variance of its own.
    pub(crate) sd: Vec<f64>,
    /// The degrees of freedom of t.
    pub(crate) df: Vec<f64>,
}

impl Moderated {
    pub(crate) fn new(fits: Fits, prior: &VariancePrior) -> Self {
        let posterior = |(row, variance): (usize, f64)| {
            let (shrunk, df) = prior.posterior(row, variance, fits.df[row]);
            (if variance.is_nan() { f64::NAN } else { shrunk.sqrt() }, df)
        };
        let (sd, df) = fits.variances().into_iter().enumerate().map(posterior).unzip();
        Self { fits, sd, df }
    }

    pub(crate) fn ranking(&self, contrast: usize) -> Ranking {
        let (effect, variance) = (self.fits.estimate[contrast].clone(), &self.fits.unscaled_variance[contrast]);
        let t = |row: usize| effect[row] / (self.sd[row] * variance[row].sqrt());
        Ranking { t: (0..effect.len()).map(t).map(|t| if t.is_finite() { t } else { f64::NAN }).collect(), effect }
    }

    /// What makes a feature the one to stand for its gene: the most values, then the highest mean. Neither depends
    /// on its effect, so the choice biases no test.
    pub(crate) fn merits(&self, ranking: &Ranking) -> Vec<Option<[f64; 2]>> {
        let merit = |(row, t): (usize, &f64)| (!t.is_nan()).then(|| [self.fits.observed[row], self.fits.mean[row]]);
        ranking.t.iter().enumerate().map(merit).collect()
    }
}
