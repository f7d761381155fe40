//! `bunhill manual` and `bunhill completions`, both made from the definitions that give `--help`.

use std::path::Path;

use bunhill_stage::{Context, Output, Result, Stage};
use bunhill_tables::{Finished, Partial, commit};
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::process::print;

/// Write the manual pages
#[derive(Debug, clap::Args)]
pub(crate) struct Manual {
    /// The folder for the pages
    #[arg(short, long, value_name = "DIR")]
    output: Output,
}

impl Stage for Manual {
    const NAME: &'static str = "manual";
    const EXAMPLE: &'static str = "bunhill manual -o ~/.local/share/man/man1";

    fn run(self, _: &Context) -> Result<()> {
        let mut command = crate::command().disable_help_subcommand(true);
        command.build();
        Ok(commit(pages(&command, &self.output)?)?)
    }
}

/// The pages of a command and of all its subcommands.
fn pages(command: &Command, folder: &Path) -> Result<Vec<Finished>> {
    let page = Man::new(command.clone()).source(concat!("Bunhill ", env!("CARGO_PKG_VERSION")));
    let mut written = vec![Partial::write(&folder.join(page.get_filename()), |file| page.render(file))?];
    for subcommand in command.get_subcommands() {
        written.extend(pages(subcommand, folder)?);
    }
    Ok(written)
}

/// Print a script that completes commands and flags in a shell
#[derive(Debug, clap::Args)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
    /// Complete the program bunhill-STAGE, not bunhill
    #[arg(long, value_name = "STAGE", value_parser = crate::STAGES.iter().filter(|entry| entry.has_program).map(|entry| entry.name).collect::<Vec<_>>())]
    stage: Option<String>,
}

impl Stage for Completions {
    const NAME: &'static str = "completions";
    const EXAMPLE: &'static str = "bunhill completions bash > ~/.local/share/bash-completion/completions/bunhill";

    fn run(self, _: &Context) -> Result<()> {
        let (mut command, program) = match self.stage.as_deref().and_then(crate::find) {
            Some(entry) => (entry.command(), format!("bunhill-{}", entry.name)),
            None => (crate::command(), "bunhill".to_owned()),
        };
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, program, &mut script);
        print(String::from_utf8_lossy(&script).trim_end())
    }
}
