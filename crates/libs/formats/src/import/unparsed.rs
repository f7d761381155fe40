//! The rows of a text matrix whose layout is settled, parsed whole or a part at a time.

use arrow_array::cast::AsArray;
use bunhill_tables::{BlockStore, Frame, Kind, Matrix, Metadata, Result, Scale};

use super::columns::Columns;
use crate::delimited::{Delimited, Plan};

pub(super) struct Unparsed {
    pub(super) file: Delimited,
    pub(super) plan: Plan,
    pub(super) columns: Columns,
    pub(super) scale: Option<Scale>,
    /// The number of rows, if the file states it.
    pub(super) rows: Option<usize>,
    /// What the rows that the plan leaves out are, for the log.
    pub(super) left_out_as: &'static str,
}

impl Unparsed {
    pub(super) fn metadata(&self) -> Metadata {
        Metadata { scale: self.scale, ..Metadata::new(Kind::Matrix) }
    }

    pub(super) fn samples(&self) -> Vec<String> {
        self.columns.samples.iter().map(|&column| self.plan.names[column].clone()).collect()
    }

    pub(super) fn into_matrix(self) -> Result<Matrix> {
        let (path, metadata, samples) = (self.file.origin.path.clone(), self.metadata(), self.samples());
        let mut values = BlockStore::default();
        let features = self.parse(&mut |_, part| values.append(part))?;
        Matrix::from_blocks(&path, metadata, features, samples, values)
    }

    /// Visits consecutive runs of rows, and returns the features of them all.
    pub(super) fn for_each_part(self, visit: &mut dyn FnMut(Matrix) -> Result<()>) -> Result<Frame> {
        let (path, metadata, samples) = (self.file.origin.path.clone(), self.metadata(), self.samples());
        self.parse(&mut |features, values| {
            visit(Matrix::from_blocks(&path, metadata.clone(), features.clone(), samples.clone(), values)?)
        })
    }

    fn parse(self, visit: &mut dyn FnMut(&Frame, BlockStore) -> Result<()>) -> Result<Frame> {
        let Self { file, plan, columns, .. } = self;
        let (origin, mut parts, mut rows, mut left_out) = (file.origin.clone(), Vec::new(), 0, 0);
        file.for_each_part(&plan, &mut |part| {
            let texts = part.texts.iter().map(|column| column.as_string().clone()).collect();
            let range = rows..rows + part.numbers.rows();
            (rows, left_out) = (range.end, left_out + part.left_out);
            if !range.is_empty() {
                let features = columns.features(&origin.path, &plan.names, range, texts)?;
                visit(&features, part.numbers)?;
                parts.push(features);
            }
            Ok(())
        })?;
        if left_out > 0 {
            tracing::info!("{}: left out {left_out} rows {}", origin.path.display(), self.left_out_as);
        }
        if let Some(stated) = self.rows.filter(|&stated| stated != rows + left_out) {
            return Err(origin
                .error(format!("it promises {stated} rows and has {rows}"))
                .remedy("if it is whole, correct that count"));
        }
        if rows == 0 {
            return Err(origin.error("it has no rows of features").remedy("a matrix has a row for each"));
        }
        let features = Frame::concat(&parts)?;
        columns.check(&origin.path, &features)?;
        Ok(features)
    }
}
