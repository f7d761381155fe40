use bunhill_stats::random::{normal, stream, uniform};

use super::*;
use crate::scale::profile::Sample;

/// The verdict on 8 samples of log2 values, about `level`, after `change`, which also gets a uniform number.
fn verdict(features: usize, level: f64, change: impl Fn(f64, f64) -> f64) -> Option<Scale> {
    let mut random = stream(1, 0);
    let levels: Vec<f64> = (0..features).map(|_| level + 2.5 * normal(&mut random)).collect();
    let sample = |_| {
        let mut value = |level: &f64| change(level + 0.3 * normal(&mut random), uniform(&mut random));
        Sample::new(&levels.iter().map(&mut value).collect::<Vec<_>>(), 1)
    };
    judge(&Profile::new(&(0..8).map(sample).collect::<Vec<_>>())).certain
}

fn reads(log: f64, dither: f64) -> f64 {
    (log.exp2() + dither).floor()
}

#[test]
fn logarithms_are_never_logged_again() {
    assert_eq!(verdict(3000, 8.0, |log, _| log), Some(Log2));
    assert_eq!(verdict(3000, 0.0, |log, _| log), Some(Log2));
    assert_eq!(verdict(3000, 25.0, |log, _| log), Some(Log2));
    assert_eq!(verdict(3000, 3.0, |log, _| log.max(3.32)), Some(Log2));
    assert_eq!(verdict(3000, 0.0, |log, _| (log.exp2() + 1.0).log2()), Some(Log2));
    assert_eq!(verdict(3000, 3.0, |log, dither| (reads(log, dither) + 1.0).log2()), Some(Log2));
}

#[test]
fn intensities_are_known_in_any_units() {
    for level in [-20.0, -6.0, 8.0, 24.0] {
        assert_eq!(verdict(3000, level, |log, _| log.exp2()), Some(Intensity), "{level}");
    }
    assert_eq!(verdict(3000, 8.0, |log, _| log.exp2().round() - 50.0), Some(Intensity));
    assert_eq!(verdict(3000, 24.0, |log, lost| if lost < 0.2 { 0.0 } else { log.exp2().round() }), Some(Intensity));
}

#[test]
fn sequencing_keeps_its_zeros() {
    assert_eq!(verdict(3000, 5.0, reads), Some(Counts));
    assert_eq!(verdict(3000, 13.0, reads), Some(Counts));
    assert_eq!(verdict(3000, 5.0, |log, dither| 0.93 * reads(log, dither)), Some(Counts));
    assert_eq!(verdict(20_000, 2.0, |log, dither| reads(log + 2.0, dither) / (3.0 + dither)), Some(Tpm));
}

#[test]
fn proportions_are_known_as_shares_and_as_percentages() {
    for top in [1.0, 100.0] {
        assert_eq!(verdict(3000, 0.0, |log, _| top / (1.0 + log.exp2())), Some(Proportion));
    }
    assert_eq!(verdict(3000, 0.0, |log, _| (100.0 / (1.0 + log.exp2())).round()), Some(Proportion));
}

#[test]
fn what_could_be_either_is_left_to_the_user() {
    assert_eq!(verdict(3000, 9.0, |log, lost| if lost < 0.005 { 0.0 } else { log.exp2() }), None);
    assert_eq!(verdict(3000, 7.0, |log, _| log.exp2().round().max(20.0)), None);
    assert_eq!(verdict(12, 15.0, |log, _| (0.25 * log).exp2()), None);
}

#[test]
fn a_few_logarithms_or_counts_are_still_known() {
    for features in [8, 30, 60] {
        assert_eq!(verdict(features, 12.0, |log, _| log), Some(Log2), "{features}");
        assert_eq!(verdict(features, 6.0, reads), Some(Counts), "{features}");
    }
}
