//! The standard normal distribution.

use std::f64::consts::FRAC_1_SQRT_2;

/// ln sqrt(2 pi).
pub const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_8;
const SQRT_HALF_PI: f64 = 1.253_314_137_315_500_3;

/// The logarithm of the density.
#[inline]
pub fn ln_density(z: f64) -> f64 {
    -0.5 * z * z - LN_SQRT_2PI
}

/// P(Z > z).
pub fn upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

/// Mills' ratio, P(Z > z) / density(z). It overflows below z = -37.
pub fn mills_ratio(z: f64) -> f64 {
    SQRT_HALF_PI * puruspe::erfcx(z * FRAC_1_SQRT_2)
}

/// ln P(Z > z), accurate for any z.
pub fn ln_upper_tail(z: f64) -> f64 {
    if z > 20.0 {
        mills_ratio(z).ln() + ln_density(z)
    } else if z > 0.0 {
        upper_tail(z).ln()
    } else {
        (-upper_tail(-z)).ln_1p()
    }
}

/// The z with P(Z <= z) = `probability` (Wichura 1988, good to 16 digits).
pub fn quantile(probability: f64) -> f64 {
    let centred = probability - 0.5;
    if centred.abs() <= 0.425 {
        centred * rational(&CENTRE, 0.180625 - centred * centred)
    } else {
        far_quantile(probability.min(1.0 - probability).ln()).copysign(centred)
    }
}

/// The z with ln P(Z > z) = `ln_tail`, accurate for any tail.
pub fn quantile_of_ln_tail(ln_tail: f64) -> f64 {
    if ln_tail < -2.6 { far_quantile(ln_tail) } else { -quantile(ln_tail.exp()) }
}

fn far_quantile(ln_tail: f64) -> f64 {
    let root = (-ln_tail).sqrt();
    if root <= 5.0 {
        rational(&SHOULDER, root - 1.6)
    } else if root <= 27.0 {
        rational(&TAIL, root - 5.0)
    } else if root > 1e8 {
        root / FRAC_1_SQRT_2
    } else {
        (0..4).fold(root / FRAC_1_SQRT_2, |z, _| z + (ln_upper_tail(z) - ln_tail) * mills_ratio(z))
    }
}

type Rational = [[f64; 8]; 2];

fn rational([numerator, denominator]: &Rational, x: f64) -> f64 {
    let polynomial = |terms: &[f64; 8]| terms.iter().rev().fold(0.0, |sum, term| sum * x + term);
    polynomial(numerator) / polynomial(denominator)
}

#[rustfmt::skip]
const CENTRE: Rational = [
    [3.3871328727963665, 133.14166789178438, 1971.5909503065513, 13731.69376550946,
     45921.95393154987, 67265.7709270087, 33430.57558358813, 2509.0809287301227],
    [1.0, 42.31333070160091, 687.1870074920579, 5394.196021424751,
     21213.794301586597, 39307.89580009271, 28729.085735721943, 5226.495278852854],
];
#[rustfmt::skip]
const SHOULDER: Rational = [
    [1.4234371107496835, 4.630337846156546, 5.769497221460691, 3.6478483247632045,
     1.2704582524523684, 0.2417807251774506, 0.022723844989269184, 7.745450142783414e-4],
    [1.0, 2.053191626637759, 1.6763848301838038, 0.6897673349851,
     0.14810397642748008, 0.015198666563616457, 5.475938084995345e-4, 1.0507500716444169e-9],
];
#[rustfmt::skip]
const TAIL: Rational = [
    [6.657904643501103, 5.463784911164114, 1.7848265399172913, 0.29656057182850487,
     0.026532189526576124, 0.0012426609473880784, 2.7115555687434876e-5, 2.0103343992922881e-7],
    [1.0, 0.599832206555888, 0.1369298809227358, 0.014875361290850615,
     7.868691311456133e-4, 1.8463183175100548e-5, 1.421511758316446e-7, 2.0442631033899397e-15],
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_invert_tails_far_beyond_underflow() {
        for z in [-4.0, -1.0, 0.3, 1.4, 1.5, 2.0, 6.0, 8.0, 25.0, 37.0, 40.0, 1000.0] {
            let back = quantile_of_ln_tail(ln_upper_tail(z));
            assert!((back - z).abs() < 1e-11 * z.abs().max(1.0), "{z} came back as {back}");
        }
        assert!((quantile(0.975) - 1.959_963_984_540_054).abs() < 1e-14);
    }
}
