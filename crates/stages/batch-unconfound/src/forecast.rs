//! How large an effect could be called: in this design, and if a few samples were run again in the other batch.
//!
//! With k samples of one group beside the n of the other in its batch, a feature gains an estimate that is free of
//! batch effects, with the variance s^2 (1/k + 1/n). It is joined to the estimate between batches as the sampler
//! would join it. Only the feature's variance within batches is needed, and the confounded design already gives that.

use bunhill_contracts::records::batch_unconfound::{Bridging, Null};
use bunhill_design::Contrast;
use bunhill_stats::distributions::StudentT;
use bunhill_stats::summary::median;

use crate::batches::Batches;
use crate::calls::Tally;
use crate::gibbs::{Errors, join_estimates};

const SAMPLES: [usize; 3] = [1, 2, 4];
/// The more features are called, the lower the bar for each. The forecast assumes that this share would be.
const SHARE_CALLED: f64 = 0.02;
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// The effect whose p-value passes Benjamini and Hochberg's step, beside so many that have passed.
fn by_rate(null: Null, tally: &Tally, passed: f64) -> f64 {
    let level = tally.fdr * ((1.0 + passed) / tally.tested as f64).min(1.0);
    -null.se * StudentT::new(null.df).quantile(0.5 * level)
}

/// The smallest effect that could be called at the median feature, given the share and scale of true effects.
pub fn smallest_callable_effect(tally: &Tally, (share, effect_scale): (f64, f64)) -> f64 {
    let Null { se, df } = tally.null;
    let by_rate = by_rate(tally.null, tally, tally.significant as f64);
    // Where the slab's t density, times its share, overtakes the null's. With no calls the slab is unknown.
    let widening = 1.0 + (effect_scale / se).powi(2);
    let odds = ((1.0 / share - 1.0) * widening.sqrt()).powf(2.0 / (df + 1.0));
    let by_odds = se * (df * (odds - 1.0) / (1.0 - odds / widening)).sqrt();
    if tally.called > 0 && by_odds.is_finite() { by_rate.max(by_odds) } else { by_rate }
}

/// The forecasts for a contrast of two groups that share no batch, from some features' errors.
pub fn bridging(contrast: &Contrast, batches: &Batches, errors: &[Errors], tally: &Tally) -> Vec<Bridging> {
    let Some(groups) = contrast.compares.as_ref().and_then(|compared| compared.samples.as_ref()) else {
        return Vec::new();
    };
    let in_largest_batch = |samples: &Vec<usize>| {
        let mut counts = vec![0_usize; batches.count()];
        samples.iter().for_each(|&sample| counts[batches.of_sample[sample]] += 1);
        counts.into_iter().max().unwrap_or(0)
    };
    let hosts = groups.iter().map(in_largest_batch).min().unwrap_or(0) as f64;
    let passed = (SHARE_CALLED * tally.tested as f64).max(tally.significant as f64);
    let forecast = |samples: usize| {
        let join = |(feature, own): (usize, &Errors)| {
            // A feature is missing from the new runs as often as from the old. Golden steps share that out evenly.
            let is_seen =
                |sample: &usize| ((samples * feature + sample) as f64 * GOLDEN_STEP).fract() < own.observed_share;
            let seen = (0..samples).filter(is_seen).count() as f64;
            let within = 1.0 / (own.variance * (1.0 / seen + 1.0 / (hosts * own.observed_share)));
            let within_df = own.variance_df + (seen - 1.0).max(0.0);
            let joined = join_estimates([own.test.scale.powi(-2), within], [own.test.df, within_df]);
            (joined.variance.sqrt(), joined.inverse_df.recip())
        };
        let (mut errors, mut dfs): (Vec<f64>, Vec<f64>) = errors.iter().enumerate().map(join).unzip();
        let null = Null { se: median(&mut errors), df: median(&mut dfs) };
        Bridging { samples, smallest_callable_effect: by_rate(null, tally, passed) }
    };
    SAMPLES.map(forecast).into_iter().filter(|forecast| forecast.smallest_callable_effect.is_finite()).collect()
}
