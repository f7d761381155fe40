//! `genomic-select`: how well each trait is predicted, by which markers, and whether the chains agree.

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::genomic_select::{Chain, Selection, Sweeps, Validation};
use bunhill_stage::Result;
use bunhill_stats::summary::order;
use bunhill_tables::{Array, Frame, Group, Kind, Table};

use super::genome::Genome;
use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::plot::{Axis, BLACK, BLUE, GREY, Ink, Plot};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number};

const MEUWISSEN: &str = "Meuwissen THE, Hayes BJ, Goddard ME (2001). Prediction of total genetic value using \
    genome-wide dense marker maps. Genetics 157, 1819–1829.";
const PEREZ: &str = "Pérez P, de los Campos G (2014). Genome-wide regression and prediction with the BGLR statistical \
    package. Genetics 198, 483–495.";
const MOST_TRAITS: usize = 12;
const BEST: usize = 10;

/// The largest marker effects that are named in their figure.
const MOST_LABELS: usize = 5;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(fitted) = inputs.record::<Selection>()? else { return Ok(()) };
    describe(&fitted, section);
    list(&fitted, section);
    let (predictions, effects) =
        (inputs.table(Kind::Predictions), inputs.table(Kind::Markers).or(inputs.table(Kind::Model)));
    if effects.is_none() && !fitted.traits.is_empty() {
        section.suggest("The table of --effects would show the marker effects along the genome.");
    }
    let groups = |table: Option<&Table>| table.map_or(Ok(Vec::new()), |table| table.groups("trait"));
    let (prediction_groups, effect_groups) = (groups(predictions)?, groups(effects)?);
    let names = if prediction_groups.is_empty() { &effect_groups } else { &prediction_groups };
    if names.len() > MOST_TRAITS {
        section.introduce(format!("The first {MOST_TRAITS} of {} are drawn.", counted(names.len(), "trait")));
    }
    for name in names.iter().take(MOST_TRAITS).map(|group| &group.name) {
        section.choice(name, |section| {
            if let Some((table, group)) = predictions.zip(prediction_groups.iter().find(|group| group.name == *name)) {
                let frame = table.read_group(&table.names(), group)?;
                accuracy(&frame, &rows_of(group), !fitted.traits.is_empty(), section)?;
                best_samples(&frame, section)?;
            }
            if let Some((table, group)) = effects.zip(effect_groups.iter().find(|group| group.name == *name)) {
                let listed = if inputs.table(Kind::Markers).is_some() { rows_of(group) } else { Vec::new() };
                marker_effects(&table.read_group(&table.names(), group)?, &listed, section)?;
            }
            fitted.traits.iter().filter(|each| each.name == *name).for_each(|each| traces(&each.chains, section));
            Ok(())
        });
    }
    Ok(())
}

fn rows_of(group: &Group) -> Vec<usize> {
    group.rows.iter().cloned().flatten().collect()
}

/// Lines are ranked here as in the table of the best, by their genetic value from all phenotypes.
fn list(fitted: &Selection, section: &mut Section) {
    let mut lines = Layout::new(Kind::Predictions, "Lines")
        .names([("sample", "Line"), ("trait", "Trait")])
        .columns([
            ("full_genetic_value", "Genetic value (trait's units)"),
            ("observed", "Observed"),
            ("records", "Records"),
        ])
        .largest_first("full_genetic_value");
    if fitted.traits.iter().any(|each| each.cross_validation.is_some()) {
        let held_out = [("predicted", "Predicted without its fold"), ("reliability", "Reliability of that (0 to 1)")];
        lines = lines.columns([("fold", "Fold")]).columns(held_out);
    } else {
        lines = lines.columns([("predicted", "Predicted")]);
        lines = lines.columns((!fitted.traits.is_empty()).then_some(("reliability", "Reliability (0 to 1)")));
    }
    section.list(lines);
    let markers = Layout::new(Kind::Markers, "Marker effects").names([(FEATURE, "Marker"), ("trait", "Trait")]);
    let selects = ["bayes-b", "bayes-c"].contains(&fitted.method.as_str());
    let markers = markers.columns([
        ("chromosome", "Chromosome"),
        ("position", "Position"),
        ("effect_allele", "Effect allele"),
        ("effect", "Effect per copy (trait's units)"),
    ]);
    let inclusion = ("inclusion_probability", "Probability of an effect");
    section.list(if selects { markers.columns([inclusion]).largest_first(inclusion.0) } else { markers });
}

fn describe(fitted: &Selection, section: &mut Section) {
    let (samples, markers) = (counted(fitted.samples, "sample"), counted(fitted.markers, "marker"));
    if fitted.traits.is_empty() {
        section.answer(format!("A saved {} model predicted {samples} from {markers}.", fitted.method));
        return section.method("Traits were predicted from saved marker effects, after matching alleles.", &[]);
    }
    section.answer(format!("{samples} were predicted from {markers}, by {}.", fitted.method));
    let mut table =
        Grid::new(["Trait", "Phenotypes", "Heritability", "Held-out correlation, markers alone", "With fixed effects"]);
    for each in fitted.traits.iter().take(MOST_TRAITS) {
        // Lines with repeated records are all predicted at the same fixed effects.
        let both =
            |found: &Validation| [found.genetic_correlation, found.correlation.filter(|_| each.records.is_none())];
        let found = each.cross_validation.as_ref().map_or([None; 2], both);
        let correlations = found.map(|correlation| number(correlation.unwrap_or(f64::NAN)));
        table.row(
            [each.name.clone(), count(each.phenotypes), number(each.heritability)].into_iter().chain(correlations),
        );
    }
    section.answer_table(table);
    if fitted.traits[0].cross_validation.is_none() {
        section.suggest("Cross-validation (--folds) would measure how well new samples are predicted.");
    }
    let fixed = fitted.formula.as_ref().map(|formula| format!(" and the fixed effects {formula}")).unwrap_or_default();
    let imputed = counted(fitted.missing_calls, "missing call");
    section.method(
        format!("Each trait was regressed on all markers (Meuwissen et al. 2001){fixed}, with {imputed} set to the marker's mean."),
        &[MEUWISSEN],
    );
    if let Some(each) = fitted.traits.iter().find(|each| each.records.is_some()) {
        let permanent = if each.permanent_variance.is_some() { ", with a permanent effect of each line" } else { "" };
        section.method(format!("A line's records were fitted together{permanent}."), &[]);
        section.introduce("A line's observed value is the mean of its records, adjusted to the average fixed effects.");
    }
    if fitted.traits[0].chains.is_empty() {
        return section.method("The markers shared one variance, which was estimated by REML.", &[]);
    }
    let length = |Sweeps { chains, kept, discarded }| {
        format!(" Each of {chains} Gibbs chains kept {kept} sweeps after discarding {discarded}.")
    };
    let (method, length) = (&fitted.method, fitted.sweeps.map(length).unwrap_or_default());
    section.method(
        format!("The prior was {method}, with the defaults of Pérez and de los Campos (2014).{length}"),
        &[PEREZ],
    );
}

/// `rows` are the frame's in the whole table.
fn accuracy(frame: &Frame, rows: &[usize], was_trained: bool, section: &mut Section) -> Result<()> {
    let (observed, predicted, folds) = (frame.numbers("observed")?, frame.numbers("predicted")?, frame.text("fold")?);
    let points = |held_out: bool| -> Vec<_> {
        let rows = (0..frame.rows()).filter(|&row| folds.is_valid(row) == held_out && !observed[row].is_nan());
        rows.map(|row| (predicted[row], observed[row])).collect()
    };
    let (held_out, others) = (points(true), points(false));
    let caption = if was_trained && held_out.is_empty() {
        "The model was fitted to these phenotypes, so new samples will be predicted less well."
    } else {
        "Unbiased predictions scatter evenly about the dashed line of equality."
    };
    let ends = held_out.iter().chain(&others).map(|point| point.0);
    let ends = [ends.clone().fold(f64::NAN, f64::min), ends.fold(f64::NAN, f64::max)];
    let mut plot = Plot::new(Axis::new("Predicted"), Axis::new("Observed"));
    if !others.is_empty() {
        plot.points(others, if was_trained { GREY.named("In the training set") } else { BLUE });
    }
    if !held_out.is_empty() {
        plot.points(held_out, BLUE.opacity(0.6).named("Held out"));
    }
    plot.rows(Kind::Predictions, predicted.iter().copied().zip(observed.iter().copied()).zip(rows.iter().copied()));
    section.figure("Predicted and observed", caption, plot.line(ends.map(|end| (end, end)), BLACK.dashed()).draw());
    Ok(())
}

fn best_samples(frame: &Frame, section: &mut Section) -> Result<()> {
    let (ids, values, observed) =
        (frame.text("sample")?, frame.numbers("full_genetic_value")?, frame.numbers("observed")?);
    let mut table = Grid::new(["Line", "Genetic value (trait's units)", "Observed"]);
    for row in order(&values).into_iter().rev().take(BEST) {
        table.row([ids.value(row).to_owned(), number(values[row]), number(observed[row])]);
    }
    section.table("Highest genetic values", "Deviations from the mean, from the fit to all phenotypes.", table);
    Ok(())
}

/// `rows` are the frame's in the table under Results, and are empty if it is not there.
fn marker_effects(frame: &Frame, rows: &[usize], section: &mut Section) -> Result<()> {
    let (genome, ids) = (Genome::new(frame)?, frame.text(FEATURE)?);
    let along_genome = |values: &[f64], axis: Axis| {
        let largest = order(&values.iter().map(|value| -value.abs()).collect::<Vec<_>>());
        let point = |row: usize| (genome.rows[row].1, values[row]);
        let mut plot = genome.scatter(values, axis).height(190.0);
        plot.rows(Kind::Markers, largest.iter().filter_map(|&row| Some((point(row), *rows.get(row)?))));
        plot.labels(largest.iter().take(MOST_LABELS).map(|&row| (point(row), ids.value(row).to_owned()))).draw()
    };
    let caption = "The change for one copy of the counted allele. Linked markers share a QTL's effect between them.";
    section.figure("Marker effects", caption, along_genome(&frame.numbers("effect")?, Axis::new("Effect")));
    let inclusion = frame.numbers("inclusion_probability")?;
    if inclusion.iter().any(|&probability| probability < 1.0) {
        let caption = "The probability that a marker has an effect. The floor is what the prior gives every marker.";
        section.figure(
            "Inclusion probabilities",
            caption,
            along_genome(&inclusion, Axis::new("Probability").range(0.0, 1.05)),
        );
    }
    Ok(())
}

fn traces(chains: &[Chain], section: &mut Section) {
    for summary in chains.iter().filter(|summary| ["heritability", "residual_variance", "pi"].contains(&&*summary.name))
    {
        let name = summary.name.replace('_', " ");
        let mut plot = Plot::new(Axis::new("Share of the kept sweeps"), Axis::new(&name)).height(150.0);
        for (chain, trace) in summary.traces.iter().enumerate() {
            let points =
                trace.iter().enumerate().map(|(draw, &value)| (draw as f64 / trace.len() as f64, value.into()));
            plot.line(points, Ink::nth(chain).size(1.0).opacity(0.8));
        }
        let caption = format!(
            "The chains should overlap, with no drift. R-hat is {}, with {} effective draws.",
            number(summary.rhat.unwrap_or(f64::NAN)),
            count(summary.ess.unwrap_or_default() as usize)
        );
        section.figure(format!("Trace of {name}"), caption, plot.draw());
    }
}
