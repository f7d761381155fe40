//! PLINK's .raw, which `--recode A` and `--export A` write: a row for each sample.
//!
//! A marker's column is named by its id and its counted allele, as `rs1_G` or, with the other, `rs1_G(/A)`.

use std::io::BufRead;
use std::path::Path;

use bunhill_tables::{Error, Result};

use super::{Calls, GenotypeOptions, Genotypes, Marker, Store, allele, at_line, plink};
use crate::text;

/// The columns before the first marker, after the family's id if there is one.
pub(super) const FIXED_COLUMNS: &str = "IID PAT MAT SEX PHENOTYPE";

pub(super) fn read<S: Store>(path: &Path, source: impl BufRead, options: &GenotypeOptions) -> Result<Genotypes<S>> {
    let unreadable = |error| Error::input(path, format!("cannot be read: {error}"));
    let mut lines = source.lines();
    let header = lines.next().transpose().map_err(unreadable)?.unwrap_or_default();
    let names: Vec<&str> = header.split_whitespace().collect();
    let first = names.iter().position(|&name| name == "PHENOTYPE").map_or(names.len(), |last| last + 1);
    // `--recode AD` adds a column of heterozygosity to each marker.
    let columns: Vec<usize> = (first..names.len()).filter(|&column| !names[column].ends_with("_HET")).collect();
    if columns.is_empty() {
        return Err(Error::input(path, "it has no markers"));
    }
    let (mut ids, mut by_sample) = (Vec::new(), Calls::new(columns.len(), options.ploidy));
    for (number, line) in (2..).zip(lines) {
        let line = line.map_err(unreadable)?;
        let cells: Vec<&str> = line.split_whitespace().collect();
        if cells.is_empty() {
            continue;
        } else if cells.len() != names.len() {
            return Err(at_line(path, number, format!("it has {} cells, and the header {}", cells.len(), names.len())));
        }
        let copies = |&column: &usize| match text::number(cells[column]) {
            Some(copies) if copies.is_nan() || (0.0..=2.0).contains(&copies) => Ok(copies as f32),
            _ => {
                let (marker, cell) = (names[column], text::excerpt(cells[column]));
                Err(at_line(path, number, format!("marker '{marker}' has '{cell}', which is not 0 to 2 copies or NA")))
            }
        };
        by_sample.push(&columns.iter().map(copies).collect::<Result<Vec<_>>>()?);
        let individual = first - FIXED_COLUMNS.split(' ').count();
        ids.push((cells[0].to_owned(), cells[individual].to_owned()));
    }
    if ids.is_empty() {
        return Err(Error::input(path, "it has no samples"));
    }
    let markers = columns.iter().map(|&column| marker(names[column])).collect();
    Genotypes::of_rows(path, plink::sample_names(path, ids), markers, &by_sample)
}

fn marker(name: &str) -> Marker {
    let (name, other) = name.strip_suffix(')').and_then(|name| name.rsplit_once("(/")).unwrap_or((name, ""));
    let (id, counted) = name.rsplit_once('_').unwrap_or((name, ""));
    Marker { effect_allele: allele(counted), other_allele: allele(other), ..Marker::named(id) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_names_its_marker_and_alleles() {
        let parts = |name| Some(marker(name)).map(|found| (found.id, found.effect_allele, found.other_allele));
        assert_eq!(parts("S1_100_G"), Some(("S1_100".into(), Some("G".into()), None)));
        assert_eq!(parts("rs1_G(/A)"), Some(("rs1".into(), Some("G".into()), Some("A".into()))));
    }
}
