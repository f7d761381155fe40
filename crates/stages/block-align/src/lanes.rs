//! Numbers for four substitution models at once, which fill one vector register.

use std::ops::{Add, Mul, Sub};

/// The number of substitution models that share one pass.
pub const LANES: usize = 4;

/// A double for each substitution model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    /// Zero in every lane.
    pub const ZERO: Self = Self::splat(0.0);

    /// The same value in every lane.
    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    /// The value of `lane` for each lane.
    #[inline(always)]
    pub fn from_fn(lane: impl Fn(usize) -> f64) -> Self {
        Self([lane(0), lane(1), lane(2), lane(3)])
    }

    /// The sum over lanes.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d] = self.0;
        (a + c) + (b + d)
    }

    /// Two to the power of each of these whole numbers. Powers below -700 give zero, which keeps
    /// products clear of slow subnormal numbers.
    #[inline(always)]
    pub fn two_to_the(self) -> Self {
        // Adding 2^52 leaves a whole number in the low bits.
        const BIAS: f64 = (1_u64 << 52) as f64 + 1023.0;
        Self::from_fn(
            #[inline(always)]
            |lane| {
                let power = if self.0[lane] > 1000.0 { 1000.0 } else { self.0[lane] };
                if power < -700.0 { 0.0 } else { f64::from_bits((power + BIAS).to_bits() << 52) }
            },
        )
    }
}

macro_rules! lane_by_lane {
    ($name:ident, $method:ident, $operator:tt) => {
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let (a, b) = (self.0, other.0);
                Self([a[0] $operator b[0], a[1] $operator b[1], a[2] $operator b[2], a[3] $operator b[3]])
            }
        }
    };
}

lane_by_lane!(Add, add, +);
lane_by_lane!(Sub, sub, -);
lane_by_lane!(Mul, mul, *);
