//! Columns of the sheet as evidence: smoothed counts of categories, or normal measurements with a pooled variance.

use bunhill_design::{Factor, Sheet};
use bunhill_stage::Result;
use bunhill_stats::summary::{mean, variance};
use serde::{Deserialize, Serialize};

/// Numbers with more distinct values than this are measurements, not categories.
const MOST_NUMERIC_LEVELS: usize = 10;

/// A column that may have gaps.
#[derive(Clone, Debug)]
pub struct Covariate {
    /// The column's name.
    pub name: String,
    /// The levels that occur; `None` for a measurement.
    pub levels: Option<Vec<String>>,
    /// Each of the sheet's samples' measurement, or the position of its level. Missing is NaN.
    pub values: Vec<f64>,
}

impl Covariate {
    /// Reads a column, whose name may be wrapped in `numeric()` or `factor()` as in a formula.
    pub fn new(sheet: &Sheet, term: &str) -> Result<Self> {
        let within = |function: &str| term.strip_prefix(function)?.strip_prefix('(')?.strip_suffix(')');
        let column = within("numeric").or(within("factor")).unwrap_or(term);
        let cells = sheet.cells(column)?;
        let known: Vec<usize> = (0..cells.len()).filter(|&sample| cells[sample].is_some()).collect();
        let Factor { name, levels, codes } = sheet.subset(&known).factor(column)?;
        // A stray word among many numbers is then refused, and does not turn an age into categories.
        let numbers = levels.iter().filter(|level| bunhill_tables::text::number(level).is_some()).count();
        if within("numeric").is_some() || within("factor").is_none() && numbers > MOST_NUMERIC_LEVELS {
            return Ok(Self { name, levels: None, values: sheet.numbers(column)? });
        }
        let values = bunhill_stats::summary::spread(codes.into_iter().map(|code| code as f64), &known, cells.len());
        Ok(Self { name, levels: Some(levels), values })
    }

    /// Its distribution in each class, from `known` pairs of a value and a class.
    pub fn fit(&self, known: &[(f64, usize)], classes: usize, smoothing: f64) -> Likelihood {
        match &self.levels {
            Some(levels) => Likelihood::of_levels(known, levels.len(), classes, smoothing),
            None => Likelihood::of_measurements(known, classes),
        }
    }
}

/// A covariate's distribution in each class.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Likelihood {
    /// ln P(level | class), by level and then class.
    Levels { ln_likelihoods: Vec<Vec<f64>> },
    /// A value outside the training samples' range counts as its nearer end, so that a slip cannot decide a class.
    Normal { means: Vec<f64>, variance: f64, range: [f64; 2] },
}

impl Likelihood {
    /// From counts with `smoothing` added to each. A level that no training sample has is no evidence.
    pub fn of_levels(known: &[(f64, usize)], levels: usize, classes: usize, smoothing: f64) -> Self {
        let (mut counts, mut totals) = (vec![vec![0.0; classes]; levels], vec![0.0; classes]);
        for &(level, class) in known {
            counts[level as usize][class] += 1.0;
            totals[class] += 1.0;
        }
        let is_seen = |counts: &&Vec<f64>| counts.iter().any(|&count| count > 0.0);
        let seen = counts.iter().filter(is_seen).count() as f64;
        let ln_share = |(count, total): (&f64, &f64)| match total + seen * smoothing {
            0.0 => -seen.ln(),
            whole => ((count + smoothing) / whole).max(1e-300).ln(),
        };
        let of_level = |counts: &Vec<f64>| match is_seen(&counts) {
            true => counts.iter().zip(&totals).map(ln_share).collect(),
            false => vec![0.0; classes],
        };
        Self::Levels { ln_likelihoods: counts.iter().map(of_level).collect() }
    }

    /// Each class's mean, and the variance, start from one sample's worth of those of all the classes together.
    fn of_measurements(known: &[(f64, usize)], classes: usize) -> Self {
        let values: Vec<f64> = known.iter().map(|&(value, _)| value).collect();
        let range = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        if range[0] == range[1] {
            return Self::Normal { means: vec![range[0]; classes], variance: 1.0, range };
        }
        let (mut totals, mut counts) = (vec![mean(&values); classes], vec![1.0; classes]);
        for &(value, class) in known {
            totals[class] += value;
            counts[class] += 1.0;
        }
        let means: Vec<f64> = totals.iter().zip(counts).map(|(total, count)| total / count).collect();
        let within: f64 = known.iter().map(|&(value, class)| (value - means[class]).powi(2)).sum();
        let df = known.len().saturating_sub(classes) as f64;
        Self::Normal { means, variance: (within + variance(&values)) / (df + 1.0), range }
    }

    /// ln P(value | class), but for a constant. A missing value is no evidence.
    pub fn ln(&self, value: f64, class: usize) -> f64 {
        match self {
            _ if value.is_nan() => 0.0,
            Self::Levels { ln_likelihoods } => ln_likelihoods.get(value as usize).map_or(0.0, |level| level[class]),
            Self::Normal { means, variance, range: [low, high] } => {
                -0.5 * (value.max(*low).min(*high) - means[class]).powi(2) / variance
            }
        }
    }

    /// Whether it describes this many classes.
    pub fn has_classes(&self, classes: usize) -> bool {
        match self {
            Self::Levels { ln_likelihoods } => ln_likelihoods.iter().all(|level| level.len() == classes),
            Self::Normal { means, .. } => means.len() == classes,
        }
    }
}
