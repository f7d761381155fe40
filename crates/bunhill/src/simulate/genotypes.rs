//! A breeding population.
//!
//! Each chromosome of each line is a mosaic of a few founders' chromosomes, so that markers are linked and
//! lines related. Some markers have normal effects on yield, and each line is grown at one of three sites.

use std::path::Path;

use bunhill_formats::genetics::genotypes::{Calls, Marker, marker_frame, plink};
use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::random::{Stream, normal, permutation, stream, uniform};
use bunhill_stats::summary::{mean, variance};
use bunhill_tables::{Frame, Kind, Metadata, Partial, commit, write_table};

const MOST_CALLS: usize = 20_000_000_000;
const MOST_MARKERS: usize = 10_000_000;
const MOST_SAMPLES: usize = 1_000_000;
const FOUNDERS: usize = 16;
/// The mean number of changes of founder along a chromosome.
const CHANGES: f64 = 4.0;
const SITES: [(&str, f64); 3] = [("north", 9.0), ("south", 10.0), ("west", 10.5)];

/// Genotypes of a breeding population, with yields, the truth and a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for genotypes.bed (with .bim and .fam), samples.tsv, truth.parquet, true_effects.parquet and config.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// The number of lines
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = values::count)]
    samples: usize,
    /// The number of markers
    #[arg(long, value_name = "N", default_value_t = 1500, value_parser = values::count)]
    markers: usize,
    /// The number of chromosomes
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = values::count)]
    chromosomes: usize,
    /// The number of markers that have an effect
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = values::count)]
    qtl: usize,
    /// The share of the variance within a site that is genetic
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = values::between(0.0, 1.0))]
    heritability: f64,
    /// The share of lines that have no phenotype
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = values::between(0.0, 1.0))]
    unphenotyped: f64,
    /// The share of calls that are missing
    #[arg(long, value_name = "SHARE", default_value_t = 0.01, value_parser = values::between(0.0, 1.0))]
    missing: f64,
}

/// The founder that a chromosome copy follows, and the share of the chromosome at which it changes.
#[derive(Clone, Copy, Default)]
struct Stretch {
    founder: usize,
    end: f64,
}

impl Stage for Args {
    const NAME: &'static str = "simulate genotypes";
    const EXAMPLE: &'static str = "bunhill simulate genotypes --samples 2000 --markers 20000 -o trial";

    fn run(self, context: &Context) -> Result<()> {
        if self.markers > MOST_MARKERS || self.samples > MOST_SAMPLES || self.markers * self.samples > MOST_CALLS {
            refuse!("the limits are {MOST_MARKERS} markers, {MOST_SAMPLES} samples and {MOST_CALLS} calls");
        } else if self.qtl.max(self.chromosomes) > self.markers || self.samples < 2 {
            refuse!("--markers must be at least --qtl and --chromosomes, and --samples at least 2");
        }
        let mut random = stream(context.seed, 0);
        let mut effects = vec![0.0; self.markers];
        for marker in permutation(self.markers, &mut random).into_iter().take(self.qtl) {
            effects[marker] = normal(&mut random);
        }
        let (markers, calls, mut genetic) = self.draw_population(&effects, &mut random);
        let (centre, scale) = (mean(&genetic), (self.heritability / variance(&genetic).max(1e-12)).sqrt());
        genetic.iter_mut().for_each(|value| *value = (*value - centre) * scale);

        let ids: Vec<String> = (1..=self.samples).map(|number| format!("line{number}")).collect();
        let (mut truth, mut true_effects) = (Frame::default(), marker_frame(&markers));
        truth.put_text("sample", &ids).put_numbers("genetic_value", genetic.iter().copied());
        true_effects.put_numbers("effect", effects.iter().map(|effect| effect * scale));
        let path = |name: &str| Path::join(&self.output, name);
        let metadata = |kind| Metadata::new(kind).then(kind, context.step(()));
        let sheet = Partial::write(&path("samples.tsv"), |file| {
            writeln!(file, "sample\tsite\tyield")?;
            let phenotyped = ((1.0 - self.unphenotyped) * self.samples as f64).round() as usize;
            ids.iter().enumerate().try_for_each(|(line, id)| {
                let (site, level) = SITES[line % SITES.len()];
                let value = level + genetic[line] + (1.0 - self.heritability).sqrt() * normal(&mut random);
                if line < phenotyped {
                    writeln!(file, "{id}\t{site}\t{value:.4}")
                } else {
                    writeln!(file, "{id}\t{site}\tNA")
                }
            })
        })?;
        let config = include_bytes!("../../../../configs/genomic-select.yaml");
        let others = [
            sheet,
            write_table(&path("truth.parquet"), &truth, &metadata(Kind::Truth))?,
            write_table(&path("true_effects.parquet"), &true_effects, &metadata(Kind::Truth))?,
            Partial::write(&path("config.yaml"), |file| file.write_all(config))?,
        ];
        Ok(commit(plink::write(&path("genotypes.bed"), &ids, &markers, &calls)?.into_iter().chain(others))?)
    }
}

impl Args {
    /// The markers, their calls, and each line's sum of effects.
    fn draw_population(&self, effects: &[f64], random: &mut Stream) -> (Vec<Marker>, Calls, Vec<f64>) {
        let (mut markers, mut calls, mut genetic) = (Vec::new(), Calls::new(self.samples, 2), vec![0.0; self.samples]);
        let mut copies = vec![0.0; self.samples];
        for chromosome in 0..self.chromosomes {
            let [first, last] = [chromosome, chromosome + 1].map(|count| count * self.markers / self.chromosomes);
            let mut lines = vec![[Stretch::default(); 2]; self.samples];
            for marker in first..last {
                let (place, frequency) =
                    ((marker - first) as f64 / (last - first) as f64, 0.15 + 0.7 * uniform(random));
                let alleles: [f32; FOUNDERS] =
                    std::array::from_fn(|_| f32::from(u8::from(uniform(random) < frequency)));
                for ((copies, line), genetic) in copies.iter_mut().zip(&mut lines).zip(&mut genetic) {
                    for stretch in line.iter_mut().filter(|stretch| stretch.end <= place) {
                        let founder = (uniform(random) * FOUNDERS as f64) as usize;
                        *stretch = Stretch { founder, end: place - (1.0 - uniform(random)).ln() / CHANGES };
                    }
                    *copies = alleles[line[0].founder] + alleles[line[1].founder];
                    *genetic += effects[marker] * f64::from(*copies);
                    if self.missing > 0.0 && uniform(random) < self.missing {
                        *copies = f32::NAN;
                    }
                }
                calls.push(&copies);
                markers.push(Marker {
                    id: format!("snp{}", marker + 1),
                    chromosome: Some((chromosome + 1).to_string()),
                    position: (place * 1e8).round() + 1.0,
                    effect_allele: Some(["G", "T"][marker % 2].into()),
                    other_allele: Some(["A", "C"][marker % 2].into()),
                });
            }
        }
        (markers, calls, genetic)
    }
}
