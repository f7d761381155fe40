//! Odds laid out for the recursions.

use bunhill_stats::substitution::{Odds, ProteinRates, estimate_composition};

use crate::lanes::{LANES, Lanes};

/// The odds of every pair of codes in each lane. The last code, for unknown residues, has odds of 1.
#[derive(Clone, Debug)]
pub struct Table {
    codes: usize,
    odds: Vec<Lanes>,
    /// The composition that is expected of a sequence.
    background: Vec<f64>,
}

impl Table {
    /// A table over `size` letters. With fewer matrices than lanes, the last one fills the rest.
    pub fn new(size: usize, matrices: &[Odds]) -> Self {
        assert!((1..=LANES).contains(&matrices.len()));
        let cell = |a: usize, b: usize| match a.max(b) < size {
            true => Lanes::from_fn(|lane| matrices[lane.min(matrices.len() - 1)].get(a, b)),
            false => Lanes::splat(1.0),
        };
        let background = match size {
            20 => ProteinRates::Dayhoff.model().background().to_vec(),
            _ => vec![1.0 / size as f64; size],
        };
        Self {
            codes: size + 1,
            odds: (0..=size).flat_map(|a| (0..=size).map(move |b| cell(a, b))).collect(),
            background,
        }
    }

    /// The odds of two codes.
    pub fn get(&self, a: u8, b: u8) -> Lanes {
        self.odds[usize::from(a) * self.codes + usize::from(b)]
    }

    /// The table with all its odds multiplied.
    pub fn scaled(&self, factor: Lanes) -> Self {
        Self { odds: self.odds.iter().map(|&odds| odds * factor).collect(), ..self.clone() }
    }

    /// The table with the odds of known residues divided by their mean over the compositions of `query` and
    /// `target`, so that a shared bias is no evidence.
    pub fn for_composition(&self, query: &[u8], target: &[u8]) -> Self {
        let unknown = self.codes - 1;
        let [query, target] = [query, target].map(|sequence| {
            let mut shares = vec![0.0; self.codes];
            sequence.iter().for_each(|&code| shares[usize::from(code)] += 1.0);
            estimate_composition(&mut shares[..unknown], &self.background);
            shares
        });
        let known = || (0..unknown).flat_map(|a| (0..unknown).map(move |b| (a * self.codes + b, a, b)));
        let mean =
            known().fold(Lanes::ZERO, |sum, (cell, a, b)| sum + self.odds[cell] * Lanes::splat(query[a] * target[b]));
        let (mut table, factor) = (self.clone(), Lanes(mean.0.map(f64::recip)));
        known().for_each(|(cell, ..)| table.odds[cell] = self.odds[cell] * factor);
        table
    }
}

/// The odds of each code against the whole target, so that a row's odds are contiguous.
pub struct Profile {
    query: Vec<u8>,
    columns: usize,
    odds: Vec<Lanes>,
}

impl Profile {
    /// The profile of a pair.
    pub fn new(table: &Table, query: &[u8], target: &[u8]) -> Self {
        let mut odds = Vec::with_capacity(table.codes * target.len());
        for code in 0..table.codes as u8 {
            odds.extend(target.iter().map(|&other| table.get(code, other)));
        }
        Self { query: query.to_vec(), columns: target.len(), odds }
    }

    /// The lengths of the query and the target.
    pub fn lengths(&self) -> (usize, usize) {
        (self.query.len(), self.columns)
    }

    /// The odds of the query's residue `row` with each residue of the target.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Lanes] {
        &self.odds[usize::from(self.query[row]) * self.columns..][..self.columns]
    }
}
