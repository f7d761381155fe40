//! Models that are made from another's sparse rows.

use std::collections::BTreeMap;

use super::LinearModel;

impl LinearModel {
    /// The same model with a fixed effect for each of many small groups, which `codes` number. No contrast may depend
    /// on them, and no column may be constant within all. The cost is linear in the groups.
    pub fn with_groups(self, codes: &[usize]) -> Self {
        let mut sizes = vec![0.0_f64; codes.iter().max().map_or(0, |last| last + 1)];
        codes.iter().for_each(|&code| sizes[code] += 1.0);
        let row = |(row, entries): (usize, &Vec<(usize, f64)>)| {
            let own = codes.get(row).map(|&code| (code, sizes[code].sqrt().recip()));
            own.into_iter().chain(entries.iter().map(|&(column, x)| (sizes.len() + column, x))).collect()
        };
        let rows = self.rows.iter().enumerate().map(row).collect();
        let contrasts = self.contrasts.iter().map(|weights| [&vec![0.0; sizes.len()], &weights[..]].concat()).collect();
        Self { priors: self.priors, contrasts, ..Self::of_rows(rows, sizes.len() + self.rank(), self.members()) }
    }

    /// The same model, with each contrast estimated from, and tested against, its shift.
    pub fn with_shifts(self, shifts: Vec<f64>) -> Self {
        Self { shifts, ..self }
    }

    /// The same model, for use as a nested one, with a known part of each sample's mean.
    pub fn with_offsets(self, offsets: Vec<f64>) -> Self {
        Self { offsets, ..self }
    }

    /// The model in which a contrast equals its shift. That fixes one coefficient, given the others.
    pub(in crate::linear) fn without_contrast(&self, contrast: usize) -> Self {
        /// A weight below this share of the largest is rounding error, and would only fill the factorisation.
        const NEGLIGIBLE: f64 = 1e-10;
        let weights = &self.contrasts[contrast];
        let pivot = (0..weights.len()).max_by(|&a, &b| weights[a].abs().total_cmp(&weights[b].abs())).unwrap_or(0);
        let relative = weights.iter().map(|weight| weight / weights[pivot]).enumerate();
        let tied: Vec<(usize, f64)> = relative.filter(|(_, weight)| weight.abs() > NEGLIGIBLE).collect();
        let at_pivot = |entries: &[(usize, f64)]| entries.iter().find(|entry| entry.0 == pivot).map(|entry| entry.1);
        let row = |entries: &Vec<(usize, f64)>| {
            let mut row: BTreeMap<usize, f64> = entries.iter().copied().collect();
            if let Some(x) = at_pivot(entries) {
                tied.iter().for_each(|&(column, weight)| *row.entry(column).or_default() -= weight * x);
            }
            row.remove(&pivot);
            row.into_iter().map(|(column, x)| (column - usize::from(column > pivot), x)).collect()
        };
        let shift = self.shifts.get(contrast).filter(|shift| **shift != 0.0).map(|shift| shift / weights[pivot]);
        let offsets = self.rows.iter().filter_map(|entries| Some(shift? * at_pivot(entries).unwrap_or(0.0))).collect();
        let rows = self.rows.iter().map(row).collect();
        Self { priors: self.priors, offsets, ..Self::of_rows(rows, self.rank() - 1, Vec::new()) }
    }

    /// The same model without its blocks.
    pub fn without_blocks(&self) -> Self {
        Self { blocks: Vec::new(), ..self.clone() }
    }

    fn members(&self) -> Vec<Vec<usize>> {
        self.blocks.iter().map(|block| block.samples.clone()).collect()
    }
}
