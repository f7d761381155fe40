//! The folds of the cross-validation, which keep subjects whole, and batches that would give the classes away.

use bunhill_design::{Factor, Grouping, Role, list};
use bunhill_stage::{Result, refuse, shell_words};
use bunhill_stats::folds::assign_units;

use crate::labels::Labels;
use crate::units::{self, tells_classes};

const MOST_FOLDS: usize = 300;

/// How to make the folds.
#[derive(Clone, Debug)]
pub enum FoldBy {
    /// This many, each with its share of every class; fewer if there are fewer subjects or batches.
    Count(usize),
    /// One for each level of a column.
    Column(String),
}

/// The folds of the labelled samples.
pub struct Folds {
    /// Each one's fold.
    pub factor: Factor,
    /// Each one's subject, which is itself if the sheet names none.
    pub subjects: Vec<usize>,
    /// The columns whose groups are held out whole.
    pub whole: Vec<String>,
}

impl Folds {
    /// Makes the folds, given the sheet's columns of subjects and batches.
    pub fn new(labels: &Labels, by: &FoldBy, groupings: &[Grouping], seed: u64) -> Result<Self> {
        let (factor, whole) = match by {
            FoldBy::Count(count) => deal(labels, *count, groupings, seed)?,
            FoldBy::Column(column) => of_column(labels, column, groupings)?,
        };
        Ok(Self { factor, subjects: units::subjects(labels.samples.len(), groupings), whole })
    }
}

fn deal(labels: &Labels, count: usize, groupings: &[Grouping], seed: u64) -> Result<(Factor, Vec<String>)> {
    let Labels { sheet, classes, samples, .. } = labels;
    let most = MOST_FOLDS.min(samples.len());
    if !(2..=most).contains(&count) {
        refuse!("these samples cannot make {count} folds", "give --folds from 2 to {most}");
    }
    let is_risk = |grouping: &&Grouping| grouping.role == Role::Subject || tells_classes(&grouping.factor, classes);
    let mut columns: Vec<&Factor> = Vec::new();
    let mut units = units::link(samples.len(), []);
    for Grouping { role, factor } in groupings.iter().filter(is_risk) {
        let name = &factor.name;
        if let Some((class, sample)) = confined_class(classes, &factor.codes) {
            let level = &factor.levels[factor.codes[sample]];
            refuse!(
                at = sheet.file(),
                "every sample of class '{class}' has '{level}' in column '{name}', so a classifier could learn the \
                 {role} and not the classes",
                format!(
                    "add samples of that class from other {role}, or if they do not differ, give {}",
                    ignoring(name)
                )
            );
        }
        let earlier = list(&columns.iter().map(|column| &column.name).collect::<Vec<_>>());
        columns.push(factor);
        units = units::link(samples.len(), columns.iter().copied());
        if let Some((class, _)) = confined_class(classes, &units) {
            refuse!(
                at = sheet.file(),
                "the {role} in column '{name}' cross the groups of {earlier}, so keeping both whole puts all of class \
                 '{class}' in one fold",
                format!("leave out the one that matters less, as with {}", ignoring(name))
            );
        }
    }
    let count = count.min(units::count(&units));
    let whole: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    if !whole.is_empty() {
        tracing::info!("the {count} folds keep each group of {} whole", list(&whole));
    }
    let ids: Vec<&str> = sheet.samples().iter().map(String::as_str).collect();
    let codes = assign_units(&ids, &classes.codes, &units, count, seed);
    Ok((Factor { name: "fold".into(), levels: (1..=count).map(|fold| fold.to_string()).collect(), codes }, whole))
}

fn of_column(labels: &Labels, column: &str, groupings: &[Grouping]) -> Result<(Factor, Vec<String>)> {
    let Labels { sheet, classes, .. } = labels;
    let folds = sheet.factor(column)?;
    let count = folds.levels.len();
    if count > MOST_FOLDS {
        refuse!(
            at = sheet.file(),
            "column '{column}' makes {count} folds, and the limit is {MOST_FOLDS}",
            "merge its groups"
        );
    }
    if let Some((class, sample)) = confined_class(classes, &folds.codes) {
        let level = &folds.levels[folds.codes[sample]];
        refuse!(
            at = sheet.file(),
            "every sample of class '{class}' has '{level}' in column '{column}', so that fold leaves none to learn from",
            "choose other --folds"
        );
    }
    let leaks = |grouping: &&Grouping| !grouping.factor.is_within(&folds) && tells_classes(&grouping.factor, classes);
    if let Some(Grouping { role, factor: Factor { name, .. } }) = groupings.iter().find(leaks) {
        refuse!(
            at = sheet.file(),
            "the {role} in column '{name}' give the classes away, and the folds of '{column}' split them",
            format!("leave out --folds to keep them whole, or if they do not differ, give {}", ignoring(name))
        );
    }
    let whole = vec![folds.name.clone()];
    Ok((folds, whole))
}

/// A class whose samples are all in one group, and one of those samples.
fn confined_class<'a>(classes: &'a Factor, groups: &[usize]) -> Option<(&'a str, usize)> {
    let is_confined = |members: &[usize]| members.iter().all(|&sample| groups[sample] == groups[members[0]]);
    let (class, members) = classes.levels.iter().zip(classes.members()).find(|(_, members)| is_confined(members))?;
    Some((class, members[0]))
}

fn ignoring(column: &str) -> String {
    shell_words(&["--ignore", column])
}
