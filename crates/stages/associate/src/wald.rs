//! Each marker's generalised least-squares fit, at one heritability.
//!
//! With H = L L' the covariance outside the covariates, inverse(L) turns the model into an ordinary regression through
//! the origin. That is one triangular solve for each marker, done for many at once.

use bunhill_formats::genetics::genotypes::Calls;
use bunhill_kinship::reml::System;
use bunhill_kinship::{BySamples, Training, Whitener};
use bunhill_stage::{Error, Result};
use bunhill_stats::simd::{dot, sum_pairs};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::population::{BATCH, Population};

/// Markers in one solve. Fixed, so that results do not depend on the threads.
const PIECE: usize = 192;
/// A marker with less than this share of its sum of squares outside the covariates is one of them.
const LEAST_OUTSIDE: f64 = 1e-8;
/// The least share of the trait that a marker can leave, which keeps a perfect fit's test finite.
const LEAST_UNEXPLAINED: f64 = 1e-12;

/// One marker's fit. `estimate` and `se` are NaN if it was not tested.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// That of the effect allele, among the trait's samples.
    pub frequency: f64,
    pub estimate: f64,
    pub se: f64,
    /// -2 ln L by REML, with the marker among the fixed effects, less a constant.
    pub deviance: f64,
}

impl Test {
    pub const NONE: Self = Self { frequency: f64::NAN, estimate: f64::NAN, se: f64::NAN, deviance: f64::NAN };
}

pub struct Tester<'a> {
    population: &'a Population<'a>,
    training: &'a Training,
    whitener: Whitener,
    /// inverse(L) y.
    response: Vec<f64>,
    /// Its sum of squares, with the pure error's.
    squares: f64,
    ln_determinant: f64,
}

impl<'a> Tester<'a> {
    pub fn new(population: &'a Population, system: &'a BySamples, heritability: f64) -> Result<Self> {
        let singular = || Error::Failed(format!("the equations are singular at heritability {heritability}"));
        let (training, factor) = (system.training(), system.factor(heritability).ok_or_else(singular)?);
        let (mut response, residual) = (training.response.clone(), 1.0 - heritability);
        factor.whiten(&mut response);
        Ok(Self {
            population,
            training,
            squares: dot(&response, &response) + training.pure_error.squares / residual,
            ln_determinant: factor.ln_determinant() + training.pure_error.freedom * residual.ln(),
            whitener: factor.into(),
            response,
        })
    }

    /// Tests these markers of the file.
    pub fn test(&self, markers: &[usize]) -> Result<Vec<Test>> {
        let mut tests = Vec::with_capacity(markers.len());
        for batch in markers.chunks(BATCH) {
            let calls = self.population.read(batch)?;
            let places: Vec<usize> = (0..batch.len()).collect();
            tests.par_extend(
                places.par_chunks(PIECE).with_max_len(1).flat_map_iter(|piece| self.test_piece(&calls, piece)),
            );
        }
        Ok(tests)
    }

    fn test_piece(&self, calls: &Calls, markers: &[usize]) -> Vec<Test> {
        let (rows, mut tests) = (self.response.len(), vec![Test::NONE; markers.len()]);
        let (mut copies, mut column) = (vec![0.0; calls.samples()], vec![0.0; rows]);
        let (mut kept, mut columns) = (Vec::new(), Vec::with_capacity(rows * markers.len()));
        // Neighbours often have the same calls, and then the same test.
        let repeats = |place: usize| {
            place > 0 && calls.are_hard() && calls.packed(markers[place]) == calls.packed(markers[place - 1])
        };
        for place in (0..markers.len()).filter(|&place| !repeats(place)) {
            calls.decode(markers[place], 0, 0.0, f64::NAN, &mut copies);
            let mean = self.centre(&copies, &mut column);
            tests[place].frequency = mean / self.population.ploidy;
            if self.population.is_common(mean) && self.remove_covariates(&mut column) {
                kept.push(place);
                vectorized!(columns.extend(column.iter().map(|&value| value as f32)));
            }
        }
        self.whitener.whiten(&mut columns);
        for (place, whitened) in kept.into_iter().zip(columns.chunks(rows)) {
            vectorized!(column.iter_mut().zip(whitened).for_each(|(wide, &narrow)| *wide = f64::from(narrow)));
            tests[place] = self.regress(&column, tests[place].frequency);
        }
        (0..markers.len()).filter(|&place| repeats(place)).for_each(|place| tests[place] = tests[place - 1]);
        tests
    }

    /// Leaves the part of a marker that the covariates do not explain, and says whether there is any.
    fn remove_covariates(&self, column: &mut [f64]) -> bool {
        vectorized!({
            let before = dot(column, column);
            for direction in self.training.fixed.vectors() {
                let along = dot(direction, column);
                column.iter_mut().zip(direction).for_each(|(value, unit)| *value -= along * unit);
            }
            dot(column, column) > LEAST_OUTSIDE * before
        })
    }

    /// Writes a marker as the rows see it, centred on its mean and with that mean for a missing call. Returns the mean.
    fn centre(&self, copies: &[f64], column: &mut [f64]) -> f64 {
        let (column, other_rows) = column.split_at_mut(self.training.lines());
        other_rows.fill(0.0);
        column.iter_mut().zip(&self.training.rows).for_each(|(value, &sample)| *value = copies[sample]);
        vectorized!({
            let total = sum_pairs(column, column, |value, _| if value.is_nan() { 0.0 } else { value });
            let mean = total / sum_pairs(column, column, |value, _| if value.is_nan() { 0.0 } else { 1.0 });
            for (value, scale) in column.iter_mut().zip(&self.training.scales) {
                *value = if value.is_nan() { 0.0 } else { scale * (*value - mean) };
            }
            mean
        })
    }

    fn regress(&self, marker: &[f64], frequency: f64) -> Test {
        let (square, with_response) = vectorized!((dot(marker, marker), dot(marker, &self.response)));
        let left = (self.squares - with_response * with_response / square).max(LEAST_UNEXPLAINED * self.squares);
        let freedom = freedom(self.training);
        Test {
            frequency,
            estimate: self.training.unit * with_response / square,
            se: self.training.unit * (left / freedom / square).sqrt(),
            deviance: self.ln_determinant + square.ln() + freedom * left.ln(),
        }
    }
}

/// The degrees of freedom that a marker leaves to estimate the variance's scale.
pub fn freedom(training: &Training) -> f64 {
    training.total_freedom() - 1.0
}
