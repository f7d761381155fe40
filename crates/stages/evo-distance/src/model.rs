//! The model of evolution: what the user gave of it, and the rest from the alignment.

use bunhill_contracts::records::evo_distance::Substitution;
use bunhill_formats::sequences::Record;
use bunhill_stage::sequences::all_pairs;
use bunhill_stats::random::{permutation, stream, subsample};
use bunhill_stats::substitution::{Alphabet, ProteinRates, RateModel, Tree, Triangle};
use bunhill_stats::summary::{mean, observed};

use crate::counts::Alignment;
use crate::distance::Estimator;
use crate::gamma::best_shape;
use crate::kappa::TamuraNei;
use crate::process::{Prior, Process};

/// The fewest sequences that make a tree with a split. With fewer, a site's rate is hardly seen.
pub const LEAST_FOR_GAMMA: usize = 4;
/// The sequences whose pairs give the rates of transition.
const KAPPA_SEQUENCES: usize = 32;
/// The sequences and columns that give the gamma shape, which they fix to about 2%.
const GAMMA_SEQUENCES: usize = 64;
const GAMMA_COLUMNS: usize = 20_000;
/// The shape and the tree are refitted in turn until the shape moves by less than this share.
const SETTLED: f64 = 0.02;
const MOST_ROUNDS: usize = 6;

/// An alignment, with what is fixed of its model.
pub struct Evolution<'a> {
    pub alphabet: Alphabet,
    pub records: &'a [Record],
    pub alignment: &'a Alignment,
    /// The model for proteins.
    pub matrix: ProteinRates,
    /// For DNA, the ratio of Kimura's model in place of an estimated one.
    pub kappa: Option<f64>,
    pub prior: Prior,
    pub seed: u64,
}

impl Evolution<'_> {
    /// The model of substitution, given how rates vary among sites.
    pub fn substitution(&self, gamma_shape: Option<f64>) -> (RateModel, Substitution) {
        match (self.alignment, self.kappa) {
            (Alignment::Protein(_), _) => {
                (self.matrix.model(), Substitution::Protein { matrix: self.matrix.name().into() })
            }
            (Alignment::Dna(_), Some(kappa)) => (RateModel::dna(kappa), Substitution::Kimura { kappa }),
            (Alignment::Dna(bases), None) => {
                let model = TamuraNei::estimate(bases, &self.choose(KAPPA_SEQUENCES), gamma_shape, self.prior.limit);
                let TamuraNei { frequencies, kappas: [kappa_purines, kappa_pyrimidines] } = model;
                (model.rates(), Substitution::TamuraNei { frequencies, kappa_purines, kappa_pyrimidines })
            }
        }
    }

    /// The gamma shape on the neighbour-joining tree of its own distances; `None` if the rates are as good as equal.
    pub fn gamma_shape(&self) -> Option<f64> {
        let chosen = self.choose(GAMMA_SEQUENCES);
        let mut columns = permutation(self.records[0].residues.len(), &mut stream(self.seed, 0));
        columns.truncate(GAMMA_COLUMNS);
        let codes_of = |&sequence: &usize| {
            let letters: Vec<u8> = columns.iter().map(|&column| self.records[sequence].residues[column]).collect();
            self.alphabet.encode(&letters)
        };
        let codes: Vec<Vec<u8>> = chosen.iter().map(codes_of).collect();
        let mut shape = 1.0;
        for _ in 0..MOST_ROUNDS {
            let (rates, _) = self.substitution(Some(shape));
            let tree = self.tree(&chosen, &Process::new(&rates, Some(shape)))?;
            let previous = std::mem::replace(&mut shape, best_shape(&tree, &codes, &rates.spectrum())?);
            if (shape / previous - 1.0).abs() < SETTLED {
                break;
            }
        }
        Some(shape)
    }

    /// Some sequences, chosen by their ids and so not by their order.
    fn choose(&self, count: usize) -> Vec<usize> {
        subsample(self.records.iter().map(|record| record.id.as_str()), count, self.seed)
    }

    /// The tree of some sequences, unless none differs. Two that share no site are taken to be at the mean distance.
    fn tree(&self, chosen: &[usize], process: &Process) -> Option<Tree> {
        let pairs: Vec<_> = all_pairs(chosen.len()).map(|(a, b)| (chosen[a], chosen[b])).collect();
        let distances = Estimator::new(process, self.prior, 0.95).distances(self.alignment, &pairs);
        let modes: Vec<f64> = distances.iter().map(|distance| distance.posterior.mode).collect();
        let (typical, mut triangle) = (mean(&observed(&modes)), Triangle::zeros(chosen.len()));
        for ((a, b), mode) in all_pairs(chosen.len()).zip(modes) {
            triangle.set(a, b, if mode.is_nan() { typical } else { mode });
        }
        (typical > 0.0).then(|| Tree::neighbour_joining(triangle))
    }
}
