//! What is known of a matrix's columns: from its own file, and from a sheet.
//!
//! A sheet of lanes or cells often uses `sample` for what they belong to, so its ids are not found by name. They are
//! in whichever column holds most of the matrix's ids. Failing that, the sheet may have a row for each donor or
//! library, and is joined by the values that it shares with one of the file's own annotations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use arrow_array::UInt64Array;
use bunhill_cells::Cells;
use bunhill_design::{Sheet, find_name, list};
use bunhill_stage::{Result, join_by_id, refuse};
use bunhill_tables::sample_names::short_name;
use bunhill_tables::text::simplified;
use bunhill_tables::{Array, ArrayRef, Frame, StringArray, suggestion};

use super::SAMPLE;

/// The annotations of a matrix's columns. Each is read when it is asked for.
pub struct Annotations<'a> {
    origin: PathBuf,
    ids: Vec<String>,
    cells: Option<&'a Cells>,
    /// Tables, the latest of which prevails, each with its row for every column of the matrix.
    sheets: Vec<(Frame, UInt64Array)>,
}

impl<'a> Annotations<'a> {
    /// Those that a file of cells holds.
    pub fn of_cells(path: &Path, cells: &'a Cells) -> Self {
        Self { origin: path.to_owned(), ids: cells.ids(), cells: Some(cells), sheets: Vec::new() }
    }

    /// Those of a sheet that has a row for each of the matrix's columns, in order, and their ids as `sample`.
    pub fn of_sheet(path: &Path, mut sheet: Frame) -> Result<Self> {
        let ids: Vec<String> = sheet.text(SAMPLE)?.iter().map(|id| id.unwrap_or_default().to_owned()).collect();
        sheet.remove(SAMPLE);
        let rows = UInt64Array::from_iter_values(0..ids.len() as u64);
        Ok(Self { origin: path.to_owned(), ids, cells: None, sheets: vec![(sheet, rows)] })
    }

    /// Adds a user's table. One of cells may also list cells that the matrix lacks.
    pub fn add_sheet(&mut self, path: &Path, mut sheet: Frame, are_cells: bool) -> Result<()> {
        let rows = match id_column(&sheet, &self.ids, are_cells)? {
            Some(name) => {
                let listed = sheet.text(&name)?;
                sheet.remove(&name);
                if are_cells { self.rows_of_cells(path, &listed)? } else { self.rows_by_id(path, &listed)? }
            }
            None => match self.shared_column(&sheet)? {
                Some((name, own)) => rows_by_value(path, &sheet.text(&name)?, &own)?,
                None => refuse!(
                    at = path,
                    format!(
                        "none of its columns holds the matrix's ids, such as {}",
                        list(&self.ids[..self.ids.len().min(3)])
                    ),
                    "give it a column of them"
                ),
            },
        };
        self.origin = path.to_owned();
        self.sheets.push((sheet, rows));
        Ok(())
    }

    fn rows_of_cells(&self, path: &Path, listed: &StringArray) -> Result<UInt64Array> {
        let mut seen = HashSet::new();
        if let Some(id) = self.ids.iter().find(|id| !seen.insert(*id)) {
            refuse!(at = self.origin, "two cells have the id '{id}', so no sheet can tell them apart", "rename one");
        }
        rows_by_value(path, listed, &StringArray::from_iter_values(&self.ids))
    }

    /// The rows of lanes or replicates, whose ids may be respelled as in any sample sheet.
    fn rows_by_id(&self, path: &Path, listed: &StringArray) -> Result<UInt64Array> {
        const ROW: &str = "row";
        rows_by_value(path, listed, listed)?;
        let mut numbered = Frame::default();
        numbered.put_optional_text(SAMPLE, listed).put_integers(ROW, 0..listed.len() as i64);
        let join = join_by_id(&Sheet::new(&path.to_string_lossy(), &numbered)?, &self.ids)?;
        let mut rows = vec![None; self.ids.len()];
        join.columns.iter().zip(join.sheet.numbers(ROW)?).for_each(|(&column, row)| rows[column] = Some(row as u64));
        Ok(rows.into())
    }

    /// The sheet's column of distinct values that is one of these annotations, and that annotation: the one of its
    /// name, or for the sheet's first column, one that has no other values.
    fn shared_column(&self, sheet: &Frame) -> Result<Option<(String, StringArray)>> {
        let (own_names, sheet_names) = (self.names(), sheet.names());
        let namesakes = sheet_names.iter().filter_map(|&name| Some((name, own_names[find_name(name, &own_names)?])));
        let others = sheet_names.iter().take(1).flat_map(|&first| own_names.iter().map(move |&own| (first, own)));
        for (name, own_name) in namesakes.chain(others) {
            let listed = sheet.text(name)?;
            let distinct: HashSet<&str> = listed.iter().flatten().collect();
            if distinct.len() == listed.len() {
                let own = self.text(own_name)?;
                let present: HashSet<&str> = own.iter().flatten().collect();
                if !present.is_empty() && (distinct.is_subset(&present) || present.is_subset(&distinct)) {
                    return Ok(Some((name.to_owned(), own.clone())));
                }
            }
        }
        Ok(None)
    }

    /// The file that a refusal names.
    pub(super) fn origin(&self) -> &Path {
        &self.origin
    }

    pub(super) fn names(&self) -> Vec<&str> {
        let own = self.cells.iter().flat_map(|cells| cells.annotation_names()).map(String::as_str);
        let mut seen = HashSet::new();
        own.chain(self.sheets.iter().flat_map(|(sheet, _)| sheet.names())).filter(|name| seen.insert(*name)).collect()
    }

    /// An annotation's own spelling of its name.
    pub(super) fn name(&self, wanted: &str) -> Result<String> {
        let names = self.names();
        match find_name(wanted, &names) {
            Some(position) => Ok(names[position].to_owned()),
            None if names.is_empty() => {
                refuse!(at = self.origin, "nothing gives its columns a '{wanted}'", "give a sheet that does with -s")
            }
            None => refuse!(at = self.origin, "there is no column '{wanted}' to join by", suggestion(wanted, &names)),
        }
    }

    pub(super) fn column(&self, name: &str) -> Result<ArrayRef> {
        match (self.sheets.iter().rfind(|(sheet, _)| sheet.has(name)), self.cells) {
            (Some((sheet, rows)), _) => {
                Ok(arrow_select::take::take(sheet.column(name)?, rows, None).expect("the rows exist"))
            }
            (None, cells) => Ok(cells.expect("a name is a sheet's or the cells'").annotation(name)?),
        }
    }

    pub(super) fn text(&self, name: &str) -> Result<StringArray> {
        Ok(Frame::from_file(&self.origin).put(name, self.column(name)?).text(name)?)
    }
}

/// The sheet's column that holds most of these ids, if any holds one. Of equals it takes the first.
fn id_column(sheet: &Frame, ids: &[String], are_cells: bool) -> Result<Option<String>> {
    let key = |id: &str| if are_cells { id.to_owned() } else { simplified(short_name(id)) };
    let known: HashSet<String> = ids.iter().map(|id| key(id)).collect();
    let mut best = (0, None);
    for name in sheet.names() {
        let cells = sheet.text(name)?;
        let distinct: HashSet<&str> = cells.iter().flatten().collect();
        // Where cells are only numbered, a column of ages or counts would pass for some of their ids.
        let is_numbered = are_cells && distinct.iter().all(|cell| cell.parse::<u64>().is_ok());
        let found = distinct.iter().filter(|cell| known.contains(&key(cell))).count();
        let found = if is_numbered && found * 2 < ids.len() { 0 } else { found };
        if found > best.0 {
            best = (found, Some(name.to_owned()));
        }
    }
    Ok(best.1)
}

/// For each wanted value, the row that lists it.
fn rows_by_value(path: &Path, listed: &StringArray, wanted: &StringArray) -> Result<UInt64Array> {
    let mut rows = HashMap::new();
    for (value, row) in listed.iter().zip(0..) {
        if let Some(value) = value.filter(|&value| rows.insert(value, row).is_some()) {
            refuse!(at = path, "'{value}' has two rows", "keep one");
        }
    }
    Ok(wanted.iter().map(|value| rows.get(value?).copied()).collect())
}
