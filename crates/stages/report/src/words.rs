//! Numbers and lists as a reader would write them.

use bunhill_design::Factor;

/// A whole number with its thousands marked: 22,283.
pub fn count(number: usize) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// A count with its noun, which takes an s unless there is one.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// The significant digits that [`number`] shows of a positive size.
pub(crate) fn digits_shown(size: f64) -> i32 {
    match size {
        1e-3..1e3 => 3,
        1e3..1e9 => size.log10().floor() as i32 + 1,
        _ => 2,
    }
}

/// A number to three significant digits; a dash if it is missing. The page's script has the same rule.
pub fn number(value: f64) -> String {
    /// Makes a half round up, though its nearest binary fraction may lie just below it.
    const NUDGE: f64 = 1.0 + 1e-10;
    let size = value.abs() * NUDGE;
    let text = match size {
        _ if size.is_nan() => return "–".into(),
        _ if size.is_infinite() => "∞".into(),
        0.0 => "0".into(),
        1e-3..1e3 => {
            let text = format!("{size:.*}", (2.0 - size.log10().floor()).max(0.0) as usize);
            if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
        }
        1e3..1e9 => count(value.abs().round() as usize),
        _ => format!("{size:.1e}").replace(".0e", "e").replace('-', "−"),
    };
    if value < 0.0 { format!("−{text}") } else { text }
}

/// A share as a percentage: 5%, 0.5%, 77%.
pub fn percent(share: f64) -> String {
    let value = 100.0 * share;
    let unit = 10f64.powf(value.abs().log10().floor() - 1.0);
    format!("{}%", number(if value > 0.0 && value < 99.0 { (value / unit).round() * unit } else { value }))
}

/// Names in a sentence, the first few if there are many: "a, b and c".
pub fn listed<S: AsRef<str>>(names: &[S]) -> String {
    const MOST: usize = 8;
    let mut shown: Vec<String> = names.iter().take(MOST).map(|name| name.as_ref().to_owned()).collect();
    let last = if names.len() > MOST { Some(format!("{} more", count(names.len() - MOST))) } else { shown.pop() };
    let last = last.unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// A factor's levels as labels. Bare numbers and letters get its name: "batch 2".
pub fn level_names(factor: &Factor) -> Vec<String> {
    let is_bare = factor.levels.iter().all(|level| level.chars().count() < 2 || level.parse::<f64>().is_ok());
    factor.levels.iter().map(|level| if is_bare { format!("{} {level}", factor.name) } else { level.clone() }).collect()
}

/// The first of each of a few items.
pub(crate) fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// A name for a file or an anchor: ASCII letters, digits and hyphens.
pub fn slug(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase().chars().take(100).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_in_print() {
        let shown = [0.0, 0.05, -1.2345, 120.4, 999.9, 22283.0, 3e-12, f64::NAN].map(number);
        assert_eq!(shown, ["0", "0.05", "−1.23", "120", "1000", "22,283", "3e−12", "–"]);
        assert_eq!([0.05, 0.766, 0.999].map(percent), ["5%", "77%", "99.9%"]);
        assert_eq!(listed(&["a", "b", "c"]), "a, b and c");
        assert_eq!(slug("../A vs <b>"), "a-vs-b");
    }
}
