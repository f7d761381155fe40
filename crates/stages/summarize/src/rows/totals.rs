//! Sums and means of rows, a sample at a time, and the effective lengths of sums of transcripts.
//!
//! A gene's length in a sample is the mean of its transcripts' lengths, weighted by their abundance there. Where it
//! is not expressed it takes the geometric mean of its other samples' lengths, and if it is expressed nowhere, the
//! plain mean of its transcripts' lengths (Soneson, Love and Robinson 2015, F1000Research 4:1521).

use bunhill_stage::Result;
use bunhill_tables::{Block, Matrix, Scale};
use rayon::prelude::*;

use crate::Method;
use crate::method::{Lengths, Totals};

/// A row for each of these groups of rows, and their lengths if the matrix has lengths.
pub(super) fn summarize(
    matrix: &Matrix,
    scale: Scale,
    method: Method,
    groups: &[Vec<usize>],
) -> Result<(Block, Option<Block>)> {
    let numbered = groups.iter().enumerate();
    let mut members: Vec<(usize, usize)> =
        numbered.flat_map(|(group, rows)| rows.iter().map(move |&row| (row, group))).collect();
    members.sort_unstable();
    // Transcripts of one gene mostly lie together, so a batch needs only a run of the rows.
    let first = members[0].0;
    let matrix = matrix.with_rows(first..members[members.len() - 1].0 + 1);
    members.iter_mut().for_each(|(row, _)| *row -= first);

    let samples = matrix.samples().len();
    let mut block = Block::zeros(groups.len(), samples);
    let mut lengths = matrix.lengths().map(|_| Block::zeros(groups.len(), samples));
    let mut length_columns = lengths.iter_mut().flat_map(|lengths| lengths.values.chunks_mut(groups.len()));
    let columns: Vec<_> = block.values.chunks_mut(groups.len()).map(|column| (column, length_columns.next())).collect();
    columns.into_par_iter().enumerate().try_for_each(|(sample, (column, length_column))| -> Result<()> {
        let (values, mut totals) = (matrix.column(sample)?, Totals::new(method, scale, groups.len()));
        members.iter().for_each(|&(row, group)| totals.add(group, values[row]));
        totals.write(column);
        if let (Some(lengths), Some(column)) = (matrix.lengths(), length_column) {
            let (lengths, mut joined) = (lengths.column(sample)?, Lengths::new(groups.len()));
            let abundances = match matrix.abundances() {
                Some(abundances) => abundances.column(sample)?,
                None => values.iter().zip(&lengths).map(|(count, length)| count / length).collect(),
            };
            members.iter().for_each(|&(row, group)| joined.add(group, lengths[row], abundances[row]));
            joined.write(column, |mean| -mean);
        }
        Ok(())
    })?;
    lengths.iter_mut().for_each(fill_unexpressed);
    Ok((block, lengths))
}

/// Replaces the lengths of unexpressed genes, which hold the negative of their transcripts' plain mean.
fn fill_unexpressed(lengths: &mut Block) {
    let rows = lengths.rows;
    let fill = |row: usize| {
        let expressed = || lengths.row(row).filter(|&length| length > 0.0);
        match expressed().count() {
            0 => -lengths.row(row).sum::<f64>() / lengths.columns as f64,
            count if count == lengths.columns => f64::NAN,
            count => (expressed().map(f64::ln).sum::<f64>() / count as f64).exp(),
        }
    };
    let fills: Vec<f64> = (0..rows).into_par_iter().map(fill).collect();
    lengths.values.par_chunks_mut(rows).for_each(|column| {
        for (length, &fill) in column.iter_mut().zip(&fills) {
            *length = if *length > 0.0 { *length } else { fill };
        }
    });
}
