//! Counts: corrected for their lengths, filtered, and made log counts per million of TMM-scaled libraries.

use bunhill_contracts::records::normalize::Normalized;
use bunhill_contracts::{CountFilter, Libraries, LibraryBasis, is_small_panel};
use bunhill_design::list;
use bunhill_stage::scale::Sink;
use bunhill_stage::scale::counts::{self, Scaling};
use bunhill_stage::{Result, refuse};
use bunhill_stats::summary::{gather, median};
use bunhill_tables::Matrix;

use crate::options::Options;

/// A library with less than this share of the median's reads may have failed.
const SHALLOW: f64 = 0.1;

pub(crate) fn run(raw: &Matrix, options: &Options, record: &mut Normalized, sink: &mut dyn Sink) -> Result<Libraries> {
    let total_reads = counts::total_reads(raw)?;
    let corrected = raw.lengths().map(|lengths| counts::length_scaled(raw, lengths, &total_reads)).transpose()?;
    if corrected.is_some() {
        tracing::info!("the counts are corrected for each sample's effective lengths; --no-lengths leaves them alone");
    }
    let (matrix, filter) = (corrected.as_ref().unwrap_or(raw), options.filtering.filter());
    let kept = counts::kept_rows(matrix, filter, &total_reads)?;
    let mut written = kept.clone();
    for samples in options.subsets.iter().filter(|_| options.controls.is_none()) {
        written.extend(counts::kept_rows(&matrix.with_samples(samples), filter, &gather(&total_reads, samples))?);
        written.sort_unstable();
        written.dedup();
    }
    if let Some(filter) = filter {
        report_filter(matrix, filter, kept.len(), written.len())?;
    }
    if is_small_panel(matrix.rows()) && options.controls.is_none() {
        tracing::warn!(
            "depth is judged from only {} features, and most are taken not to respond; --controls names those that do not",
            kept.len()
        );
    }
    let scaling = Scaling::fit(matrix, &kept, options.controls.as_deref())?;
    warn_of_shallow_libraries(matrix, &scaling.library_sizes);
    let scaled_library_sizes = scaling.scaled_library_sizes();
    counts::append_log_cpm(matrix, &written, &scaled_library_sizes, sink)?;

    record.length_scaled = corrected.is_some();
    record.features_removed = matrix.rows() - written.len();
    record.scaled_library_sizes.clone_from(&scaled_library_sizes);
    Scaling { library_sizes: record.library_sizes, factors: record.factors } = scaling;
    let basis = LibraryBasis { filter, total_reads, has_spare_features: written.len() > kept.len() };
    // Factors from controls hold for any of the samples.
    let basis = options.controls.is_none().then_some(basis);
    Ok(Libraries { samples: matrix.samples().to_vec(), scaled_library_sizes, basis })
}

fn report_filter(matrix: &Matrix, filter: CountFilter, passed: usize, written: usize) -> Result<()> {
    let (rule, all) = (counts::describe(filter, matrix.samples().len()), matrix.rows());
    if passed == 0 {
        refuse!(at = matrix.path(), "no feature has {rule}", "lower --min-count or --min-samples");
    }
    tracing::info!("removed {} of {all} features that lack {rule}; --no-filter keeps them", all - written);
    Ok(())
}

fn warn_of_shallow_libraries(matrix: &Matrix, sizes: &[f64]) {
    let typical = median(&mut sizes.to_vec());
    let samples = matrix.samples().iter().zip(sizes);
    let shallow: Vec<&String> = samples.filter(|(_, size)| **size < SHALLOW * typical).map(|(id, _)| id).collect();
    if !shallow.is_empty() {
        tracing::warn!(
            "these samples have under a tenth of the median library's {typical:.0} reads, and may have failed: {}",
            list(&shallow)
        );
    }
}
