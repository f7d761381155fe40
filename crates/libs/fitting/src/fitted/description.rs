//! A fitted model, for the log and the record.

use bunhill_contracts::records::contrast::{Centred, Model};

use super::FittedModel;
use crate::shared::{Shared, Shift};

impl FittedModel<'_> {
    pub(crate) fn log(&self) {
        self.experiment.log(&self.shared);
        for Centred { contrast, shift, unresponsive } in self.centred() {
            let is_test = self.experiment.analysis.tests.iter().any(|test| test.name == contrast);
            let place = if is_test { format!("differ by up to {shift:.2}") } else { format!("peak at {shift:+.2}") };
            tracing::info!(
                "{contrast}: about {:.0}% of the features do not respond, and {place} log2 units; that is now the \
                 centre, and --centre none leaves it at zero",
                100.0 * unresponsive
            );
        }
    }

    fn centred(&self) -> Vec<Centred> {
        let describe = |(name, centre): (&str, &Option<Shift>)| {
            let Shift { shift, unresponsive, .. } = *centre.as_ref()?;
            Some(Centred { contrast: name.to_owned(), shift, unresponsive })
        };
        self.experiment.names().zip(&self.shared.shifts).filter_map(describe).collect()
    }

    /// This model, as a record describes it.
    pub fn describe(&self) -> Model<Shared> {
        let design = &self.experiment.analysis.design;
        Model {
            formula: design.formula.to_string(),
            contrasts: self.experiment.names().map(String::from).collect(),
            samples: self.matrix.samples().to_vec(),
            coefficients: design.names.clone(),
            comparisons: self.experiment.comparisons.clone(),
            bridged: self.experiment.analysis.bridge.as_ref().map(|bridge| bridge.plexes.name.clone()),
            time_column: design.time_column().map(String::from),
            pair_by: self.options.pair_by.clone(),
            centred: self.centred(),
            shared: self.shared.clone(),
        }
    }
}
