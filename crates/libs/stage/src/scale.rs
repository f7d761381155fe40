//! The scale of a matrix: as recorded or declared, or else as its values show beyond doubt. Otherwise the user is asked.
//!
//! A `Survey` reads a few samples, a `Profile` describes their values, and `rules` holds every rule that decides.

mod columns;
mod copies;
pub mod counts;
mod lost_history;
mod profile;
mod rules;
mod sink;
mod steps;
mod survey;

use std::collections::HashMap;

use bunhill_tables::{Matrix, Scale};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
pub use columns::by_column;
pub use counts::renormalized;
pub use profile::Profile;
use rules::Verdict;
pub use sink::{Collector, Sink};
use survey::Survey;

use crate::{Context, ReadFlags, Refusal, Result, refusal, refuse};

/// Each scale, and what users know it as.
const CHOICES: [(Scale, &str); 5] = [
    (Scale::Counts, "read counts, whole or estimated (featureCounts, HTSeq, RSEM, salmon)"),
    (Scale::Tpm, "TPM, FPKM or CPM, in which zero is a measurement"),
    (Scale::Intensity, "unlogged intensities, concentrations or ratios, in which zero means not detected"),
    (Scale::Proportion, "methylation or splicing, from 0 to 1 or in percent"),
    (Scale::Log2, "logarithms already (RMA, log ratios, NPX, log CPM)"),
];

/// The parser of `--scale`.
pub fn parser() -> impl TypedValueParser<Value = Scale> {
    let names = ["counts", "tpm", "intensity", "proportion", "log2"];
    let values = names.into_iter().zip(CHOICES).map(|(name, (_, help))| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(values).try_map(|name| serde_json::from_value(name.into()))
}

/// The recorded or declared scale, or else the one that the values show. Values that leave it in doubt are refused.
pub fn of(matrix: &Matrix) -> Result<Scale> {
    match matrix.metadata.scale {
        Some(scale) => Ok(scale),
        None => settle(&Survey::new(matrix)?, |_| true),
    }
}

/// As [`of`], with `None` in place of a refusal, for describing a matrix.
pub fn guess(matrix: &Matrix) -> Result<Option<Scale>> {
    if matrix.metadata.scale.is_some() {
        return Ok(matrix.metadata.scale);
    }
    Ok(settle(&Survey::new(matrix)?, |_| true).ok())
}

/// A matrix's scale, and what else a survey of its values found.
#[derive(Clone, Debug)]
pub struct Examined {
    /// The scale.
    pub scale: Scale,
    /// What its values are like.
    pub profile: Profile,
}

/// As [`of`], for a matrix that is about to be analysed: it logs a guess, and refuses values that would mislead.
/// Where the values allow several scales, the user's choice of a method that `suits` only one of them settles it.
pub fn examine(matrix: &Matrix, suits: impl Fn(Scale) -> bool) -> Result<Examined> {
    let survey = Survey::new(matrix)?;
    let scale = matrix.metadata.scale.map_or_else(|| settle(&survey, suits), Ok)?;
    if matrix.metadata.scale.is_none() {
        tracing::info!("{}: {}; --scale declares otherwise", matrix.path().display(), evidence(matrix, scale));
    }
    survey.check_values(scale)?;
    copies::check(matrix)?;
    Ok(Examined { scale, profile: survey.profile })
}

fn settle(survey: &Survey<'_>, suits: impl Fn(Scale) -> bool) -> Result<Scale> {
    survey.check_one_scale()?;
    let Verdict { certain, possible, reason } = rules::judge(&survey.profile);
    let suited: Vec<Scale> = possible.iter().copied().filter(|&scale| suits(scale)).collect();
    match (certain, &suited[..]) {
        (Some(scale), _) if suits(scale) => Ok(scale),
        (_, &[only]) => Ok(only),
        (Some(scale), _) => Ok(scale),
        (None, _) => Err(question(survey.matrix, reason, possible).into()),
    }
}

/// Lists every scale, with the likely ones first.
fn question(matrix: &Matrix, reason: &str, likely: &[Scale]) -> Refusal {
    let mut choices = CHOICES;
    choices.sort_by_key(|(scale, _)| !likely.contains(scale));
    let lines = choices.map(|(scale, meaning)| format!("\n  --scale {scale:<10}  {meaning}")).concat();
    refusal!(
        at = matrix.path(),
        "its scale is not certain, since {reason}",
        "say what the values are (in a config, as `scale: NAME`):{lines}"
    )
}

/// Why a matrix is held to be on `scale`, as a clause of a message.
pub fn evidence(matrix: &Matrix, scale: Scale) -> String {
    let verb = if matrix.metadata.scale.is_some() { "are" } else { "look like" };
    format!("the values {verb} {}", scale.in_words())
}

/// Refuses a matrix that is not on the log2 scale, naming the command that puts it there, or that has copied samples.
/// Log counts per million whose metadata was lost get their library sizes back.
pub fn require_log2(matrix: &mut Matrix, context: &Context) -> Result<()> {
    // `normalize` has examined the values already.
    if matrix.metadata.normalization.is_some() && matrix.metadata.scale == Some(Scale::Log2) {
        return Ok(());
    }
    // Giving the file to such a stage says that it holds logarithms, which is enough where the values allow it.
    let scale = examine(matrix, |scale| scale == Scale::Log2)?.scale;
    if scale == Scale::Log2 {
        matrix.metadata.scale = Some(Scale::Log2);
        return lost_history::restore_libraries(matrix);
    }
    let input = matrix.path().to_string_lossy();
    let method: &[&str] = if scale == Scale::Counts { &["--method", "tmm"] } else { &[] };
    let words = [&["-i", &input], method, &["-o", "normalized.parquet"]].concat();
    let command = context.instead("normalize", &[&ReadFlags::NAMES[..], &["samples"]].concat(), &words);
    let otherwise = match matrix.metadata.scale {
        Some(_) => "",
        None => "\nIf they are logarithms after all, give --scale log2.",
    };
    refuse!(
        at = matrix.path(),
        format!("{}, and this stage needs log2 values", evidence(matrix, scale)),
        "run first:\n  {command}{otherwise}"
    )
}

/// Each sample's scaled library size, if the matrix holds log counts per million.
pub fn library_sizes(matrix: &Matrix) -> Result<Option<Vec<f64>>> {
    let libraries = matrix.metadata.libraries.as_ref();
    libraries.map(|known| of_each_sample(matrix, &known.samples, &known.scaled_library_sizes)).transpose()
}

/// The sizes of the libraries named by `ids`, in the order of the matrix's samples.
fn of_each_sample(matrix: &Matrix, ids: &[String], sizes: &[f64]) -> Result<Vec<f64>> {
    let sizes: HashMap<&String, &f64> = ids.iter().zip(sizes).collect();
    let size = |sample: &String| match sizes.get(sample) {
        Some(&&size) => Ok(size),
        None => refuse!(
            at = matrix.path(),
            "it records no library size for sample '{sample}'",
            "run `bunhill normalize` again"
        ),
    };
    matrix.samples().iter().map(size).collect()
}
