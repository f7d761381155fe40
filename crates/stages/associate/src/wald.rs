//! Each marker's generalised least-squares fit, at one heritability.
//!
//! With H = L L' the covariance outside the covariates, inverse(L) turns the model into an ordinary regression through
//! the origin. That is one triangular solve for each marker, done for many at once.

use bunhill_formats::genetics::genotypes::Calls;
use bunhill_kinship::reml::System;
use bunhill_kinship::{BySamples, Factor, Training};
use bunhill_stage::{Error, Result};
use bunhill_stats::linalg::{Mat, add_product, from_columns, product, view_mut};
use bunhill_stats::simd::{dot, sum_pairs};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::population::{BATCH, Population};

/// Markers in one solve. Fixed, so that results do not depend on the threads.
const PIECE: usize = 144;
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
    fixed: Mat<f64>,
    factor: Factor,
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
        let (mut response, rows, residual) = (training.response.clone(), training.rows.len(), 1.0 - heritability);
        factor.whiten(view_mut(&mut response, rows, 1));
        Ok(Self {
            population,
            training,
            fixed: from_columns(rows, training.fixed.vectors()),
            squares: dot(&response, &response) + training.pure_error.squares / residual,
            ln_determinant: factor.ln_determinant() + training.pure_error.freedom * residual.ln(),
            factor,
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
        let mut tests = vec![Test::NONE; markers.len()];
        let (mut columns, mut copies) = (Mat::zeros(self.response.len(), markers.len()), vec![0.0; calls.samples()]);
        // Each column's place among the markers, and its sum of squares.
        let mut kept = Vec::new();
        for (place, &marker) in markers.iter().enumerate() {
            calls.decode(marker, 0, 0.0, f64::NAN, &mut copies);
            let column = columns.col_as_slice_mut(kept.len());
            let mean = self.centre(&copies, column);
            tests[place].frequency = mean / self.population.ploidy;
            if self.population.is_common(mean) {
                kept.push((place, vectorized!(dot(column, column))));
            }
        }
        let along = product(self.fixed.transpose(), columns.subcols(0, kept.len()));
        add_product(columns.subcols_mut(0, kept.len()), self.fixed.as_ref(), along.as_ref(), -1.0);
        self.factor.whiten(columns.subcols_mut(0, kept.len()));
        for (column, (place, squares)) in kept.into_iter().enumerate() {
            if squares - along.col(column).squared_norm_l2() > LEAST_OUTSIDE * squares {
                tests[place] = self.regress(columns.col_as_slice(column), tests[place].frequency);
            }
        }
        tests
    }

    /// Writes a marker as the rows see it, centred on its mean and with that mean for a missing call. Returns the mean.
    fn centre(&self, copies: &[f64], column: &mut [f64]) -> f64 {
        let column = &mut column[..self.training.lines()];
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
