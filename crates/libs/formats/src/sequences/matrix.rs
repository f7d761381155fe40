//! Square distance matrices in PHYLIP's format, for tree builders.

use std::collections::HashMap;
use std::path::Path;

use bunhill_tables::{Error, Finished, Partial, Result};
use rayon::prelude::*;

/// The rows that are formatted in parallel before they are written.
const ROWS_AT_ONCE: usize = 256;

/// Ids as tree builders can take them: whole, distinct, and with `_` for what Newick gives a meaning.
/// Names of up to ten characters are strict PHYLIP, and longer ones relaxed.
#[derive(Clone, Debug)]
pub struct Names(Vec<String>);

impl Names {
    /// The names of the sequences of the file `origin`.
    pub fn new<'a>(origin: &Path, ids: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let (mut names, mut seen) = (Vec::new(), HashMap::new());
        for id in ids {
            let name = id.replace(|letter: char| letter.is_whitespace() || "():;,[]'".contains(letter), "_");
            if let Some(other) = seen.insert(name.clone(), id) {
                let problem = format!("'{other}' and '{id}' would both be '{name}' in a PHYLIP matrix or a tree");
                return Err(Error::input(origin, problem).remedy("rename one"));
            }
            names.push(name);
        }
        Ok(Self(names))
    }

    /// The names, in the order of the ids.
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }
}

/// Writes the matrix that has this `distance` between each two different sequences.
pub fn write(path: &Path, Names(names): &Names, distance: impl Fn(usize, usize) -> f64 + Sync) -> Result<Finished> {
    let size = names.len();
    let line = |row: usize| {
        let mut line = format!("{:<10}", names[row]);
        for column in 0..size {
            // Integers are printed several times faster than floats.
            let units = if row == column { 0 } else { (distance(row, column) * 1e8).round() as u64 };
            std::fmt::Write::write_fmt(&mut line, format_args!(" {}.{:08}", units / 100_000_000, units % 100_000_000))
                .expect("a string takes any text");
        }
        line
    };
    Partial::write(path, |file| {
        writeln!(file, "{size:>5}")?;
        (0..size).step_by(ROWS_AT_ONCE).try_for_each(|first| {
            let lines: Vec<String> = (first..size.min(first + ROWS_AT_ONCE)).into_par_iter().map(line).collect();
            lines.iter().try_for_each(|line| writeln!(file, "{line}"))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_matrix_is_square_and_its_names_are_safe() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("matrix.phy");
        let names = Names::new(&path, ["a", "b (c)", "a_very_long_name"]).unwrap();
        bunhill_tables::commit([write(&path, &names, |a, b| [0.5, 1.25, 1e-7][a + b - 1]).unwrap()]).unwrap();
        let expected = "    3\n\
            a          0.00000000 0.50000000 1.25000000\n\
            b__c_      0.50000000 0.00000000 0.00000010\n\
            a_very_long_name 1.25000000 0.00000010 0.00000000\n";
        assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
        assert!(Names::new(&path, ["a b", "a_b"]).is_err());
    }
}
