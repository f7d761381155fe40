use std::f64::consts::LN_2;

use bunhill_stats::random::stream;
use bunhill_stats::substitution::{Odds, ProteinRates};
use bunhill_stats::summary::ln_sum_exp;

use super::*;

const UNIFORM: Prior = Prior { limit: 500.0, rate: 0.0 };

fn dna_pair(sites: usize, mismatches: usize) -> Alignment {
    Alignment::new(
        Alphabet::Dna,
        vec![vec![0; sites], (0..sites).map(|site| 2 * u8::from(site < mismatches)).collect()],
    )
}

#[test]
fn sixty_mismatches_in_a_hundred_sites() {
    let estimator = Estimator::new(Alphabet::Dna, &RateModel::dna(1.0), UNIFORM, 0.95);
    let series =
        std::array::from_fn(|term| 40.0 * estimator.coefficients[(term, 0)] + 60.0 * estimator.coefficients[(term, 2)]);
    let bits = Score { estimator: &estimator, series: &series }.at(&[50.0, 125.0]).map(|ln| ln / LN_2);
    assert!((bits[0] + 8.56).abs() < 0.005 && (bits[1] - 7.79).abs() < 0.005, "{bits:?}");
    let mode = estimator.distances(&dna_pair(100, 60), &[(0, 1)])[0].posterior.unwrap().mode;
    assert!((mode - 75.0 * 5.0_f64.ln()).abs() < 0.01, "{mode}");
}

#[test]
fn the_series_follows_the_exact_scores() {
    let protein = [ProteinRates::Dayhoff, ProteinRates::Lg].map(|rates| (Alphabet::Protein, rates.model()));
    for (alphabet, model) in protein.into_iter().chain([(Alphabet::Dna, RateModel::dna(6.0))]) {
        for limit in [20.0, 500.0, 1000.0] {
            let estimator = Estimator::new(alphabet, &model, Prior { limit, rate: 0.0 }, 0.95);
            for pam in [1e-7, 1e-4, 3e-3, 0.02, 0.1, 0.37, 0.8, 1.0].map(|share| share * limit) {
                let odds = model.odds(pam);
                for (class, (a, b)) in classes(alphabet).into_iter().enumerate() {
                    let series = std::array::from_fn(|term| estimator.coefficients[(term, class)]);
                    let error = Score { estimator: &estimator, series: &series }.at(&[pam])[0] - odds.get(a, b).ln();
                    assert!(
                        error.abs() < if alphabet == Alphabet::Dna { 1e-7 } else { 1e-5 },
                        "{error} at {pam} of {limit}"
                    );
                }
            }
        }
    }
}

#[test]
fn summaries_match_a_fine_grid_at_any_length() {
    for prior in [UNIFORM, Prior { limit: 300.0, rate: 0.02 }] {
        let estimator = Estimator::new(Alphabet::Dna, &RateModel::dna(1.0), prior, 0.9);
        for (sites, mismatches) in [(3, 1), (30, 1), (100, 60), (100, 80), (2000, 3), (5000, 3500), (200_000, 30_000)] {
            let found = estimator.distances(&dna_pair(sites, mismatches), &[(0, 1)])[0].posterior.unwrap();
            let step = prior.limit / 2e5;
            let pams: Vec<f64> = (0..200_000).map(|index| (f64::from(index) + 0.5) * step).collect();
            let ln_density = |pam: &f64| {
                let decay = (-pam / 75.0).exp();
                let score = (sites - mismatches) as f64 * (3.0 * decay).ln_1p() + mismatches as f64 * (-decay).ln_1p();
                score - prior.rate * pam + step.ln() - prior.ln_normalizer()
            };
            let ln_evidence = ln_sum_exp(&pams.iter().map(ln_density).collect::<Vec<_>>());
            let expect = |of: &dyn Fn(f64) -> f64| {
                pams.iter().map(|p| of(*p) * (ln_density(p) - ln_evidence).exp()).sum::<f64>()
            };
            let mean = expect(&|pam| pam);
            let sd = expect(&|pam| (pam - mean).powi(2)).sqrt();
            let below = |bound: f64| expect(&|pam| ((bound - pam) / step + 0.5).clamp(0.0, 1.0));
            assert!(
                (found.mean - mean).abs() < 0.01 * sd && (found.ln_evidence - ln_evidence).abs() < 0.01,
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
        let (estimator, mut random, mut covered) = (Estimator::new(alphabet, &model, UNIFORM, 0.95), stream(5, 0), 0);
        for trial in 0..1500 {
            let (pam, ancestor) = (5.0 + f64::from(trial) / 15.0, model.draw(300, &mut random));
            let pair = Alignment::new(alphabet, vec![model.evolve(&ancestor, pam, &mut random), ancestor]);
            let (low, high) = estimator.distances(&pair, &[(0, 1)])[0].posterior.unwrap().interval;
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
        let (estimator, size) = (Estimator::new(alphabet, model, UNIFORM, 0.95), alphabet.size());
        let odds: Vec<_> = (0..1000).map(|step| model.odds(0.25 + 0.5 * f64::from(step))).collect();
        for pam in [20.0, 90.0, 250.0, 1e4] {
            let shared = source.draw(800, &mut random);
            let target = source.evolve(&shared, pam, &mut random);
            // Residues opposite a gap are no part of the composition.
            let sequences = vec![[&shared[..], &[1; 200]].concat(), [&target[..], &[size as u8; 200]].concat()];
            let found = estimator.distances(&Alignment::new(alphabet, sequences), &[(0, 1)])[0];
            let mut shares = model.background().iter().map(|share| share * 40.0 / 1640.0).collect::<Vec<_>>();
            shared.iter().chain(&target).for_each(|&code| shares[usize::from(code)] += 1.0 / 1640.0);
            let term = |odds: &Odds| {
                let cells = (0..size).flat_map(|a| (0..size).map(move |b| (a, b)));
                let mean: f64 = cells.map(|(a, b)| shares[a] * shares[b] * odds.get(a, b)).sum();
                shared.iter().zip(&target).map(|(&a, &b)| (odds.get(a.into(), b.into()) / mean).ln()).sum::<f64>()
            };
            let expected = ln_sum_exp(&odds.iter().map(term).collect::<Vec<_>>()) - 1000.0_f64.ln();
            assert!((found.ln_adjusted_factor - expected).abs() < 0.05, "{found:?} against {expected}");
            if pam == 1e4 {
                assert!(expected < 2.0 && (found.is_saturated() || found.is_by_composition()), "{found:?}");
                assert!(is_biased || !found.is_by_composition());
            } else if pam < 100.0 {
                assert!(expected > 10.0 && !found.is_by_composition(), "{found:?}");
            }
        }
    }
}

#[test]
fn pairs_with_the_same_counts_share_a_posterior_and_others_do_not() {
    let new = || Estimator::new(Alphabet::Dna, &RateModel::dna(1.0), UNIFORM, 0.95);
    let shared = new();
    // The last falls in the slot of the first.
    for (sites, mismatches) in [(100, 20), (100, 20), (110, 10)] {
        let posterior =
            |estimator: &Estimator| estimator.distances(&dna_pair(sites, mismatches), &[(0, 1)])[0].posterior;
        assert_eq!(posterior(&shared), posterior(&new()));
    }
}
