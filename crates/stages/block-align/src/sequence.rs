//! A sequence without gaps, and the other strand of DNA.

use bunhill_stats::substitution::Alphabet;

/// A sequence without gaps.
pub struct Sequence {
    /// Its id.
    pub id: String,
    /// Its residues as they were written, in upper case.
    pub letters: Vec<u8>,
    /// Their codes.
    pub codes: Vec<u8>,
    /// What it is.
    pub alphabet: Alphabet,
}

/// The strand of the target that is aligned with the query as given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strand {
    Given,
    Opposite,
}

impl Sequence {
    pub fn new(id: String, letters: Vec<u8>, alphabet: Alphabet) -> Self {
        Self { id, codes: alphabet.encode(&letters), letters, alphabet }
    }

    /// The other strand of DNA or RNA, ambiguity codes included.
    pub fn reverse_complement(&self) -> Self {
        const PARTNERS: [[u8; 2]; 6] = [*b"AT", *b"CG", *b"RY", *b"KM", *b"BV", *b"DH"];
        let mut complement: [u8; 256] = std::array::from_fn(|letter| letter as u8);
        for [one, other] in PARTNERS {
            (complement[usize::from(one)], complement[usize::from(other)]) = (other, one);
        }
        if self.letters.contains(&b'U') {
            (complement[usize::from(b'A')], complement[usize::from(b'U')]) = (b'U', b'A');
        }
        let letters = self.letters.iter().rev().map(|&letter| complement[usize::from(letter)]).collect();
        Self::new(self.id.clone(), letters, self.alphabet)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ambiguity_codes_and_uracil_are_complemented() {
        let other = |text: &str| Sequence::new("a".into(), text.into(), Alphabet::Dna).reverse_complement().letters;
        assert_eq!(other("AACGTRKBDSWN"), b"NWSHVMYACGTT");
        assert_eq!(other("AACGU"), b"ACGUU");
    }
}
