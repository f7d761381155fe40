//! The samplers' kernel: a square of two-bit calls times a vector of sixteen-bit integers.
//!
//! One instruction makes up to 32 products, and the sums are exact, so every instruction set gives
//! the same bits.

#[cfg(target_arch = "x86_64")]
mod x86;

/// The side of a tile.
pub const SIDE: usize = 64;

/// Calls by input and output. Word `input / 2` holds, in element `2 * (output % 8) + input % 2`, the
/// two-bit field `output / 8`. The top field holds the call's negative, as it carries the sign.
#[derive(Clone)]
#[repr(align(64))]
pub struct Tile([[i16; 16]; SIDE / 2]);

impl Tile {
    pub fn new(call: impl Fn(usize, usize) -> u8) -> Self {
        let element = |word: usize, place: usize| {
            let field = |field: usize| i16::from(call(2 * word + place % 2, 8 * field + place / 2));
            (0..7).rfold(-field(7), |bits, lower| bits << 2 | field(lower))
        };
        Self(std::array::from_fn(|word| std::array::from_fn(|place| element(word, place))))
    }

    fn times_plainly(&self, inputs: &[i16; SIDE]) -> [i32; SIDE] {
        let mut sums = [[0; 16]; 8];
        for (word, pair) in self.0.iter().zip(inputs.as_chunks::<2>().0) {
            for (field, sums) in sums.iter_mut().enumerate() {
                for place in 0..16 {
                    let call = if field == 7 { -(word[place] >> 14) } else { word[place] >> (2 * field) & 3 };
                    sums[place] += i32::from(call) * i32::from(pair[place % 2]);
                }
            }
        }
        std::array::from_fn(|output| sums[output / 8][output % 8 * 2] + sums[output / 8][output % 8 * 2 + 1])
    }
}

/// Calls `take` with each tile's index and its product with `inputs` of that index.
#[inline(always)]
pub fn multiply<'a>(
    tiles: &[Tile],
    inputs: impl Fn(usize) -> &'a [i16; SIDE],
    mut take: impl FnMut(usize, [i32; SIDE]),
) {
    #[cfg(target_arch = "x86_64")]
    if let Some((simd, vnni)) = x86::vnni() {
        return vnni.vectorize(
            #[inline(always)]
            || {
                for (index, tile) in tiles.iter().enumerate() {
                    take(index, x86::times_avx512(tile, simd, inputs(index)));
                }
            },
        );
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = bunhill_kinship::avx2::available() {
        return bunhill_kinship::avx2::run(
            simd,
            #[inline(always)]
            || {
                for (index, tile) in tiles.iter().enumerate() {
                    take(index, x86::times_avx2(tile, simd, inputs(index)));
                }
            },
        );
    }
    for (index, tile) in tiles.iter().enumerate() {
        take(index, tile.times_plainly(inputs(index)));
    }
}

/// Writes `values` as multiples of a step, which it returns: the largest becomes 32,767.
#[inline(always)]
pub fn quantize(values: &[f32], multiples: &mut [i16]) -> f32 {
    /// Adding this leaves a small number's nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // Magnitudes order as their bits do, and a NaN comes last, so that it reaches the step.
    let largest = values.iter().fold(1e-30_f32.to_bits(), |largest, value| largest.max(value.abs().to_bits()));
    let step = f32::from_bits(largest) / f32::from(i16::MAX);
    let per_step = 1.0 / step;
    for (multiple, value) in multiples.iter_mut().zip(values) {
        *multiple = (value * per_step + ROUNDER).to_bits() as i16;
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_exact_even_at_the_extremes() {
        let mixed = std::array::from_fn(|input| (input as i16 - 30) * 900);
        for (inputs, modulus) in [(mixed, 3), ([i16::MAX; SIDE], 1), ([-i16::MAX; SIDE], 1)] {
            let call = |input: usize, output: usize| 2 - ((input * input + input / 5 * output) % modulus) as u8;
            let sum =
                |output| (0..SIDE).map(|input| i32::from(call(input, output)) * i32::from(inputs[input])).sum::<i32>();
            let (tile, expected) = (Tile::new(call), std::array::from_fn(sum));
            assert_eq!(tile.times_plainly(&inputs), expected);
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = bunhill_kinship::avx2::available() {
                assert_eq!(x86::times_avx2(&tile, simd, &inputs), expected);
            }
            let mut products = Vec::new();
            multiply(&[tile], |_| &inputs, |_, sums| products.push(sums));
            assert_eq!(products, [expected]);
        }
    }
}
