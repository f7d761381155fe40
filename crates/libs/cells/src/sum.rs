//! Sums of cells by sample, and the check that what is summed is counts.

use bunhill_tables::{Array, Block, BlockStore, Error, Kind, Matrix, Metadata, Result, Scale};

use crate::Cells;
use crate::values::{Major, Window};

/// The most sums that one pass over the file makes: 320 MB.
const SUMS_IN_A_PASS: usize = 40_000_000;
/// No logarithm of a normalised count reaches this: log2 of a million is 19.9.
const LARGEST_LOGARITHM: f64 = 20.0;
/// Cells' depths differ by tens of percent. Quartiles closer than this share were made equal.
const EQUAL_DEPTHS: f64 = 0.02;

impl Cells {
    /// A matrix with a column for each of `samples`, the sum of the cells that `sample_of` gives it.
    ///
    /// The values must be whole counts. If counts are `declared` they may be fractions, as after the removal of
    /// ambient RNA, but not normalised. Any other declared scale is taken on trust.
    pub fn sum(&self, sample_of: &[Option<u32>], samples: Vec<String>, declared: Option<Scale>) -> Result<Matrix> {
        assert_eq!(sample_of.len(), self.ids.len(), "every cell has a sample, or none");
        let (mut store, mut holds_counts) = (BlockStore::default(), true);
        for features in self.kept.chunks((SUMS_IN_A_PASS / samples.len().max(1)).max(1)) {
            let mut row_of = vec![u32::MAX; self.libraries[0].values.features];
            features.iter().zip(0..).for_each(|(&feature, row)| row_of[feature] = row);
            let mut sums = Block::zeros(features.len(), samples.len());
            self.for_each_window(|first_cell, window| {
                add(window, &sample_of[first_cell..], &row_of, &mut sums);
                holds_counts &= window.holds_counts;
                holds_counts || declared.is_some()
            })?;
            if !holds_counts && store.rows() == 0 && declared.is_none_or(|scale| scale == Scale::Counts) {
                self.check_fractions(declared.is_some())?;
            }
            store.push(sums)?;
        }
        let metadata = Metadata { scale: declared.or(Some(Scale::Counts)), ..Metadata::new(Kind::Matrix) };
        Matrix::from_blocks(&self.path, metadata, self.features.clone(), samples, store)
    }

    /// Visits every library's windows, with the position of its first cell, for as long as `visit` returns true.
    fn for_each_window(&self, mut visit: impl FnMut(usize, &Window) -> bool + Send) -> Result<()> {
        let (mut first_cell, mut goes_on) = (0, true);
        for library in &self.libraries {
            library.values.for_each_window(|window| {
                goes_on = visit(first_cell, window);
                goes_on
            })?;
            if !goes_on {
                break;
            }
            first_cell += library.values.cells;
        }
        Ok(())
    }

    /// Refuses values that are not all whole, unless they were declared to be counts and may be.
    fn check_fractions(&self, declared: bool) -> Result<()> {
        let (mut depths, mut largest, mut invalid) = (vec![0.0; self.ids.len()], 0.0_f64, None);
        self.for_each_window(|first_cell, window| {
            let depths = &mut depths[first_cell..];
            window.for_each_run(|major, minors, values| {
                for (&minor, &value) in minors.iter().zip(values) {
                    depths[if window.major == Major::Cells { major } else { minor as usize }] += value;
                    largest = largest.max(value);
                    invalid = invalid.or((value < 0.0 || !value.is_finite()).then_some(value));
                }
            });
            declared || window.holds_counts
        })?;
        depths.sort_unstable_by(f64::total_cmp);
        let (low, high) = (depths[depths.len() / 4], depths[depths.len() * 3 / 4]);
        let problem = match invalid {
            Some(value) if value < 0.0 => "it has negative values, so it does not hold counts",
            Some(_) => "it has missing or infinite values, so it does not hold counts",
            None if !declared => "its values are not whole numbers, so they look normalised and not like counts",
            None if largest < LARGEST_LOGARITHM => "its values are small fractions: normalised logarithms, not counts",
            None if high - low < EQUAL_DEPTHS * high => "its cells have equal totals: they are normalised, not counts",
            None => return Ok(()),
        };
        let of_counts = self.other_layers.iter().filter(|(_, values)| values.starts_with_counts());
        let choices: Vec<String> = of_counts.map(|(name, _)| format!("--layer {name}")).collect();
        let remedy = match &choices[..] {
            [] if declared || invalid.is_some() => "give a file with the raw counts".to_owned(),
            [] => "give a file with the raw counts, or --scale counts if these are estimated counts".to_owned(),
            _ => format!("read its counts with {}", choices.join(" or ")),
        };
        Err(Error::input(&self.path, problem).remedy(remedy))
    }
}

/// Adds a window to the sums. A feature that this pass does not sum has a row beyond the last.
fn add(window: &Window, sample_of: &[Option<u32>], row_of: &[u32], sums: &mut Block) {
    let rows = sums.rows;
    window.for_each_run(|major, minors, values| match window.major {
        Major::Cells => {
            let Some(sample) = sample_of[major] else { return };
            let column = &mut sums.values[sample as usize * rows..][..rows];
            for (&feature, value) in minors.iter().zip(values) {
                if let Some(sum) = column.get_mut(row_of[feature as usize] as usize) {
                    *sum += value;
                }
            }
        }
        Major::Features if (row_of[major] as usize) < rows => {
            for (&cell, value) in minors.iter().zip(values) {
                if let Some(sample) = sample_of[cell as usize] {
                    sums.values[sample as usize * rows + row_of[major] as usize] += value;
                }
            }
        }
        Major::Features => {}
    });
}
