//! Reading sequences, and telling DNA from protein.

use std::collections::HashSet;
use std::path::Path;

use bunhill_formats::sequences::fasta::{self, Record};
use bunhill_stats::substitution::{Alphabet, RateModel};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{Context, Result, refuse};

/// What the user can say about sequences that their file does not.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "The sequences")]
pub struct SequenceFlags {
    /// What they are; RNA counts as DNA [default: by their letters]
    #[arg(long, ignore_case = true, value_parser = alphabet_parser())]
    alphabet: Option<Alphabet>,
    /// For DNA, the rate of a transition over that of each transversion
    #[arg(long, value_name = "RATIO", default_value_t = 1.0, value_parser = crate::values::between(0.1, 100.0))]
    kappa: f64,
}

/// The parser of `--alphabet`.
pub fn alphabet_parser() -> impl TypedValueParser<Value = Alphabet> {
    let alphabet = |name: String| if name.eq_ignore_ascii_case("dna") { Alphabet::Dna } else { Alphabet::Protein };
    PossibleValuesParser::new(["dna", "protein"]).map(alphabet)
}

impl SequenceFlags {
    /// Reads a FASTA file of one kind of sequence.
    pub fn read(&self, path: &Path, context: &Context) -> Result<(Alphabet, Vec<Record>)> {
        let (records, file) = (fasta::read(path)?, path.display());
        let tallies: Vec<Tally> = records.iter().map(|record| Tally::of(&record.residues)).collect();
        let Some(alphabet) = self.alphabet.or_else(|| guess(&tallies)) else {
            refuse!("{file}: its letters could be DNA or protein", "give --alphabet dna or --alphabet protein")
        };
        for (Record { id, residues }, tally) in records.iter().zip(&tallies) {
            if alphabet == Alphabet::Dna && tally.amino_acids > 0 {
                let position = residues.iter().position(|letter| AMINO_ACIDS_ONLY.contains(letter)).unwrap_or(0);
                refuse!(
                    format!(
                        "{file}: sequence '{id}' has '{}' at position {}, which is not a nucleotide code",
                        char::from(residues[position]),
                        position + 1
                    ),
                    "correct it, or give --alphabet protein if all the sequences are proteins"
                );
            }
            if alphabet == Alphabet::Protein
                && self.alphabet.is_none()
                && tally.base_count() >= 50
                && (tally.base_share() > 0.95 || tally.is_ambiguous_dna())
            {
                refuse!(
                    "{file}: '{id}' looks like DNA and others like proteins",
                    "remove it, or give --alphabet protein"
                );
            }
        }
        if alphabet == Alphabet::Protein {
            context.reject(&["kappa"], "on proteins")?;
        }
        let mut seen = HashSet::new();
        if let Some(Record { id, .. }) = records.iter().find(|record| !seen.insert(&record.id)) {
            tracing::warn!("{file}: some ids, such as '{id}', name more than one sequence");
        }
        Ok((alphabet, records))
    }

    /// The model of substitution in DNA.
    pub fn dna_rates(&self) -> RateModel {
        RateModel::dna(self.kappa)
    }
}

/// Every pair of `count` sequences, each once, in the file's order.
pub fn all_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |query| (query + 1..count).map(move |target| (query, target)))
}

const AMINO_ACIDS_ONLY: &[u8] = b"EFIJLOPQZ";

/// Counts of the letters that tell the alphabets apart. N and X, which stand for unknowns, do not.
#[derive(Clone, Copy, Default)]
struct Tally {
    bases: [usize; 4],
    /// R and Y, to which DNA is often recoded.
    recoded: usize,
    either: usize,
    amino_acids: usize,
}

impl Tally {
    fn of(residues: &[u8]) -> Self {
        let mut counts = [0; 256];
        residues.iter().for_each(|&letter| counts[usize::from(letter)] += 1);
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

    /// Whether it has its share of every base, and among its other letters next to none that only proteins have.
    fn is_ambiguous_dna(self) -> bool {
        100 * self.amino_acids < self.letters() && self.bases.iter().all(|&count| 50 * count >= self.letters())
    }
}

/// A third of a protein's letters cannot be nucleotide codes, so one of any length has some, unless it
/// is a simple repeat. If that is mostly of A, C, G, T, R and Y, it cannot be told from DNA that lacks some base.
fn guess(tallies: &[Tally]) -> Option<Alphabet> {
    let all = tallies.iter().fold(Tally::default(), |sum, tally| Tally {
        bases: std::array::from_fn(|base| sum.bases[base] + tally.bases[base]),
        recoded: sum.recoded + tally.recoded,
        either: sum.either + tally.either,
        amino_acids: sum.amino_acids + tally.amino_acids,
    });
    let by_share = |least: f64| Some(if all.base_share() >= least { Alphabet::Dna } else { Alphabet::Protein });
    let is_short = tallies.iter().all(|tally| tally.letters() < 30);
    match all.amino_acids {
        0 if is_short => by_share(0.55),
        _ if !is_short && all.is_ambiguous_dna() => Some(Alphabet::Dna),
        0 if (0.05..0.55).contains(&all.base_share()) && 20 * all.either > all.letters() => Some(Alphabet::Protein),
        0 => (all.base_share() > 0.95).then_some(Alphabet::Dna),
        _ => by_share(0.9),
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
