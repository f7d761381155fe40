//! How often each kind of residue pair occurs in the columns that two sequences share.

use bunhill_stats::substitution::{Alphabet, estimate_composition};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::bases::Bases;
use crate::process::AMINO_ACID_CLASSES;

/// Aligned sequences, packed for counting.
pub enum Alignment {
    /// Bases, 64 to a word.
    Dna(Vec<Bases>),
    /// The codes themselves.
    Protein(Vec<AminoAcids>),
}

/// One aligned protein.
pub struct AminoAcids {
    codes: Vec<u8>,
    /// How many of each code it has.
    totals: [u32; PROTEIN_CODES],
}

impl AminoAcids {
    fn new(codes: Vec<u8>) -> Self {
        let mut totals = [0; PROTEIN_CODES];
        codes.iter().for_each(|&code| totals[usize::from(code)] += 1);
        Self { codes, totals }
    }
}

const PROTEIN_CODES: usize = 21;

/// The class of each two codes, 32 to a row. Pairs with an unknown residue fall in classes past the real ones.
const PROTEIN_CLASS_OF: [u8; 1024] = {
    let (mut table, mut class) = ([0; 1024], 0);
    while class < PROTEIN_CODES {
        (table[32 * class + 20], table[32 * 20 + class]) = (210 + class as u8, 231 + class as u8);
        class += 1;
    }
    class = 0;
    while class < 210 {
        let (a, b) = AMINO_ACID_CLASSES[class];
        (table[32 * a + b], table[32 * b + a]) = (class as u8, class as u8);
        class += 1;
    }
    table
};

impl Alignment {
    /// Packs sequences of upper-case letters, all of one length.
    pub fn new(alphabet: Alphabet, sequences: &[&[u8]]) -> Self {
        let sequences = sequences.par_iter();
        match alphabet {
            Alphabet::Dna => Self::Dna(sequences.map(|letters| vectorized!(Bases::new(letters))).collect()),
            Alphabet::Protein => {
                Self::Protein(sequences.map(|letters| AminoAcids::new(alphabet.encode(letters))).collect())
            }
        }
    }

    /// Writes the count of each class, and its share by `chance` under the composition of the shared
    /// columns, which is pulled towards `background`. Returns the numbers of sites and of mismatches.
    #[inline(always)]
    pub fn count(
        &self,
        query: usize,
        target: usize,
        background: &[f64],
        counts: &mut [f64],
        chance: &mut [f64],
    ) -> (u64, u64) {
        match self {
            Self::Dna(bases) => bases[query].count(&bases[target], background, counts, chance),
            Self::Protein(proteins) => {
                count_amino_acids(&proteins[query], &proteins[target], background, counts, chance)
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
pulp::simd_type! {
    /// With these features one instruction counts the bits of eight words.
    struct Popcount {
        avx512f: "avx512f",
        avx512bw: "avx512bw",
        avx512dq: "avx512dq",
        avx512vl: "avx512vl",
        avx512vpopcntdq: "avx512vpopcntdq",
    }
}

/// As [`vectorized!`], for work that counts bits.
#[inline(always)]
pub fn counting<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let (pulp::Arch::V4(_), Some(popcount)) = (bunhill_stats::simd::arch(), Popcount::try_new()) {
        return popcount.vectorize(kernel);
    }
    bunhill_stats::simd::dispatch(kernel)
}

#[inline(always)]
fn count_amino_acids(
    query: &AminoAcids,
    target: &AminoAcids,
    background: &[f64],
    counts: &mut [f64],
    chance: &mut [f64],
) -> (u64, u64) {
    let mut tally = [0_u32; 256];
    for (&a, &b) in query.codes.iter().zip(&target.codes) {
        tally[usize::from(PROTEIN_CLASS_OF[(32 * usize::from(a) + usize::from(b)) % 1024])] += 1;
    }
    for (count, &tallied) in counts.iter_mut().zip(&tally) {
        *count = f64::from(tallied);
    }
    let (matches, mismatches) = (tally[..20].iter().sum::<u32>(), tally[20..210].iter().sum::<u32>());
    // The padding lets every diagonal of classes be written at one width, each over the tail of the last.
    let (mut shares, mut products, mut start) = ([0.0; 40], [0.0; 230], 0);
    for a in 0..20 {
        shares[a] = 0.5 * f64::from(query.totals[a] + target.totals[a] - tally[210 + a] - tally[231 + a]);
    }
    estimate_composition(&mut shares[..20], background);
    for apart in 0..20 {
        let (orders, diagonal) = (if apart == 0 { 1.0 } else { 2.0 }, &mut products[start..start + 20]);
        for a in 0..20 {
            diagonal[a] = orders * shares[a] * shares[a + apart];
        }
        start += 20 - apart;
    }
    chance.copy_from_slice(&products[..210]);
    (u64::from(matches + mismatches), u64::from(mismatches))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(alphabet: Alphabet, query: &str, target: &str) -> (Vec<f64>, (u64, u64)) {
        let mut counts = vec![0.0; if alphabet == Alphabet::Dna { 4 } else { 210 }];
        let sequences = [query, target].map(|text| text.repeat(100));
        let mut chance = counts.clone();
        let totals = Alignment::new(alphabet, &sequences.each_ref().map(String::as_bytes)).count(
            0,
            1,
            &[0.05; 20],
            &mut counts,
            &mut chance,
        );
        (counts, totals)
    }

    #[test]
    fn gaps_and_ambiguity_codes_are_skipped() {
        assert_eq!(count(Alphabet::Dna, "AACTTG-NA", "AGTAUCAAR"), (vec![200.0, 100.0, 100.0, 200.0], (600, 400)));
        assert_eq!(count(Alphabet::Dna, "AGGTTG", "AAAAUC"), (vec![200.0, 200.0, 0.0, 200.0], (600, 400)));
        let (counts, totals) = count(Alphabet::Protein, "ARAX-WB", "RAAA-WD");
        assert_eq!((counts[0], counts[17], counts[20], totals), (100.0, 100.0, 200.0, (400, 200)));
    }
}
