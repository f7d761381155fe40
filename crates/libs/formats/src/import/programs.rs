//! Plain tables, and those of the programs that are known by their header.

use std::collections::HashSet;
use std::path::Path;

use bunhill_tables::sample_names::after;
use bunhill_tables::{Result, Scale};

use super::columns::Known;
use super::layout::Layout;
use super::names::position;
use super::{ReadOptions, Source};
use crate::delimited::Delimited;

pub(super) fn read(mut file: Delimited, options: &ReadOptions) -> Result<Source> {
    let header = file.header()?;
    let names = &header.cells;
    let (format, layout) = (feature_counts(names).map(|layout| ("featureCounts", layout)))
        .or_else(|| salmon(names, &file.origin.path).map(|layout| ("salmon counts", layout)))
        .or_else(|| max_quant(names).map(|layout| ("MaxQuant proteinGroups", layout)))
        .or_else(|| dia_nn(names).map(|layout| ("DIA-NN", layout)))
        .unwrap_or(("table", Layout::default()));
    Ok(Source::of_text(format, layout.plan(file, header, options)?, None))
}

fn starts_with(names: &[String], start: &[&str]) -> bool {
    names.len() > start.len() && start.iter().zip(names).all(|(wanted, name)| name.eq_ignore_ascii_case(wanted))
}

fn positions(names: &[String], wanted: &[&str]) -> Vec<usize> {
    wanted.iter().filter_map(|name| position(names, name)).collect()
}

/// `--extraAttributes` puts further annotations between `Length` and the samples.
fn feature_counts(names: &[String]) -> Option<Layout> {
    starts_with(names, &["Geneid", "Chr", "Start", "End", "Strand", "Length"]).then(|| Layout {
        known: Known { id: Some(0), ..Known::default() },
        scale: Some(Scale::Counts),
        ..Layout::default()
    })
}

/// nf-core/rnaseq gives its tables of TPM the same header, so only the file's name tells counts from those.
fn salmon(names: &[String], path: &Path) -> Option<Layout> {
    let file = path.file_name()?.to_string_lossy();
    let is_merged = starts_with(names, &["gene_id", "gene_name"]) || starts_with(names, &["tx", "gene_id"]);
    let is_counts = file.contains("gene_counts") || file.contains("transcript_counts");
    let is_derived = ["norm", "log", "vst", "tpm", "cpm", "pkm"].iter().any(|word| file.to_lowercase().contains(word));
    (is_merged && is_counts && !is_derived).then(|| Layout { scale: Some(Scale::Counts), ..Layout::default() })
}

fn max_quant(names: &[String]) -> Option<Layout> {
    let id = position(names, "Majority protein IDs")?;
    let family = |prefix: &str| {
        Some((0..names.len()).filter(|&column| after(prefix, &names[column]).is_some()).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
    };
    let mut samples = ["LFQ intensity ", "Reporter intensity corrected ", "Intensity "].into_iter().find_map(family)?;
    // With labels, each channel also has a total over the experiments: `Intensity H` beside `Intensity H one`.
    let is_channel = |name: &str| {
        name.rsplit(' ').next().is_some_and(|last| ["L", "M", "H"].contains(&last) || name.starts_with("Reporter"))
    };
    let stems: HashSet<&str> = samples
        .iter()
        .flat_map(|&column| names[column].match_indices(' ').take(4).map(move |(at, _)| &names[column][..at]))
        .collect();
    samples.retain(|&column| !(is_channel(&names[column]) && stems.contains(names[column].as_str())));
    let mut annotations = positions(names, &["Protein names", "Gene names"]);
    if annotations.is_empty() {
        annotations = positions(names, &["Fasta headers"]);
    }
    Some(Layout {
        known: Known { id: Some(id), samples: Some(samples), annotations: Some(annotations) },
        scale: Some(Scale::Intensity),
        zero_is_missing: true,
        ragged: true,
        flags: positions(
            names,
            &["Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site"],
        ),
        ..Layout::default()
    })
}

/// The matrices of protein groups and of precursors.
fn dia_nn(names: &[String]) -> Option<Layout> {
    const ANNOTATIONS: &str = "Protein.Group Protein.Ids Protein.Names Genes First.Protein.Description N.Sequences \
        N.Proteotypic.Sequences Proteotypic Stripped.Sequence Modified.Sequence Precursor.Charge Precursor.Id";
    let annotations = positions(names, &ANNOTATIONS.split_whitespace().collect::<Vec<_>>());
    (starts_with(names, &["Protein.Group"]) && annotations.len() > 1).then(|| {
        let samples = (0..names.len()).filter(|column| !annotations.contains(column)).collect();
        let id = position(names, "Precursor.Id").or(Some(0));
        Layout {
            known: Known { id, samples: Some(samples), annotations: None },
            scale: Some(Scale::Intensity),
            zero_is_missing: true,
            ..Layout::default()
        }
    })
}
