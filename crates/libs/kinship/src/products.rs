//! X X' between the phenotyped samples (rows) and all samples (columns).
//!
//! Hard calls are multiplied as bytes, exactly. With c the calls (zero where missing) and d the
//! imputed means (zero elsewhere), x x' = c c' + d (c + d/2)' + (c + d/2) d', and d is sparse.
//! The cost is rows x columns x markers, less half of the leading square.

use std::ops::Range;

use bunhill_formats::genetics::genotypes::MISSING_CALL;
use bunhill_stats::linalg::{Mat, add_product, view, view_mut};
use bunhill_stats::simd::dot;
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::Panel;
use crate::factor::pieces;

/// Samples in a group.
const GROUP: usize = 16;
/// Markers taken at once: two groups' calls fill the first-level cache.
const DEPTH: usize = 1024;

/// The products, as a matrix with one column for each sample.
pub fn kinship(panel: &Panel) -> Mat<f64> {
    let mut sums = Mat::zeros(panel.phenotyped, panel.samples());
    add_kinship(panel, &mut sums);
    mirror(&mut sums);
    sums
}

/// Adds the products of some markers to the upper triangle of `sums`, and spoils the rest.
pub fn add_kinship(panel: &Panel, sums: &mut Mat<f64>) {
    if panel.calls.are_hard() { add_hard_calls(panel, sums) } else { add_dosages(panel, sums) }
}

/// Copies the upper triangle into the lower.
pub fn mirror(sums: &mut Mat<f64>) {
    let rows = sums.nrows();
    for columns in pieces(rows, GROUP) {
        for row in columns.start..rows {
            for column in columns.start..columns.end.min(row) {
                sums[(row, column)] = sums[(column, row)];
            }
        }
    }
}

/// Fills the upper triangle.
fn add_dosages(panel: &Panel, sums: &mut Mat<f64>) {
    const WIDTH: usize = 128;
    let samples = panel.samples();
    let mut values = vec![0.0; samples * DEPTH / 4];
    for markers in pieces(panel.markers(), DEPTH / 4) {
        let values = &mut values[..samples * markers.len()];
        values
            .par_chunks_mut(samples)
            .zip(markers.clone())
            .for_each(|(column, marker)| panel.column(marker, 0, column));
        let block = view_mut(values, samples, markers.len());
        let block = block.as_ref();
        sums.par_col_chunks_mut(WIDTH).enumerate().for_each(|(strip, sums)| {
            let rows = sums.nrows().min((strip + 1) * WIDTH);
            let across = block.subrows(strip * WIDTH, sums.ncols()).transpose();
            add_product(sums.subrows_mut(0, rows), block.subrows(0, rows), across, 1.0);
        });
    }
}

/// Fills the upper triangle.
fn add_hard_calls(panel: &Panel, sums: &mut Mat<f64>) {
    let rows = panel.phenotyped;
    for markers in pieces(panel.markers(), DEPTH) {
        let groups: Vec<Group> = pieces(panel.samples(), GROUP)
            .into_par_iter()
            .map(|samples| Group::new(panel, samples, &markers))
            .collect();
        sums.par_col_chunks_mut(GROUP).enumerate().for_each(|(across, mut sums)| {
            for (down, rows) in pieces(rows.min((across + 1) * GROUP), GROUP).into_iter().enumerate() {
                let tile = groups[down].times(&groups[across]);
                for (column, values) in sums.as_mut().col_iter_mut().zip(&tile) {
                    let column = column.try_as_col_major_mut().expect("columns are contiguous").as_slice_mut();
                    column[rows.clone()].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
            }
        });
    }
    // With x = z + m, z z' = x x' - z m' - m z' - m m'.
    let (along, square) = (panel.times(&panel.means), dot(&panel.means, &panel.means));
    let shifts: Vec<f64> = along.iter().flat_map(|along| [along + 0.5 * square, 1.0]).collect();
    let shifts = view(&shifts, 2, along.len());
    add_product(sums.as_mut(), shifts.subcols(0, rows).transpose(), shifts.reverse_rows(), -1.0);
}

/// Four markers' calls for each sample of a group.
type Quad = [[u8; 4]; GROUP];

/// The calls of a group of samples at up to [`DEPTH`] markers.
struct Group {
    quads: Vec<Quad>,
    /// Each missing call's sample, marker and imputed value.
    gaps: Vec<(u16, u16, f32)>,
    /// For each marker, a bit for each sample that lacks a call.
    lacking: Vec<u16>,
}

impl Group {
    fn new(panel: &Panel, samples: Range<usize>, markers: &Range<usize>) -> Self {
        let quads = vec![[[0; 4]; GROUP]; markers.len().div_ceil(4)];
        let mut group = Self { quads, gaps: Vec::new(), lacking: vec![0; markers.len()] };
        for (place, marker) in markers.clone().enumerate() {
            let mut codes = [0; GROUP];
            panel.calls.unpack(marker, samples.start, &mut codes[..samples.len()]);
            for (sample, code) in codes.into_iter().enumerate() {
                if code == MISSING_CALL {
                    group.gaps.push((sample as u16, place as u16, panel.means[marker] as f32));
                    group.lacking[place] |= 1 << sample;
                } else {
                    group.quads[place / 4][sample][place % 4] = code;
                }
            }
        }
        group
    }

    /// Uncentred products, indexed by `other`'s sample and then by this group's.
    fn times(&self, other: &Self) -> [[f64; GROUP]; GROUP] {
        let whole = multiply(&self.quads, &other.quads);
        if self.gaps.is_empty() && other.gaps.is_empty() {
            return whole.map(|column| column.map(f64::from));
        }
        let (ours, theirs) = (self.gaps_times(other), other.gaps_times(self));
        std::array::from_fn(|column| {
            std::array::from_fn(|row| {
                f64::from(whole[column][row]) + f64::from(ours[row][column] + theirs[column][row])
            })
        })
    }

    /// This group's d times the other's c + d/2.
    fn gaps_times(&self, other: &Self) -> [[f32; GROUP]; GROUP] {
        let mut sums = [[0.0; GROUP]; GROUP];
        vectorized!(for &(sample, marker, mean) in &self.gaps {
            let (quad, lacking) = (other.quads[usize::from(marker / 4)], u32::from(other.lacking[usize::from(marker)]));
            let mut row = sums[usize::from(sample)];
            for lane in 0..GROUP {
                let call = (i32::from_le_bytes(quad[lane]) >> (marker % 4 * 8) & 3) as f32;
                row[lane] += mean * (call + if lacking & 1 << lane == 0 { 0.0 } else { 0.5 * mean });
            }
            sums[usize::from(sample)] = row;
        });
        sums
    }
}

fn multiply(rows: &[Quad], columns: &[Quad]) -> [[i32; GROUP]; GROUP] {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = crate::avx2::available() {
        return crate::avx2::run(
            simd,
            #[inline(always)]
            || multiply_avx2(simd, rows, columns),
        );
    }
    multiply_plainly(rows, columns)
}

fn multiply_plainly(rows: &[Quad], columns: &[Quad]) -> [[i32; GROUP]; GROUP] {
    let mut sums = [[0_u16; GROUP]; GROUP];
    for (rows, columns) in rows.iter().zip(columns) {
        let markers: [[u16; GROUP]; 4] = std::array::from_fn(|marker| rows.map(|quad| u16::from(quad[marker])));
        for (sums, column) in sums.iter_mut().zip(columns) {
            for (calls, &call) in markers.iter().zip(column) {
                sums.iter_mut().zip(calls).for_each(|(sum, other)| *sum += other * u16::from(call));
            }
        }
    }
    sums.map(|column| column.map(i32::from))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn multiply_avx2(simd: crate::avx2::V3, rows: &[Quad], columns: &[Quad]) -> [[i32; GROUP]; GROUP] {
    use std::arch::x86_64::__m256i;
    let (avx, avx2) = (simd.avx, simd.avx2);
    let mut tile = [[0; GROUP]; GROUP];
    for first in (0..GROUP).step_by(4) {
        // Sixteen bits hold a sum: a step adds at most 8.
        let mut sums = [[avx._mm256_setzero_si256(); 2]; 4];
        for (rows, columns) in rows.iter().zip(columns) {
            let rows: [__m256i; 2] = pulp::cast(*rows);
            for column in 0..4 {
                let calls = avx._mm256_set1_epi32(i32::from_ne_bytes(columns[first + column]));
                for half in 0..2 {
                    let products = avx2._mm256_maddubs_epi16(rows[half], calls);
                    sums[column][half] = avx2._mm256_add_epi16(sums[column][half], products);
                }
            }
        }
        let ones = avx._mm256_set1_epi16(1);
        for (column, [low, high]) in sums.into_iter().enumerate() {
            tile[first + column] = pulp::cast([avx2._mm256_madd_epi16(low, ones), avx2._mm256_madd_epi16(high, ones)]);
        }
    }
    tile
}

#[cfg(test)]
mod tests {
    use bunhill_stats::linalg::product;

    use super::*;
    use crate::testing;

    #[test]
    fn matches_the_plain_product() {
        for dosages in [false, true] {
            let panel = testing::panel(150, 139, DEPTH + 13, dosages);
            let dense = testing::dense(&panel);
            let dense = view(&dense, 150, panel.markers());
            let expected = product(dense.subrows(0, 139), dense.transpose());
            assert!((kinship(&panel) - expected).norm_max() < 1e-4);
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_sums() {
        let panel = testing::panel(32, 32, 50, false);
        let [rows, columns] = [0..16, 16..32].map(|samples| Group::new(&panel, samples, &(0..50)).quads);
        assert_eq!(multiply(&rows, &columns), multiply_plainly(&rows, &columns));
    }
}
