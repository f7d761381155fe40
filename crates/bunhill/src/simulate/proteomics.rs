//! A pull-down, as DIA-NN reports it: a row for each precursor in each run.
//!
//! Most proteins stick to the beads whatever the antibody. The bait and its partners are enriched, some from below
//! the limit of detection. A precursor is seen with a chance that rises with its intensity.

use std::io::{self, Write};

use bunhill_contracts::columns;
use bunhill_stage::{Context, Output, Result, Stage};
use bunhill_stats::random::{Stream, normal, stream, uniform};
use bunhill_tables::{Frame, Partial, commit};
use clap::value_parser;

/// The id of the first protein.
pub(crate) const BAIT: &str = "BAIT";
/// The share of proteins that bind the bait.
const PARTNERS: f64 = 0.04;
/// The log2 intensity at which half of the precursors are seen, and the width of that step.
const DETECTION_LIMIT: f64 = 15.0;
const DETECTION_WIDTH: f64 = 0.7;
/// SDs of a log2 intensity: of a protein between runs, and of a precursor's measurement.
const PROTEIN_SD: f64 = 0.2;
const PRECURSOR_SD: f64 = 0.25;
const AMINO_ACIDS: &[u8] = b"ADEFGHILNPQSTVWY";

/// A DIA-NN report of a pull-down, with a sheet, the truth and a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for report.tsv, samples.csv, truth.parquet and config.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// The number of proteins, each with 2 to 10 precursors
    #[arg(long, value_name = "N", default_value_t = 1500, value_parser = value_parser!(u32).range(200..=50_000))]
    proteins: u32,
    /// The number of runs, half of them with the bait's antibody
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(4..=1000))]
    samples: u32,
}

struct Protein {
    id: String,
    /// Its log2 intensity with IgG.
    abundance: f64,
    effect: f64,
    /// Each precursor's peptide, and how well it flies, in log2 units.
    precursors: Vec<(String, f64)>,
}

impl Protein {
    fn draw(number: u32, random: &mut Stream) -> Self {
        let count = 2 + (9.0 * uniform(random)) as usize;
        let precursors = (0..count).map(|_| (peptide(random), normal(random))).collect();
        let (abundance, strength) = (18.0 + 2.0 * normal(random), 2.0 + 5.0 * uniform(random));
        let (id, abundance, effect) = match number {
            0 => (BAIT.to_owned(), DETECTION_LIMIT - 10.0, 19.0),
            _ if uniform(random) < PARTNERS => (format!("P{number:05}"), abundance + 1.0 - strength, strength),
            _ => (format!("P{number:05}"), abundance, 0.0),
        };
        Self { id, abundance, effect, precursors }
    }
}

fn peptide(random: &mut Stream) -> String {
    let mut residue = || char::from(AMINO_ACIDS[(uniform(random) * AMINO_ACIDS.len() as f64) as usize]);
    (0..11).map(|_| residue()).chain(['K']).collect()
}

impl Stage for Args {
    const NAME: &'static str = "simulate proteomics";
    const EXAMPLE: &'static str = "bunhill simulate proteomics -o trial";

    fn run(self, context: &Context) -> Result<()> {
        let mut random = stream(context.seed, 0);
        let proteins: Vec<Protein> = (0..self.proteins).map(|number| Protein::draw(number, &mut random)).collect();
        let antibody = |run: u32| if run % 2 == 1 { "IgG" } else { "bait" };
        let report = Partial::write(&self.output.join("report.tsv"), |file| {
            writeln!(
                file,
                "File.Name\tRun\tProtein.Group\tProtein.Ids\tGenes\tStripped.Sequence\tPrecursor.Id\t\
                 Precursor.Charge\tQ.Value\tPG.Q.Value\tProteotypic\tPrecursor.Quantity\tPrecursor.Normalised"
            )?;
            (1..=self.samples).try_for_each(|run| write_run(file, run, &proteins, antibody(run) == "bait", &mut random))
        })?;
        let sheet = Partial::write(&self.output.join("samples.csv"), |file| {
            writeln!(file, "sample,antibody")?;
            (1..=self.samples).try_for_each(|run| writeln!(file, "run{run},{}", antibody(run)))
        })?;
        let mut truth = Frame::default();
        truth.put_text(columns::FEATURE, proteins.iter().map(|protein| &protein.id));
        truth.put_numbers("effect", proteins.iter().map(|protein| protein.effect));
        let rest =
            super::truth_and_config(&self.output, &truth, include_str!("../../../../configs/pull-down.yaml"), context)?;
        Ok(commit([report, sheet].into_iter().chain(rest))?)
    }
}

fn write_run(
    file: &mut dyn Write,
    run: u32,
    proteins: &[Protein],
    has_bait: bool,
    random: &mut Stream,
) -> io::Result<()> {
    let loading = 0.2 * normal(random);
    for Protein { id, abundance, effect, precursors } in proteins {
        let level = abundance + if has_bait { *effect } else { 0.0 } + PROTEIN_SD * normal(random);
        for (peptide, response) in precursors {
            let normalised = level + response + PRECURSOR_SD * normal(random);
            let measured = normalised + loading;
            let chance = 1.0 / (1.0 + ((DETECTION_LIMIT - measured) / DETECTION_WIDTH).exp());
            if uniform(random) < chance {
                let precursor = format!("{id}\t{id}\t{id}\t{peptide}\t{peptide}2\t2\t0.001\t0.001\t1");
                writeln!(
                    file,
                    "run{run}.raw\trun{run}\t{precursor}\t{:.1}\t{:.1}",
                    measured.exp2(),
                    normalised.exp2()
                )?;
            }
        }
    }
    Ok(())
}
