//! How often each kind of residue pair occurs in the columns that two sequences share.

use bunhill_stats::substitution::{Alphabet, estimate_composition};
use rayon::prelude::*;

use crate::bases::Bases;

/// Aligned sequences of codes, packed for counting.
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

/// The residue pairs that stand for each class, those of like residues first. Under a reversible model
/// the order within a pair does not matter, and for DNA only the kind of change does.
pub fn classes(alphabet: Alphabet) -> Vec<(usize, usize)> {
    match alphabet {
        Alphabet::Dna => vec![(0, 0), (0, 1), (0, 2)],
        Alphabet::Protein => PROTEIN_CLASSES.to_vec(),
    }
}

const PROTEIN_CLASSES: [(usize, usize); 210] = {
    let (mut classes, mut class, mut apart) = ([(0, 0); 210], 0, 0);
    while apart < 20 {
        let mut a = 0;
        while a + apart < 20 {
            classes[class] = (a, a + apart);
            (class, a) = (class + 1, a + 1);
        }
        apart += 1;
    }
    classes
};

/// The class of each two codes, 32 to a row. Pairs with an unknown residue fall in classes past the real ones.
const PROTEIN_CLASS_OF: [u8; 1024] = {
    let (mut table, mut class) = ([0; 1024], 0);
    while class < PROTEIN_CODES {
        (table[32 * class + 20], table[32 * 20 + class]) = (210 + class as u8, 231 + class as u8);
        class += 1;
    }
    class = 0;
    while class < 210 {
        let (a, b) = PROTEIN_CLASSES[class];
        (table[32 * a + b], table[32 * b + a]) = (class as u8, class as u8);
        class += 1;
    }
    table
};

impl Alignment {
    /// Packs sequences of equal length.
    pub fn new(alphabet: Alphabet, sequences: Vec<Vec<u8>>) -> Self {
        match alphabet {
            Alphabet::Dna => Self::Dna(sequences.par_iter().map(|codes| Bases::new(codes)).collect()),
            Alphabet::Protein => Self::Protein(sequences.into_iter().map(AminoAcids::new).collect()),
        }
    }

    /// Writes the count of each of [`classes`], and its share by `chance` under the composition of the shared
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
            Self::Dna(bases) => bases[query].count(&bases[target], counts, chance),
            Self::Protein(proteins) => {
                count_amino_acids(&proteins[query], &proteins[target], background, counts, chance)
            }
        }
    }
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
        let mut counts = vec![0.0; classes(alphabet).len()];
        let sequences = [query, target].map(|text| alphabet.encode(text.repeat(20).as_bytes()));
        let mut chance = counts.clone();
        let totals = Alignment::new(alphabet, sequences.to_vec()).count(0, 1, &[0.05; 20], &mut counts, &mut chance);
        (counts, totals)
    }

    #[test]
    fn gaps_and_ambiguity_codes_are_skipped() {
        assert_eq!(count(Alphabet::Dna, "AACTTG-NA", "AGTAUCAAR"), (vec![40.0, 40.0, 40.0], (120, 80)));
        let (counts, totals) = count(Alphabet::Protein, "ARAX-WB", "RAAA-WD");
        assert_eq!((counts[0], counts[17], counts[20], totals), (20.0, 20.0, 40.0, (80, 40)));
    }
}
