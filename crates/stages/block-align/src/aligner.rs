//! Aligns many pairs in parallel, within a memory limit.

use rayon::prelude::*;

use crate::blocks::Blocks;
use crate::blocks::matrix::Matrix;
use crate::decode::{Layout, best_chain};
use crate::gapped::Gapped;
use crate::posterior::Posterior;
use crate::sweep::{self, ResiduePair};

/// A sequence without gaps.
pub struct Sequence {
    /// Its id.
    pub id: String,
    /// Its residues as they were written.
    pub letters: Vec<u8>,
    /// Their codes.
    pub codes: Vec<u8>,
    /// The code of an ambiguous residue.
    pub unknown: u8,
}

/// Either model.
pub enum Model {
    /// The gapped model.
    Gapped(Gapped),
    /// The block model, and the names of its matrices.
    Blocks(Blocks, Vec<Matrix>),
}

/// Everything that is found for one pair.
pub struct Aligned<'a> {
    /// The first sequence.
    pub query: &'a Sequence,
    /// The second.
    pub target: &'a Sequence,
    /// The posterior.
    pub posterior: Posterior,
    /// The decoded alignment's residue pairs.
    pub chain: Vec<ResiduePair>,
    /// The same, written out.
    pub layout: Layout,
}

impl Aligned<'_> {
    /// The share of aligned residues that are the same; NaN if none is aligned.
    pub fn identity(&self) -> f64 {
        let codes = self.chain.iter().map(|pair| (self.query.codes[pair.query], self.target.codes[pair.target]));
        codes.filter(|&(a, b)| a == b && a != self.query.unknown).count() as f64 / self.chain.len() as f64
    }

    /// log10 of the Bayes factor for relatedness.
    pub fn log10_bayes_factor(&self) -> f64 {
        self.posterior.ln_bayes_factor / std::f64::consts::LN_10
    }
}

/// A model with the settings of a run.
pub struct Aligner {
    /// The model.
    pub model: Model,
    least: f64,
    threshold: f64,
    memory: usize,
}

impl Aligner {
    /// An aligner that keeps residue pairs from probability `least`, and decodes at `threshold`.
    pub fn new(model: Model, least: f64, threshold: f64, memory: usize) -> Self {
        Self { model, least, threshold, memory }
    }

    /// The most residue pairs that a pair can yield: one residue's probabilities sum to at most 1.
    pub fn most_kept(&self, query: &Sequence, target: &Sequence) -> usize {
        let (shorter, longer) = (query.codes.len().min(target.codes.len()), query.codes.len().max(target.codes.len()));
        shorter * longer.min(self.least.min(self.threshold).recip() as usize)
    }

    /// The most memory that a pair can need.
    pub fn bytes(&self, query: &Sequence, target: &Sequence) -> usize {
        let (columns, rows) = (query.codes.len().min(target.codes.len()), query.codes.len().max(target.codes.len()));
        let shape = match &self.model {
            Model::Gapped(_) => Gapped::shape(rows, columns),
            Model::Blocks(blocks, _) => blocks.shape(rows, columns),
        };
        sweep::bytes(shape) + self.most_kept(query, target) * size_of::<ResiduePair>()
    }

    /// Aligns as many pairs at a time as the memory allows.
    pub fn align_all<'a>(&self, pairs: &[(&'a Sequence, &'a Sequence)]) -> Vec<Aligned<'a>> {
        let largest = pairs.iter().map(|(query, target)| self.bytes(query, target)).max().unwrap_or(1);
        let at_once = (self.memory / largest).max(1);
        let groups = pairs.chunks(if at_once >= rayon::current_num_threads() { pairs.len().max(1) } else { at_once });
        let align = |&(query, target): &(&'a Sequence, &'a Sequence)| self.align(query, target);
        groups.flat_map(|group| group.par_iter().with_max_len(1).map(align).collect::<Vec<_>>()).collect()
    }

    fn align<'a>(&self, query: &'a Sequence, target: &'a Sequence) -> Aligned<'a> {
        // Memory grows with the columns, so they are the shorter sequence. Both models are symmetric.
        let swapped = target.codes.len() > query.codes.len();
        let (rows, columns) = if swapped { (&target.codes, &query.codes) } else { (&query.codes, &target.codes) };
        let least = self.least.min(self.threshold);
        let mut posterior = match &self.model {
            Model::Gapped(gapped) => gapped.align(rows, columns, least),
            Model::Blocks(blocks, _) => blocks.align(rows, columns, least),
        };
        if swapped {
            posterior.pairs.iter_mut().for_each(|pair| std::mem::swap(&mut pair.query, &mut pair.target));
            posterior.pairs.sort_by_key(|pair| pair.query);
        }
        let chain = best_chain(&posterior.pairs, target.codes.len(), self.threshold);
        posterior.pairs.retain(|pair| pair.probability >= self.least);
        Aligned { query, target, layout: Layout::new(&chain, &query.letters, &target.letters), posterior, chain }
    }
}
