//! The folds of a cross-validation. Each holds out whole lines, with all their records.

use bunhill_design::Factor;
use bunhill_genetics::{Joined, Trait};
use bunhill_stage::{Result, refuse};
use bunhill_stats::folds::assign;

/// The samples that one fit leaves out.
pub struct Fold {
    pub name: String,
    /// In rising order.
    pub samples: Vec<usize>,
}

/// The folds that `--folds` asks for: a number of random ones, or a column's groups. `ids` are in the file's order.
pub fn folds(choice: &str, each: &Trait, joined: &Joined, ids: &[String], seed: u64) -> Result<Vec<Fold>> {
    let lines: Vec<_> = each.records.chunk_by(|one, other| one.sample == other.sample).collect();
    let ids: Vec<&str> = lines.iter().map(|line| ids[joined.samples[line[0].row]].as_str()).collect();
    let labels: Vec<Option<String>> = if let Ok(count) = choice.parse::<usize>() {
        if !(2..=ids.len()).contains(&count) {
            let most = ids.len();
            refuse!("--folds {count} is out of range", "give from 2 folds to one for each of the {most} phenotypes");
        }
        assign(&ids, &vec![0; ids.len()], count, seed).iter().map(|fold| Some((fold + 1).to_string())).collect()
    } else {
        let cells = joined.sheet.cells(choice)?;
        let is_split =
            |line: &&[bunhill_kinship::Record]| line.iter().any(|record| cells[record.row] != cells[line[0].row]);
        if let Some(id) = lines.iter().position(is_split).map(|line| ids[line]) {
            refuse!(
                at = joined.sheet.file(),
                "the records of '{id}' differ in column '{choice}', but a fold holds out whole lines",
                "give --folds a number, or a column such as the family"
            );
        }
        lines.iter().map(|line| cells[line[0].row].clone()).collect()
    };
    // A line without a label is never held out.
    let (samples, labels): (Vec<usize>, Vec<&str>) =
        each.samples.iter().zip(&labels).filter_map(|(&sample, label)| Some((sample, label.as_deref()?))).unzip();
    if samples.is_empty() {
        let name = &each.name;
        refuse!("no sample with a value of '{name}' has a fold", "fill in the column of --folds");
    }
    let factor = Factor::new("fold", &labels);
    let fold = |(name, members): (&String, Vec<usize>)| Fold {
        name: name.clone(),
        samples: members.iter().map(|&member| samples[member]).collect(),
    };
    Ok(factor.levels.iter().zip(factor.members()).map(fold).collect())
}
