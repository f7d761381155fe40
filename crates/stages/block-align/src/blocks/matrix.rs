//! The substitution matrices that the block model can average over.

use std::fmt;
use std::str::FromStr;

use bunhill_stats::substitution::{Alphabet, Odds, ProteinRates, ProteinScores, RateModel};

/// A matrix, by name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matrix {
    /// Published scores for proteins.
    Published(ProteinScores),
    /// Dayhoff's model, or that of DNA, at this distance.
    Pam(u16),
}

const PUBLISHED: [Matrix; 4] = [
    Matrix::Published(ProteinScores::Blosum45),
    Matrix::Published(ProteinScores::Blosum62),
    Matrix::Published(ProteinScores::Blosum80),
    Matrix::Published(ProteinScores::Gonnet),
];

impl Matrix {
    /// Matrices that span close and distant relatives.
    pub fn defaults(alphabet: Alphabet) -> [Self; 4] {
        match alphabet {
            Alphabet::Dna => [10, 30, 60, 100].map(Self::Pam),
            Alphabet::Protein => [PUBLISHED[0], PUBLISHED[1], PUBLISHED[2], Self::Pam(250)],
        }
    }

    /// Its odds for proteins, or for DNA under the given model; `None` if it is not for DNA.
    pub fn odds(self, dna: Option<&RateModel>) -> Option<Odds> {
        let dayhoff = ProteinRates::Dayhoff.model();
        match self {
            Self::Pam(distance) => Some(dna.unwrap_or(&dayhoff).odds(distance.into())),
            Self::Published(scores) => dna.is_none().then(|| scores.odds()),
        }
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Published(scores) => formatter.write_str(&format!("{scores:?}").to_lowercase()),
            Self::Pam(distance) => write!(formatter, "pam{distance}"),
        }
    }
}

impl FromStr for Matrix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().to_lowercase();
        let distance = name.strip_prefix("pam").and_then(|number| number.parse().ok());
        let published = PUBLISHED.into_iter().find(|matrix| matrix.to_string() == name);
        published
            .or(distance.filter(|distance| (1..=1000).contains(distance)).map(Self::Pam))
            .ok_or("expected blosum45, blosum62, blosum80, gonnet, or pam1 to pam1000")
    }
}
