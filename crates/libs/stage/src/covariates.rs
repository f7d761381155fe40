//! Covariates that a model adjusts for but does not test.

use std::collections::BTreeSet;

use bunhill_design::{Coding, Design, Formula, Sheet, list};
use bunhill_stats::linalg::Basis;
use bunhill_stats::summary::{gather, spread};
use bunhill_tables::text;

use crate::{Result, refuse};

/// The columns of a formula, the intercept first. A sample that lacks any value is NaN in all of them.
#[derive(Clone, Debug)]
pub struct Covariates {
    /// The coefficients' names.
    pub names: Vec<String>,
    /// A value for each sample.
    pub columns: Vec<Vec<f64>>,
    /// The formula, with the sheet's spelling of its columns.
    pub formula: Formula,
    /// The columns that each variable has a part in.
    pub by_variable: Vec<Vec<usize>>,
    /// Each sample's levels of the factors, as in `site north`.
    levels: Vec<Vec<String>>,
}

impl Covariates {
    /// Resolves `--formula` against a sheet whose row `k` is sample `places[k]` of `samples`.
    /// Without a formula there is only the intercept, which every sample has.
    pub fn new(formula: Option<&str>, sheet: &Sheet, places: &[usize], samples: usize) -> Result<Self> {
        let mut formula = formula.map(Formula::parse).transpose()?.unwrap_or_default();
        formula.intercept = true;
        if let Some(block) = &formula.block {
            refuse!(
                "--formula: this stage has no random effect (1|{block})",
                "write factor({block}) to fit it as fixed"
            );
        }
        let mut levels = vec![Vec::new(); samples];
        if formula.variables.is_empty() {
            let (names, columns) = (vec!["(Intercept)".into()], vec![vec![1.0; samples]]);
            return Ok(Self { names, columns, formula, by_variable: Vec::new(), levels });
        }
        let mut complete: Vec<usize> = (0..places.len()).collect();
        for variable in &formula.variables {
            let cells = sheet.cells(&variable.column)?;
            complete.retain(|&row| cells[row].is_some());
        }
        if complete.is_empty() {
            refuse!(at = sheet.file(), "no sample has a value in every column of --formula", "fill them in");
        }
        let sheet = sheet.subset(&complete);
        for variable in formula.variables.clone() {
            let cells = sheet.complete(&variable.column)?;
            let distinct: BTreeSet<&str> = cells.iter().copied().collect();
            // Two whole numbers, such as R/qtl's codes for sex, fit alike as labels and as amounts.
            let is_whole = |cell: &&str| text::number(cell).is_some_and(|number| number.fract() == 0.0);
            let is_coded = distinct.len() <= 2 && distinct.iter().all(is_whole);
            if is_coded {
                formula.settle(&variable.column, if distinct.len() == 2 { Coding::Factor } else { Coding::Numeric });
            }
            if is_coded || variable.coding == Coding::Factor || distinct.iter().any(|cell| text::number(cell).is_none())
            {
                for (&row, cell) in complete.iter().zip(cells) {
                    levels[places[row]].push(format!("{} {cell}", variable.column));
                }
            }
        }
        let design = Design::new(&formula, &sheet)?;
        let by_variable = columns_by_variable(&design);
        let Design { names, columns, formula, .. } = design;
        let filled: Vec<usize> = complete.iter().map(|&row| places[row]).collect();
        let columns = columns.into_iter().map(|column| spread(column, &filled, samples)).collect();
        Ok(Self { names, columns, formula, by_variable, levels })
    }

    /// Puts the samples in another order, which gives the old place of each.
    pub fn reorder(&mut self, order: &[usize]) {
        self.columns.iter_mut().for_each(|column| *column = gather(column, order));
        self.levels = order.iter().map(|&sample| self.levels[sample].clone()).collect();
    }

    /// The factors' levels that none of these samples has.
    pub fn levels_without(&self, samples: &[usize]) -> Vec<&String> {
        let seen: BTreeSet<&String> = samples.iter().flat_map(|&sample| &self.levels[sample]).collect();
        self.levels.iter().flatten().collect::<BTreeSet<_>>().difference(&seen).copied().collect()
    }

    /// Whether a sample has a value for every covariate.
    pub fn covers(&self, sample: usize) -> bool {
        !self.columns[0][sample].is_nan()
    }

    /// Warns of the coefficients that, over these samples, the earlier ones already account for.
    pub fn warn_of_redundancy(&self, samples: &[usize], among: &str) {
        let mut basis = Basis::default();
        let mut adds = |column: &[f64]| basis.extend(&samples.iter().map(|&sample| column[sample]).collect::<Vec<_>>());
        let redundant: Vec<&String> =
            self.names.iter().zip(&self.columns).filter(|(_, column)| !adds(column)).map(|(name, _)| name).collect();
        if !redundant.is_empty() {
            tracing::warn!("left out covariates that are redundant among {among}: {}", list(&redundant));
        }
    }
}

/// Each column also counts as a variable of its own, which covers the intercept and the interactions.
fn columns_by_variable(design: &Design) -> Vec<Vec<usize>> {
    let all = 0..design.names.len();
    let columns = |variable| all.clone().filter(|&column| design.variables_in(&[column]).contains(&variable)).collect();
    (0..design.formula.variables.len()).map(columns).chain(all.clone().map(|column| vec![column])).collect()
}
