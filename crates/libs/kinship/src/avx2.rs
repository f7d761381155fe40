//! The way into the two integer kernels, whose instructions a compiler does not find by itself.

use bunhill_stats::simd::{Arch, arch};
pub use pulp::x86::V3;

/// AVX2, if the chosen instruction set includes it.
#[inline(always)]
pub fn available() -> Option<V3> {
    match arch() {
        Arch::V4(simd) => Some(*simd),
        Arch::V3(simd) => Some(simd),
        _ => None,
    }
}

/// Runs a kernel with AVX2 enabled. The bound is `FnOnce` for the reason that `simd::dispatch` gives.
#[inline(always)]
pub fn run<R>(simd: V3, kernel: impl FnOnce() -> R) -> R {
    simd.vectorize(kernel)
}
