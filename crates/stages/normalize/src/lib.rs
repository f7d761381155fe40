//! Puts samples on one log2 scale.
//!
//! [`normalize`] gives a new matrix, and [`normalize_into`] streams one to a file. [`Args`] is the command.

mod command;
mod declaration;
mod input;
mod logit;
mod logs;
mod method;
mod options;
mod quantile;
mod ranking;
mod ratio;
mod tmm;
mod vsn;

use bunhill_contracts::records::normalize::Normalized;
use bunhill_contracts::{Libraries, Metadata, Normalization, NormalizationMethod as Method};
use bunhill_stage::scale::{Collector, Sink};
use bunhill_stage::{Result, Warnings};
use bunhill_tables::{Frame, Matrix, Scale};
pub use command::Args;
use input::Input;
use method::Choice;
pub use options::{Filtering, Options};

/// What a normalisation fitted.
#[derive(Debug)]
pub struct Fitted {
    /// The method and its parameters.
    pub record: Normalized,
    /// The library sizes, for counts.
    pub libraries: Option<Libraries>,
    /// The table of a model that puts later samples on this scale, if [`Options::keep_model`] asked for one.
    pub model: Option<Frame>,
    /// The warnings that it logged.
    pub warnings: Vec<String>,
}

impl Fitted {
    /// Gives metadata the properties of the normalised matrix.
    pub fn describe(&self, metadata: &mut Metadata) {
        let Normalized { method, input_scale, controls, .. } = self.record;
        metadata.scale = Some(Scale::Log2);
        metadata.normalization = Some(Normalization { method, input_scale, anchored: controls.is_some() });
        metadata.libraries.clone_from(&self.libraries);
    }
}

/// Normalises a matrix, by the method that suits its scale unless the options name one.
pub fn normalize(matrix: &Matrix, options: &Options) -> Result<(Matrix, Fitted)> {
    let mut collector = Collector::like(matrix);
    let fitted = normalize_into(matrix, options, &mut collector)?;
    let mut metadata = matrix.metadata.clone();
    fitted.describe(&mut metadata);
    Ok((collector.finish(metadata)?, fitted))
}

/// As [`normalize`], but hands the rows to `sink` as they are computed, so that they are never held whole.
pub fn normalize_into(matrix: &Matrix, options: &Options, sink: &mut dyn Sink) -> Result<Fitted> {
    let (fitted, warnings) = Warnings::of(|| run(matrix, options, sink));
    Ok(Fitted { warnings, ..fitted? })
}

fn run(matrix: &Matrix, options: &Options, sink: &mut dyn Sink) -> Result<Fitted> {
    let Choice { mut record, profile } = Choice::of(matrix, options)?;
    let (mut libraries, mut model) = (None, None);
    if record.method == Method::Tmm {
        libraries = Some(tmm::run(matrix, options, &mut record, sink)?);
    } else {
        let input = Input::new(matrix, &record, options)?;
        model = match record.method {
            Method::Ratio => ratio::run(&input, profile.floor(), &mut record, sink)?,
            Method::Vsn => vsn::run(&input, &mut record, sink)?,
            Method::Quantile => quantile::run(&input, sink)?,
            Method::Logit => logit::run(&input, profile.greatest, &mut record, sink)?,
            _ => logs::run(&input, &mut record, sink)?,
        };
        input.warn_of_lost_values();
    }
    let features = matrix.rows() - record.features_removed;
    tracing::info!("{features} features x {} samples, by {}", matrix.samples().len(), record.method);
    Ok(Fitted { record, libraries, model: model.filter(|_| options.keep_model), warnings: Vec::new() })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bunhill_stats::random::{normal, stream};
    use bunhill_tables::{Block, BlockStore, Kind};

    use super::*;

    #[test]
    fn removes_loading_and_warns_of_zeros_without_a_process() {
        let (rows, loading, mut random) = (500, [0.0, 1.0, -0.5], stream(1, 0));
        let mut block = Block::zeros(rows, loading.len());
        for (cell, value) in block.values.iter_mut().enumerate() {
            let level = 20.0 + (cell % rows) as f64 / 50.0;
            *value = if cell == 7 { 0.0 } else { (level + loading[cell / rows] + 0.1 * normal(&mut random)).exp2() };
        }
        let (mut features, mut values) = (Frame::default(), BlockStore::default());
        features.put_text("feature", (0..rows).map(|row| format!("p{row}")));
        values.push(block).unwrap();
        let samples = ["a", "b", "c"].map(String::from).to_vec();
        let raw =
            Matrix::from_blocks(Path::new("raw"), Metadata::new(Kind::Matrix), features, samples, values).unwrap();

        let (matrix, fitted) = normalize(&raw, &Options::default()).unwrap();
        assert_eq!(matrix.metadata.normalization.as_ref().unwrap().method, Method::Ratio);
        let shifts: Vec<f64> = fitted.record.shifts.iter().map(|shift| shift.unwrap()).collect();
        assert!((shifts[0] - shifts[1] - 1.0).abs() < 0.02 && (shifts[2] - shifts[0] - 0.5).abs() < 0.02);
        assert!(matrix.column(0).unwrap()[7].is_nan() && fitted.warnings[0].contains("became missing"));
    }
}
