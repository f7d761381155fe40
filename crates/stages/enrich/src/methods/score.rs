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
//! V is shrunk across the sets, with a trend in log m, and D / sqrt(V + tau2) is referred to Student's t. Its degrees
//! of freedom are Satterthwaite's, which match the fourth cumulant of D. The features bring k4 / m^3 to that, where k4
//! is the fourth cumulant of t, so a small set is not called for one or two large responses. The cost is one sparse
//! product of the sets with the residuals.

use bunhill_fitting::FittedModel;
use bunhill_stage::Result;
use bunhill_stats::simd::dot;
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
/// Student's far tail is heavier than that of a mean with the same fourth cumulant, so the features' counts for less
/// than its whole. On real noise this share keeps false calls at their rate when responses go one way; a half does not.
const CUMULANT_SHARE: f64 = 2.0 / 3.0;
/// The features' tails are bounded, and Student's are not. With fewer degrees of freedom than this for their sake, a
/// set that held every large response could not be called.
const LEAST_DF_FOR_TAILS: f64 = 8.0;
/// With more samples than this the prior has too little weight for the sets' likeness to matter.
const MOST_UNITS_FOR_LIKENESS: usize = 64;

/// How each set's score varies between subjects. The contrasts of one model that count the same features share it.
pub(crate) struct Subjects {
    spreads: Vec<Spread>,
    /// The mean squared correlation between two sets' scores.
    likeness: f64,
}

impl Subjects {
    pub(crate) fn new(fitted: &FittedModel, moderated: &Moderated, genes: &Genes, residuals: Stream) -> Result<Self> {
        let factors = genes.factors(|row| 1.0 / (moderated.sd[row] * moderated.fits.df[row].sqrt()));
        let count = genes.counted.iter().filter(|&&counted| counted).count() as f64;
        let blocks = fitted.experiment.analysis.block.as_ref().map(|block| block.members());
        let units = fitted.experiment.units();
        let spread = |set: &Members, inside: &[f64], all: &[f64]| {
            let size = set.rows.len() as f64;
            let difference = |(inside, all): (&f64, &f64)| inside / size - (all - inside) / (count - size);
            let residuals: Vec<f64> = inside.iter().zip(all).map(difference).collect();
            (Spread::new(&residuals, blocks.as_deref()), (units <= MOST_UNITS_FOR_LIKENESS).then_some(residuals))
        };
        let (spreads, kept): (_, Vec<_>) =
            reduce_sums(&genes.sets, &factors, (residuals, units), spread)?.into_iter().unzip();
        let df = (units - fitted.experiment.analysis.columns.len()) as f64;
        Ok(Self { spreads, likeness: likeness(kept.iter().flatten(), df) })
    }
}

/// The mean squared cosine between residual vectors, beyond the 1 / df of independent ones.
fn likeness<'a>(vectors: impl Iterator<Item = &'a Vec<f64>>, df: f64) -> f64 {
    let (mut products, mut count) = (Vec::new(), 0.0);
    for vector in vectors {
        let (length, square) = (vector.len(), dot(vector, vector).max(f64::MIN_POSITIVE));
        products.resize(length * length, 0.0);
        for (row, own) in products.chunks_mut(length).zip(vector) {
            let scaled = own / square;
            row.iter_mut().zip(vector).for_each(|(product, other)| *product += scaled * other);
        }
        count += 1.0;
    }
    let mean_square = dot(&products, &products) / (count * count);
    if count > 0.0 && df > 1.0 { ((df * mean_square - 1.0) / (df - 1.0)).clamp(0.0, 1.0) } else { 0.0 }
}

/// A shrunk variance's degrees of freedom. The prior comes from the same few subjects, so in so far as the sets are
/// alike it errs together with a set's own variance, and adds less than it claims.
fn df_after_shrinking(own_df: f64, claimed_df: f64, likeness: f64) -> f64 {
    let own_share = own_df / claimed_df;
    (1.0 / (1.0 / claimed_df + likeness * (1.0 - own_share * own_share) / own_df)).max(own_df)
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
    let fourth_powers: Vec<f64> = genes.of_counted(&ranking.t).iter().map(|t| (t - background.mean).powi(4)).collect();
    let cumulant = if excess > 0.0 { (mean(&fourth_powers) - 3.0 * background.variance.powi(2)).max(0.0) } else { 0.0 };

    let strata = Strata::new(fitted, contrast);
    let (variances, dfs): (Vec<f64>, Vec<f64>) = subjects.spreads.iter().map(|spread| strata.variance(spread)).unzip();
    let sizes: Vec<f64> = genes.sets.iter().map(|set| (set.rows.len() as f64).ln()).collect();
    let is_shrunk = sizes.len() >= FEWEST_SETS;
    let mut prior = is_shrunk.then(|| VariancePrior::fit(&variances, &dfs, &sizes, Shape::Trend, false)).flatten();
    prior.iter_mut().flat_map(|prior| &mut prior.df).for_each(|df| *df = df.min(MOST_PRIOR_DF));

    let test = |(position, set): (usize, &Members)| {
        let own = (variances[position], dfs[position]);
        let (of_subjects, claimed_df) = prior.as_ref().map_or(own, |prior| prior.posterior(position, own.0, own.1));
        let df_of_subjects = df_after_shrinking(own.1, claimed_df, subjects.likeness);
        let (inside, outside) = background.sizes(set);
        let variance = of_subjects + excess * (1.0 / inside + 1.0 / outside);
        let of_features = CUMULANT_SHARE * cumulant * (inside.powi(-3) + outside.powi(-3));
        let tails = of_subjects.powi(2) / df_of_subjects + of_features / 6.0;
        let df = (variance.powi(2) / tails).max(df_of_subjects.min(LEAST_DF_FOR_TAILS));
        Test { estimate: background.difference(set), se: variance.sqrt(), df }
    };
    genes.sets.iter().enumerate().map(test).collect()
}
