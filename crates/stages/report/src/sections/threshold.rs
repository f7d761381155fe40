//! `threshold`: the calls, the prior behind them, and the strongest features. Other tables get what they can show.

use bunhill_stage::Result;
use bunhill_stats::distributions::{StudentT, normal};
use bunhill_stats::summary::observed;
use bunhill_tables::Step;
use serde_json::Value;

use crate::charts::{ABUNDANCE, Calls, quantile, scores_under};
use crate::comparison::{Comparison, fdr, recorded, values};
use crate::excerpt::mean_and_sd;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, BLUE, HeatMap, Plot, RED, Shading};
use crate::references::JOHNSTONE;
use crate::samples::Samples;
use crate::section::Section;
use crate::words::{count, number, percent};

const NAMED: usize = 8;
const HEAT_MAP_ROWS: usize = 30;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let step = inputs.step("threshold");
    step.into_iter().for_each(|step| method(step, inputs, section));
    for comparison in Comparison::drawn(inputs) {
        section.choice(comparison.name, |section| {
            let calls = comparison.calls()?;
            let (fitted, strongest) =
                (step.map(|step| comparison.fitted(step)), comparison.strongest(&calls, HEAT_MAP_ROWS)?);
            section.attempt("volcano and MA plots", |section| scatters(&comparison, &calls, &strongest, section));
            if comparison.has("posterior_median") && calls.estimates.iter().any(|estimate| !estimate.is_nan()) {
                section.attempt("posterior medians", |section| medians(&comparison, &calls, fitted, section));
                section.attempt("the prior", |section| prior(&comparison, &calls, fitted, section));
                section.attempt("rules", |section| rules(&comparison, &calls, fdr(inputs), section));
            }
            heat_map(inputs, &comparison, &calls, &strongest, section)
        });
    }
    Ok(())
}

fn method(step: &Step, inputs: &Inputs, section: &mut Section) {
    let fdr = fdr(inputs);
    if inputs.step("contrast").is_none() {
        section.method("The estimates came from another program.", &[]);
    }
    let rule = match step.setting("rule") {
        Some("median") => String::new(),
        _ => format!(" and its q-value at most {}", number(fdr)),
    };
    let text = format!(
        "Effects were shrunk under a prior with a spike at zero and a Laplace slab (Johnstone and Silverman 2004). \
         A feature was called if its posterior median was not zero{rule}."
    );
    if step.fitted["contrasts"].as_array().into_iter().flatten().any(|fitted| fitted["weight"].is_number()) {
        section.method(text, &[JOHNSTONE]);
    }
    if inputs.effects().is_some_and(|table| table.names().contains(&"df_numerator")) {
        section.method(
            format!("Whole terms were tested by a moderated F, and called at a q-value of {}.", number(fdr)),
            &[],
        );
    }
}

fn scatters(comparison: &Comparison<'_>, calls: &Calls, strongest: &[usize], section: &mut Section) -> Result<()> {
    let named: Vec<usize> = strongest.iter().copied().filter(|&row| calls.called[row]).take(NAMED).collect();
    let heights: Vec<f64> = comparison.numbers("p_value")?.iter().map(|p| -p.clamp(1e-300, 1.0).log10()).collect();
    let reach = calls.estimates.iter().fold(0.0, |most: f64, estimate| most.max(estimate.abs()));
    let both_ways = Axis::new(comparison.title("Estimate")).including(-reach).including(reach);
    let mut plot = Plot::new(both_ways.clone(), Axis::new("−log₁₀ p-value").including(0.0));
    calls.scatter(&mut plot, &calls.estimates, &heights);
    plot.labels(named.iter().map(|&row| (calls.estimates[row], heights[row])).zip(comparison.labels(&named)?));
    let capped = if heights.iter().any(|&height| height >= 300.0) { " Heights stop at 300." } else { "" };
    let caption = format!(
        "Larger effects lie further from the centre, and surer ones higher. An estimate of 1 is a doubling. \
         Grey is darker where features are denser.{capped}"
    );
    section.figure("Volcano plot", caption, plot.draw());

    let mut plot = Plot::new(Axis::new(ABUNDANCE), both_ways);
    calls.scatter(&mut plot, &comparison.numbers("abundance")?, &calls.estimates);
    let caption = "The bulk should lie along zero at every abundance. A bend or an offset points to the normalisation.";
    section.figure("MA plot", caption, plot.horizontal(0.0, BLACK.dashed()).draw());
    Ok(())
}

/// Each feature's standard error and degrees of freedom, as `threshold` took them.
fn noise(comparison: &Comparison<'_>, fitted: &Value) -> Result<(Vec<f64>, Vec<f64>)> {
    let known = |df: f64| if df > 0.0 { df } else { f64::INFINITY };
    Ok(match fitted["common_se"].as_f64() {
        Some(se) => (vec![se; comparison.rows()], vec![f64::INFINITY; comparison.rows()]),
        None => (comparison.numbers("se")?, comparison.numbers("df")?.into_iter().map(known).collect()),
    })
}

fn medians(comparison: &Comparison<'_>, calls: &Calls, fitted: Option<&Value>, section: &mut Section) -> Result<()> {
    let mut plot = Plot::new(Axis::new(comparison.title("Estimate")), Axis::new(comparison.title("Posterior median")));
    plot.line([0.0, 1.0].map(|share| quantile(&calls.estimates, share)).map(|end| (end, end)), BLACK.size(0.6));
    calls.scatter(&mut plot, &calls.estimates, &comparison.numbers("posterior_median")?);
    let mut caption = "Estimates that could be noise are set to zero; clear ones stay near the diagonal.".to_owned();
    if let Some(fitted) = fitted.filter(|fitted| fitted["threshold_score"].is_number()) {
        let (se, df) = noise(comparison, fitted)?;
        let limit = quantile(&se, 0.5)
            * StudentT::new(quantile(&df, 0.5).min(1e9)).of_normal_score(recorded(&fitted["threshold_score"]));
        plot.vertical(-limit, BLACK.dashed().named("Threshold")).vertical(limit, BLACK.dashed());
        caption += &format!(
            " The threshold is ±{} at the median standard error, and wider for noisier features.",
            number(limit)
        );
    }
    section.figure("Posterior median against estimate", caption, plot.draw());
    Ok(())
}

fn prior(comparison: &Comparison<'_>, calls: &Calls, fitted: Option<&Value>, section: &mut Section) -> Result<()> {
    const MOST_SCORES: usize = 50_000;
    let Some(fitted) = fitted.filter(|fitted| fitted["weight"].is_number()) else { return Ok(()) };
    let ((se, df), weight, rate) =
        (noise(comparison, fitted)?, recorded(&fitted["weight"]), recorded(&fitted["slab_rate"]));
    let stride = se.len().div_ceil(MOST_SCORES);
    let rows = (0..se.len()).step_by(stride).filter(|&row| (calls.estimates[row] / se[row]).is_finite());
    let scores: Vec<f64> =
        rows.map(|row| StudentT::new(df[row]).normal_score(calls.estimates[row] / se[row])).collect();
    let spike = |z: f64| (1.0 - weight) * normal::ln_density(z).exp();
    let side = |z: f64| (rate * (0.5 * rate - z) + normal::ln_upper_tail(rate - z)).exp();
    let slab = |z: f64| 0.5 * weight * rate * (side(z) + side(-z));
    let both = |z: f64| spike(z) + slab(z);
    let curves: [(&dyn Fn(f64) -> f64, _); 3] = [
        (&spike, BLUE.named("No effect")),
        (&slab, RED.named("Responding")),
        (&both, BLACK.dashed().named("Together")),
    ];
    let part = if stride > 1 { format!(" One feature in {stride} is counted.") } else { String::new() };
    let caption = format!(
        "Bars count the features' scores, and curves show what the prior expects. It takes {} of features to \
         respond, if only a little, with a mean effect of {} standard errors.{part}",
        percent(weight),
        number(1.0 / rate)
    );
    section.figure("The fitted prior", caption, scores_under("Score (standard errors)", &scores, &curves).draw());
    Ok(())
}

fn rules(comparison: &Comparison<'_>, calls: &Calls, fdr: f64, section: &mut Section) -> Result<()> {
    let p_values = comparison.numbers("p_value")?;
    let level = fdr / observed(&p_values).len() as f64;
    let rules: [(&str, Vec<bool>); 4] = [
        ("Bonferroni", p_values.iter().map(|&p| p <= level).collect()),
        ("FDR", comparison.numbers("q_value")?.iter().map(|&q| q <= fdr).collect()),
        ("Posterior median", comparison.numbers("posterior_median")?.iter().map(|median| median.abs() > 0.0).collect()),
        ("Called here", calls.called.clone()),
    ];
    let tally = |passed: &[bool], sign: f64| {
        passed.iter().zip(&calls.estimates).filter(|&(&passed, estimate)| passed && estimate * sign > 0.0).count()
            as f64
    };
    let bars: Vec<(f64, f64, f64)> = rules
        .iter()
        .zip(0..)
        .map(|((_, passed), place)| (f64::from(place), tally(passed, -1.0), tally(passed, 1.0)))
        .collect();
    let most = bars.iter().map(|(_, down, up)| down + up).fold(4.0, f64::max);
    let names = rules.map(|(name, _)| name);
    let mut plot = Plot::new(Axis::new("Features").whole().range(0.0, 1.18 * most), Axis::categories("", &names));
    plot.boxes(bars.iter().map(|&(place, down, _)| ((0.0, place - 0.27), (down, place + 0.27))), BLUE.named("Down"));
    plot.boxes(
        bars.iter().map(|&(place, down, up)| ((down, place - 0.27), (down + up, place + 0.27))),
        RED.named("Up"),
    );
    plot.labels(bars.iter().map(|&(place, down, up)| ((down + up, place), count((down + up) as usize))));
    let caption = format!(
        "Bonferroni allows a {0} chance of any false call. FDR allows {0} of the calls to be false. The posterior \
         median keeps features that more likely than not move in one direction, and controls no error rate.",
        percent(fdr)
    );
    section.figure("Calls by three rules", caption, plot.draw());
    Ok(())
}

fn heat_map(
    inputs: &Inputs,
    comparison: &Comparison<'_>,
    calls: &Calls,
    strongest: &[usize],
    section: &mut Section,
) -> Result<()> {
    let Some(matrix) = inputs.adjusted.as_ref().or(inputs.matrix.as_ref()) else { return Ok(()) };
    let called = strongest.iter().filter(|&&row| calls.called[row]).count();
    let mut rows = strongest[..if called < 10 { strongest.len() } else { called }].to_vec();
    rows.sort_by_key(|&row| calls.estimates[row] < 0.0);
    let samples = Samples::of(inputs, matrix.samples())?;
    let (order, features) =
        (samples.order(), rows.iter().copied().zip(comparison.texts("feature", &rows)?).collect::<Vec<_>>());
    let standardise = |values: &Vec<f64>| {
        let (mean, sd) = mean_and_sd(values);
        order.iter().map(|&sample| (values[sample] - mean) / sd).collect::<Vec<_>>()
    };
    let scores: Vec<f64> = values(matrix, comparison.rows(), &features)?.iter().flat_map(standardise).collect();
    let (shown, sizes) = (samples.take(&order), scores.iter().map(|score| score.abs()).collect::<Vec<_>>());
    let map = HeatMap {
        rows: ("", &comparison.labels(&rows)?),
        columns: ("Sample", &shown.names),
        values: &scores,
        unit: "SDs from the feature's mean",
        shading: Shading::Around(((2.0 * quantile(&sizes, 0.98)).ceil() / 2.0).clamp(1.0, 3.0)),
        strips: &shown.factors().cloned().collect::<Vec<_>>(),
        is_wide: order.len() > 24,
    };
    let which = match called {
        0 => "features with the most evidence (none called)".to_owned(),
        _ if called < rows.len() => format!("features with the most evidence ({called} called)"),
        _ => "strongest calls".to_owned(),
    };
    let averaged = if order.len() > HeatMap::MOST_CELLS { " Neighbouring samples are averaged." } else { "" };
    let adjusted = if inputs.adjusted.is_some() { ", after adjusting for batch" } else { "" };
    let caption = format!(
        "The {} {which}{adjusted}. They were chosen because they differ, so the pattern is no further evidence. \
         Look for a difference that rests on one sample. Grey is missing.{averaged}",
        rows.len()
    );
    section.figure("The top features", caption, map.draw());
    Ok(())
}
