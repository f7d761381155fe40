//! The scales of a matrix.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The scale of a matrix's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// Unlogged measurements.
    Intensity,
    /// Read counts, whole or fractional.
    Counts,
    /// TPM, FPKM or CPM: unlogged, and zero is a measurement.
    Tpm,
    /// Shares of a whole, from 0 to 1 or in percent.
    Proportion,
    /// Logarithms to base 2.
    Log2,
}

impl Scale {
    /// What its values are called in a sentence.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Intensity => "unlogged intensities",
            Self::Counts => "counts",
            Self::Tpm => "TPM, FPKM or CPM",
            Self::Proportion => "proportions",
            Self::Log2 => "logarithms",
        }
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::write_name(self, formatter)
    }
}
