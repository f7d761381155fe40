//! `block-align`: which pairs are related, and where their alignments are sure.

use std::ops::Range;

use bunhill_contracts::columns::LOG10_BAYES_FACTOR;
use bunhill_contracts::records::block_align::{
    ALIGNED, Alignments, DECODED, IDENTITY, MEAN_PROBABILITY, Method, PROBABILITY, QUERY, QUERY_FIRST, QUERY_LAST,
    QUERY_POSITION, STRAND, TARGET, TARGET_FIRST, TARGET_LAST, TARGET_POSITION,
};
use bunhill_stage::Result;
use bunhill_stats::summary::order;
use bunhill_tables::{Frame, Kind, Table};

use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::plot::{Axis, BLACK, BLUE, GREY, Plot, SKY};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number, percent};

const MOST_PLOTS: usize = 12;
const MOST_ROWS: usize = 20;
const MOST_RESIDUE_PAIRS: usize = 500_000;
/// Odds of 100 to 1, which count as strong evidence.
const STRONG_LOG10_FACTOR: f64 = 2.0;
const EVIDENCE: &str = "Evidence of relatedness (log₁₀ Bayes factor)";
const ZHU: &str =
    "Zhu J, Liu JS, Lawrence CE (1998). Bayesian adaptive sequence alignment algorithms. Bioinformatics 14, 25–39.";

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(record) = inputs.record::<Alignments>()? else { return Ok(()) };
    let model = match record.method {
        Some(Method::Blocks) => "the Bayes block aligner (Zhu et al. 1998)",
        Some(Method::Gapped) => {
            "a form of the Bayes block aligner (Zhu et al. 1998) with priors on the lengths of gaps and ends"
        }
        None => "a form of the Bayes block aligner (Zhu et al. 1998)",
    };
    section
        .method(format!("Pairs of sequences were aligned by summing over all their alignments, with {model}."), &[ZHU]);
    if let Some(table) = inputs.table(Kind::Alignments) {
        evidence(table, section)?;
        section.list(layout(record.reversed.is_some()));
    }
    if let Some(reversed) = record.reversed {
        section.method("Both strands were tried, and the one with more evidence was kept.", &[]);
        if reversed > 0 {
            let pairs = counted(reversed, "pair");
            section.note(format!("In {pairs}, the reverse complement of the target aligns better than the target."));
        }
    }
    let Some(table) = inputs.table(Kind::Residues) else {
        section.suggest("The table that block-align writes with --residues would add posterior dot plots.");
        return Ok(());
    };
    let residues = table.read(&table.names(), 0..table.rows().min(MOST_RESIDUE_PAIRS))?;
    let (queries, targets, positions) =
        (residues.text(QUERY)?, residues.text(TARGET)?, residues.numbers(QUERY_POSITION)?);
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

fn layout(has_strands: bool) -> Layout {
    let columns = [
        (LOG10_BAYES_FACTOR, EVIDENCE),
        (STRAND, "Strand of the target"),
        (ALIGNED, "Aligned residues"),
        (IDENTITY, "Identical (share)"),
        (MEAN_PROBABILITY, "Mean probability"),
        (QUERY_FIRST, "Query from"),
        (QUERY_LAST, "Query to"),
        (TARGET_FIRST, "Target from"),
        (TARGET_LAST, "Target to"),
    ];
    Layout::new(Kind::Alignments, "Alignments")
        .names([(QUERY, "Query"), (TARGET, "Target")])
        .columns(columns.into_iter().filter(|&(column, _)| has_strands || column != STRAND))
        .largest_first(LOG10_BAYES_FACTOR)
}

fn evidence(table: &Table, section: &mut Section) -> Result<()> {
    let pairs =
        table.read(&[QUERY, TARGET, LOG10_BAYES_FACTOR, ALIGNED, IDENTITY, MEAN_PROBABILITY], 0..table.rows())?;
    let factors = pairs.numbers(LOG10_BAYES_FACTOR)?;
    section.answer(format!(
        "{} of {} of sequences have a Bayes factor above 100 for being related.",
        count(factors.iter().filter(|&&factor| factor > STRONG_LOG10_FACTOR).count()),
        counted(factors.len(), "pair")
    ));
    let best = pairs.take(&order(&factors).into_iter().rev().take(MOST_ROWS).collect::<Vec<_>>());
    let (queries, targets, factors) = (best.text(QUERY)?, best.text(TARGET)?, best.numbers(LOG10_BAYES_FACTOR)?);
    let (aligned, identity, probability) =
        (best.numbers(ALIGNED)?, best.numbers(IDENTITY)?, best.numbers(MEAN_PROBABILITY)?);
    section.answer(format!("The evidence is strongest for {} and {}.", queries.value(0), targets.value(0)));
    let mut grid = Grid::new(["Query", "Target", EVIDENCE, "Aligned residues", "Identical", "Mean probability"]);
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
        (residues.numbers(QUERY_POSITION)?, residues.numbers(TARGET_POSITION)?, residues.numbers(PROBABILITY)?);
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

    let decoded = residues.flags(DECODED)?;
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
