//! Finds a file's format in the list, and hands the file to its reader.

mod several;

use std::path::{Path, PathBuf};

use bunhill_tables::{Dataset, Error, Frame, Result};

use super::format::{Format, ReadSheet, Reader};
use super::formats::{self, FORMATS, parquet};
use super::header::Header;
use super::layout::{self, Layout};
use super::long::{self, Pivot, Rows};
use super::options::ReadOptions;
use super::per_sample::{self, Opened};
use super::sample_files::{self, SampleFile};
use super::sheet;
use super::source::Source;
use crate::delimited::{Delimited, Row};
use crate::workbook;
pub use several::files_of_sheet;

pub(super) const TABLE: &str = "table";
pub(super) const PARQUET: &str = "Parquet";
const LONG_TABLE: &str = "long table";

/// The flags that apply to a table with a column for each sample, and to one with a row for each value.
const WIDE_FLAGS: [&str; 4] = ["id-column", "sample-columns", "annotation-columns", "transpose"];
const LONG_FLAGS: [&str; 4] = ["id-column", "sample-column", "value-column", "max-q"];

/// Whether a path is read as Parquet: such a file, or a folder that no other format claims.
pub fn is_parquet(path: &Path) -> bool {
    let is_claimed = || binary_format(path).is_some() || !matches!(several::in_folder(path).as_deref(), Ok([]));
    bunhill_tables::is_parquet(path) && !(path.is_dir() && is_claimed())
}

fn binary_format(path: &Path) -> Option<&'static Format> {
    FORMATS.iter().find(|format| matches!(format.reader, Reader::Binary { recognizes, .. } if recognizes(path)))
}

/// The matrix as its format gives it.
pub(super) fn by_format(paths: &[PathBuf], options: &ReadOptions) -> Result<Source> {
    let [path] = paths else { return several::read(&several::listed(paths)?, options) };
    if options.worksheet.is_some() && !workbook::is_workbook(path) {
        return Err(Error::input(path, "this is not a workbook").remedy("leave out --worksheet"));
    }
    if let Some(Format { name, reader: Reader::Binary { read, .. } }) = binary_format(path) {
        options.allow_only(&["layer"], path, name)?;
        return Ok(read(path, options)?.named(name));
    }
    if let Some((files, sheet)) = several::of_sheet(path, options.file_column.as_deref())? {
        return Ok(several::read_named(files, options)?.with_sheet(Some(sheet)));
    }
    if path.is_dir() {
        let found = several::in_folder(path)?;
        let is_part = |file: &PathBuf| {
            bunhill_tables::is_parquet(file) || file.extension().is_some_and(|ending| ending == "parquet")
        };
        if !found.is_empty() || !sample_files::below(path).iter().any(is_part) {
            return several::read_folder(path, found, options);
        }
    }
    if bunhill_tables::is_parquet(path) {
        return of_parquet(Dataset::open(path)?, options);
    }
    let rank = &layout::rank;
    of_text(workbook::open_cells(path, options.worksheet.as_deref(), rank, "choose one with --worksheet")?, options)
}

fn of_text(mut file: Delimited, options: &ReadOptions) -> Result<Source> {
    let (path, first_cell) = (file.origin.path.clone(), file.first_cell()?);
    for Format { name, reader } in FORMATS {
        match reader {
            Reader::Preamble { recognizes, read, .. } if recognizes(&first_cell) => {
                options.allow_only(&WIDE_FLAGS, &path, name)?;
                return Ok(read(file, options)?.named(name));
            }
            Reader::OtherText { starts, remedy } if starts.iter().any(|start| first_cell.starts_with(start)) => {
                return Err(no_matrix(&path, name, remedy));
            }
            _ => {}
        }
    }
    let one_sample =
        || -> Vec<SampleFile> { sample_files::named(std::slice::from_ref(&path), &several::endings(), options) };
    // A flag that names a column says that there is a header.
    if options.id_column.is_none()
        && let Some((format, columns)) = several::headless_format(&mut file, options)?
    {
        return per_sample::read(Opened { file, columns }, one_sample(), format, options);
    }
    let mut row = file.header()?;
    let notes = file.perseus_rows()?;
    let header = Header::new(&path, &row.cells, options).with_notes(&notes);
    let table = by_header(&header)?;
    if table.is_some() {
        file.pass_units(&row)?;
    }
    match table {
        Some((name, Table::Long(pivot))) => open_long(name, pivot, &header, row.line, Rows::Text(file)),
        Some((name, Table::Wide(layout))) => open_wide(name, *layout, file, row, options),
        None => {
            if let Some((format, columns)) = several::headed_format(&header) {
                return per_sample::read(Opened { file, columns }, one_sample(), format, options);
            }
            if long::may_be_long(&header) {
                long::refuse_if_long(&header, &file.peek_data()?)?;
            }
            file.pass_descriptions(&mut row, &options.missing)?;
            open_wide(TABLE, Layout::default(), file, row, options)
        }
    }
}

fn of_parquet(dataset: Dataset, options: &ReadOptions) -> Result<Source> {
    let path = dataset.path().to_owned();
    if dataset.metadata()?.is_none() {
        let names: Vec<String> = dataset.fields().iter().map(|field| field.name().clone()).collect();
        let header = Header::new(&path, &names, options);
        match by_header(&header)? {
            Some((name, Table::Long(pivot))) => {
                let first_rows = parquet::first_rows(&dataset)?;
                return open_long(name, pivot, &header, 0, Rows::Parquet(dataset, first_rows));
            }
            Some((name, Table::Wide(layout))) if layout.known.samples.is_some() => {
                options.allow_only(&WIDE_FLAGS, &path, name)?;
                return Ok(parquet::read_program(dataset, *layout, options)?.named(name));
            }
            _ if long::may_be_long(&header) => long::refuse_if_long(&header, &parquet::first_rows(&dataset)?)?,
            _ => {}
        }
    }
    options.allow_only(&WIDE_FLAGS, &path, PARQUET)?;
    Ok(parquet::read(dataset, options)?.named(PARQUET))
}

enum Table {
    Long(Pivot),
    Wide(Box<Layout>),
}

/// The table that a header announces, if it is a program's or the user says that it is long.
fn by_header(header: &Header) -> Result<Option<(&'static str, Table)>> {
    let is_long = header.options.sample_column.is_some();
    for &Format { name, ref reader } in FORMATS {
        let table = match reader {
            Reader::Long(pivot) => pivot(header).map(Table::Long),
            Reader::Wide(layout) if !is_long => layout(header).map(|layout| Table::Wide(Box::new(layout))),
            Reader::OtherTable { columns, remedy } if !is_long && header.options.sample_columns.is_empty() => {
                if header.all_of(columns).len() == columns.len() {
                    return Err(no_matrix(header.path, name, remedy));
                }
                None
            }
            _ => None,
        };
        if let Some(table) = table {
            return Ok(Some((name, table)));
        }
    }
    let any_long = || Pivot { exclusions: formats::flag_or_tag_exclusions(header), ..Pivot::default() };
    Ok(is_long.then(|| (LONG_TABLE, Table::Long(any_long()))))
}

fn open_long(name: &'static str, pivot: Pivot, header: &Header, line: usize, rows: Rows) -> Result<Source> {
    let allowed = if name == LONG_TABLE { &LONG_FLAGS[..3] } else { &LONG_FLAGS };
    header.options.allow_only(allowed, header.path, name)?;
    Ok(pivot.open(header, line, rows)?.named(name))
}

fn open_wide(
    name: &'static str,
    layout: Layout,
    file: Delimited,
    header: Row,
    options: &ReadOptions,
) -> Result<Source> {
    if options.value_column.is_some() && name == TABLE {
        return Err(file.origin.error("--value-column is for a long table").remedy("also give --sample-column"));
    }
    options.allow_only(&WIDE_FLAGS, &file.origin.path, name)?;
    Ok(layout.open(file, header, options)?.named(name))
}

fn no_matrix(path: &Path, kind: &str, remedy: &str) -> Error {
    Error::input(path, format!("this is {kind}, and not a matrix")).remedy(remedy)
}

/// A sample sheet, with the ids in a first column `sample`. Every cell is text, or null if missing.
/// The ids come from a column named `sample` or the like, or else from the first, unless that is PLINK's family
/// or a measurement. A format that describes its samples, such as a GEO series matrix, is its own sheet.
pub fn read_sheet(path: &Path) -> Result<Frame> {
    if let Some(Format { reader: Reader::Binary { sheet, .. }, .. }) = binary_format(path) {
        return sheet(path);
    }
    if bunhill_tables::is_parquet(path) {
        return sheet::of_parquet(path);
    }
    let mut file = sheet::open(path)?;
    let Some(own) = sheet_reader(&mut file)? else { return sheet::of_text(file) };
    own(file)?.ok_or_else(|| Error::input(path, "it says nothing about its samples").remedy("give a sample sheet"))
}

/// The sheet above the values of a format that has one there, even if no values follow.
pub fn own_sheet(path: &Path) -> Result<Option<Frame>> {
    let mut file = sheet::open(path)?;
    sheet_reader(&mut file)?.map_or(Ok(None), |own| own(file))
}

fn sheet_reader(file: &mut Delimited) -> Result<Option<ReadSheet>> {
    let first_cell = file.first_cell()?;
    Ok(FORMATS.iter().find_map(|format| match format.reader {
        Reader::Preamble { recognizes, sheet, .. } if recognizes(&first_cell) => Some(sheet),
        _ => None,
    }))
}

/// The other files that are read with a matrix.
pub(crate) fn files_read_with(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        let samples = several::in_folder(path).ok().filter(|files| !files.is_empty() && binary_format(path).is_none());
        return samples.unwrap_or_else(|| sample_files::below(path));
    }
    let mut files = files_of_sheet(path, None).unwrap_or_default();
    files.extend(formats::lengths_beside(path));
    files.extend(formats::beside_cells(path));
    files
}
