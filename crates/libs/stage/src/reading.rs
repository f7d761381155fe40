//! The flags that say how to read a matrix.

use std::path::{Path, PathBuf};

use bunhill_contracts::Units;
use bunhill_formats::ReadOptions;
use bunhill_formats::import::{self, Decimal, Source, Strandedness};
use bunhill_tables::{Matrix, Scale, Step};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Deserialize;

use crate::{Result, refusal, refuse, values};

/// What the user can say about a matrix that its file does not.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Reading the matrix")]
#[serde(default, rename_all = "kebab-case")]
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
    /// A further word or number for a missing value, such as Filtered or -9; may be repeated
    #[arg(long, value_name = "WORD", allow_negative_numbers = true)]
    pub missing: Vec<String>,
    /// A table or GTF file whose columns are joined to the features by id
    #[arg(long, value_name = "TABLE|GTF")]
    #[serde(skip)]
    pub features: Option<PathBuf>,
    /// The effective length of each count [default: the quantifier's, or nf-core's table beside the counts]
    #[arg(long, value_name = "MATRIX")]
    #[serde(skip)]
    pub lengths: Option<PathBuf>,
    /// Use no effective lengths, as for 3' tag counts
    #[arg(long, conflicts_with = "lengths")]
    pub no_lengths: bool,
    /// The layer of an .h5ad file, or raw; or the type of 10x features [default: X]
    #[arg(long, value_name = "NAME")]
    pub layer: Option<String>,
    /// The samples are in rows, and the features in columns [default: as the sheet's ids show]
    #[arg(long)]
    pub transpose: bool,
    /// In a long table, with a row per feature and sample, the column that names the samples
    #[arg(long, value_name = "COL")]
    pub sample_column: Option<String>,
    /// In a long table, or in a file per sample, the column of values
    #[arg(long, value_name = "COL")]
    pub value_column: Option<String>,
    /// The input is a sample sheet, and this column names each sample's file
    #[arg(long, value_name = "COL")]
    pub file_column: Option<String>,
    /// Which of STAR's three columns of counts to read [default: as the counts show]
    #[arg(long, value_name = "KIND", value_parser = strandedness_parser())]
    pub strandedness: Option<Strandedness>,
    /// The largest q-value of an identification that is kept from a search engine's long report [default: 0.01]
    #[arg(long, value_name = "Q", value_parser = values::probability)]
    pub max_q: Option<f64>,
    /// Keep the rows of decoys, contaminants and totals
    #[arg(long)]
    pub keep_rows: bool,
}

fn decimal_parser() -> impl TypedValueParser<Value = Decimal> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|mark| if mark == "comma" { Decimal::Comma } else { Decimal::Point })
}

fn strandedness_parser() -> impl TypedValueParser<Value = Strandedness> {
    PossibleValuesParser::new(["unstranded", "forward", "reverse"]).map(|kind| match kind.as_str() {
        "forward" => Strandedness::Forward,
        "reverse" => Strandedness::Reverse,
        _ => Strandedness::Unstranded,
    })
}

impl ReadFlags {
    /// The long names of these flags, for a suggested command or for a mode in which no matrix is read.
    pub const NAMES: [&str; 18] = [
        "scale",
        "id-column",
        "sample-columns",
        "annotation-columns",
        "worksheet",
        "decimal",
        "missing",
        "features",
        "lengths",
        "no-lengths",
        "layer",
        "transpose",
        "sample-column",
        "value-column",
        "file-column",
        "strandedness",
        "max-q",
        "keep-rows",
    ];

    /// The flags with which a step read its matrix, but for those that name other files.
    pub fn of_step(step: &Step) -> Result<Self> {
        let damaged = |error| refusal!(format!("the settings of the {} step are damaged ({error})", step.stage));
        Ok(Self::deserialize(&step.settings).map_err(damaged)?)
    }

    /// What these flags say of a file's layout.
    pub fn options(&self) -> ReadOptions {
        let flags = self.clone();
        ReadOptions {
            scale: flags.scale,
            id_column: flags.id_column,
            sample_columns: flags.sample_columns,
            annotation_columns: flags.annotation_columns,
            worksheet: flags.worksheet,
            decimal: flags.decimal,
            missing: flags.missing,
            features: flags.features,
            lengths: flags.lengths,
            no_lengths: flags.no_lengths,
            layer: flags.layer,
            transpose: flags.transpose,
            sample_column: flags.sample_column,
            value_column: flags.value_column,
            file_column: flags.file_column,
            strandedness: flags.strandedness,
            max_q: flags.max_q,
            keep_rows: flags.keep_rows,
            sheet: None,
        }
    }

    /// Opens a matrix. Its metadata has the scale that the file records, or else the one declared.
    pub fn open(&self, path: &Path) -> Result<Matrix> {
        self.open_for(path, None)
    }

    /// [`open`](Self::open), for a stage that compares the samples of a sheet. The table is turned if the sheet's ids
    /// name its rows, and single cells are refused.
    pub fn open_for(&self, path: &Path, sheet: Option<&Path>) -> Result<Matrix> {
        let source = self.source_for(&[path.to_owned()], sheet)?;
        if source.metadata.units.cells && sheet.is_some() {
            return Err(Units::cells_are_not_samples(path).into());
        }
        Ok(source.into_matrix()?)
    }

    /// [`open`](Self::open) for one file or a file per sample, without yet reading the values.
    pub fn source(&self, paths: &[PathBuf]) -> Result<Source> {
        self.source_for(paths, None)
    }

    /// [`open_for`](Self::open_for) for one file or a file per sample, without yet reading the values.
    pub fn source_for(&self, paths: &[PathBuf], sheet: Option<&Path>) -> Result<Source> {
        // A pipe can be read only once, and the stage needs it.
        let sheet = sheet.filter(|sheet| sheet.is_file() && !paths.iter().any(|path| path == sheet));
        let options = ReadOptions { sheet: sheet.map(import::read_sheet).transpose()?, ..self.options() };
        let mut source = Source::open(paths, &options)?;
        match (source.metadata.scale, self.scale) {
            (Some(recorded), Some(declared)) if recorded != declared => {
                refuse!(at = paths[0], "the file records the scale {recorded}, not {declared}", "leave out --scale")
            }
            (recorded, declared) => source.metadata.scale = recorded.or(declared),
        }
        Ok(source)
    }
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;

    #[test]
    fn every_flag_is_among_the_names() {
        let command = ReadFlags::augment_args(clap::Command::new("stage"));
        assert!(command.get_arguments().filter_map(clap::Arg::get_long).eq(ReadFlags::NAMES));
    }
}
