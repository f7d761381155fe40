//! Shrinks each feature's variance towards a prior fitted to all of them, and tests the effects.

mod declaration;
mod gather;
mod log_odds;
mod moderate;

use std::path::PathBuf;

use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::summary::{median, observed};
use bunhill_stats::variance_prior::{Shape, VariancePrior};
use bunhill_tables::{Kind, TableWriter, commit};
use gather::Effects;
use serde_json::json;

/// Shrink variances towards an empirical Bayes prior; give moderated t, intervals and q-values
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The effects from `contrast`: one table, or every shard in any order
    #[arg(short, long, value_name = "EFFECTS", num_args = 1.., required = true)]
    input: Vec<PathBuf>,
    /// The table of tests
    #[arg(short, long, value_name = "TESTS")]
    output: Output,
    /// The prior variance [default: trend, or constant after voom]
    #[arg(long, value_enum)]
    prior: Option<Prior>,
    /// Keep outlying variances out of the prior, and shrink them less
    #[arg(long)]
    robust: bool,
    /// Test whether each effect is larger than this, in log2 units
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = values::non_negative)]
    min_effect: f64,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Prior {
    /// Follows the abundance, by a smooth of the log variances
    Trend,
    /// The same for every feature
    Constant,
    /// Follows the abundance, by a robust smooth of the SDs
    Smooth,
}

impl Stage for Args {
    const NAME: &'static str = "shrink-variance";
    const EXAMPLE: &'static str = "bunhill shrink-variance -i effects.parquet -o tests.parquet\n\
        bunhill shrink-variance -i shard-*.parquet --robust -o tests.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let effects = Effects::open(&self.input, context)?;
        let after_voom = effects.metadata.step("contrast").is_some_and(|step| step.fitted["voom"] == true);
        let choice = self.prior.unwrap_or(if after_voom { Prior::Constant } else { Prior::Trend });
        let shape = match choice {
            Prior::Trend => Shape::Trend,
            Prior::Constant => Shape::Constant,
            Prior::Smooth => Shape::Smooth,
        };
        let (mut writer, mut summaries, mut has_estimates) = (TableWriter::create(&self.output)?, Vec::new(), false);
        let mut last: Option<([Vec<f64>; 3], VariancePrior)> = None;
        for name in effects.contrasts() {
            let mut frame = effects.read(name)?;
            let variances = frame.numbers("sigma")?.iter().map(|sigma| sigma * sigma).collect();
            let sample = [variances, frame.numbers("df_residual")?, frame.numbers("abundance")?];
            // The contrasts of one model have the same variances, and so the same prior.
            let same = |known: &[Vec<f64>; 3]| {
                known
                    .iter()
                    .flatten()
                    .map(|value| value.to_bits())
                    .eq(sample.iter().flatten().map(|value| value.to_bits()))
            };
            let (sample, prior) = match last.take().filter(|(known, _)| same(known)) {
                Some(known) => known,
                None => match VariancePrior::fit(&sample[0], &sample[1], &sample[2], shape, self.robust) {
                    Some(prior) => (sample, prior),
                    None => refuse!(
                        at = self.input[0],
                        "no feature of '{name}' has a residual variance",
                        "the design needs replicates that differ"
                    ),
                },
            };
            let sigma_prior = median(&mut observed(&prior.variance)).sqrt();
            let is_estimated = moderate::add_tests(&mut frame, &sample[0], &sample[1], &prior, self.min_effect)?;
            if !is_estimated && context.given("min-effect") {
                tracing::warn!(
                    "{name}: --min-effect does not apply to an F test, which asks whether there is any effect"
                );
            }
            has_estimates |= is_estimated;
            let found = frame.numbers("q_value")?.iter().filter(|&&q| q <= 0.05).count();
            tracing::info!(
                "{name}: prior SD {sigma_prior:.3} on {:.1} degrees of freedom; {found} features have q <= 0.05",
                prior.common_df
            );
            summaries.push(json!({ "contrast": name, "df_prior": prior.common_df, "sigma_prior": sigma_prior, "delta": prior.multiple }));
            writer.write(&frame)?;
            last = Some((sample, prior));
        }
        if !has_estimates {
            context.reject(&["min-effect"], "on F tests")?;
        }
        let mut step = context.step(json!({ "prior": choice, "contrasts": summaries }));
        step.settings.insert("prior".into(), json!(choice));
        Ok(commit([writer.finish(&effects.metadata.then(Kind::Tests, step))?])?)
    }
}
