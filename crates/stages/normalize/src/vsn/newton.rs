//! Damped Newton steps on minus the log likelihood, (N/2) ln RSS - sum ln(u exp(b)), with weak priors.
//!
//! Samples are coupled through the rows' means. That part of the Hessian is taken exactly for steps that
//! move all samples alike, and dropped for others (a Nyström approximation), so a step is linear in the samples.

use bunhill_contracts::records::normalize::Calibration;

use super::sums::{Sums, Totals};

/// Without a prior, data with no additive noise let an offset cancel their smallest values.
const OFFSET_PRECISION: f64 = 0.25;
/// Such data also leave the common gain free to grow without end.
const GAIN_PRECISION: f64 = 0.01;
const MOST_PASSES: usize = 300;

type Pair = [f64; 2];
type Square = [Pair; 2];

pub(super) struct Point {
    pub(super) calibrations: Vec<Calibration>,
    pub(super) totals: Totals,
    pub(super) variance: f64,
    objective: f64,
    count: f64,
}

impl Point {
    pub(super) fn new(
        sums: &Sums,
        calibrations: Vec<Calibration>,
        start: &[Calibration],
        kept: &[bool],
        near_variance: f64,
    ) -> Self {
        let totals = sums.at(&calibrations, kept, near_variance);
        let count: f64 = totals.columns.iter().map(|column| column.count).sum();
        let (variance, misfit) = match sums.problem.reference {
            Some(reference) => (reference.variance, totals.rss / reference.variance),
            // Identical samples have no noise at all.
            None => ((totals.rss / count).max(1e-18), count * (totals.rss / count).max(1e-18).ln()),
        };
        let rest = calibrations.iter().zip(start).zip(&totals.columns).map(|((now, start), column)| {
            let moved = now.log_gain - start.log_gain;
            0.5 * (OFFSET_PRECISION * now.offset.powi(2) + GAIN_PRECISION * moved.powi(2)) - column.count * moved
        });
        let objective = 0.5 * misfit - totals.ln_slopes + rest.sum::<f64>();
        Self { calibrations, totals, variance, objective, count }
    }

    /// The step with `damping` added to the curvature; `None` unless that makes it positive definite.
    fn step(&self, sums: &Sums, start: &[Calibration], damping: f64) -> Option<Vec<Pair>> {
        let (mut gradient, mut of_fit, mut inverses) = (Vec::new(), Vec::new(), Vec::new());
        for ((column, now), start) in self.totals.columns.iter().zip(&self.calibrations).zip(start) {
            let (fit, [aa, ab, bb]) =
                (column.fit.map(|sum| sum / self.variance), column.curvature.map(|sum| sum / self.variance));
            let (gain, offset) = (GAIN_PRECISION * (now.log_gain - start.log_gain), now.offset);
            let pull = OFFSET_PRECISION * offset;
            gradient.push([fit[0] + column.jacobian[0] + pull, fit[1] + column.jacobian[1] + pull * offset + gain]);
            let cross = ab + 2.0 * pull;
            inverses.push(inverse([
                [aa + OFFSET_PRECISION + damping, cross],
                [cross, bb + 2.0 * pull * offset + GAIN_PRECISION + damping],
            ])?);
            of_fit.push(fit);
        }
        let mut step = self.solve(sums, &inverses, &gradient)?;
        if sums.problem.reference.is_none() {
            // Profiling out the variance takes (2 / N) q q' from the Hessian, where q is the gradient of the fit.
            let along = self.solve(sums, &inverses, &of_fit)?;
            let inner = |vector: &[Pair]| {
                vector.as_flattened().iter().zip(of_fit.as_flattened()).map(|(a, b)| a * b).sum::<f64>()
            };
            let scale = inner(&step) / Some(0.5 * self.count - inner(&along)).filter(|&rest| rest > 0.0)?;
            step.as_flattened_mut()
                .iter_mut()
                .zip(along.as_flattened())
                .for_each(|(step, along)| *step += scale * along);
        }
        Some(step)
    }

    /// Solves with each stratum's Hessian, by Woodbury's identity from the inverses of its diagonal blocks.
    fn solve(&self, sums: &Sums, inverses: &[Square], right: &[Pair]) -> Option<Vec<Pair>> {
        let mut solution: Vec<Pair> =
            inverses.iter().zip(right).map(|(inverse, right)| times(inverse, right)).collect();
        if sums.problem.reference.is_some() {
            return Some(solution);
        }
        let samples = sums.problem.samples;
        for ((solution, inverses), columns) in
            solution.chunks_mut(samples).zip(inverses.chunks(samples)).zip(self.totals.columns.chunks(samples))
        {
            let (mut capacitance, mut projected) = ([[0.0; 2]; 2], [0.0; 2]);
            let coupling = |sample: usize, mode: usize| columns[sample].coupling.map(|own| own[mode] / self.variance);
            for sample in 0..samples {
                for mode in 0..2 {
                    let solved = times(&inverses[sample], &coupling(sample, mode));
                    projected[mode] += dot(&coupling(sample, mode), &solution[sample]);
                    (0..2).for_each(|other| {
                        capacitance[mode][other] +=
                            coupling(sample, mode)[other] - dot(&coupling(sample, other), &solved)
                    });
                }
            }
            let common = times(&inverse(capacitance)?, &projected);
            for sample in 0..samples {
                let extra = times(&inverses[sample], &times(&columns[sample].coupling, &common));
                (0..2).for_each(|index| solution[sample][index] += extra[index] / self.variance);
            }
        }
        Some(solution)
    }
}

/// Steps from `point` until the next would move no parameter by `tolerance`. `None` if it does not settle.
pub(super) fn descend(
    sums: &Sums,
    mut point: Point,
    start: &[Calibration],
    kept: &[bool],
    tolerance: f64,
) -> Option<Point> {
    let (mut reach, mut passes) = (1.0_f64, 0);
    while passes < MOST_PASSES && point.objective.is_finite() {
        let size = |step: &[Pair]| {
            let relative =
                |(step, now): (&Pair, &Calibration)| (step[0].abs() / (1.0 + now.offset.abs())).max(step[1].abs());
            step.iter().zip(&point.calibrations).map(relative).fold(0.0, f64::max)
        };
        let dampings = [0.0].into_iter().chain((-10..80).map(|power| 2_f64.powi(power)));
        let step = dampings.filter_map(|damping| point.step(sums, start, damping)).find(|step| size(step) <= reach)?;
        let length = size(&step);
        if length < tolerance {
            return Some(point);
        }
        let moved = |(now, [offset, gain]): (&Calibration, Pair)| Calibration {
            offset: (now.offset - offset) * (-gain).exp(),
            log_gain: now.log_gain - gain,
        };
        let trial =
            Point::new(sums, point.calibrations.iter().zip(step).map(moved).collect(), start, kept, point.variance);
        if trial.objective <= point.objective + 1e-13 * point.objective.abs() {
            (point, reach) = (trial, (2.0 * reach).min(1.0));
        } else {
            reach = 0.25 * length;
        }
        passes += 1;
    }
    None
}

fn dot(a: &Pair, b: &Pair) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn times(matrix: &Square, vector: &Pair) -> Pair {
    [dot(&matrix[0], vector), dot(&matrix[1], vector)]
}

/// The inverse of a matrix that is positive definite.
fn inverse([[a, b], [c, d]]: Square) -> Option<Square> {
    let determinant = a * d - b * c;
    (a > 0.0 && determinant > 0.0).then(|| [[d, -b], [-c, a]].map(|row| row.map(|entry| entry / determinant)))
}
