//! `bunhill plan`: from a config to the commands that carry it out. `run` and every workflow follow it.

mod analyses;
mod checks;
mod input;
mod make;
mod planner;
mod preparation;
mod route;
mod step;
mod strata;

use std::path::{Path, PathBuf};

use bunhill_stage::shards::Shard;
use bunhill_stage::{Context, Output, Result, Stage, same_file};
use planner::Planner;
use serde::Serialize;
use step::Step;

use crate::config::Config;
use crate::process::print;
use crate::stages::STAGES;

/// The table of a run's first analysis.
const RESULTS: &str = "results.parquet";

/// Check a config and its sheet, and print the route and the steps as JSON
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The YAML config
    #[arg(value_name = "CONFIG")]
    file: PathBuf,
    /// The folder that the steps would write to
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    output: Output,
    /// Print the steps as rules for GNU make instead
    #[arg(long)]
    make: bool,
}

impl Stage for Args {
    const NAME: &'static str = "plan";
    const EXAMPLE: &'static str = "bunhill plan analysis.yaml";

    fn run(self, context: &Context) -> Result<()> {
        let config = Config::read(&self.file)?;
        let plan = Plan::new(&config, &self.output, Jobs::Separate, context)?;
        checks::figures_have_their_own_folder(&plan.steps, &self.file)?;
        if self.make {
            return print(make::rules(&plan, &self.output)?);
        }
        print(serde_json::to_string_pretty(&plan).map_err(|error| config.error(error))?)
    }
}

/// Where a plan's steps will run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Jobs {
    /// In one process, whose threads share out the work, so there are no shards.
    Together,
    /// As an engine's jobs.
    Separate,
}

#[derive(Debug, Serialize)]
pub(crate) struct Plan {
    /// Of Bunhill, so that an engine reruns the steps after an upgrade.
    version: &'static str,
    /// `upper`, `lower`, `mixed` if strata differ, or the stage of another kind of analysis.
    route: &'static str,
    pub(crate) reason: String,
    pub(crate) results: PathBuf,
    pub(crate) workbook: PathBuf,
    pub(crate) report: PathBuf,
    pub(crate) steps: Vec<Step>,
}

impl Plan {
    pub(crate) fn new(config: &Config, folder: &Path, jobs: Jobs, context: &Context) -> Result<Self> {
        let shards = config.value("shards").unwrap_or("1").parse().ok();
        let shards = shards.filter(|count| (1..=Shard::MOST).contains(count));
        let shards =
            shards.ok_or_else(|| config.error(format!("'shards' must be a whole number from 1 to {}", Shard::MOST)))?;
        let seed = context.given("seed").then(|| context.seed.to_string());
        let mut planner = Planner::new(config, folder, if jobs == Jobs::Separate { shards } else { 1 }, seed);
        let analyses = analyses::Analyses::of(config, shards)?;

        let mut whole = input::first_branch(&planner, analyses.input)?;
        planner.prepare_samples(&mut whole)?;
        let (route, reason) = match config.value("by") {
            Some(column) => strata::analyse(&mut planner, &analyses, &mut whole, column)?,
            None => {
                let route = analyses.route(&planner, &whole)?;
                analyses.add(&mut planner, &mut whole, route.as_ref())?;
                analyses.describe(route.as_ref())
            }
        };
        planner.finish(&whole)?;
        checks::every_setting_applies(config, &planner.applied, &reason)?;
        checks::files_exist_and_survive(config, &planner.steps)?;
        Ok(Self {
            version: env!("CARGO_PKG_VERSION"),
            route,
            reason,
            results: folder.join(RESULTS),
            workbook: folder.join("results.xlsx"),
            report: folder.join("report.html"),
            steps: planner.steps,
        })
    }

    /// The tables in `folder` that another plan would have written.
    pub(crate) fn leftovers(&self, folder: &Path) -> Vec<PathBuf> {
        let declarations = STAGES.iter().filter_map(|stage| Some(stage.declared?.declaration));
        let further = declarations.clone().flat_map(|declaration| declaration.further_tables);
        let names = declarations.map(|declaration| declaration.file.to_owned());
        let names = names.chain(further.map(|table| format!("{table}.parquet")));
        let strata = folder.join(strata::FOLDER).read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = names.map(|name| folder.join(name)).collect();
        paths.extend(strata.map(|stratum| stratum.path().join(RESULTS)));
        let files = || self.steps.iter().flat_map(Step::files);
        paths.retain(|path| path.exists() && !files().any(|file| same_file(&file.path, path)));
        paths.sort();
        paths.dedup();
        paths
    }
}
