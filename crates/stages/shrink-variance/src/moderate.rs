//! Moderated t and F tests (Smyth 2004), and tests against a least effect (McCarthy and Smyth 2009).
//!
//! A feature that is absent from one group has no estimate, and brings its own p-value.

use bunhill_contracts::columns::{
    self, CI_HIGH, CI_LOW, DF, DF_PRIOR, LOG_ODDS, P_VALUE, Q_VALUE, SE, SIGMA_PRIOR, SIGMA_SHRUNK,
};
use bunhill_stats::distributions::StudentT;
use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::variance_prior::VariancePrior;
use bunhill_tables::Frame;
use rayon::prelude::*;

use crate::effects::Estimates;
use crate::log_odds::log_odds;

/// Each tested feature's moderated variance, and its degrees of freedom.
pub(crate) fn posterior_variances(prior: &VariancePrior, estimates: &Estimates) -> (Vec<f64>, Vec<f64>) {
    let posterior = |row: usize| match estimates.value[row].is_nan() && estimates.mean_square[row].is_nan() {
        true => (f64::NAN, f64::NAN),
        false => prior.posterior(row, estimates.variance[row], estimates.df_residual[row]),
    };
    (0..estimates.value.len()).into_par_iter().map(posterior).unzip()
}

/// A run of effects, with their variances moderated.
pub(crate) struct Posterior {
    estimates: Estimates,
    prior: VariancePrior,
    variance: Vec<f64>,
    df: Vec<f64>,
    min_effect: f64,
}

impl Posterior {
    pub(crate) fn new(prior: VariancePrior, estimates: Estimates, min_effect: f64) -> Self {
        let (variance, df) = posterior_variances(&prior, &estimates);
        Self { estimates, prior, variance, df, min_effect }
    }

    fn se(&self, row: usize) -> f64 {
        self.estimates.unscaled_sd[row] * self.variance[row].sqrt()
    }

    fn f(&self, row: usize) -> f64 {
        self.estimates.mean_square[row] / self.variance[row]
    }

    /// The t against zero; NaN unless the row has a t test.
    fn plain_t(&self, row: usize) -> f64 {
        let t = self.estimates.value[row] / self.se(row);
        if t.is_finite() && self.df[row] > 0.0 && self.f(row).is_nan() { t } else { f64::NAN }
    }

    /// The estimate's distance beyond the least effect on its own side, and on the other, in standard errors.
    fn distances(&self, row: usize) -> [f64; 2] {
        [-self.min_effect, self.min_effect].map(|least| (self.estimates.value[row].abs() + least) / self.se(row))
    }

    /// Computes something of each row that has a t test, from its distribution.
    fn of_t_tests(&self, compute: impl Fn(&mut Students, usize) -> f64 + Sync) -> Vec<f64> {
        let of_row =
            |students: &mut Students, row| if self.plain_t(row).is_nan() { f64::NAN } else { compute(students, row) };
        (0..self.df.len()).into_par_iter().with_min_len(4096).map_init(Students::new, of_row).collect()
    }

    pub(crate) fn p_values(&self) -> Vec<f64> {
        let mut p_values = self.of_t_tests(|students, row| {
            let (student, [near, far]) = (students.on(self.df[row]).student, self.distances(row));
            let p = if self.min_effect > 0.0 {
                student.upper_tail(near) + student.upper_tail(far)
            } else {
                student.two_sided(near)
            };
            p.min(1.0)
        });
        let Estimates { df_numerator, absence_p_value, bound, .. } = &self.estimates;
        p_values.par_iter_mut().enumerate().for_each(|(row, p)| {
            if self.f(row) >= 0.0 && self.df[row] > 0.0 {
                *p = FisherF::new(df_numerator[row], self.df[row]).ln_upper_tail(self.f(row)).exp();
            } else if !absence_p_value[row].is_nan() {
                // Absence shows an effect beyond its bound, and no more.
                let is_large_enough = self.min_effect == 0.0 || bound[row].abs() >= self.min_effect;
                *p = if is_large_enough { absence_p_value[row] } else { 1.0 };
            }
        });
        p_values
    }

    /// Adds the columns of the tests to this run's effects.
    pub(crate) fn add_columns(&self, frame: &mut Frame, p_values: &[f64], q_values: &[f64], effect_variance: f64) {
        let Self { estimates, prior, variance, df, .. } = self;
        let rows = || 0..df.len();
        let t = self.of_t_tests(|_, row| self.distances(row)[0].max(0.0).copysign(estimates.value[row]));
        let margins = self.of_t_tests(|students, row| students.on(df[row]).critical() * self.se(row));
        let odds = self.of_t_tests(|_, row| {
            let df = if prior.df[row].is_finite() { df[row] } else { f64::INFINITY };
            log_odds(self.plain_t(row), df, estimates.unscaled_sd[row], effect_variance)
        });
        if frame.has(columns::F) {
            frame.put_numbers(columns::F, rows().map(|row| self.f(row)));
        }
        frame
            .put_numbers(SIGMA_PRIOR, prior.variance.iter().map(|variance| variance.sqrt()))
            .put_numbers(DF_PRIOR, prior.df.iter().copied())
            .put_numbers(SIGMA_SHRUNK, variance.iter().map(|variance| variance.sqrt()))
            .put_numbers(SE, rows().map(|row| self.se(row)))
            .put_numbers(DF, df.iter().copied())
            .put_numbers(columns::T, t)
            .put_numbers(P_VALUE, p_values.iter().copied())
            .put_numbers(Q_VALUE, q_values.iter().copied())
            .put_numbers(CI_LOW, rows().map(|row| estimates.value[row] - margins[row]))
            .put_numbers(CI_HIGH, rows().map(|row| estimates.value[row] + margins[row]))
            .put_numbers(LOG_ODDS, odds);
    }
}

/// Few degrees of freedom occur, and a quantile costs several p-values, so each keeps a slot by its hash.
struct Students(Vec<Option<Slot>>);

#[derive(Clone, Copy)]
struct Slot {
    student: StudentT,
    critical: Option<f64>,
}

impl Students {
    const SLOT_BITS: u32 = 10;

    fn new() -> Self {
        Self(Vec::new())
    }

    fn on(&mut self, df: f64) -> &mut Slot {
        self.0.resize(1 << Self::SLOT_BITS, None);
        let hash = df.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - Self::SLOT_BITS);
        let slot = &mut self.0[hash as usize];
        slot.take_if(|known| known.student.df() != df);
        slot.get_or_insert_with(|| Slot { student: StudentT::new(df), critical: None })
    }
}

impl Slot {
    /// The half-width of a 95% interval, in standard errors.
    fn critical(&mut self) -> f64 {
        *self.critical.get_or_insert_with(|| self.student.quantile(0.975))
    }
}
