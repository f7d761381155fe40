//! Work on whole columns, by no more threads than memory allows.

use bunhill_tables::Matrix;
use rayon::prelude::*;

/// The values of the columns that are worked on at once: 128 MB, and a few times that in working copies.
const MOST_VALUES: usize = 1 << 24;

/// The numbers up to `count`, in parallel, for work that holds a column of `matrix` for each.
pub fn by_column(matrix: &Matrix, count: usize) -> impl IndexedParallelIterator<Item = usize> + use<> {
    let at_once = (MOST_VALUES / matrix.rows()).max(1);
    (0..count).into_par_iter().with_min_len(count.div_ceil(at_once).max(1))
}
