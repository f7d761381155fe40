//! Plans how to read the rows below a header as a matrix. Every wide format ends here.

use bunhill_tables::{Frame, Kind, Matrix, Metadata, Result, Scale};

use super::columns::{Columns, Known};
use super::content::Content;
use super::left_out;
use super::names::{has_sample_column, names_ids};
use super::options::ReadOptions;
use super::source::Source;
use super::unparsed::Unparsed;
use crate::delimited::{Delimited, Exclusion, Origin, Plan, Row};
use crate::text::{self, Notation};

/// No logarithm of a measurement is larger, and few tables of measurements have none that is.
const LARGEST_LOG: f64 = 50.0;

/// What a format says about its table.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) known: Known,
    /// The scales that the format may have, of which the first that the values bear out is recorded.
    pub(super) scales: &'static [Scale],
    /// If the rows are peptides, the annotation that names their proteins.
    pub(super) proteins: Option<usize>,
    /// The program's own spellings of a missing value.
    pub(super) missing: &'static [&'static str],
    pub(super) ragged: bool,
    pub(super) exclusions: Vec<Exclusion>,
    /// The number of rows, if the file states it.
    pub(super) rows: Option<usize>,
    pub(super) closing_note: Option<&'static str>,
    pub(super) sheet: Option<Frame>,
    /// A change to the whole matrix, which may join its columns.
    pub(super) finish: Option<fn(Matrix) -> Result<Matrix>>,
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
    if numbers == 0 { 0 } else { 1 + u8::from(numbers > count(&[Content::Text]) && !has_sample_column(&header.cells)) }
}

impl Layout {
    /// Settles the rest from the first rows below the header.
    pub(super) fn open(self, mut file: Delimited, header: Row, options: &ReadOptions) -> Result<Source> {
        let (origin, rows) = (file.origin.clone(), file.peek_data()?);
        if rows.is_empty() {
            return Err(origin.error("it has no rows below its header").remedy("a matrix has a row per feature"));
        }
        let mut missing = options.missing.clone();
        missing.extend(self.missing.iter().map(|&word| word.to_owned()));
        let (is_settled, contents) = (self.known.samples.is_some(), contents(&header, &rows, &options.missing));
        let columns = Columns::choose(&header.cells, &contents, self.known, options);
        let columns = columns.map_err(|refusal| refusal.at(&origin.path))?;
        if is_settled && columns.samples.is_empty() {
            return Err(origin
                .error_at(header.line, "it has no column of quantities for any sample")
                .remedy("export it with the quantities, or name their columns with --sample-columns"));
        }
        if !is_settled && options.id_column.is_none() && is_headless(&header, &columns) {
            let (first, value) = (text::excerpt(header.cell(columns.id.unwrap_or(0))), header.cell(columns.samples[0]));
            return Err(origin
                .error_at(header.line, format!("'{first}', '{value}', ... looks like data, not a header"))
                .remedy(format!("add a row of sample names, or give --id-column '{first}' if these are the names")));
        }
        let notation = notation(&origin, &rows, &columns.samples, options)?;
        let codes = text::missing_codes(&missing, notation);
        let cells = rows.iter().flat_map(|row| columns.samples.iter().map(|&column| row.cell(column)));
        let values = cells.filter_map(|cell| notation.parse(cell)).filter(|value| !codes.contains(value));
        let mut metadata = Metadata::new(Kind::Matrix);
        metadata.scale = self.scales.iter().copied().find(|&scale| suits(scale, values.clone()));
        let proteins = self.proteins.filter(|column| columns.annotations.contains(column));
        metadata.units.peptides_of = proteins.map(|column| header.cells[column].clone());

        let mut exclusions = self.exclusions;
        exclusions.extend(columns.id.map(left_out::summaries));
        exclusions.retain(|_| !options.keep_rows);
        let mut plan = Plan {
            names: header.cells,
            texts: columns.texts(),
            numbers: columns.samples.clone(),
            notation,
            missing,
            are_counts: metadata.scale.or(options.scale) == Some(Scale::Counts),
            ragged: self.ragged,
            closing_note: self.closing_note,
            exclusions,
        };
        // R's and pandas's unnamed first column is no error when the ids are elsewhere.
        if columns.id != Some(0) && plan.names[0].is_empty() {
            plan.names[0] = "row names".to_owned();
        }
        let text = Unparsed { file, plan, columns, metadata, rows: self.rows, keeps_sums: options.keep_rows };
        let source = Source::of_text(text, self.sheet);
        match self.finish {
            Some(finish) => source.then(finish).loaded(),
            None => Ok(source),
        }
    }
}

/// How these columns write their numbers.
pub(super) fn notation(origin: &Origin, rows: &[Row], columns: &[usize], options: &ReadOptions) -> Result<Notation> {
    if let Some(decimal) = options.decimal {
        return Ok(Notation { decimal, grouped: true });
    }
    let cells = rows.iter().flat_map(|row| columns.iter().map(|&column| row.cell(column)));
    Notation::detect(cells, origin.separator == b';').map_err(|cell| {
        let line = rows.iter().find(|row| row.cells.iter().any(|other| other == cell)).map_or(0, |row| row.line);
        let way_out = "say which mark is the decimal one with --decimal point or --decimal comma";
        origin.error_at(line, format!("'{cell}' could be a fraction or thousands")).remedy(way_out)
    })
}

/// Samples may be named by numbers, but then the column of ids has a name that says so, or none.
fn is_headless(header: &Row, columns: &Columns) -> bool {
    let id = header.cell(columns.id.unwrap_or(0));
    let is_value =
        |&column: &usize| text::number(header.cell(column)).is_some() || text::resembles_number(header.cell(column));
    let is_named = id.is_empty() || names_ids(id) || has_sample_column(&[id.to_owned()]);
    !columns.samples.is_empty() && columns.samples.iter().all(is_value) && !is_named
}

/// A program's table keeps its header when someone takes logarithms, so the values must bear the scale out.
pub(super) fn suits(scale: Scale, values: impl Iterator<Item = f64>) -> bool {
    let values: Vec<f64> = values.filter(|value| value.is_finite() && *value != 0.0).collect();
    let are_large = values.iter().any(|&value| value > LARGEST_LOG);
    match scale {
        Scale::Log2 => !are_large,
        // A negative count among large ones is an error in the file, which its reader refuses.
        Scale::Counts => are_large || values.iter().all(|&value| value > 0.0 && value.fract() == 0.0),
        _ => are_large && values.iter().all(|&value| value > 0.0),
    }
}
