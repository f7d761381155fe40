//! H itself, for fewer samples than markers.
//!
//! K is the kinship over M, as the training set's rows see it, Q an orthonormal basis of the fixed effects, and
//! S = I - Q Q'. Then H = h (S K S + Q Q') + (1 - h) I, and P = inverse(H) - Q Q'.

use bunhill_stats::linalg::{Mat, add_product, from_columns, product};
use bunhill_stats::simd::dot;
use rayon::prelude::*;

use crate::reml::{Solved, System};
use crate::{Factor, Panel, Training};

/// Vectors solved for at once.
const BATCH: usize = 128;

/// A training set's covariance, from a kinship matrix.
pub struct BySamples<'a> {
    kinship: &'a Mat<f64>,
    training: &'a Training,
    /// 1 / M.
    scale: f64,
    /// Q.
    fixed: Mat<f64>,
    /// K Q.
    kinship_fixed: Mat<f64>,
    /// A, such that S K S + Q Q' = K - Q A' - A Q'.
    adjustment: Mat<f64>,
}

impl<'a> BySamples<'a> {
    /// `total_variance` is M, the mean of the diagonal of `kinship`.
    pub fn new(kinship: &'a Mat<f64>, total_variance: f64, training: &'a Training) -> Self {
        let (basis, scale) = (training.fixed.vectors(), 1.0 / total_variance);
        let fixed = from_columns(training.rows.len(), basis);
        let kinship_fixed = kinship_times(kinship, training, &fixed, scale);
        let mut inner = product(fixed.transpose(), kinship_fixed.as_ref());
        (0..basis.len()).for_each(|column| inner[(column, column)] += 1.0);
        let mut adjustment = kinship_fixed.clone();
        add_product(adjustment.as_mut(), fixed.as_ref(), inner.as_ref(), -0.5);
        Self { kinship, training, scale, fixed, kinship_fixed, adjustment }
    }

    /// v' P v for each item, whose vector over the training samples `vector` gives.
    fn forms(&self, solved: &Solved, items: &[usize], vector: &(dyn Fn(usize) -> Vec<f64> + Sync)) -> Vec<f64> {
        let batch = |items: &[usize]| {
            let mut vectors = Mat::zeros(self.training.rows.len(), items.len());
            for (column, &item) in items.iter().enumerate() {
                vectors.col_as_slice_mut(column).copy_from_slice(&self.training.fixed.residual(&vector(item)));
            }
            solved.factor.quadratic_forms(vectors)
        };
        items.par_chunks(BATCH).flat_map_iter(batch).collect()
    }

    /// Each line's diagonal of h^2 K P K, with its row's scale undone, and without a solve for each.
    ///
    /// With V = h K + (1 - h) I and Z = h P K Q, it follows from P V = S + Z Q'.
    fn explained_in_training(&self, solved: &Solved) -> Vec<f64> {
        let (rows, genetic, residual) = (&self.training.rows, solved.heritability, 1.0 - solved.heritability);
        let mut z = self.kinship_fixed.clone();
        for column in 0..z.ncols() {
            let solution = solved.factor.solve(&self.training.fixed.residual(z.col_as_slice(column)));
            z.col_as_slice_mut(column).iter_mut().zip(solution).for_each(|(z, value)| *z = genetic * value);
        }
        let kinship_z = kinship_times(self.kinship, self.training, &z, self.scale);
        let explained = |(row, &sample): (usize, &usize)| {
            let with_fixed = |matrix: &Mat<f64>| {
                (0..matrix.ncols()).map(|column| matrix[(row, column)] * self.fixed[(row, column)]).sum::<f64>()
            };
            let square = self.training.scales[row].powi(2);
            let own = square * self.scale * self.kinship[(sample, sample)];
            let scaled = genetic * (own - with_fixed(&self.kinship_fixed) + with_fixed(&kinship_z))
                - residual * (1.0 - genetic * with_fixed(&self.fixed) + with_fixed(&z))
                + residual * residual * solved.inverse_diagonal[row];
            scaled / square
        };
        rows[..self.training.lines()].iter().enumerate().map(explained).collect()
    }
}

/// `scale` times the kinship among the rows, times `vectors`.
fn kinship_times(kinship: &Mat<f64>, training: &Training, vectors: &Mat<f64>, scale: f64) -> Mat<f64> {
    let rows = &training.rows;
    let row = |(&sample, own): (&usize, &f64)| {
        let related = training.gather(kinship.col_as_slice(sample));
        (0..vectors.ncols()).map(|column| own * scale * dot(&related, vectors.col_as_slice(column))).collect()
    };
    let products: Vec<Vec<f64>> = rows.par_iter().zip(&training.scales).map(row).collect();
    Mat::from_fn(rows.len(), vectors.ncols(), |row, column| products[row][column])
}

impl System for BySamples<'_> {
    fn training(&self) -> &Training {
        self.training
    }

    fn factor(&self, heritability: f64) -> Option<Factor> {
        let rows = &self.training.rows;
        Factor::new(rows.len(), &|columns| {
            let (below, scales) = (&rows[columns.start..], &self.training.scales[columns.start..]);
            let mut strip = Mat::zeros(below.len(), columns.len());
            for column in 0..columns.len() {
                let (related, values) = (self.kinship.col_as_slice(below[column]), strip.col_as_slice_mut(column));
                let multiple = heritability * self.scale * scales[column];
                for ((value, &row), scale) in values.iter_mut().zip(below).zip(scales) {
                    *value = multiple * scale * related[row];
                }
                values[column] += 1.0 - heritability;
            }
            for (left, right) in [(&self.fixed, &self.adjustment), (&self.adjustment, &self.fixed)] {
                let (left, right) = (left.get(columns.start.., ..), right.get(columns.clone(), ..));
                add_product(strip.as_mut(), left, right.transpose(), -heritability);
            }
            strip
        })
    }

    fn solve(&self, solved: &Solved, vector: &[f64]) -> Vec<f64> {
        solved.factor.solve(vector)
    }

    fn trace(&self, solved: &Solved) -> f64 {
        solved.inverse_diagonal.iter().sum()
    }

    fn ln_determinant(&self, solved: &Solved) -> f64 {
        solved.factor.ln_determinant()
    }
}

impl BySamples<'_> {
    /// The share of each of these samples' prior variance that the data explain.
    pub(crate) fn reliability(&self, panel: &Panel, solved: &Solved, samples: &[usize]) -> Vec<f64> {
        let (rows, heritability) = (&self.training.rows, solved.heritability);
        let mut explained = vec![0.0; panel.samples()];
        let outside: Vec<usize> =
            samples.iter().copied().filter(|sample| rows.binary_search(sample).is_err()).collect();
        let forms = self.forms(solved, &outside, &|sample| self.training.gather(self.kinship.col_as_slice(sample)));
        for (&sample, form) in outside.iter().zip(forms) {
            explained[sample] = (heritability * self.scale).powi(2) * form;
        }
        if outside.len() < samples.len() {
            rows.iter().zip(self.explained_in_training(solved)).for_each(|(&row, value)| explained[row] = value);
        }
        let prior = |sample: usize| heritability * self.scale * panel.squared_lengths[sample];
        samples.iter().map(|&sample| explained[sample] / prior(sample)).collect()
    }

    /// The share of each marker effect's prior variance that is left.
    pub(crate) fn uncertainty(&self, panel: &Panel, solved: &Solved) -> Vec<f64> {
        let column = |marker| {
            let mut values = vec![0.0; panel.phenotyped];
            panel.column(marker, 0, &mut values);
            self.training.gather(&values)
        };
        let forms = self.forms(solved, &(0..panel.markers()).collect::<Vec<_>>(), &column);
        forms.iter().map(|form| 1.0 - solved.heritability * self.scale * form).collect()
    }
}
