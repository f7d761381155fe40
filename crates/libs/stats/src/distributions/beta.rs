//! The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22).

use super::gamma::ln_gamma;

pub(super) fn ln_beta(a: f64, b: f64) -> f64 {
    ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b)
}

/// ln I_x(a, b) at x = 1 / (1 + odds). Taking the odds keeps both x and 1 - x exact.
pub(super) fn ln_incomplete(a: f64, b: f64, ln_beta: f64, odds: f64) -> f64 {
    if odds.is_nan() {
        return f64::NAN;
    }
    if odds == f64::INFINITY {
        return f64::NEG_INFINITY;
    }
    let x = 1.0 / (1.0 + odds);
    let ln_front = b * odds.ln() - (a + b) * odds.ln_1p() - ln_beta;
    if x < (a + 1.0) / (a + b + 2.0) {
        ln_front + (continued_fraction(a, b, x) / a).ln()
    } else {
        (-ln_front.exp() * continued_fraction(b, a, odds * x) / b).ln_1p()
    }
}

/// Evaluated by the three-term recurrence, rescaled at every step.
fn continued_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut top_before, mut bottom_before) = (1.0, 1.0);
    let (mut top, mut bottom) = (1.0, 1.0 - (a + b) * x / (a + 1.0));
    for step in 1..100_000 {
        let m = f64::from(step);
        let even = m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m));
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let (top_even, bottom_even) = (top + even * top_before, bottom + even * bottom_before);
        let scale = 1.0 / (bottom_even + odd * bottom);
        let next = (top_even + odd * top) * scale;
        let converged = (next * bottom - top).abs() <= 4e-16 * top.abs();
        (top_before, bottom_before, top, bottom) = (top_even * scale, bottom_even * scale, next, 1.0);
        if converged {
            break;
        }
    }
    top
}
