//! What the sheet says of the samples: classes, covariates and folds.

use bunhill_design::{Factor, Sheet};
use bunhill_stage::{Result, refuse};

/// A class must survive losing one sample to an outer fold and another to an inner one.
const LEAST_CLASS_SIZE: usize = 3;
const MOST_CLASSES: usize = 200;
const MOST_FOLDS: usize = 300;
/// Numbers with more distinct values than this are measurements, not categories.
const MOST_NUMERIC_LEVELS: usize = 10;

/// A column of categories that may have gaps.
#[derive(Clone, Debug)]
pub struct Categories {
    /// The column's name.
    pub name: String,
    /// The levels that occur.
    pub levels: Vec<String>,
    /// The level of each of the sheet's samples.
    pub values: Vec<Option<usize>>,
}

impl Categories {
    /// Reads a column.
    pub fn new(sheet: &Sheet, column: &str) -> Result<Self> {
        let cells = sheet.cells(column)?;
        let known: Vec<usize> = (0..cells.len()).filter(|&sample| cells[sample].is_some()).collect();
        let (Factor { name, levels, codes }, mut values) =
            (sheet.subset(&known).factor(column)?, vec![None; cells.len()]);
        known.into_iter().zip(codes).for_each(|(sample, code)| values[sample] = Some(code));
        Ok(Self { name, levels, values })
    }

    fn is_measurement(&self) -> bool {
        self.levels.len() > MOST_NUMERIC_LEVELS
            && self.levels.iter().all(|level| bunhill_tables::text::number(level).is_some())
    }
}

/// The labelled samples.
pub struct Labels {
    /// Their positions in the sheet and the matrix.
    pub samples: Vec<usize>,
    /// Their classes.
    pub classes: Factor,
    /// Their folds.
    pub folds: Factor,
    /// The covariates, of unlabelled samples too.
    pub covariates: Vec<Categories>,
}

impl Labels {
    /// Reads and checks the columns that the flags name.
    pub fn new(sheet: &Sheet, variable: &str, covariates: &[String], folds: &str, seed: u64) -> Result<Self> {
        let (file, cells) = (sheet.file(), sheet.cells(variable)?);
        let samples: Vec<usize> = (0..cells.len()).filter(|&sample| cells[sample].is_some()).collect();
        let labelled = sheet.subset(&samples);
        let classes = labelled.factor(variable)?;
        if !(2..=MOST_CLASSES).contains(&classes.levels.len()) {
            refuse!(
                format!("{file}: column '{variable}' has {} classes", classes.levels.len()),
                "choose one with 2 to {MOST_CLASSES}"
            );
        }
        if let Some((class, members)) =
            classes.levels.iter().zip(classes.members()).find(|(_, m)| m.len() < LEAST_CLASS_SIZE)
        {
            refuse!(
                format!(
                    "{file}: column '{variable}' has only {} of class '{class}', and cross-validation needs {LEAST_CLASS_SIZE} \
                 samples of each",
                    members.len()
                ),
                "merge it with another, or leave its cells empty"
            );
        }
        let covariates = covariates.iter().map(|name| Categories::new(sheet, name)).collect::<Result<Vec<_>>>()?;
        for (position, covariate @ Categories { name, levels, .. }) in covariates.iter().enumerate() {
            if *name == classes.name || covariates[..position].iter().any(|earlier| earlier.name == *name) {
                refuse!("--covariates: '{name}' is the column of classes, or is named twice", "take it out");
            }
            if covariate.is_measurement() {
                refuse!(
                    format!("{file}: covariate '{name}' has {} different numbers", levels.len()),
                    "group them into a few categories"
                );
            }
        }
        let folds = read_folds(&labelled, &classes, folds, seed)?;
        Ok(Self { samples, classes, folds, covariates })
    }

    /// A sample's level of each covariate.
    pub fn levels_of(&self, sample: usize) -> Vec<Option<usize>> {
        self.covariates.iter().map(|covariate| covariate.values[sample]).collect()
    }
}

fn read_folds(labelled: &Sheet, classes: &Factor, folds: &str, seed: u64) -> Result<Factor> {
    let most = MOST_FOLDS.min(labelled.samples().len());
    let factor = match folds.parse::<usize>() {
        Ok(count) if !(2..=most).contains(&count) => {
            refuse!("--folds {count}: give 2 to {most} folds for these samples")
        }
        Ok(count) => {
            let ids: Vec<&str> = labelled.samples().iter().map(String::as_str).collect();
            let codes = bunhill_stats::folds::assign(&ids, &classes.codes, count, seed);
            Factor { name: "fold".into(), levels: (1..=count).map(|fold| fold.to_string()).collect(), codes }
        }
        Err(_) => labelled.factor(folds)?,
    };
    let file = labelled.file();
    if factor.levels.len() > most {
        refuse!(
            format!("{file}: column '{folds}' makes {} folds, and the limit is {most}", factor.levels.len()),
            "merge its groups"
        );
    }
    for (class, members) in classes.levels.iter().zip(classes.members()) {
        let fold = factor.codes[members[0]];
        if members.iter().all(|&sample| factor.codes[sample] == fold) {
            refuse!(
                format!(
                    "{file}: every sample of class '{class}' has '{}' in column '{folds}', so that fold leaves none to learn \
                 from",
                    factor.levels[fold]
                ),
                "choose other --folds"
            );
        }
    }
    Ok(factor)
}
