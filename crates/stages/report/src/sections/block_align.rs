//! `block-align`: which pairs are related, and where their alignments are sure.

use std::ops::Range;

use bunhill_stage::Result;
use bunhill_stats::summary::order;
use bunhill_tables::{Frame, Kind, Table};

use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, BLUE, GREY, Plot, SKY};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number, percent};

const MOST_PLOTS: usize = 12;
const MOST_ROWS: usize = 20;
const MOST_RESIDUE_PAIRS: usize = 500_000;
const ZHU: &str =
    "Zhu J, Liu JS, Lawrence CE (1998). Bayesian adaptive sequence alignment algorithms. Bioinformatics 14, 25–39.";

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(step) = inputs.step("block-align") else { return Ok(()) };
    let model = match step.setting("method") {
        Some("blocks") => "the Bayes block aligner (Zhu et al. 1998)",
        _ => "a form of the Bayes block aligner (Zhu et al. 1998) with priors on the lengths of gaps and ends",
    };
    section
        .method(format!("Pairs of sequences were aligned by summing over all their alignments, with {model}."), &[ZHU]);
    if let Some(table) = inputs.table(Kind::Alignments) {
        evidence(table, section)?;
    }
    let Some(table) = inputs.table(Kind::Residues) else {
        section.want("The table that block-align writes with --residues would add posterior dot plots.");
        return Ok(());
    };
    let residues = table.read(&table.names(), 0..table.rows().min(MOST_RESIDUE_PAIRS))?;
    let (queries, targets, positions) =
        (residues.text("query")?, residues.text("target")?, residues.numbers("query_pos")?);
    let (pair, rows) = (|row: usize| (queries.value(row), targets.value(row)), Vec::from_iter(0..residues.rows()));
    let mut runs: Vec<Range<usize>> = rows
        .chunk_by(|&a, &b| pair(a) == pair(b) && positions[a] <= positions[b])
        .map(|run| run[0]..run[0] + run.len())
        .collect();
    if residues.rows() < table.rows() && runs.len() > 1 {
        runs.pop();
    }
    for run in runs.into_iter().take(MOST_PLOTS) {
        let (query, target) = pair(run.start);
        section.choice(&format!("{query} with {target}"), |section| {
            dot_plot(&residues.slice(run), query, target, section)
        });
    }
    Ok(())
}

fn evidence(table: &Table, section: &mut Section) -> Result<()> {
    let pairs = table
        .read(&["query", "target", "log10_bayes_factor", "aligned", "identity", "mean_probability"], 0..table.rows())?;
    let factors = pairs.numbers("log10_bayes_factor")?;
    section.answer(format!(
        "{} of {} of sequences have a Bayes factor above 100 for being related.",
        count(factors.iter().filter(|&&factor| factor > 2.0).count()),
        counted(factors.len(), "pair")
    ));
    let best = pairs.take(&order(&factors).into_iter().rev().take(MOST_ROWS).collect::<Vec<_>>());
    let (queries, targets, factors) = (best.text("query")?, best.text("target")?, best.numbers("log10_bayes_factor")?);
    let (aligned, identity, probability) =
        (best.numbers("aligned")?, best.numbers("identity")?, best.numbers("mean_probability")?);
    let mut grid =
        Grid::new(["Query", "Target", "log10 Bayes factor", "Aligned residues", "Identical", "Mean probability"]);
    for row in 0..best.rows() {
        let identical = if aligned[row] > 0.0 { percent(identity[row]) } else { "–".into() };
        let names = [queries.value(row), targets.value(row)].map(String::from);
        grid.row(names.into_iter().chain([
            number(factors[row]),
            number(aligned[row]),
            identical,
            number(probability[row]),
        ]));
    }
    section.table("The most clearly related pairs", "At most 20, by the evidence that they are related.", grid);
    Ok(())
}

fn dot_plot(residues: &Frame, query: &str, target: &str, section: &mut Section) -> Result<()> {
    let (across, down, probabilities) =
        (residues.numbers("query_pos")?, residues.numbers("target_pos")?, residues.numbers("probability")?);
    let axis = |id: &str| Axis::new(format!("Position in {id}")).whole().including(1.0);
    let mut plot = Plot::new(axis(query), axis(target));
    for (band, ink) in [
        (0.0..0.1, GREY.named("Under 0.1")),
        (0.1..0.5, SKY.named("To 0.5")),
        (0.5..0.9, BLUE.named("To 0.9")),
        (0.9..2.0, BLACK.named("Over 0.9")),
    ] {
        let rows = (0..probabilities.len()).filter(|&row| band.contains(&probabilities[row]));
        plot.points(rows.map(|row| (across[row], down[row])), ink.size(2.5));
    }
    let caption =
        "The probability that two residues are aligned, for the first twelve pairs. A dark diagonal is a sure block.";
    section.figure("Posterior dot plot", caption, plot.draw());

    let decoded = residues.flags("decoded")?;
    let mut plot = Plot::new(axis(query), Axis::new("Probability").range(0.0, 1.02));
    plot.points(
        (0..decoded.len()).filter(|&row| decoded[row]).map(|row| (across[row], probabilities[row])),
        BLUE.size(3.5),
    );
    section.figure(
        "Confidence along the alignment",
        "Each residue pair of the decoded alignment. Dips mark uncertain gaps.",
        plot.draw(),
    );
    Ok(())
}
