use bunhill_stats::random::stream;
use bunhill_stats::substitution::{Alphabet, Odds, ProteinRates, RateModel};
use bunhill_stats::summary::ln_sum_exp;

use super::*;

const UNIFORM: Prior = Prior { limit: 500.0, rate: 0.0 };

/// The distance of two sequences of codes.
fn distance(estimator: &Estimator, alphabet: Alphabet, codes: [Vec<u8>; 2]) -> Distance {
    let letter = |&code: &u8| alphabet.letters().get(usize::from(code)).copied().unwrap_or(b'-');
    let letters = codes.map(|codes| codes.iter().map(letter).collect::<Vec<u8>>());
    estimator.distances(&Alignment::new(alphabet, &[&letters[0], &letters[1]]), &[(0, 1)])[0]
}

fn estimator(model: &RateModel) -> Estimator {
    Estimator::new(&Process::new(model, None), UNIFORM, 0.95)
}

#[test]
fn the_expansion_agrees_with_quadrature_wherever_it_is_used() {
    let (mut random, mut expanded) = (stream(3, 0), 0);
    let skewed = RateModel::tamura_nei(&[0.35, 0.15, 0.2, 0.3], 4.0, 9.0);
    for (alphabet, model) in [(Alphabet::Dna, skewed), (Alphabet::Protein, ProteinRates::Wag.model())] {
        for (shape, prior, level) in [(None, UNIFORM, 0.95), (Some(0.4), Prior { limit: 900.0, rate: 0.01 }, 0.99)] {
            let process = Process::new(&model, shape);
            let fast = Estimator::new(&process, prior, level);
            for trial in 0..240 {
                let (sites, pam) = ([60, 400, 5000][trial % 3], 0.1 * 1.033_f64.powi(trial as i32));
                let ancestor = model.draw(sites, &mut random);
                let letters = [model.evolve(&ancestor, pam, &mut random), ancestor]
                    .map(|codes| codes.iter().map(|&code| alphabet.letters()[usize::from(code)]).collect::<Vec<u8>>());
                let alignment = Alignment::new(alphabet, &[&letters[0], &letters[1]]);
                let (mut counts, mut chance) = (vec![0.0; process.classes()], vec![0.0; process.classes()]);
                alignment.count(0, 1, &fast.background, &mut counts, &mut chance);
                let plain = fast.series.posterior(&counts, &chance, sites as f64);
                let found = fast.distances(&alignment, &[(0, 1)])[0].posterior;
                let sd = (plain.interval.1 - plain.interval.0) / (2.0 * if level == 0.95 { 1.96 } else { 2.58 });
                let near =
                    |part: fn(&Posterior) -> f64, tolerance: f64| (part(&found) - part(&plain)).abs() <= tolerance;
                assert!(
                    near(|p| p.mode, 0.002 * sd)
                        && near(|p| p.mean, 0.01 * sd)
                        && near(|p| p.interval.0, 0.02 * sd)
                        && near(|p| p.interval.1, 0.02 * sd)
                        && near(|p| p.ln_bayes_factor, 0.01)
                        && near(|p| p.ln_adjusted_factor, 0.1)
                        && found.is_saturated == plain.is_saturated,
                    "{found:?} against {plain:?}"
                );
                expanded += usize::from(found != plain);
            }
        }
    }
    assert!(expanded > 400, "{expanded}");
}

#[test]
fn summaries_match_a_fine_grid_at_any_length() {
    for prior in [UNIFORM, Prior { limit: 300.0, rate: 0.02 }] {
        let estimator = Estimator::new(&Process::new(&RateModel::dna(1.0), None), prior, 0.9);
        for (sites, mismatches) in [(3, 1), (30, 1), (100, 60), (100, 80), (2000, 3), (5000, 3500), (200_000, 30_000)] {
            let pair = [vec![0; sites], (0..sites).map(|site| 2 * u8::from(site < mismatches)).collect()];
            let found = distance(&estimator, Alphabet::Dna, pair).posterior;
            let step = prior.limit / 2e5;
            let pams: Vec<f64> = (0..200_000).map(|index| (f64::from(index) + 0.5) * step).collect();
            let ln_density = |pam: &f64| {
                let decay = (-pam / 75.0).exp();
                let score = (sites - mismatches) as f64 * (3.0 * decay).ln_1p() + mismatches as f64 * (-decay).ln_1p();
                score - prior.rate * pam + step.ln() + prior.ln_height()
            };
            let ln_evidence = ln_sum_exp(&pams.iter().map(ln_density).collect::<Vec<_>>());
            let expect = |of: &dyn Fn(f64) -> f64| {
                pams.iter().map(|p| of(*p) * (ln_density(p) - ln_evidence).exp()).sum::<f64>()
            };
            let mean = expect(&|pam| pam);
            let sd = expect(&|pam| (pam - mean).powi(2)).sqrt();
            let below = |bound: f64| expect(&|pam| ((bound - pam) / step + 0.5).clamp(0.0, 1.0));
            assert!(
                (found.mean - mean).abs() < 0.01 * sd && (found.ln_bayes_factor - ln_evidence).abs() < 0.01,
                "{found:?}"
            );
            assert!((below(found.interval.0) - 0.05).abs() < 0.002 && (below(found.interval.1) - 0.95).abs() < 0.002);
        }
    }
}

#[test]
fn intervals_cover_simulated_distances() {
    for (alphabet, model) in [(Alphabet::Protein, ProteinRates::Dayhoff.model()), (Alphabet::Dna, RateModel::dna(4.0))]
    {
        let (estimator, mut random, mut covered) = (estimator(&model), stream(5, 0), 0);
        for trial in 0..1500 {
            let (pam, ancestor) = (5.0 + f64::from(trial) / 15.0, model.draw(300, &mut random));
            let pair = [model.evolve(&ancestor, pam, &mut random), ancestor];
            let (low, high) = distance(&estimator, alphabet, pair).posterior.interval;
            covered += usize::from((low..=high).contains(&pam));
        }
        assert!((1395..=1455).contains(&covered), "{covered} of 1500");
    }
}

#[test]
fn the_adjusted_factor_allows_for_composition() {
    let at_rich = RateModel::new(&[42.0, 8.0, 8.0, 42.0], |_, _| 1.0);
    let low_complexity =
        RateModel::new(&std::array::from_fn::<_, 20, _>(|a| if a % 5 == 0 { 20.0 } else { 1.0 }), |_, _| 1.0);
    let (dna, protein, mut random) = (RateModel::dna(1.0), ProteinRates::Dayhoff.model(), stream(6, 0));
    for (alphabet, model, source, is_biased) in [
        (Alphabet::Dna, &dna, &dna, false),
        (Alphabet::Dna, &dna, &at_rich, true),
        (Alphabet::Dna, &RateModel::dna(4.0), &at_rich, true),
        (Alphabet::Protein, &protein, &protein, false),
        (Alphabet::Protein, &protein, &low_complexity, true),
    ] {
        let (estimator, size) = (estimator(model), alphabet.size());
        let odds: Vec<_> = (0..1000).map(|step| model.odds(0.25 + 0.5 * f64::from(step))).collect();
        for pam in [20.0, 90.0, 250.0, 1e4] {
            let shared = source.draw(800, &mut random);
            let target = source.evolve(&shared, pam, &mut random);
            // Residues opposite a gap are no part of the composition.
            let sequences = [[&shared[..], &[1; 200]].concat(), [&target[..], &[size as u8; 200]].concat()];
            let found = distance(&estimator, alphabet, sequences);
            let mut shares = model.background().iter().map(|share| share * 40.0 / 1640.0).collect::<Vec<_>>();
            shared.iter().chain(&target).for_each(|&code| shares[usize::from(code)] += 1.0 / 1640.0);
            let term = |odds: &Odds| {
                let cells = (0..size).flat_map(|a| (0..size).map(move |b| (a, b)));
                let mean: f64 = cells.map(|(a, b)| shares[a] * shares[b] * odds.get(a, b)).sum();
                shared.iter().zip(&target).map(|(&a, &b)| (odds.get(a.into(), b.into()) / mean).ln()).sum::<f64>()
            };
            let expected = ln_sum_exp(&odds.iter().map(term).collect::<Vec<_>>()) - 1000.0_f64.ln();
            assert!((found.posterior.ln_adjusted_factor - expected).abs() < 0.05, "{found:?} against {expected}");
            if pam == 1e4 {
                assert!(expected < 2.0 && found.status() != Status::Ok, "{found:?}");
                assert!(is_biased || found.status() != Status::ByComposition);
            } else if pam < 100.0 {
                assert!(expected > 10.0 && found.status() != Status::ByComposition, "{found:?}");
            }
        }
    }
}
