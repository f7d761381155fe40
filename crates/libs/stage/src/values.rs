//! Parsers for the values of flags, for clap's `value_parser`.

fn checked(text: &str, valid: impl Fn(f64) -> bool, expected: &str) -> Result<f64, String> {
    text.parse().ok().filter(|&value: &f64| value.is_finite() && valid(value)).ok_or(format!("expected {expected}"))
}

/// A number above 0 and at most 1.
pub fn probability(text: &str) -> Result<f64, String> {
    checked(text, |value| value > 0.0 && value <= 1.0, "a number above 0 and at most 1")
}

/// A number above 0.
pub fn positive(text: &str) -> Result<f64, String> {
    checked(text, |value| value > 0.0, "a number above 0")
}

/// A number that is 0 or more.
pub fn non_negative(text: &str) -> Result<f64, String> {
    checked(text, |value| value >= 0.0, "a number that is 0 or more")
}

/// The parser of a number from `low` to `high`.
pub fn between(low: f64, high: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| checked(text, |value| (low..=high).contains(&value), &format!("a number from {low} to {high}"))
}

/// A whole number that is 1 or more.
pub fn count(text: &str) -> Result<usize, String> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number that is 1 or more".to_owned())
}
