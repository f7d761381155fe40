//! The variation that ComBat must keep, coded so that new samples can be coded alike.

use bunhill_design::{Coding, Design, Formula, Sheet};
use bunhill_stage::{DesignFlags, Result, refuse};
use bunhill_stats::linalg::{Mat, RANK_TOLERANCE};
use bunhill_stats::simd::dot;
use bunhill_tables::Frame;
use serde::{Deserialize, Serialize};

use crate::checks::{analyses, prepare_formula, prepare_requests};

/// A formula, and the training samples' values in its columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Covariates {
    formula: Option<String>,
    columns: Vec<Column>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Column {
    name: String,
    /// Whether it is a factor, where the flags and not the formula say so.
    factor: Option<bool>,
    cells: Vec<String>,
}

impl Covariates {
    /// Everything that the design flags name, but for the column `batch`.
    pub fn new(design: &DesignFlags, pair_by: Option<&str>, sheet: &Sheet, batch: &str) -> Result<Self> {
        let mut formula = design.formula.as_deref().map(Formula::parse).transpose()?.unwrap_or_default();
        prepare_formula(&mut formula, batch, pair_by)?;
        let mut variables = Vec::new();
        if design.reference.is_some()
            || design.target.is_some()
            || !design.contrast.is_empty()
            || design.contrasts.is_some()
        {
            for analysis in analyses(&prepare_requests(&design.requests(&[])?, batch, pair_by)?, sheet)? {
                let formula = analysis.design.formula;
                variables.extend(formula.variables.iter().filter(|variable| formula.uses(&variable.column)).cloned());
            }
        } else if let Some(variable) = &design.variable {
            let is_text = sheet.numbers(variable).is_err();
            formula.include(sheet.name(variable)?, if is_text { Coding::Factor } else { Coding::Inferred });
        }
        variables.extend(formula.variables.iter().filter(|variable| formula.uses(&variable.column)).cloned());
        let mut columns: Vec<Column> = Vec::new();
        for variable in variables {
            let name = sheet.name(&variable.column)?;
            if columns.iter().all(|known| known.name != name) {
                let stated = matches!(variable.coding, Coding::Factor | Coding::Numeric);
                let cells = sheet.complete(name)?.into_iter().map(String::from).collect();
                columns.push(Column {
                    name: name.to_owned(),
                    factor: stated.then_some(variable.coding == Coding::Factor),
                    cells,
                });
            }
        }
        Ok(Self { formula: design.formula.clone(), columns })
    }

    /// The names of the sheet's columns that are used.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// The covariates of the samples of `new`, or else of the `training` samples, in which they are centred
    /// and orthonormal.
    pub fn code(&self, batch: &str, training: usize, new: Option<&Sheet>) -> Result<Mat<f64>> {
        let added = new.map_or(&[][..], Sheet::samples);
        let mut formula = self.formula.as_deref().map(Formula::parse).transpose()?.unwrap_or_default();
        formula.remove(batch);
        let mut frame = Frame::default();
        frame
            .put_text("sample", (1..=training).map(|number| format!("training sample {number}")).chain(added.to_vec()));
        for Column { name, factor, cells } in &self.columns {
            let more = new.map(|sheet| sheet.complete(name)).transpose()?.unwrap_or_default();
            frame.put_text(name, cells.iter().map(String::as_str).chain(more));
            formula.include(
                name,
                factor.map_or(Coding::Inferred, |factor| if factor { Coding::Factor } else { Coding::Numeric }),
            );
        }
        // The design looks up every variable's name, even one whose terms were removed.
        for variable in formula.variables.iter().filter(|variable| !formula.uses(&variable.column)) {
            frame.put_text(&variable.column, vec!["unused"; frame.rows()]);
        }
        let file = new.map_or("the sample sheet", Sheet::file);
        let design = Design::trained_on(&formula, &Sheet::new(file, &frame)?, training)?;

        // Gram-Schmidt on the training samples alone, which carries the new ones along.
        let mut basis = vec![vec![1.0 / (training as f64).sqrt(); frame.rows()]];
        for (name, mut column) in design.names.iter().zip(design.columns) {
            let negligible = RANK_TOLERANCE * dot(&column, &column).sqrt();
            for unit in basis.iter().chain(&basis) {
                let along = dot(&unit[..training], &column);
                column.iter_mut().zip(unit).for_each(|(value, unit)| *value -= along * unit);
            }
            let length = dot(&column[..training], &column).sqrt();
            if length > negligible {
                basis.push(column.iter().map(|value| value / length).collect());
            } else if let Some(sample) =
                (0..added.len()).find(|sample| column[training + sample].abs() > 10.0 * negligible)
            {
                refuse!(
                    at = file,
                    format!(
                        "sample '{}' has a level that the model never saw (at coefficient '{name}')",
                        added[sample]
                    ),
                    "correct it, or leave the covariates out of the sheet"
                );
            }
        }
        let rows = if new.is_some() { training..frame.rows() } else { 0..training };
        Ok(Mat::from_fn(rows.len(), basis.len() - 1, |sample, term| basis[term + 1][rows.start + sample]))
    }
}
