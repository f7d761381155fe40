//! Median polish (Tukey 1977, Exploratory Data Analysis, chapter 11).
//!
//! The model is `value = overall + peptide + sample`. Medians are swept from the peptides and the samples in turn,
//! and the protein's profile is `overall + sample`, with the peptides' effects at a median of zero. A sweep takes
//! time in proportion to the values.

use bunhill_stats::summary::{median, observed};

use super::protein::{LANES, Protein, medians};

/// Polishing stops when a sweep changes the sum of absolute residuals by less than this share, or after this many
/// sweeps. Both are R's defaults, on which the result depends.
const TOLERANCE: f64 = 0.01;
const MOST_SWEEPS: usize = 10;

pub(super) fn profile(mut residuals: Protein) -> Vec<f64> {
    let mut peptide_effects = vec![0.0; residuals.peptides];
    let mut sample_effects = vec![0.0; residuals.samples.next_multiple_of(LANES)];
    let mut last_size = 0.0;
    for _ in 0..MOST_SWEEPS {
        sweep_peptides(&mut residuals, &mut peptide_effects);
        let size = sweep_samples(&mut residuals, &mut sample_effects);
        if size == 0.0 || (size - last_size).abs() < TOLERANCE * size {
            break;
        }
        last_size = size;
    }
    let overall = median(&mut observed(&peptide_effects));
    sample_effects[..residuals.samples].iter().map(|effect| overall + effect).collect()
}

fn sweep_peptides(residuals: &mut Protein, effects: &mut [f64]) {
    let (peptides, mut seen) = (residuals.peptides, Vec::with_capacity(residuals.samples));
    for (peptide, effect) in effects.iter_mut().enumerate() {
        seen.clear();
        seen.extend(residuals.values[peptide..].iter().step_by(peptides).flatten().filter(|value| !value.is_nan()));
        let centre = median(&mut seen);
        residuals.values[peptide..].iter_mut().step_by(peptides).flatten().for_each(|value| *value -= centre);
        *effect += centre;
    }
}

/// Returns the sum of the absolute residuals.
fn sweep_samples(residuals: &mut Protein, effects: &mut [f64]) -> f64 {
    let (mut sizes, mut sorted) = ([0.0; LANES], Vec::new());
    for (tile, effects) in residuals.values.chunks_mut(residuals.peptides).zip(effects.chunks_mut(LANES)) {
        tile.clone_into(&mut sorted);
        let centres = medians(&mut sorted);
        effects.iter_mut().zip(centres).for_each(|(effect, centre)| *effect += centre);
        for row in tile {
            for lane in 0..LANES {
                row[lane] -= centres[lane];
                sizes[lane] += if row[lane].is_nan() { 0.0 } else { row[lane].abs() };
            }
        }
    }
    sizes.iter().sum()
}
