//! Join rows into genes or proteins, or columns into samples.

use bunhill_stage::{Context, Result, Stage, refuse};

/// Join rows into genes or proteins, or columns into samples
#[derive(Debug, clap::Args)]
pub struct Args {}

impl Stage for Args {
    const NAME: &'static str = "summarize";
    const EXAMPLE: &'static str = "bunhill summarize";

    fn run(self, _: &Context) -> Result<()> {
        refuse!("this stage is not built yet")
    }
}
