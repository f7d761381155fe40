//! Against the mixed-model equations, written out in full.

use bunhill_stats::linalg::{Cholesky, product, view};
use bunhill_stats::optimize::minimize;
use bunhill_stats::simd::dot;

use super::*;
use crate::testing;

/// Henderson's equations, in full: -2 ln L, the effects and their covariance over the residual variance.
fn plain(panel: &Panel, training: &Training, heritability: f64) -> (f64, Vec<f64>, Mat<f64>) {
    let columns = testing::dense(panel);
    let project = |column: &[f64]| training.fixed.residual(&training.gather(column));
    let projected: Vec<f64> = columns.chunks(panel.samples()).flat_map(project).collect();
    let (markers, ratio) = (panel.markers(), panel.total_variance() * (1.0 - heritability) / heritability);
    let x = view(&projected, training.rows.len(), markers);
    let mut normal = product(x.transpose(), x);
    (0..markers).for_each(|marker| normal[(marker, marker)] += ratio);
    let factor = Cholesky::new(normal.as_ref()).unwrap();
    let right: Vec<f64> = projected.chunks(x.nrows()).map(|column| dot(column, &training.response)).collect();
    let effects = factor.solve(&right);
    let squares = dot(&training.response, &training.response) - dot(&right, &effects);
    let mut inverse = Mat::identity(markers, markers);
    factor.solve_lower(inverse.as_mut());
    factor.solve_upper(inverse.as_mut());
    (factor.ln_determinant() - markers as f64 * ratio.ln() + training.freedom() * squares.ln(), effects, inverse)
}

#[test]
fn both_dimensions_solve_the_mixed_model_equations() {
    for markers in [60, 170] {
        let panel = testing::panel(140, 130, markers, false);
        let columns = [vec![1.0; 140], (0..140).map(|sample| f64::from(sample % 7)).collect()];
        let rows = (0..130).filter(|row| row % 9 != 0);
        let lines = testing::lines(rows, &testing::phenotypes(&panel, 2), &columns);
        let training = lines.training(0.0).unwrap();
        let fit = Blup::new(&panel, true).fit(&lines, &(0..140).collect::<Vec<_>>(), true).unwrap();

        let best = minimize(|heritability| plain(&panel, &training, heritability).0, 0.01, 0.99, 1e-7).0;
        assert!((fit.heritability - best).abs() < 5e-5, "{} against {best}", fit.heritability);
        let (_, effects, inverse) = plain(&panel, &training, fit.heritability);
        for marker in 0..markers {
            assert!((fit.effects[marker] - effects[marker] * training.unit).abs() < 1e-6);
            let sd = (inverse[(marker, marker)] * fit.residual_variance).sqrt();
            assert!((fit.effect_sd.as_ref().unwrap()[marker] - sd).abs() < 1e-6);
        }
        let dense = testing::dense(&panel);
        let x = view(&dense, 140, markers);
        let errors = product(product(x, inverse.as_ref()).as_ref(), x.transpose());
        for sample in 0..140 {
            let prior = panel.squared_lengths[sample] * fit.genetic_variance / panel.total_variance();
            let expected = 1.0 - errors[(sample, sample)] * fit.residual_variance / prior;
            assert!((fit.reliability[sample] - expected).abs() < 1e-6, "sample {sample}");
        }
    }
}

#[test]
fn the_search_reaches_both_ends() {
    let panel = testing::panel(120, 120, 40, false);
    let exact = panel.times(&[1.0; 40]);
    let markers = bunhill_stats::linalg::Basis::spanning(testing::dense(&panel).chunks(120));
    let unrelated = markers.residual(&testing::phenotypes(&panel, 1));
    for (values, expected) in [(exact, 1.0), (unrelated, 0.0)] {
        let lines = testing::lines(0..120, &values, &[vec![1.0; 120]]);
        let fit = Blup::new(&panel, true).fit(&lines, &[], false).unwrap();
        assert!((fit.heritability - expected).abs() < 1e-5, "{}", fit.heritability);
    }
}

/// REML on the records themselves: -2 ln L, and the lines' genetic values with their reliabilities.
fn on_records(panel: &Panel, [genetic, permanent, residual]: [f64; 3]) -> (f64, Vec<f64>, Vec<f64>) {
    let ((records, columns), related) = (testing::trials(panel), kinship(panel));
    let average = records.iter().map(|record| record.weight).sum::<f64>() / records.len() as f64;
    let shared = |one: usize, other: usize| genetic * related[(one, other)] / panel.total_variance();
    let covariance = Mat::from_fn(records.len(), records.len(), |row, column| {
        let (one, other) = (records[row], records[column]);
        let own = if row == column { residual * average / one.weight } else { 0.0 };
        shared(one.sample, other.sample) + permanent * f64::from(one.sample == other.sample) + own
    });
    let factor = Cholesky::new(covariance.as_ref()).unwrap();
    let whiten = |mut values: Vec<f64>| {
        factor.solve_lower(bunhill_stats::linalg::view_mut(&mut values, records.len(), 1));
        values
    };
    let columns: Vec<_> = columns.into_iter().map(whiten).collect();
    let fixed = bunhill_stats::linalg::Basis::spanning(&columns);
    let errors = fixed.residual(&whiten(records.iter().map(|record| record.value).collect()));
    let fixed_part: f64 = fixed.vectors().iter().zip(&columns).map(|(unit, x)| 2.0 * dot(unit, x).ln()).sum();
    let predict = |sample: usize| {
        let with = fixed.residual(&whiten(records.iter().map(|record| shared(record.sample, sample)).collect()));
        let prior = genetic * panel.squared_lengths[sample] / panel.total_variance();
        (dot(&with, &errors), dot(&with, &with) / prior)
    };
    let (values, reliabilities) = (0..panel.samples()).map(predict).unzip();
    (factor.ln_determinant() + fixed_part + dot(&errors, &errors), values, reliabilities)
}

#[test]
fn weighted_repeated_records_give_the_fit_of_the_full_model() {
    for markers in [40, 130] {
        let panel = testing::panel(110, 100, markers, false);
        let (records, columns) = testing::trials(&panel);
        let all: Vec<usize> = (0..110).collect();
        let fit = Blup::new(&panel, true).fit(&Lines::new(&records, &columns), &all, false).unwrap();
        let variances = [fit.genetic_variance, fit.permanent_ratio * fit.residual_variance, fit.residual_variance];
        let (deviance, values, reliabilities) = on_records(&panel, variances);
        for (which, change) in (0..3).flat_map(|which| [(which, 0.98), (which, 1.02)]) {
            let mut nearby = variances;
            nearby[which] *= change;
            assert!(on_records(&panel, nearby).0 > deviance, "{markers}: {which} of {variances:?}");
        }
        for (sample, value) in panel.times(&fit.effects).into_iter().enumerate() {
            assert!((value - values[sample]).abs() < 1e-5);
            assert!((fit.reliability[sample] - reliabilities[sample]).abs() < 1e-4);
        }
    }
}

#[test]
fn a_heritability_of_one_from_few_lines_does_not_make_them_certain() {
    let panel = testing::panel(60, 60, 900, false);
    let leading = bunhill_stats::linalg::symmetric_eigen(kinship(&panel).as_ref()).unwrap().1;
    let values: Vec<f64> = (0..60).map(|row| (0..30).map(|column| leading[(row, column)]).sum()).collect();
    let lines = testing::lines(0..60, &values, &[vec![1.0; 60]]);
    let fit = Blup::new(&panel, true).fit(&lines, &(0..60).collect::<Vec<_>>(), false).unwrap();
    assert!(fit.bound == Bound::Reached && fit.reliability.iter().all(|&reliability| reliability < 0.9));
}
