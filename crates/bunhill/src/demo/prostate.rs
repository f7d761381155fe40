//! Prostate cancer cells with and without androgen, from RNA-seq counts.

use std::path::Path;

use bunhill_contracts::columns;
use bunhill_stage::Result;
use bunhill_tables::Frame;

use super::{Example, NOTICE, unpack};

/// Prostate-specific antigen.
const PSA: &str = "KLK3";

pub(super) const EXAMPLE: Example = Example {
    name: "prostate",
    title: "Prostate cancer cells: 3 libraries with androgen against 4 without, from RNA-seq counts (Li et al. 2008)",
    prepare: |folder, _| {
        let files: [(&str, &[u8]); 4] = [
            ("counts.tsv.gz", include_bytes!("../../data/prostate.tsv.gz")),
            ("samples.tsv", include_bytes!("../../data/prostate.samples.tsv")),
            ("config.yaml", include_bytes!("../../../../configs/prostate.yaml")),
            NOTICE,
        ];
        unpack(folder, &files)
    },
    explain,
};

fn explain(_: &Path, calls: &Frame) -> Result<Vec<String>> {
    let (up, down) = super::count_calls(calls)?;
    let genes = calls.rows();
    let mut lines = vec![format!(
        "Of {genes} genes with enough reads, {up} rise and {down} fall, at a false discovery rate of 5%."
    )];
    if let Some(row) = calls.text("symbol")?.iter().position(|symbol| symbol == Some(PSA)) {
        let fold = |column| Ok::<_, bunhill_tables::Error>(calls.numbers(column)?[row].exp2());
        let (median, low, high) =
            (fold(columns::POSTERIOR_MEDIAN)?, fold(columns::CREDIBLE_LOW)?, fold(columns::CREDIBLE_HIGH)?);
        lines.push(format!(
            "PSA ({PSA}), a known target of androgen, rises {median:.1}-fold, 95% interval {low:.1} to {high:.1}."
        ));
    }
    Ok(lines)
}
