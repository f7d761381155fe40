//! Telling DNA from protein by the letters.

use bunhill_stats::substitution::Alphabet;
use bunhill_stats::vectorized;

/// The letters that are no nucleotide code.
pub const AMINO_ACIDS_ONLY: &[u8] = b"EFIJLOPQZ";
/// A protein of fewer letters may by chance lack all of those.
const SHORT: usize = 30;
/// With this many bases and little else, one sequence among proteins is DNA.
const LEAST_BASES: usize = 50;
/// The share of A, C, G and T above which letters are DNA beyond doubt.
const NEARLY_ALL: f64 = 0.95;
/// The share above which letters of amino acids are slips in DNA.
const MOST: f64 = 0.9;
/// The share that parts DNA with ambiguity codes from proteins, in which those four make about a quarter.
const MAJORITY: f64 = 0.55;
/// Under this share of bases, or of the codes other than R and Y, the letters may be DNA recoded as R and Y.
const TRACE: f64 = 0.05;

/// Counts of the letters that tell the alphabets apart. N and X, which stand for unknowns, do not.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    bases: [usize; 4],
    /// R and Y, to which DNA is often recoded.
    recoded: usize,
    either: usize,
    pub amino_acids: usize,
}

impl Tally {
    pub fn of(residues: &[u8]) -> Self {
        let mut counts = [0; 256];
        // Most of a genome is these, and counting them with vectors is many times faster than a histogram.
        const COMMON: [u8; 6] = *b"ACGTN-";
        for run in residues.chunks(1 << 12) {
            let mut found = [0_u16; COMMON.len()];
            vectorized!(for (count, common) in found.iter_mut().zip(COMMON) {
                for &letter in run {
                    *count += u16::from(letter == common);
                }
            });
            if usize::from(found.iter().sum::<u16>()) == run.len() {
                COMMON
                    .into_iter()
                    .zip(found)
                    .for_each(|(letter, count)| counts[usize::from(letter)] += usize::from(count));
            } else {
                run.iter().for_each(|&letter| counts[usize::from(letter)] += 1);
            }
        }
        let count = |letters: &[u8]| letters.iter().map(|&letter| counts[usize::from(letter)]).sum();
        Self {
            bases: [&b"A"[..], b"C", b"G", b"TU"].map(count),
            recoded: count(b"RY"),
            either: count(b"BDHKMSVW"),
            amino_acids: count(AMINO_ACIDS_ONLY),
        }
    }

    fn base_count(self) -> usize {
        self.bases.iter().sum()
    }

    fn letters(self) -> usize {
        self.base_count() + self.recoded + self.either + self.amino_acids
    }

    fn base_share(self) -> f64 {
        self.base_count() as f64 / self.letters() as f64
    }

    /// Whether it is DNA, even in a file of proteins.
    pub fn is_plainly_dna(self) -> bool {
        self.base_count() >= LEAST_BASES && (self.base_share() > NEARLY_ALL || self.is_ambiguous_dna())
    }

    /// Whether it has its share of every base, and among its other letters next to none that only proteins have.
    fn is_ambiguous_dna(self) -> bool {
        100 * self.amino_acids < self.letters() && self.bases.iter().all(|&count| 50 * count >= self.letters())
    }
}

/// A third of a protein's letters cannot be nucleotide codes, so one of any length has some, unless it
/// is a simple repeat. If that is mostly of A, C, G, T, R and Y, it cannot be told from DNA that lacks some base.
pub fn guess(tallies: &[Tally]) -> Option<Alphabet> {
    let all = tallies.iter().fold(Tally::default(), |sum, tally| Tally {
        bases: std::array::from_fn(|base| sum.bases[base] + tally.bases[base]),
        recoded: sum.recoded + tally.recoded,
        either: sum.either + tally.either,
        amino_acids: sum.amino_acids + tally.amino_acids,
    });
    let by_share = |least: f64| Some(if all.base_share() >= least { Alphabet::Dna } else { Alphabet::Protein });
    let is_short = tallies.iter().all(|tally| tally.letters() < SHORT);
    match all.amino_acids {
        0 if is_short => by_share(MAJORITY),
        _ if !is_short && all.is_ambiguous_dna() => Some(Alphabet::Dna),
        0 if (TRACE..MAJORITY).contains(&all.base_share()) && all.either as f64 > TRACE * all.letters() as f64 => {
            Some(Alphabet::Protein)
        }
        0 => (all.base_share() > NEARLY_ALL).then_some(Alphabet::Dna),
        _ => by_share(MOST),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ambiguity_codes_do_not_make_a_protein() {
        let guess = |text: &str| guess(&[Tally::of(text.as_bytes())]);
        assert_eq!([guess("ACGU--NNNNNNNN"), guess("ACRYGTKAC")], [Some(Alphabet::Dna); 2]);
        assert_eq!([guess("GATTACALE"), guess("MKWVHA")], [Some(Alphabet::Protein); 2]);
        assert_eq!(guess(&"ARYRCYRYGYRRTYRY".repeat(2)), Some(Alphabet::Dna));
        assert_eq!([guess(&"GAGAGS".repeat(9)), guess(&"RYYR".repeat(9)), guess(&"AYGY".repeat(9))], [None; 3]);
        for protein in ["AHHAHHVADAHHAHHAADAHHAAYAHHAHHASDAHHAT", "MARYRCCRSKSRSRCRRRRRRCRRRRRRCCRRRRSYTVRCKKY"] {
            assert_eq!(guess(protein), Some(Alphabet::Protein));
        }
    }
}
