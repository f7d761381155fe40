//! A two-group RNA-seq experiment, as salmon leaves it.
//!
//! A gene has up to three transcripts. Its reads are Poisson about a log-normal abundance, and are shared among its
//! transcripts in proportion to their lengths. The first gene set rises as a whole.

use std::io::{self, Write};

use bunhill_contracts::columns;
use bunhill_stage::{Context, Output, Result, Stage};
use bunhill_stats::random::{Stream, normal, stream, uniform};
use bunhill_tables::{Frame, Partial, commit};
use clap::value_parser;

/// Ids are in Ensembl's form, for a species that does not exist.
const GENE_PREFIX: &str = "ENSSIMG";
const RESPONDING: f64 = 0.05;
const EFFECT_SD: f64 = 1.5;
/// The SD of a gene's log2 abundance between samples.
const BIOLOGICAL_SD: f64 = 0.25;
const SET_SIZE: usize = 25;
const SETS: usize = 20;
/// The log2 fold change of each gene of the first set.
const SET_EFFECT: f64 = 1.0;
/// A transcript's effective length is shorter by this.
const FRAGMENT_LENGTH: f64 = 200.0;

/// A quant.sf for each sample, with a GTF, gene sets, a sheet, the truth and a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for salmon/, genes.gtf, sets.gmt, samples.csv, truth.parquet and config.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// The number of genes
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = value_parser!(u32).range(500..=1_000_000))]
    genes: u32,
    /// The number of samples, half of them treated
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(4..=500))]
    samples: u32,
}

struct Gene {
    id: String,
    /// The log2 of its reads for each kilobase of one transcript.
    abundance: f64,
    effect: f64,
    lengths: Vec<f64>,
}

impl Gene {
    fn draw(number: usize, random: &mut Stream) -> Self {
        let effect = if number < SET_SIZE { SET_EFFECT } else { super::effect(RESPONDING, EFFECT_SD, random) };
        let lengths = (0..1 + number % 3).map(|_| (600.0 + 3000.0 * uniform(random)).round()).collect();
        Self { id: format!("{GENE_PREFIX}{:07}", number + 1), abundance: 6.0 + 2.0 * normal(random), effect, lengths }
    }

    fn transcripts(&self) -> impl Iterator<Item = (String, f64)> {
        self.lengths
            .iter()
            .zip(1..)
            .map(|(&length, number)| (format!("ENSSIMT{}{number}", &self.id[GENE_PREFIX.len()..]), length))
    }
}

impl Stage for Args {
    const NAME: &'static str = "simulate rna-seq";
    const EXAMPLE: &'static str = "bunhill simulate rna-seq -o trial";

    fn run(self, context: &Context) -> Result<()> {
        let mut random = stream(context.seed, 0);
        let genes: Vec<Gene> = (0..self.genes as usize).map(|number| Gene::draw(number, &mut random)).collect();
        let group = |sample: u32| if sample % 2 == 1 { "control" } else { "treated" };
        let mut files = vec![
            Partial::write(&self.output.join("genes.gtf"), |file| write_gtf(file, &genes))?,
            Partial::write(&self.output.join("sets.gmt"), write_sets)?,
            Partial::write(&self.output.join("samples.csv"), |file| {
                writeln!(file, "sample,group")?;
                (1..=self.samples).try_for_each(|sample| writeln!(file, "sample{sample},{}", group(sample)))
            })?,
        ];
        for sample in 1..=self.samples {
            let path = self.output.join(format!("salmon/sample{sample}/quant.sf"));
            let mut random = stream(context.seed, sample.into());
            files.push(Partial::write(&path, |file| {
                write_quant(file, &genes, group(sample) == "treated", &mut random)
            })?);
        }
        let mut truth = Frame::default();
        truth.put_text(columns::FEATURE, genes.iter().map(|gene| &gene.id));
        truth.put_numbers("effect", genes.iter().map(|gene| gene.effect));
        files.extend(super::truth_and_config(
            &self.output,
            &truth,
            include_str!("../../../../configs/rna-seq.yaml"),
            context,
        )?);
        Ok(commit(files)?)
    }
}

fn symbol(gene: usize) -> String {
    format!("GENE{}", gene + 1)
}

fn write_gtf(file: &mut dyn Write, genes: &[Gene]) -> io::Result<()> {
    for (number, gene) in genes.iter().enumerate() {
        let start = 10_000 * number + 1;
        for (transcript, length) in gene.transcripts() {
            let place = format!("1\tsimulated\ttranscript\t{start}\t{}\t.\t+\t.", start + length as usize - 1);
            let (id, symbol) = (&gene.id, symbol(number));
            writeln!(file, "{place}\tgene_id \"{id}\"; transcript_id \"{transcript}\"; gene_name \"{symbol}\";")?;
        }
    }
    Ok(())
}

fn write_sets(file: &mut dyn Write) -> io::Result<()> {
    (0..SETS).try_for_each(|set| {
        let members: Vec<String> = (set * SET_SIZE..(set + 1) * SET_SIZE).map(symbol).collect();
        writeln!(file, "PATHWAY_{}\tsimulated\t{}", set + 1, members.join("\t"))
    })
}

fn write_quant(file: &mut dyn Write, genes: &[Gene], is_treated: bool, random: &mut Stream) -> io::Result<()> {
    let depth = 0.3 * normal(random);
    let mut rows = Vec::new();
    for gene in genes {
        let effect = if is_treated { gene.effect } else { 0.0 };
        let per_kilobase = (gene.abundance + depth + effect + BIOLOGICAL_SD * normal(random)).exp2();
        for (transcript, length) in gene.transcripts() {
            let effective = length - FRAGMENT_LENGTH;
            rows.push((transcript, length, effective, super::reads(per_kilobase * effective / 1000.0, random)));
        }
    }
    let total_rate: f64 = rows.iter().map(|(_, _, effective, reads)| reads / effective).sum();
    writeln!(file, "Name\tLength\tEffectiveLength\tTPM\tNumReads")?;
    rows.iter().try_for_each(|(transcript, length, effective, reads)| {
        let tpm = 1e6 * reads / effective / total_rate;
        writeln!(file, "{transcript}.1\t{length}\t{effective:.3}\t{tpm:.6}\t{reads:.3}")
    })
}
