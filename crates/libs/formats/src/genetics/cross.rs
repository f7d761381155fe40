//! An experimental cross in R/qtl's csv layout (Broman and Sen 2009).
//!
//! The first row names the phenotypes and then the markers. The second holds each marker's
//! chromosome and the third its position in cM; both are empty under a phenotype. Every later row is
//! one individual.

mod control;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use bunhill_tables::{Frame, Result};
pub(super) use control::companions;

use crate::delimited::{Delimited, Row};
use crate::import;
use crate::text::{self, Decimal, Notation};

/// No genetic map has a longer chromosome, so a map that does is in base pairs.
const LONGEST_CM: f64 = 5_000.0;
const LAYOUT: &str = "a cross has a row of names, a row of chromosomes and a row of positions in cM (both empty \
    under the phenotypes, which come first), and then a row for each individual";

/// The markers of one chromosome, in order.
#[derive(Clone, Debug, Default)]
pub struct Chromosome {
    /// Its name.
    pub name: String,
    /// The markers' names.
    pub markers: Vec<String>,
    /// Their positions in cM, which never fall.
    pub positions: Vec<f64>,
    /// For each marker, each individual's call as a place in the list of codes.
    pub calls: Vec<Vec<Option<u8>>>,
}

/// A whole cross.
#[derive(Debug)]
pub struct Cross {
    /// The columns that are not markers, as text, with a row for each individual.
    pub phenotypes: Frame,
    /// The autosomes, in the order in which they first appear.
    pub chromosomes: Vec<Chromosome>,
    /// The names of the sex and mitochondrial chromosomes, whose calls mean something else and are not read.
    pub left_out: BTreeSet<String>,
}

/// A marker's column, its chromosome, and its place there.
type Slot = (usize, usize, usize);

fn is_missing(cell: &str) -> bool {
    cell == "-" || text::is_missing(cell)
}

fn is_autosome(name: &str) -> bool {
    let name = text::simplified(name);
    !["x", "y", "m", "mt"].contains(&name.trim_start_matches("chromosome").trim_start_matches("chr"))
}

fn next_row(file: &mut Delimited) -> Result<Option<Row>> {
    std::iter::from_fn(|| file.next_row().transpose()).find(|row| !matches!(row, Ok(row) if !row.is_data())).transpose()
}

impl Cross {
    /// Reads a cross, from text or a workbook, whose genotypes are written with these codes.
    /// `missing` lists further words for a missing call.
    pub fn open(path: &Path, codes: &[String], missing: &[String]) -> Result<Self> {
        let mut file = import::open(path, None, &|_| 1, "save the cross in a file of its own")?;
        let (header, origin) = (file.header()?, file.origin.clone());
        let mut seen = HashSet::new();
        if let Some(name) = header.cells.iter().find(|&name| !name.is_empty() && !seen.insert(name)) {
            return Err(origin
                .error_at(header.line, format!("two columns are named '{name}'"))
                .remedy("give each its own name"));
        }
        let mut map_row = || next_row(&mut file)?.ok_or_else(|| origin.error(LAYOUT));
        let (names, positions) = (map_row()?, map_row()?);
        let phenotypes = names.cells.iter().take_while(|cell| text::is_missing(cell)).count();
        if phenotypes == 0 || !(0..phenotypes).all(|column| text::is_missing(positions.cell(column))) {
            return Err(origin.error_at(if phenotypes == 0 { names.line } else { positions.line }, LAYOUT));
        }
        let notation = |cells: &[String]| {
            Notation::detect(cells.iter().map(String::as_str), origin.separator == b';').unwrap_or_default()
        };
        let mut cross = Self { phenotypes: Frame::from_file(path), chromosomes: Vec::new(), left_out: BTreeSet::new() };
        let slots = cross.read_map([&header, &names, &positions], phenotypes, notation(&positions.cells));
        let slots = slots.map_err(|message| origin.error(message))?;

        let mut cells = Vec::new();
        while let Some(mut row) = next_row(&mut file)? {
            if row.cells.len() < header.extent() || row.extent() > header.extent() {
                let message = format!("it has {} cells, and the header has {}", row.cells.len(), header.extent());
                return Err(origin.error_at(row.line, message));
            }
            for &(column, chromosome, marker) in &slots {
                let cell = row.cell(column);
                let call = place_of(cell, codes);
                if call.is_none() && !is_missing(cell) && !missing.iter().any(|word| word == cell) {
                    return Err(origin.error_at(row.line, unknown_code(header.cell(column), cell, codes, &row, &slots)));
                }
                cross.chromosomes[chromosome].calls[marker].push(call);
            }
            cells.extend(row.cells.drain(..phenotypes));
        }
        if cells.is_empty() {
            return Err(origin.error("it has no individuals").remedy(LAYOUT));
        }
        let notation = notation(&cells);
        for (column, name) in header.cells[..phenotypes].iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let standard = |cell: &String| match notation.decimal {
                _ if is_missing(cell) => None,
                Decimal::Comma if notation.parse(cell).is_some() => notation.standard(cell),
                _ => Some(cell.clone()),
            };
            cross.phenotypes.put_optional_text(name, cells[column..].iter().step_by(phenotypes).map(standard));
        }
        Ok(cross)
    }

    fn read_map(
        &mut self,
        [header, names, positions]: [&Row; 3],
        first: usize,
        notation: Notation,
    ) -> std::result::Result<Vec<Slot>, String> {
        let (mut slots, mut places) = (Vec::new(), HashMap::new());
        for column in first..header.extent() {
            let [marker, name, cell] = [header, names, positions].map(|row| row.cell(column));
            if [marker, name, cell] == [""; 3] {
                continue;
            }
            if is_missing(name) {
                return Err(format!("marker '{marker}' has no chromosome; {LAYOUT}"));
            }
            if !is_autosome(name) {
                self.left_out.insert(name.to_owned());
                continue;
            }
            let Some(position) = notation.parse(cell).filter(|position| position.is_finite()) else {
                return Err(format!("marker '{marker}' has the position '{cell}', which is not a number; {LAYOUT}"));
            };
            let place = *places.entry(name.to_lowercase()).or_insert_with(|| {
                self.chromosomes.push(Chromosome { name: name.to_owned(), ..Chromosome::default() });
                self.chromosomes.len() - 1
            });
            slots.push((column, place, self.chromosomes[place].markers.len()));
            self.chromosomes[place].push(marker, position)?;
        }
        if slots.is_empty() { Err(format!("it has no markers on autosomes; {LAYOUT}")) } else { Ok(slots) }
    }
}

impl Chromosome {
    fn push(&mut self, marker: &str, position: f64) -> std::result::Result<(), String> {
        if let Some((before, &last)) = self.markers.last().zip(self.positions.last()) {
            let place = || format!("marker '{marker}' is at {position} cM on chromosome {}", self.name);
            if position < last {
                return Err(format!("{}, but follows '{before}' at {last}; put the markers in map order", place()));
            }
            if position - self.positions[0] > LONGEST_CM {
                return Err(format!("{}, which no genetic map reaches; give positions in cM, not base pairs", place()));
            }
        }
        self.markers.push(marker.to_owned());
        self.positions.push(position);
        self.calls.push(Vec::new());
        Ok(())
    }
}

/// A call's place among the codes. Letter case is ignored unless it tells two codes apart, as in Aa and aa.
fn place_of(call: &str, codes: &[String]) -> Option<u8> {
    let exact = codes.iter().position(|code| code == call);
    let place = exact.or_else(|| {
        let mut alike = (0..codes.len()).filter(|&place| codes[place].eq_ignore_ascii_case(call));
        alike.next().filter(|_| alike.next().is_none())
    });
    place.map(|place| place as u8)
}

fn unknown_code(marker: &str, call: &str, codes: &[String], row: &Row, slots: &[Slot]) -> String {
    let found: BTreeSet<&str> = slots.iter().map(|slot| row.cell(slot.0)).filter(|cell| !is_missing(cell)).collect();
    let found: Vec<String> = found.iter().take(8).map(|code| format!("'{}'", text::excerpt(code))).collect();
    format!(
        "marker '{marker}' has the genotype '{}', which is not among the codes {}. This line has {}; correct the \
         cell, list the file's codes with --genotypes in the order AA, AB, BB, not BB, not AA, or give a missing \
         call's code with --missing",
        text::excerpt(call),
        codes.join(","),
        found.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const CROSS: &str = "weight,sex,m1,m2,m3\n,,1,1,2\n,,0,12.5,3\n20.5,f,A,H,-\n-,m,h,B,NA\n";

    fn open(text: &str) -> Result<Cross> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cross.csv");
        std::fs::write(&path, text).unwrap();
        Cross::open(&path, &["A", "H", "B"].map(String::from), &[])
    }

    #[test]
    fn separates_phenotypes_map_and_calls() {
        let cross = open(CROSS).unwrap();
        assert!(matches!(cross.phenotypes.numbers("weight").unwrap()[..], [20.5, missing] if missing.is_nan()));
        assert_eq!(cross.chromosomes[0].positions, [0.0, 12.5]);
        assert_eq!(cross.chromosomes[0].calls, [[Some(0), Some(1)], [Some(1), Some(2)]]);
        assert_eq!(cross.chromosomes[1].calls, [[None, None]]);
    }

    #[test]
    fn reads_a_european_spreadsheet_and_leaves_out_the_x() {
        let cross = open(&CROSS.replace(',', ";").replace('.', ",").replace(";1;2", ";1;chrX")).unwrap();
        assert_eq!((cross.chromosomes[0].positions[1], cross.phenotypes.numbers("weight").unwrap()[0]), (12.5, 20.5));
        assert_eq!((cross.chromosomes.len(), cross.left_out.len()), (1, 1));
    }

    #[test]
    fn names_what_is_wrong() {
        for (old, new, reason) in [
            (",B,", ",Q,", "line 5: marker 'm2' has the genotype 'Q'"),
            ("0,12.5", "20,12.5", "follows 'm1' at 20"),
            ("12.5", "12500000", "not base pairs"),
            (",,0,12.5,3\n", "", "a row of positions"),
        ] {
            assert!(open(&CROSS.replace(old, new)).unwrap_err().to_string().contains(reason), "{new}");
        }
    }
}
