//! The Bayes block aligner (Zhu, Liu and Lawrence 1998, Bioinformatics 14:25).
//!
//! An alignment is k ordered, ungapped blocks, and gaps cost nothing. With r the odds of two residues,
//!
//! ```text
//! M_k(i,j) = r_ij [M_k(i-1,j-1) + G_{k-1}(i-1,j-1)]        ends inside block k
//! X_k(i,j) = M_k(i-1,j) + X_k(i-1,j)
//! Y_k(i,j) = (M_k + X_k + Y_k)(i,j-1)
//! G_k = X_k + Y_k,   G_0 = 1,   Z_k = sum of M_k
//! ```
//!
//! Every k, every matrix and each of the N_k alignments of k blocks is equally likely beforehand, so the
//! Bayes factor for relatedness is the mean of Z_k / N_k. For that alone, the odds are scaled to average 1 over
//! the two sequences' compositions, so that a shared bias is no evidence. The cost is O(n m k).

pub mod matrix;

use bunhill_stats::distributions::gamma::ln_gamma;
use bunhill_stats::substitution::Odds;
use bunhill_stats::summary::ln_sum_exp;

use crate::lanes::Lanes;
use crate::lattice::{Cells, Lattice, Shape, State, reversed};
use crate::posterior::{Averaging, Posterior, Problem};
use crate::profile::{Profile, Table};
use crate::sweep::ln_totals;

/// By default a pair may have a block for every so many residues, about a helix or a strand, within these bounds.
const RESIDUES_PER_BLOCK: usize = 10;
const LEAST_BLOCKS: usize = 4;
const MOST_BLOCKS: usize = 20;

/// The block model.
#[derive(Clone, Debug)]
pub struct Blocks {
    table: Table,
    matrices: usize,
    max_blocks: Option<usize>,
}

impl Blocks {
    /// The model over up to four matrices of `size` letters. Without `max_blocks`, a pair may have one
    /// block for every ten residues of its shorter sequence, but at least 4 and at most 20.
    pub fn new(size: usize, matrices: &[Odds], max_blocks: Option<usize>) -> Self {
        // Published scores are rounded. Scaled to the background, all the matrices share one null model.
        Self { table: Table::new(size, matrices).for_composition(&[], &[]), matrices: matrices.len(), max_blocks }
    }

    /// The most blocks that any pair may have.
    pub fn most_blocks(&self) -> usize {
        self.max_blocks.unwrap_or(MOST_BLOCKS)
    }

    /// The size of the recursion for these lengths.
    pub fn shape(&self, rows: usize, columns: usize) -> Shape {
        let shorter = rows.min(columns);
        let allowed = self.max_blocks.unwrap_or((shorter / RESIDUES_PER_BLOCK).clamp(LEAST_BLOCKS, MOST_BLOCKS));
        // k blocks need 2k residues in pairs and k - 1 to part them.
        Shape { rows, columns, layers: allowed.min(shorter).min((rows + columns + 1) / 3) }
    }

    /// The posterior for two non-empty sequences of codes, with the residue pairs that reach `least`.
    /// Odds that are scaled for composition would be too flat to align two copies of a simple sequence.
    pub fn align(&self, query: &[u8], target: &[u8], least: f64) -> Posterior {
        let problem = self.problem(query, target);
        Posterior { ln_bayes_factor: self.evidence(&problem.ln_priors, query, target), ..problem.solve(least) }
    }

    /// ln of the Bayes factor alone.
    pub fn ln_bayes_factor(&self, query: &[u8], target: &[u8]) -> f64 {
        self.evidence(&self.ln_priors(self.shape(query.len(), target.len())), query, target)
    }

    fn evidence(&self, ln_priors: &[Lanes], query: &[u8], target: &[u8]) -> f64 {
        let shape = self.shape(query.len(), target.len());
        let profile = Profile::new(&self.table.for_composition(query, target), query, target);
        let totals = ln_totals(&Layers { shape, profile });
        let terms: Vec<f64> = totals.iter().zip(ln_priors).flat_map(|(&total, &prior)| (total + prior).0).collect();
        ln_sum_exp(&terms)
    }

    /// The problem of aligning two non-empty sequences of codes.
    pub fn problem(&self, query: &[u8], target: &[u8]) -> Problem<impl Lattice + use<>> {
        let shape = self.shape(query.len(), target.len());
        let lattice = |query: &[u8], target: &[u8]| Layers { shape, profile: Profile::new(&self.table, query, target) };
        Problem {
            forward: lattice(query, target),
            reversed: lattice(&reversed(query), &reversed(target)),
            ln_priors: self.ln_priors(shape),
            averaging: Averaging::Posterior,
        }
    }

    /// ln of the prior of one alignment, for each number of blocks and each matrix.
    fn ln_priors(&self, shape: Shape) -> Vec<Lanes> {
        let ln_choices = ((shape.layers * self.matrices) as f64).ln();
        let ln_prior = |ln_count: f64| {
            Lanes::from_fn(|lane| if lane < self.matrices { -ln_count - ln_choices } else { f64::NEG_INFINITY })
        };
        ln_alignment_counts(shape).into_iter().map(ln_prior).collect()
    }
}

/// ln N_k for each k from one, in O(n k^2).
///
/// Of the k - 1 gaps between blocks, say that `a` skip query residues and the rest only target residues.
/// With L aligned pairs there are C(L-1, k-1) C(k-1, a) C(n-L+1, a+1) C(m-L+a+1, k) such alignments.
pub fn ln_alignment_counts(Shape { rows, columns, layers }: Shape) -> Vec<f64> {
    let ln_factorials: Vec<f64> = (0..=rows.max(columns) + layers).map(|n| ln_gamma(n as f64 + 1.0)).collect();
    let ln_choose = |n: usize, k: usize| match n.checked_sub(k) {
        Some(rest) => ln_factorials[n] - ln_factorials[k] - ln_factorials[rest],
        None => f64::NEG_INFINITY,
    };
    let ln_count = |k: usize| {
        let terms =
            (k..=rows.min(columns)).flat_map(|aligned| (0..k).map(move |a| (aligned, a))).map(|(aligned, a)| {
                let gaps = ln_choose(rows - aligned + 1, a + 1) + ln_choose(columns - aligned + a + 1, k);
                ln_choose(aligned - 1, k - 1) + ln_choose(k - 1, a) + gaps
            });
        ln_sum_exp(&terms.collect::<Vec<_>>())
    };
    (1..=layers).map(ln_count).collect()
}

struct Layers {
    shape: Shape,
    profile: Profile,
}

impl Lattice for Layers {
    fn shape(&self) -> Shape {
        self.shape
    }

    #[inline(always)]
    fn odds(&self, row: usize) -> &[Lanes] {
        self.profile.row(row)
    }

    /// A state is M, M + X and G. The carry is Y, and what arrives along the diagonal.
    #[inline(always)]
    fn fill(
        &self,
        Cells { row, columns, seed, below: (below, factor), states, arriving }: Cells,
        carry: &mut State,
    ) -> Lanes {
        let ([mut left, mut diagonal, _], mut total) = (*carry, Lanes::ZERO);
        for (((state, arriving), &odds), below) in
            states.iter_mut().zip(arriving).zip(&self.profile.row(row)[columns]).zip(below)
        {
            let [matched_above, above, _] = *state;
            *arriving = diagonal + seed;
            let matched = *arriving * odds;
            *state = [matched, matched + above, above + left];
            (left, diagonal, total) = (left + state[1], matched_above + below[2] * factor, total + matched);
        }
        *carry = [left, diagonal, Lanes::ZERO];
        total
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::stream;
    use bunhill_stats::substitution::{Alphabet, ProteinScores, RateModel};

    use super::*;
    use crate::enumerate::{alignments, assert_matches_enumeration, block_count};

    #[test]
    fn alignments_are_counted() {
        let counts = ln_alignment_counts(Shape { rows: 6, columns: 7, layers: 4 });
        assert_eq!(counts.iter().map(|ln| ln.exp().round()).collect::<Vec<_>>(), [112.0, 742.0, 756.0, 105.0]);
    }

    /// Such a pair spans many strips and checkpoints, and its weights are far outside the range of a double.
    #[test]
    fn a_long_pair_keeps_its_blocks_and_its_count() {
        let (rates, mut random) = (RateModel::dna(1.0), stream(1, 0));
        let query = rates.draw(1100, &mut random);
        let target = [&query[..300], &query[310..700], &query[730..]].concat();
        let found = Blocks::new(4, &[rates.odds(1.0), rates.odds(90.0)], Some(5)).problem(&query, &target).solve(0.9);
        assert!(found.shares[2].0[0] > 0.99 && found.ln_bayes_factor > 1350.0, "{:?}", found.shares);
        assert!(found.pairs.len() > 1040 && found.pairs.iter().all(|pair| query[pair.query] == target[pair.target]));

        // With odds of 1, the recursion must agree with the closed form of every N_k.
        let flat = Blocks::new(4, &[Odds::from_fn(4, |_, _| 1.0)], Some(100))
            .problem(&query[..150], &target[..500])
            .solve(1.0);
        assert!(flat.shares.iter().all(|share| (share.0[0] - 0.01).abs() < 1e-9) && flat.ln_bayes_factor.abs() < 1e-8);
    }

    #[test]
    fn composition_alone_is_no_evidence() {
        let (mut random, rates) = (stream(2, 0), RateModel::dna(1.0));
        let model = Blocks::new(4, &[10.0, 30.0, 60.0, 100.0].map(|pam| rates.odds(pam)), None);
        let [at_rich, gc_rich] =
            [[42.0, 8.0, 8.0, 42.0], [8.0, 42.0, 42.0, 8.0]].map(|p| RateModel::new(&p, |_, _| 1.0));
        let evidence = |query: &[u8], target: &[u8]| model.align(query, target, 1.0).ln_bayes_factor;
        let query = at_rich.draw(500, &mut random);
        assert!(evidence(&query, &at_rich.draw(500, &mut random)) < 2.0);
        assert!(evidence(&query, &[gc_rich.draw(200, &mut random), vec![4; 300]].concat()) < 2.0);
        assert!(evidence(&query, &at_rich.evolve(&query, 40.0, &mut random)) > 50.0);
    }

    #[test]
    fn the_posterior_equals_enumeration() {
        let matrices = [ProteinScores::Blosum45, ProteinScores::Blosum80, ProteinScores::Gonnet].map(|m| m.odds());
        for (query, target, most) in [("WHEAKC", "WEGAXKC", 9), ("MKVLAWD", "KLWD", 2), ("W", "AW", 4), ("C", "C", 4)] {
            let [query, target] = [query, target].map(|text| Alphabet::Protein.encode(text.as_bytes()));
            let model = Blocks::new(20, &matrices, Some(most));
            let (table, mut counts) = (&model.table, [0.0; 9]);
            alignments(query.len(), target.len()).iter().for_each(|pairs| counts[block_count(pairs) - 1] += 1.0);
            let choices = 3.0 * counts.iter().take(most).filter(|&&count| count > 0.0).count() as f64;
            assert_matches_enumeration(&model.problem(&query, &target), |pairs| {
                let blocks = block_count(pairs);
                let prior = if blocks <= most { 1.0 / counts[blocks - 1] / choices } else { 0.0 };
                let start = Lanes([prior, prior, prior, 0.0]);
                (blocks - 1, pairs.iter().fold(start, |product, &(i, j)| product * table.get(query[i], target[j])))
            });
        }
    }
}
