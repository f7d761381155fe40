//! The product of sets with a matrix: for each set, the sum of its members' rows.
//!
//! Each thread takes a tile of columns and turns it, so that adding a member's row is a few vector additions.

use bunhill_stage::Result;
use bunhill_stats::vectorized;
use bunhill_tables::Block;
use rayon::prelude::*;

use crate::matching::Members;

const LANES: usize = 8;
type Lanes = [f64; LANES];
/// The most sums that are held at once: 160 MB. More sets than that take another pass.
const MOST_SUMS: usize = 20_000_000;

/// Visits a matrix's blocks of rows in order, each time that it is called.
pub(crate) type Stream<'a> = &'a dyn Fn(&mut dyn FnMut(&Block)) -> Result<()>;

/// Gives `reduce` each set, the sum of its members' rows, and the sum of all rows. Each row is first multiplied by
/// its factor, and left out if that is zero. A row has at most `columns` values.
pub(super) fn reduce_sums<T: Send>(
    sets: &[Members],
    factors: &[f64],
    (stream, columns): (Stream<'_>, usize),
    reduce: impl Fn(&Members, &[f64], &[f64]) -> T + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::new();
    for sets in sets.chunks((MOST_SUMS / columns).max(1)) {
        let (mut tiles, mut width) = (Vec::new(), 0);
        stream(&mut |block| {
            width = block.columns;
            tiles.resize_with(width.div_ceil(LANES), || vec![[0.0; LANES]; sets.len() + 1]);
            let add = |turned: &mut Vec<Lanes>, (tile, sums): (usize, &mut Vec<Lanes>)| {
                turn(block, tile, &factors[block.range()], turned);
                add_rows(turned, block.start, sets, sums);
            };
            tiles.par_iter_mut().enumerate().for_each_init(Vec::new, add);
        })?;
        let row = |set: usize| tiles.iter().flat_map(|sums| sums[set]).take(width).collect::<Vec<f64>>();
        let total = row(sets.len());
        results.par_extend(sets.par_iter().enumerate().map(|(position, set)| reduce(set, &row(position), &total)));
    }
    Ok(results)
}

fn turn(block: &Block, tile: usize, factors: &[f64], turned: &mut Vec<Lanes>) {
    let columns: [&[f64]; LANES] =
        std::array::from_fn(|lane| block.column((tile * LANES + lane).min(block.columns - 1)));
    let row =
        |(row, &factor): (usize, &f64)| columns.map(|column| if factor == 0.0 { 0.0 } else { factor * column[row] });
    turned.clear();
    turned.extend(factors.iter().enumerate().map(row));
}

/// The last of the sums is that of all rows.
fn add_rows(rows: &[Lanes], start: usize, sets: &[Members], sums: &mut [Lanes]) {
    #[inline(always)]
    fn add(mut sum: Lanes, row: &Lanes) -> Lanes {
        for lane in 0..LANES {
            sum[lane] += row[lane];
        }
        sum
    }
    vectorized!({
        for (set, sum) in sets.iter().zip(sums.iter_mut()) {
            let [first, end] =
                [start, start + rows.len()].map(|edge| set.rows.partition_point(|&row| (row as usize) < edge));
            let mut total = *sum;
            for &row in &set.rows[first..end] {
                total = add(total, &rows[row as usize - start]);
            }
            *sum = total;
        }
        sums[sets.len()] = rows.iter().fold(sums[sets.len()], add);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_span_blocks_and_tiles() {
        let (rows, columns) = (3, LANES + 2);
        let block = |start: usize| {
            let value = |index: usize| (start + index % rows + 10 * (index / rows)) as f64;
            Block { start, rows, columns, values: (0..rows * columns).map(value).collect() }
        };
        let stream: Stream<'_> = &|visit| {
            visit(&block(0));
            visit(&block(rows));
            Ok(())
        };
        let sets = [Members { set: 0, rows: vec![1, 4], members: Vec::new() }];
        let factors = [0.0, 1.0, 1.0, 0.0, 2.0, 0.0];
        let last = |_: &Members, sum: &[f64], total: &[f64]| (sum.len(), sum[LANES + 1], total[LANES + 1]);
        assert_eq!(reduce_sums(&sets, &factors, (stream, columns), last).unwrap(), [(columns, 279.0, 371.0)]);
    }
}
