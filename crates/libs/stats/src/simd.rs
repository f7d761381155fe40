//! Vector instructions, chosen at run time.
//!
//! A kernel is written once, as plain loops inside [`vectorized!`](crate::vectorized), and compiled
//! for AVX-512, AVX2 and the baseline. Everything that it calls must be `#[inline(always)]`.
//! Kernels use no fused multiply-add and fix their order of summation, so all three agree to the bit.
//! `BUNHILL_SIMD=scalar` or `avx2` caps the choice.

use std::f64::consts::LOG2_E;
use std::sync::LazyLock;

pub use pulp::Arch;

static CHOSEN: LazyLock<Arch> = LazyLock::new(|| match std::env::var("BUNHILL_SIMD").as_deref() {
    Ok("scalar") => Arch::Scalar,
    #[cfg(target_arch = "x86_64")]
    Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
    _ => Arch::new(),
});

/// The widest instruction set that this processor has and `BUNHILL_SIMD` allows.
pub fn arch() -> Arch {
    *CHOSEN
}

/// Evaluates a block with the processor's widest vector instructions.
#[macro_export]
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

/// What [`vectorized!`](crate::vectorized) calls. The `FnOnce` bound matters: a closure of another
/// kind is called through a shim, which may be left out of line and compiled for the baseline alone.
#[inline(always)]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    arch().dispatch(kernel)
}

const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

#[inline(always)]
fn polynomial<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    // Even and odd powers apart halve the chain of dependent operations.
    let square = x * x;
    let (mut even, mut odd) = (terms[N - 2], terms[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + terms[2 * pair];
        odd = odd * square + terms[2 * pair + 1];
    }
    even + odd * x
}

/// The natural logarithm without branches, to a relative error of 1e-15.
/// Subnormal numbers count as zero.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const SQRT_HALF: u64 = 0x3fe6_a09e_667f_3bcd;
    const ONE: u64 = 0x3ff0_0000_0000_0000;
    let shifted = x.to_bits().wrapping_add(ONE - SQRT_HALF);
    let exponent = f64::from_bits(ROUNDER.to_bits() | shifted >> 52) - (ROUNDER + 1023.0);
    let mantissa = f64::from_bits((shifted & ((1 << 52) - 1)) + SQRT_HALF);
    // ln m = 2 artanh s, with s = (m - 1) / (m + 1) no larger than 0.172.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let terms = [2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0, 2.0 / 17.0];
    let series = s * s * s * polynomial(s * s, terms);
    let value = exponent * LN_2_HIGH + (2.0 * s + (series + exponent * LN_2_LOW));
    let outside = if x >= 0.0 { if x > 1.0 { x } else { f64::NEG_INFINITY } } else { f64::NAN };
    if (f64::MIN_POSITIVE..=f64::MAX).contains(&x) { value } else { outside }
}

/// The exponential without branches, to a relative error of 1e-15.
/// It is zero below -708 and infinite above 709.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < 14 {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let rounded = x * LOG2_E + ROUNDER;
    let power = rounded - ROUNDER;
    let rest = (x - power * LN_2_HIGH) - power * LN_2_LOW;
    let value = polynomial(rest, TAYLOR) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    let value = if x < -708.0 { 0.0 } else { value };
    if x > 709.0 { f64::INFINITY } else { value }
}

/// The inverse hyperbolic sine without branches, to an absolute error of 1e-15 near zero.
#[inline(always)]
pub fn arsinh(x: f64) -> f64 {
    ln(x.abs() + (1.0 + x * x).sqrt()).copysign(x)
}

/// The sum of `term(a[i], b[i])`, in sixteen running totals so that it vectorises.
#[inline(always)]
pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<16>(), b[..a.len()].as_chunks::<16>());
    let mut totals = [0.0; 16];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..16 {
            totals[lane] += term(a[lane], b[lane]);
        }
    }
    let mut total: f64 = totals.iter().sum();
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += term(a, b);
    }
    total
}

/// The sum of `values`, for use inside a kernel.
#[inline(always)]
pub fn sum(values: &[f64]) -> f64 {
    sum_pairs(values, values, |value, _| value)
}

/// The dot product, for use inside a kernel.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_match_the_standard_library() {
        for step in -7000..7000 {
            let x = f64::from(step) * 0.100_03;
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "exp {x}");
            assert!((ln(x.exp()) - x.exp().ln()).abs() <= 1.2e-15 * x.abs(), "ln {x}");
            assert!((arsinh(x) - x.asinh()).abs() < 2e-15, "arsinh {x}");
        }
        assert_eq!((ln(0.0), ln(f64::INFINITY), exp(f64::NEG_INFINITY)), (f64::NEG_INFINITY, f64::INFINITY, 0.0));
        assert!(ln(-1.0).is_nan() && ln(f64::NAN).is_nan() && exp(f64::NAN).is_nan());
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let values: Vec<f64> = (1..1000).map(|step| f64::from(step) * 0.37).collect();
        let on = |arch: Arch| {
            arch.dispatch(
                #[inline(always)]
                || sum_pairs(&values, &values, |x, _| arsinh(x) * exp(-ln(x))),
            )
        };
        assert_eq!(on(Arch::new()), on(Arch::Scalar));
    }
}
