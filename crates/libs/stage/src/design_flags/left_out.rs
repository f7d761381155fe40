//! Judges, on the matrix, the batches and subjects that a model leaves out.

use bunhill_design::{Analysis, LeftOut, Role};
use bunhill_stats::linalg::view;
use bunhill_stats::random::subsample;
use bunhill_tables::{Block, Matrix};

use crate::{DesignFlags, Result};

/// This many features fix a column's effect to a few percent.
const ENOUGH_FEATURES: usize = 4000;
const FEWEST_FEATURES: usize = 100;
const MOST_VALUES: usize = 2_000_000;
/// A matrix that is not held in memory is sampled from its start, which saves a pass over the file.
const LEADING_FEATURES: usize = 50_000;

impl DesignFlags {
    /// Refuses a column that would make false calls in `matrix`, which has the analysis's samples. Leaving out any
    /// other costs only power, and gets a warning.
    pub fn check_left_out(analysis: &Analysis, left_out: &[LeftOut], matrix: &Matrix) -> Result<()> {
        if left_out.iter().any(LeftOut::is_uneven) {
            let block = some_features(matrix)?;
            let values = view(&block.values, block.rows, block.columns);
            left_out.iter().try_for_each(|column| analysis.check_values(column, values))?;
        }
        for column in left_out.iter().filter(|column| column.costs_power()) {
            let name = &column.grouping.factor.name;
            let flag = if column.grouping.role == Role::Batch { "batch" } else { "pair-by" };
            tracing::warn!(
                "the model leaves out the sheet's '{name}' column, which may hide real effects; --{flag} {name} allows \
                 for it, and --ignore {name} leaves it out on purpose"
            );
        }
        Ok(())
    }
}

/// The choice does not depend on the seed, so neither does a refusal.
fn some_features(matrix: &Matrix) -> Result<Block> {
    let count = (MOST_VALUES / matrix.samples().len()).clamp(FEWEST_FEATURES, ENOUGH_FEATURES);
    let leading = (!matrix.is_resident()).then(|| matrix.with_rows(0..matrix.rows().min(LEADING_FEATURES)));
    let source = leading.as_ref().unwrap_or(matrix);
    Ok(source.gather(&subsample(source.ids(), count, 0))?)
}
