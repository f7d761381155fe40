//! What was compared and how it was called, whichever stages did it.

use bunhill_contracts::Record;
use bunhill_contracts::records::batch_unconfound::{ContrastFit, Unconfounding};
use bunhill_contracts::records::contrast::{Centred, Comparison, Contrasted};
use bunhill_contracts::records::threshold::{CallRule, Thresholded};
use bunhill_design::Formula;
use bunhill_stage::Result;
use bunhill_tables::Step;

#[derive(Debug, Default)]
pub(crate) struct Modelled {
    /// The sheet's columns in the model, those that were compared first.
    pub(crate) variables: Vec<String>,
    pub(crate) batch: Option<String>,
    /// The column of times, in a time course.
    pub(crate) time: Option<String>,
    /// The columns that were left out on purpose.
    pub(crate) ignored: Vec<String>,
    /// The contrasts that compare two levels, or are slopes.
    pub(crate) comparisons: Vec<Comparison>,
    pub(crate) centred: Vec<Centred>,
    pub(crate) is_voom: bool,
    pub(crate) is_glm: bool,
    pub(crate) rule: CallRule,
    /// The false discovery rate of the calls, if a stage made any.
    pub(crate) fdr: Option<f64>,
}

impl Modelled {
    pub(crate) fn of(history: &[Step]) -> Result<Self> {
        let mut modelled = Self::default();
        for step in history {
            match step.stage.as_str() {
                Unconfounding::STAGE => modelled.add_batches(step.record()?),
                <Contrasted>::STAGE => modelled.add_models(step.record()?),
                Thresholded::STAGE => {
                    let Thresholded { rule, fdr, .. } = step.record()?;
                    (modelled.rule, modelled.fdr) = (rule, Some(fdr));
                }
                _ => {}
            }
        }
        let compared = modelled.comparisons.iter().map(|comparison| comparison.variable.clone());
        modelled.variables.splice(0..0, compared.collect::<Vec<_>>());
        Ok(modelled)
    }

    fn add_batches(&mut self, record: Unconfounding) {
        self.batch = Some(record.batch);
        self.variables = record.protected;
        self.ignored = record.ignored;
        self.fdr = record.fdr;
        let compared =
            |fit: ContrastFit| Some(Comparison { contrast: fit.contrast, variable: fit.variable?, levels: fit.levels });
        self.comparisons = record.contrasts.into_iter().filter_map(compared).collect();
    }

    fn add_models(&mut self, record: Contrasted) {
        // The models replace those of a step that only adjusted the matrix.
        *self = Self { batch: record.batch.or(self.batch.take()), ignored: record.ignored, ..Self::default() };
        (self.is_voom, self.is_glm) = (record.voom, record.glm);
        for model in record.models {
            let variables = Formula::parse(&model.formula).into_iter().flat_map(|formula| formula.variables);
            self.variables.extend(variables.map(|variable| variable.column));
            self.comparisons.extend(model.comparisons);
            self.centred.extend(model.centred);
            self.time = self.time.take().or(model.time_column);
        }
    }

    pub(crate) fn comparison(&self, contrast: &str) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| comparison.contrast == contrast)
    }
}
