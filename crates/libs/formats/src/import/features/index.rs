//! Finds a feature's rows in a table, whether or not either side gives the id a version.

use std::borrow::Cow;
use std::cell::OnceCell;

use bunhill_tables::StringArray;
use foldhash::HashMap;

/// The rows of each id in one column.
pub(super) struct Index<'a> {
    keys: &'a StringArray,
    exact: HashMap<&'a str, Vec<usize>>,
    /// Made when an id is first not found as it is written.
    unversioned: OnceCell<HashMap<Cow<'a, str>, Vec<usize>>>,
}

fn rows_by_key<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = Option<K>>) -> HashMap<K, Vec<usize>> {
    let mut rows = HashMap::<K, Vec<usize>>::default();
    for (row, key) in keys.enumerate().filter_map(|(row, key)| Some((row, key?))) {
        rows.entry(key).or_default().push(row);
    }
    rows
}

impl<'a> Index<'a> {
    pub(super) fn new(keys: &'a StringArray) -> Self {
        Self { keys, exact: rows_by_key(keys.iter()), unversioned: OnceCell::new() }
    }

    /// The rows of an id as it is written; or else of its accession, which GENCODE follows with `|` and more.
    pub(super) fn rows_of(&self, id: &str) -> &[usize] {
        let accession = id.split('|').next().unwrap_or(id);
        let by_stem = || {
            let stem = without_version(accession).unwrap_or(accession.into());
            let unversioned = || rows_by_key(self.keys.iter().map(|key| without_version(key?)));
            self.exact.get(&*stem).or_else(|| self.unversioned.get_or_init(unversioned).get(&*stem))
        };
        self.exact.get(id).or_else(|| self.exact.get(accession)).or_else(by_stem).map_or(&[], Vec::as_slice)
    }

    /// How many of these ids have rows, and how many do so as they are written.
    pub(super) fn count(&self, ids: &StringArray) -> (usize, usize) {
        let found = ids.iter().flatten().filter(|id| !self.rows_of(id).is_empty());
        found.fold((0, 0), |(all, exact), id| (all + 1, exact + usize::from(self.exact.contains_key(id))))
    }
}

/// An Ensembl or RefSeq accession without its version. In other ids, such as `AT1G01010.2` and `F23B12.5`, the
/// number after the point tells one transcript or gene from another.
pub fn without_version(id: &str) -> Option<Cow<'_, str>> {
    let is_refseq = matches!(id.as_bytes(), [b'N' | b'X' | b'Y' | b'W', b'A'..=b'Z', b'_', b'0'..=b'9', ..]);
    let (stem, version) = id.split_once('.').filter(|_| is_refseq || id.starts_with("ENS"))?;
    // GENCODE's copies on the Y chromosome end in `_PAR_Y`, after the version.
    match version.trim_start_matches(|letter: char| letter.is_ascii_digit()) {
        rest if rest.len() == version.len() => None,
        "" => Some(stem.into()),
        rest => Some([stem, rest].concat().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_accession_loses_its_version() {
        let keys = StringArray::from(vec!["ENST01.5", "ENST01.5_PAR_Y", "NM_7", "F23B12.5"]);
        let index = Index::new(&keys);
        let ids = ["ENST01", "ENST01.6|ENSG9.1|", "ENST01.6_PAR_Y", "NM_7.2", "F23B12.1", "F23B12"];
        assert_eq!(ids.map(|id| index.rows_of(id)), [&[0][..], &[0], &[1], &[2], &[], &[]]);
    }
}
