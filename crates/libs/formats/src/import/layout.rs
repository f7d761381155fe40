//! Plans how to read the rows below a header as a matrix. Every text format ends here.

use bunhill_tables::{Result, Scale};

use super::ReadOptions;
use super::columns::{Columns, Content, Known};
use super::names::names_ids;
use super::unparsed::Unparsed;
use crate::delimited::{Delimited, Plan, Row};
use crate::text::{self, Notation};

/// The ids of rows that sum up a table, from spreadsheets, HTSeq and STAR. They are not features.
const SUMMARIES: &str = "total,totals,total:,grand total,total reads,total counts,sum,library size,\
    __no_feature,__ambiguous,__too_low_aQual,__not_aligned,__alignment_not_unique,\
    N_unmapped,N_multimapping,N_noFeature,N_ambiguous";

/// What a format says about its table.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) known: Known,
    pub(super) scale: Option<Scale>,
    pub(super) zero_is_missing: bool,
    pub(super) ragged: bool,
    /// The columns in which `+` marks a row to leave out.
    pub(super) flags: Vec<usize>,
    /// The number of rows, if the file states it.
    pub(super) rows: Option<usize>,
    pub(super) closing_note: Option<&'static str>,
}

fn contents(header: &Row, rows: &[Row], missing: &[String]) -> Vec<Content> {
    let cells =
        |column| rows.iter().map(move |row| row.cell(column)).filter(|cell| !missing.iter().any(|word| word == cell));
    (0..header.cells.len()).map(|column| Content::of(cells(column))).collect()
}

/// How much a worksheet looks like a matrix.
pub(super) fn rank(file: &mut Delimited) -> u8 {
    let Ok((header, rows)) = file.header().and_then(|header| Ok((header, file.peek_data()?))) else { return 0 };
    let contents = contents(&header, &rows, &[]);
    let count = |wanted: &[Content]| contents.iter().filter(|content| wanted.contains(content)).count();
    let numbers = count(&[Content::Whole, Content::Fractions]);
    if numbers == 0 {
        0
    } else {
        1 + u8::from(numbers > count(&[Content::Text]) && !super::sheet::has_sample_column(&header.cells))
    }
}

impl Layout {
    /// Settles the rest from the first rows below the header.
    pub(super) fn plan(self, mut file: Delimited, header: Row, options: &ReadOptions) -> Result<Unparsed> {
        let (origin, rows) = (file.origin.clone(), file.peek_data()?);
        if rows.is_empty() {
            return Err(origin.error("it has no rows below its header").remedy("a matrix has a row per feature"));
        }
        let is_plain = self.known.samples.is_none() && options.id_column.is_none();
        let columns = Columns::choose(&header.cells, &contents(&header, &rows, &options.missing), self.known, options);
        let columns = columns.map_err(|message| origin.error(message))?;
        if is_plain && is_headless(&header, &columns) {
            let (first, value) = (text::excerpt(header.cell(columns.id.unwrap_or(0))), header.cell(columns.samples[0]));
            let message = format!(
                "'{first}', '{value}', ... looks like data, not a header; add a row of sample names, \
                 or give --id-column '{first}' if these are the names"
            );
            return Err(origin.error_at(header.line, message));
        }
        let cells = || rows.iter().flat_map(|row| columns.samples.iter().map(|&column| row.cell(column)));
        let notation = match options.decimal {
            Some(decimal) => Notation { decimal, grouped: true },
            None => Notation::detect(cells(), origin.separator == b';').map_err(|cell| {
                let line =
                    rows.iter().find(|row| row.cells.iter().any(|other| other == cell)).map_or(0, |row| row.line);
                let way_out = "say which mark is the decimal one with --decimal point or --decimal comma";
                origin.error_at(line, format!("'{cell}' could be a fraction or thousands")).remedy(way_out)
            })?,
        };
        let scale = self.scale.filter(|&scale| suits(scale, cells().filter_map(|cell| notation.parse(cell))));
        let summaries = columns.id.into_iter().flat_map(|id| SUMMARIES.split(',').map(move |summary| (id, summary)));
        let plan = Plan {
            names: header.cells,
            texts: columns.texts(),
            numbers: columns.samples.clone(),
            notation,
            missing: options.missing.clone(),
            zero_is_missing: self.zero_is_missing,
            ragged: self.ragged,
            closing_note: self.closing_note,
            leave_out: if self.flags.is_empty() {
                summaries.collect()
            } else {
                self.flags.iter().map(|&flag| (flag, "+")).collect()
            },
        };
        let totals =
            if self.flags.is_empty() { "that hold totals" } else { "flagged as decoy, contaminant or site-only" };
        let plan = with_row_numbers_passed(plan, &columns);
        Ok(Unparsed { file, plan, columns, scale, rows: self.rows, left_out_as: totals })
    }
}

/// R's and pandas's unnamed first column is no error when the ids are elsewhere.
fn with_row_numbers_passed(mut plan: Plan, columns: &Columns) -> Plan {
    if columns.id != Some(0) && plan.names[0].is_empty() {
        plan.names[0] = "row names".to_owned();
    }
    plan
}

/// Samples may be named by numbers, but then the column of ids has a name that says so, or none.
fn is_headless(header: &Row, columns: &Columns) -> bool {
    let id = header.cell(columns.id.unwrap_or(0));
    let is_value =
        |&column: &usize| text::number(header.cell(column)).is_some() || text::resembles_number(header.cell(column));
    !columns.samples.is_empty() && columns.samples.iter().all(is_value) && !id.is_empty() && !names_ids(id)
}

/// A program's table keeps its header when someone takes logarithms, so the values must bear the scale out.
fn suits(scale: Scale, values: impl Iterator<Item = f64>) -> bool {
    const LARGEST_LOG: f64 = 50.0;
    let values: Vec<f64> = values.filter(|value| value.is_finite() && *value != 0.0).collect();
    let are_counts = scale == Scale::Counts && values.iter().all(|value| value.fract() == 0.0);
    values.iter().all(|&value| value > 0.0) && (are_counts || values.iter().any(|&value| value > LARGEST_LOG))
}
