//! Reference channels: one pooled material, measured in every plex so that plexes can be compared.
//!
//! Dividing by the reference would give the samples of a plex a shared error, which a test that takes them as
//! independent overlooks. Here the references stay in the model as samples, with one mean of their own and a term for
//! each plex. A comparison then leans on them just as far as it must, and carries their error. A pool does not vary as
//! subjects do, so the references get a weight, which is measured on all features where the design allows it.

use std::collections::HashMap;

use bunhill_stats::linalg::{Basis, MatRef};

use crate::analysis::{estimators_of, orthogonal_to};
use crate::role::{is_in, words};
use crate::scatter::excess_scatter;
use crate::{Analysis, Factor, Request, Result, Role, Sheet, invalid};

/// The level that the references have in every column but the plex's.
pub(crate) const REFERENCE: &str = "(reference channel)";
const POOLS: &str = "pool pooled bridge bridging irs gis";
/// These may also name a control group, so they count only beside a column that names plexes.
const POOLS_IN_PLEXES: &str = "reference ref norm standard mix mastermix";
const PLEXES: &str = "plex tmt itraq mixture";
/// The variance of a reference, relative to a sample's, is kept within these bounds.
const RELATIVE_VARIANCE: [f64; 2] = [0.05, 20.0];

/// How reference channels are found.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Bridging {
    /// By the names that labs give them, if every batch has one.
    #[default]
    Auto,
    /// They have this label, in any column.
    Label(String),
    /// There are none.
    None,
}

/// The reference channels of an analysis.
#[derive(Clone, Debug)]
pub struct Bridge {
    /// The column of plexes, which is in the model.
    pub plexes: Factor,
    /// Whether each sample is a reference.
    pub is_reference: Vec<bool>,
}

impl Request {
    /// The references among the sheet's samples, if they join its batches.
    pub(crate) fn find_bridge(&self, sheet: &Sheet) -> Result<Option<Bridge>> {
        if self.bridging == Bridging::None {
            return Ok(None);
        }
        let in_model = self.formula.columns().into_iter().chain(self.formula.block.as_deref());
        let in_model: Vec<&str> = in_model.filter_map(|column| sheet.name(column).ok()).collect();
        let named = sheet.groupings(&self.ignored)?.into_iter().filter(|grouping| grouping.role == Role::Batch);
        let mut batches: Vec<Factor> = named.map(|grouping| grouping.factor).collect();
        if let Bridging::Label(_) = self.bridging {
            batches.extend(in_model.iter().filter_map(|column| Some(sheet.grouping(column, Role::Batch)?.factor)));
        }
        batches.sort_by_key(|batch| (!in_model.contains(&batch.name.as_str()), std::cmp::Reverse(batch.levels.len())));
        let bridge = |plexes: Factor| {
            let is_reference = self.references(sheet, &plexes.name)?;
            Some(Bridge { plexes, is_reference }).filter(Bridge::joins_every_plex)
        };
        match (&self.bridging, batches.into_iter().find_map(bridge)) {
            (Bridging::Label(label), None) => invalid!(
                at = sheet.file(),
                "no column of batches has, in every batch, a sample labelled '{label}' beside a larger number of others",
                "label each plex's reference channel so, and name the column of plexes with --batch"
            ),
            (_, found) => Ok(found),
        }
    }

    /// Whether each sample is a reference, if these are the plexes.
    fn references(&self, sheet: &Sheet, plexes: &str) -> Option<Vec<bool>> {
        let others = sheet.names().iter().filter(|column| *column != plexes);
        let others: Vec<&[Option<String>]> = others.filter_map(|column| sheet.first_cells(column).ok()).collect();
        let row = |row: usize| others.iter().filter_map(move |cells| cells[row].as_deref());
        let rows = 0..sheet.samples().len();
        if let Bridging::Label(label) = &self.bridging {
            return Some(rows.map(|sample| row(sample).any(|cell| cell.eq_ignore_ascii_case(label))).collect());
        }
        let compared = self.comparisons.iter().map(|comparison| comparison.variable.as_str());
        let column = compared.chain(self.formula.columns()).find(|column| Role::of_name(column).is_none())?;
        let groups = sheet.first_cells(column).ok()?;
        let is_plex = words(plexes).iter().any(|word| is_in(PLEXES, word));
        let is_pool_word = |word: &String| is_in(POOLS, word) || is_plex && is_in(POOLS_IN_PLEXES, word);
        let mut known = HashMap::new();
        let mut names_a_pool =
            |cell| *known.entry(cell).or_insert_with(|| words(cell).iter().any(is_pool_word) && !self.asks_about(cell));
        let is_reference = |sample: usize| match groups[sample].as_deref() {
            Some(group) => names_a_pool(group),
            None => row(sample).any(&mut names_a_pool),
        };
        Some(rows.map(is_reference).collect())
    }

    /// Whether a contrast names this level, which is then a group like any other.
    fn asks_about(&self, level: &str) -> bool {
        let mut named =
            self.comparisons.iter().flat_map(|comparison| [&comparison.reference, &comparison.target]).flatten();
        let mut expressions = self.expressions.iter().map(|(_, source)| source).chain(&self.tests);
        named.any(|named| named.eq_ignore_ascii_case(level)) || expressions.any(|source| source.contains(level))
    }
}

impl Bridge {
    /// A plex is mostly samples. In two-colour arrays the reference is half, and pairing by chip is the model.
    fn joins_every_plex(&self) -> bool {
        let references = |members: &[usize]| members.iter().filter(|&&sample| self.is_reference[sample]).count();
        let plexes = self.plexes.members();
        let all: usize = plexes.iter().map(|members| references(members)).sum();
        plexes.iter().all(|members| (1..members.len()).contains(&references(members)))
            && 2 * all < self.is_reference.len()
    }

    /// The samples that are references, or those that are not.
    pub fn samples(&self, references: bool) -> Vec<usize> {
        (0..self.is_reference.len()).filter(|&sample| self.is_reference[sample] == references).collect()
    }
}

impl Analysis {
    /// Each sample's weight, if there are reference channels, from some thousands of features (by samples).
    /// If the design leaves no comparison of references to spare, they are taken to vary as much as the samples, or
    /// more if the median feature, which should not respond, shows that they do.
    pub fn bridge_weights(&self, values: MatRef<'_, f64>) -> Option<Vec<f64>> {
        let bridge = self.bridge.as_ref().filter(|_| self.pairs.is_none())?;
        let references = bridge.samples(true);
        // With a level of its own for each reference, what scatter remains is the samples'.
        let mut levels = vec![None; self.samples.len()];
        references.iter().enumerate().for_each(|(level, &sample)| levels[sample] = Some(level));
        let (model, [least, most]) = (Basis::spanning(&self.columns), RELATIVE_VARIANCE);
        let variance = match excess_scatter(values, &model, &levels) {
            Some(scatter) => (1.0 + scatter.variance(scatter.ratio)).clamp(least, most),
            None => {
                let mut effects = estimators_of(&self.columns, &self.contrasts)?;
                effects.extend(self.tests.iter().flat_map(|test| test.directions(&self.columns)));
                let scatter = excess_scatter(values, &Basis::spanning(orthogonal_to(&effects, &model)), &levels);
                scatter.map_or(1.0, |scatter| (1.0 + scatter.variance(scatter.median_ratio)).clamp(1.0, most))
            }
        };
        Some(bridge.is_reference.iter().map(|&is_reference| if is_reference { 1.0 / variance } else { 1.0 }).collect())
    }
}
