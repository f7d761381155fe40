//! A design, rearranged so that its normal equations are sparse and well conditioned.

mod derived;

use std::collections::BTreeSet;

use super::weighting::Weighting;
use crate::linalg::Basis;
use crate::simd::dot;

/// A larger model finds an entry of its normal matrix by search, since a table would grow as the square.
const MOST_TABULATED: usize = 512;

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
    /// Where each diagonal entry of the symmetric normal matrix is stored. Those below it follow.
    diagonal: Vec<usize>,
    /// Where entry (i, j) is stored; empty for a large model.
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
        let mut slots = vec![0; if size <= MOST_TABULATED { size * size } else { 0 }];
        let (mut below, mut diagonal, mut slot_count) = (Vec::new(), Vec::new(), 0);
        for column in 0..size {
            let later: Vec<usize> = linked[column].iter().copied().collect();
            if let [parent, rest @ ..] = &later[..] {
                linked[*parent].extend(rest.iter().copied());
            }
            for (&row, slot) in
                [column].iter().chain(&later).zip(slot_count as u32..).filter(|_| size <= MOST_TABULATED)
            {
                (slots[row * size + column], slots[column * size + row]) = (slot, slot);
            }
            diagonal.push(slot_count);
            slot_count += 1 + later.len();
            below.push(later);
        }
        Self {
            rows,
            priors: 0,
            contrasts: Vec::new(),
            shifts: Vec::new(),
            offsets: Vec::new(),
            blocks,
            below,
            diagonal,
            slots,
            slot_count,
        }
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

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.rows.len() - self.priors
    }

    /// About how many numbers are held for each feature that is being fitted.
    pub(super) fn workspace(&self, weighting: &Weighting) -> usize {
        let of_blocks: usize = self.blocks.iter().map(|block| 2 + block.coefficients.len()).sum();
        let of_samples = if weighting.glm.is_some() { 8 } else { 3 };
        of_samples * self.rows.len() + of_blocks + 2 * self.slot_count
    }

    /// The number of coefficients.
    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.below.len()
    }

    #[inline(always)]
    pub(super) fn slot(&self, row: usize, column: usize) -> usize {
        if let Some(&slot) = self.slots.get(row * self.rank() + column) {
            return slot as usize;
        }
        let (first, last) = (row.min(column), row.max(column));
        self.diagonal[first] + self.below[first].partition_point(|&later| later <= last)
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
