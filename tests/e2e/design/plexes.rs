//! Isobaric plexes: joined by a pooled reference channel, or centred by another program.

use bunhill_stats::random::{normal, stream};
use bunhill_stats::summary::{mean, median, variance};

use super::{share_significant, test};
use crate::support::{Sandbox, assert_close};

const FEATURES: usize = 3000;
const COMPARISON: &str = "--variable group --reference a";

/// Each plex shifts each feature greatly. A pool has the technical error alone, and group `b` is higher by `effect`.
fn simulate(plexes: &[&str], effect: impl Fn(usize) -> f64) -> (Sandbox, Vec<Vec<f64>>) {
    let (sandbox, mut random) = (Sandbox::new(), stream(6, 0));
    let channels: Vec<(usize, &str)> = plexes
        .iter()
        .enumerate()
        .flat_map(|(plex, groups)| groups.split(' ').map(move |group| (plex, group)))
        .collect();
    let feature = |row: usize| {
        let scale = (0.3 * normal(&mut random)).exp();
        let levels: Vec<f64> = plexes.iter().map(|_| 20.0 + 1.5 * normal(&mut random)).collect();
        let value = |&(plex, group): &(usize, &str)| {
            let sd = if ["a", "b"].contains(&group) { 0.3 } else { 0.12 };
            levels[plex] + effect(row) * f64::from(group == "b") + scale * sd * normal(&mut random)
        };
        channels.iter().map(value).collect()
    };
    let values: Vec<Vec<f64>> = (0..FEATURES).map(feature).collect();
    sandbox.write_matrix("m.tsv", FEATURES, channels.len(), |row, sample| values[row][sample]);
    let of_plex: Vec<String> = channels.iter().map(|(plex, _)| format!("p{plex}")).collect();
    sandbox.write_sheet("s.tsv", &[("group", &plexes.join(" ")), ("plex", &of_plex.join(" "))]);
    (sandbox, values)
}

#[test]
fn tests_across_plexes_are_calibrated_in_every_layout() {
    for (plexes, least) in [
        (&["pool a a b b", "pool a a b b", "pool a a b b", "pool a a b b"][..], 0.035),
        (&["Pool a a a a", "Pool a a a a", "Pool b b b b", "Pool b b b b"], 0.03),
        (&["bridge a a a a b", "bridge a b b b b"], 0.035),
        (&["ref a a a a ref", "ref b b b b ref"], 0.03),
        // With no pool to spare, it is taken to vary as a sample does.
        (&["pool a a a a a", "pool b b b b b"], 0.0),
    ] {
        let (sandbox, _) = simulate(plexes, |_| 0.0);
        assert!(test(&sandbox, COMPARISON).contains("reference channels join"));
        let share = share_significant(&sandbox);
        assert!((least..0.065).contains(&share), "{plexes:?}: {share}");
        assert_eq!(sandbox.texts("t.parquet", "contrast"), ["b_vs_a"; FEATURES]);
    }
}

#[test]
fn a_config_finds_effects_across_plexes_that_share_only_the_pool() {
    let effect = |row: usize| [1.5, -1.5][row / 10 % 2] * f64::from(row.is_multiple_of(10));
    let (sandbox, _) = simulate(&["x a a a a", "x a a a a", "x b b b b", "x b b b b"], effect);
    let config = "input: m.tsv\nsamples: s.tsv\nscale: log2\ncontrast: {variable: group, reference: a, bridge: x}\n";
    sandbox.write("c.yaml", config);
    sandbox.run("run c.yaml -o out");
    let called = sandbox.table("out/results.parquet").flags("called").unwrap();
    let count = |real: bool| (0..FEATURES).filter(|&row| called[row] && (effect(row) != 0.0) == real).count();
    assert!(count(true) > 270 && count(false) < 25, "{} true, {} false", count(true), count(false));
    assert_eq!(sandbox.numbers("out/results.parquet", "n_reference")[0], 8.0);

    sandbox.write("s.tsv", sandbox.read("s.tsv").replacen("\tx\t", "\ta\t", 1));
    sandbox.refuses("run c.yaml -o other", &["in every batch", "'x'"]);
}

#[test]
fn centred_plexes_are_tested_exactly_and_rescaled_ones_are_refused() {
    let (sandbox, values) = simulate(&["a a a a b b b b", "a a a a b b b b"], |_| 0.0);
    let with_plexes = format!("{COMPARISON} --batch plex");
    test(&sandbox, &with_plexes);
    let raw = sandbox.numbers("e.parquet", "estimate");
    let plex = |row: usize, sample: usize| values[row][sample / 8 * 8..][..8].to_vec();

    sandbox.write_matrix("m.tsv", FEATURES, 16, |row, sample| values[row][sample] - median(&mut plex(row, sample)));
    test(&sandbox, &with_plexes);
    assert_close(&sandbox.numbers("e.parquet", "estimate"), &raw, 1e-9);

    sandbox.write_matrix("m.tsv", FEATURES, 16, |row, sample| {
        (values[row][sample] - mean(&plex(row, sample))) / variance(&plex(row, sample)).powf(0.25)
    });
    sandbox
        .refuses(&format!("contrast -i m.tsv -s s.tsv --scale log2 {with_plexes} -o x.parquet"), &["removed already"]);
}
