//! A study with a file for each sample or slide, given as a folder, a list or a column of a sheet.

use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Frame, Result, suggestion};

use crate::delimited::Delimited;
use crate::import::format::{Format, Reader};
use crate::import::formats::FORMATS;
use crate::import::header::Header;
use crate::import::names::position;
use crate::import::options::ReadOptions;
use crate::import::per_sample::{self, Opened, Quantities, SampleFormat};
use crate::import::sample_files::{self, SampleFile};
use crate::import::sheet;
use crate::import::source::Source;
use crate::{text, workbook};

/// A sheet is small, so a larger file is not searched for a column of files.
const SHEET_BYTES: u64 = 4 << 20;
/// The cells of each of a sheet's columns that are tried as paths, as the first files may be missing.
const CELLS_TRIED: usize = 5;
const SHEET_COLUMNS: usize = 200;

pub(super) type Named = (&'static str, &'static SampleFormat);

fn sample_formats() -> impl Iterator<Item = Named> {
    FORMATS.iter().filter_map(|Format { name, reader }| match reader {
        Reader::PerSample(format) => Some((*name, format)),
        _ => None,
    })
}

/// How quantifiers' files end, best first.
pub(super) fn endings() -> Vec<&'static str> {
    sample_formats().flat_map(|(_, format)| format.endings).copied().collect()
}

pub(super) fn headless_format(file: &mut Delimited, options: &ReadOptions) -> Result<Option<(Named, Quantities)>> {
    let Some(row) = file.peek_first_data()? else { return Ok(None) };
    let first = Header::new(&file.origin.path, &row.cells[..row.extent()], options);
    let mut formats = sample_formats().filter(|(_, format)| !format.has_header);
    Ok(formats.find_map(|named| Some((named, (named.1.columns)(&first)?))))
}

pub(super) fn headed_format(header: &Header) -> Option<(Named, Quantities)> {
    sample_formats().filter(|(_, format)| format.has_header).find_map(|named| Some((named, (named.1.columns)(header)?)))
}

fn format_of(path: &Path, options: &ReadOptions) -> Result<Option<Named>> {
    let mut file = Delimited::open(path)?;
    if let Some((format, _)) = headless_format(&mut file, options)? {
        return Ok(Some(format));
    }
    Ok(headed_format(&Header::new(path, &file.header()?.cells, options)).map(|(format, _)| format))
}

fn is_sample_file(path: &Path) -> bool {
    path.is_file() && matches!(format_of(path, &ReadOptions::default()), Ok(Some(_)))
}

/// The samples' files in a folder and below it: those that a quantifier named, or else those that hold counts.
pub(super) fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let files = sample_files::below(folder);
    let ending_in =
        |ending| files.iter().filter(move |path| sample_files::stem_before(path, ending).is_some()).cloned();
    for format in FORMATS {
        if let Reader::Preamble { several: Some((ending, _)), .. } = format.reader {
            let slides: Vec<PathBuf> = ending_in(ending).filter(|path| path.parent() == Some(folder)).collect();
            if !slides.is_empty() {
                return Ok(slides);
            }
        }
    }
    let named =
        endings().into_iter().map(|ending| ending_in(ending).collect::<Vec<_>>()).find(|found| !found.is_empty());
    let found = match named {
        Some(found) => found,
        None => sample_files::with_damaged(&files, is_sample_file),
    };
    sample_files::check_none_is_missing(folder, &found)?;
    Ok(found)
}

/// Reads a folder that holds no Parquet. `found` are the files that [`in_folder`] knows.
pub(super) fn read_folder(folder: &Path, mut found: Vec<PathBuf>, options: &ReadOptions) -> Result<Source> {
    let files = sample_files::below(folder);
    if found.is_empty()
        && let Some(column) = &options.value_column
    {
        let names = |path: &Path| Delimited::open(path).and_then(|mut file| file.header()).map(|header| header.cells);
        found = sample_files::with_damaged(&files, |path| {
            path.is_file() && names(path).is_ok_and(|names| position(&names, column).is_some())
        });
    }
    let Some(first) = found.first() else {
        return Err(Error::input(
            folder,
            "this folder holds neither Parquet nor the files of a quantifier that is known",
        )
        .remedy("name a file; or for another program's file for each sample, name their values with --value-column"));
    };
    // A file that no ending marks is known only by its first row, so a damaged one would be passed over.
    if endings().iter().all(|ending| sample_files::stem_before(first, ending).is_none()) {
        let is_alike = |path: &&PathBuf| path.extension() == first.extension() && path.parent() == first.parent();
        for path in files.iter().filter(is_alike).filter(|path| !found.contains(path)) {
            tracing::warn!("{}: left out this file, which does not start as a sample's does", path.display());
        }
    }
    read(&found, options)
}

/// The files of a list, in which a folder stands for those in it.
pub(super) fn listed(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files_of = |path: &PathBuf| match in_folder(path)? {
        _ if !path.is_dir() => Ok(vec![path.clone()]),
        files if files.is_empty() => Err(sample_files::no_file_in(path)),
        files => Ok(files),
    };
    Ok(paths.iter().map(files_of).collect::<Result<Vec<_>>>()?.concat())
}

/// Reads files that are all of the first one's format.
pub(super) fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Source> {
    let first = paths.first().ok_or_else(|| Error::input(Path::new("-i"), "name a file"))?;
    let first_cell = Delimited::open(first)?.first_cell()?;
    for Format { name, reader } in FORMATS {
        if let Reader::Preamble { recognizes, several: Some((_, read)), .. } = reader
            && recognizes(&first_cell)
        {
            options.allow_only(&["id-column", "sample-columns", "annotation-columns"], first, name)?;
            return Ok(read(paths, options)?.named(name));
        }
    }
    read_named(sample_files::named(paths, &endings(), options), options)
}

pub(super) fn read_named(files: Vec<SampleFile>, options: &ReadOptions) -> Result<Source> {
    let first = &files[0].path;
    let format = format_of(first, options)?.unwrap_or(per_sample::ANY_TABLE);
    per_sample::read(Opened::of(first, format, options)?, files, format, options)
}

/// The files that a sheet names, with the sheet. Without `column`, it is the one that names a sample's file, if any.
pub(super) fn of_sheet(path: &Path, column: Option<&str>) -> Result<Option<(Vec<SampleFile>, Frame)>> {
    let found = if column.is_none() { column_of_files(path) } else { None };
    let Some(column) = column.or(found.as_deref()) else { return Ok(None) };
    let sheet =
        if bunhill_tables::is_parquet(path) { sheet::of_parquet(path)? } else { sheet::of_text(sheet::open(path)?)? };
    let names: Vec<String> = sheet.names().into_iter().map(String::from).collect();
    // The sheet's reader has renamed the column of ids, which may itself name the folders.
    let column = position(&names, column).or(found.as_ref().map(|_| 0)).ok_or_else(|| {
        Error::input(path, format!("--file-column: there is no column '{column}'")).remedy(suggestion(column, &names))
    })?;
    let (ids, cells, mut files) = (sheet.text("sample")?, sheet.text(&names[column])?, Vec::<SampleFile>::new());
    for (id, cell) in ids.iter().map(Option::unwrap_or_default).zip(&cells) {
        let refusal = |problem: String| Error::input(path, problem).remedy("correct its row, or remove it");
        let cell = cell.ok_or_else(|| refusal(format!("sample '{id}' has no file")))?;
        let named = sample_files::named_by(path, cell);
        let file = match &listed(std::slice::from_ref(&named))?[..] {
            [file] if file.exists() => SampleFile { sample: id.to_owned(), path: file.clone() },
            [_] => return Err(refusal(format!("the file of sample '{id}', {}, does not exist", named.display()))),
            _ => return Err(refusal(format!("the folder of sample '{id}', {cell}, holds several samples"))),
        };
        // A sheet may repeat a sample's row for each lane.
        if !files.contains(&file) {
            files.push(file);
        }
    }
    Ok(Some((files, sheet)))
}

fn column_of_files(path: &Path) -> Option<String> {
    let is_small = path.metadata().is_ok_and(|found| found.is_file() && found.len() <= SHEET_BYTES);
    let is_large_workbook = workbook::is_workbook(path) && path.metadata().ok()?.len() > SHEET_BYTES / 64;
    if !is_small || is_large_workbook || bunhill_tables::is_parquet(path) {
        return None;
    }
    let mut file = tracing::dispatcher::with_default(&tracing::Dispatch::none(), || sheet::open(path)).ok()?;
    let (header, rows) = (file.header().ok()?, file.peek_data().ok()?);
    let names_file = |cell: &str| {
        if text::number(cell).is_some() || !cell.contains(char::is_alphanumeric) {
            return false;
        }
        let named = sample_files::named_by(path, cell);
        let holds = |name: &&str| ["", ".gz"].iter().any(|packing| named.join([name, *packing].concat()).is_file());
        if named.is_dir() { endings().iter().any(holds) } else { is_sample_file(&named) }
    };
    // The last is taken, since the ids come first and may also be the names of folders.
    let holds_files = |&column: &usize| rows.iter().take(CELLS_TRIED).any(|row| names_file(row.cell(column)));
    (0..header.cells.len().min(SHEET_COLUMNS)).rfind(holds_files).map(|column| header.cells[column].clone())
}

/// The files that a sheet's `column` names or, without one, that its column of samples' files does.
pub fn files_of_sheet(sheet: &Path, column: Option<&str>) -> Result<Vec<PathBuf>> {
    Ok(of_sheet(sheet, column)?.into_iter().flat_map(|(files, _)| files).map(|file| file.path).collect())
}
