//! The rows of a text matrix whose layout is settled, parsed whole or a part at a time.

use arrow_array::cast::AsArray;
use bunhill_contracts::records::import::LeftOut;
use bunhill_tables::{BlockStore, Frame, Matrix, Metadata, Result};

use super::columns::Columns;
use super::left_out::{TOTALS, Tally};
use super::sums::Sums;
use crate::delimited::{Delimited, Plan};

pub(super) struct Unparsed {
    pub(super) file: Delimited,
    pub(super) plan: Plan,
    pub(super) columns: Columns,
    pub(super) metadata: Metadata,
    /// The number of rows, if the file states it.
    pub(super) rows: Option<usize>,
    /// Whether a row that is the sum of the others is kept.
    pub(super) keeps_sums: bool,
}

impl Unparsed {
    pub(super) fn samples(&self) -> Vec<String> {
        self.columns.samples.iter().map(|&column| self.plan.names[column].clone()).collect()
    }

    pub(super) fn into_matrix(self) -> Result<(Matrix, Vec<LeftOut>)> {
        let (path, metadata, samples) = (self.file.origin.path.clone(), self.metadata.clone(), self.samples());
        let mut values = BlockStore::default();
        let (features, left_out) = self.for_each_part(&mut |part| values.append(part.into_blocks()))?;
        Ok((Matrix::from_blocks(&path, metadata, features, samples, values)?, left_out))
    }

    /// Visits consecutive runs of rows, and returns the features of them all.
    pub(super) fn for_each_part(self, visit: &mut dyn FnMut(Matrix) -> Result<()>) -> Result<(Frame, Vec<LeftOut>)> {
        let samples = self.samples();
        let Self { file, plan, columns, metadata, .. } = self;
        let (origin, mut parts, mut rows) = (file.origin.clone(), Vec::new(), 0);
        let (mut left_out, mut sums) = (Tally::default(), Sums::default());
        file.for_each_part(&plan, &mut |body| {
            body.left_out.iter().for_each(|reason| left_out.add(reason, 1));
            if body.numbers.rows() == 0 {
                return Ok(());
            }
            let texts = body.texts.iter().map(|column| column.as_string().clone()).collect();
            let features = columns.features(&origin.path, &plan.names, rows..rows + body.numbers.rows(), texts)?;
            let mut part =
                Matrix::from_blocks(&origin.path, metadata.clone(), features, samples.clone(), body.numbers)?;
            if !self.keeps_sums
                && let Some(row) = sums.find(&part)?
            {
                part = part.without_rows(&[row]);
                left_out.add(TOTALS, 1);
            }
            rows += part.rows();
            parts.push(part.features().clone());
            visit(part)
        })?;
        sums.check(&origin.path, plan.are_counts)?;
        if let Some(stated) = self.rows.filter(|&stated| stated != rows + left_out.rows()) {
            return Err(origin
                .error(format!("it promises {stated} rows and has {rows}"))
                .remedy("if it is whole, correct that count"));
        }
        let left_out = left_out.logged(&origin.path);
        if rows == 0 {
            return Err(origin.error("it has no rows of features").remedy("a matrix has a row for each"));
        }
        let features = Frame::concat(&parts)?;
        columns.check(&origin.path, &features)?;
        Ok((features, left_out))
    }
}
