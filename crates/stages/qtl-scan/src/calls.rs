//! Checks that a cross's calls fit its map and the way that it was bred, and turns them into that breeding's states.

use std::path::Path;

use bunhill_formats::genetics::cross::Chromosome;
use bunhill_stage::{Result, refuse};

use crate::genome::Breeding;

/// Fewer calls than this say too little about the genotypes' proportions.
const ENOUGH_CALLS: usize = 500;
/// Lines that are more heterozygous than this are not inbred.
const MOST_HETEROZYGOUS: f64 = 0.2;
/// No chromosome is this many Morgans long.
const MOST_MORGANS: f64 = 10.0;

fn tally<'a>(markers: impl Iterator<Item = &'a Vec<Option<u8>>>) -> [usize; 5] {
    let mut counts = [0; 5];
    markers.flatten().flatten().for_each(|&call| counts[usize::from(call)] += 1);
    counts
}

pub fn settle(path: &Path, chromosomes: &mut [Chromosome], breeding: Breeding, codes: &[String]) -> Result<()> {
    let markers = || chromosomes.iter().flat_map(|chromosome| &chromosome.calls);
    let counts = tally(markers());
    let total: usize = counts.iter().sum();
    let found: Vec<String> = codes
        .iter()
        .zip(counts)
        .filter(|(_, count)| *count > 0)
        .map(|(code, count)| format!("{count} '{code}'"))
        .collect();
    let found = format!("{}: the autosomes have {}", path.display(), found.join(", "));
    if counts.iter().filter(|&&count| count > 0).count() < 2 {
        refuse!(at = path, "the calls are all alike or missing, so there is nothing to map");
    }
    match breeding {
        Breeding::Backcross if counts[2..] != [0; 3] => refuse!(
            "{found}, but a backcross has only the first two codes",
            "check --cross, or give --genotypes with the \
             homozygote's code and then the heterozygote's"
        ),
        Breeding::Backcross => {}
        Breeding::F2 => {
            let [aa, ab, bb, ..] = tally(markers().filter(|calls| calls.iter().flatten().all(|&call| call < 3)));
            if aa + ab + bb >= ENOUGH_CALLS && (ab < aa.max(bb) || 20 * aa.min(bb) < ab) {
                refuse!(
                    "{found}, but an F2 has AA, AB and BB about as 1:2:1",
                    "check --cross, and the order of --genotypes"
                );
            }
        }
        Breeding::Selfed | Breeding::SibMated if codes.len() == 2 => {}
        Breeding::Selfed | Breeding::SibMated => {
            let unsettled = total - counts[0] - counts[2];
            if unsettled as f64 > MOST_HETEROZYGOUS * total as f64 {
                refuse!(
                    "{found}, but inbred lines are homozygous",
                    "check --cross, or give --genotypes with just AA and BB"
                );
            }
            if unsettled > 0 {
                tracing::info!("{unsettled} calls are not homozygous, and are taken as missing");
            }
            for call in chromosomes.iter_mut().flat_map(|chromosome| &mut chromosome.calls).flatten() {
                *call = call.filter(|call| [0, 2].contains(call)).map(|call| call / 2);
            }
        }
    }
    Ok(())
}

/// Warns of a map that may be in Morgans: its chromosomes are tiny, yet genotypes often differ between their ends.
/// Individuals that were chosen for their crossovers look the same, and so do positions that only give an order.
pub fn warn_of_units(path: &Path, chromosomes: &[Chromosome], breeding: Breeding) {
    let length = |chromosome: &Chromosome| chromosome.positions.last().unwrap_or(&0.0) - chromosome.positions[0];
    let longest = chromosomes.iter().map(length).fold(0.0, f64::max);
    if longest > MOST_MORGANS {
        return;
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
        tracing::warn!(
            "{}: the longest chromosome has {longest:.2} cM, yet {:.0}% of genotypes differ between a chromosome's \
             ends; if the map is in Morgans, multiply its positions by 100",
            path.display(),
            100.0 * changed / pairs
        );
    }
}
