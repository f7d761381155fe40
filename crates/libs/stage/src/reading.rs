//! The flags that say how to read a matrix.

use std::path::{Path, PathBuf};

use bunhill_formats::ReadOptions;
use bunhill_formats::import::{Decimal, Source};
use bunhill_tables::{Matrix, Scale};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{Result, refuse};

/// What the user can say about a matrix that its file does not.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading the matrix")]
pub struct ReadFlags {
    /// The scale of a file that records none
    #[arg(long, value_name = "SCALE", value_parser = crate::scale::parser())]
    pub scale: Option<Scale>,
    /// The column of feature ids [default: by the format, or the first]
    #[arg(long, value_name = "COL")]
    pub id_column: Option<String>,
    /// The samples' columns, in which * stands for anything [default: by the format, or those of numbers]
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    pub sample_columns: Vec<String>,
    /// Columns of numbers that describe the features, and are not samples
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    pub annotation_columns: Vec<String>,
    /// The worksheet of a workbook [default: the one that holds a matrix]
    #[arg(long, value_name = "NAME")]
    pub worksheet: Option<String>,
    /// The decimal mark in text; the other mark then separates thousands [default: as the numbers show]
    #[arg(long, value_name = "MARK", value_parser = decimal_parser())]
    pub decimal: Option<Decimal>,
    /// A further word for a missing value in text, such as Filtered or -9; may be repeated
    #[arg(long, value_name = "WORD", allow_negative_numbers = true)]
    pub missing: Vec<String>,
}

fn decimal_parser() -> impl TypedValueParser<Value = Decimal> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|mark| if mark == "comma" { Decimal::Comma } else { Decimal::Point })
}

impl ReadFlags {
    /// The long names of these flags, for a suggested command or for a mode in which no matrix is read.
    pub const NAMES: [&str; 7] =
        ["scale", "id-column", "sample-columns", "annotation-columns", "worksheet", "decimal", "missing"];

    /// What these flags say of a file's layout.
    pub fn options(&self) -> ReadOptions {
        let Self { scale: _, id_column, sample_columns, annotation_columns, worksheet, decimal, missing } =
            self.clone();
        ReadOptions { id_column, sample_columns, annotation_columns, worksheet, decimal, missing }
    }

    /// Opens a matrix. Its metadata has the scale that the file records, or else the one declared.
    pub fn open(&self, path: &Path) -> Result<Matrix> {
        Ok(self.source(&[path.to_owned()])?.into_matrix()?)
    }

    /// [`open`](Self::open) for one file or several GenePix slides, without yet reading the values.
    pub fn source(&self, paths: &[PathBuf]) -> Result<Source> {
        let mut source = Source::open(paths, &self.options())?;
        match (source.metadata.scale, self.scale) {
            (Some(recorded), Some(declared)) if recorded != declared => {
                let path = paths[0].display();
                refuse!("{path}: the file records the scale {recorded}, not {declared}", "leave out --scale")
            }
            (recorded, declared) => source.metadata.scale = recorded.or(declared),
        }
        Ok(source)
    }
}
