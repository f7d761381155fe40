//! Reads a run of cells of the commonest form, `[-]digits[.digits]`, with AVX2.
//!
//! One comparison finds a cell's end, and another its point. Its digits are summed in a vector, and the mantissa is multiplied
//! by a 64-bit reciprocal of the power of ten (after Lemire, "Number parsing at a gigabyte per second", 2021).
//! Every result is correctly rounded: a cell that is too long, of another form, or too near a tie ends the run,
//! and is left to the general parser.

use std::arch::x86_64::__m256i;
use std::ops::Range;

use pulp::x86::V3;

const MOST_DIGITS: usize = 19;
const LANES: usize = 32;

/// For each count of decimals k: 2^shift / 10^k, rounded down and with its top bit set, and that shift.
const RECIPROCALS: [(u64, u32); MOST_DIGITS + 1] = {
    let (mut table, mut decimals) = ([(0, 0); MOST_DIGITS + 1], 0);
    while decimals <= MOST_DIGITS {
        let power = 10_u128.pow(decimals as u32);
        let shift = 63 + power.next_power_of_two().ilog2();
        table[decimals] = (((1 << shift) / power) as u64, shift);
        decimals += 1;
    }
    table
};

/// The 32 bytes from position k select the last k lanes.
static LAST_LANES: [u8; 2 * LANES] = {
    let mut lanes = [0; 2 * LANES];
    lanes.split_at_mut(LANES).1.copy_from_slice(&[0xff; LANES]);
    lanes
};

/// Reads cells from `bytes[row]` into `values`, until one is declined. Returns how many, and the bytes they took,
/// counting a separator after each.
pub(super) fn read(bytes: &[u8], row: Range<usize>, separator: u8, mark: u8, values: &mut [f64]) -> (usize, usize) {
    V3::try_new().map_or((0, 0), |simd| simd.vectorize(Run { simd, bytes, row, separator, mark, values }))
}

/// Not a closure, which would be compiled apart from the function that may use AVX2.
struct Run<'a> {
    simd: V3,
    bytes: &'a [u8],
    row: Range<usize>,
    separator: u8,
    mark: u8,
    values: &'a mut [f64],
}

impl pulp::NullaryFnOnce for Run<'_> {
    type Output = (usize, usize);

    #[inline(always)]
    fn call(self) -> Self::Output {
        let Self { simd, bytes, row, separator, mark, values } = self;
        let (mut count, mut at) = (0, row.start);
        while count < values.len()
            && at < row.end
            && let Some(window) = bytes.get(at.wrapping_sub(LANES + 1)..).and_then(<[u8]>::first_chunk)
            && let length = cell_length(simd, window, separator).min(row.end - at)
            && let Some(value) = number(simd, window, length, mark)
        {
            values[count] = value;
            (count, at) = (count + 1, at + length + 1);
        }
        (count, at - row.start)
    }
}

/// The bytes around a cell, which starts 33 bytes in.
type Window = [u8; 2 * LANES + 2];

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> __m256i {
    bytemuck::pod_read_unaligned(&bytes[at..][..LANES])
}

/// The next cell waits only for this, so the processor works on several numbers at once.
#[inline(always)]
fn cell_length(simd: V3, window: &Window, separator: u8) -> usize {
    let found = simd.avx2._mm256_cmpeq_epi8(load(window, LANES + 1), simd.avx._mm256_set1_epi8(separator as i8));
    simd.avx2._mm256_movemask_epi8(found).trailing_zeros() as usize
}

/// The number in a cell of at most 32 bytes.
#[inline(always)]
fn number(simd: V3, window: &Window, length: usize, mark: u8) -> Option<f64> {
    let (avx, avx2, cell) = (simd.avx, simd.avx2, &window[LANES + 1..]);
    let (zero, nine) = (avx._mm256_set1_epi8(b'0' as i8), avx._mm256_set1_epi8(9));
    let ahead = avx2._mm256_sub_epi8(load(cell, 0), zero);
    let is_digit = avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(avx2._mm256_min_epu8(ahead, nine), ahead)) as u32;
    let negative = cell[0] == b'-';
    let others = !(is_digit | u32::from(negative)) & ((1_u64 << length) - 1) as u32;
    let (has_point, point) = (others != 0, others.trailing_zeros() as usize);
    let digits = length.wrapping_sub(usize::from(negative) + usize::from(has_point));
    let decimals = length.saturating_sub(point + 1);
    let is_plain = others & others.wrapping_sub(1) == 0 && (cell[point] == mark) | !has_point;
    if !is_plain || !(1..=MOST_DIGITS).contains(&digits) || decimals > MOST_DIGITS {
        return None;
    }

    // The digits go to the last lanes, those before the point from one byte further back.
    let fraction = load(&LAST_LANES, if has_point { decimals } else { digits });
    let joined = avx2._mm256_blendv_epi8(load(window, length), load(window, length + 1), fraction);
    let ones = avx2._mm256_and_si256(avx2._mm256_sub_epi8(joined, zero), load(&LAST_LANES, digits));
    let twos = avx2._mm256_maddubs_epi16(ones, avx._mm256_set1_epi16(1 << 8 | 10));
    let fours = avx2._mm256_madd_epi16(twos, avx._mm256_set1_epi32(1 << 16 | 100));
    let eights =
        avx2._mm256_madd_epi16(avx2._mm256_packus_epi32(fours, fours), avx._mm256_set1_epi32(1 << 16 | 10_000));
    let [_, top, _, _, middle, bottom, _, _] = bytemuck::cast::<_, [u32; 8]>(eights);
    let mantissa = u64::from(top) * 10_u64.pow(16) + u64::from(middle) * 10_u64.pow(8) + u64::from(bottom);

    let ((reciprocal, shift), zeros) = (RECIPROCALS[decimals], (mantissa | 1).leading_zeros());
    let low = ((u128::from(mantissa << zeros) * u128::from(reciprocal)) >> 65) as i64;
    let scale = f64::from_bits(u64::from(negative) << 63 | u64::from(1023 + 65 - shift - zeros) << 52);
    // The exact product is at least `low` and under `low + 2`, so if those round alike, it does too.
    (low as f64 == (low + 2) as f64 || mantissa == 0).then_some(low as f64 * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quick(text: &str) -> Option<f64> {
        let (padding, mut value) = ("7".repeat(40), [0.0]);
        let bytes = format!("{padding}\t{text}\t{padding}");
        (read(bytes.as_bytes(), 41..bytes.len(), b'\t', b'.', &mut value) == (1, text.len() + 1)).then_some(value[0])
    }

    #[test]
    fn agrees_with_the_standard_library_to_the_last_bit() {
        let (mut accepted, cases) = (0, 1_000_000_usize);
        for case in 0..cases {
            let digits = format!("{:020}", (case as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let digits = &digits[1 + case % 19..];
            let (whole, fraction) = digits.split_at(case / 19 % (digits.len() + 1));
            let text = format!("{}{whole}.{fraction}", ["", "-"][case / 1000 % 2]);
            if let Some(value) = quick(text.trim_end_matches('.')) {
                assert_eq!(value.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{text}");
                accepted += 1;
            }
        }
        assert!(accepted > cases * 98 / 100 || V3::try_new().is_none(), "{accepted}");
    }

    #[test]
    fn declines_every_other_form() {
        for text in ["", "-", ".", "--1", "1e5", "1.5e5", "1.2.3", "1 ", "1,5", "1.5é", "0.12345678901234567891"] {
            assert_eq!(quick(text), None, "{text}");
        }
    }
}
