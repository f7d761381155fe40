//! Every class's odds and score as polynomials about each anchor, by interpolation at Chebyshev's nodes.

use std::f64::consts::PI;

use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;

use crate::process::{Prior, Process};
use crate::series::combine;

/// The coefficients of a polynomial.
pub const DEGREES: usize = 8;
/// The polynomials hold for x up to this size, which is half as far again in distance.
pub const RADIUS: f64 = 0.15;
/// The ratio of neighbouring anchors, which leaves most of the radius for a poor first guess.
const SPACING: f64 = 1.3;
/// The anchors go down to this many PAM: a few mismatches in a bacterial genome's millions of sites.
const LEAST_PAM: f64 = 1e-4;

/// Coefficients, from that of x^0.
pub type Polynomial = [f64; DEGREES];

/// The polynomials about one distance.
pub struct Anchor {
    /// The distance.
    pub pam: f64,
    /// Each class's odds.
    pub odds: Vec<Polynomial>,
    /// Their logarithms.
    pub scores: Vec<Polynomial>,
    /// ln of the prior's density.
    pub ln_prior: Polynomial,
}

/// The anchors in increasing order, and the polynomial of ln (1 + x)^2.
pub fn tabulate(process: &Process, prior: Prior) -> (Vec<Anchor>, Polynomial) {
    let nodes: Polynomial = std::array::from_fn(|node| RADIUS * (PI * (node as f64 + 0.5) / DEGREES as f64).cos());
    let basis: [Polynomial; DEGREES] = std::array::from_fn(|node| lagrange(&nodes, node));
    let anchor = |pam: f64| {
        let pams = nodes.map(|x| pam * (1.0 + x).powi(3));
        let mut values = vec![[0.0; DEGREES]; process.classes()];
        for node in 0..DEGREES {
            values.iter_mut().zip(process.odds(pams[node])).for_each(|(values, odds)| values[node] = odds);
        }
        let odds = values.iter().map(|values| combine(&basis, values)).collect();
        vectorized!(for value in values.as_flattened_mut() {
            *value = ln(*value);
        });
        let scores = values.iter().map(|values| combine(&basis, values)).collect();
        let ln_prior = combine(&basis, &pams.map(|pam| prior.ln_height() - prior.rate * pam));
        Anchor { pam, odds, scores, ln_prior }
    };
    let pams = std::iter::successors(Some(LEAST_PAM), |pam| Some(pam * SPACING)).take_while(|&pam| pam < prior.limit);
    (pams.map(anchor).collect(), combine(&basis, &nodes.map(|x| 2.0 * x.ln_1p())))
}

/// The polynomial that is 1 at one node and 0 at the others.
fn lagrange(nodes: &Polynomial, own: usize) -> Polynomial {
    let one = std::array::from_fn(|degree| f64::from(degree == 0));
    (0..DEGREES).filter(|&other| other != own).fold(one, |product: Polynomial, other| {
        let raised = |degree: usize| degree.checked_sub(1).map_or(0.0, |lower| product[lower]);
        std::array::from_fn(|degree| (raised(degree) - nodes[other] * product[degree]) / (nodes[own] - nodes[other]))
    })
}
