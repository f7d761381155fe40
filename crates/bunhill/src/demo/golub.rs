//! Golub's leukaemia arrays, through the linear model.

use std::path::Path;

use bunhill_contracts::columns;
use bunhill_stage::Result;
use bunhill_stats::summary::order;
use bunhill_tables::Frame;

use super::{Example, NOTICE, unpack};

const CYSTATIN_C: &str = "M27891";

pub(super) const EXAMPLE: Example = Example {
    name: "golub",
    title: "Leukaemia: 25 AML against 47 ALL patients, from raw intensities (Golub et al. 1999)",
    prepare: |folder, _| {
        unpack(folder, &[MATRIX, SHEET, ("config.yaml", include_bytes!("../../../../configs/golub.yaml")), NOTICE])
    },
    explain,
};

pub(super) const MATRIX: (&str, &[u8]) = ("intensities.tsv.gz", include_bytes!("../../data/golub.tsv.gz"));
pub(super) const SHEET: (&str, &[u8]) = ("samples.tsv", include_bytes!("../../data/golub.samples.tsv"));

fn explain(_: &Path, calls: &Frame) -> Result<Vec<String>> {
    let (ids, medians) = (calls.text(columns::FEATURE)?, calls.numbers(columns::POSTERIOR_MEDIAN)?);
    let (low, high) = (calls.numbers(columns::CREDIBLE_LOW)?, calls.numbers(columns::CREDIBLE_HIGH)?);
    let ranked = order(&calls.numbers(columns::P_VALUE)?);
    let (up, down) = super::count_calls(calls)?;
    let strongest: Vec<String> =
        ranked.iter().take(4).map(|&row| format!("{} ({:+.1})", ids.value(row), medians[row])).collect();
    let marker = ranked.iter().zip(1..).find(|&(&row, _)| ids.value(row) == CYSTATIN_C).map(|(&row, rank)| {
        format!(
            "Cystatin C ({CYSTATIN_C}), a known marker of AML, ranks {rank}: {:+.1}, 95% interval {:.1} to {:.1}.",
            medians[row], low[row], high[row]
        )
    });
    let summary = [
        format!(
            "Of {} genes, {up} are higher in AML and {down} are lower, at a false discovery rate of 5%.",
            calls.rows()
        ),
        format!("The strongest, with their log2 fold changes: {}.", strongest.join(", ")),
    ];
    Ok(summary.into_iter().chain(marker).collect())
}
