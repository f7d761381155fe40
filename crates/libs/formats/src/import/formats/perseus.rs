//! A matrix that Perseus exported. A row `#!{Type}` below the header marks the main columns with `E`, and rows such
//! as `#!{C:group}` describe them.

use bunhill_tables::Frame;

use super::proteins;
use crate::delimited::Row;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;

pub(super) const MATRIX: Format = Format { name: "Perseus", reader: Reader::Wide(layout) };

/// A row's name, and its cells, the first of which follows the name.
fn parts(row: &Row) -> Option<(&str, Vec<&str>)> {
    let (name, first) = row.cell(0).strip_prefix("#!{")?.split_once('}')?;
    Some((name, std::iter::once(first).chain(row.cells.iter().skip(1).map(String::as_str)).collect()))
}

fn layout(header: &Header) -> Option<Layout> {
    let rows = || header.notes.iter().filter_map(parts);
    let (_, types) = rows().find(|(name, _)| *name == "Type")?;
    let of_type =
        |wanted| (0..header.names.len()).filter(|&column| types.get(column) == Some(&wanted)).collect::<Vec<_>>();
    let (samples, texts) = (of_type("E"), of_type("T"));
    let id = header.first_of(&["Majority protein IDs", "Protein IDs"]).or(texts.first().copied());
    let mut sheet = Frame::from_file(header.path);
    sheet.put_text("sample", samples.iter().map(|&column| &header.names[column]));
    for (name, cells) in rows().filter_map(|(name, cells)| Some((name.split_once(':')?.1, cells))) {
        if !sheet.has(name) {
            sheet.put_optional_text(
                name,
                samples.iter().map(|&column| cells.get(column).filter(|cell| !cell.is_empty())),
            );
        }
    }
    Some(Layout {
        known: Known::exactly(id.map_or(Ids::Unknown, Ids::Column), samples, texts),
        exclusions: proteins::exclusions(header, &[]),
        sheet: Some(sheet),
        ..Layout::default()
    })
}
