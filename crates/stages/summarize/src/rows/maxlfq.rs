//! MaxLFQ (Cox et al. 2014, Molecular and Cellular Proteomics 13:2513).
//!
//! For two samples that share a peptide, r(i, j) is the median of their peptides' log ratios. The profile x minimises
//! the sum of (x(j) - x(i) - r(i, j))^2, and is then shifted so that its intensities add up to the peptides'. Samples
//! that no chain of shared peptides links are shifted apart, each group to its own total. For n samples the ratios
//! take n^2 medians, and the solution n^3 / 3 operations.

use std::f64::consts::LN_2;

use bunhill_stats::linalg::{Cholesky, view};
use bunhill_stats::summary::ln_sum_exp;

use super::protein::{LANES, Lanes, Protein, medians};

/// Each thread holds three squares of this side: 200 MB.
pub(super) const MOST_SAMPLES: usize = 3_000;

pub(super) fn profile(protein: Protein) -> Vec<f64> {
    if protein.peptides == 1 {
        return (0..protein.samples).flat_map(|sample| protein.sample(sample)).collect();
    }
    let ratios = ratios(&protein);
    let mut profile = vec![f64::NAN; protein.samples];
    for linked in linked_groups(&protein) {
        let levels = solve(&linked, |earlier, later| ratios[earlier][later]);
        let measured = log2_total(linked.iter().flat_map(|&sample| protein.sample(sample)));
        let shift = measured - log2_total(levels.iter().copied());
        linked.iter().zip(levels).for_each(|(&sample, level)| profile[sample] = level + shift);
    }
    profile
}

fn log2_total(logarithms: impl Iterator<Item = f64>) -> f64 {
    let natural: Vec<f64> = logarithms.filter(|value| !value.is_nan()).map(|value| value * LN_2).collect();
    ln_sum_exp(&natural) / LN_2
}

/// For each sample, the median log ratio of every later sample to it; NaN if they share no peptide.
fn ratios(protein: &Protein) -> Vec<Vec<f64>> {
    let mut differences: Vec<Lanes> = Vec::with_capacity(protein.peptides);
    let of_sample = |sample: usize| {
        let seen: Vec<(usize, f64)> = protein.sample(sample).enumerate().filter(|(_, own)| !own.is_nan()).collect();
        let mut ratios = vec![f64::NAN; protein.samples.next_multiple_of(LANES)];
        let tiles = protein.values.chunks(protein.peptides).zip(ratios.chunks_mut(LANES));
        for (tile, ratios) in tiles.skip(sample / LANES).filter(|_| !seen.is_empty()) {
            differences.clear();
            differences.extend(seen.iter().map(|&(peptide, own)| tile[peptide].map(|other| other - own)));
            ratios.copy_from_slice(&medians(&mut differences));
        }
        ratios
    };
    (0..protein.samples).map(of_sample).collect()
}

/// The samples that have a value, in groups that shared peptides link, each in increasing order.
fn linked_groups(protein: &Protein) -> Vec<Vec<usize>> {
    // Each peptide carries the label of its group. A sample merges the groups of its peptides.
    let mut labels: Vec<usize> = (0..protein.peptides).collect();
    let seen = |sample| protein.sample(sample).enumerate().filter(|(_, value)| !value.is_nan()).map(|(row, _)| row);
    for sample in 0..protein.samples {
        let mut peptides = seen(sample);
        let Some(kept) = peptides.next().map(|first| labels[first]) else { continue };
        for peptide in peptides {
            let merged = labels[peptide];
            if merged != kept {
                labels.iter_mut().filter(|label| **label == merged).for_each(|label| *label = kept);
            }
        }
    }
    let mut groups = vec![Vec::new(); protein.peptides];
    for sample in 0..protein.samples {
        seen(sample).take(1).for_each(|first| groups[labels[first]].push(sample));
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// The least-squares levels of linked samples, which sum to zero.
fn solve(samples: &[usize], ratio: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    // The normal equations hold the graph's Laplacian. Adding 1 to every entry fixes the sum, and leaves a 1 off the
    // diagonal only for a pair that has no ratio.
    let size = samples.len();
    let (mut right, mut degrees, mut unlinked) = (vec![0.0; size], vec![size as f64; size], Vec::new());
    for earlier in 0..size {
        for later in earlier + 1..size {
            let ratio = ratio(samples[earlier], samples[later]);
            if ratio.is_nan() {
                unlinked.push(earlier * size + later);
                degrees[earlier] -= 1.0;
                degrees[later] -= 1.0;
            } else {
                right[earlier] -= ratio;
                right[later] += ratio;
            }
        }
    }
    if unlinked.is_empty() {
        return right.iter().map(|sum| sum / size as f64).collect();
    }
    let mut lower = vec![0.0; size * size];
    unlinked.into_iter().for_each(|entry| lower[entry] = 1.0);
    lower.iter_mut().step_by(size + 1).zip(degrees).for_each(|(entry, degree)| *entry = degree);
    Cholesky::new(view(&lower, size, size)).expect("linked samples have a definite system").solve(&right)
}
