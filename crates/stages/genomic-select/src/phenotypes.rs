//! The traits, covariates and folds of the sheet, laid out for the genotyped samples.

use std::collections::HashSet;
use std::path::Path;

use bunhill_design::{Factor, Join, Sheet, list};
use bunhill_formats::genetics::genotypes::phenotypes::{self, blank_missing, doubt};
use bunhill_stage::{Covariates, Result, join_by_id, refuse};
use bunhill_stats::folds;
use bunhill_stats::summary::{gather, spread};
use bunhill_tables::Frame;

use crate::args::Args;

/// One column of the sheet.
pub struct Trait {
    pub name: String,
    /// NaN where a sample has none.
    pub values: Vec<f64>,
    /// The samples that have a value and every covariate.
    pub rows: Vec<usize>,
    /// Each fold's name and the samples that it holds out.
    pub folds: Vec<(String, Vec<usize>)>,
}

/// What the sheet says, with the samples in the panel's order: those with a phenotype first.
pub struct Phenotypes {
    /// Each sample's place in the genotype file.
    pub order: Vec<usize>,
    /// How many samples some trait learns from.
    pub phenotyped: usize,
    pub traits: Vec<Trait>,
    pub covariates: Covariates,
}

/// Reads a sheet and joins it to the genotyped samples. Those that it lacks are candidates to predict.
pub fn join(args: &Args, path: &Path, samples: &[String]) -> Result<Join> {
    let mut sheet = phenotypes::read(path)?;
    add_families(&mut sheet, samples)?;
    blank_missing(&mut sheet, &args.missing_in_sheet()?)?;
    let join = join_by_id(&Sheet::new(&path.to_string_lossy(), &sheet)?, samples)?;
    if !join.left_out.is_empty() {
        let (count, ids) = (join.left_out.len(), list(&join.left_out));
        tracing::info!("{count} genotyped samples are not in the sheet, and are only predicted: {ids}");
    }
    Ok(join)
}

/// Names the rows of a PLINK phenotype file FAMILY_ID, if more of them are then found among the samples.
fn add_families(sheet: &mut Frame, samples: &[String]) -> Result<()> {
    let Some(name) = sheet.names().into_iter().find(|name| name.eq_ignore_ascii_case("fid")) else { return Ok(()) };
    let (families, ids, known) = (sheet.text(name)?, sheet.text("sample")?, HashSet::<&String>::from_iter(samples));
    let ids: Vec<String> = ids.iter().map(|id| id.unwrap_or_default().to_owned()).collect();
    let joined: Vec<String> =
        families.iter().zip(&ids).map(|(family, id)| format!("{}_{id}", family.unwrap_or_default())).collect();
    let found = |ids: &[String]| ids.iter().filter(|id| known.contains(id)).count();
    if found(&joined) > found(&ids) {
        sheet.put_text("sample", joined);
    }
    Ok(())
}

/// A column's numbers for each of `samples` genotyped samples.
pub fn numbers(join: &Join, name: &str, samples: usize) -> Result<Vec<f64>> {
    let values = spread(join.sheet.numbers(name)?, &join.columns, samples);
    if let Some(doubt) = doubt(name, &values) {
        refuse!(at = join.sheet.file(), doubt);
    }
    Ok(values)
}

impl Phenotypes {
    pub fn new(args: &Args, join: &Join, samples: &[String], seed: u64) -> Result<Self> {
        let mut covariates = Covariates::new(args.formula.as_deref(), &join.sheet, &join.columns, samples.len())?;
        let (mut traits, mut seen) = (Vec::new(), HashSet::new());
        for name in &args.traits {
            let name = join.sheet.name(name)?;
            if !seen.insert(name) {
                refuse!("--trait names '{name}' twice", "give it once");
            }
            if covariates.formula.uses(name) {
                refuse!("'{name}' is both a trait and in --formula", "take it out of one");
            }
            traits.push((name, numbers(join, name, samples.len())?));
        }
        let has_value = |sample: &usize| traits.iter().any(|(_, values)| !values[*sample].is_nan());
        let lacking: Vec<&String> = (0..samples.len())
            .filter(|sample| has_value(sample) && !covariates.covers(*sample))
            .map(|sample| &samples[sample])
            .collect();
        if !lacking.is_empty() {
            let (count, ids) = (lacking.len(), list(&lacking));
            tracing::warn!("{count} samples lack a covariate, so their phenotypes are not used: {ids}");
        }
        let (mut order, candidates): (Vec<usize>, Vec<usize>) =
            (0..samples.len()).partition(|sample| has_value(sample) && covariates.covers(*sample));
        let phenotyped = order.len();
        order.extend(candidates);
        covariates.reorder(&order);

        let lay_out = |(name, values): (&str, Vec<f64>)| {
            let values = gather(&values, &order);
            let rows: Vec<usize> = (0..phenotyped).filter(|&row| !values[row].is_nan()).collect();
            let in_file: Vec<usize> = rows.iter().map(|&row| order[row]).collect();
            let folds = args.folds.as_deref().map(|folds| fold_labels(folds, join, samples, &in_file, seed));
            let folds = folds.transpose()?.map(|labels| group(name, &rows, &labels)).transpose()?;
            Ok(Trait { name: name.to_owned(), values, rows, folds: folds.unwrap_or_default() })
        };
        let traits = traits.into_iter().map(lay_out).collect::<Result<_>>()?;
        Ok(Self { order, phenotyped, traits, covariates })
    }
}

/// The fold of each of the `chosen` samples, from a column or at random.
fn fold_labels(folds: &str, join: &Join, ids: &[String], chosen: &[usize], seed: u64) -> Result<Vec<Option<String>>> {
    let Ok(count) = folds.parse::<usize>() else {
        let cells = join.sheet.cells(folds)?;
        let cell = |sample| join.columns.binary_search(sample).ok().and_then(|row| cells[row].clone());
        return Ok(chosen.iter().map(cell).collect());
    };
    if !(2..=chosen.len()).contains(&count) {
        refuse!(format!("--folds {count}: give from 2 folds to one for each of the {} phenotypes", chosen.len()));
    }
    let ids: Vec<&str> = chosen.iter().map(|&sample| ids[sample].as_str()).collect();
    Ok(folds::assign(&ids, &vec![0; ids.len()], count, seed).iter().map(|fold| Some((fold + 1).to_string())).collect())
}

/// The rows of each label. A row without one is never held out.
fn group(name: &str, rows: &[usize], labels: &[Option<String>]) -> Result<Vec<(String, Vec<usize>)>> {
    let (rows, labels): (Vec<usize>, Vec<&str>) =
        rows.iter().zip(labels).filter_map(|(&row, label)| Some((row, label.as_deref()?))).unzip();
    if rows.is_empty() {
        refuse!("no sample with a value of '{name}' has a fold", "fill in the column of --folds");
    }
    let factor = Factor::new("fold", &labels);
    let members = factor.members().into_iter().map(|members| members.iter().map(|&member| rows[member]).collect());
    Ok(factor.levels.into_iter().zip(members).collect())
}
