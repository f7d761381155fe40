//! Why a stage stopped.

use bunhill_contracts::{DamagedRecord, Refusal};

/// The result of a stage.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a stage stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The flags, config or input are wrong.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The computation failed through no fault of the user.
    #[error("{0}")]
    Failed(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Tables(#[from] bunhill_tables::Error),
    /// The design cannot be used.
    #[error(transparent)]
    Design(#[from] bunhill_design::Error),
    /// An input's history is damaged.
    #[error("an input is damaged: {0}")]
    Record(#[from] DamagedRecord),
    /// The flags do not parse, or ask for help.
    #[error(transparent)]
    Flags(#[from] clap::Error),
}

impl Error {
    /// The place, the problem and the remedy, if the input was refused.
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal)
            | Self::Tables(bunhill_tables::Error::Input(refusal))
            | Self::Design(bunhill_design::Error::Invalid(refusal)) => Some(refusal),
            _ => None,
        }
    }

    /// Adds the way out to an [`Error::Refused`].
    pub fn remedy(self, remedy: impl std::fmt::Display) -> Self {
        match self {
            Self::Refused(refusal) => Self::Refused(refusal.remedy(remedy)),
            other => other,
        }
    }
}

/// Returns an [`Error::Refused`]. It takes what [`refusal!`](crate::refusal) does: `at = FILE`, a problem, a remedy.
#[macro_export]
macro_rules! refuse {
    ($($parts:tt)*) => {
        return Err($crate::Error::Refused($crate::refusal!($($parts)*)))
    };
}
