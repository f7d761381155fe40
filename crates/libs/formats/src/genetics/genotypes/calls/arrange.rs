//! The same calls in another order, or some of them.

use rayon::prelude::*;

use super::{Calls, Store};

/// Packs the calls of some samples of one marker.
fn pack(marker: &[u8], samples: &[usize], packed: &mut [u8]) {
    let code = |sample: usize| marker[sample / 4] >> (sample % 4 * 2) & 3;
    let (fours, rest) = samples.as_chunks::<4>();
    for (byte, &[a, b, c, d]) in packed.iter_mut().zip(fours) {
        *byte = code(a) | code(b) << 2 | code(c) << 4 | code(d) << 6;
    }
    if !rest.is_empty() {
        packed[fours.len()] = rest.iter().rfold(0, |byte, &sample| byte << 2 | code(sample));
    }
}

impl Calls {
    /// Puts sample `order[k]` in place `k`.
    pub fn reorder(&mut self, order: &[usize]) {
        assert_eq!(order.len(), self.samples);
        if order.is_sorted() {
            return;
        }
        match &mut self.store {
            Store::Hard(packed) => packed.par_chunks_mut(order.len().div_ceil(4)).for_each(|marker| {
                let old = marker.to_vec();
                pack(&old, order, marker);
            }),
            Store::Dosages(codes) => codes.par_chunks_mut(order.len()).for_each(|marker| {
                let moved: Vec<u16> = order.iter().map(|&sample| marker[sample]).collect();
                marker.copy_from_slice(&moved);
            }),
        }
    }

    /// These samples, of which there is at least one.
    pub fn with_samples(self, samples: &[usize]) -> Self {
        if samples.iter().copied().eq(0..self.samples) {
            return self;
        }
        let store = if self.are_hard() {
            let width = samples.len().div_ceil(4);
            let mut packed = vec![0; width * self.markers()];
            packed
                .chunks_mut(width)
                .enumerate()
                .for_each(|(marker, packed)| pack(self.packed(marker), samples, packed));
            Store::Hard(packed)
        } else {
            let markers = (0..self.markers()).map(|marker| self.dosages(marker));
            Store::Dosages(markers.flat_map(|codes| samples.iter().map(|&sample| codes[sample])).collect())
        };
        Self { samples: samples.len(), ploidy: self.ploidy, store }
    }

    /// These markers.
    pub fn with_markers(&self, markers: &[usize]) -> Self {
        let store = if self.are_hard() {
            Store::Hard(markers.iter().map(|&marker| self.packed(marker)).collect::<Vec<_>>().concat())
        } else {
            Store::Dosages(markers.iter().map(|&marker| self.dosages(marker)).collect::<Vec<_>>().concat())
        };
        Self { store, ..*self }
    }

    /// The calls with markers and samples exchanged, a few of the new markers at a time.
    pub(in crate::genetics) fn transposed(&self) -> impl Iterator<Item = Self> {
        /// New markers in a piece: a multiple of four.
        const WIDTH: usize = 64;
        (0..self.samples).step_by(WIDTH).map(|first| {
            let width = WIDTH.min(self.samples - first);
            let mut values = vec![0.0; width * self.markers()];
            values
                .chunks_mut(width)
                .enumerate()
                .for_each(|(row, values)| self.decode(row, first, 0.0, f64::NAN, values));
            let mut piece = Self::new(self.markers(), self.ploidy);
            for column in 0..width {
                piece.push(&values[column..].iter().step_by(width).map(|&value| value as f32).collect::<Vec<_>>());
            }
            piece
        })
    }
}
