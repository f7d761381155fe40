//! Checks that a cross's calls fit the way that it was bred, and turns them into that breeding's states.

use std::path::Path;

use bunhill_formats::genetics::cross::Chromosome;
use bunhill_stage::{Result, refuse};

use crate::breeding::Breeding;

/// Fewer calls than this say too little about the genotypes' proportions.
const ENOUGH_CALLS: usize = 500;
/// Lines that are more heterozygous than this are not inbred.
const MOST_HETEROZYGOUS: f64 = 0.2;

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
    let found = format!("its markers have {}", found.join(", "));
    if counts.iter().filter(|&&count| count > 0).count() < 2 {
        refuse!(at = path, "the calls are all alike or missing, so there is nothing to map");
    }
    match breeding {
        Breeding::Backcross if counts[2..] != [0; 3] => refuse!(
            at = path,
            "{found}, but a backcross has only the first two codes",
            "check --cross, or give --genotypes with the \
             homozygote's code and then the heterozygote's"
        ),
        Breeding::Backcross => {}
        Breeding::F2 => {
            let [aa, ab, bb, ..] = tally(markers().filter(|calls| calls.iter().flatten().all(|&call| call < 3)));
            if aa + ab + bb >= ENOUGH_CALLS && (ab < aa.max(bb) || 20 * aa.min(bb) < ab) {
                refuse!(
                    at = path,
                    "{found}, but an F2 has AA, AB and BB about as 1:2:1",
                    "check --cross, and the order of --genotypes"
                );
            }
        }
        _ if codes.len() == 2 => {}
        // R/qtl writes doubled haploids as it does a backcross.
        Breeding::DoubledHaploid if counts[2..] == [0; 3] => {}
        _ => {
            let unsettled = total - counts[0] - counts[2];
            if unsettled as f64 > MOST_HETEROZYGOUS * total as f64 {
                refuse!(
                    at = path,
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
