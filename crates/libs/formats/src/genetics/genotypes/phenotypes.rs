//! The codes that genetics programs write for a missing phenotype, such as PLINK's -9.

use std::io::BufRead;
use std::path::Path;

use bunhill_contracts::{Refusal, refusal};
use bunhill_tables::{Frame, Result};

use super::tassel;
use crate::{import, text};

const CODES: [f64; 4] = [-9.0, -99.0, -999.0, -9999.0];
/// A code this many standard deviations outside all the other values is hardly a measurement.
const FAR: f64 = 3.0;

/// Reads a sheet of phenotypes. In PLINK's own files, -9 is missing by definition, as -999 is in TASSEL's.
pub fn read(path: &Path) -> Result<Frame> {
    let lines = first_lines(path);
    let has_mark = |mark: &str| lines.iter().any(|line| line.to_lowercase().trim_start_matches('"').starts_with(mark));
    let mut sheet = if has_mark("<phenotype>") { tassel::read(path)? } else { import::read_sheet(path)? };
    if has_mark("<phenotype>") || has_mark("<trait>") {
        blank_missing(&mut sheet, &["-999".into()])?;
    } else if lines.first().is_some_and(|header| is_plink(header)) {
        let count = blank_missing(&mut sheet, &["-9".into()])?;
        if count > 0 {
            tracing::warn!("{}: {count} values of -9 are missing, as in any PLINK phenotype file", path.display());
        }
    }
    Ok(sheet)
}

/// A sheet no longer knows what its column of ids was called, and so which program wrote it.
fn first_lines(path: &Path) -> Vec<String> {
    /// Enough to pass a title and notes.
    const LINES: usize = 10;
    let file = path.is_file().then(|| text::open(path).ok()).flatten();
    let lines = file.into_iter().flat_map(|file| file.lines().map_while(|line| line.ok()));
    lines.filter(|line| !line.starts_with("##")).take(LINES).collect()
}

fn is_plink(header: &str) -> bool {
    let names: Vec<String> =
        header.split([' ', '\t', ',', ';']).filter(|name| !name.is_empty()).map(text::simplified).collect();
    names.first().is_some_and(|name| name == "fid") || names.iter().any(|name| name == "iid")
}

/// Of the words of `--missing`, those that apply to phenotypes when the genotypes are text too.
/// A small number is there for the calls, and would take real measurements with it.
pub fn beside_calls(words: &[String]) -> Vec<String> {
    let is_small = |word: &&String| text::number(word).is_some_and(|number| (-1.0..=9.0).contains(&number));
    let (small, others): (Vec<_>, Vec<_>) = words.iter().partition(is_small);
    for word in small {
        tracing::info!("--missing {word} is not applied to phenotypes; write a missing one as NA");
    }
    others.into_iter().cloned().collect()
}

/// Empties the cells that are among `words`, and counts them. The first column holds the ids, and is left alone.
pub fn blank_missing(sheet: &mut Frame, words: &[String]) -> Result<usize> {
    if words.is_empty() {
        return Ok(0);
    }
    let number = |cell: &str| text::number(cell).filter(|number| number.is_finite());
    let declared: Vec<f64> = words.iter().filter_map(|word| number(word)).collect();
    let is_declared =
        |cell: &str| words.iter().any(|word| word == cell) || number(cell).is_some_and(|at| declared.contains(&at));
    let mut count = 0;
    for name in sheet.names().into_iter().skip(1).map(String::from).collect::<Vec<_>>() {
        let column = sheet.text(&name)?;
        count += column.iter().flatten().filter(|cell| is_declared(cell)).count();
        sheet.put_optional_text(&name, column.iter().map(|cell| cell.filter(|cell| !is_declared(cell))));
    }
    Ok(count)
}

/// Why a trait cannot be used as it is: its values vary, and a code lies far outside them.
pub fn doubt(name: &str, values: &[f64]) -> Option<Refusal> {
    let others = || values.iter().copied().filter(|value| !value.is_nan() && !CODES.contains(value));
    let (least, most, count) = (others().reduce(f64::min)?, others().reduce(f64::max)?, others().count() as f64);
    let mean = others().sum::<f64>() / count;
    let sd = (others().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    let is_far = |code: &f64| least < most && f64::max(least - code, code - most) > FAR * sd;
    let code = CODES.into_iter().find(|code| values.contains(code) && is_far(code))?;
    Some(refusal!(
        "'{name}' has the value {code}, far outside its others, which looks like a code for a missing value",
        "give --missing={code} if it is, or add a constant to the trait if it is not"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_code_far_outside_varying_values_is_doubted() {
        assert!(doubt("y", &[-1.2, 0.3, -9.0, 1.1]).unwrap().to_string().contains("--missing=-9 "));
        assert!(doubt("y", &[-7.0, 4.0, -9.0, 0.0, -999.0]).unwrap().to_string().contains("--missing=-999 "));
        for values in [[0.0, 80.0, -9.0, 30.0], [-6.0, -6.0, -9.0, -9.0], [-12.3, -9.0, -9.0, -4.5], [-9.0; 4]] {
            assert_eq!(doubt("y", &values), None);
        }
    }

    #[test]
    fn minus_nine_is_missing_only_under_plinks_header() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sheet.txt");
        for (header, is_missing) in [("FID IID y", true), ("#IID x y", true), ("sample FID y", false)] {
            std::fs::write(&path, format!("{header}\na b -9\nc d -8\n").replace(' ', "\t")).unwrap();
            assert_eq!(read(&path).unwrap().text("y").unwrap().iter().next().unwrap().is_none(), is_missing);
        }
    }
}
