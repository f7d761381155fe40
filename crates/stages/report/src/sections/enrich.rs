//! `enrich`: the strongest sets, their members along the ranking, and their scores by group.

use bunhill_contracts::columns::{CI_HIGH, CI_LOW, ESTIMATE, P_VALUE, Q_VALUE};
use bunhill_contracts::records::enrich::{
    COLLECTION, Enriched, EnrichedContrast, LEADING_FEATURES, MEAN_EFFECT, Method, REPEATS, SET, SIZE, TopSet,
};
use bunhill_design::Factor;
use bunhill_stage::Result;
use bunhill_stats::summary::mean;
use bunhill_tables::Kind;

use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::plot::{Axis, BLACK, BLUE, GREY, Ink, Plot, RED};
use crate::references::BENJAMINI;
use crate::section::{Grid, Section};
use crate::words::{count, counted, number, percent};

const WU_CAMERA: &str = "Wu D, Smyth GK (2012). Camera: a competitive gene set test accounting for inter-gene \
    correlation. Nucleic Acids Research 40, e133.";
const WU_ROAST: &str = "Wu D, Lim E, Vaillant F, Asselin-Labat ML, Visvader JE, Smyth GK (2010). ROAST: rotation gene \
    set tests for complex microarray experiments. Bioinformatics 26, 2176–2182.";
/// The sets of a contrast whose scores get a figure each.
const MOST_SCORED: usize = 4;
/// A column with more levels than this, all numbers, is drawn as a measurement.
const MOST_LEVELS: usize = 8;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(record) = inputs.record::<Enriched>()? else { return Ok(()) };
    for matched in &record.collections {
        let (ids, members, sets) = (count(matched.matched), count(matched.members), count(matched.sets));
        let [least, most] = record.sizes;
        section.introduce(format!(
            "Of the {members} ids in {}, {ids} match the column {}, and {} of its {sets} sets have from {least} to {most} of those.",
            matched.name,
            matched.column,
            count(matched.testable)
        ));
    }
    if let Some(why) = &record.confounded {
        let text = format!(
            "No gene set is called, because the comparison is confounded with batch: {why}. A batch moves whole \
             pathways just as a treatment does, so no test of sets can tell the two apart."
        );
        section.introduce(&text);
        section.answer(text);
        return Ok(());
    }
    describe_method(&record, section);
    section.list(layout(inputs.unit()));
    for contrast in &record.contrasts {
        let themes = if contrast.themes < contrast.called {
            format!(", in {}", counted(contrast.themes, "theme"))
        } else {
            String::new()
        };
        let (tested, fdr) = (counted(contrast.tested, "gene set"), percent(record.fdr));
        let called = count(contrast.called);
        section.answer(format!(
            "{}: {called} of {tested} called at a false discovery rate of {fdr}{themes}.",
            contrast.contrast
        ));
        section.choice(&contrast.contrast, |section| {
            intervals(contrast, record.fdr, section);
            barcodes(contrast, record.fdr, section);
            contrast.top.iter().take(MOST_SCORED).for_each(|top| scores(contrast, top, inputs.unit(), section));
            table(contrast, record.fdr, section);
            Ok(())
        });
    }
    Ok(())
}

fn describe_method(record: &Enriched, section: &mut Section) {
    let correlation = match record.assumed_correlation {
        Some(correlation) => format!("an assumed correlation of {} between their members", number(correlation)),
        None => "each set's correlation estimated from the residuals".to_owned(),
    };
    let (test, references): (_, &[_]) = match record.method {
        Method::Score => (
            "by their members' mean moderated t against that of all other features, with a variance that adds what the \
             residuals show of the members moving together to what the spread of responses gives by chance"
                .to_owned(),
            &[BENJAMINI],
        ),
        Method::Camera => (format!("by CAMERA (Wu and Smyth 2012), with {correlation}"), &[WU_CAMERA, BENJAMINI]),
        Method::Fry => ("by fry, the limit of ROAST (Wu et al. 2010)".to_owned(), &[WU_ROAST, BENJAMINI]),
    };
    let control = "The false discovery rate was controlled within each collection (Benjamini and Hochberg 1995).";
    section.method(format!("Gene sets were tested {test}. {control}"), references);
}

fn layout(unit: &str) -> Layout {
    let effect = format!("Mean effect ({unit})");
    Layout::new(Kind::Sets, "Gene sets")
        .names([(SET, "Set")])
        .columns([
            (COLLECTION, "Collection"),
            (SIZE, "Size"),
            (ESTIMATE, "Score"),
            (CI_LOW, "95% from"),
            (CI_HIGH, "to"),
        ])
        .columns([(MEAN_EFFECT, effect.as_str()), (P_VALUE, "p"), (Q_VALUE, "q")])
        .columns([(REPEATS, "Repeats"), (LEADING_FEATURES, "Leading features")])
        .smallest_first(P_VALUE)
}

fn ink(top: &TopSet, fdr: f64) -> Ink {
    match top.estimate[0] {
        _ if top.q_value > fdr => GREY.named("Not called"),
        0.0.. => RED.named("Up"),
        _ => BLUE.named("Down"),
    }
}

/// A plot with a row for each top set.
fn by_set(contrast: &EnrichedContrast, x: Axis) -> Plot {
    const ROW_HEIGHT: f64 = 24.0;
    let names: Vec<&str> = contrast.top.iter().map(|top| top.set.as_str()).collect();
    Plot::new(x, Axis::categories("", &names)).wide().height(ROW_HEIGHT * names.len().max(3) as f64)
}

fn intervals(contrast: &EnrichedContrast, fdr: f64, section: &mut Section) {
    let mut plot = by_set(contrast, Axis::new("Score").including(0.0));
    plot.vertical(0.0, BLACK.dashed());
    for (top, row) in contrast.top.iter().zip(0..) {
        let ([estimate, low, high], y) = (top.estimate, f64::from(row));
        plot.segments([((low, y), (high, y))], ink(top, fdr).unnamed());
        plot.named_points([((estimate, y), top.set.clone())], ink(top, fdr).size(8.0));
    }
    let caption = "Each set's score, with its 95% interval. A set that mostly repeats a stronger one is left out.";
    section.figure("Strongest sets", caption, plot.draw());
}

fn barcodes(contrast: &EnrichedContrast, fdr: f64, section: &mut Section) {
    const HALF_HEIGHT: f64 = 0.36;
    let ranks = Axis::new("Rank among the features, from most raised to most lowered");
    let mut plot = by_set(contrast, ranks.range(0.0, contrast.features as f64 + 1.0));
    for (top, row) in contrast.top.iter().zip(0..) {
        let (upper, lower) = (f64::from(row) - HALF_HEIGHT, f64::from(row) + HALF_HEIGHT);
        let places = top.ranks.iter().map(|&rank| f64::from(rank) + 1.0);
        plot.segments(places.map(|x| ((x, upper), (x, lower))), ink(top, fdr).size(0.8));
    }
    let caption = "A stroke for each member. A set that does not respond is spread evenly.";
    section.figure("Members along the ranking", caption, plot.draw());
}

fn scores(contrast: &EnrichedContrast, top: &TopSet, unit: &str, section: &mut Section) {
    /// Samples of one group are spread over this width, in their order.
    const SPREAD: f64 = 0.4;
    let (Some(variable), false) = (&contrast.variable, top.scores.is_empty()) else { return };
    let factor = Factor::new(variable, &Vec::from_iter(contrast.samples.iter().map(|[_, level]| level.as_str())));
    let amounts: Option<Vec<f64>> = factor.levels.iter().map(|level| level.parse().ok()).collect();
    let amounts = amounts.filter(|amounts| amounts.len() > MOST_LEVELS);
    let x = if amounts.is_some() { Axis::new(variable) } else { Axis::categories(variable, &factor.levels) };
    let mut plot = Plot::new(x, Axis::new(format!("Score ({unit})"))).height(180.0);
    for (level, samples) in factor.members().iter().enumerate() {
        let score = |&sample: &usize| Some((f64::from((*top.scores.get(sample)?)?), &contrast.samples[sample][0]));
        let scored: Vec<(f64, &String)> = samples.iter().filter_map(score).collect();
        let place = |position: usize| match &amounts {
            Some(amounts) => amounts[level],
            None => level as f64 + SPREAD * ((position as f64 + 0.5) / scored.len() as f64 - 0.5),
        };
        let dots = scored.iter().enumerate().map(|(position, &(score, name))| ((place(position), score), name.clone()));
        plot.named_points(dots, if amounts.is_some() { BLUE } else { Ink::nth(level) });
        if amounts.is_none() {
            let (x, y) = (level as f64, mean(&Vec::from_iter(scored.iter().map(|(score, _)| *score))));
            plot.segments([((x - 0.75 * SPREAD, y), (x + 0.75 * SPREAD, y))], BLACK);
        }
    }
    let caption = "In each sample, how far the members lie above their own means, less the same for all features. \
        Batches and pairs are not allowed for.";
    section.figure(format!("Scores of {}", top.set), caption, plot.draw());
}

fn table(contrast: &EnrichedContrast, fdr: f64, section: &mut Section) {
    let mut table = Grid::new(["Set", "Call", "Size", "Score", "95% interval", "q"]);
    for top in &contrast.top {
        let [estimate, low, high] = top.estimate;
        let direction = if estimate < 0.0 { "down" } else { "up" };
        table.row([
            top.set.clone(),
            if top.q_value <= fdr { direction } else { "none" }.to_owned(),
            count(top.ranks.len()),
            number(estimate),
            [low, high].map(number).join(" to "),
            number(top.q_value),
        ]);
    }
    section.table("Top sets", "Every set is listed under Results, with its leading features.", table);
}
