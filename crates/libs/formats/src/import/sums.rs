//! Finds a row that is the sum of the others, whatever its label, as a matrix's parts go by.

use bunhill_tables::{Error, Matrix, Result};

/// The samples that are looked at. No feature is half the total of each by chance.
const PROBES: usize = 6;
/// With fewer values than this in a sample, one may be the sum of the rest by chance.
const LEAST_VALUES: usize = 6;
/// Allows for sums that were taken before the values were rounded.
const TOLERANCE: f64 = 5e-4;
const MILLION: f64 = 1e6;

#[derive(Clone, Default)]
struct Probe {
    total: f64,
    values: usize,
    has_fractions: bool,
    /// The value in the matrix's first row.
    first: Option<f64>,
}

impl Probe {
    /// Whether a value is the sum of the others, if that can be told.
    fn is_sum(&self, value: f64) -> Option<bool> {
        let can_tell = self.values >= LEAST_VALUES && self.total != 0.0 && !value.is_nan();
        can_tell.then(|| (self.total - 2.0 * value).abs() <= TOLERANCE * value.abs())
    }
}

/// The running totals of the first samples.
#[derive(Default)]
pub(super) struct Sums {
    probes: Vec<Probe>,
}

impl Sums {
    /// The row of the next part that is the sum of all the other rows so far.
    pub(super) fn find(&mut self, part: &Matrix) -> Result<Option<usize>> {
        self.probes.resize(part.samples().len().min(PROBES), Probe::default());
        // How many samples say that each row is the sum, or `None` once one denies it.
        let mut votes = vec![Some(0_u8); part.rows()];
        for (sample, probe) in self.probes.iter_mut().enumerate() {
            let values = part.column(sample)?;
            probe.first = probe.first.or(values.first().copied());
            for &value in values.iter().filter(|value| value.abs() > 0.0) {
                probe.total += value;
                probe.values += 1;
                probe.has_fractions |= value != value as i64 as f64;
            }
            for (vote, &value) in votes.iter_mut().zip(&values) {
                *vote = vote
                    .and_then(|count| probe.is_sum(value).map_or(Some(count), |agrees| agrees.then_some(count + 1)));
            }
        }
        let found = votes.iter().position(|&vote| vote >= Some(2));
        if found.is_some() {
            self.probes.iter_mut().for_each(|probe| (probe.total, probe.first) = (probe.total / 2.0, Some(f64::NAN)));
        }
        Ok(found)
    }

    /// Refuses, at the end of a file, what only its totals show.
    pub(super) fn check(&self, path: &std::path::Path, are_counts: bool) -> Result<()> {
        let first: Vec<bool> = self.probes.iter().filter_map(|probe| probe.is_sum(probe.first?)).collect();
        if first.len() > 1 && !first.contains(&false) {
            return Err(
                Error::input(path, "its first row is the sum of the others").remedy("remove it, or label it 'Total'")
            );
        }
        let is_per_million = |probe: &Probe| probe.has_fractions && is_million(probe.total);
        if are_counts && self.probes.len() > 1 && self.probes.iter().all(is_per_million) {
            return Err(Error::input(path, "each sample sums to a million, so these are TPM or CPM, and not counts")
                .remedy("give the raw counts, or --scale tpm"));
        }
        Ok(())
    }
}

/// Whether a total is a million, but for the rounding of its terms.
pub(super) fn is_million(total: f64) -> bool {
    (total - MILLION).abs() < 1e-5 * MILLION
}
