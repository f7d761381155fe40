//! A cross as one table, in R/qtl's csv layout (Broman and Sen 2009) or in that layout rotated (csvr).
//!
//! The first row names the phenotypes and then the markers. The second holds each marker's
//! chromosome and an optional third its position in cM; both are empty under a phenotype. Every later row is
//! one individual.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use bunhill_tables::{Error, Frame, Result};

use super::map::{MappedMarker, is_left_out};
use super::{Cross, is_missing};
use crate::delimited::{Delimited, Origin, Row};
use crate::genetics::next_data_row;
use crate::import;
use crate::text::{self, Decimal, Notation};

const LAYOUT: &str = "a cross has a row of names, a row of chromosomes and a row of positions in cM (both empty \
    under the phenotypes, which come first), and then a row for each individual";

/// The rows of the usual layout, whichever way the file lies.
struct Rows {
    origin: Origin,
    is_rotated: bool,
    rest: Box<dyn Iterator<Item = Result<Row>>>,
}

impl Rows {
    fn open(path: &Path) -> Result<(Self, Row)> {
        let mut file = import::open(path, None, &|_| 1, "save the cross in a file of its own")?;
        let origin = file.origin.clone();
        // A rotated file starts with a phenotype, whose chromosome is empty, and names something in every row.
        let first: Vec<Row> = file.peek_data()?.into_iter().skip_while(is_title).take(2).collect();
        let is_rotated = first.iter().all(|row| !row.cell(0).is_empty())
            && first.first().is_some_and(|row| row.cell(1).is_empty() && row.filled() > 2);
        if is_rotated {
            let mut rows = rotate(file)?.into_iter();
            let header = rows.next().ok_or_else(|| origin.error("it is empty"))?;
            return Ok((Self { origin, is_rotated, rest: Box::new(rows.map(Ok)) }, header));
        }
        let header = file.header()?;
        let rest = Box::new(std::iter::from_fn(move || next_data_row(&mut file).transpose()));
        Ok((Self { origin, is_rotated, rest }, header))
    }

    fn next(&mut self) -> Result<Option<Row>> {
        self.rest.next().transpose()
    }

    fn error(&self, row: &Row, problem: String) -> Error {
        match self.is_rotated {
            true => self.origin.error(format!("column {}: {problem}", row.line)),
            false => self.origin.error_at(row.line, problem),
        }
    }

    fn notation<'a>(&self, cells: impl IntoIterator<Item = &'a String>) -> Notation {
        Notation::detect(cells.into_iter().map(String::as_str), self.origin.separator == b';').unwrap_or_default()
    }
}

fn is_title(row: &Row) -> bool {
    row.extent() <= 2
}

/// A file's columns as rows, each with its number in the place of a line's.
fn rotate(mut file: Delimited) -> Result<Vec<Row>> {
    let mut first = next_data_row(&mut file)?;
    while first.as_ref().is_some_and(is_title) {
        first = next_data_row(&mut file)?;
    }
    let Some(first) = first else { return Ok(Vec::new()) };
    let mut empty = first.clone();
    empty.cells = Vec::new();
    let mut columns = vec![empty; first.cells.len()];
    columns.iter_mut().zip(1..).for_each(|(column, number)| column.line = number);
    let mut next = Some(first);
    while let Some(row) = next {
        if row.extent() > columns.len() || row.cells.len() < columns.len() {
            let problem = format!("it has {} cells, and the first row has {}", row.cells.len(), columns.len());
            return Err(file.origin.error_at(row.line, problem));
        }
        columns.iter_mut().zip(row.cells).for_each(|(column, cell)| column.cells.push(cell));
        next = next_data_row(&mut file)?;
    }
    columns.retain(|column| column.filled() > 0);
    Ok(columns)
}

pub(super) fn read(path: &Path, codes: &[String], missing: &[String]) -> Result<Cross> {
    let (mut rows, header) = Rows::open(path)?;
    let mut seen = HashSet::new();
    if let Some(name) = header.cells.iter().find(|&name| !name.is_empty() && !seen.insert(name)) {
        return Err(rows.error(&header, format!("two columns are named '{name}'")).remedy("give each its own name"));
    }
    let no_individuals = || Error::input(path, "it has no individuals").remedy(LAYOUT);
    let (names, third) = (rows.next()?.ok_or_else(no_individuals)?, rows.next()?.ok_or_else(no_individuals)?);
    let phenotypes = names.cells.iter().take_while(|cell| text::is_missing(cell)).count();
    if phenotypes == 0 {
        return Err(rows.error(&names, "this is not a cross's row of chromosomes".into()).remedy(LAYOUT));
    }
    let is_no_call = |cell: &str| is_missing(cell) || missing.iter().any(|word| word == cell);
    let holds_calls =
        third.cells.iter().skip(phenotypes).all(|cell| is_no_call(cell) || place_of(cell, codes).is_some());
    let has_positions = (0..phenotypes).all(|column| text::is_missing(third.cell(column))) && !holds_calls;
    let mut markers = read_map(&rows, &header, &names, has_positions.then_some(&third), phenotypes)?;

    let (mut cells, mut next) = (Vec::new(), if has_positions { rows.next()? } else { Some(third) });
    while let Some(mut row) = next {
        if row.cells.len() < header.extent() || row.extent() > header.extent() {
            return Err(
                rows.error(&row, format!("it has {} cells, and the header has {}", row.cells.len(), header.extent()))
            );
        }
        for (column, marker) in
            markers.iter_mut().filter(|(_, marker)| !marker.chromosome.as_deref().is_some_and(is_left_out))
        {
            let (cell, call) = (row.cell(*column), place_of(row.cell(*column), codes));
            if call.is_none() && !is_no_call(cell) {
                return Err(unknown_code(&rows, &row, phenotypes, &marker.name, cell, codes));
            }
            marker.calls.push(call);
        }
        cells.extend(row.cells.drain(..phenotypes));
        next = rows.next()?;
    }
    if cells.is_empty() {
        return Err(no_individuals());
    }
    let (notation, mut frame) = (rows.notation(&cells), Frame::from_file(path));
    let standard = |cell: &String| match notation.decimal {
        _ if is_missing(cell) => None,
        Decimal::Comma if notation.parse(cell).is_some() => notation.standard(cell),
        _ => Some(cell.clone()),
    };
    for (column, name) in header.cells.iter().take(phenotypes).enumerate().filter(|(_, name)| !name.is_empty()) {
        frame.put_optional_text(name, cells[column..].iter().step_by(phenotypes).map(standard));
    }
    let cross = Cross { phenotypes: frame, has_positions, codes: codes.to_vec(), ..Cross::default() };
    cross.with_markers(path, markers.into_iter().map(|(_, marker)| marker).collect(), None)
}

/// Each marker, with no calls yet, and its column.
fn read_map(
    rows: &Rows,
    header: &Row,
    names: &Row,
    positions: Option<&Row>,
    first: usize,
) -> Result<Vec<(usize, MappedMarker)>> {
    let notation = rows.notation(positions.iter().flat_map(|row| &row.cells));
    let read = |column: usize| {
        let (name, chromosome) = (header.cell(column), names.cell(column));
        if chromosome.is_empty() {
            return Err(rows.error(names, format!("marker '{name}' has no chromosome")).remedy(LAYOUT));
        }
        let position = positions.map_or(Ok(0.0), |row| {
            let problem = || format!("marker '{name}' has the position '{}', which is not a number", row.cell(column));
            notation.parse(row.cell(column)).ok_or_else(|| rows.error(row, problem()).remedy(LAYOUT))
        })?;
        let chromosome = (!is_missing(chromosome)).then(|| chromosome.to_owned());
        Ok((column, MappedMarker { name: name.to_owned(), chromosome, position, calls: Vec::new() }))
    };
    (first..header.extent())
        .filter(|&column| [header, names].map(|row| row.cell(column)) != [""; 2])
        .map(read)
        .collect()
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

fn unknown_code(rows: &Rows, row: &Row, first: usize, marker: &str, call: &str, codes: &[String]) -> Error {
    let found: BTreeSet<&String> = row.cells[first..].iter().filter(|cell| !is_missing(cell)).collect();
    let found: Vec<String> = found.iter().take(8).map(|code| format!("'{}'", text::excerpt(code))).collect();
    let (call, codes, found) = (text::excerpt(call), codes.join(","), found.join(", "));
    let problem = format!(
        "marker '{marker}' has the genotype '{call}', which is not among the codes {codes}. This individual has {found}"
    );
    rows.error(row, problem).remedy(
        "correct the cell, list the file's codes with --genotypes in the order AA, AB, BB, not BB, not AA, or give a \
         missing call's code with --missing",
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
    fn separates_phenotypes_map_and_calls_in_any_layout() {
        let rotated = "weight,,,20.5,-\nsex,,,f,m\nm2,1,12.5,H,B\nm3,2,3,-,NA\nm1,1,0,A,h\nm4,1,NA,A,A\n";
        for cross in [CROSS, rotated].map(|text| open(text).unwrap()) {
            assert!(matches!(cross.phenotypes.numbers("weight").unwrap()[..], [20.5, missing] if missing.is_nan()));
            assert_eq!(cross.chromosomes[0].positions, [0.0, 12.5]);
            assert_eq!(cross.chromosomes[0].calls, [[Some(0), Some(1)], [Some(1), Some(2)]]);
            assert_eq!(cross.chromosomes[1].calls, [[None, None]]);
        }
    }

    #[test]
    fn positions_are_optional_even_if_the_first_individual_has_no_phenotypes() {
        let cross = open(&CROSS.replace(",,0,12.5,3\n20.5,f", "NA,NA")).unwrap();
        assert!(!cross.has_positions && cross.phenotypes.rows() == 2);
    }

    #[test]
    fn reads_a_european_spreadsheet_and_sets_the_x_apart() {
        let cross = open(&CROSS.replace(',', ";").replace('.', ",").replace(";1;2", ";1;chrX")).unwrap();
        assert_eq!((cross.chromosomes[0].positions[1], cross.phenotypes.numbers("weight").unwrap()[0]), (12.5, 20.5));
        assert_eq!((cross.chromosomes.len(), cross.x.unwrap().name.as_str()), (1, "chrX"));
    }

    #[test]
    fn names_what_is_wrong() {
        for (old, new, reason) in [
            (",B,", ",Q,", "line 5: marker 'm2' has the genotype 'Q'"),
            ("12.5", "12500000", "not base pairs"),
            (",,1,1,2\n,,0,12.5,3\n", "", "a row of chromosomes"),
        ] {
            assert!(open(&CROSS.replace(old, new)).unwrap_err().to_string().contains(reason), "{new}");
        }
    }
}
