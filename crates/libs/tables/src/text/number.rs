//! Numbers and missing values, as people and programs write them.

/// Whether a cell is one of the usual spellings of a missing value. Words that can also be a group's
/// name (`null`, `none`, `Na`, `-`) are missing only where a number is expected: see [`number`].
pub fn is_missing(cell: &str) -> bool {
    let cell = cell.trim();
    ["", "NA", "na", "NULL"].contains(&cell)
        || ["NaN", "N/A", "#N/A", "#NA", "<NA>", "n.a."].iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

fn is_missing_number(cell: &str) -> bool {
    let spellings = ["NA", "null", "none", "missing", "-", "--", ".", "?", "\\N"];
    is_missing(cell) || spellings.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// A cell as a number, with NaN for a missing one; `None` if it is neither.
pub fn number(cell: &str) -> Option<f64> {
    Notation::default().parse(cell.trim())
}

/// Whether a cell was meant as a number, even if it is not one: `1,234.5`, `<0.01`, `(3)`, `12 mg`.
pub fn resembles_number(cell: &str) -> bool {
    let unit = cell.rsplit_once(' ').filter(|(_, unit)| unit.chars().count() <= 3);
    let figure =
        unit.map_or(cell, |(figure, _)| figure).trim_start_matches(['<', '>', '=', '~', '(', '-', '−', '+', ' ']);
    let figure = figure.trim_end_matches(['%', ')', '*', '-']);
    let figure = match figure.split_once(['e', 'E']) {
        Some((digits, exponent)) if exponent.starts_with(['-', '+']) || digits.contains(',') => digits,
        _ => figure,
    };
    figure.contains(char::is_numeric) && figure.chars().all(|c| c.is_numeric() || ".,".contains(c) || is_gap(c))
}

/// Marks that only ever separate thousands.
fn is_gap(mark: char) -> bool {
    [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'].contains(&mark)
}

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    /// `1.5`
    #[default]
    Point,
    /// `1,5`
    Comma,
}

/// How one file writes its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notation {
    /// The decimal mark.
    pub decimal: Decimal,
    /// Whether the other mark is known to separate thousands.
    pub grouped: bool,
}

impl Notation {
    /// The notation that some cells show, or else a cell such as `1,234` that could be read two ways.
    /// Semicolons between cells suggest a country that writes decimal commas.
    pub fn detect<'a>(cells: impl Iterator<Item = &'a str>, semicolons: bool) -> Result<Self, &'a str> {
        let notation = |decimal, grouped| Self { decimal, grouped };
        let (mut points, mut commas, mut grouped, mut whole) = (0_usize, 0_usize, false, false);
        let (mut doubtful_point, mut doubtful_comma) = (None, None);
        for cell in cells {
            if !cell.contains(['.', ',']) {
                whole = whole || cell.parse::<i64>().is_ok();
                continue;
            }
            let reads = |decimal, grouped| notation(decimal, grouped).parse(cell).is_some_and(f64::is_finite);
            match (reads(Decimal::Point, true), (semicolons || cell.contains(',')) && reads(Decimal::Comma, true)) {
                (true, true) if cell.contains(',') => doubtful_comma = doubtful_comma.or(Some(cell)),
                (true, true) => doubtful_point = doubtful_point.or(Some(cell)),
                (true, false) => (points, grouped) = (points + 1, grouped || cell.contains(',')),
                (false, true) => (commas, grouped) = (commas + 1, grouped || cell.contains('.')),
                (false, false) => {}
            }
        }
        match (doubtful_point, doubtful_comma) {
            _ if commas > points => Ok(notation(Decimal::Comma, grouped)),
            _ if points > 0 => Ok(notation(Decimal::Point, grouped)),
            (None, _) if semicolons => Ok(notation(Decimal::Comma, false)),
            (_, Some(cell)) => Err(cell),
            (Some(cell), None) if whole => Err(cell),
            _ => Ok(Self::default()),
        }
    }

    /// A trimmed cell as a number, with NaN for a missing one.
    pub fn parse(self, cell: &str) -> Option<f64> {
        let plain = (self.decimal == Decimal::Point).then(|| fast_float2::parse(cell).ok()).flatten();
        plain
            .or_else(|| is_missing_number(cell).then_some(f64::NAN))
            .or_else(|| fast_float2::parse(self.standard(cell)?).ok())
    }

    /// A number's text with a decimal point, a plain minus sign, and nothing between the thousands.
    pub fn standard(self, cell: &str) -> Option<String> {
        let (mark, other) = if self.decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        let (sign, digits) = cell.strip_prefix(['-', '−']).map_or(("", cell), |digits| ("-", digits));
        let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
        let mut groups = whole.split(|letter| is_gap(letter) || self.grouped && letter == other);
        let first = groups.next()?;
        let mut standard = [sign, first].concat();
        for group in groups {
            let all_digits = [first, group].iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
            if !all_digits || group.len() != 3 || !(1..=3).contains(&first.len()) || first.starts_with('0') {
                return None;
            }
            standard += group;
        }
        if standard.contains(other) {
            return None;
        }
        standard.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        Some(standard)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cells: &[&'static str], semicolons: bool) -> Result<Vec<Option<f64>>, &'static str> {
        let notation = Notation::detect(cells.iter().copied(), semicolons)?;
        Ok(cells.iter().map(|cell| notation.parse(cell)).collect())
    }

    #[test]
    fn other_cells_settle_what_a_mark_means() {
        assert_eq!(read(&["1,234", "0,5e1"], false), Ok(vec![Some(1.234), Some(5.0)]));
        assert_eq!(read(&["1,234", "2,000.5"], false), Ok(vec![Some(1234.0), Some(2000.5)]));
        assert_eq!(read(&["1.234", "−2.000,5"], true), Ok(vec![Some(1234.0), Some(-2000.5)]));
        assert_eq!(read(&["1\u{a0}234,5"], true), Ok(vec![Some(1234.5)]));
        assert_eq!(read(&["1,234", "7"], true), Ok(vec![Some(1.234), Some(7.0)]));
    }

    #[test]
    fn a_doubtful_mark_is_not_guessed() {
        assert_eq!(read(&["1,234", "7"], false), Err("1,234"));
        assert_eq!(read(&["1.234", "7"], true), Err("1.234"));
        assert_eq!(read(&["1,234", "0.5"], false), Ok(vec![None, Some(0.5)]));
        assert_eq!(number("1 2"), None);
    }

    #[test]
    fn a_word_that_may_name_a_group_is_missing_only_among_numbers() {
        for word in ["null", "None", "Na", "-"] {
            assert!(!is_missing(word) && number(word).unwrap().is_nan(), "{word}");
        }
    }
}
