//! Questions in each form, checked by what they estimate on exact data.

use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::dot;

use super::*;
use crate::analysis::estimators_of;
use crate::sheet::tests::sheet;

fn request(formula: &str, variable: &str, reference: &str) -> Request {
    let comparison =
        Comparison { name: None, variable: variable.into(), reference: Some(reference.into()), target: None };
    Request { formula: Formula::parse(formula).unwrap(), comparisons: vec![comparison], ..Request::default() }
}

fn estimates(analysis: &Analysis, values: &[f64]) -> Vec<f64> {
    let estimators = estimators_of(&analysis.columns, &analysis.contrasts).unwrap();
    estimators.iter().map(|estimator| (1e9 * dot(estimator, values)).round() / 1e9).collect()
}

fn course() -> Sheet {
    sheet(&[("strain", "wt wt wt wt mut mut mut mut"), ("hour", "0 1 2 4 0 1 2 4")])
}

/// The wild type rises by 1 an hour, and the mutant by 3.
const COURSE: [f64; 8] = [0.0, 1.0, 2.0, 4.0, 0.0, 3.0, 6.0, 12.0];

#[test]
fn an_effect_is_taken_at_each_level_of_another_factor() {
    let each = Request { at: vec![("hour".into(), None)], may_cross: true, ..request("~ 1", "strain", "wt") };
    let analysis = each.resolve(&course()).unwrap();
    assert_eq!(estimates(&analysis, &COURSE), [0.0, 2.0, 4.0, 8.0]);
    let last = &analysis.contrasts[3];
    assert_eq!(last.name, "mut_vs_wt_at_hour_4");
    assert_eq!(last.description, "strain 'mut' against 'wt', where hour is '4'");
    assert_eq!(last.compares.as_ref().unwrap().samples, Some([vec![3], vec![7]]));
    assert_eq!(analysis.design.time_column(), Some("hour"));

    let at = vec![("hour".into(), Some("3".into()))];
    let between = Request { at: at.clone(), ..request("~ strain * ns(hour, 2)", "strain", "wt") };
    assert_eq!(estimates(&between.resolve(&course()).unwrap(), &COURSE), [6.0]);
    assert!(Request { at, ..request("~ strain + ns(hour, 2)", "strain", "wt") }.resolve(&course()).is_err());
}

#[test]
fn points_of_a_curve_are_compared_like_levels() {
    let analysis = request("~ strain * poly(hour, 2)", "hour", "0").resolve(&course()).unwrap();
    assert_eq!(estimates(&analysis, &COURSE), [2.0, 4.0, 8.0]);
    assert!(analysis.contrasts[0].description.ends_with("averaged over strain ('mut', 'wt')"));
}

#[test]
fn a_joint_test_of_contrasts_is_that_of_their_term() {
    let tests = ["hour", "any=1 - 0, hour2 - hour0, 4_vs_0", "strain + hour", "strain, 1 - 0"].map(String::from).into();
    let analysis = Request { tests, ..request("~ strain + factor(hour)", "hour", "0") }.resolve(&course()).unwrap();
    let ranks: Vec<usize> = analysis.tests.iter().map(|test| test.reduced.len()).collect();
    assert_eq!((ranks, analysis.tests[1].name.as_str()), (vec![2, 2, 1, 3], "any"));
    let without_term = Basis::spanning(&analysis.tests[0].reduced);
    assert!(analysis.tests[1].reduced.iter().all(|column| without_term.contains(column)));
}

#[test]
fn a_pool_in_every_plex_joins_the_plexes_and_is_no_group() {
    let sheet = sheet(&[("group", "Pool a a a b b b Pool"), ("plex", "1 1 1 1 2 2 2 2")]);
    let analysis = request("~ 1", "group", "a").resolve(&sheet).unwrap();
    assert_eq!(estimates(&analysis, &[5.0, 6.0, 6.0, 6.0, 18.0, 18.0, 18.0, 15.0]), [2.0]);
    assert_eq!(analysis.contrasts[0].compares.as_ref().unwrap().samples, Some([vec![1, 2, 3], vec![4, 5, 6]]));
    assert!(request("~ 1", "group", "Pool").resolve(&sheet).unwrap().bridge.is_none());
}
