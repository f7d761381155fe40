//! `bunhill run`: the steps of a plan, one after another in this process.

use std::path::{Path, PathBuf};

use bunhill_stage::{Context, Output, Result, Stage};

use crate::config::Config;
use crate::plan::{Jobs, Plan};
use crate::process::FolderLock;
use crate::process::print;

/// Run a whole analysis from a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The YAML config
    #[arg(value_name = "CONFIG")]
    file: PathBuf,
    /// The folder for every step's table; the last is results.parquet
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    output: Output,
}

impl Stage for Args {
    const NAME: &'static str = "run";
    const EXAMPLE: &'static str = "bunhill run analysis.yaml -o results";

    fn run(self, context: &Context) -> Result<()> {
        execute(&self.file, &self.output, context)?.iter().try_for_each(|path| print(path.display()))
    }
}

/// Runs a config, and returns the paths of its results, its workbook and its report.
pub(crate) fn execute(config: &Path, folder: &Path, context: &Context) -> Result<Vec<PathBuf>> {
    let plan = Plan::new(&Config::read(config)?, folder, Jobs::Together, context)?;
    let _lock = FolderLock::take(folder)?;
    tracing::info!("{}", plan.reason);
    plan.steps.iter().try_for_each(|step| crate::launch(&step.command[1..]))?;
    for path in plan.leftovers(folder) {
        tracing::warn!("{} is left from an earlier run, and is no part of this one", path.display());
    }
    Ok(vec![plan.results, plan.workbook, plan.report])
}
