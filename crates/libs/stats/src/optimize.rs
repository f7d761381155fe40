//! Roots in one dimension, and minima in one or a few.

/// A root of `function` in `low..=high`, by Ridders' method.
///
/// Where the ends have the same sign, it is the end at which the function is nearer zero.
pub fn root(mut function: impl FnMut(f64) -> f64, mut low: f64, mut high: f64, tolerance: f64) -> f64 {
    let (mut at_low, mut at_high) = (function(low), function(high));
    if at_low * at_high >= 0.0 {
        return if at_low.abs() <= at_high.abs() { low } else { high };
    }
    let mut guess = f64::NAN;
    for _ in 0..200 {
        let middle = 0.5 * (low + high);
        let at_middle = function(middle);
        let spread = (at_middle * at_middle - at_low * at_high).sqrt();
        let next = middle + (middle - low) * at_low.signum() * at_middle / spread;
        let next = if next.is_finite() { next } else { middle };
        let at_next = function(next);
        if at_next == 0.0 || (next - guess).abs() <= tolerance {
            return next;
        }
        guess = next;
        for (point, value) in [(middle, at_middle), (next, at_next)] {
            if point > low && point < high {
                if (value < 0.0) == (at_low < 0.0) {
                    (low, at_low) = (point, value);
                } else {
                    (high, at_high) = (point, value);
                }
            }
        }
    }
    guess
}

/// The place and value of the minimum of `function` in `low..=high`, by Brent's method.
pub fn minimize(mut function: impl FnMut(f64) -> f64, mut low: f64, mut high: f64, tolerance: f64) -> (f64, f64) {
    const GOLDEN: f64 = 0.381_966_011_250_105;
    let start = low + GOLDEN * (high - low);
    let mut best = (start, function(start));
    let (mut second, mut third) = (best, best);
    let (mut step, mut step_before) = (0.0_f64, 0.0_f64);
    for _ in 0..200 {
        let middle = 0.5 * (low + high);
        let resolution = 1e-9 * best.0.abs() + tolerance / 3.0;
        if (best.0 - middle).abs() <= 2.0 * resolution - 0.5 * (high - low) {
            break;
        }
        let parabolic = parabola_vertex(best, second, third) - best.0;
        let inside = best.0 + parabolic > low + resolution && best.0 + parabolic < high - resolution;
        if inside && parabolic.abs() < 0.5 * step_before.abs() {
            (step_before, step) = (step, parabolic);
        } else {
            step_before = if best.0 < middle { high - best.0 } else { low - best.0 };
            step = GOLDEN * step_before;
        }
        let place = best.0 + step.abs().max(resolution).copysign(step);
        let trial = (place, function(place));
        if trial.1 <= best.1 {
            *(if place < best.0 { &mut high } else { &mut low }) = best.0;
            (third, second, best) = (second, best, trial);
        } else {
            *(if place < best.0 { &mut low } else { &mut high }) = place;
            if trial.1 <= second.1 || second.0 == best.0 {
                (third, second) = (second, trial);
            } else if trial.1 <= third.1 || third.0 == best.0 || third.0 == second.0 {
                third = trial;
            }
        }
    }
    best
}

/// Where the parabola through three points turns; not finite if they lie on a line.
pub fn parabola_vertex(a: (f64, f64), b: (f64, f64), c: (f64, f64)) -> f64 {
    let (first, second) = ((a.0 - b.0) * (a.1 - c.1), (a.0 - c.0) * (a.1 - b.1));
    a.0 - 0.5 * ((a.0 - b.0) * first - (a.0 - c.0) * second) / (first - second)
}

/// Where a smooth function of a few variables, each on a scale of about 1, is least, and its value there
/// (Nelder and Mead 1965).
pub fn simplex<const N: usize>(function: impl Fn([f64; N]) -> f64, start: [f64; N]) -> ([f64; N], f64) {
    const MOST_STEPS: usize = 2000;
    /// It stops when the corners' values are this close.
    const TOLERANCE: f64 = 1e-5;
    let at = |place: [f64; N]| (place, Some(function(place)).filter(|value| !value.is_nan()).unwrap_or(f64::INFINITY));
    let along =
        |from: [f64; N], to: [f64; N], share: f64| at(std::array::from_fn(|i| from[i] + share * (to[i] - from[i])));
    let corner = |moved: usize| at(std::array::from_fn(|i| start[i] + f64::from(i == moved)));
    let mut corners: Vec<([f64; N], f64)> = (0..=N).map(corner).collect();
    for _ in 0..MOST_STEPS {
        corners.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (best, worst) = (corners[0], corners[N]);
        if worst.1 - best.1 < TOLERANCE {
            break;
        }
        let middle = std::array::from_fn(|i| corners[..N].iter().map(|corner| corner.0[i]).sum::<f64>() / N as f64);
        let reflected = along(middle, worst.0, -1.0);
        if reflected.1 < best.1 {
            let expanded = along(middle, worst.0, -2.0);
            corners[N] = if expanded.1 < reflected.1 { expanded } else { reflected };
        } else if reflected.1 < corners[N - 1].1 {
            corners[N] = reflected;
        } else {
            corners[N] = along(middle, worst.0, if reflected.1 < worst.1 { -0.5 } else { 0.5 });
            if corners[N].1 >= worst.1.min(reflected.1) {
                corners[N] = worst;
                corners[1..].iter_mut().for_each(|corner| *corner = along(best.0, corner.0, 0.5));
            }
        }
    }
    corners.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((start, f64::NAN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_roots_and_minima() {
        assert!((root(|x| x * x * x - 2.0, 0.0, 50.0, 1e-12) - 2.0_f64.cbrt()).abs() < 1e-11);
        assert_eq!(root(|x| x + 5.0, 0.0, 1.0, 1e-12), 0.0);
        assert!((minimize(|x| x - x.ln(), 0.01, 30.0, 1e-8).0 - 1.0).abs() < 1e-7);
        assert!(minimize(|x| x, 2.0, 3.0, 1e-8).0 < 2.0 + 1e-7);
    }
}
