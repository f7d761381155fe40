//! The features that drive each class.

use std::collections::HashMap;

use bunhill_contracts::columns::{ESTIMATE, FEATURE, T};
use bunhill_contracts::records::classify as record;
use bunhill_stats::simd::{dot, sum};
use bunhill_tables::{Frame, Matrix};

use crate::screen::Feature;
use crate::train::Trained;

/// Features in less of the averaged classifier than this are not listed.
const LEAST_INCLUSION: f64 = 0.01;
/// The features of each class that the record keeps.
const LEADERS: usize = 10;

/// A feature, under the class that it sets apart most.
pub struct Driver {
    row: usize,
    class: usize,
    /// The class's mean less that of the other samples.
    estimate: f64,
    t: f64,
    inclusion: f64,
    fold_inclusion: f64,
}

/// The drivers of the classifier fitted to all labelled samples, by class and then strongest first.
pub fn list(trained: &Trained) -> Vec<Driver> {
    let (folds, mut in_folds) = (&trained.classifiers[..trained.classifiers.len() - 1], HashMap::<usize, f64>::new());
    for (feature, inclusion) in folds.iter().flat_map(|classifier| classifier.inclusions()) {
        *in_folds.entry(feature.row).or_default() += inclusion / folds.len() as f64;
    }
    let driver = |(feature, inclusion): (&Feature, f64)| {
        let contrasts = (0..feature.means.len()).map(|class| (class, against_the_rest(feature, class)));
        // Two classes mirror each other, and the tie goes to the one in which the feature is higher.
        let strength = |t: f64| t.abs() + 1e-9 * t;
        let (class, (estimate, t)) = contrasts.max_by(|a, b| strength(a.1.1).total_cmp(&strength(b.1.1)))?;
        let fold_inclusion = in_folds.get(&feature.row).map_or(0.0, |share| share.min(1.0));
        (inclusion >= LEAST_INCLUSION).then_some(Driver {
            row: feature.row,
            class,
            estimate,
            t,
            inclusion,
            fold_inclusion,
        })
    };
    let mut drivers: Vec<Driver> = trained.whole().inclusions().filter_map(driver).collect();
    drivers.sort_by(|a, b| a.class.cmp(&b.class).then(b.t.abs().total_cmp(&a.t.abs())));
    drivers
}

/// The difference in means, and its moderated t.
fn against_the_rest(Feature { means, counts, variance, .. }: &Feature, class: usize) -> (f64, f64) {
    let others = sum(counts) - counts[class];
    let estimate = means[class] - (dot(means, counts) - means[class] * counts[class]) / others;
    (estimate, estimate / (variance * (1.0 / counts[class] + 1.0 / others)).sqrt())
}

/// Each class's strongest few, for the predictions' history.
pub fn leaders(drivers: &[Driver], matrix: &Matrix, classes: &[String]) -> Vec<record::Driver> {
    let ids: Vec<&str> = matrix.ids().collect();
    let leaders = drivers.chunk_by(|a, b| a.class == b.class).flat_map(|drivers| drivers.iter().take(LEADERS));
    let record = |&Driver { class, row, estimate, t, .. }: &Driver| record::Driver {
        class: classes[class].clone(),
        feature: ids[row].to_owned(),
        estimate,
        t,
    };
    leaders.map(record).collect()
}

/// The table.
pub fn frame(drivers: &[Driver], matrix: &Matrix, classes: &[String]) -> Frame {
    let features = matrix.features().take(&drivers.iter().map(|driver| driver.row).collect::<Vec<_>>());
    let mut frame = Frame::default();
    frame
        .put(FEATURE, features.columns()[0].1.clone())
        .put_text("class", drivers.iter().map(|driver| &classes[driver.class]))
        .put_numbers(ESTIMATE, drivers.iter().map(|driver| driver.estimate))
        .put_numbers(T, drivers.iter().map(|driver| driver.t))
        .put_numbers("inclusion", drivers.iter().map(|driver| driver.inclusion))
        .put_numbers("fold_inclusion", drivers.iter().map(|driver| driver.fold_inclusion))
        .annotate(&features);
    frame
}
