//! `evo-distance`: which sequences are near one another, and how well that is known.

mod methods;
mod tree;

use bunhill_contracts::columns::{CREDIBLE_HIGH, CREDIBLE_LOW, LOG10_BAYES_FACTOR, STATUS};
use bunhill_contracts::records::evo_distance::{
    ADJUSTED_BAYES_FACTOR, Distances, MISMATCHES, PAM_MAP, QUERY, SITES, TARGET,
};
use bunhill_stage::{Result, refuse};
use bunhill_stats::substitution::{Tree, Triangle};
use bunhill_stats::summary::{median, observed};
use bunhill_tables::{Frame, Kind, Table};

use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::plot::{Axis, BLUE, HeatMap, Plot, SKY, Shading};
use crate::section::Section;
use crate::words::{count, counted, number};

/// The sequences in the heat map and the tree.
const MOST_SEQUENCES: usize = 300;
const MOST_INTERVALS: usize = 5000;
/// The rows that are read at once in the search for the closest pair.
const ROWS_AT_ONCE: usize = 1 << 22;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let (Some(record), Some(table)) = (inputs.record::<Distances>()?, inputs.table(Kind::Distances)) else {
        return Ok(());
    };
    let total = record.sequences;
    if total < 2 || total.saturating_mul(total - 1) / 2 != table.rows() {
        refuse!(at = table.path(), "the table of distances does not have every pair", "make it again");
    }
    let shown = total.min(MOST_SEQUENCES);
    let row_of = |a: usize, b: usize| a.min(b) * (2 * total - a.min(b) - 1) / 2 + a.abs_diff(b) - 1;
    let first_rows = table.read(&[QUERY, TARGET], 0..shown - 1)?;
    let (queries, targets) = (first_rows.text(QUERY)?, first_rows.text(TARGET)?);
    let ids: Vec<&str> = [queries.value(0)].into_iter().chain(targets.iter().flatten()).collect();
    let modes = table.read(&[PAM_MAP], 0..row_of(shown - 2, shown - 1) + 1)?.numbers(PAM_MAP)?;
    let (mut distances, mut among) = (Triangle::zeros(shown), Vec::new());
    for (a, b) in bunhill_stage::sequences::all_pairs(shown) {
        distances.set(a, b, modes[row_of(a, b)]);
        among.push(modes[row_of(a, b)]);
    }

    let is_complete = among.iter().all(|pam| pam.is_finite());
    let mut among = observed(&among);
    let [least, most] = [f64::min, f64::max].map(|pick| among.iter().copied().fold(f64::NAN, pick));
    let which = if shown < total { format!("the first {} of ", count(shown)) } else { String::new() };
    section.answer(format!(
        "Distances among {which}{} run from {} to {} PAM (substitutions per 100 sites), with a median of {}.",
        counted(total, "sequence"),
        number(least),
        number(most),
        number(median(&mut among))
    ));
    closest_pair(table, section)?;
    methods::describe(record.model.as_ref(), section);
    section.list(layout());

    // A pair that shares no site is put far apart, which is enough to order the heat map.
    let mut filled = distances.clone();
    for (a, b) in bunhill_stage::sequences::all_pairs(shown).filter(|&(a, b)| distances.get(a, b).is_nan()) {
        filled.set(a, b, most.max(0.0));
    }
    let drawing = tree::Drawing::new(Tree::neighbour_joining(filled));
    if is_complete && shown > 2 {
        drawing.add(&ids, &format!("{which}{}", counted(total, "sequence")), section);
    }
    let order = drawing.order();
    let names: Vec<String> = order.iter().map(|&sequence| ids[sequence].to_owned()).collect();
    let values: Vec<f64> =
        order.iter().flat_map(|&a| order.iter().map(move |&b| (a, b))).map(|(a, b)| distances.get(a, b)).collect();
    let map = HeatMap {
        rows: ("", &names),
        columns: ("", &names),
        values: &values,
        unit: "Distance (PAM)",
        shading: Shading::Between(0.0, most.max(1e-3)),
        strips: &[],
        is_wide: false,
    };
    section.figure(
        "Distances",
        "Posterior modes, with relatives placed together. Pale squares are families; grey pairs share no site.",
        map.draw_rows(Kind::Distances, |down, across| (down != across).then(|| row_of(order[down], order[across]))),
    );
    let columns = [SITES, MISMATCHES, PAM_MAP, CREDIBLE_LOW, CREDIBLE_HIGH];
    intervals(&table.read(&columns, 0..table.rows().min(MOST_INTERVALS))?, section)
}

fn layout() -> Layout {
    let columns = [
        (PAM_MAP, "Distance (PAM)"),
        (CREDIBLE_LOW, "Interval from (PAM)"),
        (CREDIBLE_HIGH, "Interval to (PAM)"),
        (SITES, "Sites compared"),
        (MISMATCHES, "Sites that differ"),
        (LOG10_BAYES_FACTOR, "Evidence of relatedness (log₁₀ Bayes factor)"),
        (ADJUSTED_BAYES_FACTOR, "The same, beyond composition"),
        (STATUS, "Status"),
    ];
    let names = [(QUERY, "Sequence"), (TARGET, "Other sequence")];
    Layout::new(Kind::Distances, "Distances").names(names).columns(columns).smallest_first(PAM_MAP)
}

fn closest_pair(table: &Table, section: &mut Section) -> Result<()> {
    let (mut least, mut first_row, mut ties) = (f64::INFINITY, None, 0);
    for start in (0..table.rows()).step_by(ROWS_AT_ONCE) {
        let modes = table.read(&[PAM_MAP], start..table.rows().min(start + ROWS_AT_ONCE))?.numbers(PAM_MAP)?;
        for (mode, row) in modes.into_iter().zip(start..) {
            ties += usize::from(mode == least);
            if mode < least {
                (least, first_row, ties) = (mode, Some(row), 0);
            }
        }
    }
    let Some(row) = first_row else { return Ok(()) };
    let pair = table.read(&[QUERY, TARGET], row..row + 1)?;
    let tied = if ties > 0 { format!(", tied with {}", counted(ties, "other pair")) } else { String::new() };
    let (query, target) = (pair.text(QUERY)?, pair.text(TARGET)?);
    section.answer(format!(
        "The closest pair is {} and {}, at {} PAM{tied}.",
        query.value(0),
        target.value(0),
        number(least)
    ));
    Ok(())
}

fn intervals(frame: &Frame, section: &mut Section) -> Result<()> {
    let (sites, mismatches) = (frame.numbers(SITES)?, frame.numbers(MISMATCHES)?);
    let percents = || mismatches.iter().zip(&sites).map(|(differing, sites)| 100.0 * differing / sites);
    let at = |column: &str| -> Result<Vec<(f64, f64)>> { Ok(percents().zip(frame.numbers(column)?).collect()) };
    let mut plot =
        Plot::new(Axis::new("Sites that differ (%)").including(0.0), Axis::new("Distance (PAM)").including(0.0));
    plot.segments(at(CREDIBLE_LOW)?.into_iter().zip(at(CREDIBLE_HIGH)?), SKY.size(1.0).named("Credible interval"));
    plot.points(at(PAM_MAP)?, BLUE.named("Mode"));
    plot.rows(Kind::Distances, at(PAM_MAP)?.into_iter().zip(0..));
    let caption = "Repeated changes at a site hide one another, so distant pairs are known less well. At most 5,000 pairs are shown.";
    section.figure("Uncertainty", caption, plot.draw());
    Ok(())
}
