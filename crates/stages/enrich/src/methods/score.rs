//! Bunhill's test of a set, which adds the two reasons why a set's mean score may stray.
//!
//! These subjects may happen to differ, in features that move together; and where many features respond, a set may
//! happen to hold some. With G features, a set of m, and d residual degrees of freedom:
//!
//! ```text
//! t     a feature's moderated t
//! u     its whitened residuals, over its moderated SD
//! D     the mean of t in the set, less the mean outside it
//! V     | mean of u in the set - mean of u outside it |^2 / d             the subjects' variance
//! tau2  max(0, var(t) - mean(df / (df - 2))) (1/m + 1/(G - m))            the features' variance
//! ```
//!
//! V is shrunk across the sets, with a trend in log m, on d0 prior degrees of freedom. Then D / sqrt(V + tau2) is
//! referred to Student's t on d + d0. The cost is one sparse product of the sets with the residuals.

use bunhill_fitting::FittedModel;
use bunhill_stage::Result;
use bunhill_stats::summary::mean;
use bunhill_stats::variance_prior::{Shape, VariancePrior};

use super::strata::{Spread, Strata};
use super::sums::{Stream, reduce_sums};
use super::{Background, Test};
use crate::features::{Moderated, Ranking};
use crate::matching::{Genes, Members};

/// Sets overlap, so their variances agree more than independent ones would, and overstate the prior's weight.
const MOST_PRIOR_DF: f64 = 4.0;
/// Fewer sets than this cannot show a trend and the spread about it, and are not shrunk.
const FEWEST_SETS: usize = 20;
/// The variance of t is infinite on 2 degrees of freedom, and no sample shows that.
const LEAST_DF: f64 = 3.0;

/// How each set's score varies between subjects. The contrasts of one model that count the same features share it.
pub(crate) struct Subjects(Vec<Spread>);

impl Subjects {
    pub(crate) fn new(fitted: &FittedModel, moderated: &Moderated, genes: &Genes, residuals: Stream) -> Result<Self> {
        let factors = genes.factors(|row| 1.0 / (moderated.sd[row] * moderated.fits.df[row].sqrt()));
        let count = genes.counted.iter().filter(|&&counted| counted).count() as f64;
        let blocks = fitted.experiment.analysis.block.as_ref().map(|block| block.members());
        let spread = |set: &Members, inside: &[f64], all: &[f64]| {
            let size = set.rows.len() as f64;
            let difference = |(inside, all): (&f64, &f64)| inside / size - (all - inside) / (count - size);
            Spread::new(&inside.iter().zip(all).map(difference).collect::<Vec<_>>(), blocks.as_deref())
        };
        reduce_sums(&genes.sets, &factors, (residuals, fitted.experiment.units()), spread).map(Self)
    }
}

pub(crate) fn test(
    fitted: &FittedModel,
    contrast: usize,
    (moderated, ranking): (&Moderated, &Ranking),
    genes: &Genes,
    subjects: &Subjects,
) -> Vec<Test> {
    let background = Background::new(&ranking.t, genes);
    let dfs = genes.of_counted(&moderated.df);
    let null_variances: Vec<f64> = dfs.iter().map(|df| 1.0 / (1.0 - 2.0 / df.max(LEAST_DF))).collect();
    let excess = (background.variance - mean(&null_variances)).max(0.0);

    let strata = Strata::new(fitted, contrast);
    let (variances, dfs): (Vec<f64>, Vec<f64>) = subjects.0.iter().map(|spread| strata.variance(spread)).unzip();
    let sizes: Vec<f64> = genes.sets.iter().map(|set| (set.rows.len() as f64).ln()).collect();
    let is_shrunk = sizes.len() >= FEWEST_SETS;
    let mut prior = is_shrunk.then(|| VariancePrior::fit(&variances, &dfs, &sizes, Shape::Trend, false)).flatten();
    prior.iter_mut().flat_map(|prior| &mut prior.df).for_each(|df| *df = df.min(MOST_PRIOR_DF));

    let test = |(position, set): (usize, &Members)| {
        let own = (variances[position], dfs[position]);
        let (of_subjects, df) = prior.as_ref().map_or(own, |prior| prior.posterior(position, own.0, own.1));
        let (inside, outside) = background.sizes(set);
        let of_features = excess * (1.0 / inside + 1.0 / outside);
        Test { estimate: background.difference(set), se: (of_subjects + of_features).sqrt(), df }
    };
    genes.sets.iter().enumerate().map(test).collect()
}
