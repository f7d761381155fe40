//! One pass over the values: the sums behind the likelihood, its gradient and its curvature.
//!
//! A step (da, db) takes Y = a + exp(b) x to exp(db) (Y + da). With u = 1 / sqrt(1 + Y^2) and v = Y u,
//! h = arsinh Y has the derivatives (u, v), and minus its log Jacobian has (u v, -u^2).

use bunhill_contracts::records::normalize::Calibration;
use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;
use rayon::prelude::*;

use super::problem::Problem;

const WIDTH: usize = 8;
const TILE: usize = 8 * WIDTH;
/// The work is cut into about this many pieces, whatever the number of threads.
const PIECES: usize = 32;
/// A piece at work holds over 2 KB for each sample, so with very many samples fewer work at once.
const MOST_SAMPLES_AT_ONCE: usize = 1 << 17;

/// One sample's sums in one stratum. Pairs are for (a, b); triples for (aa, ab, bb).
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnSums {
    /// The gradient of half the residual sum of squares.
    pub(super) fit: [f64; 2],
    pub(super) jacobian: [f64; 2],
    /// The curvature with the rows' means held still, times the variance.
    pub(super) curvature: [f64; 3],
    /// Products of this sample's derivatives with the rows' mean derivatives: [own][mean].
    pub(super) coupling: [[f64; 2]; 2],
    pub(super) count: f64,
}

pub(super) struct Totals {
    /// By stratum, then by sample.
    pub(super) columns: Vec<ColumnSums>,
    pub(super) rss: f64,
    /// The sum of ln u.
    pub(super) ln_slopes: f64,
    /// For every row, kept or not.
    pub(super) row_means: Vec<f64>,
    pub(super) row_variances: Vec<f64>,
}

pub(super) struct Sums<'a> {
    pub(super) problem: &'a Problem<'a>,
    pieces: Vec<Piece<'a>>,
}

/// Some rows of one stratum.
struct Piece<'a> {
    stratum: usize,
    rows: &'a [usize],
    /// Their values in the order in which every pass reads them: by tile, then by sample.
    values: Vec<[f64; TILE]>,
}

/// A piece's totals, with eight running sums for each of the twelve numbers of a [`ColumnSums`].
struct Partial {
    columns: Vec<[[f64; WIDTH]; 12]>,
    rss: f64,
    ln_slopes: f64,
    rows: Vec<(f64, f64)>,
}

impl<'a> Sums<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, all_values: &[f64], members: &'a [Vec<usize>]) -> Self {
        let size = members.iter().map(Vec::len).sum::<usize>().div_ceil(PIECES).next_multiple_of(TILE);
        let runs =
            members.iter().enumerate().flat_map(|(stratum, rows)| rows.chunks(size).map(move |rows| (stratum, rows)));
        let piece = |(stratum, rows): (usize, &'a [usize])| {
            let mut values = vec![[f64::NAN; TILE]; rows.len().div_ceil(TILE) * problem.samples];
            for (sample, column) in all_values.chunks(problem.strata.len()).enumerate() {
                for (run, rows) in values[sample..].iter_mut().step_by(problem.samples).zip(rows.chunks(TILE)) {
                    run.iter_mut().zip(rows).for_each(|(value, &row)| *value = column[row]);
                }
            }
            Piece { stratum, rows, values }
        };
        Self { problem, pieces: runs.collect::<Vec<_>>().into_par_iter().map(piece).collect() }
    }

    /// The sums over the kept rows. `variance` need only be near the current one.
    pub(super) fn at(&self, calibrations: &[Calibration], kept: &[bool], variance: f64) -> Totals {
        let (samples, rows) = (self.problem.samples, kept.len());
        let piece = |piece: &Piece| {
            let Partial { columns, rss, ln_slopes, rows } =
                self.piece(piece, &calibrations[piece.stratum * samples..][..samples], kept, variance);
            (
                columns.iter().map(|sums| sums.map(|lanes| lanes.iter().sum())).collect::<Vec<[f64; 12]>>(),
                rss,
                ln_slopes,
                rows,
            )
        };
        let at_once = (MOST_SAMPLES_AT_ONCE / samples).max(1);
        let partials: Vec<_> =
            self.pieces.par_iter().with_min_len(self.pieces.len().div_ceil(at_once)).map(piece).collect();
        let mut sums = vec![[0.0; 12]; calibrations.len()];
        let mut totals = Totals {
            columns: Vec::new(),
            rss: 0.0,
            ln_slopes: 0.0,
            row_means: vec![f64::NAN; rows],
            row_variances: vec![f64::NAN; rows],
        };
        for (&Piece { stratum, rows, .. }, (columns, rss, ln_slopes, summaries)) in self.pieces.iter().zip(partials) {
            sums[stratum * samples..]
                .as_flattened_mut()
                .iter_mut()
                .zip(columns.as_flattened())
                .for_each(|(sum, part)| *sum += part);
            (totals.rss, totals.ln_slopes) = (totals.rss + rss, totals.ln_slopes + ln_slopes);
            rows.iter()
                .zip(summaries)
                .for_each(|(&row, summary)| (totals.row_means[row], totals.row_variances[row]) = summary);
        }
        let named = |[fa, fb, ja, jb, aa, ab, bb, uu, uv, vu, vv, count]: [f64; 12]| ColumnSums {
            fit: [fa, fb],
            jacobian: [ja, jb],
            curvature: [aa, ab, bb],
            coupling: [[uu, uv], [vu, vv]],
            count,
        };
        totals.columns = sums.into_iter().map(named).collect();
        totals
    }

    fn piece(&self, piece: &Piece, calibrations: &[Calibration], kept: &[bool], variance: f64) -> Partial {
        let (problem, gains) =
            (self.problem, calibrations.iter().map(|calibration| calibration.log_gain.exp()).collect::<Vec<_>>());
        let mut partial =
            Partial { columns: vec![[[0.0; WIDTH]; 12]; gains.len()], rss: 0.0, ln_slopes: 0.0, rows: Vec::new() };
        // Each sample's h, u and v, all zero where a value is missing.
        let mut tile = vec![[[0.0; TILE]; 3]; gains.len()];
        let mut terms = [[0.0; TILE]; 12];
        vectorized!(for (rows, values) in piece.rows.chunks(TILE).zip(piece.values.chunks(gains.len())) {
            let [mut count, mut mean, mut mean_u, mut mean_v, mut ln_slopes, mut rss, mut weight] = [[0.0; TILE]; 7];
            let mut slopes = [1.0; TILE];
            for (sample, ([h, u, v], x)) in tile.iter_mut().zip(values).enumerate() {
                let (offset, gain) = (calibrations[sample].offset, gains[sample]);
                for lane in 0..TILE {
                    let (present, y) = if x[lane].is_nan() { (0.0, 0.0) } else { (1.0, offset + gain * x[lane]) };
                    let root = (1.0 + y * y).sqrt();
                    let slope = 1.0 / root;
                    (h[lane], u[lane], v[lane]) = (ln(y.abs() + root).copysign(y), present * slope, y * slope);
                    slopes[lane] *= slope;
                    count[lane] += present;
                    mean[lane] += h[lane];
                    mean_u[lane] += u[lane];
                    mean_v[lane] += v[lane];
                }
                // One logarithm serves a product of several slopes.
                if sample % 8 == 7 || sample + 1 == gains.len() {
                    for lane in 0..TILE {
                        ln_slopes[lane] += ln(slopes[lane]);
                        slopes[lane] = 1.0;
                    }
                }
            }
            let spent = f64::from(problem.reference.is_none());
            for (lane, &row) in rows.iter().enumerate() {
                let share = spent / count[lane].max(1.0);
                mean[lane] = problem.reference.map_or(mean[lane] * share, |reference| reference.means[row]);
                (mean_u[lane], mean_v[lane]) = (mean_u[lane] * share, mean_v[lane] * share);
                if mean[lane].is_nan() {
                    (mean[lane], count[lane]) = (0.0, 0.0);
                }
                weight[lane] = f64::from(kept[row] && count[lane] > spent);
            }
            for ([h, u, v], column) in tile.iter().zip(&mut partial.columns) {
                for lane in 0..TILE {
                    let (present, r) = if u[lane] > 0.0 { (weight[lane], h[lane] - mean[lane]) } else { (0.0, 0.0) };
                    rss[lane] += r * r;
                    let (u, v) = (present * u[lane], present * v[lane]);
                    let (uu, uv, vv) = (u * u, u * v, v * v);
                    terms[0][lane] = r * u;
                    terms[1][lane] = r * v;
                    terms[2][lane] = uv;
                    terms[3][lane] = -uu;
                    terms[4][lane] = uu * (1.0 - r * v + variance * (uu - vv));
                    terms[5][lane] = uv + uu * (r * u + 2.0 * variance * uv);
                    terms[6][lane] = vv + uu * (r * v + 2.0 * variance * vv);
                    terms[7][lane] = u * mean_u[lane];
                    terms[8][lane] = u * mean_v[lane];
                    terms[9][lane] = v * mean_u[lane];
                    terms[10][lane] = v * mean_v[lane];
                    terms[11][lane] = present;
                }
                for (sums, terms) in column.iter_mut().zip(&terms) {
                    let mut running = *sums;
                    for chunk in terms.as_chunks::<WIDTH>().0 {
                        for lane in 0..WIDTH {
                            running[lane] += chunk[lane];
                        }
                    }
                    *sums = running;
                }
            }
            for lane in 0..rows.len() {
                partial.rss += weight[lane] * rss[lane];
                partial.ln_slopes += weight[lane] * ln_slopes[lane];
                let row_variance = if count[lane] > spent { rss[lane] / (count[lane] - spent) } else { f64::NAN };
                partial.rows.push((if count[lane] > 0.0 { mean[lane] } else { f64::NAN }, row_variance));
            }
        });
        partial
    }
}
