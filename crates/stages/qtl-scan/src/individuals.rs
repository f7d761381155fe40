//! What is known of a cross's individuals, from its own phenotypes and from a sheet.

use std::collections::HashSet;
use std::path::Path;

use bunhill_design::Sheet;
use bunhill_formats::genetics::genotypes::phenotypes::{self, beside_calls, blank_missing};
use bunhill_genetics::genotyped_rows;
use bunhill_stage::{Result, join_and_warn, refuse};
use bunhill_tables::{Frame, text};

use crate::args::Args;

const ID_COLUMNS: [&str; 2] = ["id", "sample"];

pub struct Individuals {
    /// The cross's phenotypes, with the columns of `--samples` added.
    pub sheet: Sheet,
    /// The individuals that `--samples` lists, or all of them.
    pub listed: Vec<usize>,
    /// Columns in which `--samples` contradicts the cross. That matters only if they are used.
    pub disputed: Vec<String>,
}

impl Individuals {
    pub fn new(args: &Args, phenotypes: &Frame) -> Result<Self> {
        let ids = if args.samples.is_some() || args.expression.is_some() {
            ids(&args.input, phenotypes)?
        } else {
            (1..=phenotypes.rows()).map(|number| format!("individual {number}")).collect()
        };
        let mut frame = Frame::default();
        frame.put_text("sample", &ids);
        for (name, column) in phenotypes.columns().iter().filter(|(name, _)| name != "sample") {
            frame.put(name, column.clone());
        }
        let (mut listed, mut disputed) = ((0..ids.len()).collect(), Vec::new());
        let mut files = args.input.to_string_lossy().into_owned();
        if let Some(path) = &args.samples {
            let rows = genotyped_rows(path, &phenotypes::read(path)?, &ids)?;
            let join = join_and_warn(&Sheet::new(&path.to_string_lossy(), &rows)?, &ids)?;
            for name in &join.sheet.names()[1..] {
                let cells = join.sheet.cells(name)?;
                if frame.has(name) {
                    let own: Vec<_> = frame.text(name)?.iter().map(|cell| cell.map(String::from)).collect();
                    if join
                        .columns
                        .iter()
                        .zip(cells)
                        .any(|(&at, cell)| contradicts(cell.as_deref(), own[at].as_deref()))
                    {
                        disputed.push(name.clone());
                    }
                }
                let cell =
                    |individual| join.columns.binary_search(&individual).ok().and_then(|row| cells[row].as_ref());
                frame.put_optional_text(name, (0..ids.len()).map(cell));
            }
            (listed, files) = (join.columns, format!("{files} with {}", path.display()));
        }
        blank_missing(&mut frame, &beside_calls(&args.reading.missing))?;
        Ok(Self { sheet: Sheet::new(&files, &frame)?, listed, disputed })
    }
}

/// A sheet may fill in what the cross lacks, or repeat it, but not change it.
fn contradicts(in_sheet: Option<&str>, in_cross: Option<&str>) -> bool {
    let number = |cell: Option<&str>| text::number(cell?);
    match (number(in_sheet), number(in_cross)) {
        (_, Some(own)) if own.is_nan() => false,
        (Some(new), Some(own)) => (new - own).abs() > 1e-9 * own.abs(),
        _ => in_cross.is_some() && in_sheet != in_cross,
    }
}

fn ids(path: &Path, phenotypes: &Frame) -> Result<Vec<String>> {
    let Some(name) = phenotypes.names().into_iter().find(|name| ID_COLUMNS.contains(&name.to_lowercase().as_str()))
    else {
        refuse!(at = path, "individuals are matched by id, never by position", "add a phenotype column 'id'")
    };
    let (column, mut seen) = (phenotypes.text(name)?, HashSet::new());
    let check = |(row, id): (usize, Option<&str>)| match id {
        None => refuse!(at = path, format!("individual {} has no id", row + 1), "give it one"),
        Some(id) if !seen.insert(id.to_owned()) => {
            refuse!(at = path, "two individuals have the id '{id}'", "give each its own")
        }
        Some(id) => Ok(id.to_owned()),
    };
    column.iter().enumerate().map(check).collect()
}
