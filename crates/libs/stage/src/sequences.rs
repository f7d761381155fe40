//! Reading sequences.

mod letters;

use std::collections::HashSet;
use std::path::Path;

use bunhill_contracts::records::evo_distance::Molecule;
use bunhill_formats::sequences::{self, Record};
use bunhill_stats::substitution::Alphabet;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use letters::{AMINO_ACIDS_ONLY, Tally, guess};
use rayon::prelude::*;

use crate::{Result, refusal, refuse, values};

/// What the user can say about sequences that their file does not.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "The sequences")]
pub struct SequenceFlags {
    /// What they are; RNA counts as DNA [default: by their letters]
    #[arg(long, ignore_case = true, value_parser = alphabet_parser())]
    alphabet: Option<Alphabet>,
}

/// The parser of `--alphabet`.
pub fn alphabet_parser() -> impl TypedValueParser<Value = Alphabet> {
    let alphabet = |name: String| if name.eq_ignore_ascii_case("dna") { Alphabet::Dna } else { Alphabet::Protein };
    PossibleValuesParser::new(["dna", "protein"]).map(alphabet)
}

/// The parser of `--kappa`.
pub fn kappa_parser() -> impl Fn(&str) -> std::result::Result<f64, String> + Clone {
    values::between(0.1, 100.0)
}

/// An alphabet as records name it.
pub fn molecule(alphabet: Alphabet) -> Molecule {
    match alphabet {
        Alphabet::Dna => Molecule::Dna,
        Alphabet::Protein => Molecule::Protein,
    }
}

impl SequenceFlags {
    /// Reads a file of one kind of sequence.
    pub fn read(&self, path: &Path) -> Result<(Alphabet, Vec<Record>)> {
        let records = sequences::read(path)?;
        let tallies: Vec<Tally> = records.par_iter().map(|record| Tally::of(&record.residues)).collect();
        let Some(alphabet) = self.alphabet.or_else(|| guess(&tallies)) else {
            refuse!(at = path, "its letters could be DNA or protein", "give --alphabet dna or --alphabet protein")
        };
        for (Record { id, residues, line }, tally) in records.iter().zip(&tallies) {
            let refusal = match alphabet {
                Alphabet::Dna if tally.amino_acids > 0 => {
                    let index = residues.iter().position(|letter| AMINO_ACIDS_ONLY.contains(letter)).unwrap_or(0);
                    let (letter, position) = (char::from(residues[index]), index + 1);
                    refusal!(
                        "sequence '{id}' has '{letter}' at position {position}, which is not a nucleotide code",
                        "correct it, or give --alphabet protein if all the sequences are proteins"
                    )
                }
                Alphabet::Protein if self.alphabet.is_none() && tally.is_plainly_dna() => {
                    refusal!("'{id}' looks like DNA and others like proteins", "remove it, or give --alphabet protein")
                }
                _ => continue,
            };
            return Err(refusal.at_line(path, *line).into());
        }
        let mut seen = HashSet::new();
        if let Some(Record { id, .. }) = records.iter().find(|record| !seen.insert(&record.id)) {
            tracing::warn!("{}: some ids, such as '{id}', name more than one sequence", path.display());
        }
        Ok((alphabet, records))
    }
}

/// Every pair of `count` sequences, each once, in the file's order.
pub fn all_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |query| (query + 1..count).map(move |target| (query, target)))
}
