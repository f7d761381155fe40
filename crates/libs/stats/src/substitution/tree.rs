//! Neighbour joining (Saitou and Nei 1987, Mol Biol Evol 4:406, in the form of Studier and Keppler 1988).
//!
//! Of m nodes with summed distances r, each step joins the two with the least (m - 2) d_ij - r_i - r_j.
//! It takes O(n^3) time, and 8 bytes for each pair.

use std::fmt::Write;

use rayon::prelude::*;

use crate::vectorized;

/// Rows that are worth a thread's while.
const ROWS_AT_ONCE: usize = 256;

/// The distances among some sequences.
#[derive(Clone, Debug)]
pub struct Triangle(Vec<Vec<f64>>);

impl Triangle {
    /// Zeros for this many sequences.
    pub fn zeros(count: usize) -> Self {
        Self((0..count).map(|row| vec![0.0; row]).collect())
    }

    /// The distance between two sequences.
    pub fn get(&self, a: usize, b: usize) -> f64 {
        if a == b { 0.0 } else { self.0[a.max(b)][a.min(b)] }
    }

    /// Sets the distance between two different sequences.
    pub fn set(&mut self, a: usize, b: usize, distance: f64) {
        self.0[a.max(b)][a.min(b)] = distance;
    }

    /// Removes a sequence, and puts the last in its place.
    fn swap_remove(&mut self, removed: usize) {
        let last = self.0.pop().unwrap_or_default();
        if removed < last.len() {
            (0..last.len()).filter(|&other| other != removed).for_each(|other| self.set(removed, other, last[other]));
        }
    }

    /// The next two to join, the later first; of equals, the earliest.
    fn neighbours(&self, sums: &[f64]) -> (usize, usize) {
        let others = sums.len() as f64 - 2.0;
        let least_in = |row: usize| vectorized!(least(&self.0[row], sums, others)) - sums[row];
        let by_row = (1..sums.len()).into_par_iter().with_min_len(ROWS_AT_ONCE).map(|row| (least_in(row), row));
        let (_, row) = by_row.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).expect("there are several nodes");
        let criterion = |column: usize| others * self.0[row][column] - sums[column];
        (row, (0..row).min_by(|&a, &b| criterion(a).total_cmp(&criterion(b))).unwrap_or(0))
    }
}

/// The least of `factor * distance - sum`.
#[inline(always)]
fn least(distances: &[f64], sums: &[f64], factor: f64) -> f64 {
    let (distances, rest) = distances.as_chunks::<16>();
    let mut best = [f64::INFINITY; 16];
    for (distances, sums) in distances.iter().zip(sums.as_chunks::<16>().0) {
        for lane in 0..16 {
            let value = factor * distances[lane] - sums[lane];
            best[lane] = if value < best[lane] { value } else { best[lane] };
        }
    }
    let rest = rest.iter().zip(&sums[16 * distances.len()..]).map(|(distance, sum)| factor * distance - sum);
    rest.chain(best).fold(f64::INFINITY, f64::min)
}

/// The branch above a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch {
    /// The node: a sequence's position, or the number of sequences plus a fork's position.
    pub node: usize,
    /// Its length, which is negative where the distances fit no tree well.
    pub length: f64,
}

/// An unrooted tree.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The number of sequences.
    pub leaves: usize,
    /// The branches below each fork, which comes after its descendants. The last fork has three and the others two.
    pub forks: Vec<Vec<Branch>>,
}

impl Tree {
    /// The neighbour-joining tree of two or more sequences, all of whose distances are finite.
    pub fn neighbour_joining(mut distances: Triangle) -> Self {
        let leaves = distances.0.len();
        let (mut nodes, mut forks) = (Vec::from_iter(0..leaves), Vec::new());
        let mut sums: Vec<f64> = (0..leaves).map(|a| (0..leaves).map(|b| distances.get(a, b)).sum()).collect();
        while nodes.len() > 3 {
            let (later, earlier) = distances.neighbours(&sums);
            let between = distances.get(later, earlier);
            let excess = (sums[earlier] - sums[later]) / (nodes.len() - 2) as f64;
            let branch = |slot: usize, excess: f64| Branch { node: nodes[slot], length: 0.5 * (between + excess) };
            forks.push(vec![branch(earlier, excess), branch(later, -excess)]);

            (nodes[earlier], sums[earlier]) = (leaves + forks.len() - 1, 0.0);
            for other in (0..nodes.len()).filter(|&other| other != later && other != earlier) {
                let to_both = distances.get(earlier, other) + distances.get(later, other);
                let to_fork = 0.5 * (to_both - between);
                distances.set(earlier, other, to_fork);
                sums[other] += to_fork - to_both;
                sums[earlier] += to_fork;
            }
            distances.swap_remove(later);
            nodes.swap_remove(later);
            sums.swap_remove(later);
        }
        let total_length = 0.5 * sums.iter().sum::<f64>() / (nodes.len() - 1) as f64;
        let length = |sum: f64| if nodes.len() == 3 { sum - total_length } else { 0.5 * sum };
        forks.push(nodes.iter().zip(sums).map(|(&node, sum)| Branch { node, length: length(sum) }).collect());
        Self { leaves, forks }
    }

    /// The tree in Newick's format, given names that need no quotes.
    pub fn newick(&self, names: &[String]) -> String {
        let mut subtrees = names.to_vec();
        for branches in &self.forks {
            let mut text = String::new();
            for (index, Branch { node, length }) in branches.iter().enumerate() {
                let before = if index == 0 { '(' } else { ',' };
                write!(text, "{before}{}:{length:.8}", std::mem::take(&mut subtrees[*node]))
                    .expect("a string takes text");
            }
            subtrees.push(text + ")");
        }
        subtrees.pop().unwrap_or_default() + ";"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn newick(rows: &[&[f64]]) -> String {
        let names: Vec<String> = ('a'..).take(rows.len()).map(String::from).collect();
        let tree = Tree::neighbour_joining(Triangle(rows.iter().map(|row| row.to_vec()).collect()));
        tree.newick(&names).replace(".00000000", "")
    }

    #[test]
    fn additive_distances_give_back_their_tree() {
        let rows: [&[f64]; 5] = [&[], &[5.0], &[9.0, 10.0], &[9.0, 10.0, 8.0], &[8.0, 9.0, 7.0, 3.0]];
        assert_eq!(newick(&rows), "(((a:2,b:3):3,c:4):2,e:1,d:2);");
        assert_eq!(newick(&rows[..3]), "(a:2,b:3,c:7);");
        assert_eq!(newick(&[&[], &[4.0]]), "(a:2,b:2);");
    }
}
