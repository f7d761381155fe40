//! What one contrast's features share: the prior of their variances, and the variance of true effects.
//!
//! Beyond the rows that can be held, both come from about that many features, chosen by a hash of their ids.

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::shrink_variance::{FittedPrior, PriorShape};
use bunhill_stage::Result;
use bunhill_stage::features::Rows;
use bunhill_stats::random::hash_id;
use bunhill_stats::summary::{median, observed};
use bunhill_stats::variance_prior::{PriorCurves, Shape, VariancePrior};
use bunhill_tables::Frame;

use crate::effects::Estimates;
use crate::log_odds::effect_variance;
use crate::moderate::posterior_variances;

pub(crate) struct Fit {
    shape: PriorShape,
    robust: bool,
    /// The features that were fitted, and their prior.
    sample: Estimates,
    prior: VariancePrior,
    /// The prior of the others, if there are any.
    curves: Option<PriorCurves>,
    /// The prior SD of the median feature.
    pub(crate) typical_sd: f64,
    /// In units of the residual variance.
    pub(crate) effect_variance: f64,
}

impl Fit {
    /// `None` if no feature has a variance. The `last` contrast's prior is used again if it has the same variances.
    pub(crate) fn new(rows: &Rows<'_>, shape: PriorShape, robust: bool, last: Option<Self>) -> Result<Option<Self>> {
        let sample = Estimates::of(&sample(rows)?)?;
        let Estimates { variance, df_residual, abundance, .. } = &sample;
        let known = last
            .filter(|last| (last.shape, last.robust) == (shape, robust) && last.sample.have_the_variances_of(&sample));
        let fit = || VariancePrior::fit(variance, df_residual, abundance, of_stats(shape), robust);
        let Some(prior) = known.map(|last| last.prior).or_else(fit) else { return Ok(None) };

        let curves =
            (rows.count() > Rows::MOST_HELD).then(|| PriorCurves::new(&prior, variance, df_residual, abundance));
        let typical_variance = median(&mut observed(&prior.variance));
        let (shrunk, df) = posterior_variances(&prior, &sample);
        let t = (0..df.len()).map(|row| sample.value[row] / (sample.unscaled_sd[row] * shrunk[row].sqrt()));
        let t: Vec<f64> = t.zip(&df).map(|(t, &df)| if t.is_finite() && df > 0.0 { t } else { f64::NAN }).collect();
        let effect_variance = effect_variance(&t, &df, &sample.unscaled_sd, typical_variance);
        Ok(Some(Self { shape, robust, sample, prior, curves, typical_sd: typical_variance.sqrt(), effect_variance }))
    }

    /// The prior of a run of the contrast's rows.
    pub(crate) fn prior_of(&self, run: &Estimates) -> VariancePrior {
        match &self.curves {
            Some(curves) => curves.of(&run.variance, &run.df_residual, &run.abundance),
            None => self.prior.clone(),
        }
    }

    pub(crate) fn common_df(&self) -> f64 {
        self.prior.common_df
    }

    pub(crate) fn is_f_test(&self) -> bool {
        self.sample.mean_square.iter().any(|square| !square.is_nan())
    }

    pub(crate) fn record(&self, contrast: &str) -> FittedPrior {
        FittedPrior {
            contrast: contrast.to_owned(),
            df_prior: Some(self.common_df()).filter(|df| df.is_finite()),
            sigma_prior: Some(self.typical_sd),
            delta: self.prior.multiple,
        }
    }
}

fn of_stats(shape: PriorShape) -> Shape {
    match shape {
        PriorShape::Trend => Shape::Trend,
        PriorShape::Constant => Shape::Constant,
        PriorShape::Smooth => Shape::Smooth,
    }
}

/// All the rows if they are held, and otherwise a sample of them.
fn sample(rows: &Rows<'_>) -> Result<Frame> {
    let share = Rows::MOST_HELD as f64 / rows.count() as f64;
    let mut runs = Vec::new();
    rows.for_each(Some(&Estimates::columns_with_ids()), |_, mut frame| {
        if share < 1.0 {
            let ids = frame.text(FEATURE)?;
            let is_chosen = |&row: &usize| (hash_id(ids.value(row), 0) as f64) < share * u64::MAX as f64;
            let chosen: Vec<usize> = (0..frame.rows()).filter(is_chosen).collect();
            frame.remove(FEATURE);
            frame = frame.take(&chosen);
        }
        runs.push(frame);
        Ok(())
    })?;
    Ok(Frame::concat(&runs)?)
}
