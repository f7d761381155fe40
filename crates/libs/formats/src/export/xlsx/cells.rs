//! A worksheet's rows as XML. Text is stored as text, so that `SEPT2` is no date and `=1+1` no formula.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use arrow_array::Array;

use crate::export::{Column, Piece};

/// The most characters in a cell. Lists of protein ids can be longer.
const LONGEST_TEXT: usize = 32_767;

/// A cell's entry in the workbook's styles.
#[derive(Clone, Copy)]
pub(super) enum Style {
    Plain,
    Text,
    Bold,
}

/// A column's letters: A to Z, then AA and on.
pub(super) fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

/// These rows of a piece, the first of which is the worksheet's row `first`, counted from 1.
pub(super) fn rows(piece: &Piece, rows: Range<usize>, first: usize) -> String {
    const BYTES_PER_CELL: usize = 48;
    let letters: Vec<String> = (0..piece.columns.len()).map(letters).collect();
    let mut xml = String::with_capacity(rows.len() * letters.len() * BYTES_PER_CELL);
    let mut digits = zmij::Buffer::new();
    for (row, number) in rows.zip(first..) {
        let number = number.to_string();
        xml.extend(["<row r=\"", &number, "\">"]);
        for (column, letters) in piece.columns.iter().zip(&letters) {
            let place = [letters.as_str(), &number];
            match column {
                Column::Numbers(values) if values[row].is_finite() => {
                    let text = digits.format_finite(values[row]);
                    push_value(&mut xml, place, "\"><v>", text.strip_suffix(".0").unwrap_or(text));
                }
                Column::Numbers(values) if values[row].is_infinite() => {
                    push_text(&mut xml, place, Style::Plain, if values[row] > 0.0 { "Inf" } else { "-Inf" });
                }
                Column::Flags(flags) if flags.is_valid(row) => {
                    push_value(&mut xml, place, "\" t=\"b\"><v>", if flags.value(row) { "1" } else { "0" });
                }
                Column::Text(cells) if cells.is_valid(row) => push_text(&mut xml, place, Style::Text, cells.value(row)),
                _ => {}
            }
        }
        xml.push_str("</row>");
    }
    xml
}

/// A row that is all text.
pub(super) fn text_row(cells: &[&str], number: usize, style: Style) -> String {
    let number = number.to_string();
    let mut xml = format!("<row r=\"{number}\">");
    for (column, text) in cells.iter().enumerate() {
        push_text(&mut xml, [&letters(column), &number], style, text);
    }
    xml + "</row>"
}

#[inline]
fn push_value(xml: &mut String, [letters, number]: [&str; 2], opening: &str, value: &str) {
    xml.push_str("<c r=\"");
    xml.push_str(letters);
    xml.push_str(number);
    xml.push_str(opening);
    xml.push_str(value);
    xml.push_str("</v></c>");
}

fn push_text(xml: &mut String, [letters, number]: [&str; 2], style: Style, text: &str) {
    let style = ["0", "1", "2"][style as usize];
    let is_padded = text.starts_with(char::is_whitespace) || text.ends_with(char::is_whitespace);
    let opening = if is_padded { "<t xml:space=\"preserve\">" } else { "<t>" };
    xml.extend(["<c r=\"", letters, number, "\" s=\"", style, "\" t=\"inlineStr\"><is>", opening]);
    xml.extend([&*escaped(&fitting(text)), "</t></is></c>"]);
}

pub(super) fn is_too_long(text: &str) -> bool {
    text.len() > LONGEST_TEXT && text.chars().count() > LONGEST_TEXT
}

fn fitting(text: &str) -> Cow<'_, str> {
    if is_too_long(text) { text.chars().take(LONGEST_TEXT - 1).chain(['…']).collect() } else { text.into() }
}

/// Text as XML. What XML cannot hold is spelt `_xHHHH_`, and so is the start of text that already looks like that.
pub(super) fn escaped(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| (b' '..0xef).contains(&byte) && !b"&<>\"".contains(&byte);
    if text.bytes().all(is_plain) && !text.contains("_x") {
        return text.into();
    }
    let is_code = |rest: &[u8]| matches!(rest, [_, b'x', code @ .., b'_'] if code.iter().all(u8::is_ascii_hexdigit));
    let mut xml = String::with_capacity(text.len() + 16);
    for (place, letter) in text.char_indices() {
        match letter {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' => xml.push_str("&quot;"),
            '\t' | '\n' => xml.push(letter),
            '_' if text.as_bytes().get(place..place + 7).is_some_and(is_code) => xml.push_str("_x005F_"),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                let _ = write!(xml, "_x{:04X}_", u32::from(letter));
            }
            _ => xml.push(letter),
        }
    }
    xml.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_lettered_and_text_is_escaped() {
        assert_eq!([0, 25, 26, 701, 702, 16_383].map(letters), ["A", "Z", "AA", "ZZ", "AAA", "XFD"]);
        assert_eq!(escaped("<a>&\u{1}_x0041_ b_x"), "&lt;a&gt;&amp;_x0001__x005F_x0041_ b_x");
    }
}
