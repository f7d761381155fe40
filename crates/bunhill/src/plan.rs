//! `bunhill plan`: from a config to the commands that carry it out. `run` and every workflow follow it.

mod engine;
mod make;
mod route;
mod steps;

use std::path::{Path, PathBuf};

use bunhill_formats::import;
use bunhill_stage::shards::Shard;
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, read_sheet, same_file, scale};
use bunhill_tables::Scale;
use route::Route;
use serde::Serialize;
use steps::{Step, Steps};

use crate::config::Config;
use crate::process::print;

/// The stages that end an analysis of another kind, each with the further tables that a run keeps.
const OTHER_ANALYSES: [(&str, &[&str]); 6] = [
    ("associate", &[]),
    ("classify", &["drivers"]),
    ("genomic-select", &["effects"]),
    ("qtl-scan", &["peaks"]),
    ("evo-distance", &[]),
    ("block-align", &["residues"]),
];
const EXPRESSION_STAGES: [&str; 4] = ["contrast", "shrink-variance", "threshold", "batch-unconfound"];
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
    const CONFIGURABLE: bool = false;

    fn run(self, context: &Context) -> Result<()> {
        let config = Config::read(&self.file)?;
        let shards =
            config.value("shards").unwrap_or("1").parse().ok().filter(|count| (1..=Shard::MOST).contains(count));
        let shards =
            shards.ok_or_else(|| config.error(format!("'shards' must be a whole number from 1 to {}", Shard::MOST)))?;
        let plan = Plan::new(&config, &self.output, shards, context)?;
        engine::check_figures(&plan.steps, &self.file)?;
        if self.make {
            return print(make::rules(&plan, &self.output)?);
        }
        print(serde_json::to_string_pretty(&plan).map_err(|error| config.error(error.to_string()))?)
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Plan {
    /// Of Bunhill, so that an engine reruns the steps after an upgrade.
    version: &'static str,
    /// `upper`, `lower`, or the last stage of another kind of analysis.
    route: &'static str,
    pub(crate) reason: String,
    pub(crate) results: PathBuf,
    pub(crate) report: PathBuf,
    pub(crate) steps: Vec<Step>,
}

impl Plan {
    pub(crate) fn new(config: &Config, folder: &Path, shards: usize, context: &Context) -> Result<Self> {
        let mut steps = Steps::new(config, folder, context)?;
        let mut others = OTHER_ANALYSES.iter().filter(|(stage, _)| config.has(stage));
        let (route, reason) = match others.next() {
            Some(&(stage, tables)) => {
                let second = others
                    .map(|(stage, _)| *stage)
                    .chain(EXPRESSION_STAGES)
                    .chain(["route"])
                    .find(|key| config.has(key));
                if let Some(second) = second.or((shards > 1).then_some("shards")) {
                    return Err(config
                        .error(format!("'{second}' has no effect beside '{stage}'"))
                        .remedy("a config describes one analysis"));
                }
                prepare(&mut steps, config, stage == "classify")?;
                steps.add(stage).output("output", RESULTS).tables(tables).shown().finish()?;
                (stage, format!("the config has a {stage} section"))
            }
            None => expression(&mut steps, config, shards)?,
        };
        let report = steps.report()?;
        let version = env!("CARGO_PKG_VERSION");
        Ok(Self { version, route, reason, results: folder.join(RESULTS), report, steps: steps.into_checked()? })
    }

    /// The tables in `folder` that another route would have written.
    pub(crate) fn leftovers(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let files = || self.steps.iter().flat_map(|step| step.inputs.iter().chain(&step.outputs));
        let tables = ["normalized", "effects", "tests", "adjusted"].map(|name| folder.join(format!("{name}.parquet")));
        tables.into_iter().filter(move |path| path.exists() && !files().any(|file| same_file(&file.path, path)))
    }
}

/// Adds the steps that make a log2 matrix: those that the config names or, if one is needed, its values call for.
fn prepare(steps: &mut Steps, config: &Config, needs_log2: bool) -> Result<()> {
    let (mut import, mut normalize) = (config.has("import"), config.has("normalize").then_some(None));
    let chosen =
        config.section("normalize").iter().any(|(key, _)| ["method", "model", "strata"].contains(&key.as_str()));
    if needs_log2 && !chosen {
        let reading: ReadFlags =
            steps.add(if import { "import" } else { "normalize" }).output("output", RESULTS).parsed()?;
        let mut matrix = reading.open(steps.input())?;
        if let Some(sheet) = steps.sheet() {
            matrix = matrix.with_samples(&read_sheet(sheet)?.join(matrix.samples())?.columns);
        }
        match scale::of(&matrix)? {
            Scale::Log2 => import |= normalize.is_none() && !import::is_parquet(steps.input()),
            Scale::Counts => normalize = Some(Some("tmm")),
            _ => normalize = Some(None),
        }
    }
    if import {
        steps.add("import").output("output", "imported.parquet").finish()?;
    }
    if needs_log2 {
        steps.show_latest();
    }
    if let Some(method) = normalize {
        steps.add("normalize").flag("method", method).output("output", "normalized.parquet").shown().finish()?;
    }
    Ok(())
}

fn expression(steps: &mut Steps, config: &Config, shards: usize) -> Result<(&'static str, String)> {
    let Route { lower, batch, reason } = Route::choose(steps, config)?;
    prepare(steps, config, true)?;
    if lower {
        let step = steps.add("batch-unconfound").flag("batch", batch.as_deref()).tables(&["adjusted"]);
        step.output("output", RESULTS).shown().finish()?;
        return Ok(("lower", reason));
    }
    let effects = if shards == 1 {
        vec![steps.add("contrast").flag("batch", batch.as_deref()).output("output", "effects.parquet").finish()?]
    } else {
        let matrix = steps.latest().to_owned();
        let model = steps
            .add("contrast")
            .flag("batch", batch.as_deref())
            .named("contrast-model")
            .output("save-model", "contrast-model.parquet")
            .finish()?;
        let shard = |number: usize| {
            let step = steps
                .add("contrast")
                .flag("batch", batch.as_deref())
                .named(&format!("contrast-{number}"))
                .flag("shard", Some(&format!("{number}/{shards}")));
            let step =
                step.inputs("input", std::slice::from_ref(&matrix)).inputs("model", std::slice::from_ref(&model));
            step.output("output", &format!("effects-{number}.parquet")).finish()
        };
        (1..=shards).map(shard).collect::<Result<_>>()?
    };
    steps.add("shrink-variance").inputs("input", &effects).output("output", "tests.parquet").finish()?;
    steps.add("threshold").output("output", RESULTS).shown().finish()?;
    Ok(("upper", reason))
}
