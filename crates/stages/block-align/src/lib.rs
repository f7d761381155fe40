//! Posterior pairwise alignment of proteins or DNA.

mod aligner;
mod blocks;
mod declaration;
pub mod decode;
#[cfg(test)]
mod enumerate;
pub mod gapped;
mod lanes;
mod lattice;
mod pairs;
mod posterior;
mod profile;
mod sequence;
pub mod sweep;
mod writer;

use std::path::PathBuf;

use aligner::{Aligner, Model};
use blocks::Blocks;
use blocks::matrix::Matrix;
use bunhill_contracts::records::block_align::{self as record, Alignments};
use bunhill_formats::sequences::Record;
use bunhill_stage::sequences::{SequenceFlags, kappa_parser, molecule};
use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::substitution::{Alphabet, RateModel};
use bunhill_tables::commit;
use gapped::{Gapped, ProteinParameters};
use lanes::LANES;
use pairs::Pairs;
use sequence::{Sequence, Strand};
use writer::Writer;

/// The most residue pairs that the alignments of one batch can hold before they are written.
const BATCH_RESIDUE_PAIRS: usize = 1_600_000;

/// Align pairs of proteins or DNA, with the probability of every residue pair
///
/// It sums over all alignments of each pair. From that posterior it decodes one alignment, and gives
/// the Bayes factor that the two sequences are related.
#[derive(clap::Args)]
pub struct Args {
    /// DNA or proteins, as FASTA, Stockholm, Clustal, PHYLIP, NEXUS or PIR
    #[arg(short, long, value_name = "SEQUENCES")]
    input: PathBuf,
    /// A table of ids to align, with the columns query and target [default: every pair]
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,
    /// The alignments, as Parquet
    #[arg(short, long, value_name = "ALIGNMENTS")]
    output: Output,
    /// Also write the residue pairs' probabilities, as Parquet
    #[arg(long, value_name = "FILE")]
    residues: Option<Output>,
    /// Also write the alignments as text to read
    #[arg(long, value_name = "FILE")]
    text: Option<Output>,
    /// The model of alignments
    #[arg(long, value_enum, default_value = "gapped")]
    method: Method,
    /// Residues are aligned only above this probability; raise it for fewer, surer pairs
    #[arg(long, value_name = "P", default_value_t = 0.3, value_parser = values::between(0.001, 0.999))]
    threshold: f64,
    /// The least probability that --residues keeps
    #[arg(long, value_name = "P", default_value_t = 0.01, value_parser = values::between(0.0, 1.0))]
    min_probability: f64,
    /// For blocks, up to four of blosum45, blosum62, blosum80, gonnet and pamN
    /// [default: blosum45,blosum62,blosum80,pam250; for DNA, pam10,pam30,pam60,pam100]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    matrix: Vec<Matrix>,
    /// For blocks, the most blocks [default: a tenth of the shorter length, between 4 and 20]
    #[arg(long, value_name = "K", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=100))]
    max_blocks: Option<usize>,
    /// For DNA, the strands of the target to try
    #[arg(long, value_enum, ignore_case = true, default_value = "both")]
    strand: Strands,
    /// For DNA, the rate of a transition over that of each transversion
    #[arg(long, value_name = "RATIO", default_value_t = 1.0, value_parser = kappa_parser())]
    kappa: f64,
    /// The memory that aligning may take, in MB; a pair that needs more is refused
    #[arg(long, value_name = "MB", default_value_t = 2048, value_parser = values::count)]
    max_memory: usize,
    #[command(flatten)]
    sequences: SequenceFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// Priors on the lengths of gaps and ends; the more accurate
    Gapped,
    /// The Bayes block aligner: no gap penalty, and posteriors of the block count and the matrix
    Blocks,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Strands {
    /// The target and its reverse complement, keeping the one with more evidence
    Both,
    /// The target as it is given
    Forward,
}

impl Stage for Args {
    const NAME: &'static str = "block-align";
    const EXAMPLE: &'static str = "bunhill block-align -i proteins.fasta -o alignments.parquet --text alignments.txt
bunhill block-align -i proteins.fasta --pairs pairs.tsv --method blocks -o alignments.parquet --residues residues.parquet";

    fn run(self, context: &Context) -> Result<()> {
        if self.residues.is_none() {
            context.reject(&["min-probability"], "without --residues")?;
        }
        let (alphabet, records) = self.sequences.read(&self.input)?;
        if alphabet == Alphabet::Protein {
            context.reject(&["kappa", "strand"], "on proteins")?;
        }
        let sequences =
            records.into_iter().map(|record| self.ungapped(record, alphabet)).collect::<Result<Vec<_>>>()?;
        let pairs = Pairs::new(self.pairs.as_deref(), &self.input, &sequences)?;
        let pairs = || pairs.iter().map(|(query, target)| (&sequences[query], &sequences[target]));
        let aligner = Aligner {
            model: self.model(alphabet, context)?,
            least: if self.residues.is_some() { self.min_probability } else { self.threshold },
            threshold: self.threshold,
            memory: self.max_memory.saturating_mul(1 << 20),
            both_strands: alphabet == Alphabet::Dna && self.strand == Strands::Both,
        };
        pairs().try_for_each(|(query, target)| self.check_memory(&aligner, query, target))?;

        let mut writer = Writer::create(&self.output, self.residues.as_deref(), self.text.as_deref(), &aligner)?;
        let (total, mut reversed) = (pairs().count(), 0);
        let (mut batch, mut held) = (Vec::new(), 0);
        for ((query, target), done) in pairs().zip(1..) {
            batch.push((query, target));
            held += aligner.most_kept(query, target);
            if held >= BATCH_RESIDUE_PAIRS && batch.len() >= rayon::current_num_threads() || done == total {
                let aligned = aligner.align_all(&batch);
                reversed += aligned.iter().filter(|one| one.strand == Strand::Opposite).count();
                writer.write(&aligned)?;
                (batch, held) = (Vec::new(), 0);
                tracing::trace!(done, total, "pairs");
            }
        }
        let strands = if reversed > 0 { format!(", {reversed} of them on opposite strands") } else { String::new() };
        tracing::info!("aligned {total} pairs of {alphabet} sequences{strands}");
        let record = Alignments {
            alphabet: molecule(alphabet),
            sequences: sequences.len(),
            pairs: total,
            method: Some(if self.method == Method::Blocks { record::Method::Blocks } else { record::Method::Gapped }),
            reversed: aligner.both_strands.then_some(reversed),
        };
        Ok(commit(writer.finish(context.step(record))?)?)
    }
}

impl Args {
    fn check_memory(&self, aligner: &Aligner, query: &Sequence, target: &Sequence) -> Result<()> {
        let (needed, limit) = (aligner.bytes(query, target).div_ceil(1 << 20), self.max_memory);
        if needed > limit {
            let [query, target] = [query, target].map(|one| format!("'{}' ({} residues)", one.id, one.codes.len()));
            refuse!(
                at = self.input,
                "{query} with {target} is too long a pair for the memory limit of {limit} MB",
                "align parts of them, or give --max-memory {needed}"
            );
        }
        Ok(())
    }

    /// A record without its gaps and its final stop.
    fn ungapped(&self, Record { id, residues: mut letters, .. }: Record, alphabet: Alphabet) -> Result<Sequence> {
        letters.retain(|&letter| letter != b'-');
        letters.pop_if(|letter| *letter == b'*');
        if letters.is_empty() {
            refuse!(at = self.input, "sequence '{id}' has no residues", "remove it");
        }
        Ok(Sequence::new(id, letters, alphabet))
    }

    fn model(&self, alphabet: Alphabet, context: &Context) -> Result<Model> {
        let dna = (alphabet == Alphabet::Dna).then(|| RateModel::dna(self.kappa));
        if self.method == Method::Gapped {
            context.reject(&["matrix", "max-blocks"], "with --method gapped")?;
            return Ok(Model::Gapped(
                dna.as_ref().map_or_else(|| Gapped::protein(&ProteinParameters::FITTED), Gapped::dna),
            ));
        }
        let matrices = if self.matrix.is_empty() { Matrix::defaults(alphabet).to_vec() } else { self.matrix.clone() };
        if matrices.len() > LANES || (1..matrices.len()).any(|count| matrices[..count].contains(&matrices[count])) {
            refuse!("--matrix takes up to {LANES} different matrices");
        }
        let odds = |matrix: &Matrix| match matrix.odds(dna.as_ref()) {
            Some(odds) => Ok(odds),
            None => refuse!("--matrix {matrix} is for proteins", "for DNA give a distance, such as pam50"),
        };
        let odds = matrices.iter().map(odds).collect::<Result<Vec<_>>>()?;
        Ok(Model::Blocks(Blocks::new(alphabet.size(), &odds, self.max_blocks), matrices))
    }
}
