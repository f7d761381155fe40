//! The layouts of the tables that no section lays out.

use bunhill_contracts::columns::{
    ABUNDANCE, CALLED, CONTRAST, ESTIMATE, ESTIMATE_BOUND, F, FEATURE, P_VALUE, POSTERIOR_MEDIAN, PROB_NONZERO,
    Q_VALUE, SE, STATUS, STRATUM,
};
use bunhill_contracts::records::contrast::COUNT_MODEL;
use bunhill_stage::Result;
use bunhill_tables::{Kind, Table};

use crate::comparison::Comparison;
use crate::inputs::Inputs;
use crate::layout::Layout;

const MOST_ANNOTATIONS: usize = 3;
/// The columns that hold no numbers and yet are not annotations.
const OWN_TEXT: [&str; 6] = [FEATURE, CONTRAST, STRATUM, STATUS, CALLED, COUNT_MODEL];

/// The columns of text that describe the features, with that of gene symbols first.
pub(super) fn annotations(comparison: &Comparison<'_>) -> Result<Vec<String>> {
    let header = comparison.table.read(&comparison.table.names(), 0..0)?;
    let texts = header.columns().iter().filter(|(_, column)| !column.data_type().is_numeric());
    let others = texts.map(|(name, _)| name.as_str()).filter(|name| !OWN_TEXT.contains(name));
    let symbols = comparison.symbols();
    let names = symbols.into_iter().chain(others.filter(|&name| Some(name) != symbols));
    Ok(names.take(MOST_ANNOTATIONS).map(String::from).collect())
}

pub(super) fn of_comparison(inputs: &Inputs, comparison: &Comparison<'_>, annotations: &[String]) -> Layout {
    let named = |name: &String| (name.clone(), name.clone());
    let (symbols, others) = annotations.split_at(usize::from(comparison.symbols().is_some()));
    let unit = if comparison.is_slope { format!("{} per unit", inputs.unit()) } else { inputs.unit().to_owned() };
    Layout::new(comparison.kind(), comparison.name)
        .names([(FEATURE, "Feature")])
        .names(symbols.iter().map(named))
        .columns(others.iter().map(named))
        .columns([(CALLED, "Call")])
        .columns([(ESTIMATE, format!("Estimate ({unit})")), (ESTIMATE_BOUND, format!("If absent, beyond ({unit})"))])
        .columns([(SE, "SE"), (F, "F"), (POSTERIOR_MEDIAN, "Posterior median")])
        .columns([(P_VALUE, "p-value"), (Q_VALUE, "q-value"), (PROB_NONZERO, "P(effect)")])
        .columns([(ABUNDANCE, format!("Mean ({})", inputs.unit()))])
        .columns([(STATUS, "Status")])
        .smallest_first(P_VALUE)
}

/// Every column, under its own name. The first names a row.
pub(super) fn of_any(kind: Kind, table: &Table) -> Layout {
    let title = kind.to_string();
    let names = table.names().into_iter().filter(|name| ![CONTRAST, STRATUM].contains(name));
    let mut columns = names.map(|name| (name, name));
    let layout = Layout::new(kind, title[..1].to_uppercase() + &title[1..]).names(columns.next()).columns(columns);
    layout.smallest_first(P_VALUE)
}
