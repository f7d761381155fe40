//! A map's distances: checked against the calls, or estimated from them where the file gives only an order.

use std::path::Path;

use bunhill_formats::genetics::cross::Chromosome;
use bunhill_stage::{Result, refuse};
use bunhill_stats::optimize::minimize;

use crate::breeding::{Breeding, Weights, backward, forward, times};

/// No chromosome is this many Morgans long.
const MOST_MORGANS: f64 = 10.0;
/// The estimated gap between markers that show no linkage, in cM.
const LONGEST_GAP: f64 = 100.0;
/// Gaps are estimated to this many cM.
const TOLERANCE: f64 = 0.01;
/// Passes over a chromosome's gaps. They depend on each other only through missing calls, so a few are enough.
const MOST_PASSES: usize = 20;

/// Refuses a map that seems to be in Morgans: its chromosomes are tiny, yet genotypes often differ between their ends.
/// Individuals that were chosen for their crossovers look the same, so only the user can tell.
pub fn check_units(path: &Path, chromosomes: &[Chromosome], breeding: Breeding) -> Result<()> {
    let longest = chromosomes.iter().map(Chromosome::length).fold(0.0, f64::max);
    if longest > MOST_MORGANS {
        return Ok(());
    }
    let (mut pairs, mut changed, mut expected) = (0.0, 0.0, 0.0);
    for Chromosome { positions, calls, .. } in chromosomes {
        for individual in 0..calls[0].len() {
            let mut known = positions.iter().zip(calls).filter_map(|(position, calls)| {
                calls[individual].filter(|&call| call < 3).map(|call| (position, usize::from(call)))
            });
            if let Some(((start, first), (end, last))) = known.next().zip(known.next_back()) {
                pairs += 1.0;
                changed += f64::from(first != last);
                expected += 1.0 - breeding.transitions(end - start)[first][first];
            }
        }
    }
    if changed > f64::max(0.15 * pairs, 3.0 * expected + 10.0) {
        let percent = 100.0 * changed / pairs;
        refuse!(
            at = path,
            "the longest chromosome has {longest:.2} cM, yet {percent:.0}% of genotypes differ between a chromosome's ends",
            "give --map morgans if the map is in Morgans, --map order if its positions only give an order, or --map cm \
             if the individuals were chosen for their crossovers"
        );
    }
    Ok(())
}

/// Sets the positions to their maximum-likelihood estimates for the markers' order, one gap at a time.
pub fn estimate(chromosome: &mut Chromosome, breeding: Breeding, error: f64) {
    let (calls, individuals) = (&chromosome.calls, chromosome.calls[0].len());
    let mut gaps = vec![10.0; calls.len() - 1];
    for _ in 0..MOST_PASSES {
        // For each gap from the last, the chance of all the calls beyond it.
        let (mut beyond, mut weights) = (Vec::new(), vec![[1.0; 3]; individuals]);
        for (&gap, calls) in gaps.iter().zip(&calls[1..]).rev() {
            breeding.observe(calls, error, &mut weights);
            beyond.push(weights.clone());
            let step = breeding.transitions(gap);
            weights.iter_mut().for_each(|weights| *weights = backward(*weights, &step));
        }
        weights.fill(breeding.start());
        let mut largest_change = 0.0_f64;
        for ((gap, calls), after) in gaps.iter_mut().zip(calls).zip(beyond.iter().rev()) {
            breeding.observe(calls, error, &mut weights);
            let deviance = |gap: f64| {
                let step = breeding.transitions(gap);
                let chance =
                    |(before, after): (&Weights, &Weights)| times(forward(*before, &step), *after).iter().sum::<f64>();
                -weights.iter().zip(after).map(chance).map(f64::ln).sum::<f64>()
            };
            let best = minimize(deviance, 0.0, LONGEST_GAP, TOLERANCE).0;
            largest_change = largest_change.max((best - std::mem::replace(gap, best)).abs());
            let step = breeding.transitions(best);
            weights.iter_mut().for_each(|weights| *weights = forward(*weights, &step));
        }
        if largest_change < TOLERANCE {
            break;
        }
    }
    chromosome.positions = vec![0.0];
    gaps.iter().enumerate().for_each(|(before, gap)| chromosome.positions.push(chromosome.positions[before] + gap));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::tests::chromosomes;

    #[test]
    fn recovers_the_distances_despite_missing_calls() {
        for breeding in [Breeding::Backcross, Breeding::F2, Breeding::SibMated] {
            let mut chromosome = chromosomes(breeding, 2000).remove(0);
            chromosome.calls.iter_mut().flatten().step_by(7).for_each(|call| *call = None);
            chromosome.positions.fill(0.0);
            estimate(&mut chromosome, breeding, 1e-4);
            assert!((chromosome.length() - 100.0).abs() < 8.0, "{breeding:?}: {}", chromosome.length());
        }
    }
}
