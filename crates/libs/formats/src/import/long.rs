//! A long table, with a row for each feature and sample, as a matrix.
//!
//! Threads reduce runs of rows to numbered entries, which one thread then places in the file's order. Memory is
//! that of the matrix, whatever the size of the file.

mod gather;
mod keys;
mod plan;
mod rows;

use std::collections::HashSet;

use bunhill_tables::{Error, Kind, Metadata, Result, Scale, suggestion};
pub(super) use plan::Cut;
use plan::Plan;
pub(super) use rows::Rows;

use super::content::Content;
use super::header::Header;
use super::ids::Parts;
use super::layout;
use super::names::{names_ids, names_labels, names_samples};
use super::source::Source;
use crate::delimited::{Exclusion, Row};
use crate::text::{self, simplified};

/// What a format says about its long table. The user's flags give whatever it leaves out.
#[derive(Default)]
pub(super) struct Pivot {
    pub(super) id: Parts,
    pub(super) sample: Parts,
    pub(super) value: Option<usize>,
    pub(super) annotations: Vec<usize>,
    /// The columns that describe the samples.
    pub(super) descriptions: Vec<usize>,
    /// The annotation that names the proteins.
    pub(super) proteins: Option<usize>,
    pub(super) cuts: Vec<Cut>,
    /// Rules on the features' ids and annotations.
    pub(super) exclusions: Vec<Exclusion>,
    /// The program's own spellings of a missing value.
    pub(super) missing: &'static [&'static str],
    pub(super) scales: &'static [Scale],
}

impl Pivot {
    /// Settles the columns from the header, which is at `line`, and the first rows. The samples are not yet known.
    pub(super) fn open(mut self, header: &Header, line: usize, mut rows: Rows) -> Result<Source> {
        let (options, first_rows, is_any_table) = (header.options, rows.first()?, self.sample.is_empty());
        let refusal = |problem: &str, remedy: &str| rows.error_at(line, problem).remedy(remedy);
        let find = |flag: &str, name: &str| {
            let absent = || refusal(&format!("--{flag}: there is no column '{name}'"), &suggestion(name, header.names));
            header.names.iter().position(|known| known == name).or_else(|| header.find(name)).ok_or_else(absent)
        };
        let joined = |flag: &str, names: &str| -> Result<Parts> {
            let whole = find(flag, names).map(|column| vec![("", column)]);
            let part = |(at, name): (usize, &str)| Ok((if at == 0 { "" } else { "_" }, find(flag, name.trim())?));
            whole.or_else(|_| names.split(',').enumerate().map(part).collect())
        };
        if let Some(names) = &options.sample_column {
            self.sample = joined("sample-column", names)?;
        }
        let value = options.value_column.as_deref().map(|name| find("value-column", name)).transpose()?.or(self.value);
        let value = value
            .ok_or_else(|| refusal("it has no column of quantities that is known", "name one with --value-column"))?;
        let is_free = |column: &usize| *column != value && self.sample.iter().all(|part| part.1 != *column);
        let free: Vec<usize> =
            (0..header.names.len()).filter(|&column| !header.names[column].is_empty()).filter(is_free).collect();
        if let Some(names) = &options.id_column {
            self.id = joined("id-column", names)?;
        } else if self.id.is_empty() {
            let id = id_among(&free, header, &first_rows);
            self.id = vec![("", id.ok_or_else(|| refusal("it has no column of ids", "name one with --id-column"))?)];
        }
        if is_any_table {
            (self.annotations, self.descriptions) = (free.clone(), free);
            self.proteins =
                self.annotations.iter().copied().find(|&column| simplified(&header.names[column]).contains("protein"));
        }
        self.annotations.retain(|&column| self.id != [("", column)]);
        let is_peptide = |&(_, column): &(&str, usize)| {
            ["peptide", "precursor", "sequence"].iter().any(|word| simplified(&header.names[column]).contains(word))
        };
        let proteins =
            self.proteins.filter(|column| self.annotations.contains(column) && self.id.iter().any(is_peptide));

        let numbers: Vec<usize> = self.cuts.iter().map(|cut| cut.column).chain([value]).collect();
        let notation = rows.notation(&first_rows, &numbers, options)?;
        let mut missing = options.missing.clone();
        missing.extend(self.missing.iter().map(|&word| word.to_owned()));
        let mut metadata = Metadata::new(Kind::Matrix);
        // The first rows may all be of one faint feature, so the scale is the format's unless the user names the values.
        let values = first_rows.iter().filter_map(|row| notation.parse(row.cell(value)));
        let suits = |&scale: &Scale| Some(value) == self.value || layout::suits(scale, values.clone());
        metadata.scale = self.scales.iter().copied().find(suits);
        metadata.units.peptides_of = proteins.map(|column| header.names[column].clone());
        if options.keep_rows {
            self.exclusions.clear();
            self.cuts.retain(|cut| cut.is_of_confidence);
        }
        let plan = Plan {
            names: header.names.to_vec(),
            header_line: line,
            checks_constancy: is_any_table || options.id_column.is_some() || options.sample_column.is_some(),
            are_counts: options.scale == Some(Scale::Counts),
            codes: text::missing_codes(&missing, notation),
            id: self.id,
            sample: self.sample,
            annotations: self.annotations,
            descriptions: self.descriptions,
            cuts: self.cuts,
            exclusions: self.exclusions,
            value,
            proteins,
            notation,
            missing,
        };
        Ok(Source::deferred(metadata, Vec::new(), move || gather::load(&plan, rows)))
    }
}

/// Of the columns that are named as ids, or else of those of text, the first with the most different values.
fn id_among(columns: &[usize], header: &Header, rows: &[Row]) -> Option<usize> {
    let is_text = |column: usize| Content::of(cells(rows, column)) == Content::Text;
    let is_named = |column: usize| {
        let name = &header.names[column];
        (names_ids(name) || names_labels(name)) && !names_samples(name)
    };
    let finest = |is_wanted: &dyn Fn(usize) -> bool| {
        columns.iter().copied().rev().filter(|&column| is_wanted(column)).max_by_key(|&column| distinct(rows, column))
    };
    finest(&|column| is_named(column) && is_text(column)).or_else(|| finest(&is_named)).or_else(|| finest(&is_text))
}

fn cells(rows: &[Row], column: usize) -> impl Iterator<Item = &str> {
    rows.iter().map(move |row| row.cell(column))
}

fn distinct(rows: &[Row], column: usize) -> usize {
    cells(rows, column).collect::<HashSet<_>>().len()
}

/// Whether a table has a column that is named for samples, and the user has not said what its columns are.
pub(super) fn may_be_long(header: &Header) -> bool {
    let options = header.options;
    let is_unexplained =
        |name: &str| names_samples(name) && !options.annotation_columns.iter().any(|given| given == name);
    options.sample_columns.is_empty() && !options.transpose && header.family(is_unexplained).is_some()
}

/// Refuses a table in which samples' names repeat down a column, since its scores would be taken for samples.
pub(super) fn refuse_if_long(header: &Header, rows: &[Row]) -> Result<()> {
    let content = |column| Content::of(cells(rows, column));
    let repeats = |&column: &usize| content(column) == Content::Text && 2 * distinct(rows, column) <= rows.len();
    let Some(samples) = header.family(names_samples).into_iter().flatten().find(repeats) else { return Ok(()) };
    let numbers: Vec<usize> = (0..header.names.len())
        .filter(|&column| !matches!(content(column), Content::Text | Content::Nothing))
        .collect();
    let (samples, values) =
        (&header.names[samples], if let [only] = numbers[..] { &header.names[only] } else { "COL" });
    Err(Error::input(header.path, format!("names repeat down its column '{samples}', so this is a long table"))
        .remedy(format!("give --sample-column '{samples}' --value-column '{values}'")))
}
