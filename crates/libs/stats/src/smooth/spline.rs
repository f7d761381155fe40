//! Natural cubic splines, in the truncated power form of Hastie, Tibshirani and Friedman,
//! The Elements of Statistical Learning, equation 5.4.

use crate::linalg::Basis;
use crate::summary::quantile;

/// An orthonormal basis, at the places `x`, of natural cubic splines with `df` degrees of freedom,
/// the constant included. Knots are at equally spaced quantiles; tied knots lower the rank.
pub fn natural_spline_basis(x: &[f64], df: usize) -> Basis {
    let mut basis = Basis::spanning([vec![1.0; x.len()]]);
    let mut work = x.to_vec();
    let mut knots: Vec<f64> = (0..df).map(|knot| quantile(&mut work, knot as f64 / (df - 1).max(1) as f64)).collect();
    knots.dedup();
    let [first, .., last] = knots[..] else { return basis };
    basis.extend(&x.iter().map(|x| x - first).collect::<Vec<_>>());
    // No place lies beyond the last knot, so its own cubic term is zero.
    let ramp = |x: f64, knot: f64| (x - knot).max(0.0).powi(3) / (last - knot);
    let last_inner = knots[knots.len() - 2];
    for &knot in &knots[..knots.len() - 2] {
        basis.extend(&x.iter().map(|&x| ramp(x, knot) - ramp(x, last_inner)).collect::<Vec<_>>());
    }
    basis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_lines_and_shrinks_with_ties() {
        let x: Vec<f64> = (0..50).map(|step| f64::from(step).sqrt()).collect();
        let basis = natural_spline_basis(&x, 4);
        assert_eq!(basis.rank(), 4);
        assert!(basis.contains(&x.iter().map(|x| 3.0 - x).collect::<Vec<_>>()));
        assert_eq!(natural_spline_basis(&[2.0; 9], 4).rank(), 1);
    }
}
