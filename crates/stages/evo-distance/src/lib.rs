//! Posterior evolutionary distances between aligned sequences.

mod bases;
mod counts;
mod declaration;
mod distance;
mod grid;
mod memo;
mod table;

use std::path::PathBuf;

use bunhill_formats::sequences::fasta::Record;
use bunhill_formats::sequences::phylip;
use bunhill_stage::sequences::{SequenceFlags, all_pairs};
use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::substitution::{Alphabet, ProteinRates, RateModel};
use bunhill_tables::{Kind, Metadata, TableWriter, commit};
use counts::Alignment;
use distance::{Distance, Estimator, Prior};
use rayon::prelude::*;
use serde_json::json;

const MOST_SEQUENCES: usize = 50_000;
const PAIRS_AT_ONCE: usize = 1 << 14;

/// Estimate the evolutionary distance of every pair in an alignment
///
/// For each pair of sequences it gives the posterior mode, mean and credible interval of the PAM
/// distance (substitutions per 100 sites), and the Bayes factor that the two are related.
/// Columns where either has a gap or an ambiguity code are skipped.
#[derive(clap::Args)]
pub struct Args {
    /// Aligned DNA or proteins, as FASTA
    #[arg(short, long, value_name = "ALIGNED")]
    input: PathBuf,
    /// The distances, as Parquet
    #[arg(short, long, value_name = "DISTANCES")]
    output: Output,
    /// Also write the modes, in substitutions per site, as a PHYLIP matrix
    #[arg(long, value_name = "FILE")]
    phylip: Option<Output>,
    /// For proteins, the model of replacement
    #[arg(long, value_enum, ignore_case = true, default_value = "dayhoff")]
    matrix: Matrix,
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

impl Stage for Args {
    const NAME: &'static str = "evo-distance";
    const EXAMPLE: &'static str = "bunhill evo-distance -i aligned.fasta -o distances.parquet --phylip distances.phy";

    fn run(self, context: &Context) -> Result<()> {
        let (alphabet, records) = self.sequences.read(&self.input, context)?;
        self.check_alignment(&records)?;
        let ids: Vec<&str> = records.iter().map(|record| record.id.as_str()).collect();
        let names = self.phylip.as_ref().map(|_| phylip::Names::new(&self.input, ids.iter().copied())).transpose()?;
        let prior = Prior { limit: self.max_pam, rate: self.prior_mean.map_or(0.0, f64::recip) };
        let estimator = Estimator::new(alphabet, &self.rates(alphabet, context)?, prior, self.level);
        let alignment = Alignment::new(alphabet, records.par_iter().map(|r| alphabet.encode(&r.residues)).collect());

        let (mut writer, mut remaining) = (TableWriter::create(&self.output)?, all_pairs(ids.len()).peekable());
        let (total, mut done, mut saturated, mut disjoint) = (ids.len() * (ids.len() - 1) / 2, 0, 0, 0);
        let (mut modes, mut biased) = (Vec::new(), 0);
        while remaining.peek().is_some() {
            let pairs: Vec<(usize, usize)> = remaining.by_ref().take(PAIRS_AT_ONCE).collect();
            let shares = pairs.par_chunks(512).map(|pairs| estimator.distances(&alignment, pairs));
            let distances: Vec<Distance> = shares.collect::<Vec<_>>().concat();
            saturated += distances.iter().filter(|distance| distance.is_saturated()).count();
            biased += distances.iter().filter(|distance| distance.is_by_composition()).count();
            disjoint += distances.iter().filter(|distance| distance.sites == 0).count();
            for (distance, &(query, target)) in distances.iter().zip(&pairs).filter(|_| names.is_some()) {
                let Some(posterior) = distance.posterior else {
                    refuse!(
                        at = self.input,
                        format!(
                            "'{}' and '{}' share no site, and a PHYLIP matrix needs every distance",
                            ids[query], ids[target]
                        ),
                        "remove one of them, or leave out --phylip"
                    )
                };
                modes.push(posterior.mode / 100.0);
            }
            writer.write(&table::frame(&ids, &pairs, &distances))?;
            done += pairs.len();
            tracing::trace!(done, total, "pairs");
        }

        let sites = records[0].residues.len();
        tracing::info!("{total} pairs of {} {alphabet} sequences, aligned over {sites} columns", ids.len());
        if saturated > 0 {
            tracing::warn!(
                "{saturated} pairs are 'saturated': their posterior runs into the prior's end at {} PAM",
                self.max_pam
            );
        }
        if biased > 0 {
            tracing::warn!("{biased} pairs are alike only 'by_composition': they may be unrelated");
        }
        if disjoint > 0 {
            tracing::warn!("{disjoint} pairs share no site, and have no distance");
        }
        let fitted = json!({
            "alphabet": alphabet, "sequences": ids.len(), "columns": sites, "saturated": saturated,
            "prior": if self.prior_mean.is_some() { "exponential" } else { "uniform" },
        });
        let metadata = Metadata::new(Kind::Distances).then(Kind::Distances, context.step(fitted));
        let matrix = self.phylip.zip(names).map(|(path, names)| phylip::write(&path, &names, &modes)).transpose()?;
        Ok(commit([writer.finish(&metadata)?].into_iter().chain(matrix))?)
    }
}

impl Args {
    fn check_alignment(&self, records: &[Record]) -> Result<()> {
        let (file, first) = (self.input.display(), &records[0]);
        if records.len() < 2 {
            refuse!(format!("{file}: it has only the sequence '{}', and a distance needs two", first.id));
        }
        if records.len() > MOST_SEQUENCES {
            refuse!(
                format!("{file}: it has {} sequences, and the limit is {MOST_SEQUENCES}", records.len()),
                "split it"
            );
        }
        match records.iter().find(|record| record.residues.len() != first.residues.len()) {
            None => Ok(()),
            Some(other) => refuse!(
                format!(
                    "{file}: '{}' has length {} but '{}' has length {}, so they are not aligned",
                    other.id,
                    other.residues.len(),
                    first.id,
                    first.residues.len()
                ),
                "align them first, with MAFFT or MUSCLE for example"
            ),
        }
    }

    fn rates(&self, alphabet: Alphabet, context: &Context) -> Result<RateModel> {
        if alphabet == Alphabet::Dna {
            context.reject(&["matrix"], "on DNA")?;
            return Ok(self.sequences.dna_rates());
        }
        let rates = match self.matrix {
            Matrix::Dayhoff => ProteinRates::Dayhoff,
            Matrix::Jtt => ProteinRates::Jtt,
            Matrix::Wag => ProteinRates::Wag,
            Matrix::Lg => ProteinRates::Lg,
        };
        Ok(rates.model())
    }
}
