//! The sampler on data drawn from its own model, and the agreement of its two paths.

use bunhill_stats::linalg::Mat;
use bunhill_stats::random::{Stream, normal, stream, uniform};
use rand_distr::{ChiSquared, Distribution};

use super::chunk::{MIXED, Moderated};
use super::feature::{Coordinate, Scatter};
use super::layout::tests::two_groups;
use super::*;

const SCHEDULE: Schedule = Schedule { chains: 4, burn_in: 25, iterations: 150, doublings: 4, seed: 1 };
const WEIGHTS: [f64; MIXED] = [0.8, 0.4, 0.3, 0.5];
const DF: f64 = 6.0;
const EFFECT_SCALE: f64 = 3.0;
const SHARE: f64 = 0.1;
/// The slopes of each direction's batch effects on a constant and on one loading.
const SLOPES: [[f64; 2]; 2] = [[0.7, -0.4], [-0.2, 0.9]];

/// A feature and its true effect. Its loadings hold its predictors and then its variances.
fn draw_feature(treatment: &[f64], random: &mut Stream) -> (Feature, f64) {
    let variances: [f64; MIXED] = std::array::from_fn(|k| 0.1 * if k < 3 { normal(random).exp() } else { 1.0 });
    let mix: f64 = variances.iter().zip(WEIGHTS).map(|(variance, weight)| variance * weight).sum();
    let (lambda, loading) = (DF / ChiSquared::new(DF).unwrap().sample(random), normal(random));
    let effect = f64::from(uniform(random) < SHARE) * lambda.sqrt() * EFFECT_SCALE * normal(random);
    let coordinate = |(&treatment, [level, slope]): (&f64, [f64; 2])| {
        let error = (lambda * (variances[1] + mix)).sqrt() * normal(random);
        Coordinate { value: treatment * effect + level + slope * loading + error, treatment, spread: 1.0 }
    };
    let feature = Feature {
        abundance: 0.0,
        between: treatment.iter().zip(SLOPES).map(coordinate).collect(),
        rotation: None,
        within: 0.0,
        within_weight: 0.0,
        loadings: [&[1.0, loading][..], &variances].concat(),
        scatter: [Scatter { sum: 1.0, df: 1.0 }; 2],
        control: false,
    };
    (feature, effect)
}

#[test]
fn the_sampler_recovers_its_own_model() {
    for treatment in [&[1.4][..], &[1.2, 0.7]] {
        let mut random = stream(7, 0);
        let (features, effects): (Vec<_>, Vec<_>) = (0..8000).map(|_| draw_feature(treatment, &mut random)).unzip();
        let features: Vec<&Feature> = features.iter().collect();
        let moderate = |feature: &Feature| Moderated {
            variances: feature.loadings[2..].try_into().unwrap(),
            df: [30.0; 2],
            predictors: feature.loadings[..2].to_vec(),
        };
        let chunks: Vec<Chunk> =
            features.chunks(LANES).map(|some| Chunk::new(some, treatment.len(), moderate)).collect();
        let draws = Draws::of_all(&chunks, SCHEDULE);

        assert!(draws.worst_rhat() < 1.05, "R-hat {}", draws.worst_rhat());
        for (summary, truth) in draws.summaries.iter().zip(WEIGHTS.into_iter().chain([DF, EFFECT_SCALE, SHARE])) {
            // With fourteen parameters, one is expected to fall just outside its 95% interval.
            let sd = (summary.interval[1] - summary.interval[0]) / 3.92;
            assert!(
                (summary.mean - truth).abs() < 3.0 * sd && sd < 0.3 * truth,
                "{}: {} +- {sd}",
                summary.name,
                summary.mean
            );
        }
        let slopes = draws.mean.slopes.iter().flatten().zip(SLOPES.as_flattened());
        slopes.for_each(|(found, truth)| assert!((found - truth).abs() < 0.03, "{found} for {truth}"));

        let conclude = |(chunk, features)| posterior::posteriors(chunk, features, &[1.0; 2], &draws);
        let posteriors: Vec<Posterior> = chunks.iter().zip(features.chunks(LANES)).flat_map(conclude).collect();
        let covered = posteriors.iter().zip(&effects).filter(|(posterior, effect)| {
            let [low, _, high] = posterior.sign_and_quantiles([0.025, 0.5, 0.975]).1;
            (low..=high).contains(effect)
        });
        assert!(covered.count() as f64 >= 0.95 * effects.len() as f64);
        let likely = || posteriors.iter().zip(&effects).filter(|(posterior, _)| posterior.probability > 0.5);
        let expected_false: f64 = likely().map(|(posterior, _)| 1.0 - posterior.probability).sum();
        let truly_false = likely().filter(|(_, effect)| **effect == 0.0).count() as f64;
        assert!((truly_false - expected_false).abs() < 3.5 * expected_false.sqrt(), "{truly_false}, {expected_false}");
    }
}

#[test]
fn equal_weights_give_the_results_of_no_weights() {
    let (group, batch) = ([0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0], [0, 0, 0, 0, 1, 1, 1, 2, 2]);
    let mut random = stream(2, 0);
    let shifts = Mat::from_fn(200, 3, |_, _| normal(&mut random));
    let values = Mat::from_fn(200, 9, |row, sample| 8.0 + shifts[(row, batch[sample])] + normal(&mut random));
    let reducer = Reducer::new(two_groups(&group, &batch), None, &[], 0);
    let features: Vec<Feature> = reducer.reduce(values.as_ref(), None, |_| false).into_iter().flatten().collect();
    let fit = Fit::new(reducer, &features, Schedule { iterations: 10, doublings: 0, ..SCHEDULE }, false).unwrap();
    let numbers = |weights| {
        let outcomes = fit.apply(fit.reducer.reduce(values.as_ref(), weights, |_| false)).into_iter().flatten();
        let numbers = |(_, own): (_, Posterior)| {
            [own.test.centre, own.test.scale, own.probability, own.batch_effect]
                .into_iter()
                .chain(own.batch_coordinates)
        };
        outcomes.flat_map(numbers).collect::<Vec<f64>>()
    };
    let weights = Mat::from_fn(200, 9, |_, _| 3.0);
    let (plain, weighted) = (numbers(None), numbers(Some(weights.as_ref())));
    assert_eq!(plain.len(), 200 * 6);
    plain.iter().zip(weighted).for_each(|(plain, weighted)| assert!((plain - weighted).abs() < 1e-8));
}
