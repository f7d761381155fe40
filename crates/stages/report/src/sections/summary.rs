//! The answer: how many features go up and down in each comparison, and what the files leave unsaid.

use bunhill_stage::Result;
use bunhill_tables::Kind;

use crate::comparison::{Comparison, MOST_DRAWN, fdr};
use crate::inputs::Inputs;
use crate::section::{Grid, Section};
use crate::words::{count, counted, listed, percent};

struct Tally<'a> {
    name: &'a str,
    rows: usize,
    tested: usize,
    called: usize,
    up: usize,
    down: usize,
    strongest: Vec<String>,
}

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    if inputs.is_mixed {
        section.worry(
            "These files do not share one history, so the figures may not describe the same analysis. \
             Compare the commands at the end.",
        );
    }
    let comparisons = Comparison::all(inputs);
    let Some(first) = comparisons.first() else {
        let matrix = inputs.adjusted.as_ref().or(inputs.matrix.as_ref()).or(inputs.raw.as_ref());
        if let Some(matrix) = matrix.filter(|_| inputs.tables().next().is_none()) {
            let (features, samples) = (counted(matrix.rows(), "feature"), counted(matrix.samples().len(), "sample"));
            section.answer(format!("{features} in {samples}. These files hold no comparison."));
            section.want("A table of effects, tests or calls (-i) would add the comparisons and their results.");
        }
        return Ok(());
    };
    if !first.has("q_value") {
        let names: Vec<&str> = comparisons.iter().map(|comparison| comparison.name).collect();
        let features = counted(first.rows(), "feature");
        section.answer(format!("Effects on {features} were estimated for {}, but not yet tested.", listed(&names)));
        section.want("The table from bunhill shrink-variance, or from bunhill threshold after it, would add tests.");
        return Ok(());
    }
    if inputs.table(Kind::Calls).is_none() {
        section
            .want("The table from bunhill threshold would add posterior effects. Here a call is a q-value within 5%.");
    }
    if comparisons.len() > MOST_DRAWN {
        let all = comparisons.len();
        section.want(format!("Figures are drawn for the first {MOST_DRAWN} of these {all} comparisons."));
    }
    let tallies = comparisons.iter().map(tally).collect::<Result<Vec<_>>>()?;
    answer(inputs, &tallies, first.is_slope, section);
    worry(&tallies, section);
    Ok(())
}

fn tally<'a>(comparison: &Comparison<'a>) -> Result<Tally<'a>> {
    let calls = comparison.calls()?;
    let called = calls.called.iter().filter(|&&called| called).count();
    Ok(Tally {
        name: comparison.name,
        rows: comparison.rows(),
        tested: comparison.numbers("p_value")?.iter().filter(|p| !p.is_nan()).count(),
        called,
        up: calls.count(1.0),
        down: calls.count(-1.0),
        strongest: comparison.labels(&comparison.strongest(&calls, called.min(3))?)?,
    })
}

fn answer(inputs: &Inputs, tallies: &[Tally<'_>], is_slope: bool, section: &mut Section) {
    let rule = match inputs.step("threshold").and_then(|step| step.setting("rule")) {
        Some("median") => "by a posterior median other than zero".to_owned(),
        _ => format!("at a false discovery rate of {}", percent(fdr(inputs))),
    };
    let [Tally { name, tested, called, up, down, strongest, .. }] = tallies else {
        let with_calls = tallies.iter().filter(|tally| tally.called > 0).count();
        section.answer(format!("Features are called in {with_calls} of {} comparisons, {rule}.", tallies.len()));
        let mut table = Grid::new(["Comparison", "Tested", "Called", "Up", "Down", "Strongest"]);
        for tally in tallies {
            let signed = |calls| if tally.up + tally.down == tally.called { count(calls) } else { "–".into() };
            let counts = [count(tally.tested), count(tally.called), signed(tally.up), signed(tally.down)];
            table.row([tally.name.to_owned()].into_iter().chain(counts).chain([tally.strongest.join(", ")]));
        }
        return section.answer_table(table);
    };
    let (tested, is_signed, up, down) = (counted(*tested, "feature"), up + down > 0, count(*up), count(*down));
    let subject = match levels(inputs, name) {
        Some((target, reference)) => format!("In {target} against {reference}"),
        None if is_slope => format!("As {name} increases"),
        None => format!("For {name}"),
    };
    let found = match *called {
        0 => "no calls among".to_owned(),
        _ if is_signed => format!("{up} up and {down} down, of"),
        _ => format!("{} called, of", count(*called)),
    };
    section.answer(format!("{subject}: {found} {tested} tested, {rule}."));
    if !strongest.is_empty() {
        section.answer(format!("The evidence is strongest for {}.", listed(strongest)));
    }
}

/// The target and reference of a comparison that Bunhill named. A name that the user chose need not mean what it says.
fn levels<'a>(inputs: &'a Inputs, name: &'a str) -> Option<(&'a str, &'a str)> {
    let step = inputs.history.iter().rfind(|step| step.setting("reference").is_some())?;
    let reference = step.setting("reference").filter(|_| !step.settings.contains_key("contrast"))?;
    Some((name.strip_suffix(reference)?.strip_suffix("_vs_")?, reference))
}

fn worry(tallies: &[Tally<'_>], section: &mut Section) {
    let those = |test: fn(&Tally<'_>) -> bool| {
        let names: Vec<&str> = tallies.iter().filter(|tally| test(tally)).map(|tally| tally.name).collect();
        (!names.is_empty()).then(|| listed(&names))
    };
    if let Some(names) = those(|tally| tally.called == 0) {
        section.worry(format!(
            "Nothing is called in {names}. That does not show that nothing responds: the effects may be too small \
             for this many samples."
        ));
    }
    if let Some(names) = those(|tally| 2 * tally.called > tally.tested) {
        section.worry(format!(
            "Most features are called in {names}. Normalisation assumes that most do not change, so look for a \
             technical difference between the groups."
        ));
    }
    if let Some(names) = those(|tally| 10 * tally.tested < 9 * tally.rows) {
        section.worry(format!(
            "Over a tenth of the features could not be tested in {names}; the table's status column says why. \
             They include any that is absent from one group, which may be a large change."
        ));
    }
}
