//! The calls of one contrast: their table, and their summary for the log and the history.

use std::f64::consts::LN_10;

use bunhill_contracts::records::batch_unconfound::{ContrastFit, Null, Parameter};
use bunhill_stats::chains::{ChainSummary, RHAT_LIMIT};
use bunhill_stats::distributions::StudentT;
use bunhill_stats::fdr::q_values;
use bunhill_stats::summary::{median, observed};
use bunhill_tables::{Frame, TableWriter};

use crate::gibbs::layout::Kind;
use crate::gibbs::{Estimate, Fit, Outcome, Untestable};

/// The rows written at a time.
const PIECE: usize = 1 << 17;

/// One feature's results. They are NaN unless its status is `ok`.
pub struct Row {
    status: &'static str,
    test: Estimate,
    p_value: f64,
    abundance: f64,
    /// The posterior's 2.5%, 50% and 97.5% points.
    quantiles: [f64; 3],
    mean: f64,
    sd: f64,
    probability: f64,
    lfsr: f64,
    ln_bayes_factor: f64,
    /// The raw difference, its batch part, and the predicted part of that.
    parts: [f64; 3],
}

impl Row {
    /// Summarises an outcome.
    pub fn new(outcome: &Outcome) -> Self {
        const NAN: f64 = f64::NAN;
        let (feature, posterior) = match outcome {
            Ok(both) => both,
            Err(reason) => {
                let status = match reason {
                    Untestable::AllMissing => "all_missing",
                    Untestable::Constant => "constant",
                    Untestable::NotEstimable => "not_estimable",
                };
                let (test, [quantiles, parts]) = (Estimate { centre: NAN, scale: NAN, df: NAN }, [[NAN; 3]; 2]);
                let [p_value, abundance, mean, sd, probability, lfsr, ln_bayes_factor] = [NAN; 7];
                return Self {
                    status,
                    test,
                    p_value,
                    abundance,
                    quantiles,
                    mean,
                    sd,
                    probability,
                    lfsr,
                    ln_bayes_factor,
                    parts,
                };
            }
        };
        let (test, (lfsr, quantiles)) = (posterior.test, posterior.sign_and_quantiles([0.025, 0.5, 0.975]));
        Self {
            status: "ok",
            test,
            p_value: StudentT::new(test.df).two_sided(test.centre / test.scale),
            abundance: feature.abundance,
            quantiles,
            mean: posterior.mean(),
            sd: posterior.sd(),
            probability: posterior.probability,
            lfsr,
            ln_bayes_factor: posterior.ln_bayes_factor,
            parts: [feature.raw_difference(), posterior.batch_effect, posterior.batch_predicted],
        }
    }
}

/// Every feature's results for one contrast.
pub struct Calls<'a> {
    contrast: &'a str,
    rows: Vec<Row>,
    q_values: Vec<f64>,
    fdr: f64,
}

impl<'a> Calls<'a> {
    /// Calls features at this false discovery rate.
    pub fn new(contrast: &'a str, rows: Vec<Row>, fdr: f64) -> Self {
        let q_values = q_values(&rows.iter().map(|row| row.p_value).collect::<Vec<_>>());
        Self { contrast, rows, q_values, fdr }
    }

    fn is_called(&self, row: usize) -> bool {
        self.rows[row].probability > 0.5 && self.q_values[row] <= self.fdr
    }

    /// Appends the rows, with the ids and annotations of `features`.
    pub fn write(&self, table: &mut TableWriter, features: &Frame) -> bunhill_tables::Result<()> {
        for start in (0..self.rows.len()).step_by(PIECE) {
            let range = start..self.rows.len().min(start + PIECE);
            let (rows, features) = (&self.rows[range.clone()], features.slice(range.clone()));
            let column = |value: fn(&Row) -> f64| rows.iter().map(value);
            let mut frame = Frame::default();
            frame
                .put("feature", features.column("feature")?.clone())
                .put_text("contrast", rows.iter().map(|_| self.contrast))
                .put_numbers("estimate", column(|row| row.test.centre))
                .put_numbers("se", column(|row| row.test.scale))
                .put_numbers("df", column(|row| row.test.df))
                .put_numbers("t", column(|row| row.test.centre / row.test.scale))
                .put_numbers("p_value", column(|row| row.p_value))
                .put_numbers("q_value", self.q_values[range.clone()].iter().copied())
                .put_numbers("abundance", column(|row| row.abundance))
                .put_text("status", rows.iter().map(|row| row.status))
                .put_numbers("posterior_median", column(|row| row.quantiles[1]))
                .put_numbers("posterior_mean", column(|row| row.mean))
                .put_numbers("posterior_sd", column(|row| row.sd))
                .put_numbers("credible_low", column(|row| row.quantiles[0]))
                .put_numbers("credible_high", column(|row| row.quantiles[2]))
                .put_numbers("prob_nonzero", column(|row| row.probability))
                .put_numbers("lfsr", column(|row| row.lfsr))
                .put_numbers("log10_bayes_factor", column(|row| row.ln_bayes_factor / LN_10))
                .put_flags("called", range.map(|row| self.is_called(row)))
                .put_numbers("raw_difference", column(|row| row.parts[0]))
                .put_numbers("batch_effect", column(|row| row.parts[1]))
                .put_numbers("batch_predicted", column(|row| row.parts[2]))
                .annotate(&features);
            table.write(&frame)?;
        }
        Ok(())
    }

    /// Logs what was found, and returns it for the history.
    pub fn summarise(&self, fit: &Fit, factors: usize) -> ContrastFit {
        let column = |value: fn(&Row) -> f64| observed(&self.rows.iter().map(value).collect::<Vec<_>>());
        let null = Null { se: median(&mut column(|row| row.test.scale)), df: median(&mut column(|row| row.test.df)) };
        let (tested, called) =
            (column(|row| row.p_value).len(), (0..self.rows.len()).filter(|&row| self.is_called(row)).count());
        let (layout, draws, name) = (fit.reducer.layout(), &fit.draws, self.contrast);
        let (responding_share, effect_scale) = draws.slab();

        // One more feature passes Benjamini and Hochberg's step if its p-value is below this.
        let level = self.fdr * (1 + self.q_values.iter().filter(|&&q| q <= self.fdr).count()).min(tested) as f64
            / tested as f64;
        let by_rate = -StudentT::new(null.df).quantile(0.5 * level);
        // Where the slab's t density, times its share, overtakes the null's. With no calls the slab is unknown.
        let widening = 1.0 + (effect_scale / null.se).powi(2);
        let odds = ((1.0 / responding_share - 1.0) * widening.sqrt()).powf(2.0 / (null.df + 1.0));
        let by_odds = (null.df * (odds - 1.0) / (1.0 - odds / widening)).sqrt();
        let smallest = null.se * if called > 0 && by_odds.is_finite() { by_rate.max(by_odds) } else { by_rate };

        let rhat = draws.worst_rhat();
        tracing::info!(
            "{name}: called {called} of {tested} features; at the median feature, the smallest effect that could be \
             called is {smallest:.2} (R-hat {rhat:.3})"
        );
        if called == 0 && matches!(layout.kind(), Kind::Confounded | Kind::Nested) {
            tracing::info!(
                "{name}: no effect stands out from the batch effects. That is also what happens when many features \
                 respond, so it does not show that none do. The ranking by p_value still holds; a few samples of one \
                 group run in the other's batch would tell more, and so might hundreds of --controls"
            );
        }
        if layout.kind() != Kind::Balanced && responding_share > 0.9 * draws.prior.most_share {
            tracing::warn!(
                "{name}: so many features seem to respond that some of their effects will have passed for batch; \
                 --controls would lift the assumption that most do not"
            );
        }
        if tested < self.rows.len() {
            let (untested, all) = (self.rows.len() - tested, self.rows.len());
            tracing::info!(
                "{name}: {untested} of {all} features have no estimate, and get no shift; `status` says why"
            );
        }
        if rhat >= RHAT_LIMIT {
            tracing::warn!(
                "{name}: the chains disagree (R-hat {rhat:.2}); run more with --iterations {}",
                4 * draws.iterations
            );
        }
        ContrastFit {
            contrast: name.to_owned(),
            layout: layout.kind(),
            layout_description: layout.describe(),
            within_batch_share: layout.within_share(),
            factors,
            tested,
            called,
            smallest_callable_effect: Some(smallest),
            bridging: Vec::new(),
            null,
            responding_share,
            effect_scale,
            iterations: draws.iterations,
            converged: rhat < RHAT_LIMIT,
            parameters: draws.summaries.iter().cloned().map(parameter).collect(),
        }
    }
}

fn parameter(ChainSummary { name, mean, interval, rhat, ess, traces }: ChainSummary) -> Parameter {
    Parameter { name, mean, interval, rhat, ess, traces }
}
