//! A two-parent cross from R/qtl2's files (<https://kbroman.org/qtl2/assets/vignettes/input_files.html>).

use std::collections::{BTreeSet, HashMap, HashSet};

use bunhill_tables::{Error, Frame, Result};

use super::bundle::{Bundle, Cells};
use super::map::MappedMarker;
use super::{Cross, is_missing};
use crate::text;
use crate::yaml::Node;

/// R/qtl2's numbers for the calls of a two-parent cross.
const CALLS: [&str; 5] = ["1", "2", "3", "4", "5"];
const TWO_PARENTS: [&str; 6] = ["bc", "f2", "riself", "risib", "dh", "haploid"];

/// What the tables are read into.
struct Reader {
    bundle: Bundle,
    /// The individuals that have genotypes.
    ids: Vec<String>,
    missing: Vec<String>,
}

pub(super) fn read(mut bundle: Bundle, missing: &[String]) -> Result<Cross> {
    let path = bundle.path.clone();
    let Some(cross_type) = bundle.setting("crosstype").map(str::to_lowercase) else {
        return Err(Error::input(&path, "it has no 'crosstype', so it is not a control file of R/qtl2"));
    };
    if !TWO_PARENTS.contains(&cross_type.as_str()) {
        let error = Error::input(&path, format!("the cross type '{cross_type}' is not scanned"));
        return Err(
            error.remedy(format!("the types are {}; `bunhill associate` tests any population", TWO_PARENTS.join(", ")))
        );
    }
    let (genotypes, maps) = (bundle.tables("geno")?, bundle.tables("gmap")?);
    if genotypes.is_empty() || maps.is_empty() {
        return Err(Error::input(&path, "it must name the genotypes ('geno') and a genetic map ('gmap')"));
    }
    let mut seen = HashSet::new();
    let ids = genotypes.iter().flat_map(|table| &table.rows[1..]).map(|row| &row[0]).filter(|&id| seen.insert(id));
    let declared = bundle.control.get("na.strings").and_then(Node::texts).unwrap_or_default();
    let missing = declared.into_iter().map(String::from).chain(missing.iter().cloned()).collect();
    let mut reader = Reader { ids: ids.cloned().collect(), bundle, missing };

    let mut cross = Cross { has_positions: true, cross_type: Some(cross_type), ..Cross::default() };
    cross.phenotypes = Frame::from_file(&path);
    cross.phenotypes.put_text("id", &reader.ids);
    reader.add_columns("pheno", &mut cross.phenotypes)?;
    cross.covariates = reader.add_columns("covar", &mut cross.phenotypes)?;
    for (key, name) in [("sex", "sex"), ("cross_info", "pgm")] {
        if let Some(cells) = reader.coded_column(key, &cross.phenotypes)? {
            cross.phenotypes.put_optional_text(name, cells);
        }
    }
    let calls = reader.calls()?;
    let word = |call: u8| calls.iter().filter(|(_, known)| **known == call).map(|(word, _)| word.clone()).min();
    cross.codes = (0..=calls.values().copied().max().unwrap_or(0)).map(|call| word(call).unwrap_or_default()).collect();
    let markers = reader.markers(&genotypes, &maps, &calls)?;
    cross.with_markers(&path, markers, reader.bundle.setting("x_chr"))
}

impl Reader {
    fn present<'c>(&self, cell: &'c str) -> Option<&'c str> {
        (!is_missing(cell) && !self.missing.iter().any(|word| word == cell)).then_some(cell)
    }

    /// Each individual's row of a table, if it has one.
    fn rows<'t>(&self, table: &'t Cells) -> Result<Vec<Option<&'t [String]>>> {
        let by_id = table.by_id()?;
        Ok(self.ids.iter().map(|id| by_id.get(id.as_str()).copied()).collect())
    }

    /// Adds the columns of the tables that a key names, and returns their names.
    fn add_columns(&mut self, key: &str, frame: &mut Frame) -> Result<Vec<String>> {
        let mut added = Vec::new();
        for table in self.bundle.tables(key)? {
            let rows = self.rows(&table)?;
            let (total, found) = (table.rows.len() - 1, rows.iter().flatten().count());
            if 2 * found < total.min(self.ids.len()) {
                let error = Error::input(&table.path, format!("only {found} of its {total} ids have genotypes"));
                return Err(error.remedy("spell the ids alike in both files"));
            } else if found < total && key == "pheno" {
                tracing::warn!(
                    "{}: left out {} of {total} ids, which have no genotypes",
                    table.path.display(),
                    total - found
                );
            }
            for (column, name) in table.rows[0].iter().enumerate().skip(1) {
                if !frame.has(name) {
                    frame.put_optional_text(name, rows.iter().map(|row| self.present(&(*row)?[column])));
                    added.push(name.clone());
                }
            }
        }
        Ok(added)
    }

    /// The sexes or directions: a covariate or a file's column, through the control file's words for its codes.
    fn coded_column(&mut self, key: &str, frame: &Frame) -> Result<Option<Vec<Option<String>>>> {
        let Some(entry) = self.bundle.control.get(key).cloned() else { return Ok(None) };
        let cells: Vec<Option<String>> = if let Some(name) = entry.get("covar").and_then(Node::text) {
            frame.text(name)?.iter().map(|cell| cell.map(String::from)).collect()
        } else if let Some(name) = entry.get("file").unwrap_or(&entry).text().filter(|name| !name.is_empty()) {
            let table = self.bundle.table(name)?;
            self.rows(&table)?.iter().map(|row| self.present(&(*row)?[1]).map(String::from)).collect()
        } else {
            return Ok(None);
        };
        let decode = |cell: String| entry.get(&cell).and_then(Node::text).map_or(cell.clone(), String::from);
        Ok(Some(cells.into_iter().map(|cell| cell.map(decode)).collect()))
    }

    /// Each of the file's words for a call, with its place among the codes.
    fn calls(&self) -> Result<HashMap<String, u8>> {
        let Some(Node::Map(pairs)) = self.bundle.control.get("genotypes") else {
            let count = if self.bundle.setting("crosstype") == Some("f2") { CALLS.len() } else { 2 };
            return Ok(CALLS.into_iter().map(String::from).zip(0..).take(count).collect());
        };
        let place = |(word, number): &(String, Node)| match CALLS.iter().position(|&call| Some(call) == number.text()) {
            Some(place) => Ok((word.clone(), place as u8)),
            None => Err(Error::input(&self.bundle.path, format!("the genotype '{word}' needs a number from 1 to 5"))),
        };
        pairs.iter().map(place).collect()
    }

    fn markers(&self, genotypes: &[Cells], maps: &[Cells], calls: &HashMap<String, u8>) -> Result<Vec<MappedMarker>> {
        // Markers keep the map's order, which settles those that share a position.
        let mut places = HashMap::new();
        for (map, row) in maps.iter().flat_map(|map| map.rows[1..].iter().map(move |row| (map, row))) {
            let cell = row.get(2).map_or("none given", String::as_str);
            let Some(position) = self.present(cell).map_or(Some(f64::NAN), text::number) else {
                return Err(Error::input(
                    &map.path,
                    format!("marker '{}' has the position '{cell}', which is no number", row[0]),
                ));
            };
            places.insert(&row[0], (places.len(), self.present(&row[1]), position));
        }
        let (mut markers, mut unknown) = (Vec::new(), BTreeSet::new());
        for table in genotypes {
            let rows = self.rows(table)?;
            for (column, name) in table.rows[0].iter().enumerate().skip(1) {
                let call = |row: &Option<&[String]>| {
                    let cell = self.present(&(*row)?[column])?;
                    unknown.extend((!calls.contains_key(cell)).then(|| text::excerpt(cell)));
                    calls.get(cell).copied()
                };
                let (rank, chromosome, position) = places.get(name).copied().unwrap_or((usize::MAX, None, f64::NAN));
                let (chromosome, calls) = (chromosome.map(String::from), rows.iter().map(call).collect());
                markers.push((rank, MappedMarker { name: name.clone(), chromosome, position, calls }));
            }
        }
        if !unknown.is_empty() {
            let words = unknown.into_iter().take(8).collect::<Vec<_>>().join(", ");
            tracing::warn!(
                "calls that the control file's 'genotypes' does not list are missing, as in R/qtl2: {words}"
            );
        }
        markers.sort_by_key(|(rank, _)| *rank);
        Ok(markers.into_iter().map(|(_, marker)| marker).collect())
    }
}
