//! The models and trees of `evo-distance`.

use std::collections::BTreeMap;

use bunhill_contracts::records::evo_distance::{Distances, Model, Substitution};
use bunhill_stats::random::{stream, uniform};
use bunhill_stats::substitution::{Alphabet, ProteinRates, RateModel};
use bunhill_stats::summary::mean;

use crate::support::{Sandbox, fixture};

fn model(sandbox: &Sandbox) -> Model {
    sandbox.metadata("out.parquet").record::<Distances>().unwrap().unwrap().model.unwrap()
}

/// Sixteen sequences on a balanced tree with branches of 8 PAM. Exponential rates are gamma rates of shape 1.
fn write_family(sandbox: &Sandbox, alphabet: Alphabet, rates: &RateModel, rates_vary: bool, seed: u64) {
    let (mut random, mut rows) = (stream(seed, 0), vec![String::new(); 16]);
    for _ in 0..if alphabet == Alphabet::Dna { 1000 } else { 300 } {
        let rate = if rates_vary { -(1.0 - uniform(&mut random)).ln() } else { 1.0 };
        let double = |parents: Vec<u8>, random: &mut _| rates.evolve(&parents.repeat(2), 8.0 * rate, random);
        let leaves = (0..4).fold(rates.draw(1, &mut random), |parents, _| double(parents, &mut random));
        rows.iter_mut().zip(leaves).for_each(|(row, code)| row.push(alphabet.letters()[usize::from(code)].into()));
    }
    sandbox.write("in.fasta", rows.iter().enumerate().map(|(id, row)| format!(">s{id}\n{row}\n")).collect::<String>());
}

/// The true distances of that family's pairs.
fn true_distances() -> Vec<f64> {
    let generations = |a: usize, b: usize| 4 - (a ^ b).trailing_zeros();
    (0..16).flat_map(|a| (a + 1..16).map(move |b| 16.0 * f64::from(generations(a, b)))).collect()
}

#[test]
fn gamma_distances_are_apes_and_the_shape_is_phangorns() {
    let (sandbox, expected) = (Sandbox::with_fixtures("sequence"), fixture("sequence/gamma.ape.tsv"));
    sandbox.run("evo-distance -i gamma.fasta --gamma 0.5 -o out.parquet");
    let (modes, distances) = (sandbox.numbers("out.parquet", "pam_map"), expected.numbers("distance").unwrap());
    let ratios: Vec<f64> = modes.iter().zip(distances).map(|(pam, distance)| pam / 100.0 / distance).collect();
    // ape estimates the rates of transition from each pair alone.
    assert!((mean(&ratios) - 1.0).abs() < 0.03, "{ratios:?}");
    sandbox.run("evo-distance -i gamma.fasta --gamma auto -o out.parquet");
    let shape = model(&sandbox).gamma_shape.unwrap();
    assert!((shape / expected.numbers("shape").unwrap()[0] - 1.0).abs() < 0.08, "{shape}");
}

#[test]
fn an_estimated_model_recovers_the_truth_and_its_intervals_cover() {
    let (sandbox, truth) = (Sandbox::new(), true_distances());
    let rates = RateModel::tamura_nei(&[0.35, 0.15, 0.2, 0.3], 3.0, 8.0);
    for rates_vary in [false, true] {
        let (mut covered, mut found) = (Vec::new(), [const { Vec::new() }; 3]);
        for seed in 0..20 {
            write_family(&sandbox, Alphabet::Dna, &rates, rates_vary, seed);
            sandbox.run(&format!(
                "evo-distance -i in.fasta -o out.parquet {}",
                if rates_vary { "--gamma auto" } else { "" }
            ));
            let [low, high] = ["credible_low", "credible_high"].map(|end| sandbox.numbers("out.parquet", end));
            covered.extend((0..truth.len()).map(|pair| f64::from((low[pair]..high[pair]).contains(&truth[pair]))));
            let Model { substitution, gamma_shape, .. } = model(&sandbox);
            let Substitution::TamuraNei { kappa_purines, kappa_pyrimidines, .. } = substitution else { panic!() };
            let estimates = [kappa_purines / 3.0, kappa_pyrimidines / 8.0, gamma_shape.unwrap_or(1.0)];
            found.iter_mut().zip(estimates).for_each(|(ratios, ratio)| ratios.push(ratio));
        }
        assert!((0.92..0.98).contains(&mean(&covered)), "{}", mean(&covered));
        assert!(found.iter().all(|ratios| (mean(ratios) - 1.0).abs() < 0.07), "{found:?}");
    }
}

#[test]
fn proteins_get_a_shape_only_if_their_rates_vary() {
    let sandbox = Sandbox::new();
    for rates_vary in [false, true] {
        write_family(&sandbox, Alphabet::Protein, &ProteinRates::Dayhoff.model(), rates_vary, 1);
        sandbox.run("evo-distance -i in.fasta --gamma auto -o out.parquet");
        let shape = model(&sandbox).gamma_shape;
        assert!(if rates_vary { (0.75..1.35).contains(&shape.unwrap()) } else { shape.is_none() }, "{shape:?}");
    }
}

#[test]
fn estimates_depend_on_neither_order_nor_threads() {
    let sandbox = Sandbox::with_fixtures("sequence");
    let text = sandbox.read("gamma.fasta");
    sandbox.write("backwards.fasta", text.rsplit('>').take(12).map(|entry| format!(">{entry}")).collect::<String>());
    let total = |flags: &str| {
        sandbox.run(&format!("evo-distance --gamma auto -o out.parquet {flags}"));
        sandbox.numbers("out.parquet", "pam_map").iter().sum::<f64>()
    };
    let first = total("-i gamma.fasta --threads 1");
    assert_eq!(first, total("-i gamma.fasta --threads 3"));
    assert!((total("-i backwards.fasta") / first - 1.0).abs() < 1e-6);
}

#[test]
fn the_tree_has_the_splits_and_lengths_of_apes() {
    let sandbox = Sandbox::with_fixtures("sequence");
    sandbox.run("evo-distance -i gamma.fasta --kappa 1 -o out.parquet --tree out.nwk");
    let (newick, all): (_, Vec<String>) = (sandbox.read("out.nwk"), (1..=12).map(|tip| format!("t{tip}")).collect());
    let (mut open, mut closed, mut found) = (Vec::<Vec<&str>>::new(), Vec::new(), BTreeMap::new());
    for piece in newick.split_inclusive(['(', ',', ')']) {
        if let Some((name, length)) = piece.trim_end_matches([',', ')']).split_once(':') {
            let below = if name.is_empty() { std::mem::take(&mut closed) } else { vec![name] };
            let mut side: Vec<&str> =
                all.iter().map(String::as_str).filter(|tip| below.contains(tip) != below.contains(&"t1")).collect();
            side.sort_unstable();
            found.insert(side.join(" "), length.parse::<f64>().unwrap());
            open.last_mut().unwrap().extend(below);
        }
        match piece.chars().last() {
            Some('(') => open.push(Vec::new()),
            Some(')') => closed = open.pop().unwrap(),
            _ => {}
        }
    }
    let expected = fixture("sequence/gamma.nj.tsv");
    assert_eq!(found.len(), expected.rows());
    for (split, length) in expected.text("split").unwrap().iter().zip(expected.numbers("length").unwrap()) {
        assert!((found[split.unwrap()] - length).abs() < 1e-5, "{split:?}");
    }
}
