use bunhill_stats::random::stream;
use bunhill_stats::substitution::{Alphabet, ProteinRates};

use super::*;
use crate::enumerate::{Pairs, alignments, assert_matches_enumeration};

/// An alignment's weight, term by term.
fn weight(model: &Gapped, query: &[u8], target: &[u8], pairs: &Pairs, odds: impl Fn(usize, usize) -> Lanes) -> Lanes {
    let (prior, first, last) = (model.prior, pairs[0], pairs[pairs.len() - 1]);
    let unaligned = [first.0, first.1, query.len() - 1 - last.0, target.len() - 1 - last.1];
    let breaking = |i, j| model.breakability(query, i) * model.breakability(target, j);
    let gaps = pairs.windows(2).map(|step| match (step[1].0 - step[0].0 - 1, step[1].1 - step[0].1 - 1) {
        (0, 0) => 1.0,
        (0, length) | (length, 0) => {
            let short = prior.short_open * prior.short_extend.powi(length as i32);
            let long = prior.long_open * prior.long_extend.powi(length as i32);
            (short + long) * breaking(step[0].0 + 1, step[0].1 + 1) * breaking(step[1].0, step[1].1)
        }
        _ => 0.0,
    });
    let prior_weight = gaps.chain(unaligned.map(|length| prior.end(length))).product();
    pairs.iter().fold(Lanes::splat(prior_weight), |product, &(i, j)| product * odds(i, j))
}

#[test]
fn the_posterior_equals_enumeration() {
    let (protein, dna) = (Gapped::protein(&ProteinParameters::FITTED), Gapped::dna(&RateModel::dna(2.0)));
    for (model, alphabet, query, target) in [
        (&protein, Alphabet::Protein, "WHEAKC", "WEGAXKC"),
        (&protein, Alphabet::Protein, "W", "AW"),
        (&dna, Alphabet::Dna, "GATTACA", "GTNAC"),
    ] {
        let [query, target] = [query, target].map(|text| alphabet.encode(text.as_bytes()));
        let problem = model.problem(&query, &target);
        let odds = |i: usize, j: usize| model.table.get(query[i], target[j]);
        assert_matches_enumeration(&problem, |pairs| (0, weight(model, &query, &target, pairs, odds)));

        let (lattice, mut local) = (model.evidence_lattice(&problem.forward, &query, &target), model.clone());
        local.prior.end_floor += LOCAL_END;
        let with_local_ends = |pairs: &Pairs| {
            let last = pairs[pairs.len() - 1];
            let ends = [pairs[0].0, pairs[0].1, query.len() - 1 - last.0, target.len() - 1 - last.1];
            let flush = ends.iter().filter(|&&unaligned| unaligned == 0).count() as i32;
            weight(&local, &query, &target, pairs, |i, j| lattice.profile.row(i)[j])
                * Lanes::splat((1.0 + LOCAL_END).powi(flush))
        };
        let Lanes([a, b, c, unrelated]) =
            alignments(query.len(), target.len()).iter().map(with_local_ends).fold(Lanes::ZERO, |sum, term| sum + term);
        let found = model.align(&query, &target, 0.5).ln_bayes_factor;
        assert!((found - ((a + b + c) / 3.0 / unrelated).ln()).abs() < 1e-11);
    }
}

#[test]
fn a_shared_domain_is_found_and_unrelated_sequences_are_not() {
    let (protein, dna) = (ProteinRates::Lg.model(), RateModel::dna(2.0));
    for (model, rates, pam) in
        [(Gapped::protein(&ProteinParameters::FITTED), &protein, 70.0), (Gapped::dna(&dna), &dna, 15.0)]
    {
        let mut random = stream(8, 0);
        for _ in 0..30 {
            let (query, target) = (rates.draw(150, &mut random), rates.draw(120, &mut random));
            assert!(model.align(&query, &target, 0.5).ln_bayes_factor < 4.0);
        }
        let (query, mut target) = (rates.draw(900, &mut random), rates.draw(1000, &mut random));
        target[600..700].copy_from_slice(&rates.evolve(&query[200..300], pam, &mut random));
        let found = model.align(&query, &target, 0.5);
        let right = found.pairs.iter().filter(|pair| pair.target == pair.query + 400).count();
        assert!(found.ln_bayes_factor > 20.0, "{}", found.ln_bayes_factor);
        assert!(right >= 85 && found.pairs.len() < 140, "{right} of {}", found.pairs.len());
    }
}

/// Each copy alone overflows a double, so scaling whole rows would lose the second behind the first.
#[test]
fn the_better_of_two_long_swapped_repeats_wins() {
    let mut random = stream(3, 0);
    let (shorter, longer) = (RateModel::dna(1.0).draw(600, &mut random), RateModel::dna(1.0).draw(900, &mut random));
    let (query, target) = ([&shorter[..], &longer].concat(), [&longer[..], &shorter].concat());
    let found = Gapped::dna(&RateModel::dna(2.0)).align(&query, &target, 0.5);
    assert!(found.pairs.len() >= 898 && found.pairs.iter().all(|pair| pair.query == pair.target + 600));
    assert!((1600.0..1800.0).contains(&(found.ln_bayes_factor / std::f64::consts::LN_2)));
}

/// Across strips and checkpoints, the two passes must agree that each residue has at most one partner.
#[test]
fn probabilities_are_symmetric_and_sum_to_at_most_one() {
    let (rates, mut random) = (ProteinRates::Lg.model(), stream(2, 0));
    let (query, model) = (rates.draw(700, &mut random), Gapped::protein(&ProteinParameters::FITTED));
    let target = rates.evolve(&[&query[..200], &query[230..]].concat(), 30.0, &mut random);
    let (found, transposed) = (model.align(&query, &target, 0.0), model.align(&target, &query, 0.0));
    assert!((found.ln_bayes_factor - transposed.ln_bayes_factor).abs() < 1e-8);
    assert!(found.pairs.iter().all(|pair| (pair.probability - transposed.pairs[pair.target * 700 + pair.query].probability).abs() < 1e-10));
    let sums: Vec<f64> =
        transposed.pairs.chunks(700).map(|row| row.iter().map(|pair| pair.probability).sum()).collect();
    assert!(sums.iter().all(|&sum| sum < 1.0 + 1e-10) && sums.iter().filter(|&&sum| sum > 0.99).count() > 600);
}
