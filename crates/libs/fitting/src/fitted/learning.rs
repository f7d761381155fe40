//! What is learned once the errors are known: the centres, and the chances of detection.

use bunhill_stats::detection::Detection;
use bunhill_tables::Block;
use rayon::prelude::*;

use super::FittedModel;
use crate::centring;
use crate::options::Absence;
use crate::presence::Groups;

impl FittedModel<'_> {
    pub(crate) fn may_centre(&self) -> bool {
        centring::applies_to(&self.matrix, self.options)
    }

    /// A missing proportion is not a low one.
    pub(crate) fn may_test_absence(&self) -> bool {
        let is_logit = self.matrix.metadata.normalization.as_ref().is_some_and(|known| known.is_logit());
        self.options.absence == Absence::Auto && !is_logit
    }

    /// Marks each contrast in which one group lacks a feature of this block.
    pub(crate) fn note_absent(&self, block: &Block, has_absent: &mut [bool]) {
        if block.values.par_chunks(block.rows.max(1)).any(|column| column.iter().sum::<f64>().is_nan()) {
            for (groups, has_absent) in self.groups.iter().zip(has_absent).filter(|(_, known)| !**known) {
                *has_absent =
                    groups.as_ref().is_some_and(|groups| !groups.presence(block, false, None).absent.is_empty());
            }
        }
    }

    /// Fits the centres to these features, and the chances of detection for each contrast that needs them.
    pub(crate) fn learn_from(&mut self, features: &Block, has_absent: &[bool]) {
        if self.may_centre() {
            let contrasts = centring::contrasts(self.experiment);
            let model = self.experiment.model(&self.experiment.analysis.columns, &contrasts, &self.shared);
            let (fits, ()) = self.fit_units(features, |values| (model.fit(values, &self.shared.weighting), ()));
            self.shared.shifts = centring::shifts(self.experiment, &fits, self.prior_shape());
        }
        if self.may_test_absence() && has_absent.contains(&true) {
            let fit = |(groups, &is_needed): (&Option<Groups>, &bool)| {
                Detection::fit(&groups.as_ref().filter(|_| is_needed)?.sightings(features))
            };
            self.shared.detection = self.groups.par_iter().zip(has_absent).map(fit).collect();
        }
    }
}
