//! Test markers for association with traits.

use bunhill_stage::{Context, Result, Stage, refuse};

/// Test markers for association with traits
#[derive(Debug, clap::Args)]
pub struct Args {}

impl Stage for Args {
    const NAME: &'static str = "associate";
    const EXAMPLE: &'static str = "bunhill associate";

    fn run(self, _: &Context) -> Result<()> {
        refuse!("this stage is not built yet")
    }
}
