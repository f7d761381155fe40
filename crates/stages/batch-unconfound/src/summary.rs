//! What one contrast's calls amount to, for the log and the history.

use bunhill_contracts::records::batch_unconfound::{ContrastFit, LayoutKind, Parameter};
use bunhill_design::Contrast;
use bunhill_stats::chains::{ChainSummary, RHAT_LIMIT};

use crate::calls::Tally;
use crate::forecast;
use crate::training::Trained;

/// A share that responds this close to its upper limit is probably held there.
const NEAR_THE_LIMIT: f64 = 0.9;

/// Logs what was found for the contrast at this position, and returns it for the history.
pub fn summarise(contrast: &Contrast, tally: &Tally, trained: &Trained<'_>, position: usize) -> ContrastFit {
    let fit = &trained.fits[position];
    let (layout, draws) = (fit.reducer.layout(), &fit.draws);
    let (responding_share, effect_scale) = draws.slab();
    let smallest = forecast::smallest_callable_effect(tally, draws.slab());
    let found = ContrastFit {
        contrast: contrast.name.clone(),
        variable: contrast.compares.as_ref().map(|compared| compared.variable.clone()),
        levels: contrast.compares.as_ref().and_then(|compared| compared.levels.clone()),
        layout: layout.kind(),
        layout_description: layout.describe(),
        within_batch_share: layout.within_share(),
        shift: fit.shift,
        factors: trained.factors,
        tested: tally.tested,
        called: tally.called,
        smallest_callable_effect: smallest.is_finite().then_some(smallest),
        bridging: forecast::bridging(contrast, &trained.batches, &fit.errors, tally),
        null: tally.null,
        responding_share,
        effect_scale,
        iterations: draws.iterations,
        converged: draws.worst_rhat() < RHAT_LIMIT,
        parameters: draws.summaries.iter().cloned().map(parameter).collect(),
    };
    log(&found, tally.features, draws.worst_rhat());
    if found.layout != LayoutKind::Balanced && responding_share > NEAR_THE_LIMIT * draws.prior.most_share {
        tracing::warn!(
            "{}: so many features seem to respond that some of their effects will have passed for batch; \
             --controls would lift the assumption that most do not",
            contrast.name
        );
    }
    found
}

fn log(found: &ContrastFit, features: usize, rhat: f64) {
    let ContrastFit { contrast: name, called, tested, .. } = found;
    if let Some(shift) = found.shift {
        tracing::info!(
            "{name}: within batches, the features that do not respond lie at {shift:.2}, so effects are measured from \
             there; --centre none leaves them as they are"
        );
    }
    let reach = match found.callable_effect() {
        Some(smallest) => format!("the smallest effect that could be called is {smallest:.2}"),
        None => "no effect of any plausible size could be called".to_owned(),
    };
    tracing::info!("{name}: called {called} of {tested} features; at the median feature, {reach} (R-hat {rhat:.3})");
    if *called == 0 && matches!(found.layout, LayoutKind::Confounded | LayoutKind::Nested) {
        tracing::info!(
            "{name}: no effect stands out from the batch effects. That is also what happens when many features \
             respond, so it does not show that none do. The ranking by p_value still holds"
        );
    }
    if !found.bridging.is_empty() {
        let each = found.bridging.iter().map(|own| format!("{:.2} with {}", own.smallest_callable_effect, own.samples));
        tracing::info!(
            "{name}: if samples of one group were run again in the other's batch, to bridge them, the smallest effect \
             that could be called would be about {}",
            each.collect::<Vec<_>>().join(", ")
        );
    }
    if *tested < features {
        let untested = features - tested;
        tracing::info!(
            "{name}: {untested} of {features} features have no estimate, and get no shift; `status` says why"
        );
    }
    if !found.converged {
        tracing::warn!(
            "{name}: the chains disagree (R-hat {rhat:.2}); run more with --iterations {}",
            4 * found.iterations
        );
    }
}

fn parameter(ChainSummary { name, mean, interval, rhat, ess, traces }: ChainSummary) -> Parameter {
    Parameter { name, mean, interval, rhat, ess, traces }
}
