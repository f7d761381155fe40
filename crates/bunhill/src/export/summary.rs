//! A workbook's first worksheet: what each of the others holds, and what a reader must know to use them.

use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_contracts::records::gather::Gathered;
use bunhill_contracts::records::threshold::{CallRule, Thresholded};
use bunhill_contracts::{Metadata, columns};
use bunhill_stage::{Result, shell_words};
use bunhill_tables::{Frame, Kind};

use super::part::{Part, Tally};
use super::view::View;

pub(super) const NAME: &str = "Summary";

/// The columns that a reader of a list turns to first.
const MEANINGS: [(&str, &str); 10] = [
    (columns::CALLED, "whether the analysis reports the row as a finding"),
    (columns::DIRECTION, "1 for up and -1 for down"),
    (columns::ESTIMATE, "the size of the effect; for expression, a log2 fold change, so that 1 is a doubling"),
    (columns::ESTIMATE_BOUND, "for a feature that is absent from one group, a size that its effect exceeds"),
    (columns::SE, "the estimate's standard error"),
    (columns::P_VALUE, "the evidence against no effect, before allowing for the number of tests"),
    (columns::Q_VALUE, "the false discovery rate of a list that ends at this row"),
    (columns::POSTERIOR_MEDIAN, "the estimate, shrunk towards zero as far as it could be noise"),
    (columns::ABUNDANCE, "the feature's mean value, on the scale that was analysed"),
    (columns::STATUS, "ok, or why the row has no ordinary result"),
];

/// A row for each worksheet. A column that says nothing of any is left out.
pub(super) fn table(names: &[String], parts: &[Part<'_>], tallies: &[Tally]) -> Frame {
    let mut table = Frame::default();
    table.put_text("Worksheet", names);
    let kinds: Vec<Option<String>> = parts.iter().map(|part| Some(part.view.kind()?.to_string())).collect();
    let strata = parts.iter().map(|part| part.stratum.clone()).collect();
    let contrasts = parts.iter().map(|part| part.contrast.clone()).collect();
    for (heading, cells) in [("Table", kinds), ("Stratum", strata), ("Contrast", contrasts)] {
        if cells.iter().any(Option::is_some) {
            table.put_optional_text(heading, cells);
        }
    }
    let counts = |count: fn(&Tally) -> Option<usize>| tallies.iter().map(count).collect::<Vec<_>>();
    for (heading, cells) in [
        ("Tested", counts(|tally| tally.tested)),
        ("Called", counts(|tally| tally.called)),
        ("Up", counts(|tally| tally.up)),
        ("Down", counts(|tally| tally.down)),
        ("Rows", parts.iter().map(|part| Some(part.rows.len())).collect()),
    ] {
        if cells.iter().any(Option::is_some) {
            table.put_integers(heading, cells.iter().map(|cell| cell.map(|count| count as i64)));
        }
    }
    table
}

/// Headings with their lines. `views` are the tables of the `parts`.
pub(super) fn notes(views: &[View], names: &[String], parts: &[Part<'_>]) -> Result<Vec<(&'static str, Vec<String>)>> {
    let (mut skipped, mut warnings, mut commands) = (Vec::new(), Vec::new(), Vec::new());
    let mut rules = Vec::new();
    for metadata in views.iter().filter_map(|view| view.table.metadata.as_ref()) {
        let gathered = metadata.record::<Gathered>()?.unwrap_or_default();
        skipped.extend(gathered.skipped.iter().map(|one| format!("{} {}: {}", gathered.by, one.name, one.reason)));
        for own @ Metadata { stratum, history, .. } in gathered.strata.iter().chain([metadata]) {
            rules.extend(rule(own)?);
            let prefix = stratum.as_ref().map(|name| format!("In {name}, ")).unwrap_or_default();
            for step in history {
                warnings.extend(step.warnings.iter().map(|text| format!("{prefix}{} warned: {text}", step.stage)));
                commands.push(shell_words(&step.command));
            }
        }
    }
    let is_written = |name: &str| views.iter().any(|view| view.columns.iter().any(|column| column == name));
    let is_logit = |view: &View| {
        let normalization = view.table.metadata.as_ref().and_then(|metadata| metadata.normalization.as_ref());
        normalization.is_some_and(|normalization| normalization.is_logit())
    };
    let meaning = |&(name, meaning): &(&str, &str)| match name {
        columns::ESTIMATE if views.iter().any(is_logit) => {
            format!("{name}: the size of the effect, as a log2 odds ratio")
        }
        _ => format!("{name}: {meaning}"),
    };
    let mut notes = vec![
        ("What makes a call", rules),
        ("Left out", left_out(views, names, parts)),
        ("Not analysed", skipped),
        ("Before you rely on this", warnings),
        ("The main columns", MEANINGS.iter().filter(|(name, _)| is_written(name)).map(meaning).collect()),
        ("The commands that made it", commands),
    ];
    for (_, lines) in &mut notes {
        let mut seen = std::collections::HashSet::new();
        lines.retain(|line| seen.insert(line.clone()));
    }
    notes.retain(|(_, lines)| !lines.is_empty());
    Ok(notes)
}

/// The rule by which a table's features were called, as a sentence.
fn rule(metadata: &Metadata) -> Result<Option<String>> {
    let within = |fdr: f64| format!("A feature is called at a false discovery rate of {fdr}.");
    Ok(match metadata.record::<Thresholded>()? {
        _ if metadata.kind != Kind::Calls => None,
        Some(Thresholded { rule: CallRule::Fdr, fdr, .. }) => Some(within(fdr)),
        Some(_) => {
            Some("A feature is called if its posterior median is not zero, which controls no error rate.".into())
        }
        None => metadata.record::<Unconfounding>()?.and_then(|record| record.fdr).map(within),
    })
}

/// What abridging took from each table, and the command that writes it whole.
pub(super) fn left_out(views: &[View], names: &[String], parts: &[Part<'_>]) -> Vec<String> {
    let mut lines = Vec::new();
    for view in views {
        let before = lines.len();
        let own = names.iter().zip(parts).filter(|(_, part)| std::ptr::eq(part.view, view));
        lines.extend(own.filter_map(|(name, part)| Some(format!("'{name}' has only {}.", part.left_out.as_ref()?))));
        let path = view.table.path();
        if view.is_cut_across {
            lines.push(format!("Only the first {} columns of {} fit.", view.columns.len(), path.display()));
        }
        if lines.len() > before {
            let (input, output) = (path.to_string_lossy(), path.with_extension("tsv"));
            let command = shell_words(&["bunhill", "export", "-i", &input, "-o", &output.to_string_lossy()]);
            lines.push(format!("This writes the whole table: {command}"));
        }
    }
    lines
}
