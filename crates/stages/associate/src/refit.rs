//! Estimates the heritability again with each marker in the model, as an exact test does.
//!
//! Heritabilities lie on a grid, so that all markers share each factoring (Runcie and Crawford 2019). Every marker
//! walks along it until its likelihood falls, and a parabola through its three best points places the optimum. Most
//! stop at the two neighbours of the start.

use bunhill_kinship::BySamples;
use bunhill_kinship::reml::MARGIN;
use bunhill_stage::Result;
use bunhill_stats::optimize::parabola_vertex;

use crate::population::Population;
use crate::wald::{Test, Tester};

/// The first step, in the logarithm of the ratio of genetic to residual variance. A parabola over it errs by about
/// 0.1% of a test's -log10 p.
const FIRST_STEP: f64 = 0.2;
/// Each step is this much longer than the last, so that either end is reached within fifteen.
const GROWTH: f64 = 1.3;

/// A marker's tests at places on the grid, in rising order of place.
type Path = Vec<(f64, Test)>;

fn ln_ratio(heritability: f64) -> f64 {
    (heritability / (1.0 - heritability)).ln()
}

/// Refits markers, given each one's test at `heritability`.
pub fn refit(
    population: &Population,
    system: &BySamples,
    heritability: f64,
    tests: &[(usize, Test)],
) -> Result<Vec<Test>> {
    let (start, end) = (ln_ratio(heritability), ln_ratio(1.0 - MARGIN));
    let mut paths: Vec<Path> = tests.iter().map(|&(_, test)| vec![(start, test)]).collect();
    for direction in [-1.0, 1.0] {
        let (mut place, mut step) = (start, FIRST_STEP);
        loop {
            let walking: Vec<usize> =
                (0..paths.len()).filter(|&path| paths[path][best(&paths[path])].0 == place).collect();
            (place, step) = (place + direction * step, step * GROWTH);
            if walking.is_empty() || direction * place > end {
                break;
            }
            let markers: Vec<usize> = walking.iter().map(|&path| tests[path].0).collect();
            let found = Tester::new(population, system, 1.0 / (1.0 + (-place).exp()))?.test(&markers)?;
            for (path, test) in walking.into_iter().zip(found) {
                let path = &mut paths[path];
                path.insert(if direction < 0.0 { 0 } else { path.len() }, (place, test));
            }
        }
    }
    Ok(paths.iter().map(optimum).collect())
}

fn best(path: &Path) -> usize {
    (0..path.len()).fold(0, |best, place| if path[place].1.deviance < path[best].1.deviance { place } else { best })
}

fn optimum(path: &Path) -> Test {
    let best = best(path);
    let Some(&[a, b, c]) = path.get(best.wrapping_sub(1)..best + 2) else { return path[best].1 };
    let vertex = parabola_vertex((b.0, b.1.deviance), (a.0, a.1.deviance), (c.0, c.1.deviance));
    let place = if vertex.is_finite() { vertex.clamp(a.0, c.0) } else { b.0 };
    // Lagrange's form of the parabola through three points.
    let interpolate = |value: fn(&Test) -> f64| -> f64 {
        let term = |[own, one, other]: [(f64, Test); 3]| {
            value(&own.1) * (place - one.0) * (place - other.0) / ((own.0 - one.0) * (own.0 - other.0))
        };
        [[a, b, c], [b, a, c], [c, a, b]].map(term).iter().sum()
    };
    Test { estimate: interpolate(|test| test.estimate), se: interpolate(|test| test.se.ln()).exp(), ..b.1 }
}
