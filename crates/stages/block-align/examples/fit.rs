//! Fits the gapped model's protein parameters to reference alignments.
//!
//! ```text
//! cargo run --release -p bunhill-block-align --example fit -- FOLDS PREFIX...
//! ```
//!
//! Each prefix names three files: `PREFIX.fasta`, `PREFIX.pairs.tsv` (query, target, family) and
//! `PREFIX.ref.tsv` (query, target, query_pos, target_pos of the trusted residue pairs).
//! With `FOLDS` above 1 it reports F1 on families left out of the fit; with 1 it prints the parameters.
//! The loss is the Brier score of the residue pairs that the reference can judge.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::fs::read_to_string;

use bunhill_block_align::decode::best_chain;
use bunhill_block_align::gapped::{GapPrior, Gapped, ProteinParameters};
use bunhill_block_align::sweep::ResiduePair;
use bunhill_stats::linalg::{Cholesky, Mat};
use bunhill_stats::substitution::Alphabet;
use rayon::prelude::*;

const COUNT: usize = 15;
const NUDGE: f64 = 0.02;
type Point = [f64; COUNT];

/// Round numbers that owe nothing to the reference, so that no family leaks in through the start.
const START: Point = [-4.0, 0.0, -7.0, 3.0, -3.0, 0.0, -7.0, 3.0, 3.0, 3.0, 0.0, 1.0, 0.0, 0.0, 0.0];

/// Coordinates are scaled so that a unit step in any is a modest change.
fn parameters(x: &Point) -> ProteinParameters {
    let logistic = |x: f64| 1.0 / (1.0 + (-x).exp());
    ProteinParameters {
        gaps: GapPrior {
            short_open: x[0].exp(),
            short_extend: logistic(x[1]),
            long_open: x[2].exp(),
            long_extend: logistic(x[3]),
            overhang: x[4].exp(),
            overhang_decay: logistic(x[5]),
            end_floor: x[6].exp(),
        },
        blend: [x[7], x[8], x[9]].map(|power| power / 10.0),
        offset: x[10] / 10.0,
        temperature_step: x[11] / 10.0,
        hydropathy: x[12] / 50.0,
        turn: x[13] / 10.0,
        burial: x[14] / 50.0,
    }
}

struct Case {
    prefix: String,
    family: String,
    query: Vec<u8>,
    target: Vec<u8>,
    truth: BTreeSet<(usize, usize)>,
}

impl Case {
    fn pairs(&self, model: &Gapped, least: f64) -> Vec<ResiduePair> {
        model.problem(&self.query, &self.target).solve(least).pairs
    }

    /// The pairs in which either residue has a trusted partner.
    fn judged(&self, mut pairs: Vec<ResiduePair>) -> Vec<ResiduePair> {
        let (rows, columns): (BTreeSet<usize>, BTreeSet<usize>) = self.truth.iter().copied().unzip();
        pairs.retain(|pair| rows.contains(&pair.query) || columns.contains(&pair.target));
        pairs
    }

    /// For each judged pair, its probability's slope towards each of `nudged`, and its excess over the truth.
    fn linearize(&self, model: &Gapped, nudged: &[Gapped]) -> Vec<(Point, f64)> {
        let near: Vec<_> = nudged.iter().map(|model| self.pairs(model, 0.005)).collect();
        let row = |pair: ResiduePair| {
            let place = (pair.query, pair.target);
            let slope = |along: usize| match near[along].binary_search_by_key(&place, |p| (p.query, p.target)) {
                Ok(index) => (near[along][index].probability - pair.probability) / NUDGE,
                Err(_) => 0.0,
            };
            (std::array::from_fn(slope), pair.probability - f64::from(self.truth.contains(&place)))
        };
        self.judged(self.pairs(model, 0.01)).into_iter().map(row).collect()
    }
}

fn read(prefix: &str) -> Result<Vec<Case>, Box<dyn Error>> {
    let table = |suffix: &str| -> std::io::Result<Vec<Vec<String>>> {
        let text = read_to_string(format!("{prefix}.{suffix}.tsv"))?;
        Ok(text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect())
    };
    let fasta = read_to_string(format!("{prefix}.fasta"))?;
    let sequences: HashMap<&str, Vec<u8>> = fasta
        .split('>')
        .filter_map(|r| r.split_once('\n'))
        .map(|(id, s)| (id, Alphabet::Protein.encode(s.trim().as_bytes())))
        .collect();
    let mut truth: HashMap<Vec<String>, BTreeSet<(usize, usize)>> = HashMap::new();
    for row in table("ref")? {
        truth
            .entry(row[..2].to_vec())
            .or_default()
            .insert((row[2].parse::<usize>()? - 1, row[3].parse::<usize>()? - 1));
    }
    let case = |row: Vec<String>| Case {
        prefix: prefix.into(),
        query: sequences[&*row[0]].clone(),
        target: sequences[&*row[1]].clone(),
        truth: truth[&row[..2]].clone(),
        family: row[2].clone(),
    };
    Ok(table("pairs")?.into_iter().map(case).collect())
}

/// Damped Gauss-Newton steps, with derivatives by differences and a weak pull towards the start.
fn fit(cases: &[&Case]) -> Point {
    const PULL: f64 = 2.0;
    const DAMPING: f64 = 10.0;
    (0..5).fold(START, |x, _| {
        let nudged = |along: usize| std::array::from_fn(|index| x[index] + if index == along { NUDGE } else { 0.0 });
        let models: Vec<Gapped> = (0..=COUNT).map(|along| Gapped::protein(&parameters(&nudged(along)))).collect();
        let linearize = |case: &&Case| case.linearize(&models[COUNT], &models[..COUNT]);
        let rows: Vec<(Point, f64)> = cases.par_iter().map(linearize).flatten().collect();
        let curvature = Mat::from_fn(COUNT, COUNT, |a, b| {
            rows.iter().map(|(slopes, _)| slopes[a] * slopes[b]).sum::<f64>() + f64::from(a == b) * (PULL + DAMPING)
        });
        let gradient: Point = std::array::from_fn(|a| {
            rows.iter().map(|(slopes, residual)| slopes[a] * residual).sum::<f64>() + PULL * (x[a] - START[a])
        });
        let step = Cholesky::new(curvature.as_ref()).expect("damping makes it positive definite").solve(&gradient);
        std::array::from_fn(|index| x[index] - step[index])
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folds, prefixes) = arguments.split_first().ok_or("usage: fit FOLDS PREFIX...")?;
    let folds: usize = folds.parse()?;
    let cases: Vec<Case> =
        prefixes.iter().map(|prefix| read(prefix)).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let families: BTreeSet<&String> = cases.iter().map(|case| &case.family).collect();
    let fold_of: HashMap<&String, usize> = families.into_iter().zip((0..folds).cycle()).collect();
    let mut tallies: HashMap<&String, (usize, usize)> = HashMap::new();
    for fold in 0..folds {
        let training: Vec<&Case> = cases.iter().filter(|case| folds == 1 || fold_of[&case.family] != fold).collect();
        let fitted = parameters(&fit(&training));
        println!("{fitted:.5?}");
        let model = Gapped::protein(&fitted);
        for case in cases.iter().filter(|case| fold_of[&case.family] == fold) {
            let pairs = case.pairs(&model, 0.3);
            let chain = case.judged(best_chain(&pairs, case.target.len(), 0.3));
            let (right, sizes) = tallies.entry(&case.prefix).or_default();
            *right += chain.iter().filter(|pair| case.truth.contains(&(pair.query, pair.target))).count();
            *sizes += chain.len() + case.truth.len();
        }
    }
    for prefix in prefixes {
        println!("{prefix}: F1 {:.4}", 2.0 * tallies[prefix].0 as f64 / tallies[prefix].1 as f64);
    }
    Ok(())
}
