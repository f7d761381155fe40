//! The values of joined columns.

use bunhill_stage::{Result, scale};
use bunhill_tables::{Block, BlockStore, Matrix, Scale};
use rayon::prelude::*;

use super::Samples;
use crate::Method;
use crate::method::{Lengths, Totals};

/// The most values that are joined at once: 160 MB.
const BATCH_VALUES: usize = 20_000_000;

impl Samples {
    /// The matrix of these samples, by [`Method::Sum`] or [`Method::Mean`], from the one whose columns make them.
    pub fn join(&self, matrix: &Matrix, method: Method) -> Result<Matrix> {
        let mut members = vec![Vec::new(); self.names.len()];
        for (column, sample) in self.sample_of.iter().enumerate() {
            sample.iter().for_each(|&sample| members[sample as usize].push(column));
        }
        let scale = scale::of(matrix)?;
        let (mut values, mut lengths) = (BlockStore::default(), BlockStore::default());
        let step = (BATCH_VALUES / members.len()).max(1);
        for start in (0..matrix.rows()).step_by(step) {
            let part = matrix.with_rows(start..matrix.rows().min(start + step));
            values
                .push(each_sample(&part, &members, |columns, output| total(&part, scale, method, columns, output))?)?;
            if let Some(layer) = part.lengths() {
                lengths.push(each_sample(&part, &members, |columns, output| length(&part, layer, columns, output))?)?;
            }
        }
        let mut metadata = matrix.metadata.clone();
        (metadata.scale, metadata.units.cells) = (Some(scale), false);
        let layer = |store| {
            Matrix::from_blocks(matrix.path(), metadata.clone(), matrix.features().clone(), self.names.clone(), store)
        };
        let lengths = matrix.lengths().map(|_| layer(lengths)).transpose()?;
        Ok(layer(values)?.with_lengths(lengths))
    }
}

fn each_sample(
    matrix: &Matrix,
    members: &[Vec<usize>],
    fill: impl Fn(&[usize], &mut [f64]) -> Result<()> + Sync,
) -> Result<Block> {
    let mut block = Block::zeros(matrix.rows(), members.len());
    block.values.par_chunks_mut(matrix.rows()).zip(members).try_for_each(|(output, columns)| fill(columns, output))?;
    Ok(block)
}

fn total(matrix: &Matrix, scale: Scale, method: Method, columns: &[usize], output: &mut [f64]) -> Result<()> {
    let mut totals = Totals::new(method, scale, output.len());
    for &column in columns {
        matrix.column(column)?.into_iter().enumerate().for_each(|(row, value)| totals.add(row, value));
    }
    totals.write(output);
    Ok(())
}

/// The length that gives the summed count the summed abundance. A feature with no reads takes the lanes' mean.
fn length(counts: &Matrix, lengths: &Matrix, columns: &[usize], output: &mut [f64]) -> Result<()> {
    let mut joined = Lengths::new(output.len());
    for &column in columns {
        let pairs = counts.column(column)?.into_iter().zip(lengths.column(column)?);
        pairs.enumerate().for_each(|(row, (count, length))| joined.add(row, length, count / length));
    }
    joined.write(output, |mean| mean);
    Ok(())
}
