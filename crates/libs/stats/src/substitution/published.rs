//! Published tables for amino acids. `published.txt` holds the numbers and their credits.

use super::{Odds, RateModel};
use crate::linalg::Mat;

/// An empirical model of amino acid replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProteinRates {
    /// Dayhoff, Schwartz and Orcutt 1978: the model behind the PAM matrices.
    Dayhoff,
    /// Jones, Taylor and Thornton 1992.
    Jtt,
    /// Whelan and Goldman 2001.
    Wag,
    /// Le and Gascuel 2008.
    Lg,
}

impl ProteinRates {
    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dayhoff => "Dayhoff",
            Self::Jtt => "JTT",
            Self::Wag => "WAG",
            Self::Lg => "LG",
        }
    }

    /// The model itself.
    pub fn model(self) -> RateModel {
        let (frequencies, exchangeabilities) = table(self.name());
        RateModel::new(&frequencies, |a, b| exchangeabilities[(a, b)])
    }
}

/// A matrix of amino acid scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProteinScores {
    /// Henikoff and Henikoff 1992, from blocks clustered at 45% identity.
    Blosum45,
    /// The same at 62%.
    Blosum62,
    /// The same at 80%.
    Blosum80,
    /// Gonnet, Cohen and Benner 1992.
    Gonnet,
}

impl ProteinScores {
    /// Two to the power of each score in bits.
    pub fn odds(self) -> Odds {
        let (bits_per_unit, scores) = table(&format!("{self:?}"));
        Odds::from_fn(20, |a, b| (bits_per_unit[0] * scores[(a, b)]).exp2())
    }
}

/// A table's first line, and the symmetric matrix that follows it.
fn table(name: &str) -> (Vec<f64>, Mat<f64>) {
    let header = format!(">{}", name.to_lowercase());
    let lines = include_str!("published.txt").lines().skip_while(|line| *line != header).skip(1).take(21);
    let parse = |number: &str| number.parse().expect("the embedded tables hold numbers");
    let mut rows: Vec<Vec<f64>> = lines.map(|line| line.split_whitespace().map(parse).collect()).collect();
    (rows.remove(0), Mat::from_fn(20, 20, |a, b| rows[a.max(b)][a.min(b)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRYPTOPHAN: usize = 17;

    #[test]
    fn tables_give_their_published_scores() {
        let score = |odds: Odds| odds.get(TRYPTOPHAN, TRYPTOPHAN).log2();
        assert!((2.0 * score(ProteinScores::Blosum62.odds()) - 11.0).abs() < 1e-9);
        assert!((3.0 * score(ProteinScores::Blosum45.odds()) - 15.0).abs() < 1e-9);
        assert_eq!(
            (10.0 * ProteinRates::Dayhoff.model().odds(250.0).get(TRYPTOPHAN, TRYPTOPHAN).log10()).round(),
            17.0
        );
    }
}
