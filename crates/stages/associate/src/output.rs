//! One trait's rows of the table, and its record.

use std::iter::repeat_n;

use bunhill_contracts::columns::{ESTIMATE, P_VALUE, Q_VALUE, SE};
use bunhill_contracts::records::associate::{Lead, TraitScan};
use bunhill_formats::genetics::genotypes::{CallFile, Genotypes, marker_frame};
use bunhill_genetics::Trait;
use bunhill_stage::Result;
use bunhill_stats::distributions::{StudentT, normal};
use bunhill_stats::fdr::q_values;
use bunhill_stats::summary::{gather, median, order};
use bunhill_tables::TableWriter;
use rayon::prelude::*;

use crate::leads::leads;
use crate::population::Population;
use crate::scan::Results;

/// The chance that a trait without any association has a marker past Bonferroni's threshold.
const ALPHA: f64 = 0.05;
/// Rows that are written at once.
const BATCH_ROWS: usize = 1 << 17;

/// Writes the markers that were tested, in the file's order.
pub fn write(
    writer: &mut TableWriter,
    each: &Trait,
    results: &Results,
    genotypes: &Genotypes<CallFile>,
    population: &Population,
) -> Result<TraitScan> {
    let (tests, student) = (&results.tests, StudentT::new(results.freedom));
    let tested: Vec<usize> = (0..tests.len()).filter(|&marker| !tests[marker].se.is_nan()).collect();
    let sizes: Vec<f64> = tested.iter().map(|&marker| (tests[marker].estimate / tests[marker].se).abs()).collect();
    // A p-value of zero could not be drawn or ranked.
    let p_values: Vec<f64> = sizes.par_iter().map(|&t| student.two_sided(t).max(f64::MIN_POSITIVE)).collect();
    let q_values = q_values(&p_values);
    for start in (0..tested.len().max(1)).step_by(BATCH_ROWS) {
        let rows = start..tested.len().min(start + BATCH_ROWS);
        let markers = &tested[rows.clone()];
        let mut frame = marker_frame(markers.iter().map(|&marker| &genotypes.markers[marker]));
        frame
            .put_text("trait", repeat_n(&each.name, markers.len()))
            .put_numbers("frequency", markers.iter().map(|&marker| tests[marker].frequency))
            .put_numbers(ESTIMATE, markers.iter().map(|&marker| tests[marker].estimate))
            .put_numbers(SE, markers.iter().map(|&marker| tests[marker].se))
            .put_numbers(P_VALUE, p_values[rows.clone()].iter().copied())
            .put_numbers(Q_VALUE, q_values[rows].iter().copied());
        writer.write(frame.annotate(&genotypes.annotations.take(markers)))?;
    }

    let threshold = ALPHA / tested.len().max(1) as f64;
    let passing: Vec<usize> = (0..tested.len()).filter(|&row| p_values[row] < threshold).collect();
    let strongest: Vec<usize> =
        order(&gather(&sizes, &passing)).into_iter().rev().map(|place| passing[place]).collect();
    let lead = |(place, linked): (usize, usize)| {
        let row = strongest[place];
        let marker = &genotypes.markers[tested[row]];
        Lead {
            row,
            feature: marker.id.clone(),
            chromosome: marker.chromosome.clone(),
            position: Some(marker.position).filter(|position| position.is_finite()),
            estimate: tests[tested[row]].estimate,
            p_value: p_values[row],
            linked,
        }
    };
    let significant: Vec<usize> = strongest.iter().map(|&row| tested[row]).collect();
    let record = TraitScan {
        name: each.name.clone(),
        samples: each.samples.len(),
        tested: tested.len(),
        heritability: results.heritability,
        inflation: (!tested.is_empty()).then(|| inflation(median(&mut p_values.clone()))),
        threshold,
        significant: significant.len(),
        leads: leads(population, &genotypes.markers, &significant)?.into_iter().map(lead).collect(),
    };
    log(&record, tests.len());
    Ok(record)
}

/// The chi-square of the median p-value, over that of a p-value of one half (Devlin and Roeder 1999).
fn inflation(median: f64) -> f64 {
    (normal::quantile(0.5 * median) / normal::quantile(0.25)).powi(2)
}

fn log(record: &TraitScan, markers: usize) {
    let TraitScan { name, samples, tested, heritability, significant, threshold, .. } = record;
    let Some(inflation) = record.inflation else {
        return tracing::warn!("{name}: every marker is too rare among its samples, or follows the covariates");
    };
    tracing::info!(
        "{name}: {samples} samples, heritability {heritability:.3}; {tested} markers tested and {} too rare or like a \
         covariate; inflation {inflation:.2}; {significant} have p < {threshold:.1e}",
        markers - tested
    );
}
