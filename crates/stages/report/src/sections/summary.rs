//! The answer: how many features go up and down in each comparison, and what a reader must know to trust it.

use bunhill_contracts::columns::Q_VALUE;
use bunhill_contracts::records::threshold::CallRule;
use bunhill_stage::Result;
use bunhill_tables::Kind;

use crate::comparison::{Comparison, MOST_DRAWN, fdr};
use crate::inputs::{Inputs, Study};
use crate::section::{Grid, Section};
use crate::words::{count, counted, listed, number, percent};

/// The features that the summary names in each comparison.
const NAMED: usize = 3;

struct Tally<'a> {
    comparison: Comparison<'a>,
    tested: usize,
    called: usize,
    up: usize,
    down: usize,
    /// The calls that are absent from one group.
    absent: usize,
}

impl<'a> Tally<'a> {
    /// With the rows of its strongest calls.
    fn of(comparison: Comparison<'a>) -> Result<(Self, Vec<usize>)> {
        let calls = comparison.calls()?;
        let tally = Self {
            comparison,
            tested: calls.p_values.iter().filter(|p| !p.is_nan()).count(),
            called: calls.rows().count(),
            up: calls.count(1),
            down: calls.count(-1),
            absent: calls.rows().filter(|&row| calls.is_absent[row]).count(),
        };
        let strongest = calls.strongest(tally.called.min(NAMED));
        Ok((tally, strongest))
    }
}

/// What was found, over all strata.
pub(super) fn answer(study: &Study, section: &mut Section) -> Result<()> {
    let by = study.by.as_deref().unwrap_or("stratum");
    for skipped in &study.skipped {
        section.warn(format!("The {by} {} was not analysed: {}.", skipped.name, skipped.reason.trim_end_matches('.')));
    }
    let inputs = &study.analyses[0];
    let comparisons = Comparison::all(inputs);
    let Some(first) = comparisons.first() else { return Ok(()) };
    if !first.has(Q_VALUE) {
        let names: Vec<&str> = comparisons.iter().map(|comparison| comparison.name).collect();
        let features = counted(first.rows(), "feature");
        section.answer(format!("Effects on {features} were estimated for {}, but not yet tested.", listed(&names)));
        return Ok(());
    }
    let rule = match inputs.modelled.rule {
        CallRule::Median => "by a posterior median other than zero".to_owned(),
        CallRule::Fdr => format!("at a false discovery rate of {}", percent(fdr(inputs))),
    };
    if comparisons.len() == 1 && inputs.stratum.is_none() {
        return one_comparison(*first, &rule, section);
    }
    let stratum = inputs.stratum.as_ref().map(|_| by);
    let mut table = Grid::new(stratum.into_iter().chain(["Comparison", "Tested", "Called", "Up", "Down", "Strongest"]));
    let mut with_calls = 0;
    for inputs in &study.analyses {
        for comparison in Comparison::all(inputs) {
            let (tally, strongest) = Tally::of(comparison)?;
            let signed = |calls| if tally.up + tally.down == tally.called { count(calls) } else { "–".into() };
            let counts = [count(tally.tested), count(tally.called), signed(tally.up), signed(tally.down)];
            let names = inputs.stratum.iter().cloned().chain([comparison.name.to_owned()]);
            table.row(names.chain(counts).chain([comparison.labels(&strongest)?.join(", ")]));
            with_calls += usize::from(tally.called > 0);
        }
    }
    let within = stratum.map(|by| format!(" within each {by}")).unwrap_or_default();
    section.answer(format!(
        "Features are called in {with_calls} of {}, {rule}{within}.",
        counted(table.rows.len(), "comparison")
    ));
    section.answer_table(table);
    Ok(())
}

fn one_comparison(comparison: Comparison<'_>, rule: &str, section: &mut Section) -> Result<()> {
    let (Tally { tested, called, up, down, .. }, strongest) = Tally::of(comparison)?;
    let subject = match comparison.in_words() {
        Some(words) => format!("In {words}"),
        None if comparison.is_slope => format!("As {} increases", comparison.name),
        None => format!("For {}", comparison.name),
    };
    let found = match called {
        0 => "no calls among".to_owned(),
        _ if up + down > 0 => format!("{} up and {} down, of", count(up), count(down)),
        _ => format!("{} called, of", count(called)),
    };
    section.answer(format!("{subject}: {found} {} tested, {rule}.", counted(tested, "feature")));
    if !strongest.is_empty() {
        section.answer(format!("The evidence is strongest for {}.", listed(&comparison.labels(&strongest)?)));
    }
    Ok(())
}

/// What one analysis's files leave unsaid, and what its calls warn of.
pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    if inputs.is_mixed {
        section.warn(
            "These files do not share one history, so the figures may not describe the same analysis. \
             Compare the commands at the end.",
        );
    }
    describe_model(inputs, section);
    let comparisons = Comparison::all(inputs);
    let Some(first) = comparisons.first() else {
        let matrix = inputs.adjusted.as_ref().or(inputs.matrix.as_ref()).or(inputs.raw.as_ref());
        if let Some(matrix) = matrix.filter(|_| inputs.tables().next().is_none()) {
            let (features, samples) = (counted(matrix.rows(), "feature"), counted(matrix.samples().len(), "sample"));
            section.answer(format!("{features} in {samples}. These files hold no comparison."));
            section.suggest("A table of effects, tests or calls (-i) would add the comparisons and their results.");
        }
        return Ok(());
    };
    if !first.has(Q_VALUE) {
        section.suggest("The table from bunhill shrink-variance, or from bunhill threshold after it, would add tests.");
        return Ok(());
    }
    if inputs.table(Kind::Calls).is_none() {
        section.suggest(
            "The table from bunhill threshold would add posterior effects. Here a call is a q-value within 5%.",
        );
    }
    if comparisons.len() > MOST_DRAWN {
        section.note(format!("Figures are drawn for the first {MOST_DRAWN} of the {} comparisons.", comparisons.len()));
    }
    let tallies = comparisons.into_iter().map(|comparison| Ok(Tally::of(comparison)?.0)).collect::<Result<Vec<_>>>()?;
    describe_absence(&tallies, section);
    check(&tallies, section);
    Ok(())
}

fn describe_model(inputs: &Inputs, section: &mut Section) {
    let modelled = &inputs.modelled;
    if inputs.is_logit() {
        section.note("The values are proportions, and were tested as log₂ odds: an estimate of 1 doubles the odds.");
    }
    if !modelled.centred.is_empty() {
        let shifts: Vec<String> =
            modelled.centred.iter().map(|one| format!("{} in {}", number(one.shift), one.contrast)).collect();
        section.note(format!(
            "The estimates were centred. The features that do not respond sat off zero ({} units: {}), as they do \
             when many others move one way, and that offset was taken out.",
            inputs.unit(),
            listed(&shifts)
        ));
    }
    if !modelled.ignored.is_empty() {
        section.note(format!(
            "Left out of the model on purpose, by --ignore: {}. The results make no allowance for what is left out.",
            listed(&modelled.ignored)
        ));
    }
}

fn describe_absence(tallies: &[Tally<'_>], section: &mut Section) {
    let with_absence = tallies.iter().filter(|tally| tally.absent > 0);
    let counts: Vec<String> =
        with_absence.map(|tally| format!("{} in {}", count(tally.absent), tally.comparison.name)).collect();
    if !counts.is_empty() {
        section.note(format!(
            "Some calls are of features that were seen in one group and are absent from the other: {}. They have no \
             estimate, only a bound that their effect lies beyond, and are drawn at that bound as squares.",
            listed(&counts)
        ));
    }
}

fn check(tallies: &[Tally<'_>], section: &mut Section) {
    let those = |test: fn(&Tally<'_>) -> bool| {
        let names: Vec<&str> = tallies.iter().filter(|tally| test(tally)).map(|tally| tally.comparison.name).collect();
        (!names.is_empty()).then(|| listed(&names))
    };
    if let Some(names) = those(|tally| tally.called == 0) {
        section.warn(format!(
            "Nothing is called in {names}. That does not show that nothing responds: the effects may be too small \
             for this many samples."
        ));
    }
    if let Some(names) = those(|tally| 2 * tally.called > tally.tested) {
        section.warn(format!(
            "Most features are called in {names}. Normalisation assumes that most do not change, so look for a \
             technical difference between the groups."
        ));
    }
    match those(|tally| 10 * tally.tested < 9 * tally.comparison.rows()) {
        Some(names) => section.warn(format!(
            "Over a tenth of the features could not be tested in {names}; the table's status column says why."
        )),
        None => section.passed("nine in ten features or more could be tested"),
    }
}
