//! Chooses between the linear model and the sampler, from the design alone.

use bunhill_design::Error::Confounded;
use bunhill_stage::{Error, Result, read_sheet};

use super::Steps;
use crate::config::Config;

/// The flags of `contrast` that `batch-unconfound` has no counterpart of.
const UPPER_ONLY: [&str; 4] = ["test", "spots", "sample-weights", "ignore-batch"];

pub(super) struct Route {
    pub(super) lower: bool,
    /// The column that the route's stage must allow for.
    pub(super) batch: Option<String>,
    pub(super) reason: String,
}

impl Route {
    pub(super) fn choose(steps: &mut Steps, config: &Config) -> Result<Self> {
        let sheet = read_sheet(steps.sheet().ok_or_else(|| {
            config.error("'samples' is missing").remedy(
                "name the sample sheet, which `bunhill import --samples-output` can start, \
                 or the input again if it is a GEO or GCT 1.3 file",
            )
        })?)?;
        let setting = |stage: &str, key: &str| {
            config
                .section(stage)
                .into_iter()
                .find(|(known, _)| known == key)
                .and_then(|(_, value)| value.text().map(String::from))
        };
        let named = config
            .value("batch")
            .map(String::from)
            .or(setting("contrast", "batch"))
            .or(setting("batch-unconfound", "batch"));
        let batch = named.clone().or(sheet.name("batch").ok().map(String::from));
        let forced = match config.value("route").unwrap_or("auto") {
            "auto" => (!config.has("contrast") && config.has("batch-unconfound")).then_some(true),
            "upper" | "contrast" => Some(false),
            "lower" | "batch-unconfound" => Some(true),
            other => {
                return Err(config
                    .error(format!("'route' is '{other}'"))
                    .remedy("the choices are 'auto', 'upper' and 'lower'"));
            }
        };
        if !config.has("contrast") && !config.has("batch-unconfound") {
            return Err(config.error(
                "say what to compare, as in 'contrast: {variable: group, reference: control, target: treated}'",
            ));
        }

        let mut step = steps.add("contrast").output("output", super::RESULTS);
        step = step.flag("batch", named.as_deref());
        let checked = match step.parsed::<bunhill_contrast::Args>() {
            Ok(contrast) if config.has("contrast") => contrast.check_design(&sheet),
            other => other.map(drop),
        };
        let route = match (checked, forced) {
            (Err(Error::Design(error @ Confounded { .. })), None | Some(true))
                if is_batch(&error, batch.as_deref()) =>
            {
                Self { lower: true, batch, reason: format!("{error}, so batch-unconfound takes it") }
            }
            (Err(Error::Design(error @ Confounded { .. })), Some(false)) => {
                return Err(config.error(&error).remedy("remove 'route' to let batch-unconfound take it"));
            }
            (Err(Error::Design(error @ Confounded { factor: Some(_), .. })), _) => {
                let way_out = "take that column out of the formula and, if it marks batches, name it as 'batch'";
                return Err(config.error(&error).remedy(way_out));
            }
            (Err(error), _) => return Err(error),
            (Ok(()), Some(true)) if batch.is_none() => {
                return Err(config.error("the lower route needs 'batch', the sheet's column of batches"));
            }
            (Ok(()), Some(true)) => Self { lower: true, batch, reason: "the config asks for batch-unconfound".into() },
            (Ok(()), _) => {
                let covariate =
                    named.as_ref().map(|batch| format!(", with '{batch}' as a covariate")).unwrap_or_default();
                Self {
                    lower: false,
                    batch: named,
                    reason: format!("every contrast can be estimated by the linear model{covariate}"),
                }
            }
        };
        route.check_unused(config).map(|()| route)
    }

    /// A change to the model that this route cannot make is an error. Tuning for the other route is only noted,
    /// since a config may be written before the design is known.
    fn check_unused(&self, config: &Config) -> Result<()> {
        let keys = |stage: &'static str| {
            let is_off = |text: &str| ["false", "no", ""].contains(&text.to_lowercase().as_str());
            let in_effect =
                config.section(stage).into_iter().filter(move |(_, value)| !value.text().is_some_and(is_off));
            in_effect.map(move |(key, _)| (stage, key))
        };
        let changes_answer = |(stage, key): &(&str, String)| {
            UPPER_ONLY.contains(&key.as_str()) || (*stage, key.as_str()) == ("shrink-variance", "min-effect")
        };
        let unused: Vec<(&str, String)> = match self.lower {
            true => keys("contrast")
                .filter(changes_answer)
                .chain(keys("shrink-variance"))
                .chain(keys("threshold").filter(|(_, key)| key != "fdr"))
                .collect(),
            false => keys("batch-unconfound").filter(|(_, key)| key != "batch").collect(),
        };
        for setting @ (stage, key) in &unused {
            let message = format!("'{key}' under '{stage}' has no effect, because {}", self.reason);
            if changes_answer(setting)
                || !self.lower && !["chains", "iterations", "burn-in", "controls"].contains(&key.as_str())
            {
                return Err(config.error(&message).remedy("remove it, or set 'route'"));
            }
            tracing::warn!("{message}");
        }
        Ok(())
    }
}

fn is_batch(error: &bunhill_design::Error, batch: Option<&str>) -> bool {
    matches!((error, batch), (Confounded { factor: Some(factor), .. }, Some(batch)) if factor.eq_ignore_ascii_case(batch))
}
