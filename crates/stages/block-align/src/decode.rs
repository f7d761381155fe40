//! One alignment from the posterior: the one that maximises the sum of (probability - threshold).
//!
//! That is the heaviest increasing chain among the K residue pairs above the threshold, found with a
//! Fenwick tree of prefix maxima in O(K log m).

use std::fmt::Write;

use crate::sweep::ResiduePair;

/// The best chain among `pairs`, which are in order, for a target of `columns` residues.
pub fn best_chain(pairs: &[ResiduePair], columns: usize, threshold: f64) -> Vec<ResiduePair> {
    type Best = (f64, Option<usize>);
    let pairs: Vec<ResiduePair> = pairs.iter().copied().filter(|pair| pair.probability > threshold).collect();
    let mut tree: Vec<Best> = vec![(0.0, None); columns + 1];
    let best_before = |tree: &[Best], column: usize| {
        let nodes = std::iter::successors(Some(column), |&node| (node > 0).then(|| node & (node - 1)));
        nodes.map(|node| tree[node]).fold((0.0, None), |best, next| if next.0 > best.0 { next } else { best })
    };
    let (mut previous, mut first) = (vec![None; pairs.len()], 0);
    for row in pairs.chunk_by(|a, b| a.query == b.query) {
        // Right to left, so that no pair builds on another in its own row.
        for (offset, pair) in row.iter().enumerate().rev() {
            let (score, before) = best_before(&tree, pair.target);
            previous[first + offset] = before;
            let (score, mut node) = (score + pair.probability - threshold, pair.target + 1);
            while node <= columns {
                if score > tree[node].0 {
                    tree[node] = (score, Some(first + offset));
                }
                node += node & node.wrapping_neg();
            }
        }
        first += row.len();
    }
    let backwards = std::iter::successors(best_before(&tree, columns).1, |&index| previous[index]);
    let mut chain: Vec<ResiduePair> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

/// An alignment written out over the whole of both sequences.
#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    /// Runs of M (aligned), I (query only) and D (target only).
    pub cigar: String,
    /// The query with `-` for gaps.
    pub query: String,
    /// The target with `-` for gaps.
    pub target: String,
    /// Each aligned column's probability in tenths, with `*` from 0.95, and `.` elsewhere.
    pub confidence: String,
}

impl Layout {
    /// Lays out `chain` over two sequences of letters.
    pub fn new(chain: &[ResiduePair], query: &[u8], target: &[u8]) -> Self {
        let (mut layout, mut row, mut column) = (Self::default(), 0, 0);
        for block in chain.chunk_by(|a, b| (a.query + 1, a.target + 1) == (b.query, b.target)) {
            layout.skip(&query[row..block[0].query], &target[column..block[0].target]);
            layout.run(block.len(), 'M');
            for pair in block {
                layout.query.push(query[pair.query].into());
                layout.target.push(target[pair.target].into());
                layout.confidence.push(char::from_digit((10.0 * pair.probability).round() as u32, 10).unwrap_or('*'));
                (row, column) = (pair.query + 1, pair.target + 1);
            }
        }
        layout.skip(&query[row..], &target[column..]);
        layout
    }

    fn skip(&mut self, query: &[u8], target: &[u8]) {
        self.run(query.len(), 'I');
        self.run(target.len(), 'D');
        self.query.extend(query.iter().map(|&letter| char::from(letter)).chain(target.iter().map(|_| '-')));
        self.target.extend(query.iter().map(|_| '-').chain(target.iter().map(|&letter| char::from(letter))));
        self.confidence.extend(std::iter::repeat_n('.', query.len() + target.len()));
    }

    fn run(&mut self, length: usize, operation: char) {
        if length > 0 {
            write!(self.cigar, "{length}{operation}").expect("a string takes any text");
        }
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{stream, uniform};

    use super::*;
    use crate::enumerate::alignments;

    #[test]
    fn the_chain_is_the_best_of_all_alignments() {
        let (all, mut random) = (alignments(5, 6), stream(1, 0));
        for _ in 0..20 {
            let cell =
                |cell: usize| ResiduePair { query: cell / 6, target: cell % 6, probability: uniform(&mut random) };
            let pairs: Vec<ResiduePair> = (0..30).map(cell).collect();
            let gain = |chain: &Vec<(usize, usize)>| -> f64 {
                chain.iter().map(|(i, j)| pairs[6 * i + j].probability - 0.4).sum()
            };
            let found = best_chain(&pairs, 6, 0.4).iter().map(|pair| (pair.query, pair.target)).collect();
            assert!(all.contains(&found));
            assert!((gain(&found) - all.iter().map(gain).fold(0.0, f64::max)).abs() < 1e-12);
        }
    }

    #[test]
    fn a_layout_covers_both_sequences() {
        let chain = [(1, 0, 0.97), (2, 1, 0.52), (4, 4, 0.9)].map(|(query, target, probability)| ResiduePair {
            query,
            target,
            probability,
        });
        let layout = Layout::new(&chain, b"MKVLW", b"KIGGWE");
        assert_eq!(layout.cigar, "1I2M1I2D1M1D");
        assert_eq!([layout.query, layout.target, layout.confidence], ["MKVL--W-", "-KI-GGWE", ".*5...9."]);
    }
}
