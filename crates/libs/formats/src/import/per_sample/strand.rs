//! Chooses among STAR's three counts of each gene: on either strand, on the gene's own, and on the opposite one.

use crate::import::options::Strandedness;

/// An unstranded library has half its reads on each strand, and a stranded one over nine tenths on one.
const STRANDED_SHARE: f64 = 0.75;
const IN_ORDER: [(Strandedness, &str); 3] =
    [(Strandedness::Unstranded, "unstranded"), (Strandedness::Forward, "forward"), (Strandedness::Reverse, "reverse")];

fn forward_share(totals: &[f64]) -> f64 {
    totals[1] / (totals[1] + totals[2])
}

fn column_for(share: f64) -> usize {
    if share >= STRANDED_SHARE { 1 } else { 2 * usize::from(share <= 1.0 - STRANDED_SHARE) }
}

/// The column to read, from each sample's three totals. Unstranded counts suit libraries of mixed kinds.
pub(super) fn choose(totals: &[Vec<f64>], samples: &[String], given: Option<Strandedness>) -> usize {
    if let Some(column) = IN_ORDER.iter().position(|&(kind, _)| Some(kind) == given) {
        return column;
    }
    let shares = totals.iter().map(|totals| forward_share(totals)).zip(samples).filter(|(share, _)| !share.is_nan());
    let (Some(least), Some(most)) =
        (shares.clone().min_by(|a, b| a.0.total_cmp(&b.0)), shares.max_by(|a, b| a.0.total_cmp(&b.0)))
    else {
        return 0;
    };
    let (column, percents) = (column_for(least.0), [least.0, most.0].map(|share| (100.0 * share).round()));
    if column != column_for(most.0) {
        tracing::warn!(
            "the libraries differ in strandedness, so the unstranded counts are read: '{}' has {}% of its reads on \
             the genes' own strand, and '{}' {}%",
            least.1,
            percents[0],
            most.1,
            percents[1]
        );
        return 0;
    }
    tracing::info!(
        "reading the {} counts, as {} to {}% of reads are on the genes' own strand",
        IN_ORDER[column].1,
        percents[0],
        percents[1]
    );
    column
}
