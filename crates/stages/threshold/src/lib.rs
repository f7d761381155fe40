//! Empirical Bayes thresholding: posterior medians and probabilities, and the calls.

mod declaration;
mod estimates;
mod posterior;
mod prior;

use std::path::PathBuf;

use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::distributions::normal;
use bunhill_stats::fdr::q_values;
use bunhill_tables::{Frame, Kind, Metadata, TableWriter, commit};
use estimates::{Columns, Estimates};
use posterior::Summary;
use prior::Prior;
use serde_json::{Value, json};

/// Give each effect a posterior under a fitted sparse prior, and call those that respond
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The tests from `shrink-variance`, or another tool's table of estimates
    #[arg(short, long, value_name = "TESTS")]
    input: PathBuf,
    /// The table of calls
    #[arg(short, long, value_name = "CALLS")]
    output: Output,
    /// The largest q-value of a call
    #[arg(long, default_value_t = 0.05, value_parser = values::probability)]
    fdr: f64,
    /// What makes a call
    #[arg(long, value_enum, default_value = "fdr")]
    rule: Rule,
    /// The prior probability of a response [default: fitted]
    #[arg(long, value_name = "W", value_parser = values::probability)]
    weight: Option<f64>,
    /// The Laplace rate of responses, per standard error, up to 3 [default: fitted between 0.04 and 0.5]
    #[arg(long, value_name = "A", value_parser = values::positive)]
    slab_rate: Option<f64>,
    /// The noise of an estimate
    #[arg(long, value_enum, default_value = "se")]
    noise: Noise,
    /// The column of estimates [default: estimate, log2FoldChange or logFC]
    #[arg(long, value_name = "COL")]
    estimate_column: Option<String>,
    /// The column of standard errors [default: se or lfcSE; without one, 1.4826 median |estimate|]
    #[arg(long, value_name = "COL")]
    se_column: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Rule {
    /// A non-zero posterior median, and a q-value within --fdr
    Fdr,
    /// A non-zero posterior median
    Median,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Noise {
    /// Its own standard error
    Se,
    /// One standard error for all features
    Pooled,
}

impl Stage for Args {
    const NAME: &'static str = "threshold";
    const EXAMPLE: &'static str = "bunhill threshold -i tests.parquet -o calls.parquet\n\
        bunhill threshold -i deseq2.csv --estimate-column log2FoldChange --se-column lfcSE -o calls.parquet";

    fn run(self, context: &Context) -> Result<()> {
        if self.slab_rate.is_some_and(|rate| !(1e-6..=3.0).contains(&rate)) {
            refuse!("--slab-rate must be between 1e-6 and 3", "above that, a response cannot be told from noise");
        }
        let table = bunhill_formats::open_table(&self.input)?;
        let metadata = table.metadata.clone().unwrap_or(Metadata::new(Kind::Tests));
        self.check_kind(metadata.kind, context)?;
        let (columns, names) = (Columns::find(&table, &self)?, table.names());
        if self.rule == Rule::Median && !names.contains(&"df_numerator") {
            context.reject(&["fdr"], "with --rule median")?;
        }
        let chip_variance = metadata.step("contrast").and_then(|step| step.fitted["chip_mean_variance"].as_f64());
        let groups = match names.contains(&"contrast") {
            true => table.groups("contrast")?,
            false => {
                vec![bunhill_tables::Group { name: "effect".into(), rows: std::iter::once(0..table.rows()).collect() }]
            }
        };
        let (mut writer, mut summaries) = (TableWriter::create(&self.output)?, Vec::new());
        for group in &groups {
            let mut frame = table.read_group(&names, group)?;
            let estimates = columns.read(&mut frame, &group.name, self.noise, chip_variance)?;
            summaries.push(self.add_calls(&mut frame, &group.name, &estimates)?);
            writer.write(&frame)?;
        }
        let step = context.step(json!({ "contrasts": summaries }));
        Ok(commit([writer.finish(&metadata.then(Kind::Calls, step))?])?)
    }
}

impl Args {
    fn check_kind(&self, kind: Kind, context: &Context) -> Result<()> {
        let path = self.input.display();
        match kind {
            Kind::Tests => Ok(()),
            Kind::Effects => {
                let command = context.instead("shrink-variance", &["input"], &["--output", "tests.parquet"]);
                refuse!("{path}: these effects have no standard errors yet", "run first:\n  {command}")
            }
            Kind::Calls => refuse!(
                "{path}: these are calls already",
                "for others, run `bunhill threshold` on the tests, or `bunhill batch-unconfound` on the matrix, again"
            ),
            _ => refuse!(
                "{path}: this is a {kind} table, and tests are needed",
                "`bunhill contrast`, then `bunhill shrink-variance`, make them"
            ),
        }
    }

    /// Adds the posterior columns and the calls to one contrast's rows, and returns what was fitted.
    fn add_calls(&self, frame: &mut Frame, name: &str, estimates: &Estimates) -> Result<Value> {
        let scores = estimates.scores();
        let prior = Prior::fit(&scores, self.weight, self.slab_rate);
        let summaries = posterior::summarise(estimates, &scores, prior);
        if !frame.has("q_value") {
            if !frame.has("p_value") {
                frame.put_numbers("p_value", scores.iter().map(|&score| 2.0 * normal::upper_tail(score)));
            }
            frame.put_numbers("q_value", q_values(&frame.numbers("p_value")?));
        }
        let (q_values, df_numerator, term_factors) = (
            frame.numbers("q_value")?,
            frame.numbers_or_missing("df_numerator")?,
            frame.numbers_or_missing("log10_bayes_factor")?,
        );
        let is_term = |row: usize| df_numerator[row] > 0.0;
        let call = |row: usize| match is_term(row) {
            true => q_values[row] <= self.fdr,
            false => summaries[row].median.abs() > 0.0 && (self.rule == Rule::Median || q_values[row] <= self.fdr),
        };
        let called: Vec<bool> = (0..scores.len()).map(call).collect();
        let count =
            |sign: f64| (0..scores.len()).filter(|&row| called[row] && estimates.value[row] * sign > 0.0).count();
        let (total, up, down) = (called.iter().filter(|&&called| called).count(), count(1.0), count(-1.0));
        match prior {
            Some(Prior { weight, rate }) => tracing::info!(
                "{name}: {total} features called, {up} up and {down} down (weight {weight:.3}, slab rate {rate:.3})"
            ),
            None => tracing::info!("{name}: {total} features called"),
        }
        if prior.is_some_and(|prior| prior.weight > 0.9) && self.weight.is_none() {
            tracing::warn!(
                "{name}: the fit gives nearly every feature some effect, so prob_nonzero is high for all; judge by lfsr or q_value"
            );
        }
        let column = |field: fn(&Summary) -> f64| summaries.iter().map(field);
        let bayes_factor =
            |row: usize| if is_term(row) { term_factors[row] } else { summaries[row].log10_bayes_factor };
        frame
            .put_numbers("posterior_median", column(|summary| summary.median))
            .put_numbers("posterior_mean", column(|summary| summary.mean))
            .put_numbers("posterior_sd", column(|summary| summary.sd))
            .put_numbers("credible_low", column(|summary| summary.interval[0]))
            .put_numbers("credible_high", column(|summary| summary.interval[1]))
            .put_numbers("prob_nonzero", column(|summary| summary.prob_nonzero))
            .put_numbers("lfsr", column(|summary| summary.lfsr))
            .put_numbers("log10_bayes_factor", (0..scores.len()).map(bayes_factor))
            .put_flags("called", called);
        Ok(json!({
            "contrast": name,
            "weight": prior.map(|prior| prior.weight),
            "slab_rate": prior.map(|prior| prior.rate),
            "threshold_score": prior.map(|prior| prior.threshold()),
            "common_se": estimates.common_se,
            "called": total,
            "up": up,
            "down": down,
        }))
    }
}
