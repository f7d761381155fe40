//! Posterior evolutionary distances between aligned sequences.

mod bases;
mod counts;
mod declaration;
mod distance;
mod expansion;
mod gamma;
mod grid;
mod kappa;
mod model;
mod outputs;
mod pairs;
mod posterior;
mod process;
mod series;
mod table;

use std::path::PathBuf;

use bunhill_contracts::records::evo_distance::{Distances, Model, Substitution};
use bunhill_formats::sequences::Record;
use bunhill_stage::sequences::{SequenceFlags, kappa_parser, molecule};
use bunhill_stage::{Context, Output, Result, Stage, refusal, refuse, values};
use bunhill_stats::substitution::{Alphabet, ProteinRates};
use bunhill_tables::{Kind, Metadata, commit};
use counts::Alignment;
use distance::{Estimator, Status};
use model::{Evolution, LEAST_FOR_GAMMA};
use outputs::{Outputs, Paths};
use pairs::Band;
use process::{Prior, Process};

const MOST_SEQUENCES: usize = 50_000;
/// Neighbour joining takes time in the cube of the number of sequences.
const MOST_IN_TREE: usize = 10_000;
const MOST_GAMMA_SHAPE: f64 = 1000.0;

/// Estimate the evolutionary distance of every pair in an alignment
///
/// For each pair of sequences it gives the posterior mode, mean and credible interval of the PAM
/// distance (substitutions per 100 sites), and the Bayes factor that the two are related.
/// Columns where either has a gap or an ambiguity code are skipped.
#[derive(clap::Args)]
pub struct Args {
    /// Aligned DNA or proteins, as FASTA, Stockholm, Clustal, PHYLIP, NEXUS or PIR
    #[arg(short, long, value_name = "ALIGNED")]
    input: PathBuf,
    /// The distances, as Parquet
    #[arg(short, long, value_name = "DISTANCES")]
    output: Output,
    /// Also write the modes, in substitutions per site, as a PHYLIP matrix
    #[arg(long, value_name = "FILE")]
    phylip: Option<Output>,
    /// Also write their neighbour-joining tree, in Newick's format
    #[arg(long, value_name = "FILE")]
    tree: Option<Output>,
    /// For proteins, the model of replacement
    #[arg(long, value_enum, ignore_case = true, default_value = "dayhoff")]
    matrix: Matrix,
    /// For DNA, take the bases as equally common, and a transition as this many times as fast as each transversion
    /// [default: estimate the frequencies and the rates]
    #[arg(long, value_name = "RATIO", value_parser = kappa_parser())]
    kappa: Option<f64>,
    /// Let rates vary among sites, as a gamma distribution of this shape; auto estimates it [default: one rate]
    #[arg(long, value_name = "SHAPE|auto", value_parser = parse_gamma)]
    gamma: Option<Gamma>,
    /// The upper end of the prior, which is uniform from zero
    #[arg(long, value_name = "PAM", default_value_t = 500.0, value_parser = values::between(1.0, 1000.0))]
    max_pam: f64,
    /// Make the prior exponential, with this mean before it is cut at --max-pam
    #[arg(long, value_name = "PAM", value_parser = values::between(0.001, 1e6))]
    prior_mean: Option<f64>,
    /// The probability of the credible intervals
    #[arg(long, value_name = "P", default_value_t = 0.95, value_parser = values::between(0.1, 0.999))]
    level: f64,
    #[command(flatten)]
    sequences: SequenceFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Matrix {
    Dayhoff,
    Jtt,
    Wag,
    Lg,
}

impl Matrix {
    fn rates(self) -> ProteinRates {
        match self {
            Self::Dayhoff => ProteinRates::Dayhoff,
            Self::Jtt => ProteinRates::Jtt,
            Self::Wag => ProteinRates::Wag,
            Self::Lg => ProteinRates::Lg,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Gamma {
    Auto,
    Shape(f64),
}

fn parse_gamma(text: &str) -> std::result::Result<Gamma, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Gamma::Auto);
    }
    values::between(gamma::SHAPES[0], MOST_GAMMA_SHAPE)(text).map(Gamma::Shape).map_err(|error| error + ", or auto")
}

impl Stage for Args {
    const NAME: &'static str = "evo-distance";
    const EXAMPLE: &'static str =
        "bunhill evo-distance -i aligned.fasta --gamma auto -o distances.parquet --tree tree.nwk";

    fn run(self, context: &Context) -> Result<()> {
        let (alphabet, records) = self.sequences.read(&self.input)?;
        match alphabet {
            Alphabet::Dna => context.reject(&["matrix"], "on DNA")?,
            Alphabet::Protein => context.reject(&["kappa"], "on proteins")?,
        }
        self.check_alignment(&records)?;
        let ids: Vec<&str> = records.iter().map(|record| record.id.as_str()).collect();
        let paths = Paths {
            input: &self.input,
            table: &self.output,
            phylip: self.phylip.as_deref(),
            tree: self.tree.as_deref(),
        };
        let mut outputs = Outputs::create(paths, &ids)?;

        let letters: Vec<&[u8]> = records.iter().map(|record| record.residues.as_slice()).collect();
        let alignment = Alignment::new(alphabet, &letters);
        let (estimator, model) = self.fit_model(alphabet, &records, &alignment, context.seed);
        let total = ids.len() * (ids.len() - 1) / 2;
        let mut ready = (Vec::new(), Vec::new());
        for band in Band::all(ids.len()) {
            let write_earlier = || if ready.0.is_empty() { Ok(()) } else { outputs.write(&ready.0, &ready.1) };
            let (written, next) = rayon::join(write_earlier, || (band.pairs(), band.distances(&estimator, &alignment)));
            ready = written.map(|()| next)?;
            tracing::trace!(done = outputs.pairs(), total, "pairs");
        }
        outputs.write(&ready.0, &ready.1)?;

        let columns = letters[0].len();
        tracing::info!("{total} pairs of {} {alphabet} sequences, aligned over {columns} columns", ids.len());
        self.warn_of_statuses(&outputs);
        let saturated = outputs.count(Status::Saturated);
        let record =
            Distances { alphabet: molecule(alphabet), sequences: ids.len(), columns, saturated, model: Some(model) };
        let metadata = Metadata::new(Kind::Distances).then(Kind::Distances, context.step(record));
        Ok(commit(outputs.finish(&metadata)?)?)
    }
}

impl Args {
    fn check_alignment(&self, records: &[Record]) -> Result<()> {
        let (count, first) = (records.len(), &records[0].id);
        if count < 2 {
            refuse!(at = self.input, "it has only the sequence '{first}', and a distance needs two", "add another");
        }
        if count > MOST_SEQUENCES {
            refuse!(at = self.input, "it has {count} sequences, and the limit is {MOST_SEQUENCES}", "split it");
        }
        if count > MOST_IN_TREE && self.tree.is_some() {
            refuse!(
                at = self.input,
                "it has {count} sequences, and a tree's limit is {MOST_IN_TREE}",
                "leave out --tree"
            );
        }
        if count < LEAST_FOR_GAMMA && self.gamma == Some(Gamma::Auto) {
            refuse!(
                at = self.input,
                "it has {count} sequences, and --gamma auto needs {LEAST_FOR_GAMMA}",
                "add more, or give a shape, such as --gamma 0.5"
            );
        }
        let usual = Record::of_usual_length(records).unwrap_or(&records[0]);
        let Some(odd) = records.iter().find(|record| record.residues.len() != usual.residues.len()) else {
            return Ok(());
        };
        let [(id, length), (other, other_length)] = [odd, usual].map(|record| (&record.id, record.residues.len()));
        let refusal = refusal!(
            "'{id}' has length {length} but '{other}' has length {other_length}, so they are not aligned",
            "align them first, with MAFFT or MUSCLE for example, or if the file was cut short, copy it again"
        );
        Err(refusal.at_line(&self.input, odd.line).into())
    }

    fn fit_model(
        &self,
        alphabet: Alphabet,
        records: &[Record],
        alignment: &Alignment,
        seed: u64,
    ) -> (Estimator, Model) {
        let Self { kappa, max_pam, prior_mean, level, .. } = *self;
        let prior = Prior { limit: max_pam, rate: prior_mean.map_or(0.0, f64::recip) };
        let evolution = Evolution { alphabet, records, alignment, matrix: self.matrix.rates(), kappa, prior, seed };
        let gamma_shape = self.gamma.and_then(|gamma| match gamma {
            Gamma::Shape(shape) => Some(shape),
            Gamma::Auto => evolution.gamma_shape(),
        });
        let (rates, substitution) = evolution.substitution(gamma_shape);
        let gamma_estimated = self.gamma == Some(Gamma::Auto);
        let model = Model { substitution, gamma_shape, gamma_estimated, max_pam, prior_mean, level };
        log_estimates(&model);
        (Estimator::new(&Process::new(&rates, gamma_shape), prior, level), model)
    }

    fn warn_of_statuses(&self, outputs: &Outputs) {
        let saturated = format!("are 'saturated': their posterior runs into the prior's end at {} PAM", self.max_pam);
        for (status, meaning) in [
            (Status::Saturated, saturated.as_str()),
            (Status::ByComposition, "are alike only 'by_composition': they may be unrelated"),
            (Status::NoSharedSites, "share no site, and have no distance"),
        ] {
            if let count @ 1.. = outputs.count(status) {
                tracing::warn!("{count} pairs {meaning}");
            }
        }
    }
}

fn log_estimates(model: &Model) {
    match model.gamma_shape {
        _ if !model.gamma_estimated => {}
        Some(shape) => tracing::info!("rates vary among sites, with a gamma shape of {shape:.3}"),
        None => tracing::info!("rates do not measurably vary among sites, and are taken as equal"),
    }
    if let Substitution::TamuraNei { kappa_purines, kappa_pyrimidines, .. } = model.substitution {
        tracing::info!(
            "transitions are {kappa_purines:.2} (A and G) and {kappa_pyrimidines:.2} (C and T) times as fast as transversions"
        );
    }
}
