//! Users' files as matrices, sheets and tables. Every stage reads through here.
//!
//! A format is known by its content, and `formats` lists them all. What a file leaves in doubt is refused, with
//! the flag that settles it.

mod columns;
mod content;
pub mod features;
mod format;
mod formats;
mod header;
mod ids;
mod input;
mod layout;
mod left_out;
mod lengths;
mod long;
mod names;
mod open;
mod options;
mod pandas;
mod per_sample;
mod sample_files;
mod sheet;
mod source;
mod sums;
mod table;
#[cfg(test)]
mod tests;
mod transpose;
mod unparsed;

pub use bunhill_tables::text::Decimal;
pub use input::open_matrix;
pub(crate) use open::files_read_with;
pub use open::{files_of_sheet, is_parquet, own_sheet, read_sheet};
pub use options::{ReadOptions, Strandedness};
pub use sheet::{read_cells, read_ids};
pub use source::{Source, Written};
pub use table::open_table;

pub(crate) use crate::workbook::open_cells as open;
