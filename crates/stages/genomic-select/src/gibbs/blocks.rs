//! The genotypes in blocks of markers, with the two products that a sweep needs: C' e and C g.
//! C holds copies, not centred, with the marker's mean for a missing call.
//!
//! Hard calls are stored as tiles in both orientations, so that one kernel serves both products.
//! The vector is then rounded to sixteen bits, an error of about 3e-5 of its standard deviation.

use std::ops::Range;

use bunhill_formats::genetics::genotypes::{MISSING_CALL, MISSING_DOSAGE};
use bunhill_kinship::Panel;
use bunhill_stats::vectorized;
use rayon::prelude::*;

use super::tile::{SIDE, Tile, multiply, quantize};

pub struct Blocks<'a> {
    pub panel: &'a Panel,
    /// Empty for dosages, which are read where they lie.
    hard: Vec<HardBlock>,
}

struct HardBlock {
    /// Those that give a sum for each marker, and then those that give one for each sample.
    tiles: Vec<Tile>,
    /// Each marker's samples without a call, in rising order. The tiles hold zero for them.
    gaps: Vec<Vec<u32>>,
}

impl HardBlock {
    fn new(panel: &Panel, markers: Range<usize>) -> Self {
        let padded = panel.samples().next_multiple_of(SIDE);
        let (mut codes, mut gaps) = (vec![0; SIDE * padded], Vec::new());
        for (marker, codes) in markers.zip(codes.chunks_mut(padded)) {
            panel.calls.unpack(marker, 0, &mut codes[..panel.samples()]);
            let mut missing = Vec::with_capacity(panel.missing[marker]);
            if panel.missing[marker] > 0 {
                missing.extend((0..padded as u32).filter(|&sample| codes[sample as usize] == MISSING_CALL));
                missing.iter().for_each(|&sample| codes[sample as usize] = 0);
            }
            gaps.push(missing);
        }
        let square = |tile: usize| -> [[u8; SIDE]; SIDE] {
            std::array::from_fn(|marker| codes[marker * padded..].as_chunks().0[tile])
        };
        let to_markers = (0..panel.phenotyped.div_ceil(SIDE)).map(square);
        let to_markers = to_markers.map(|square| Tile::new(|sample, marker| square[marker][sample]));
        let to_samples =
            (0..padded / SIDE).map(square).map(|square| Tile::new(|marker, sample| square[marker][sample]));
        Self { tiles: to_markers.chain(to_samples).collect(), gaps }
    }

    /// A marker's gaps among the first `samples` samples.
    fn gaps_before(&self, marker: usize, samples: usize) -> impl Iterator<Item = usize> {
        let gaps = &self.gaps[marker];
        gaps[..gaps.partition_point(|&sample| (sample as usize) < samples)].iter().map(|&sample| sample as usize)
    }
}

impl<'a> Blocks<'a> {
    pub fn new(panel: &'a Panel) -> Self {
        let mut blocks = Self { panel, hard: Vec::new() };
        if panel.calls.are_hard() {
            let pack = |block| HardBlock::new(panel, blocks.markers(block));
            blocks.hard = (0..blocks.count()).into_par_iter().map(pack).collect();
        }
        blocks
    }

    pub fn count(&self) -> usize {
        self.panel.markers().div_ceil(SIDE)
    }

    pub fn markers(&self, block: usize) -> Range<usize> {
        block * SIDE..self.panel.markers().min((block + 1) * SIDE)
    }

    /// C' e for a block. `values` covers the phenotyped samples, padded with zeros to whole tiles, and
    /// `scratch` is as long.
    pub fn transposed_times(&self, block: usize, values: &[f32], scratch: &mut [i16]) -> [f32; SIDE] {
        let mut sums = [0.0; SIDE];
        let Some(hard) = self.hard.get(block) else {
            for (sum, marker) in sums.iter_mut().zip(self.markers(block)) {
                let (codes, mean, per_copy) = self.dosages(marker, values.len());
                *sum = vectorized!(dosage_dot(codes, mean, values)) / per_copy;
            }
            return sums;
        };
        let step = vectorized!(quantize(values, scratch));
        let multiples = scratch.as_chunks::<SIDE>().0;
        multiply(
            &hard.tiles[..multiples.len()],
            |tile| &multiples[tile],
            #[inline(always)]
            |_, products| add_scaled(&mut sums, products, step),
        );
        for (place, marker) in self.markers(block).enumerate().filter(|&(_, marker)| self.panel.missing[marker] > 0) {
            let total: i64 = hard.gaps_before(place, values.len()).map(|sample| i64::from(scratch[sample])).sum();
            sums[place] += self.panel.means[marker] as f32 * step * total as f32;
        }
        sums
    }

    /// Adds C g to `sums`, which covers whole tiles of the leading samples. `effects` is left as it was
    /// applied, after any rounding.
    pub fn add_times(&self, block: usize, effects: &mut [f32; SIDE], sums: &mut [f32]) {
        let Some(hard) = self.hard.get(block) else {
            for (&effect, marker) in effects.iter().zip(self.markers(block)).filter(|(effect, _)| **effect != 0.0) {
                let (codes, mean, per_copy) = self.dosages(marker, sums.len());
                let per_code = effect / per_copy;
                vectorized!(for (sum, &code) in sums.iter_mut().zip(codes) {
                    *sum += per_code * imputed(code, mean);
                });
            }
            return;
        };
        let mut multiples = [0; SIDE];
        let step = vectorized!(quantize(effects, &mut multiples));
        *effects = multiples.map(|multiple| f32::from(multiple) * step);
        let tiles = sums.as_chunks_mut::<SIDE>().0;
        multiply(
            &hard.tiles[self.panel.phenotyped.div_ceil(SIDE)..][..tiles.len()],
            |_| &multiples,
            #[inline(always)]
            |tile, products| add_scaled(&mut tiles[tile], products, step),
        );
        for (place, marker) in self.markers(block).enumerate().filter(|&(_, marker)| self.panel.missing[marker] > 0) {
            let change = self.panel.means[marker] as f32 * effects[place];
            hard.gaps_before(place, sums.len()).for_each(|sample| sums[sample] += change);
        }
    }

    /// A marker's codes for at most `samples` samples, the code of its mean, and that of one copy.
    fn dosages(&self, marker: usize, samples: usize) -> (&[u16], f32, f32) {
        let (codes, per_copy) = (self.panel.calls.dosages(marker), f32::from(self.panel.calls.per_copy()));
        (&codes[..samples.min(codes.len())], self.panel.means[marker] as f32 * per_copy, per_copy)
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32; SIDE], products: [i32; SIDE], step: f32) {
    for place in 0..SIDE {
        sums[place] += step * products[place] as f32;
    }
}

#[inline(always)]
fn imputed(code: u16, mean: f32) -> f32 {
    let value = f32::from(code);
    if value == f32::from(MISSING_DOSAGE) { mean } else { value }
}

#[inline(always)]
fn dosage_dot(codes: &[u16], mean: f32, values: &[f32]) -> f32 {
    let ((codes, last_codes), (values, last_values)) =
        (codes.as_chunks::<32>(), values[..codes.len()].as_chunks::<32>());
    let mut totals = [0.0; 32];
    for (codes, values) in codes.iter().zip(values) {
        for lane in 0..32 {
            totals[lane] += imputed(codes[lane], mean) * values[lane];
        }
    }
    let rest: f32 = last_codes.iter().zip(last_values).map(|(&code, value)| imputed(code, mean) * value).sum();
    totals.iter().sum::<f32>() + rest
}
