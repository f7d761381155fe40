//! Test sets of features.

use bunhill_stage::{Context, Result, Stage, refuse};

/// Test sets of features
#[derive(Debug, clap::Args)]
pub struct Args {}

impl Stage for Args {
    const NAME: &'static str = "enrich";
    const EXAMPLE: &'static str = "bunhill enrich";

    fn run(self, _: &Context) -> Result<()> {
        refuse!("this stage is not built yet")
    }
}
