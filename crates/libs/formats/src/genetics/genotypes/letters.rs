//! Tables whose calls are letters: HapMap, and the matrices that genotyping services send.
//!
//! A call is two alleles (`AG`, `A/G`), an IUPAC letter (`R`), or one of A, H and B. A marker's first allele is the one
//! that its `alleles` or `ref` column names first, or else the first in the alphabet. Each further allele is counted,
//! as a marker of its own.

use std::path::Path;

use bunhill_tables::{Error, Result};

use super::columns::{self, CHROMOSOME, EFFECT_ALLELE, OTHER_ALLELE, POSITION};
use super::{Calls, GenotypeOptions, Genotypes, Marker, Store};
use crate::delimited::{Delimited, Row};
use crate::{import, text};

const ALLELES: &[&str] = &["alleles"];
/// HapMap's other columns before its samples, some of which are empty or look like calls.
const HAPMAP: &[&str] = &["strand", "assembly", "center", "protLSID", "assayLSID", "panel", "panelLSID", "QCcode"];
/// Markers that go to the store at once.
const BATCH: usize = 1024;

/// Two alleles; zeros if the call is missing.
type Pair = [u8; 2];
const NO_CALL: Pair = [0; 2];

/// A dash is a deletion only at a marker that declares one.
fn pair(cell: &str, has_deletion: bool) -> Option<Pair> {
    let allele = |letter: u8| match letter.to_ascii_uppercase() {
        b'-' if has_deletion => Some(b'-'),
        b'N' | b'-' | b'.' | b'?' | b'0' => Some(0),
        letter => b"ACGTBDI+".contains(&letter).then_some(letter),
    };
    let alleles = match cell.as_bytes() {
        _ if text::is_missing(cell) => NO_CALL,
        b"R" => *b"AG",
        b"Y" => *b"CT",
        b"S" => *b"CG",
        b"W" => *b"AT",
        b"K" => *b"GT",
        b"M" => *b"AC",
        b"H" => *b"AB",
        b"0" if has_deletion => *b"+-",
        &[one] => [allele(one)?; 2],
        &[one, other] | &[one, b'/' | b'|' | b':' | b' ' | b'_', other] => [allele(one)?, allele(other)?],
        _ => return None,
    };
    Some(if alleles.contains(&0) { NO_CALL } else { alleles })
}

pub(super) struct LetterTable {
    file: Delimited,
    header: Row,
    /// The columns that hold calls.
    columns: Vec<usize>,
    first_ids: Vec<String>,
}

impl LetterTable {
    /// `None` unless most columns hold letters. What is wrong with any other file is for the matrix's reader to say.
    pub(super) fn open(path: &Path, options: &GenotypeOptions) -> Option<Self> {
        if import::is_parquet(path) {
            return None;
        }
        let mut file = import::open(path, options.matrix.worksheet.as_deref(), &|_| 1, "").ok()?;
        let (header, rows) = (file.header().ok()?, file.peek_data().ok()?);
        let describes = |column: usize| {
            let known = [CHROMOSOME, POSITION, EFFECT_ALLELE, OTHER_ALLELE, ALLELES, HAPMAP];
            let name = &header.cells[column];
            // A plate's wells are named as PLINK names alleles.
            known.iter().any(|names| columns::is_one_of(name, names)) && !options.expected.samples.contains(name)
        };
        let is_missing = |cell: &str| options.matrix.missing.iter().any(|word| word == cell);
        let calls = |column: usize| {
            let cells = rows.iter().map(move |row| row.cell(column));
            cells.map(|cell| if is_missing(cell) { Some(NO_CALL) } else { pair(cell, false) })
        };
        // A stray word leaves a column among the calls, where it is then refused by name.
        let holds_calls = |&column: &usize| 2 * calls(column).flatten().count() > rows.len();
        let holds_letters = |&&column: &&usize| calls(column).flatten().any(|call| call != NO_CALL);
        let candidates: Vec<usize> = (1..header.extent()).filter(|&column| !describes(column)).collect();
        let (first, last) = (candidates.iter().position(holds_calls)?, candidates.iter().rposition(holds_calls)?);
        let columns = candidates[first..=last].to_vec();
        let first_ids = rows.iter().map(|row| row.cell(0).to_owned()).collect();
        let is_letters = 2 * columns.iter().filter(holds_letters).count() > candidates.len() - first;
        is_letters.then_some(Self { file, header, columns, first_ids })
    }

    pub(super) fn read<S: Store>(mut self, options: &GenotypeOptions) -> Result<Genotypes<S>> {
        let path = self.file.origin.path.clone();
        if options.ploidy != 2 {
            return Err(Error::input(&path, "calls in letters are diploid").remedy("leave out --ploidy"));
        }
        let names: Vec<String> = self.columns.iter().map(|&column| self.header.cell(column).to_owned()).collect();
        if options.matrix.transpose || options.expected.has_samples_in_rows(&self.first_ids, &names) {
            let (mut samples, mut rows) = (Vec::new(), Vec::new());
            while let Some(row) = self.next_row()? {
                rows.push(self.pairs(&row, false, options)?);
                samples.push(row.cell(0).to_owned());
            }
            let mut counted = Counted::new(samples.len())?;
            for (column, name) in names.iter().enumerate() {
                counted.push(
                    Marker::named(name),
                    Vec::new(),
                    &rows.iter().map(|row| row[column]).collect::<Vec<_>>(),
                )?;
            }
            return counted.finish(&path, samples);
        }
        let place = |names: &[&str]| {
            let found = columns::find(&self.header.cells, names);
            found.filter(|column| !self.columns.contains(column)).unwrap_or(usize::MAX)
        };
        let [chromosome, position] = [CHROMOSOME, POSITION].map(place);
        let declaring = [ALLELES, OTHER_ALLELE, EFFECT_ALLELE].map(place);
        let mut counted = Counted::new(names.len())?;
        while let Some(row) = self.next_row()? {
            let site = Marker::placed(row.cell(0), row.cell(chromosome), row.cell(position));
            let site = site.map_err(|problem| self.file.origin.error_at(row.line, problem))?;
            let cells = declaring.iter().map(|&column| row.cell(column)).filter(|cell| !text::is_missing(cell));
            let declared: Vec<u8> = cells.flat_map(str::bytes).map(|letter| letter.to_ascii_uppercase()).collect();
            let pairs = self.pairs(&row, declared.contains(&b'-'), options)?;
            counted.push(site, declared, &pairs)?;
        }
        counted.finish(&path, names)
    }

    fn next_row(&mut self) -> Result<Option<Row>> {
        crate::genetics::next_data_row(&mut self.file)
    }

    fn pairs(&self, row: &Row, has_deletion: bool, options: &GenotypeOptions) -> Result<Vec<Pair>> {
        let (origin, width) = (&self.file.origin, self.header.extent());
        if row.cells.len() < width || row.extent() > width {
            return Err(origin.error_at(row.line, format!("it has {} cells, and the header {width}", row.cells.len())));
        }
        let read = |&column: &usize| match row.cell(column) {
            cell if options.matrix.missing.iter().any(|word| word == cell) => Ok(NO_CALL),
            cell => pair(cell, has_deletion).ok_or_else(|| {
                let (name, cell) = (self.header.cell(column), text::excerpt(cell));
                let problem = format!("column '{name}' has '{cell}', which is not a call such as AG, A/G or R");
                origin.error_at(row.line, problem).remedy("correct it, or name a missing call's word with --missing")
            }),
        };
        self.columns.iter().map(read).collect()
    }
}

/// Markers whose letters have been turned into copies.
struct Counted<S> {
    markers: Vec<Marker>,
    batch: Calls,
    store: S,
}

impl<S: Store> Counted<S> {
    fn new(samples: usize) -> Result<Self> {
        Ok(Self { markers: Vec::new(), batch: Calls::new(samples, 2), store: S::empty(samples, 2)? })
    }

    fn push(&mut self, site: Marker, declared: Vec<u8>, pairs: &[Pair]) -> Result<()> {
        let mut is_present = [false; 256];
        pairs.as_flattened().iter().for_each(|&letter| is_present[usize::from(letter)] = true);
        let declared = declared.into_iter().filter(|letter| b"ACGTBDI+-".contains(letter));
        let mut alleles = Vec::new();
        for letter in declared.chain((1..=u8::MAX).filter(|&letter| is_present[usize::from(letter)])) {
            if !alleles.contains(&letter) {
                alleles.push(letter);
            }
        }
        let name = |place: usize| alleles.get(place).map(|&letter| char::from(letter).to_string());
        for place in 1..alleles.len().max(2) {
            let count = |pair: &Pair| pair.iter().filter(|&letter| Some(letter) == alleles.get(place)).count() as f32;
            let copies = pairs.iter().map(|pair| if *pair == NO_CALL { f32::NAN } else { count(pair) });
            self.batch.push(&copies.collect::<Vec<_>>());
            self.markers.push(Marker { effect_allele: name(place), other_allele: name(0), ..site.clone() });
        }
        if self.batch.markers() >= BATCH {
            self.store.add(std::mem::replace(&mut self.batch, Calls::new(pairs.len(), 2)))?;
        }
        Ok(())
    }

    fn finish(mut self, path: &Path, samples: Vec<String>) -> Result<Genotypes<S>> {
        self.store.add(self.batch)?;
        Genotypes::new(path, samples, self.markers, self.store)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_call_is_read() {
        assert!(["AG", "A/G", "a|g", "A:G", "R"].iter().all(|cell| pair(cell, false) == Some(*b"AG")));
        assert!(
            ["NN", "N", "NA", "--", "-", "", "00", "./.", "AN"].iter().all(|cell| pair(cell, false) == Some(NO_CALL))
        );
        assert_eq!([pair("--", true), pair("0", true), pair("1", false)], [Some(*b"--"), Some(*b"+-"), None]);
    }
}
