//! The merged tables of nf-core/rnaseq, such as `salmon.merged.gene_counts.tsv`.
//!
//! Counts, TPM and lengths all have one header. Only the last part of the name, which must be exactly as the
//! pipeline writes it, tells them apart.

use std::path::{Path, PathBuf};

use bunhill_tables::Scale;

use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::layout::Layout;

pub(in crate::import) const NF_CORE: &str = "salmon counts";
pub(super) const MERGED: Format = Format { name: NF_CORE, reader: Reader::Wide(counts) };
pub(super) const TPM: Format = Format { name: "salmon TPM", reader: Reader::Wide(tpm) };

const LENGTH_SCALED: [&str; 2] = ["gene_counts_length_scaled", "gene_counts_scaled"];
/// Each table of raw counts, with that of its lengths.
const RAW: [(&str, &str); 2] = [("gene_counts", "gene_lengths"), ("transcript_counts", "transcript_lengths")];

/// A file's name as what leads it, what the table holds, and its extension: `salmon.merged.`, `gene_counts`, `tsv`.
fn parts(path: &Path) -> Option<(&str, &str, &str)> {
    let (stem, extension) = path.file_name()?.to_str()?.trim_end_matches(".gz").rsplit_once('.')?;
    let (lead, content) = stem.split_at(stem.rfind('.').map_or(0, |point| point + 1));
    Some((lead, content, extension))
}

fn layout(header: &Header, scales: &'static [Scale]) -> Option<Layout> {
    let leads =
        [["gene_id", "gene_name"], ["tx", "gene_id"], ["gene_id", "transcript_id(s)"], ["transcript_id", "gene_id"]];
    // A name can mislead, so the user's word comes first.
    let scales = if header.options.scale.is_some() { &[] } else { scales };
    leads.iter().any(|names| header.starts_with(names)).then(|| Layout { scales, ..Layout::default() })
}

fn counts(header: &Header) -> Option<Layout> {
    let (_, content, _) = parts(header.path)?;
    let is_counts = LENGTH_SCALED.contains(&content) || RAW.iter().any(|&(counts, _)| counts == content);
    layout(header, &[Scale::Counts]).filter(|_| is_counts)
}

fn tpm(header: &Header) -> Option<Layout> {
    let (_, content, _) = parts(header.path)?;
    layout(header, &[Scale::Tpm]).filter(|_| ["gene_tpm", "transcript_tpm"].contains(&content))
}

/// Whether the pipeline has already corrected these counts for length.
pub(in crate::import) fn is_length_scaled(path: &Path) -> bool {
    parts(path).is_some_and(|(_, content, _)| LENGTH_SCALED.contains(&content))
}

/// The table of lengths that lies beside a table of raw counts or, if that is a link, beside its target.
pub(in crate::import) fn lengths_beside(path: &Path) -> Option<PathBuf> {
    let beside = |path: &Path| {
        let (lead, content, extension) = parts(path)?;
        let (_, lengths) = RAW.iter().find(|&&(counts, _)| counts == content)?;
        let names = [extension, "tsv"]
            .into_iter()
            .flat_map(|extension| ["", ".gz"].map(|packing| format!("{lead}{lengths}.{extension}{packing}")));
        names.map(|name| path.with_file_name(name)).find(|path| path.is_file())
    };
    beside(path).or_else(|| beside(&path.canonicalize().ok()?))
}
