//! A tile's product with AVX2 and with AVX-512.
//!
//! Fields are not masked. Each is summed with all those above it, which are taken off at the end;
//! the sums wrap around, but their differences are exact.

use std::arch::x86_64::{__m256i, _MM_HINT_T0};

use bunhill_stats::simd::{Arch, arch};
use pulp::cast;
use pulp::x86::{V3, V4};

use super::{SIDE, Tile};

/// How many bytes ahead the tiles that follow are fetched.
const AHEAD: usize = 2048;

pulp::simd_type! {
    /// With these features the compiler makes one instruction of a product and its sum.
    pub struct Vnni {
        avx512f: "avx512f",
        avx512bw: "avx512bw",
        avx512dq: "avx512dq",
        avx512vl: "avx512vl",
        avx512vnni: "avx512vnni",
    }
}

/// AVX-512 with VNNI, if the processor has them and the chosen instruction set allows.
#[inline(always)]
pub fn vnni() -> Option<(V4, Vnni)> {
    if let Arch::V4(simd) = arch() { Some((simd, Vnni::try_new()?)) } else { None }
}

#[inline(always)]
pub fn times_avx2(tile: &Tile, simd: V3, inputs: &[i16; SIDE]) -> [i32; SIDE] {
    let (avx, avx2) = (simd.avx, simd.avx2);
    let mut sums = [avx._mm256_setzero_si256(); 8];
    for (word, pair) in tile.0.iter().zip(inputs.as_chunks::<2>().0) {
        simd.sse._mm_prefetch::<_MM_HINT_T0>(word.as_ptr().cast::<i8>().wrapping_add(AHEAD));
        let (mut fields, pair) = (cast(*word), avx._mm256_set1_epi32(cast(*pair)));
        for sum in &mut sums {
            *sum = avx2._mm256_add_epi32(*sum, avx2._mm256_madd_epi16(fields, pair));
            fields = avx2._mm256_srai_epi16::<2>(fields);
        }
    }
    separate(simd, sums)
}

/// A register holds two words, and each half meets its own pair of inputs.
#[inline(always)]
pub fn times_avx512(tile: &Tile, simd: V4, inputs: &[i16; SIDE]) -> [i32; SIDE] {
    let (wide, short) = (simd.avx512f, simd.avx512bw);
    let (mut sums, halves) = ([wide._mm512_setzero_si512(); 8], cast([[0; 8], [1; 8]]));
    for (words, pairs) in tile.0.as_chunks::<2>().0.iter().zip(inputs.as_chunks::<4>().0) {
        simd.sse._mm_prefetch::<_MM_HINT_T0>(words.as_ptr().cast::<i8>().wrapping_add(AHEAD));
        let pairs = wide._mm512_permutexvar_epi32(halves, wide._mm512_set1_epi64(cast(*pairs)));
        let mut fields = cast(*words);
        for sum in &mut sums {
            *sum = wide._mm512_add_epi32(*sum, short._mm512_madd_epi16(fields, pairs));
            fields = short._mm512_srai_epi16::<2>(fields);
        }
    }
    let mut folded = [simd.avx._mm256_setzero_si256(); 8];
    for (folded, sum) in folded.iter_mut().zip(sums) {
        let [low, high]: [__m256i; 2] = cast(sum);
        *folded = simd.avx2._mm256_add_epi32(low, high);
    }
    separate(*simd, folded)
}

#[inline(always)]
fn separate(simd: V3, mut sums: [__m256i; 8]) -> [i32; SIDE] {
    let avx2 = simd.avx2;
    for field in 0..7 {
        sums[field] = avx2._mm256_sub_epi32(sums[field], avx2._mm256_slli_epi32::<2>(sums[field + 1]));
    }
    sums[7] = avx2._mm256_sub_epi32(simd.avx._mm256_setzero_si256(), sums[7]);
    cast(sums)
}
