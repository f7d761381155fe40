//! Where a table keeps each quantity: under our names, or those of DESeq2, limma, edgeR or MSstats.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bunhill_contracts::columns::{
    ABUNDANCE, CONTRAST, DF, ESTIMATE, FEATURE, LOG_ODDS, P_VALUE, Q_VALUE, SE, SIGMA_SHRUNK, STRATUM,
};
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Frame, Table, suggestion};

use crate::options::{Noise, Options};

const ESTIMATES: &[&str] = &[ESTIMATE, "log2FoldChange", "logFC", "log2FC"];
const P_VALUES: &[&str] = &[P_VALUE, "P.Value", "pvalue", "pval"];
const Q_VALUES: &[&str] = &[Q_VALUE, "adj.P.Val", "padj", "FDR", "adj.pvalue", "qval"];
const ABUNDANCES: &[&str] = &[ABUNDANCE, "AveExpr", "logCPM"];

/// The names of the columns that a table has.
pub(crate) struct Columns {
    pub(crate) file: PathBuf,
    /// Whether another tool made it.
    pub(crate) is_foreign: bool,
    pub(crate) estimate: String,
    pub(crate) se: Option<String>,
    /// limma's tables give t in place of a standard error.
    pub(crate) t: Option<String>,
    /// DESeq2's test statistic.
    pub(crate) statistic: Option<String>,
    /// edgeR's tables give only this.
    pub(crate) p_value: Option<String>,
    pub(crate) has_q_value: bool,
    pub(crate) df: Option<String>,
    /// Our columns that it lacks, and its names for them.
    renamed: Vec<(&'static str, String)>,
}

impl Columns {
    pub(crate) fn find(table: &Table, options: &Options) -> Result<Self> {
        let (names, file) = (table.names(), table.path().to_owned());
        let spelled = |wanted: &&str| {
            let in_any_case = || names.iter().find(|name| name.eq_ignore_ascii_case(wanted));
            names.iter().find(|name| *name == wanted).or_else(in_any_case)
        };
        let any_of = |wanted: &[&str]| wanted.iter().find_map(spelled).map(|name| name.to_string());
        let named = |wanted: &str, flag: &str| match any_of(&[wanted]) {
            Some(name) => Ok(name),
            None => {
                let nearest = suggestion(wanted, &names);
                refuse!(at = file, "there is no column '{wanted}'", "{nearest}. Name it with --{flag}")
            }
        };
        let estimate = options.estimate_column.clone().or(any_of(ESTIMATES));
        let estimate = named(estimate.as_deref().unwrap_or(ESTIMATE), "estimate-column")?;
        let [is_deseq2, is_limma] = ["log2FoldChange", "logFC"].map(|name| estimate.eq_ignore_ascii_case(name));
        let se = options.se_column.as_deref().map(|name| named(name, "se-column")).transpose()?;
        let se = se.or(any_of(if is_deseq2 { &[SE, "lfcSE"] } else { &[SE] }));
        let (t, p_value) = (any_of(&["t"]).filter(|_| is_limma), any_of(P_VALUES));

        let aliases = [
            (LOG_ODDS, any_of(&["B"]).filter(|_| is_limma)),
            (ABUNDANCE, any_of(ABUNDANCES)),
            (P_VALUE, p_value.clone()),
            (Q_VALUE, any_of(Q_VALUES)),
            (FEATURE, id_column(table, &[Some(&estimate), se.as_ref()])?),
        ];
        let lacking = aliases.into_iter().filter(|(ours, _)| !names.contains(ours));
        let columns = Self {
            is_foreign: table.metadata.is_none() && !names.contains(&SIGMA_SHRUNK),
            statistic: any_of(&["stat"]).filter(|_| is_deseq2),
            has_q_value: any_of(Q_VALUES).is_some(),
            // Errors that come from p-values are normal ones.
            df: any_of(&[DF]).filter(|_| se.is_some() || t.is_some()),
            renamed: lacking.filter_map(|(ours, theirs)| Some((ours, theirs?))).collect(),
            file,
            estimate,
            se,
            t,
            p_value,
        };
        if columns.se.is_none() && columns.t.is_none() && columns.p_value.is_none() && options.noise != Noise::Pooled {
            refuse!(
                at = columns.file,
                "it has no standard errors or p-values, so a noisy feature cannot be told from one that responds",
                "name a column with --se-column or, if all features are equally noisy, give --noise pooled"
            );
        }
        Ok(columns)
    }

    /// Adds to a run of rows the names that other tools give our columns, and ids and a contrast if it has none.
    pub(crate) fn add_ours(&self, frame: &mut Frame, contrast: &str, rows: Range<usize>) -> Result<()> {
        for (ours, theirs) in &self.renamed {
            match *ours {
                FEATURE => frame.put(ours, Arc::new(frame.text(theirs)?)),
                _ => frame.put_numbers(ours, frame.numbers(theirs)?),
            };
        }
        if !frame.has(FEATURE) {
            frame.put_text(FEATURE, rows.clone().map(|row| (row + 1).to_string()));
        }
        if !frame.has(CONTRAST) {
            frame.put_text(CONTRAST, std::iter::repeat_n(contrast, rows.len()));
        }
        Ok(())
    }
}

/// The first column of text, or a first column of whole numbers, that has no other meaning.
fn id_column(table: &Table, taken: &[Option<&String>]) -> Result<Option<String>> {
    let names = table.names();
    if names.contains(&FEATURE) {
        return Ok(None);
    }
    let first_row = table.read(&names, 0..1)?;
    let is_id = |name: &&&str| {
        let is_taken = [CONTRAST, STRATUM].contains(name) || taken.iter().flatten().any(|taken| taken == *name);
        !is_taken && first_row.numbers(name).map_or(true, |values| values[0].fract() == 0.0 && **name == names[0])
    };
    Ok(names.iter().find(is_id).map(|name| name.to_string()))
}
