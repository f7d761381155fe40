//! The small tables that people write: sample sheets, contrasts and lists of ids.

use std::collections::HashSet;
use std::path::Path;

use bunhill_tables::{Dataset, Error, Frame, Result, is_parquet, limits};

use super::content::Content;
use super::names::{SAMPLE_COLUMNS, has_sample_column};
use super::pandas;
use super::table::{self, Cells, strings};
use crate::delimited::Delimited;
use crate::text::{self, Notation, simplified};

/// Opens text, or the worksheet that looks most like a sample sheet.
pub(super) fn open(path: &Path) -> Result<Delimited> {
    table::open(path, &has_sample_column)
}

pub(super) fn of_text(file: Delimited) -> Result<Frame> {
    as_sheet(&file.origin.path.clone(), Cells::read(file, true)?)
}

pub(super) fn of_parquet(path: &Path) -> Result<Frame> {
    as_sheet(path, parquet_cells(path)?)
}

fn as_sheet(path: &Path, mut cells: Cells) -> Result<Frame> {
    if cells.columns.first().is_none_or(|(_, column)| strings(column).next().is_none()) {
        return Err(Error::input(path, "it has no rows below its header").remedy("a sheet has a row per sample"));
    }
    let find = |wanted: &str| cells.columns.iter().position(|(name, _)| simplified(name) == wanted);
    let exact = cells.columns.iter().position(|(name, _)| name == "sample");
    let content = |column: usize| Content::of(strings(&cells.columns[column].1));
    let is_distinct = |column: usize| {
        let mut seen = HashSet::new();
        strings(&cells.columns[column].1).all(|cell| !cell.is_empty() && seen.insert(cell))
    };
    // R/qtl writes its ids after the phenotypes. Elsewhere `id` and `IID` may be a patient's, or count the rows.
    let id = || match content(0) {
        _ if find("fid") == Some(0) => find("iid"),
        Content::Fractions => find("id"),
        Content::Whole if !is_distinct(0) => find("id"),
        _ => None,
    };
    let named = exact.or_else(|| SAMPLE_COLUMNS.into_iter().find_map(find)).or_else(id);
    // Bioconductor's tables keep the ids as row names, and may also number the samples.
    let row_names_win = |&column: &usize| {
        cells.columns[0].0.is_empty() && content(0) == Content::Text && content(column) != Content::Text
    };
    let (name, ids) = cells.columns.remove(named.filter(|column| !row_names_win(column)).unwrap_or(0));
    if let Some(row) = strings(&ids).position(str::is_empty) {
        return Err(Error::input(path, format!("data row {} has no sample id in column '{name}'", row + 1))
            .remedy("fill it in or remove the row"));
    }
    if simplified(&name) != "sample" && !name.is_empty() {
        tracing::info!("{}: there is no column 'sample', so the ids are taken from '{name}'", path.display());
    }
    let mut sheet = Frame::from_file(path);
    sheet.put_text("sample", strings(&ids));
    cells.columns.iter_mut().filter(|(name, _)| name == "sample").for_each(|(name, _)| *name += "_number");
    Ok(with_cells(sheet, &cells))
}

/// A small table with a header, such as a contrasts file. Every cell is text, or null if missing.
pub fn read_cells(path: &Path) -> Result<Frame> {
    let is_contrasts = |names: &[String]| names.iter().any(|name| simplified(name) == "reference");
    let cells =
        if is_parquet(path) { parquet_cells(path)? } else { Cells::read(table::open(path, &is_contrasts)?, true)? };
    Ok(with_cells(Frame::from_file(path), &cells))
}

/// Adds the columns, with their missing cells as null and their numbers written with a decimal point.
fn with_cells(mut frame: Frame, cells: &Cells) -> Frame {
    for (name, column) in &cells.columns {
        let name = if name.is_empty() { "row_names" } else { name };
        // Doses of `none`, 5 and 10 are three groups, with nothing missing.
        match cells.numbers(column).filter(|_| !strings(column).any(|cell| cell.eq_ignore_ascii_case("none"))) {
            Some(values) => {
                let standard = |(cell, value): (&str, f64)| cells.notation.standard(cell).filter(|_| !value.is_nan());
                frame.put_optional_text(name, strings(column).zip(values).map(standard))
            }
            None => frame
                .put_optional_text(name, strings(column).map(|cell| Some(cell).filter(|cell| !text::is_missing(cell)))),
        };
    }
    frame
}

fn parquet_cells(path: &Path) -> Result<Cells> {
    let dataset = Dataset::open(path)?;
    if dataset.fields().len() > limits::TEXT_COLUMNS {
        return Err(Error::input(path, format!("it has over {} columns, the limit", limits::TEXT_COLUMNS)));
    }
    let every = || dataset.read(&(0..dataset.fields().len()).collect::<Vec<_>>(), 0..dataset.rows());
    let frame = pandas::table(&dataset, "")?.map_or_else(every, Ok)?;
    let flat = frame.columns().iter().filter(|(_, column)| !column.data_type().is_nested());
    let trimmed = |name: &str| Ok::<_, Error>(strings(&frame.text(name)?).map(|cell| Some(cell.trim())).collect());
    let columns = flat.map(|(name, _)| Ok((name.trim().to_owned(), trimmed(name)?))).collect::<Result<_>>()?;
    Ok(Cells { columns, notation: Notation::default() })
}

/// A list of ids, such as control genes: one per line, or a table's first column. A header may be among them.
pub fn read_ids(path: &Path) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    if is_parquet(path) {
        let cells = parquet_cells(path)?;
        ids.extend(cells.columns.iter().take(1).flat_map(|(_, column)| strings(column).map(str::to_owned)));
    } else {
        let mut file = table::open(path, &|_| false)?;
        let rows = file.peek_data()?;
        let (first, rest) = rows.split_first().map_or((None, &[][..]), |(first, rest)| (Some(first), rest));
        // R and pandas number the rows in a column with no name.
        let is_numbered = first.zip(rest.first()).is_some_and(|(header, row)| header.filled() < row.filled())
            && Content::of(rest.iter().map(|row| row.cell(0))) == Content::RowNumbers;
        // An id may hold spaces, semicolons and bars. The first two part columns only if every line agrees.
        let is_table = !rest.is_empty() && rows.windows(2).all(|pair| pair[0].cells.len() == pair[1].cells.len());
        let separator = file.origin.separator;
        if separator == b'|' || b" ;".contains(&separator) && !is_table && !is_numbered {
            file.origin.separator = b'\t';
        }
        while let Some(row) = file.next_row()? {
            let id = row.cells.into_iter().filter(|cell| !cell.is_empty()).nth(is_numbered.into());
            ids.extend(id.filter(|id| !id.starts_with("# ")));
        }
    }
    ids.retain(|id| !id.is_empty());
    if ids.is_empty() {
        return Err(Error::input(path, "it lists no ids").remedy("give one per line"));
    }
    Ok(ids)
}
