//! `shrink-variance`: how far the variances were moderated, and whether the tests look sound.

use bunhill_contracts::columns::{ABUNDANCE, DF_PRIOR, P_VALUE, SIGMA_PRIOR, SIGMA_SHRUNK};
use bunhill_contracts::records::contrast::{DF_RESIDUAL, SIGMA};
use bunhill_contracts::records::shrink_variance::{Moderated, PriorShape};
use bunhill_stage::Result;
use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::summary::observed;

use crate::charts::{self, pairs, quantile};
use crate::comparison::Comparison;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, GREY, Ink, Plot, RED, SKY, histogram};
use crate::references::{BENJAMINI, MCCARTHY, PHIPSON, SMYTH};
use crate::section::Section;
use crate::words::{listed, number};

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let comparisons = Comparison::drawn(inputs);
    let record = inputs.record::<Moderated>()?;
    if let (Some(record), Some(first)) = (&record, comparisons.first()) {
        method(record, inputs, section);
        let prior = |one: &Comparison<'_>| record.contrast(one.name).map(|prior| (prior.df_prior, prior.sigma_prior));
        // The comparisons of one model share their variances.
        if comparisons.iter().all(|comparison| prior(comparison) == prior(first)) {
            section.attempt("variances", |section| variances(first, inputs, section));
        } else {
            comparisons.iter().for_each(|one| section.choice(one.name, |section| variances(one, inputs, section)));
        }
    }
    // Against a least effect, p-values gather near 1 by design.
    let is_plain = record.is_none_or(|record| record.min_effect == 0.0);
    let mut rising = Vec::new();
    for comparison in comparisons.iter().filter(|comparison| comparison.has(P_VALUE)) {
        section.choice(comparison.name, |section| {
            let p_values = observed(&comparison.numbers(P_VALUE)?);
            rising.extend((is_plain && rises(&p_values)).then_some(comparison.name));
            histogram_of(&p_values, is_plain, section);
            Ok(())
        });
    }
    if !rising.is_empty() {
        section.warn(format!(
            "Large p-values are commoner than chance allows in {}. Variation that the model leaves out, such as a \
             batch or an outlier, does that, and hides real effects.",
            listed(&rising)
        ));
    } else if is_plain && comparisons.iter().any(|comparison| comparison.has(P_VALUE)) {
        section.passed("the p-values do not pile up near 1");
    }
    Ok(())
}

fn method(record: &Moderated, inputs: &Inputs, section: &mut Section) {
    let shape = if record.prior == PriorShape::Constant { "a common prior" } else { "a prior that follows abundance" };
    let what = if inputs.modelled.is_glm { "Quasi-dispersions" } else { "Variances" };
    section.method(format!("{what} were moderated towards {shape} by empirical Bayes (Smyth 2004)."), &[SMYTH]);
    if record.robust {
        section.method("The prior was fitted robustly (Phipson et al. 2016).", &[PHIPSON]);
    }
    if record.min_effect > 0.0 {
        let (least, unit) = (number(record.min_effect), inputs.unit());
        let text =
            format!("Effects were tested against a least size of {least} {unit} units (McCarthy and Smyth 2009).");
        section.method(text, &[MCCARTHY]);
    }
    section.method("P-values were adjusted within each comparison (Benjamini and Hochberg 1995).", &[BENJAMINI]);
}

fn variances(comparison: &Comparison<'_>, inputs: &Inputs, section: &mut Section) -> Result<()> {
    let (abundance, raw, prior) =
        (comparison.numbers(ABUNDANCE)?, comparison.numbers(SIGMA)?, comparison.numbers(SIGMA_PRIOR)?);
    let mut with_replicates = comparison.numbers(DF_RESIDUAL)?;
    with_replicates.retain(|&df| df > 0.0);
    let (df, prior_df) = (quantile(&with_replicates, 0.5), quantile(&comparison.numbers(DF_PRIOR)?, 0.5));
    // Where the variances do not differ, the prior's degrees of freedom are infinite, and have no median.
    let prior_df = if prior_df.is_nan() { f64::INFINITY } else { prior_df };
    let title = match (inputs.modelled.is_glm, inputs.modelled.is_voom) {
        (true, _) => "Square root of the quasi-dispersion".to_owned(),
        (false, true) => "Residual SD ÷ the voom trend".to_owned(),
        (false, false) => format!("Residual SD ({})", inputs.unit()),
    };
    let sds = Axis::new(title).log().range(0.7 * quantile(&raw, 0.002), 1.1 * quantile(&raw, 1.0));
    let mut curve: Vec<_> = pairs(&abundance, &prior).filter(|(x, y)| (x + y).is_finite()).collect();
    curve.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let draw = |values: &[f64], ink: Ink| {
        let mut plot = Plot::new(Axis::new(charts::abundance(inputs)), sds.clone());
        plot.cloud(pairs(&abundance, values), ink).line(curve.iter().copied(), RED.size(2.2).named("Prior")).draw()
    };
    let caption = format!(
        "Each feature's own SD, on about {} degrees of freedom. Part of the scatter about the prior is chance, and a \
         feature that is quiet by chance would look more significant than it is.",
        number(df)
    );
    section.figure("Raw SD", caption, draw(&raw, GREY.named("Features")));
    let caption = format!(
        "The same features, pulled towards the prior, which counts for {} degrees of freedom. The tests use these SDs.",
        if prior_df.is_finite() { number(prior_df) } else { "infinitely many".into() }
    );
    section.figure("Shrunken SD", caption, draw(&comparison.numbers(SIGMA_SHRUNK)?, SKY.named("Features")));

    const BINS: usize = 50;
    let logs: Vec<f64> =
        pairs(&raw, &prior).map(|(raw, prior)| 2.0 * (raw / prior).ln()).filter(|log| log.is_finite()).collect();
    let (low, high) = (quantile(&logs, 0.002) - 0.3, quantile(&logs, 0.999) + 0.3);
    let (fitted, area) = (FisherF::new(df, prior_df), logs.len() as f64 * (high - low) / BINS as f64);
    let curve = (0..=200).map(|step| low + (high - low) * f64::from(step) / 200.0);
    let bins =
        histogram(&logs, low, high, BINS).into_iter().map(|(left, right, height)| (left.exp(), right.exp(), height));
    let mut plot = Plot::new(Axis::new("Raw variance ÷ prior variance").log(), Axis::new("Features"));
    plot.bars(bins, GREY);
    plot.line(
        curve.map(|log| (log.exp(), area * (fitted.ln_density(log.exp()) + log).exp())),
        RED.size(2.2).named("Fitted prior"),
    );
    let caption = "The curve is the F distribution that the prior implies for the median feature. Bars that follow it show \
        that the prior fits; a heavier tail calls for the robust prior.";
    section.figure("Fit of the prior", caption, plot.draw());
    Ok(())
}

/// Whether the upper half of the p-values holds clearly more than half of them.
fn rises(p_values: &[f64]) -> bool {
    let (upper, all) = (p_values.iter().filter(|&&p| p > 0.5).count() as f64, p_values.len() as f64);
    upper > 0.6 * all + all.sqrt()
}

fn histogram_of(p_values: &[f64], is_plain: bool, section: &mut Section) {
    const BINS: usize = 40;
    let mut plot = Plot::new(Axis::new("p-value").range(0.0, 1.0), Axis::new("Features").whole());
    plot.bars(histogram(p_values, 0.0, 1.0, BINS), GREY);
    let caption = if is_plain {
        plot.horizontal(p_values.len() as f64 / BINS as f64, BLACK.dashed().named("If nothing responded"));
        "A sound test gives a flat floor, with a peak at zero if features respond. A hump, or a rise to the right, \
         means that the model misses something."
    } else {
        "Effects were tested against a least size, so the p-values of smaller ones gather near 1."
    };
    section.figure("P-values", caption, plot.draw());
}
