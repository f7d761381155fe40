//! The results table's data. The page has room for only so much, so the strongest rows go in first.

use std::collections::HashMap;

use bunhill_design::Factor;
use bunhill_stage::Result;
use bunhill_tables::{Array, Frame, Kind, Matrix, Table};
use serde::Serialize;
use serde_json::{Value, json};

use crate::charts::Calls;
use crate::comparison::{Comparison, values};
use crate::inputs::Inputs;
use crate::samples::Samples;
use crate::words::level_names;

/// What all the tables' rows may take.
const ROW_BYTES: usize = 2_200_000;
const MOST_ROWS: usize = 30_000;
const FEWEST_ROWS: usize = 20;
/// The most values of features in samples, at about five bytes each.
const MOST_VALUES: usize = 360_000;
const LONGEST_TEXT: usize = 200;
const MOST_ANNOTATIONS: usize = 3;
const MEASURES: [&str; 8] =
    ["estimate", "se", "f", "posterior_median", "p_value", "q_value", "prob_nonzero", "abundance"];
/// The columns that hold no numbers and yet are not annotations.
const OWN_TEXT: [&str; 4] = ["feature", "contrast", "status", "called"];

/// All that the page's script is given.
#[derive(Default, Serialize)]
pub(crate) struct Listings {
    pub(crate) tables: Vec<Listing>,
    views: Vec<View>,
}

#[derive(Serialize)]
pub(crate) struct Listing {
    name: String,
    /// The rows of the file, of which `rows` may be only the first.
    total: usize,
    is_ranked: bool,
    columns: Vec<String>,
    /// Each row's cells, as a JSON array.
    #[serde(skip)]
    rows: Vec<String>,
    /// For the first rows, the feature's place among the values of each view.
    features: Vec<usize>,
}

/// The values of the listed features in one matrix, in hundredths.
#[derive(Serialize)]
struct View {
    title: &'static str,
    samples: Vec<String>,
    group: Value,
    batch: Value,
    values: Vec<Vec<Option<i64>>>,
}

impl Listings {
    pub(crate) fn of(inputs: &Inputs) -> Result<Self> {
        let is_other =
            |(kind, _): &(Kind, &Table)| !matches!(kind, Kind::Effects | Kind::Tests | Kind::Calls | Kind::Model);
        let (comparisons, mut others) = (Comparison::all(inputs), inputs.tables().filter(is_other).collect::<Vec<_>>());
        others.sort_by_key(|&(kind, _)| kind as usize);
        let share = (comparisons.len() + others.len()).max(1);
        let (bytes, most) = (ROW_BYTES / share, (MOST_ROWS / share).max(FEWEST_ROWS));
        let (mut listings, mut features) = (Self::default(), Vec::new());
        for comparison in &comparisons {
            let calls = comparison.calls()?;
            let rows = comparison.strongest(&calls, most)?;
            let frame = excerpt(comparison, &calls, &rows, inputs)?;
            let listing =
                Listing { is_ranked: true, ..Listing::new(comparison.name, comparison.rows(), &frame, bytes)? };
            let ids = frame.text("feature")?;
            let ids = ids.iter().map(|id| id.unwrap_or_default().to_owned());
            features.push(rows.into_iter().zip(ids).take(listing.rows.len()).collect());
            listings.tables.push(listing);
        }
        for (kind, table) in others {
            let frame = table.read(&table.names(), 0..table.rows().min(most))?;
            listings.tables.push(Listing::new(&kind.to_string(), table.rows(), &frame, bytes)?);
        }
        if let Some(first) = comparisons.first() {
            listings.add_views(inputs, first.rows(), &features)?;
        }
        Ok(listings)
    }

    /// Takes each comparison's best feature, then each one's second best, until the room is used.
    fn add_views(&mut self, inputs: &Inputs, rows: usize, features: &[Vec<(usize, String)>]) -> Result<()> {
        let matrices = [("Before adjusting", &inputs.matrix), ("Adjusted for batch", &inputs.adjusted)];
        let matrices: Vec<(_, &Matrix)> =
            matrices.iter().filter_map(|(title, matrix)| Some((*title, matrix.as_ref()?))).collect();
        let Some(room) = MOST_VALUES.checked_div(matrices.iter().map(|(_, matrix)| matrix.samples().len()).sum())
        else {
            return Ok(());
        };
        let (mut chosen, mut places) = (Vec::new(), HashMap::new());
        for rank in 0..features.iter().map(Vec::len).max().unwrap_or(0) {
            if chosen.len() >= room {
                break;
            }
            for (listing, feature) in
                self.tables.iter_mut().zip(features).filter_map(|(one, all)| Some((one, all.get(rank)?)))
            {
                listing.features.push(*places.entry(feature).or_insert_with(|| {
                    chosen.push(feature.clone());
                    chosen.len() - 1
                }));
            }
        }
        for (title, matrix) in matrices {
            let samples = Samples::of(inputs, matrix.samples())?;
            let describe =
                |factor: Option<&Factor>| {
                    let colours: Vec<&str> = samples.inked(factor).iter().map(|(_, ink)| ink.colour).collect();
                    json!(factor.map(
                        |f| json!({ "name": f.name, "levels": level_names(f), "codes": f.codes, "colours": colours })
                    ))
                };
            let hundredths = |row: Vec<f64>| {
                row.iter().map(|value| value.is_finite().then(|| (100.0 * value).round() as i64)).collect()
            };
            self.views.push(View {
                title,
                group: describe(samples.group.as_ref()),
                batch: describe(samples.batch.as_ref()),
                values: values(matrix, rows, &chosen)?.into_iter().map(hundredths).collect(),
                samples: samples.names.clone(),
            });
        }
        Ok(())
    }

    /// As JSON that can stand inside a script element.
    pub(crate) fn json(&self) -> String {
        let rows: Vec<String> = self.tables.iter().map(|table| format!("[{}]", table.rows.join(","))).collect();
        let described = serde_json::to_string(self).unwrap_or_default();
        format!(r#"{{"listings":{described},"rows":[{}]}}"#, rows.join(",")).replace('<', "\\u003c")
    }
}

/// The columns that a reader wants of these rows.
fn excerpt(comparison: &Comparison<'_>, calls: &Calls, rows: &[usize], inputs: &Inputs) -> Result<Frame> {
    let mut annotations: Vec<String> = comparison.symbols().into_iter().map(String::from).collect();
    if let Some(table) = inputs.effects() {
        let first = table.read(&table.names(), 0..1)?;
        let texts =
            first.columns().iter().filter(|(_, column)| !column.data_type().is_numeric()).map(|(name, _)| name.clone());
        annotations.extend(
            texts.filter(|name| !OWN_TEXT.contains(&name.as_str()) && Some(name.as_str()) != comparison.symbols()),
        );
    }
    let mut frame = Frame::default();
    for name in ["feature"].into_iter().chain(annotations.iter().take(MOST_ANNOTATIONS).map(String::as_str)) {
        frame.put_text(name, comparison.texts(name, rows)?);
    }
    if comparison.has("q_value") {
        let Calls { called, estimates } = calls;
        let call = |&row: &usize| match estimates[row] {
            _ if !called[row] => "",
            estimate if estimate > 0.0 => "up",
            estimate if estimate < 0.0 => "down",
            _ => "yes",
        };
        frame.put_text("called", rows.iter().map(call));
    }
    for name in MEASURES.into_iter().filter(|name| comparison.has(name)) {
        let values = comparison.numbers(name)?;
        if rows.iter().any(|&row| !values[row].is_nan()) {
            frame.put_numbers(name, rows.iter().map(|&row| values[row]));
        }
    }
    if comparison.has("status") {
        let statuses = comparison.texts("status", rows)?;
        if statuses.iter().any(|status| status != "ok") {
            frame.put_text("status", statuses);
        }
    }
    Ok(frame)
}

impl Listing {
    fn new(name: &str, total: usize, frame: &Frame, mut bytes: usize) -> Result<Self> {
        let mut rows = vec![String::new(); frame.rows()];
        for (name, column) in frame.columns() {
            let cells: Vec<String> = match column.data_type().is_numeric() {
                true => frame.numbers(name)?.into_iter().map(number).collect(),
                false => frame.text(name)?.iter().map(|cell| text(cell.unwrap_or_default())).collect(),
            };
            for (row, cell) in rows.iter_mut().zip(cells) {
                row.extend([if row.is_empty() { "[" } else { "," }, &cell]);
            }
        }
        let fits = |row: &String| bytes.checked_sub(row.len()).inspect(|left| bytes = *left).is_some();
        let rows = rows.into_iter().take_while(fits).map(|row| row + "]").collect();
        let columns = frame.names().into_iter().map(String::from).collect();
        Ok(Self { name: name.to_owned(), total, is_ranked: false, columns, rows, features: Vec::new() })
    }
}

/// Whole numbers exactly, and others to at least four significant digits.
fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => "null".into(),
        size if size < 1e15 && size.fract() == 0.0 => format!("{value}"),
        size @ 1e-3..1e15 => format!("{value:.*}", (3.0 - size.log10().floor()).max(1.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

fn text(cell: &str) -> String {
    let short = cell.char_indices().nth(LONGEST_TEXT).map(|(end, _)| format!("{}…", &cell[..end]));
    json!(short.as_deref().unwrap_or(cell)).to_string()
}
