//! The prior that was fitted, and what it did to the estimates and the calls.

use bunhill_contracts::columns::{DF, POSTERIOR_MEDIAN, Q_VALUE, SE};
use bunhill_contracts::records::threshold::ContrastCalls;
use bunhill_stage::Result;
use bunhill_stats::distributions::{StudentT, normal};
use bunhill_stats::summary::observed;

use crate::calls::Calls;
use crate::charts::{quantile, scores_under};
use crate::comparison::Comparison;
use crate::plot::{Axis, BLACK, BLUE, Plot, RED};
use crate::section::Section;
use crate::words::{count, number, percent};

/// Each feature's standard error and degrees of freedom, as `threshold` took them.
fn noise(comparison: &Comparison<'_>, fitted: &ContrastCalls) -> Result<(Vec<f64>, Vec<f64>)> {
    let known = |df: f64| if df > 0.0 { df } else { f64::INFINITY };
    Ok(match fitted.common_se {
        Some(se) => (vec![se; comparison.rows()], vec![f64::INFINITY; comparison.rows()]),
        None => (comparison.numbers(SE)?, comparison.numbers(DF)?.into_iter().map(known).collect()),
    })
}

pub(super) fn medians(
    comparison: &Comparison<'_>,
    calls: &Calls,
    fitted: Option<&ContrastCalls>,
    section: &mut Section,
) -> Result<()> {
    let mut plot = Plot::new(Axis::new(comparison.title("Estimate")), Axis::new(comparison.title("Posterior median")));
    plot.line([0.0, 1.0].map(|share| quantile(&calls.estimates, share)).map(|end| (end, end)), BLACK.size(0.6));
    calls.scatter(&mut plot, &calls.estimates, &comparison.numbers(POSTERIOR_MEDIAN)?);
    let mut caption = "Estimates that could be noise are set to zero; clear ones stay near the diagonal.".to_owned();
    if let Some(fitted @ &ContrastCalls { threshold_score: Some(score), .. }) = fitted {
        let (se, df) = noise(comparison, fitted)?;
        let limit = quantile(&se, 0.5) * StudentT::new(quantile(&df, 0.5).min(1e9)).of_normal_score(score);
        plot.vertical(-limit, BLACK.dashed().named("Threshold")).vertical(limit, BLACK.dashed());
        caption += &format!(
            " The threshold is ±{} at the median standard error, and wider for noisier features.",
            number(limit)
        );
    }
    section.figure("Posterior median against estimate", caption, plot.draw());
    Ok(())
}

pub(super) fn prior(
    comparison: &Comparison<'_>,
    calls: &Calls,
    fitted: Option<&ContrastCalls>,
    section: &mut Section,
) -> Result<()> {
    const MOST_SCORES: usize = 50_000;
    let Some(fitted @ &ContrastCalls { weight: Some(weight), slab_rate: Some(rate), .. }) = fitted else {
        return Ok(());
    };
    let (se, df) = noise(comparison, fitted)?;
    let stride = se.len().div_ceil(MOST_SCORES);
    let rows = (0..se.len())
        .step_by(stride)
        .filter(|&row| !calls.is_absent[row] && (calls.estimates[row] / se[row]).is_finite());
    let scores: Vec<f64> =
        rows.map(|row| StudentT::new(df[row]).normal_score(calls.estimates[row] / se[row])).collect();
    let spike = |z: f64| (1.0 - weight) * normal::ln_density(z).exp();
    let side = |z: f64| (rate * (0.5 * rate - z) + normal::ln_upper_tail(rate - z)).exp();
    let slab = |z: f64| 0.5 * weight * rate * (side(z) + side(-z));
    let both = |z: f64| spike(z) + slab(z);
    let curves: [(&dyn Fn(f64) -> f64, _); 3] = [
        (&spike, BLUE.named("No effect")),
        (&slab, RED.named("Responding")),
        (&both, BLACK.dashed().named("Together")),
    ];
    let part = if stride > 1 { format!(" One feature in {stride} is counted.") } else { String::new() };
    let caption = format!(
        "Bars count the features' scores, and curves show what the prior expects. It takes {} of features to \
         respond, if only a little, with a mean effect of {} standard errors.{part}",
        percent(weight),
        number(1.0 / rate)
    );
    section.figure("The fitted prior", caption, scores_under("Score (standard errors)", &scores, &curves).draw());
    Ok(())
}

pub(super) fn rules(comparison: &Comparison<'_>, calls: &Calls, fdr: f64, section: &mut Section) -> Result<()> {
    let p_values = &calls.p_values;
    let level = fdr / observed(p_values).len() as f64;
    let rules: [(&str, Vec<bool>); 4] = [
        ("Bonferroni", p_values.iter().map(|&p| p <= level).collect()),
        ("FDR", comparison.numbers(Q_VALUE)?.iter().map(|&q| q <= fdr).collect()),
        ("Posterior median", comparison.numbers(POSTERIOR_MEDIAN)?.iter().map(|median| median.abs() > 0.0).collect()),
        ("Called here", calls.called.clone()),
    ];
    let tally = |passed: &[bool], direction: i8| {
        passed.iter().zip(&calls.directions).filter(|&(&passed, &own)| passed && own == direction).count() as f64
    };
    let bars: Vec<(f64, f64, f64)> = rules
        .iter()
        .zip(0..)
        .map(|((_, passed), place)| (f64::from(place), tally(passed, -1), tally(passed, 1)))
        .collect();
    let most = bars.iter().map(|(_, down, up)| down + up).fold(4.0, f64::max);
    let names = rules.map(|(name, _)| name);
    let mut plot = Plot::new(Axis::new("Features").whole().range(0.0, 1.18 * most), Axis::categories("", &names));
    plot.boxes(bars.iter().map(|&(place, down, _)| ((0.0, place - 0.27), (down, place + 0.27))), BLUE.named("Down"));
    plot.boxes(
        bars.iter().map(|&(place, down, up)| ((down, place - 0.27), (down + up, place + 0.27))),
        RED.named("Up"),
    );
    plot.labels(bars.iter().map(|&(place, down, up)| ((down + up, place), count((down + up) as usize))));
    let caption = format!(
        "Bonferroni allows a {0} chance of any false call. FDR allows {0} of the calls to be false. The posterior \
         median keeps features that more likely than not move in one direction, and controls no error rate.",
        percent(fdr)
    );
    section.figure("Calls by three rules", caption, plot.draw());
    Ok(())
}
