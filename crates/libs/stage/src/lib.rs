//! What every stage shares: flags, errors, warnings, and the checks on a matrix and its sheet.
//!
//! A stage's command is a clap argument struct that implements [`Stage`]. Its input paths have the type
//! `PathBuf` and its outputs the type [`Output`], which is how a config's paths are resolved and an
//! output that names an input is refused. It logs with `tracing::info!` and `warn!`, and reports
//! progress with `tracing::trace!(done, total, "things")`. Nothing here owns the process.

mod context;
mod contrasts_file;
mod covariates;
pub mod declaration;
mod design_flags;
mod error;
pub mod features;
mod paths;
mod reading;
pub mod scale;
pub mod sequences;
pub mod shards;
pub mod values;
mod warnings;

pub use bunhill_contracts::{Refusal, refusal};
pub use context::{Context, flag_words, shell_words, was_given};
pub use covariates::Covariates;
pub use design_flags::{DesignFlags, join_and_warn, join_by_id, join_sheet, read_sheet};
pub use error::{Error, Result};
pub use paths::{Output, check_outputs, has_type, is_inside, same_file};
pub use reading::ReadFlags;
pub use warnings::{Warnings, printable};

/// A command: its flags, and what it does with them. The struct's doc comment is its help.
pub trait Stage: clap::Args {
    /// The subcommand's name.
    const NAME: &'static str;
    /// One or more example commands, a line each, for the end of the help.
    const EXAMPLE: &'static str;

    /// Resolves the settings, reads, computes and writes.
    fn run(self, context: &Context) -> Result<()>;
}
