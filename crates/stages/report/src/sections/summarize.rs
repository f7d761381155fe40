//! `summarize`: what was joined, and what was left out.

use bunhill_contracts::records::summarize::{JoinedColumns, JoinedRows, Method, Summarized};
use bunhill_contracts::{Record, Step};
use bunhill_stage::Result;

use crate::inputs::Inputs;
use crate::section::Section;
use crate::words::{count, counted, listed};

const COX: &str = "Cox J, Hein MY, Luber CA, Paron I, Nagaraj N, Mann M (2014). Accurate proteome-wide label-free \
    quantification by delayed normalization and maximal peptide ratio extraction, termed MaxLFQ. Molecular & Cellular \
    Proteomics 13, 2513–2526.";
const TUKEY: &str = "Tukey JW (1977). Exploratory Data Analysis. Addison-Wesley.";

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    for step in inputs.history.iter().filter(|step| step.stage == Summarized::STAGE) {
        let Summarized { rows, columns } = Step::record(step)?;
        rows.iter().for_each(|rows| describe_rows(rows, section));
        columns.iter().for_each(|columns| describe_columns(columns, section));
    }
    Ok(())
}

fn phrase(method: Method) -> (&'static str, &'static [&'static str]) {
    match method {
        Method::Sum => ("their sum", &[]),
        Method::Mean => ("their mean", &[]),
        Method::Polish => ("median polish (Tukey 1977)", &[TUKEY]),
        Method::Maxlfq => ("MaxLFQ (Cox et al. 2014)", &[COX]),
    }
}

fn describe_rows(rows: &JoinedRows, section: &mut Section) {
    let (part, whole) = if rows.peptides { ("peptide", "protein") } else { ("row", "feature") };
    let (method, references) = phrase(rows.method);
    let joined = counted(rows.before.saturating_sub(rows.unassigned + rows.shared), part);
    let sentence = format!("{joined} were joined by {} into {}, using {method}.", rows.by, counted(rows.after, whole));
    section.introduce(&sentence);
    section.method(sentence, references);
    if rows.shared > 0 {
        let shared =
            format!("Shared {part}s were left out where others told their {whole}s apart ({}).", count(rows.shared));
        section.introduce(&shared);
        section.method(shared, &[]);
    }
    if rows.unassigned > 0 {
        section.introduce(format!("Those with no {} were left out ({}).", rows.by, count(rows.unassigned)));
    }
}

fn describe_columns(columns: &JoinedColumns, section: &mut Section) {
    let read = counted(columns.before, if columns.cells { "cell" } else { "column" });
    let (samples, by, (method, _)) = (counted(columns.after, "sample"), listed(&columns.by), phrase(columns.method));
    let sentence =
        format!("In the whole study, {read} gave {samples}: those that share {by} were replaced by {method}.");
    section.introduce(&sentence);
    section.method(sentence, &[]);
    if !columns.too_few_cells.is_empty() {
        section.introduce(format!(
            "These samples had too few cells, and were left out: {}.",
            listed(&columns.too_few_cells)
        ));
    }
}
