//! The scale of a matrix: as recorded, or else as its values suggest.

mod shape;
mod survey;

use std::collections::HashMap;

use bunhill_tables::{Matrix, Scale};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Deserialize;
pub use shape::Unlogged;
use survey::Survey;

use crate::{Context, ReadFlags, Result, refuse};

/// The parser of `--scale`.
pub fn parser() -> impl TypedValueParser<Value = Scale> {
    PossibleValuesParser::new(["intensity", "counts", "log2"]).try_map(|name| serde_json::from_value(name.into()))
}

/// The recorded or declared scale, or else the one that the values suggest.
pub fn of(matrix: &Matrix) -> Result<Scale> {
    matrix.metadata.scale.map_or_else(|| Survey::new(matrix)?.guess(), Ok)
}

/// As [`of`], for a matrix that is about to be analysed: it logs a guess, and refuses values that would mislead.
pub fn checked(matrix: &Matrix) -> Result<Scale> {
    if let (Some(scale), Some(_)) = (matrix.metadata.scale, matrix.metadata.step("normalize")) {
        return Ok(scale);
    }
    let survey = Survey::new(matrix)?;
    let scale = matrix.metadata.scale.map_or_else(|| survey.guess(), Ok)?;
    if matrix.metadata.scale.is_none() {
        tracing::info!("{}; --scale declares otherwise", evidence(matrix, scale));
    }
    survey.check(scale).map(|()| scale)
}

/// What kind of values a matrix on the intensity scale holds.
pub fn unlogged(matrix: &Matrix) -> Result<Unlogged> {
    Ok(Survey::of_few(matrix)?.shape().unlogged())
}

/// Why a matrix is held to be on `scale`, for a refusal.
pub fn evidence(matrix: &Matrix, scale: Scale) -> String {
    let what = match scale {
        Scale::Intensity => "unlogged intensities",
        Scale::Counts => "counts",
        Scale::Tpm => "TPM, FPKM or CPM",
        Scale::Proportion => "proportions",
        Scale::Log2 => "logarithms",
    };
    let verb = if matrix.metadata.scale.is_some() { "are" } else { "look like" };
    format!("{}: the values {verb} {what}", matrix.path().display())
}

/// Refuses a matrix that is not on the log2 scale, naming the command that puts it there.
pub fn require_log2(matrix: &mut Matrix, context: &Context) -> Result<()> {
    let (scale, method): (_, &[&str]) = match checked(matrix)? {
        Scale::Log2 => {
            matrix.metadata.scale = Some(Scale::Log2);
            return Ok(());
        }
        Scale::Counts => (Scale::Counts, &["--method", "tmm"]),
        other => (other, &[]),
    };
    let input = matrix.path().to_string_lossy();
    let words = [&["-i", &input], method, &["-o", "normalized.parquet"]].concat();
    let command = context.instead("normalize", &[&ReadFlags::NAMES[..], &["samples"]].concat(), &words);
    let otherwise =
        if matrix.metadata.scale.is_some() { "" } else { "\nIf they are logarithms after all, give --scale log2." };
    refuse!(
        format!("{}, and this stage needs log2 values", evidence(matrix, scale)),
        "run first:\n  {command}{otherwise}"
    )
}

/// Each sample's scaled library size, if the matrix holds log counts per million.
pub fn library_sizes(matrix: &Matrix) -> Result<Option<Vec<f64>>> {
    #[derive(Deserialize)]
    struct Libraries {
        samples: Vec<String>,
        scaled_library_sizes: Vec<f64>,
    }
    let Some(step) = matrix.metadata.step("normalize").filter(|step| step.setting("method") == Some("tmm")) else {
        return Ok(None);
    };
    let libraries = Libraries::deserialize(&step.fitted).into_iter();
    let sizes: HashMap<String, f64> =
        libraries.flat_map(|known| known.samples.into_iter().zip(known.scaled_library_sizes)).collect();
    let size = |sample: &String| match sizes.get(sample) {
        Some(&size) => Ok(size),
        None => refuse!(
            at = matrix.path(),
            "its history has no library size for sample '{sample}'",
            "run `bunhill normalize` again"
        ),
    };
    matrix.samples().iter().map(size).collect::<Result<_>>().map(Some)
}
