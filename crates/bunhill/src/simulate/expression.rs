//! A two-group expression experiment.
//!
//! On the log2 scale, a value is its feature's abundance, plus its effect if the sample is treated, plus heavy-tailed
//! batch effects, plus noise whose variance is drawn from the prior that `shrink-variance` fits.

use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::random::{Stream, normal, stream, uniform};
use bunhill_tables::{Frame, Kind, MatrixWriter, Metadata, Partial, Scale, commit, write_table};
use clap::builder::{PossibleValuesParser, TypedValueParser};

const MOST_VALUES: usize = 20_000_000_000;
const MOST_FEATURES: usize = 50_000_000;
const MOST_SAMPLES: usize = 100_000;
/// Features are drawn in runs of this many, each from its own streams.
const RUN: usize = 1024;
const PRIOR_DF: usize = 6;
/// In log2 units. A proportion's log odds are its distance from this.
const MEAN_ABUNDANCE: f64 = 7.0;

/// An expression matrix, with its sheet, its truth and a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for matrix.parquet, samples.tsv, truth.parquet and config.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// The number of features
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = values::count)]
    features: usize,
    /// The number of samples, half of them treated
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = values::count)]
    samples: usize,
    /// The scale of the values
    #[arg(long, default_value = "log2", value_parser = scale_parser())]
    scale: Scale,
    /// The share of features that respond
    #[arg(long, value_name = "SHARE", default_value_t = 0.05, value_parser = values::non_negative)]
    responding: f64,
    /// The SD of their effects, in log2 units
    #[arg(long, value_name = "X", default_value_t = 1.5, value_parser = values::non_negative)]
    effect_sd: f64,
    /// The number of batches
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = values::count)]
    batches: usize,
    /// Give each batch one group, in place of both
    #[arg(long)]
    confounded: bool,
    /// The scale of batch effects, in log2 units
    #[arg(long, value_name = "X", default_value_t = 0.2, value_parser = values::non_negative)]
    batch_sd: f64,
    /// The correlation of a donor's two samples
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = values::non_negative)]
    correlation: f64,
    /// The share of values that are missing
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = values::non_negative)]
    missing: f64,
}

struct Truth {
    abundance: f64,
    sigma: f64,
    effect: f64,
}

/// The root of a chi-square over its degrees of freedom.
fn chi(df: usize, stream: &mut Stream) -> f64 {
    ((0..df).map(|_| normal(stream).powi(2)).sum::<f64>() / df as f64).sqrt()
}

fn scale_parser() -> impl TypedValueParser<Value = Scale> {
    PossibleValuesParser::new(["intensity", "counts", "proportion", "log2"])
        .try_map(|name| serde_json::from_value(name.into()))
}

impl Stage for Args {
    const NAME: &'static str = "simulate expression";
    const EXAMPLE: &'static str = "bunhill simulate expression --scale counts --batches 3 -o trial\n\
        bunhill simulate expression --confounded -o trial";

    fn run(mut self, context: &Context) -> Result<()> {
        self.batches = self.batches.max(1 + usize::from(self.confounded));
        if self.features > MOST_FEATURES || self.samples > MOST_SAMPLES || self.features * self.samples > MOST_VALUES {
            refuse!("the limits are {MOST_FEATURES} features, {MOST_SAMPLES} samples and {MOST_VALUES} values");
        } else if self.samples < 2 * self.batches || self.responding.max(self.missing).max(self.correlation) > 1.0 {
            refuse!(
                "--samples must be at least twice --batches, and --responding, --missing and --correlation at most 1"
            );
        }
        let mut random = stream(context.seed, 0);
        let truth: Vec<Truth> = (0..self.features).map(|_| self.draw_truth(&mut random)).collect();
        let mut features = Frame::default();
        features.put_text("feature", (1..=self.features).map(|number| format!("gene{number}")));
        let names: Vec<String> = (1..=self.samples).map(|number| format!("sample{number}")).collect();
        let mut writer = MatrixWriter::create(&self.output.join("matrix.parquet"), &names)?;
        writer.write_with(&features, |sample, start, values| {
            let runs = (start / RUN..).flat_map(|run| {
                self.draw_run(&truth[run * RUN..self.features.min((run + 1) * RUN)], run, sample, context.seed)
            });
            values.iter_mut().zip(runs.skip(start % RUN)).for_each(|(value, drawn)| *value = drawn);
        })?;
        let metadata = |kind| Metadata { scale: Some(self.scale), ..Metadata::new(kind) }.then(kind, context.step(()));

        features
            .put_numbers("effect", truth.iter().map(|truth| truth.effect))
            .put_numbers("sigma", truth.iter().map(|truth| truth.sigma));
        let sheet = Partial::write(&self.output.join("samples.tsv"), |file| {
            writeln!(file, "sample\tgroup\tbatch\tdonor\tage")?;
            names.iter().enumerate().try_for_each(|(sample, name)| {
                let (group, age) = (["control", "treated"][sample % 2], 20.0 + 60.0 * uniform(&mut random));
                writeln!(file, "{name}\t{group}\tbatch{}\tdonor{}\t{age:.2}", self.batch(sample) + 1, sample / 2 + 1)
            })
        })?;
        let batch = if self.batches > 1 { "batch: batch\n" } else { "" };
        let config = format!(
            "input: matrix.parquet\nsamples: samples.tsv\n{batch}contrast: {{variable: group, reference: control, target: treated}}\n"
        );
        Ok(commit([
            writer.finish(&metadata(Kind::Matrix))?,
            write_table(&self.output.join("truth.parquet"), &features, &metadata(Kind::Truth))?,
            sheet,
            Partial::write(&self.output.join("config.yaml"), |file| file.write_all(config.as_bytes()))?,
        ])?)
    }
}

impl Args {
    /// Odd samples are treated.
    fn batch(&self, sample: usize) -> usize {
        let (pair, group) = (sample / 2, sample % 2);
        if self.confounded { 2 * (pair % (self.batches - group).div_ceil(2)) + group } else { pair % self.batches }
    }

    fn draw_truth(&self, random: &mut Stream) -> Truth {
        let abundance = MEAN_ABUNDANCE + 2.0 * normal(random);
        let sigma = (0.15 + 0.25 / (1.0 + (abundance - 6.0).exp2())) / chi(PRIOR_DF, random);
        Truth { abundance, sigma, effect: super::effect(self.responding, self.effect_sd, random) }
    }

    /// One sample's values for a run of features. Samples of one batch or donor draw its effects from the same stream.
    fn draw_run(&self, truth: &[Truth], run: usize, sample: usize, seed: u64) -> Vec<f64> {
        let of = |kind: u64, item: usize, run: usize| stream(seed, kind << 60 | (item as u64) << 32 | run as u64);
        let (mut own, mut batch, mut donor) =
            (of(1, sample, run), of(2, self.batch(sample), run), of(3, sample / 2, run));
        let gain = (0.3 * normal(&mut of(4, sample, 0))).exp();
        let draw = |truth: &Truth| {
            let mut log = truth.abundance
                + truth.effect * (sample % 2) as f64
                + truth.sigma * (1.0 - self.correlation).sqrt() * normal(&mut own);
            if self.batches > 1 {
                // A t on 4 degrees of freedom.
                log += self.batch_sd * normal(&mut batch)
                    / (-0.5 * ((1.0 - uniform(&mut batch)) * (1.0 - uniform(&mut batch))).ln()).sqrt();
            }
            if self.correlation > 0.0 {
                log += truth.sigma * self.correlation.sqrt() * normal(&mut donor);
            }
            let value = match self.scale {
                Scale::Log2 => log,
                Scale::Counts => super::reads(gain * (log - 1.0).min(30.0).exp2(), &mut own),
                Scale::Proportion => 1.0 / (1.0 + (MEAN_ABUNDANCE - log).exp2()),
                _ => gain * (log.exp2() + 30.0 + 15.0 * normal(&mut own)),
            };
            if self.missing > 0.0 && uniform(&mut own) < self.missing { f64::NAN } else { value }
        };
        truth.iter().map(draw).collect()
    }
}
