//! Users' files as matrices, sheets and tables. Every stage reads through here.
//!
//! A format is known by its content, never by its extension. What a file leaves in doubt is refused, with
//! the flag that settles it.

mod columns;
mod gct;
mod genepix;
mod geo;
mod layout;
mod names;
mod options;
mod parquet;
mod programs;
mod sheet;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod unparsed;

use std::path::Path;

pub use bunhill_tables::text::Decimal;
use bunhill_tables::{Dataset, Matrix, Result, Table};
pub use options::{ReadOptions, Strandedness};
use parquet::pandas_table;
pub use sheet::{read_cells, read_ids, read_sheet};
pub use source::Source;

use crate::delimited::Delimited;
use crate::workbook;

/// The formats that their first line gives away.
#[derive(PartialEq)]
enum Format {
    Geo,
    Gct,
    GenePix,
    Plain,
}

fn format_of(file: &mut Delimited) -> Result<Format> {
    Ok(match file.first_cell()?.as_str() {
        "#1.2" | "#1.3" => Format::Gct,
        "ATF" => Format::GenePix,
        first if ["!Series_", "!Sample_", "!series_matrix"].iter().any(|start| first.starts_with(start)) => Format::Geo,
        _ => Format::Plain,
    })
}

/// Opens text, or the worksheet of a workbook that `rank` marks highest.
pub(crate) fn open(
    path: &Path,
    worksheet: Option<&str>,
    rank: &dyn Fn(&mut Delimited) -> u8,
    way_out: &str,
) -> Result<Delimited> {
    if workbook::is_workbook(path) { workbook::open(path, worksheet, rank, way_out) } else { Delimited::open(path) }
}

/// Whether a path is read as Parquet: such a file, or a folder that does not hold GenePix slides.
pub fn is_parquet(path: &Path) -> bool {
    bunhill_tables::is_parquet(path) && genepix::slides_in(path).is_empty()
}

/// Opens a matrix in any known format.
pub fn open_matrix(path: &Path, options: &ReadOptions) -> Result<Matrix> {
    Source::open(&[path.to_owned()], options)?.into_matrix()
}

/// Opens a table of results: Parquet, text or a workbook.
pub fn open_table(path: &Path) -> Result<Table> {
    if !bunhill_tables::is_parquet(path) {
        return Ok(Table::in_memory(path, None, table::read_table(path)?));
    }
    let dataset = Dataset::open(path)?;
    match pandas_table(&dataset, "feature")? {
        Some(reordered) => Ok(Table::in_memory(path, dataset.metadata()?, reordered)),
        None => Table::on_disk(dataset),
    }
}
