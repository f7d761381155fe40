//! The files that users bring and take away, read into and written from the types of `bunhill-tables`.

mod companions;
mod delimited;
mod export;
pub mod genetics;
pub mod import;
pub mod sequences;
pub mod sets;
pub mod text;
mod workbook;
pub mod yaml;

pub use companions::companions;
pub use export::{Exporter, write_sheet};
pub use import::{ReadOptions, features, files_of_sheet, open_matrix, open_table};
