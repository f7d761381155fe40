//! Moderated t and F tests (Smyth 2004), and tests against a least effect (McCarthy and Smyth 2009).

use bunhill_stage::Result;
use bunhill_stats::distributions::StudentT;
use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::fdr::q_values;
use bunhill_stats::variance_prior::VariancePrior;
use bunhill_tables::Frame;
use rayon::prelude::*;

use crate::log_odds::log_odds;

/// Adds the columns of the tests to one contrast's effects, and says whether they are estimates and not F tests.
pub(crate) fn add_tests(
    frame: &mut Frame,
    variances: &[f64],
    df_residual: &[f64],
    prior: &VariancePrior,
    min_effect: f64,
) -> Result<bool> {
    let (estimate, unscaled) = (frame.numbers("estimate")?, frame.numbers("stdev_unscaled")?);
    let (mean_square, df_numerator) =
        (frame.numbers_or_missing("mean_square")?, frame.numbers_or_missing("df_numerator")?);
    let rows = || (0..estimate.len()).into_par_iter();
    let is_tested = |row: usize| !(estimate[row].is_nan() && mean_square[row].is_nan());
    let posterior = |row| {
        if is_tested(row) { prior.posterior(row, variances[row], df_residual[row]) } else { (f64::NAN, f64::NAN) }
    };
    let (shrunk, df): (Vec<f64>, Vec<f64>) = rows().map(posterior).unzip();
    let se: Vec<f64> = rows().map(|row| unscaled[row] * shrunk[row].sqrt()).collect();
    let f: Vec<f64> = rows().map(|row| mean_square[row] / shrunk[row]).collect();

    let test = |known: &mut Vec<(f64, StudentT, f64)>, row: usize| {
        if f[row] >= 0.0 && df[row] > 0.0 {
            return [f64::NAN, FisherF::new(df_numerator[row], df[row]).ln_upper_tail(f[row]).exp(), f64::NAN];
        } else if !(df[row] > 0.0 && (estimate[row] / se[row]).is_finite()) {
            return [f64::NAN; 3];
        }
        // A quantile costs several p-values, and few degrees of freedom occur; each has a slot by its hash.
        let slot = &mut known[(df[row].to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize];
        if slot.0 != df[row] {
            let student = StudentT::new(df[row]);
            *slot = (df[row], student, student.quantile(0.975));
        }
        let (_, student, critical) = *slot;
        let (near, far) = ((estimate[row].abs() - min_effect) / se[row], (estimate[row].abs() + min_effect) / se[row]);
        let p =
            if min_effect > 0.0 { student.upper_tail(near) + student.upper_tail(far) } else { student.two_sided(near) };
        [near.max(0.0).copysign(estimate[row]), p.min(1.0), critical * se[row]]
    };
    let tests: Vec<[f64; 3]> =
        rows().with_min_len(4096).map_init(|| vec![(f64::NAN, StudentT::new(1.0), f64::NAN); 1024], test).collect();
    let p_values: Vec<f64> = tests.iter().map(|test| test[1]).collect();
    let plain_t: Vec<f64> =
        rows().map(|row| if tests[row][0].is_nan() { f64::NAN } else { estimate[row] / se[row] }).collect();
    let (q_values, log_odds) = rayon::join(|| q_values(&p_values), || log_odds(&plain_t, &df, &unscaled, prior));

    if frame.has("f") {
        frame.put_numbers("f", f);
    }
    frame
        .put_numbers("sigma_prior", prior.variance.iter().map(|variance| variance.sqrt()))
        .put_numbers("df_prior", prior.df.iter().copied())
        .put_numbers("sigma_shrunk", shrunk.iter().map(|variance| variance.sqrt()))
        .put_numbers("se", se)
        .put_numbers("df", df)
        .put_numbers("t", tests.iter().map(|test| test[0]))
        .put_numbers("p_value", p_values)
        .put_numbers("q_value", q_values)
        .put_numbers("ci_low", estimate.iter().zip(&tests).map(|(estimate, test)| estimate - test[2]))
        .put_numbers("ci_high", estimate.iter().zip(&tests).map(|(estimate, test)| estimate + test[2]))
        .put_numbers("log_odds", log_odds);
    Ok(mean_square.iter().all(|square| square.is_nan()))
}
