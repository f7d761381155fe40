//! The letters of DNA and of proteins.

/// The kind of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    /// Nucleotides, with U read as T.
    Dna,
    /// Amino acids.
    Protein,
}

impl Alphabet {
    /// The unambiguous letters, in the order of their codes. Purines come before pyrimidines.
    pub fn letters(self) -> &'static [u8] {
        match self {
            Self::Dna => b"AGCT",
            Self::Protein => b"ARNDCQEGHILKMFPSTWYV",
        }
    }

    /// The number of unambiguous letters, which is also the code of everything else.
    pub fn size(self) -> usize {
        self.letters().len()
    }

    /// The codes of upper-case residues. Gaps and ambiguity codes become [`Self::size`].
    pub fn encode(self, residues: &[u8]) -> Vec<u8> {
        let mut codes = [self.size() as u8; 256];
        for (code, &letter) in self.letters().iter().enumerate() {
            codes[usize::from(letter)] = code as u8;
        }
        if self == Self::Dna {
            codes[usize::from(b'U')] = codes[usize::from(b'T')];
        }
        residues.iter().map(|&residue| codes[usize::from(residue)]).collect()
    }
}

impl std::fmt::Display for Alphabet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(if *self == Self::Dna { "DNA" } else { "protein" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uracil_is_thymine_only_in_nucleotides() {
        assert_eq!(Alphabet::Dna.encode(b"ATUN-"), [0, 3, 3, 4, 4]);
        assert_eq!(Alphabet::Protein.encode(b"ANUX"), [0, 2, 20, 20]);
    }
}
