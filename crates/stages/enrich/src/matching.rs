//! Which features a collection's members are.
//!
//! The members are matched to the ids, or to whichever annotation holds most of them. Letter case counts, since it is
//! all that tells a mouse's symbols from a human's. Of several features for one gene, one stands for it.

use std::borrow::Cow;
use std::collections::HashSet;

use bunhill_contracts::columns::{FEATURE, STRATUM};
use bunhill_contracts::records::enrich::MatchedCollection;
use bunhill_design::{find_name, list};
use bunhill_formats::features::without_version;
use bunhill_formats::sets::Collection;
use bunhill_stage::{Refusal, Result, refuse};
use bunhill_tables::{Frame, StringArray, suggestion};
use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use crate::options::SetOptions;

/// Less than this share of the members, and of the features, is overlap by chance: `C3` and `F5` are symbols in both
/// mice and people.
const LEAST_OVERLAP: f64 = 0.1;

/// A collection, and the names that each feature has in its terms.
pub(crate) struct Matched<'a> {
    pub(crate) collection: &'a Collection,
    column: String,
    /// Each feature's row with each of its names, as numbers.
    labels: Vec<(u32, u32)>,
    names: usize,
    /// The number of each member's name, if a feature has it.
    name_of_member: Vec<Option<u32>>,
}

/// The features that count, and the sets of them whose size can be tested.
#[derive(PartialEq)]
pub(crate) struct Genes {
    /// For each feature, whether it was measured and no other stands for its gene.
    pub(crate) counted: Vec<bool>,
    pub(crate) sets: Vec<Members>,
}

/// A set's features.
#[derive(PartialEq)]
pub(crate) struct Members {
    /// The set's position in its collection.
    pub(crate) set: usize,
    /// In increasing order.
    pub(crate) rows: Vec<u32>,
    /// The collection's member that each is.
    pub(crate) members: Vec<u32>,
}

/// An id as it is compared: without an accession's version, or the `.0` of a whole number that was saved as a float.
fn key(id: &str, ignore_case: bool) -> Cow<'_, str> {
    let whole = id.strip_suffix(".0").filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    let id = without_version(id).unwrap_or(whole.unwrap_or(id).into());
    if ignore_case { id.to_uppercase().into() } else { id }
}

/// The names in a cell: several for a protein group, or for an id such as `sp|P04637|P53_HUMAN`.
fn names_in(cell: &str) -> impl Iterator<Item = &str> {
    let is_list = cell.bytes().any(|byte| b";|/".contains(&byte));
    let parts = is_list.then(|| cell.split([';', '|']).flat_map(|part| part.split("///")));
    let names = parts.into_iter().flatten().chain([cell]).map(str::trim);
    names.filter(|name| !["", "NA", "---"].contains(name))
}

/// Whether a column may hold ids. Lengths and positions would pass for Entrez ids, so numbers need a name that says so.
fn may_hold_ids(name: &str, cells: &StringArray) -> bool {
    let lower = name.to_lowercase();
    let is_named_so = name == FEATURE || lower.contains("entrez") || lower.ends_with("id") || lower.ends_with("gene");
    name != STRATUM && (is_named_so || cells.iter().flatten().any(|cell| cell.parse::<f64>().is_err()))
}

impl<'a> Matched<'a> {
    /// Refuses a collection of another species or kind of id, and one with no set of a testable size.
    pub(crate) fn new(features: &Frame, collection: &'a Collection, options: &SetOptions) -> Result<Self> {
        let mut columns = Vec::new();
        let names = features.names();
        match &options.set_ids {
            Some(wanted) => match find_name(wanted, &names) {
                Some(position) => columns.push((names[position], features.text(names[position])?)),
                None => refuse!("--set-ids: there is no annotation '{wanted}'", suggestion(wanted, &names)),
            },
            None => {
                columns = names.iter().map(|&name| Ok((name, features.text(name)?))).collect::<Result<_>>()?;
                columns.retain(|(name, cells)| may_hold_ids(name, cells));
            }
        }
        let best = |ignore_case| {
            let each = columns.par_iter().map(|(name, cells)| Self::to(name, cells, collection, ignore_case));
            each.min_by_key(|matched| std::cmp::Reverse(matched.count())).expect("features have ids")
        };
        let matched = best(options.ignore_case);
        let is_chance = (matched.count() as f64) < LEAST_OVERLAP * matched.names.min(collection.members.len()) as f64;
        let sizes = matched.sizes();
        let is_testable = sizes.iter().any(|size| (options.min_size..=options.max_size).contains(size));
        if matched.count() == 0 || is_chance && !(is_testable && options.set_ids.is_some()) {
            return Err(matched.mismatch(&columns, best(true).count()).into());
        }
        if !is_testable {
            let (largest, size) = sizes.iter().enumerate().max_by_key(|(_, size)| **size).expect("there are sets");
            let (set, SetOptions { min_size, max_size, .. }) = (&collection.sets[largest], options);
            let problem = format!(
                "no set has from {min_size} to {max_size} members among the features; the largest, '{}', has {size}",
                set.name
            );
            let refusal = Refusal::new(problem).at_line(&collection.path, set.line);
            return Err(refusal.remedy("change --min-size or --max-size").into());
        }
        Ok(matched)
    }

    fn to(column: &str, cells: &StringArray, collection: &'a Collection, ignore_case: bool) -> Self {
        let (mut numbers, mut labels) = (HashMap::with_capacity(cells.iter().len()), Vec::new());
        for (cell, row) in cells.iter().zip(0..) {
            for name in names_in(cell.unwrap_or_default()) {
                let next = numbers.len() as u32;
                labels.push((row, *numbers.entry(key(name, ignore_case)).or_insert(next)));
            }
        }
        let name_of_member = collection.members.iter().map(|id| numbers.get(&key(id, ignore_case)).copied()).collect();
        Self { collection, column: column.to_owned(), labels, names: numbers.len(), name_of_member }
    }

    fn count(&self) -> usize {
        self.name_of_member.iter().flatten().count()
    }

    /// Each set's number of distinct members that name a feature.
    fn sizes(&self) -> Vec<usize> {
        let mut last_set = vec![usize::MAX; self.names];
        let size = |(position, set): (usize, &bunhill_formats::sets::Set)| {
            let names = set.members.iter().filter_map(|&member| self.name_of_member[member as usize]);
            names.filter(|&name| std::mem::replace(&mut last_set[name as usize], position) != position).count()
        };
        self.collection.sets.iter().enumerate().map(size).collect()
    }

    fn mismatch(&self, columns: &[(&str, StringArray)], in_any_case: usize) -> Refusal {
        const EXAMPLES: usize = 3;
        let members = &self.collection.members;
        let unmatched = members.iter().zip(&self.name_of_member).filter(|(_, name)| name.is_none());
        let theirs: Vec<&String> = unmatched.map(|(id, _)| id).take(EXAMPLES).collect();
        let examples = |(name, cells): &(&str, StringArray)| {
            let mut seen = HashSet::new();
            let distinct: Vec<&str> = cells.iter().flatten().filter(|cell| seen.insert(*cell)).take(EXAMPLES).collect();
            format!("\n  '{name}' has {}", list(&distinct))
        };
        let ours: String = columns.iter().take(2 * EXAMPLES).map(examples).collect();
        let remedy = if in_any_case > 2 * self.count() {
            "they match in another letter case, as one species' symbols do another's. Use this species' collection, \
             or --ignore-case"
        } else {
            "use a collection for this species and kind of id, or add that kind of id with --features"
        };
        let problem =
            format!("only {} of its {} ids, such as {}, name a feature", self.count(), members.len(), list(&theirs));
        Refusal::new(problem).at(&self.collection.path).remedy(format!("{remedy}. Among the features:{ours}"))
    }

    /// Says which column matched, and how well.
    pub(crate) fn describe(&self, options: &SetOptions) -> MatchedCollection {
        let Collection { name, members, sets, .. } = self.collection;
        let (matched, members, sets, column) = (self.count(), members.len(), sets.len(), self.column.clone());
        let (least, most) = (options.min_size, options.max_size);
        let testable = self.sizes().iter().filter(|size| (least..=most).contains(size)).count();
        tracing::info!(
            "{name}: {matched} of its {members} ids match '{column}'; {testable} of its {sets} sets have from {least} to {most} of them"
        );
        MatchedCollection { name: name.clone(), column, members, matched, sets, testable }
    }

    /// The sets among the features that have a `merit`. Of several with one name, the first with the highest counts.
    pub(crate) fn genes<M: PartialOrd>(&self, merits: &[Option<M>], options: &SetOptions) -> Genes {
        let mut counted: Vec<bool> = merits.iter().map(Option::is_some).collect();
        let mut row_of_name: Vec<Option<u32>> = vec![None; self.names];
        for &(row, name) in self.labels.iter().filter(|(row, _)| merits[*row as usize].is_some()) {
            counted[row as usize] = false;
            let best = &mut row_of_name[name as usize];
            if best.is_none_or(|best| merits[row as usize] > merits[best as usize]) {
                *best = Some(row);
            }
        }
        row_of_name.iter().flatten().for_each(|&row| counted[row as usize] = true);
        // A set is compared with the rest, so there must be some.
        let most = options.max_size.min(counted.iter().filter(|&&counted| counted).count().saturating_sub(2));
        let members = |(position, set): (usize, &bunhill_formats::sets::Set)| {
            let row = |&member: &u32| Some((row_of_name[self.name_of_member[member as usize]? as usize]?, member));
            let mut pairs: Vec<(u32, u32)> = set.members.iter().filter_map(row).collect();
            pairs.sort_unstable_by_key(|&(row, member)| u64::from(row) << 32 | u64::from(member));
            pairs.dedup_by_key(|(row, _)| *row);
            let (rows, members): (Vec<u32>, _) = pairs.into_iter().unzip();
            (options.min_size..=most).contains(&rows.len()).then_some(Members { set: position, rows, members })
        };
        Genes { counted, sets: self.collection.sets.par_iter().enumerate().filter_map(members).collect() }
    }
}
