//! `evo-distance`: which sequences are near one another, and how well that is known.

use bunhill_stage::{Result, refuse};
use bunhill_stats::summary::{median, observed};
use bunhill_tables::{Frame, Kind, Step};

use crate::inputs::Inputs;
use crate::plot::{Axis, BLUE, HeatMap, Plot, SKY, Shading};
use crate::section::Section;
use crate::words::{count, counted, number};

const MOST_SEQUENCES: usize = 300;
const MOST_INTERVALS: usize = 1000;
const AGARWAL: &str = "Agarwal P, States DJ (1996). A Bayesian evolutionary distance for parametrically aligned \
    sequences. Journal of Computational Biology 3, 1–17.";

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let (Some(step), Some(table)) = (inputs.step("evo-distance"), inputs.table(Kind::Distances)) else { return Ok(()) };
    let total = step.fitted["sequences"].as_u64().unwrap_or(0) as usize;
    if total < 2 || total.saturating_mul(total - 1) / 2 != table.rows() {
        refuse!("the table of distances does not have every pair");
    }
    let (shown, row_of) = (total.min(MOST_SEQUENCES), |a: usize, b: usize| a * (2 * total - a - 1) / 2 + b - a - 1);
    let (first, modes) = (
        table.read(&["query", "target"], 0..shown - 1)?,
        table.read(&["pam_map"], 0..row_of(shown - 2, shown - 1) + 1)?,
    );
    let (queries, targets, modes) = (first.text("query")?, first.text("target")?, modes.numbers("pam_map")?);
    let ids: Vec<&str> = [queries.value(0)].into_iter().chain(targets.iter().flatten()).collect();
    let distance = |a: usize, b: usize| if a == b { 0.0 } else { modes[row_of(a.min(b), a.max(b))] };

    let mut among = observed(&(0..shown).flat_map(|a| (0..a).map(move |b| distance(a, b))).collect::<Vec<_>>());
    let (least, most) = among.iter().fold((f64::NAN, f64::NAN), |(least, most), &pam| (pam.min(least), pam.max(most)));
    section.answer(format!(
        "Distances among {}{} run from {} to {} PAM (substitutions per 100 sites), with a median of {}.",
        if shown < total { format!("the first {} of ", count(shown)) } else { String::new() },
        counted(total, "sequence"),
        number(least),
        number(most),
        number(median(&mut among))
    ));
    describe(step, section);

    let order = nearest_first(shown, distance);
    let names: Vec<String> = order.iter().map(|&sequence| ids[sequence].to_owned()).collect();
    let map = HeatMap {
        rows: ("", &names),
        columns: ("", &names),
        values: &order.iter().flat_map(|&a| order.iter().map(move |&b| distance(a, b))).collect::<Vec<_>>(),
        unit: "Distance (PAM)",
        shading: Shading::Between(0.0, most.max(1e-3)),
        strips: &[],
        is_wide: false,
    };
    section.figure(
        "Distances",
        "Posterior modes, with relatives placed together. Pale squares are families; grey pairs share no site.",
        map.draw(),
    );
    let columns = ["sites", "mismatches", "pam_map", "credible_low", "credible_high"];
    intervals(&table.read(&columns, 0..table.rows().min(MOST_INTERVALS))?, section)
}

fn describe(step: &Step, section: &mut Section) {
    let setting = |flag: &str| step.settings.get(flag).and_then(|value| value.as_f64()).map(number);
    let model = match (step.fitted["alphabet"].as_str(), step.setting("matrix")) {
        (Some("dna"), _) => format!(
            "equal base frequencies and a transition/transversion rate ratio of {}",
            setting("kappa").unwrap_or("1".into())
        ),
        (_, Some(matrix)) if !matrix.eq_ignore_ascii_case("dayhoff") => format!("the {} model", matrix.to_uppercase()),
        _ => "Dayhoff's model".to_owned(),
    };
    let prior = setting("prior-mean")
        .map_or("a uniform prior".to_owned(), |mean| format!("an exponential prior of mean {mean} PAM"));
    let limit = setting("max-pam").unwrap_or_default();
    section.method(
        format!(
            "The posterior of each pair's distance (Agarwal and States 1996) was computed under {model}, with {prior} \
             up to {limit} PAM, skipping columns where either sequence had a gap or an ambiguity code."
        ),
        &[AGARWAL],
    );
}

/// The order in which a minimum spanning tree takes the sequences in, which keeps each cluster together.
fn nearest_first(count: usize, distance: impl Fn(usize, usize) -> f64) -> Vec<usize> {
    let (mut order, mut waiting) =
        (Vec::new(), (0..count).map(|sequence| (sequence, f64::INFINITY)).collect::<Vec<_>>());
    while let Some(nearest) = (0..waiting.len()).min_by(|&a, &b| waiting[a].1.total_cmp(&waiting[b].1)) {
        let (taken, _) = waiting.remove(nearest);
        waiting.iter_mut().for_each(|(other, gap)| *gap = gap.min(distance(taken, *other)));
        order.push(taken);
    }
    order
}

fn intervals(frame: &Frame, section: &mut Section) -> Result<()> {
    let (sites, mismatches) = (frame.numbers("sites")?, frame.numbers("mismatches")?);
    let at = |column: &str| -> Result<Vec<(f64, f64)>> {
        Ok(mismatches
            .iter()
            .zip(&sites)
            .map(|(differing, sites)| 100.0 * differing / sites)
            .zip(frame.numbers(column)?)
            .collect())
    };
    let mut plot =
        Plot::new(Axis::new("Sites that differ (%)").including(0.0), Axis::new("Distance (PAM)").including(0.0));
    plot.segments(at("credible_low")?.into_iter().zip(at("credible_high")?), SKY.size(1.0).named("Credible interval"));
    plot.points(at("pam_map")?, BLUE.named("Mode"));
    let caption = "Repeated changes at a site hide one another, so distant pairs are known less well. At most 1,000 pairs are shown.";
    section.figure("Uncertainty", caption, plot.draw());
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn relatives_are_placed_together() {
        let places = [0.0_f64, 10.0, 1.0, 11.0];
        assert_eq!(super::nearest_first(4, |a, b| (places[a] - places[b]).abs()), [0, 2, 1, 3]);
    }
}
