//! Times edge-rs from counts to p-values, for the second column of a design: edge-peer COUNTS DESIGN.

use std::error::Error;
use std::time::Instant;

use edge_rs::core::dgelist::DgeList;
use edge_rs::core::expression::ave_log_cpm;
use edge_rs::core::normalisation::{NormMethod, calc_norm_factors};
use edge_rs::glm::ql_fit::glm_ql_fit;
use edge_rs::glm::test::{GlmTestInput, Tested, glm_ql_ftest};

/// A raw matrix, row by row, with its numbers of rows and columns.
fn read(path: &str) -> std::io::Result<(Vec<f64>, usize, usize)> {
    let raw: Vec<f64> = std::fs::read(path)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    let (rows, columns) = (raw[0] as usize, raw[1] as usize);
    Ok(((0..rows * columns).map(|index| raw[2 + index % columns * rows + index / columns]).collect(), rows, columns))
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let ((counts, n_genes, n_samples), (design, _, n_coef)) = (read(&paths[0])?, read(&paths[1])?);

    let started = Instant::now();
    let mut list = DgeList::new(counts, n_genes, n_samples, None)?;
    list.norm_factors = calc_norm_factors(&list.counts, n_genes, n_samples, None, NormMethod::Tmm, None, None)?;
    let (counts, offset) = (&list.counts[..], &list.offset()?);
    let abundance = ave_log_cpm(counts, n_genes, n_samples, None, Some(offset), 2.0, None)?;
    let fit = glm_ql_fit(counts, n_genes, n_samples, &design, n_coef, None, offset, None, &abundance, None)?;
    let (dispersion, log_cpm) = (&fit.dispersion, Some(&abundance[..]));
    let input = GlmTestInput {
        counts,
        n_genes,
        n_samples,
        design: &design,
        n_coef,
        dispersion,
        offset,
        weights: None,
        log_cpm,
    };
    let test = glm_ql_ftest(&input, &fit.as_glm_fit(), &fit.ql_summary(), &Tested::Coef(vec![1]), false, None)?;
    println!("seconds: {}", started.elapsed().as_secs_f64());
    std::hint::black_box(test);
    Ok(())
}
