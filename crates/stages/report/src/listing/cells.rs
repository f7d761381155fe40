//! Columns as JSON, in few bytes.

use std::fmt::Write;

use bunhill_stage::Result;
use bunhill_tables::Frame;
use serde_json::json;

use crate::words::digits_shown;

const LONGEST_TEXT: usize = 200;
/// Numbers that are not whole keep at least this many significant digits.
const FEWEST_DIGITS: i32 = 4;
/// A number that lies half way to this many digits is taken to be exactly there.
const MOST_DIGITS: i32 = 15;

/// A column of numbers or text, as an array.
pub(super) fn array(frame: &Frame, name: &str) -> Result<String> {
    if !frame.column(name)?.data_type().is_numeric() {
        return Ok(texts(frame.text(name)?.iter().map(Option::unwrap_or_default)));
    }
    let mut json = String::from("[");
    for value in frame.numbers(name)? {
        push_number(&mut json, value);
        json.push(',');
    }
    Ok(json.trim_end_matches(',').to_owned() + "]")
}

pub(super) fn texts<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let short = |cell: &'a str| match cell.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => std::borrow::Cow::Owned(format!("{}…", &cell[..end])),
        None => cell.into(),
    };
    json!(cells.map(short).collect::<Vec<_>>()).to_string()
}

/// Whole numbers exactly, and others rounded. The page rounds them again to show them, so a number keeps as many
/// digits as make the two roundings one: 65.646 would otherwise become 65.65, and then 65.7.
fn push_number(json: &mut String, value: f64) {
    const EXACT_INTEGERS: f64 = 1e15;
    /// Powers of ten beyond this do not scale a number exactly enough.
    const LEAST: f64 = 1e-290;
    let size = value.abs();
    if !size.is_finite() {
        return json.push_str("null");
    } else if size < EXACT_INTEGERS && size.fract() == 0.0 {
        let _ = write!(json, "{}", value as i64);
        return;
    } else if !(LEAST..EXACT_INTEGERS).contains(&size) {
        let _ = write!(json, "{value:.3e}");
        return;
    }
    let (power, shown) = (size.log10().floor() as i32, digits_shown(size));
    let mantissa = |digits: i32| (value * 10f64.powi(digits - 1 - power)).round() as i64;
    let is_half_way = |&digits: &i32| {
        let unit = 10_i64.pow((digits - shown) as u32);
        mantissa(digits).abs() % unit == unit / 2
    };
    let digits = (FEWEST_DIGITS.max(shown + 1)..MOST_DIGITS).find(|digits| !is_half_way(digits)).unwrap_or(MOST_DIGITS);
    let _ = write!(json, "{}e{}", mantissa(digits), power + 1 - digits);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::number;

    #[test]
    fn a_held_number_is_shown_as_the_number_itself_would_be() {
        let spread = (0..200_000).map(|step| f64::from(step).sin() * 10f64.powi(step % 19 - 9));
        for value in [65.646, 65.65, 1.2496e-5, 1234.496, 0.000_999_96, 1e-310].into_iter().chain(spread) {
            let mut json = String::new();
            push_number(&mut json, value);
            let held: f64 = serde_json::from_str(&json).unwrap();
            assert!((held - value).abs() <= 5.1e-4 * value.abs(), "{value} {json}");
            // Only a number that rounds to a power of ten can change its notation.
            assert!(number(held) == number(value) || held.abs().log10().fract() == 0.0, "{value} {json}");
        }
    }
}
