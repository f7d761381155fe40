//! A design, rearranged so that its normal equations are sparse and well conditioned.

use std::collections::{BTreeMap, BTreeSet};

use crate::linalg::Basis;
use crate::simd::dot;

/// A design and its contrasts, ready to fit.
#[derive(Clone, Debug)]
pub struct LinearModel {
    /// Each sample's non-zero entries, by coefficient. Every column has unit length.
    pub(super) rows: Vec<Vec<(usize, f64)>>,
    /// How many of the last rows are not samples, but zeros that stand for a coefficient's prior.
    pub(super) priors: usize,
    pub(super) contrasts: Vec<Vec<f64>>,
    /// What is subtracted from each contrast's estimates, and so the value that it is tested against.
    pub(super) shifts: Vec<f64>,
    /// For a nested model, the known part of each row's mean; empty if there is none.
    pub(super) offsets: Vec<f64>,
    pub(super) blocks: Vec<SampleBlock>,
    /// For each coefficient, the later ones at which its column of L is not zero.
    pub(super) below: Vec<Vec<usize>>,
    /// Where entry (i, j) of the symmetric normal matrix is stored.
    slots: Vec<u32>,
    pub(super) slot_count: usize,
}

/// Samples that share a correlation.
#[derive(Clone, Debug, Default)]
pub(super) struct SampleBlock {
    pub(super) samples: Vec<usize>,
    /// The coefficients that any of them has, in order.
    pub(super) coefficients: Vec<usize>,
}

impl LinearModel {
    /// The model with these independent columns and contrasts of them. `blocks` numbers each sample's block.
    /// There must be at least one column.
    pub fn new(columns: &[Vec<f64>], contrasts: &[Vec<f64>], blocks: Option<&Vec<usize>>) -> Self {
        Self::with_samples(columns[0].len(), columns, contrasts, blocks)
    }

    /// As [`new`](Self::new), for a model that may have no columns.
    pub fn with_samples(
        samples: usize,
        columns: &[Vec<f64>],
        contrasts: &[Vec<f64>],
        blocks: Option<&Vec<usize>>,
    ) -> Self {
        let (columns, contrasts) = rearrange(samples, columns, contrasts);
        let entries = |sample: usize| {
            columns.iter().map(|column| column[sample]).enumerate().filter(|entry| entry.1 != 0.0).collect()
        };
        let rows: Vec<Vec<(usize, f64)>> = (0..samples).map(entries).collect();
        let mut members = vec![Vec::new(); blocks.and_then(|codes| codes.iter().max()).map_or(0, |last| last + 1)];
        blocks.into_iter().flatten().zip(0..).for_each(|(&code, sample)| members[code].push(sample));
        Self { contrasts, ..Self::of_rows(rows, columns.len(), members) }
    }

    /// Plans the factorisation of a model with `size` coefficients, whose blocks have these members.
    fn of_rows(rows: Vec<Vec<(usize, f64)>>, size: usize, members: Vec<Vec<usize>>) -> Self {
        let coefficients_of = |samples: &[usize]| -> Vec<usize> {
            samples
                .iter()
                .flat_map(|&sample| &rows[sample])
                .map(|entry| entry.0)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        let blocks: Vec<SampleBlock> = members
            .into_iter()
            .map(|samples| SampleBlock { coefficients: coefficients_of(&samples), samples })
            .collect();

        // Eliminating a coefficient links all those that it was linked to.
        let mut linked = vec![BTreeSet::new(); size];
        for clique in (0..rows.len())
            .map(|sample| coefficients_of(&[sample]))
            .chain(blocks.iter().map(|block| block.coefficients.clone()))
        {
            if let [first, rest @ ..] = &clique[..] {
                linked[*first].extend(rest.iter().copied());
            }
        }
        let (mut below, mut slots, mut slot_count) = (Vec::new(), vec![0; size * size], 0);
        for column in 0..size {
            let later: Vec<usize> = linked[column].iter().copied().collect();
            if let [parent, rest @ ..] = &later[..] {
                linked[*parent].extend(rest.iter().copied());
            }
            for &row in [column].iter().chain(&later) {
                (slots[row * size + column], slots[column * size + row]) = (slot_count as u32, slot_count as u32);
                slot_count += 1;
            }
            below.push(later);
        }
        Self { rows, priors: 0, contrasts: Vec::new(), shifts: Vec::new(), offsets: Vec::new(), blocks, below, slots, slot_count }
    }

    /// As [`with_samples`](Self::with_samples), with more columns whose coefficients are random, with the
    /// variance of an error. Each adds a row, whose value is zero and whose weight is the feature's mean weight.
    pub fn with_random_columns(
        samples: usize,
        fixed: &[Vec<f64>],
        random: &[Vec<f64>],
        contrasts: &[Vec<f64>],
        blocks: Option<&Vec<usize>>,
    ) -> Self {
        let priors = random.len();
        let pad = |values: &Vec<f64>, one_at: Option<usize>| -> Vec<f64> {
            values.iter().copied().chain((0..priors).map(|prior| f64::from(Some(prior) == one_at))).collect()
        };
        let random = random.iter().zip(0..).map(|(column, prior)| pad(column, Some(prior)));
        let columns: Vec<_> = fixed.iter().map(|column| pad(column, None)).chain(random).collect();
        let contrasts: Vec<_> = contrasts.iter().map(|contrast| pad(contrast, None)).collect();
        let alone = |codes: &Vec<usize>| {
            codes
                .iter()
                .copied()
                .chain(codes.iter().max().map_or(0, |last| last + 1)..)
                .take(samples + priors)
                .collect()
        };
        Self { priors, ..Self::with_samples(samples + priors, &columns, &contrasts, blocks.map(alone).as_ref()) }
    }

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
    pub(super) fn without_contrast(&self, contrast: usize) -> Self {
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

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.rows.len() - self.priors
    }

    /// The number of coefficients.
    pub fn rank(&self) -> usize {
        self.below.len()
    }

    #[inline(always)]
    pub(super) fn slot(&self, row: usize, column: usize) -> usize {
        self.slots[row * self.rank() + column] as usize
    }
}

/// Columns with the same span, and the same contrasts in terms of them. Indicators come first, the rarest
/// leading, which keeps L sparse; each covariate is made orthogonal to all that come before it.
fn rearrange(samples: usize, columns: &[Vec<f64>], contrasts: &[Vec<f64>]) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
    let is_covariate = |column: &[f64]| column.iter().any(|&value| value != 0.0 && value.abs() != 1.0);
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.sort_by_cached_key(|&index| {
        (is_covariate(&columns[index]), columns[index].iter().filter(|&&value| value != 0.0).count())
    });
    let (mut basis, mut rearranged) = (Basis::default(), Vec::new());
    // A contrast is held as the weights on the samples that estimate it, which no change of columns alters.
    let mut estimators = vec![vec![0.0; samples]; contrasts.len()];
    for index in order {
        let column = &columns[index];
        if !basis.extend(column) {
            continue;
        }
        let (unit, length) = (&basis.vectors()[basis.rank() - 1], dot(column, column).sqrt());
        for (estimator, contrast) in estimators.iter_mut().zip(contrasts) {
            let step = (contrast[index] - dot(estimator, column)) / dot(unit, column);
            estimator.iter_mut().zip(unit).for_each(|(weight, unit)| *weight += step * unit);
        }
        rearranged.push(if is_covariate(column) {
            unit.iter().map(|&value| if value.abs() < 1e-15 { 0.0 } else { value }).collect::<Vec<_>>()
        } else {
            column.iter().map(|value| value / length).collect()
        });
    }
    let contrasts =
        estimators.iter().map(|estimator| rearranged.iter().map(|column| dot(estimator, column)).collect()).collect();
    (rearranged, contrasts)
}
