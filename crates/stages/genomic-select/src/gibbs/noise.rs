//! Random numbers in bulk, by arithmetic without branches so that it vectorises.

use std::f64::consts::PI;

use bunhill_stats::random::Stream;
use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;
use rand::RngExt;

/// A uniform number strictly between 0 and 1.
#[inline(always)]
pub fn open_uniform(bits: u32) -> f64 {
    (f64::from(bits as i32) + 2_147_483_648.5) / 4_294_967_296.0
}

/// Fills `normals`, whose length is even, with standard normal draws (Box and Muller 1958).
/// `bits` is scratch space at least as long.
pub fn fill_normal(normals: &mut [f64], bits: &mut [u32], stream: &mut Stream) {
    let pairs = normals.len() / 2;
    stream.fill(&mut bits[..2 * pairs]);
    let (first, second) = normals.split_at_mut(pairs);
    let (second, radii, angles) = (&mut second[..pairs], &bits[..pairs], &bits[pairs..][..pairs]);
    vectorized!(for pair in 0..pairs {
        let radius = (-2.0 * ln(open_uniform(radii[pair]))).sqrt();
        // Taylor's series, good to 2e-9, give a quarter of the angle, which is then doubled twice.
        let angle = 0.5 * PI * (open_uniform(angles[pair]) - 0.5);
        let less = |rest: f64, divisor: f64| 1.0 - angle * angle * (1.0 / divisor) * rest;
        let sine = angle * less(less(less(less(1.0, 72.0), 42.0), 20.0), 6.0);
        let cosine = less(less(less(less(less(1.0, 90.0), 56.0), 30.0), 12.0), 2.0);
        let (sine, cosine) = (2.0 * sine * cosine, cosine * cosine - sine * sine);
        (first[pair], second[pair]) = (radius * 2.0 * sine * cosine, radius * (cosine * cosine - sine * sine));
    });
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::stream;

    use super::*;

    #[test]
    fn matches_the_plain_transform() {
        let (mut normals, mut bits) = (vec![0.0; 2000], vec![0; 2000]);
        fill_normal(&mut normals, &mut bits, &mut stream(1, 0));
        for pair in 0..1000 {
            let radius = (-2.0 * open_uniform(bits[pair]).ln()).sqrt();
            let (sine, cosine) = (2.0 * PI * (open_uniform(bits[1000 + pair]) - 0.5)).sin_cos();
            assert!((normals[pair] - radius * sine).abs() + (normals[1000 + pair] - radius * cosine).abs() < 1e-7);
        }
    }
}
