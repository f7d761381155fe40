//! Aligns many pairs in parallel, within a memory limit.

use bunhill_stats::summary::ln_sum_exp;
use rayon::prelude::*;

use crate::blocks::Blocks;
use crate::blocks::matrix::Matrix;
use crate::decode::{Layout, best_chain};
use crate::gapped::Gapped;
use crate::posterior::Posterior;
use crate::sequence::{Sequence, Strand};
use crate::sweep::{self, ResiduePair};

/// Strands whose ln Bayes factors differ by less are tied but for rounding, and the given one is kept.
const TIE: f64 = 1e-6;

/// The codes along a recursion's rows, and along its columns.
type Sides<'a> = (&'a [u8], &'a [u8]);

/// Either model.
pub enum Model {
    /// The gapped model.
    Gapped(Gapped),
    /// The block model, and the names of its matrices.
    Blocks(Blocks, Vec<Matrix>),
}

impl Model {
    fn align(&self, rows: &[u8], columns: &[u8], least: f64) -> Posterior {
        match self {
            Self::Gapped(gapped) => gapped.align(rows, columns, least),
            Self::Blocks(blocks, _) => blocks.align(rows, columns, least),
        }
    }

    /// As [`align`](Self::align), where the Bayes factor is already known.
    fn solve(&self, rows: &[u8], columns: &[u8], least: f64, ln_bayes_factor: f64) -> Posterior {
        let posterior = match self {
            Self::Gapped(gapped) => gapped.problem(rows, columns).solve(least),
            Self::Blocks(blocks, _) => blocks.problem(rows, columns).solve(least),
        };
        Posterior { ln_bayes_factor, ..posterior }
    }

    fn ln_bayes_factor(&self, rows: &[u8], columns: &[u8]) -> f64 {
        match self {
            Self::Gapped(gapped) => gapped.ln_bayes_factor(rows, columns),
            Self::Blocks(blocks, _) => blocks.ln_bayes_factor(rows, columns),
        }
    }
}

/// Everything that is found for one pair.
pub struct Aligned<'a> {
    /// The first sequence.
    pub query: &'a Sequence,
    /// The second.
    pub target: &'a Sequence,
    /// The target's strand. The posterior, the chain and the layout count its residues along that strand.
    pub strand: Strand,
    /// The share of aligned residues that are the same; NaN if none is aligned.
    pub identity: f64,
    /// The posterior.
    pub posterior: Posterior,
    /// The decoded alignment's residue pairs.
    pub chain: Vec<ResiduePair>,
    /// The same, written out.
    pub layout: Layout,
}

impl Aligned<'_> {
    /// The position, from 1, in the target as it was given, of the residue at an index along the aligned strand.
    pub fn target_position(&self, index: usize) -> usize {
        match self.strand {
            Strand::Given => index + 1,
            Strand::Opposite => self.target.codes.len() - index,
        }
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
    /// The least probability of the residue pairs that are kept.
    pub least: f64,
    /// The probability above which they are decoded.
    pub threshold: f64,
    /// The limit, in bytes.
    pub memory: usize,
    /// Whether the target's reverse complement is tried too.
    pub both_strands: bool,
}

impl Aligner {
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
        let least = self.least.min(self.threshold);
        let opposite = self.both_strands.then(|| target.reverse_complement());
        let given = sides(query, target, swapped);
        let (strand, mut posterior) = match &opposite {
            Some(opposite) => self.better_strand(given, sides(query, opposite, swapped), least),
            None => (Strand::Given, self.model.align(given.0, given.1, least)),
        };
        if swapped {
            posterior.pairs.iter_mut().for_each(|pair| std::mem::swap(&mut pair.query, &mut pair.target));
            posterior.pairs.sort_by_key(|pair| pair.query);
        }
        let chain = best_chain(&posterior.pairs, target.codes.len(), self.threshold);
        posterior.pairs.retain(|pair| pair.probability >= self.least);

        let aligned = opposite.as_ref().filter(|_| strand == Strand::Opposite).unwrap_or(target);
        let layout = Layout::new(&chain, &query.letters, &aligned.letters);
        Aligned { query, target, strand, identity: identity(&chain, query, aligned), posterior, chain, layout }
    }

    /// The posterior on the strand with more evidence. Both are equally likely beforehand, so the pair's Bayes factor
    /// is the mean of theirs.
    fn better_strand(&self, given: Sides, opposite: Sides, least: f64) -> (Strand, Posterior) {
        let factors = [given, opposite].map(|(rows, columns)| self.model.ln_bayes_factor(rows, columns));
        let (strand, (rows, columns)) =
            if factors[1] > factors[0] + TIE { (Strand::Opposite, opposite) } else { (Strand::Given, given) };
        (strand, self.model.solve(rows, columns, least, ln_sum_exp(&factors) - std::f64::consts::LN_2))
    }
}

fn sides<'a>(query: &'a Sequence, target: &'a Sequence, swapped: bool) -> Sides<'a> {
    if swapped { (&target.codes, &query.codes) } else { (&query.codes, &target.codes) }
}

fn identity(chain: &[ResiduePair], query: &Sequence, target: &Sequence) -> f64 {
    let codes = chain.iter().map(|pair| (query.codes[pair.query], target.codes[pair.target]));
    let same = codes.filter(|&(a, b)| a == b && usize::from(a) < query.alphabet.size());
    same.count() as f64 / chain.len() as f64
}
