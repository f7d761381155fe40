//! The sheet's columns of batches and subjects, and how each lies across the groups.

use std::collections::HashSet;

use crate::role::names_replicates;
use crate::{Factor, Result, Role, Sheet};

/// A column that puts the samples in batches, or gives them to subjects.
#[derive(Clone, Debug)]
pub struct Grouping {
    /// What its name says that it holds.
    pub role: Role,
    /// Its levels. Samples without a batch share the level `NA`; each one without a subject is its own.
    pub factor: Factor,
}

/// How the levels of a column lie across the groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// Each group is one level, and each level one group.
    Coincides,
    /// Each level holds one group, and some group has several levels.
    Nested,
    /// Some level holds several groups, but not every level holds them in the same shares.
    Uneven,
    /// Every level holds the groups in the same shares.
    Even,
}

impl Sheet {
    /// The columns whose names say that they hold batches or subjects, but for those in `ignored`, which must exist.
    /// One that is the same for all samples, or differs for each, groups nothing and is left out.
    pub fn groupings(&self, ignored: &[String]) -> Result<Vec<Grouping>> {
        let ignored = ignored.iter().map(|column| self.name(column)).collect::<Result<Vec<&str>>>()?;
        let columns = self.names().iter().skip(1).filter(|name| !ignored.contains(&name.as_str()));
        let grouping = |name: &String| match Role::of_name(name) {
            Some(role) => self.grouping(name, role),
            None => self.specimens(name),
        };
        Ok(columns.filter_map(grouping).collect())
    }

    /// A column of replicates that names specimens, each measured a few times. One that counts the replicates of
    /// every group has few levels instead, each with many samples.
    fn specimens(&self, column: &str) -> Option<Grouping> {
        let grouping = names_replicates(column).then(|| self.grouping(column, Role::Subject))??;
        let members = grouping.factor.members();
        members.iter().all(|samples| samples.len() < members.len()).then_some(grouping)
    }

    /// A column in this role, if it groups the samples. A sample with a row for each lane has its first row's level.
    pub fn grouping(&self, column: &str, role: Role) -> Option<Grouping> {
        let cells = self.first_cells(column).ok()?.iter().zip(self.samples());
        let labels = cells.map(|(cell, sample)| match (cell, role) {
            (Some(cell), _) => cell.as_str(),
            (None, Role::Batch) => "NA",
            (None, Role::Subject) => sample.as_str(),
        });
        let factor = Factor::new(self.name(column).ok()?, &labels.collect::<Vec<_>>());
        let mut seen = HashSet::new();
        let has_repeats = self.first_cells(column).ok()?.iter().flatten().any(|cell| !seen.insert(cell));
        (has_repeats && factor.levels.len() > 1).then_some(Grouping { role, factor })
    }
}

impl Grouping {
    /// How its levels lie across these groups, which are of the same samples.
    pub fn overlap(&self, groups: &Factor) -> Overlap {
        if self.factor.is_within(groups) {
            return if groups.is_within(&self.factor) { Overlap::Coincides } else { Overlap::Nested };
        }
        let sizes: Vec<usize> = groups.members().iter().map(Vec::len).collect();
        let is_typical = |members: &Vec<usize>| {
            let mut counts = vec![0; sizes.len()];
            members.iter().for_each(|&sample| counts[groups.codes[sample]] += 1);
            counts.iter().zip(&sizes).all(|(count, size)| count * groups.codes.len() == size * members.len())
        };
        if self.factor.members().iter().all(is_typical) { Overlap::Even } else { Overlap::Uneven }
    }

    /// Whether it only gives these groups another name: it coincides with them, and it either has their labels or,
    /// as `patient` may, says yes or no. A column that is called `batch` is always taken at its word.
    pub fn is_alias_of(&self, groups: &Factor) -> bool {
        let factor = &self.factor;
        let has_their_label = |(&own, &group): (&usize, &usize)| {
            let (own, group) = (factor.levels[own].to_lowercase(), groups.levels[group].to_lowercase());
            let is_answer = ["yes", "no", "true", "false"].contains(&own.as_str());
            // Codes such as A and B, or 1 and 2, are given to plates and to groups alike.
            let is_code = own.chars().count() == 1 || own.parse::<f64>().is_ok();
            is_answer || own == group && !is_code
        };
        !factor.name.eq_ignore_ascii_case("batch")
            && self.overlap(groups) == Overlap::Coincides
            && factor.codes.iter().zip(&groups.codes).all(has_their_label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sheet::tests::sheet;

    #[test]
    fn replicates_are_subjects_where_they_name_specimens() {
        let sheet = sheet(&[("BioReplicate", "a a b b c c d d"), ("replicate", "1 2 1 2 1 2 1 2")]);
        let found = sheet.groupings(&[]).unwrap();
        assert!(
            found
                .iter()
                .map(|grouping| (grouping.factor.name.as_str(), grouping.role))
                .eq([("BioReplicate", Role::Subject)])
        );
    }

    #[test]
    fn says_how_each_column_lies_across_the_groups() {
        let sheet = sheet(&[
            ("group", "wt wt wt wt ko ko ko ko"),
            ("plate", "1 1 1 1 2 2 2 2"),
            ("mouse", "a a b b c c d d"),
            ("run_date", "x x x y x y y y"),
            ("lane", "1 2 1 2 1 2 1 2"),
            ("animal", "WT WT WT WT KO KO KO KO"),
            ("run", "a b c d e f g h"),
            ("lab", "x x x x x x x x"),
        ]);
        let (groups, found) = (sheet.factor("group").unwrap(), sheet.groupings(&[]).unwrap());
        let overlaps: Vec<Overlap> = found.iter().map(|grouping| grouping.overlap(&groups)).collect();
        assert_eq!(overlaps, [Overlap::Coincides, Overlap::Nested, Overlap::Uneven, Overlap::Even, Overlap::Coincides]);
        assert!(!found[0].is_alias_of(&groups) && found[4].is_alias_of(&groups));
        assert_eq!(sheet.groupings(&["Plate".into()]).unwrap().len(), 4);
        assert!(sheet.groupings(&["absent".into()]).is_err());
    }
}
