//! The traits and covariates of a sheet, as records of the genotyped samples.

use std::collections::HashSet;

use bunhill_design::{Sheet, list};
use bunhill_formats::genetics::genotypes::phenotypes::doubt;
use bunhill_kinship::{Lines, Record};
use bunhill_stage::{Covariates, Result, refuse};

use crate::Joined;

/// The fewest degrees of freedom from which two variances are estimated.
const LEAST_FREEDOM: f64 = 5.0;

/// The columns of the sheet that a model uses.
pub struct Request<'a> {
    /// The traits.
    pub traits: &'a [String],
    /// The fixed effects.
    pub formula: Option<&'a str>,
    /// The records' weights.
    pub weights: Option<&'a str>,
}

/// One column of the sheet.
pub struct Trait {
    /// Its name.
    pub name: String,
    /// Those that have a value, a weight and every covariate, in the order of their samples.
    pub records: Vec<Record>,
    /// The samples that have a record, in rising order.
    pub samples: Vec<usize>,
    /// The value in each of the sheet's rows, or NaN.
    pub values: Vec<f64>,
}

/// What the sheet says, with the samples in a panel's order: those with a phenotype first.
pub struct Phenotypes {
    /// Each sample's place in the genotype file.
    pub order: Vec<usize>,
    /// How many samples some trait learns from.
    pub phenotyped: usize,
    /// The traits, in the order asked for.
    pub traits: Vec<Trait>,
    /// For each row of the sheet, and then for an empty row.
    pub covariates: Covariates,
    /// Each sample's first row; the empty one if it has none.
    pub first_rows: Vec<usize>,
}

/// A trait's value in each row, refusing what looks like a code for a missing one.
pub fn numbers(sheet: &Sheet, name: &str) -> Result<Vec<f64>> {
    let values = sheet.numbers(name)?;
    doubt(name, &values).map_or(Ok(values), |refusal| Err(refusal.at(sheet.file()).into()))
}

impl Phenotypes {
    /// Lays out the requested columns for the genotyped samples, which have these ids.
    pub fn new(request: &Request, joined: &Joined, ids: &[String]) -> Result<Self> {
        let (sheet, rows) = (&joined.sheet, joined.samples.len());
        let covariates = Covariates::new(request.formula, sheet, &(0..rows).collect::<Vec<_>>(), rows + 1)?;
        let weights = request.weights.map_or(Ok(vec![1.0; rows]), |name| weights(sheet, name))?;
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for name in request.traits {
            let name = sheet.name(name)?;
            if !seen.insert(name) {
                refuse!("--trait names '{name}' twice", "give it once");
            }
            if covariates.formula.uses(name) {
                refuse!("'{name}' is both a trait and in --formula", "take it out of one");
            }
            columns.push((name, numbers(sheet, name)?));
        }
        let is_usable = |row: usize| covariates.covers(row) && weights[row] > 0.0;
        let measured = (0..rows).filter(|&row| columns.iter().any(|(_, values)| !values[row].is_nan()));
        let (used, unused): (Vec<usize>, Vec<usize>) = measured.partition(|&row| is_usable(row));
        if !unused.is_empty() {
            let what = if request.weights.is_some() { "a covariate or a weight above 0" } else { "a covariate" };
            let names: Vec<&String> = unused.iter().map(|&row| &sheet.samples()[row]).collect();
            tracing::warn!("{} rows lack {what}, so their phenotypes are not used: {}", names.len(), list(&names));
        }
        covariates
            .warn_of_redundancy(&(0..rows).filter(|&row| covariates.covers(row)).collect::<Vec<_>>(), "the samples");

        let trained: HashSet<usize> = used.iter().map(|&row| joined.samples[row]).collect();
        let mut order: Vec<usize> = (0..ids.len()).collect();
        order.sort_by_key(|sample| !trained.contains(sample));
        let (mut places, mut first_rows) = (vec![0; ids.len()], vec![rows; ids.len()]);
        order.iter().enumerate().for_each(|(place, &sample)| places[sample] = place);
        (0..rows).rev().for_each(|row| first_rows[places[joined.samples[row]]] = row);

        let lay_out = |(name, mut values): (&str, Vec<f64>)| {
            let record = |&row: &usize| Record {
                sample: places[joined.samples[row]],
                row,
                value: values[row],
                weight: weights[row],
            };
            let records = used.iter().map(record).filter(|record| !record.value.is_nan()).collect();
            values.push(f64::NAN);
            Trait::new(name, records, values, &covariates)
        };
        let traits = columns.into_iter().map(lay_out).collect();
        Ok(Self { order, phenotyped: trained.len(), traits, covariates, first_rows })
    }
}

fn weights(sheet: &Sheet, name: &str) -> Result<Vec<f64>> {
    let weights = sheet.numbers(name)?;
    if let Some((weight, sample)) = weights.iter().zip(sheet.samples()).find(|(weight, _)| **weight < 0.0) {
        refuse!(
            at = sheet.file(),
            "sample '{sample}' has the weight {weight}",
            "a weight is a precision, and not negative"
        );
    }
    Ok(weights)
}

impl Trait {
    fn new(name: &str, mut records: Vec<Record>, values: Vec<f64>, covariates: &Covariates) -> Self {
        let is_copy = |one: &Record, other: &Record| {
            one.value == other.value && covariates.columns.iter().all(|column| column[one.row] == column[other.row])
        };
        // A sheet with a row for each lane or plot may repeat one value of the line in all of them.
        if records.windows(2).all(|pair| pair[0].sample != pair[1].sample || is_copy(&pair[0], &pair[1])) {
            records.dedup_by_key(|record| record.sample);
        }
        let mut samples: Vec<usize> = records.iter().map(|record| record.sample).collect();
        samples.dedup();
        Self { name: name.to_owned(), records, samples, values }
    }

    /// Whether some line has more than one record.
    pub fn is_repeated(&self) -> bool {
        self.records.len() > self.samples.len()
    }

    /// Reduces records for a fit, or refuses them if they can give none. `what` names them in a message.
    pub fn lines(records: &[Record], covariates: &Covariates, what: &str) -> Result<Lines> {
        let lines = Lines::new(records, &covariates.columns);
        let count = lines.samples.len();
        match lines.training(0.0) {
            Some(training) if training.freedom() >= LEAST_FREEDOM => Ok(lines),
            None if count as f64 >= LEAST_FREEDOM + covariates.columns.len() as f64 => {
                refuse!("{what} does not vary, or only as the fixed effects do", "choose another trait or formula")
            }
            _ => refuse!(
                "{what} has {count} phenotypes",
                "it needs at least {LEAST_FREEDOM} more than it has fixed effects"
            ),
        }
    }
}
