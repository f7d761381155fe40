//! The posterior of one parameter, by quadrature on a grid that closes in on its mass.
//!
//! Each round evaluates the density at 48 points and keeps the stretch that is within e^-12 of the
//! highest, until that stretch fills half of the grid. A posterior from a million sites is therefore
//! resolved as well as one from ten. The grid is even in the square root of the parameter, where
//! posteriors from counts are close to normal. Summaries are good to about 1% of the posterior's SD.

use bunhill_stats::simd::{dot, exp, sum};

/// The number of points in a grid.
pub const POINTS: usize = 48;
/// A value at each point.
pub type Values = [f64; POINTS];

/// A density is negligible where its logarithm is this far below its peak.
pub const NEGLIGIBLE: f64 = 12.0;
const MOST_ROUNDS: usize = 12;

/// An unnormalised log density, evaluated at many points at once so that it can be vectorised.
pub trait LnDensity {
    /// Its value at each of `points`.
    fn at<const N: usize>(&self, points: &[f64; N]) -> [f64; N];
}

/// A posterior in brief.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Where the density is highest.
    pub mode: f64,
    /// The mean.
    pub mean: f64,
    /// The central credible interval, or the one from zero if the mode is zero.
    pub interval: (f64, f64),
    /// ln of the density's integral.
    pub ln_evidence: f64,
    /// The density at the upper limit, over that at the mode.
    pub at_limit: f64,
    /// The stretch outside which the density is negligible.
    pub support: (f64, f64),
}

/// Summarises a density on `0..=limit`, with an interval of probability `level`.
#[inline(always)]
pub fn summarize(density: &impl LnDensity, limit: f64, level: f64) -> Summary {
    let (grid, ln_at_limit) = close_in(density, (0.0, limit));
    let mass = Mass::new(&grid);
    let mode = grid.mode(density).min(limit);
    let tail = if mode == 0.0 { 0.0 } else { 0.5 * (1.0 - level) };
    let (low, high) = (grid.root(mass.quantile(tail)), grid.root(mass.quantile(tail + level)));
    Summary {
        mode,
        mean: mass.mean,
        interval: (if mode == 0.0 { 0.0 } else { low * low }, (high * high).min(limit)),
        ln_evidence: grid.peak + (mass.total * grid.step).ln(),
        at_limit: exp(ln_at_limit - grid.peak),
        support: (grid.points[0], grid.points[POINTS - 1]),
    }
}

/// ln of the integral of a density over a range.
#[inline(always)]
pub fn ln_integral(density: &impl LnDensity, range: (f64, f64)) -> f64 {
    let (grid, _) = close_in(density, range);
    grid.peak + (Mass::new(&grid).total * grid.step).ln()
}

/// The last grid, and ln of the density at `limit`.
#[inline(always)]
fn close_in(density: &impl LnDensity, (low, limit): (f64, f64)) -> (Grid, f64) {
    let mut grid = Grid::new(density, low.sqrt(), limit.sqrt());
    let ln_at_limit = grid.ln_density[POINTS - 1];
    for _ in 0..MOST_ROUNDS {
        let matters = |ln: &f64| *ln >= grid.peak - NEGLIGIBLE;
        let first = grid.ln_density.iter().position(matters).unwrap_or(0).saturating_sub(1);
        let last = grid.ln_density.iter().rposition(matters).map_or(POINTS - 1, |last| (last + 1).min(POINTS - 1));
        if 2 * (last - first) >= POINTS {
            break;
        }
        grid = Grid::new(density, grid.root(first as f64), grid.root(last as f64));
    }
    (grid, ln_at_limit)
}

struct Grid {
    start: f64,
    step: f64,
    points: Values,
    ln_density: Values,
    peak: f64,
}

impl Grid {
    #[inline(always)]
    fn new(density: &impl LnDensity, start: f64, end: f64) -> Self {
        let points = squares(start, end);
        let ln_density = density.at(&points);
        Self { start, step: (end - start) / (POINTS - 1) as f64, points, ln_density, peak: greatest(&ln_density) }
    }

    /// The square root of the parameter at a fractional index.
    #[inline(always)]
    fn root(&self, index: f64) -> f64 {
        self.start + index * self.step
    }

    /// A finer grid between the highest point's neighbours, then the turn of a cubic.
    #[inline(always)]
    fn mode(&self, density: &impl LnDensity) -> f64 {
        let highest = self.ln_density.iter().position(|&ln| ln == self.peak).unwrap_or(0);
        let (before, after) = (highest.saturating_sub(1), (highest + 1).min(POINTS - 1));
        let points: [f64; 16] = squares(self.root(before as f64), self.root(after as f64));
        let ln_density = density.at(&points);
        let peak = greatest(&ln_density);
        let highest = ln_density.iter().position(|&ln| ln == peak).unwrap_or(0);
        if highest == 0 || highest == points.len() - 1 {
            return points[highest];
        }
        let (around, [before_peak, _, after_peak]) =
            (highest.min(points.len() - 3), [0, 1, 2].map(|at| ln_density[highest + at - 1]));
        let third =
            ln_density[around + 2] - ln_density[around - 1] - 3.0 * (ln_density[around + 1] - ln_density[around]);
        let (slope, curvature) =
            (0.5 * (after_peak - before_peak) - third / 6.0, after_peak + before_peak - 2.0 * peak);
        let offset = -slope / (curvature - 0.5 * third * slope / curvature);
        // Beside zero, where the density may vanish, no cubic fits.
        let index = highest as f64 + if offset.abs() < 1.0 { offset } else { 0.0 };
        self.root(before as f64 + index * (after - before) as f64 / (points.len() - 1) as f64).powi(2)
    }
}

#[inline(always)]
fn squares<const N: usize>(start: f64, end: f64) -> [f64; N] {
    let (mut points, step) = ([0.0; N], (end - start) / (N - 1) as f64);
    for index in 0..N {
        let root = start + index as f64 * step;
        points[index] = root * root;
    }
    points
}

#[inline(always)]
fn greatest(values: &[f64]) -> f64 {
    let mut best = [f64::NEG_INFINITY; 8];
    for chunk in values.as_chunks::<8>().0 {
        for lane in 0..8 {
            best[lane] = if chunk[lane] > best[lane] { chunk[lane] } else { best[lane] };
        }
    }
    best.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// The density over the square root, integrated as a cubic between each two points.
struct Mass {
    heights: Values,
    intervals: Values,
    total: f64,
    mean: f64,
}

impl Mass {
    #[inline(always)]
    fn new(grid: &Grid) -> Self {
        let (mut heights, mut moments) = ([0.0; POINTS], [0.0; POINTS]);
        for index in 0..POINTS {
            heights[index] = 2.0 * grid.root(index as f64) * exp(grid.ln_density[index] - grid.peak);
            moments[index] = heights[index] * grid.points[index];
        }
        let intervals = interval_areas(&heights);
        let total = sum(&intervals);
        Self { heights, intervals, total, mean: sum(&interval_areas(&moments)) / total }
    }

    /// The fractional index below which this share of the mass lies.
    #[inline(always)]
    fn quantile(&self, probability: f64) -> f64 {
        let (mut index, mut remaining) = (0, probability * self.total);
        while index < POINTS - 2 && remaining > self.intervals[index] {
            (index, remaining) = (index + 1, remaining - self.intervals[index]);
        }
        // Within the interval, the density is the parabola with the right ends and area.
        let (left, right, area) = (self.heights[index], self.heights[index + 1], self.intervals[index]);
        let (linear, square) = (6.0 * area - 4.0 * left - 2.0 * right, 3.0 * (left + right) - 6.0 * area);
        let mut share = (remaining / area).clamp(0.0, 1.0);
        for _ in 0..3 {
            let excess = share * (left + share * (linear / 2.0 + share * square / 3.0)) - remaining;
            let slope = (left + share * (linear + share * square)).max(0.1 * area);
            share = (share - excess / slope).clamp(0.0, 1.0);
        }
        index as f64 + share
    }
}

/// The area after each point, under the cubic through the four nearest.
#[inline(always)]
fn interval_areas(heights: &Values) -> Values {
    const AT_END: [f64; 4] = [9.0 / 24.0, 19.0 / 24.0, -5.0 / 24.0, 1.0 / 24.0];
    let mut areas = [0.0; POINTS];
    for index in 1..POINTS - 2 {
        let (inner, outer) = (heights[index] + heights[index + 1], heights[index - 1] + heights[index + 2]);
        areas[index] = (13.0 / 24.0) * inner - (1.0 / 24.0) * outer;
    }
    areas[0] = dot(&AT_END, heights);
    areas[POINTS - 2] = dot(&AT_END, &[1, 2, 3, 4].map(|back| heights[POINTS - back]));
    areas
}

#[cfg(test)]
mod tests {
    use super::*;

    impl<F: Fn(f64) -> f64> LnDensity for F {
        fn at<const N: usize>(&self, points: &[f64; N]) -> [f64; N] {
            points.map(self)
        }
    }

    #[test]
    fn a_binomial_likelihood_pulls_a_normal_prior() {
        for (successes, modes) in [(4.0, [0.57, 0.75, 0.94]), (10.0, [0.65, 0.82, 1.0])] {
            for (centre, mode) in [0.5, 0.7, 0.9].into_iter().zip(modes) {
                let density = |p: f64| successes * p.ln() - 0.5 * ((p - centre) / 0.1).powi(2);
                assert!((summarize(&density, 1.0, 0.95).mode - mode).abs() < 0.005);
            }
        }
    }

    #[test]
    fn an_exponential_is_resolved_at_any_scale() {
        for rate in [0.1, 10.0, 1e6] {
            let found = summarize(&|x: f64| -rate * x, 500.0, 0.95);
            assert_eq!((found.mode, found.interval.0), (0.0, 0.0));
            assert!((found.mean * rate - 1.0).abs() < 1e-3 && (found.ln_evidence + rate.ln()).abs() < 1e-3);
            assert!((found.interval.1 * rate - 20.0_f64.ln()).abs() < 0.01, "{found:?}");
        }
    }
}
