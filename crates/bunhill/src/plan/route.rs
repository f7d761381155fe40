//! Chooses between the linear model and the sampler, from the design alone.

use bunhill_design::Error::Confounded;
use bunhill_design::Sheet;
use bunhill_stage::{Error, Result, Stage};
use clap::FromArgMatches;

use super::planner::{Branch, Planner};
use super::step::Draft;
use crate::config::Config;
use crate::process::Entry;

const LINEAR_MODEL: &str = bunhill_contrast::Args::NAME;
const SAMPLER: &str = bunhill_batch_unconfound::Args::NAME;
/// The switch by which a stage beside the route goes ahead, and calls nothing, where the design is confounded.
const ALLOW_CONFOUNDED: &str = "allow-confounded";

pub(super) struct Route {
    /// On the lower route, the column of batches.
    lower: Option<String>,
    pub(super) reason: String,
}

/// The route that the config itself asks for.
#[derive(Clone, Copy, PartialEq)]
enum Asked {
    Either,
    Upper,
    Lower,
}

impl Asked {
    fn by(config: &Config) -> Result<Self> {
        if !config.has(LINEAR_MODEL) && !config.has(SAMPLER) {
            let example = "as in 'contrast: {variable: group, reference: control, target: treated}'";
            return Err(config.error(format!("say what to compare, {example}")));
        }
        match config.value("route").unwrap_or("auto") {
            "auto" if config.has(LINEAR_MODEL) => Ok(Self::Either),
            "upper" | LINEAR_MODEL => Ok(Self::Upper),
            "auto" | "lower" | SAMPLER => Ok(Self::Lower),
            other => {
                Err(config.error(format!("'route' is '{other}'")).remedy("the choices are 'auto', 'upper' and 'lower'"))
            }
        }
    }
}

/// The branch's sheet, which any route needs.
pub(super) fn sheet<'a>(config: &Config, branch: &'a Branch) -> Result<&'a Sheet> {
    branch.outlook.sheet.as_ref().ok_or_else(|| {
        config.error("'samples' is missing").remedy(
            "name the sample sheet, which `bunhill import --samples-output` can start, \
             or the input again if it is a GEO or GCT 1.3 file",
        )
    })
}

/// The linear model's flags, as a branch would have them.
pub(super) fn linear_model(planner: &Planner, branch: &Branch) -> Result<bunhill_contrast::Args> {
    let draft = planner.draft(crate::entry(LINEAR_MODEL)?, branch)?.output("output", super::RESULTS);
    Ok(bunhill_contrast::Args::from_arg_matches(&draft.build()?.1)?)
}

impl Route {
    pub(super) fn choose(planner: &Planner, branch: &Branch) -> Result<Self> {
        let config = planner.config;
        let (sheet, asked) = (sheet(config, branch)?, Asked::by(config)?);
        let batch = config.batch().or(sheet.name("batch").ok()).map(String::from);
        let is_batch = |factor: &Option<String>| {
            factor.as_ref().zip(batch.as_ref()).is_some_and(|(factor, batch)| factor.eq_ignore_ascii_case(batch))
        };
        let checked =
            if config.has(LINEAR_MODEL) { linear_model(planner, branch)?.check_design(sheet) } else { Ok(()) };
        match checked {
            Err(Error::Design(ref error @ Confounded { ref factor, .. })) if is_batch(factor) => match asked {
                Asked::Upper => Err(config.error(error).remedy("remove 'route' to let batch-unconfound take it")),
                _ => Ok(Self { lower: batch, reason: format!("{error}, so batch-unconfound takes it") }),
            },
            Err(Error::Design(error @ Confounded { factor: Some(_), .. })) => {
                let remedy = "take that column out of the formula, and name it as 'batch' if it marks batches, \
                              or write (1|COLUMN) if it marks subjects";
                Err(config.error(error).remedy(remedy))
            }
            Err(error) => Err(error),
            Ok(()) if asked != Asked::Lower => {
                let covariate = config.batch().map(|batch| format!(", with '{batch}' as a covariate"));
                let reason =
                    format!("every contrast can be estimated by the linear model{}", covariate.unwrap_or_default());
                Ok(Self { lower: None, reason })
            }
            Ok(()) if batch.is_none() => {
                Err(config.error("the lower route needs 'batch', the sheet's column of batches"))
            }
            Ok(()) => Ok(Self { lower: batch, reason: "the config asks for batch-unconfound".into() }),
        }
    }

    pub(super) fn name(&self) -> &'static str {
        if self.lower.is_some() { "lower" } else { "upper" }
    }

    /// The stage that makes the calls.
    pub(super) fn last_stage(&self) -> Result<&'static Entry> {
        crate::entry(if self.lower.is_some() { SAMPLER } else { bunhill_threshold::Args::NAME })
    }

    /// On the lower route, tells a step of the batches, even if only the sheet names them.
    pub(super) fn adapt<'a>(&self, mut draft: Draft<'a>) -> Draft<'a> {
        if self.lower.is_some() && draft.takes(ALLOW_CONFOUNDED) {
            draft = draft.switch(ALLOW_CONFOUNDED);
        }
        if draft.takes("batch") { draft.flag("batch", &self.lower) } else { draft }
    }
}
