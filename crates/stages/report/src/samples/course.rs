//! The times of a time course, and the groups that each follow a course.

use bunhill_design::{Factor, Sheet, names_a_time};

use super::categories;
use crate::modelled::Modelled;

/// Two times are two groups, and no course.
const FEWEST_TIMES: usize = 3;

#[derive(Debug)]
pub(super) struct Course {
    pub(super) column: String,
    /// Each sample's time.
    pub(super) times: Vec<f64>,
    /// The groups, if there are several.
    pub(super) series: Option<Factor>,
}

impl Course {
    /// Along the model's column of times, or else a column of the sheet that is named for time.
    pub(super) fn of(modelled: &Modelled, sheet: &Sheet, batch: Option<&str>) -> Option<Self> {
        let columns = || sheet.names().iter().skip(1).map(String::as_str).filter(|&name| Some(name) != batch);
        let in_model = modelled.time.iter().filter_map(|name| sheet.name(name).ok());
        let mut candidates = in_model.chain(columns().filter(|name| names_a_time(name)));
        let (column, times) = candidates.find_map(|name| Some((name, times(&categories(sheet, name)?)?)))?;
        let changes = |members: &Vec<usize>| members.iter().any(|&sample| times[sample] != times[members[0]]);
        let has_courses = |factor: &Factor| factor.levels.len() > 1 && factor.members().iter().all(changes);
        let factors = columns().filter(|&name| name != column).filter_map(|name| categories(sheet, name));
        // The first of the model's columns is the one that was compared. Subjects have more levels than treatments.
        let rank = |factor: &Factor| {
            let place =
                modelled.variables.iter().position(|name| sheet.name(name).is_ok_and(|name| name == factor.name));
            (place.is_none(), factor.levels.len(), place)
        };
        let series = factors.filter(has_courses).min_by_key(rank);
        Some(Self { column: column.to_owned(), times, series })
    }
}

/// Each sample's time, if every level is a number amid the same words: `6`, `6h` or `day 6`.
fn times(factor: &Factor) -> Option<Vec<f64>> {
    fn parts(level: &str) -> Option<(f64, [&str; 2])> {
        if let Ok(time) = level.parse() {
            return Some((time, ["", ""]));
        }
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (start, end) = (level.find(is_digit)?, level.rfind(is_digit)? + 1);
        Some((level[start..end].parse().ok()?, [&level[..start], &level[end..]]))
    }
    let levels: Vec<(f64, [&str; 2])> = factor.levels.iter().map(|level| parts(level)).collect::<Option<_>>()?;
    let is_one_unit = levels.iter().all(|(time, words)| time.is_finite() && *words == levels[0].1);
    (is_one_unit && levels.len() >= FEWEST_TIMES).then(|| factor.codes.iter().map(|&code| levels[code].0).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_need_one_unit() {
        let of = |cells: &[&str]| times(&Factor::new("time", cells));
        assert_eq!(of(&["24h", "0.5h", "6h", "6h"]), Some(vec![24.0, 0.5, 6.0, 6.0]));
        assert_eq!(of(&["-1", "0", "2"]), Some(vec![-1.0, 0.0, 2.0]));
        assert_eq!(
            [of(&["30min", "1h", "2h"]), of(&["0", "6"]), of(&["1.2.20", "2.2.20", "3.2.20"])],
            [None, None, None]
        );
    }
}
