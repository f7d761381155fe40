//! What the sheet says of the samples: their classes and covariates.

use bunhill_contracts::Adjustment;
use bunhill_design::{Factor, Sheet};
use bunhill_stage::{Result, refuse};
use bunhill_tables::Matrix;

use crate::covariates::Covariate;

/// A class must survive losing one sample to an outer fold and another to an inner one.
const LEAST_CLASS_SIZE: usize = 3;
const MOST_CLASSES: usize = 200;

/// The labelled samples.
pub struct Labels {
    /// Their positions in the sheet and the matrix.
    pub samples: Vec<usize>,
    /// Their rows of the sheet.
    pub sheet: Sheet,
    /// Their classes.
    pub classes: Factor,
    /// The covariates, of unlabelled samples too.
    pub covariates: Vec<Covariate>,
}

impl Labels {
    /// Reads and checks the columns that the user named.
    pub fn new(sheet: &Sheet, variable: &str, covariates: &[String]) -> Result<Self> {
        let (samples, labelled) = labelled(sheet, variable)?;
        let classes = labelled.factor(variable)?;
        let count = classes.levels.len();
        if !(2..=MOST_CLASSES).contains(&count) {
            refuse!(
                at = sheet.file(),
                "column '{variable}' has {count} classes",
                "choose one with 2 to {MOST_CLASSES}"
            );
        }
        let mut sizes = classes.levels.iter().zip(classes.members()).map(|(class, members)| (class, members.len()));
        if let Some((class, size)) = sizes.find(|&(_, size)| size < LEAST_CLASS_SIZE) {
            refuse!(
                at = sheet.file(),
                "column '{variable}' has only {size} of class '{class}', and cross-validation needs {LEAST_CLASS_SIZE}",
                "merge it with another, or leave its cells empty"
            );
        }
        let covariates = covariates.iter().map(|term| Covariate::new(sheet, term)).collect::<Result<Vec<_>>>()?;
        for (position, Covariate { name, .. }) in covariates.iter().enumerate() {
            if *name == classes.name || covariates[..position].iter().any(|earlier| earlier.name == *name) {
                refuse!("--covariates: '{name}' is the column of classes, or is named twice", "take it out");
            }
        }
        Ok(Self { samples, sheet: labelled, classes, covariates })
    }

    /// A sample's value of each covariate.
    pub fn covariates_of(&self, sample: usize) -> Vec<f64> {
        self.covariates.iter().map(|covariate| covariate.values[sample]).collect()
    }
}

/// The samples that have a class, and their rows of the sheet.
pub fn labelled(sheet: &Sheet, variable: &str) -> Result<(Vec<usize>, Sheet)> {
    let cells = sheet.cells(variable)?;
    let samples: Vec<usize> = (0..cells.len()).filter(|&sample| cells[sample].is_some()).collect();
    let rows = sheet.subset(&samples);
    Ok((samples, rows))
}

/// Refuses a matrix whose adjustment for batches knew the `classes` of the `labelled` samples, under their own name or
/// as a column that merges or divides them. Each sample's values then carry its class, however it is held out.
pub fn refuse_leaked(matrix: &Matrix, labelled: &Sheet, classes: &Factor) -> Result<()> {
    let Some(Adjustment { protected, batch, unadjusted, .. }) = &matrix.metadata.adjustment else { return Ok(()) };
    let tells_classes = |column: &&String| {
        let Ok(known) = labelled.factor(column) else { return false };
        // A measurement differs for nearly every sample, and so lies within the classes without telling them.
        let is_grouping = (2..=known.codes.len() / 2).contains(&known.levels.len());
        known.name == classes.name || is_grouping && (known.is_within(classes) || classes.is_within(&known))
    };
    let Some(column) = protected.iter().find(tells_classes) else { return Ok(()) };
    let original = unadjusted.as_ref().map_or(String::new(), |path| format!(", {path},"));
    refuse!(
        at = matrix.path(),
        "its batches were adjusted using the classes in '{column}', so any accuracy would be flattered",
        "classify the unadjusted matrix{original} with --batch {batch}"
    )
}
