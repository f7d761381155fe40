//! A family of sequences, evolved down a random tree with a molecular clock.

use bunhill_formats::sequences::{Record, fasta};
use bunhill_stage::sequences::{all_pairs, alphabet_parser};
use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::random::{Stream, stream, uniform};
use bunhill_stats::substitution::{Alphabet, ProteinRates, RateModel};
use bunhill_tables::{Frame, Kind, Metadata, Partial, commit, write_table};

const MOST_SEQUENCES: usize = 3000;
const MOST_RESIDUES: usize = 20_000_000;
/// The chance that an insertion or deletion goes on for another residue.
const INDEL_EXTENSION: f64 = 0.65;

/// A family of sequences, with its true alignment and distances
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for sequences.fasta, aligned.fasta, truth.parquet and config.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// Proteins under Dayhoff's model, or DNA under Jukes and Cantor's
    #[arg(long, default_value = "protein", ignore_case = true, value_parser = alphabet_parser())]
    alphabet: Alphabet,
    /// The number of sequences
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = values::count)]
    sequences: usize,
    /// The length of their ancestor
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = values::count)]
    length: usize,
    /// The distance between the most distant
    #[arg(long, value_name = "PAM", default_value_t = 150.0, value_parser = values::between(0.0, 500.0))]
    max_pam: f64,
    /// Insertions and deletions for each substitution
    #[arg(long, value_name = "RATE", default_value_t = 0.02, value_parser = values::between(0.0, 0.1))]
    indels: f64,
}

/// Codes of residues, and the column of each in the true alignment.
#[derive(Default)]
struct Lineage {
    codes: Vec<u8>,
    columns: Vec<usize>,
}

struct Family {
    rates: RateModel,
    indels: f64,
    random: Stream,
    /// The column that follows each; an insertion adds its own to this list.
    next_column: Vec<Option<usize>>,
    leaves: Vec<Lineage>,
    /// The distance from each leaf to the next. That between any two is the greatest on the way.
    steps: Vec<f64>,
}

impl Family {
    /// Adds `count` leaves, each `height` PAM below `ancestor`.
    fn grow(&mut self, ancestor: Lineage, height: f64, count: usize) {
        if count == 1 {
            return self.leaves.push(ancestor);
        }
        let first = 1 + (uniform(&mut self.random) * (count - 1) as f64) as usize;
        for (side, count) in [first, count - first].into_iter().enumerate() {
            self.steps.extend((side == 1).then_some(2.0 * height));
            let below = if count == 1 { 0.0 } else { height * (0.5 + 0.4 * uniform(&mut self.random)) };
            let child = self.evolve(&ancestor, height - below);
            self.grow(child, below, count);
        }
    }

    fn evolve(&mut self, ancestor: &Lineage, pam: f64) -> Lineage {
        let (mut child, mut deleting, chance) = (Lineage::default(), false, 0.5 * self.indels * pam / 100.0);
        for (code, &column) in
            self.rates.evolve(&ancestor.codes, pam, &mut self.random).into_iter().zip(&ancestor.columns)
        {
            deleting = self.happens(if deleting { INDEL_EXTENSION } else { chance }) && !child.codes.is_empty();
            let mut next = (!deleting).then_some((code, column));
            while let Some((code, kept)) = next {
                child.codes.push(code);
                child.columns.push(kept);
                next = self
                    .happens(if kept == column { chance } else { INDEL_EXTENSION })
                    .then(|| self.insert_after(kept));
            }
        }
        child
    }

    fn happens(&mut self, chance: f64) -> bool {
        uniform(&mut self.random) < chance
    }

    /// A new residue and its new column.
    fn insert_after(&mut self, column: usize) -> (u8, usize) {
        let new = self.next_column.len();
        let following = self.next_column[column].replace(new);
        self.next_column.push(following);
        (self.rates.draw(1, &mut self.random)[0], new)
    }

    /// The leaves as letters, with gaps, in the columns that any of them still has.
    fn aligned(&self, alphabet: Alphabet) -> Vec<Vec<u8>> {
        let mut places = vec![None; self.next_column.len()];
        self.leaves.iter().flat_map(|leaf| &leaf.columns).for_each(|&column| places[column] = Some(0));
        let mut width = 0;
        for column in std::iter::successors(Some(0), |&column| self.next_column[column]) {
            if let Some(place) = &mut places[column] {
                (*place, width) = (width, width + 1);
            }
        }
        let row = |leaf: &Lineage| {
            let (mut row, places) = (vec![b'-'; width], leaf.columns.iter().flat_map(|&column| places[column]));
            places.zip(&leaf.codes).for_each(|(place, &code)| row[place] = alphabet.letters()[usize::from(code)]);
            row
        };
        self.leaves.iter().map(row).collect()
    }
}

impl Stage for Args {
    const NAME: &'static str = "simulate sequences";
    const EXAMPLE: &'static str = "bunhill simulate sequences --alphabet dna --length 2000 --max-pam 40 -o family";

    fn run(self, context: &Context) -> Result<()> {
        if !(2..=MOST_SEQUENCES).contains(&self.sequences) || self.sequences.saturating_mul(self.length) > MOST_RESIDUES
        {
            refuse!("give 2 to {MOST_SEQUENCES} --sequences, with at most {MOST_RESIDUES} residues in all");
        }
        let rates = if self.alphabet == Alphabet::Dna { RateModel::dna(1.0) } else { ProteinRates::Dayhoff.model() };
        let mut random = stream(context.seed, 0);
        let root = Lineage { codes: rates.draw(self.length, &mut random), columns: (0..self.length).collect() };
        let next_column = (1..self.length).map(Some).chain([None]).collect();
        let mut family =
            Family { rates, indels: self.indels, random, next_column, leaves: Vec::new(), steps: Vec::new() };
        family.grow(root, 0.5 * self.max_pam, self.sequences);

        let record = |(residues, number)| Record { id: format!("seq{number}"), residues, line: 0 };
        let aligned: Vec<Record> = family.aligned(self.alphabet).into_iter().zip(1..).map(record).collect();
        let mut unaligned = aligned.clone();
        unaligned.iter_mut().for_each(|record| record.residues.retain(|&letter| letter != b'-'));
        let from = |query: usize| {
            family.steps[query..].iter().scan(0.0, |most, &step| Some(step.max(*most)).inspect(|new| *most = *new))
        };
        let mut truth = Frame::default();
        truth
            .put_text("query", all_pairs(self.sequences).map(|pair| &aligned[pair.0].id))
            .put_text("target", all_pairs(self.sequences).map(|pair| &aligned[pair.1].id))
            .put_numbers("pam", (0..self.sequences).flat_map(from));
        let metadata = Metadata::new(Kind::Distances).then(Kind::Distances, context.step(()));
        let config = include_bytes!("../../../../configs/evo-distance.yaml");
        Ok(commit([
            fasta::write(&self.output.join("sequences.fasta"), &unaligned)?,
            fasta::write(&self.output.join("aligned.fasta"), &aligned)?,
            write_table(&self.output.join("truth.parquet"), &truth, &metadata)?,
            Partial::write(&self.output.join("config.yaml"), |file| file.write_all(config))?,
        ])?)
    }
}
