//! Which rows make each gene or protein, and the rule for shared rows.
//!
//! A row may name several proteins. The rows that name the same ones form a group. A group is left out if one of its
//! proteins is also in a smaller group, since its rows would then blend that protein's signal with another's. Proteins
//! that no row tells apart therefore stay, as one group.

use std::collections::HashMap;

use bunhill_tables::StringArray;

pub(super) struct Groups {
    pub(super) names: Vec<String>,
    /// Each group's rows, in increasing order.
    pub(super) members: Vec<Vec<usize>>,
    pub(super) unassigned: usize,
    pub(super) shared: usize,
}

/// The distinct names in a cell, in order. Search engines part them by semicolons, and Affymetrix by three slashes,
/// with three dashes for none.
fn names_in(cell: &str) -> Vec<&str> {
    let parts = cell.split(';').flat_map(|part| part.split("///")).map(str::trim);
    let mut names: Vec<&str> = parts.filter(|name| !["", "NA", "---"].contains(name)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl Groups {
    pub(super) fn new(cells: &StringArray, keep_shared: bool) -> Self {
        let (mut positions, mut groups, mut unassigned) = (HashMap::new(), Vec::new(), 0);
        for (row, cell) in cells.iter().map(Option::unwrap_or_default).enumerate() {
            let names = names_in(cell);
            if names.is_empty() {
                unassigned += 1;
                continue;
            }
            let position = *positions.entry(names).or_insert_with_key(|names| {
                groups.push((if let [only] = names[..] { only } else { cell.trim() }, names.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[position].2.push(row);
        }
        let mut smallest = HashMap::<&str, usize>::new();
        for (_, names, _) in &groups {
            for name in names {
                smallest.entry(name).and_modify(|size| *size = names.len().min(*size)).or_insert(names.len());
            }
        }
        let mut kept = Self { names: Vec::new(), members: Vec::new(), unassigned, shared: 0 };
        for (label, names, rows) in groups {
            if keep_shared || names.iter().all(|name| smallest[name] == names.len()) {
                kept.names.push(label.to_owned());
                kept.members.push(rows);
            } else {
                kept.shared += rows.len();
            }
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_rows_stay_only_where_nothing_tells_their_proteins_apart() {
        let cells = StringArray::from(vec!["A", "A;B", "D;C", "C; D", "---", "A;", "C /// D /// E"]);
        let groups = Groups::new(&cells, false);
        assert_eq!(groups.names, ["A", "D;C"]);
        assert_eq!(groups.members, [[0, 5], [2, 3]]);
        assert_eq!((groups.shared, groups.unassigned), (2, 1));
        assert_eq!(Groups::new(&cells, true).names.len(), 4);
    }
}
