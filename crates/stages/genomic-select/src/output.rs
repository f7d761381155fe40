//! The tables of predictions and of marker effects, one trait at a time.

use std::iter::repeat_n;

use bunhill_genetics::Trait;
use bunhill_kinship::Panel;
use bunhill_tables::Frame;

use crate::fit::Fit;
use crate::folds::Fold;
use crate::outcome::Prediction;

/// The samples, as the genotype file orders them.
pub struct Samples<'a> {
    ids: &'a [String],
    /// Each one's place in the panel.
    places: Vec<usize>,
    missing_calls: Vec<f64>,
}

impl<'a> Samples<'a> {
    /// `order` gives the place in the file of each of the panel's samples.
    pub fn new(ids: &'a [String], order: &[usize], panel: &Panel) -> Self {
        let mut places = vec![0; ids.len()];
        order.iter().enumerate().for_each(|(place, &sample)| places[sample] = place);
        Self { ids, places, missing_calls: panel.missing_by_sample() }
    }

    /// The ids of those that lack more than half of `markers` calls.
    pub fn mostly_missing(&self, markers: usize) -> Vec<&String> {
        let is_poor = |&(_, &place): &(&String, &usize)| 2.0 * self.missing_calls[place] > markers as f64;
        self.ids.iter().zip(&self.places).filter(is_poor).map(|(id, _)| id).collect()
    }

    /// `observed` and `predictions` are in the panel's order.
    pub fn predictions(&self, name: &str, observed: &[f64], predictions: &[Prediction], folds: &[Fold]) -> Frame {
        let places = || self.places.iter().copied();
        let predictions = || places().map(|place| predictions[place]);
        let mut frame = Frame::default();
        frame
            .put_text("sample", self.ids)
            .put_text("trait", repeat_n(name, self.ids.len()))
            .put_numbers("observed", places().map(|place| observed[place]))
            .put_numbers("predicted", predictions().map(|prediction| prediction.total()))
            .put_optional_text("fold", predictions().map(|prediction| prediction.fold.map(|fold| &folds[fold].name)))
            .put_numbers("reliability", predictions().map(|prediction| prediction.reliability))
            .put_numbers("genetic_value", predictions().map(|prediction| prediction.genetic))
            .put_numbers("full_genetic_value", predictions().map(|prediction| prediction.full_genetic))
            .put_integers("missing_calls", places().map(|place| self.missing_calls[place] as i64));
        frame
    }

    /// Adds the columns that only repeated records need.
    pub fn add_records(&self, frame: &mut Frame, each: &Trait, predictions: &[Prediction]) {
        let mut counts = vec![0; self.places.len()];
        each.records.iter().for_each(|record| counts[record.sample] += 1);
        frame
            .put_integers("records", self.places.iter().map(|&place| counts[place]))
            .put_numbers("permanent_effect", self.places.iter().map(|&place| predictions[place].permanent));
    }
}

/// Adds one trait's effects to the columns that describe the markers.
pub fn effects(markers: &Frame, name: &str, panel: &Panel, fit: &Fit) -> Frame {
    let mut frame = markers.clone();
    frame
        .put_text("trait", repeat_n(name, panel.markers()))
        .put_numbers("effect", fit.effects.iter().copied())
        .put_numbers("effect_sd", fit.effect_sd.clone().unwrap_or_else(|| vec![f64::NAN; panel.markers()]))
        .put_numbers("inclusion_probability", fit.inclusion.iter().copied())
        .put_numbers("mean_copies", panel.means.iter().copied())
        .put_integers("missing_calls", panel.missing.iter().map(|&count| count as i64));
    frame
}
