//! Cells of text.

mod number;

pub use number::{Decimal, Notation, is_missing, number, resembles_number};

/// Whether a spreadsheet would run this text as a formula. A lone sign, such as a strand, and a number are not run.
pub fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && !text.parse().is_ok_and(f64::is_finite)
}

/// The start of a cell, short enough for a message.
pub fn excerpt(cell: &str) -> String {
    let start: String = cell.chars().take(60).map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    if cell.chars().nth(60).is_some() { start + "..." } else { start }
}

/// A column's name without letter case, spaces or punctuation, so that `Gene ID` and `gene_id` compare equal.
pub fn simplified(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
