//! `threshold`: the calls, the prior behind them, and the strongest features. Other tables get what they can show.

mod heat_map;
mod posterior;

use bunhill_contracts::columns::{ABUNDANCE, DF_NUMERATOR, POSTERIOR_MEDIAN};
use bunhill_contracts::records::contrast::Contrasted;
use bunhill_contracts::records::threshold::{CallRule, Thresholded};
use bunhill_stage::Result;

use crate::calls::Calls;
use crate::charts;
use crate::comparison::{Comparison, fdr};
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, Plot};
use crate::references::JOHNSTONE;
use crate::section::Section;
use crate::words::number;

/// The calls that the volcano plot labels.
const NAMED: usize = 8;
/// Smaller p-values are drawn at this one.
const LEAST_P_VALUE: f64 = 1e-300;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let record = inputs.record::<Thresholded>()?;
    record.iter().try_for_each(|record| method(record, inputs, section))?;
    for comparison in Comparison::drawn(inputs) {
        section.choice(comparison.name, |section| {
            let calls = comparison.calls()?;
            let (fitted, strongest) =
                (record.as_ref().and_then(|record| record.contrast(comparison.name)), calls.strongest(heat_map::ROWS));
            section
                .attempt("volcano and MA plots", |section| scatters(inputs, &comparison, &calls, &strongest, section));
            if comparison.has(POSTERIOR_MEDIAN) && calls.estimates.iter().any(|estimate| !estimate.is_nan()) {
                section
                    .attempt("posterior medians", |section| posterior::medians(&comparison, &calls, fitted, section));
                section.attempt("the prior", |section| posterior::prior(&comparison, &calls, fitted, section));
                section.attempt("rules", |section| posterior::rules(&comparison, &calls, fdr(inputs), section));
            }
            heat_map::draw(inputs, &comparison, &calls, &strongest, section)
        });
    }
    Ok(())
}

fn method(record: &Thresholded, inputs: &Inputs, section: &mut Section) -> Result<()> {
    let fdr = number(record.fdr);
    if inputs.record::<Contrasted>()?.is_none() {
        section.method("The estimates came from another program.", &[]);
    }
    let rule = match record.rule {
        CallRule::Median => String::new(),
        CallRule::Fdr => format!(" and its q-value at most {fdr}"),
    };
    let text = format!(
        "Effects were shrunk under a prior with a spike at zero and a Laplace slab (Johnstone and Silverman 2004). \
         A feature was called if its posterior median was not zero{rule}."
    );
    if record.contrasts.iter().any(|fitted| fitted.weight.is_some()) {
        section.method(text, &[JOHNSTONE]);
    }
    if record.contrasts.iter().any(|fitted| fitted.absent > 0) {
        section.method("A feature that was absent from one group was called by its q-value alone.", &[]);
    }
    if inputs.effects().is_some_and(|table| table.names().contains(&DF_NUMERATOR)) {
        section.method(format!("Whole terms were tested by a moderated F, and called at a q-value of {fdr}."), &[]);
    }
    Ok(())
}

fn scatters(
    inputs: &Inputs,
    comparison: &Comparison<'_>,
    calls: &Calls,
    strongest: &[usize],
    section: &mut Section,
) -> Result<()> {
    let named: Vec<usize> = strongest.iter().copied().filter(|&row| calls.called[row]).take(NAMED).collect();
    let heights: Vec<f64> = calls.p_values.iter().map(|p| -p.clamp(LEAST_P_VALUE, 1.0).log10()).collect();
    let abundance = comparison.numbers(ABUNDANCE)?;
    let (evidence, means) = (Axis::new("−log₁₀ p-value").including(0.0), Axis::new(charts::abundance(inputs)));
    let capped = if calls.p_values.iter().any(|&p| p <= LEAST_P_VALUE) { " Heights stop at 300." } else { "" };
    let labelled = |x: Axis, places: &[f64]| -> Result<_> {
        let mut plot = Plot::new(x, evidence.clone());
        calls.scatter(&mut plot, places, &heights);
        Ok(plot.labels(named.iter().map(|&row| (places[row], heights[row])).zip(comparison.labels(&named)?)).draw())
    };
    if calls.estimates.iter().all(|estimate| estimate.is_nan()) {
        let caption =
            format!("A test of a whole term has no single estimate or direction. Surer calls lie higher.{capped}");
        section.figure("Evidence against abundance", caption, labelled(means, &abundance)?);
        return Ok(());
    }
    let reach = calls.estimates.iter().fold(0.0, |most: f64, estimate| most.max(estimate.abs()));
    let both_ways = Axis::new(comparison.title("Estimate")).including(-reach).including(reach);
    let caption = format!(
        "Larger effects lie further from the centre, and surer ones higher. An estimate of 1 is a doubling{}. \
         Grey is darker where features are denser.{capped}",
        if inputs.is_logit() { " of the odds" } else { "" }
    );
    section.figure("Volcano plot", caption, labelled(both_ways.clone(), &calls.estimates)?);

    let mut plot = Plot::new(means, both_ways);
    calls.scatter(&mut plot, &abundance, &calls.estimates);
    let caption = "The bulk should lie along zero at every abundance. A bend or an offset points to the normalisation.";
    section.figure("MA plot", caption, plot.horizontal(0.0, BLACK.dashed()).draw());
    Ok(())
}
