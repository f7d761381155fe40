//! The neighbour-joining tree, with a row for each sequence.

use bunhill_stats::substitution::Tree;

use crate::plot::{Axis, BLACK, BLUE, GREY, Plot};
use crate::section::Section;

/// The height of a row in pixels, which leaves room for its name.
const ROW_HEIGHT: f64 = 15.0;
const LEAST_HEIGHT: f64 = 120.0;
const SAITOU: &str = "Saitou N, Nei M (1987). The neighbor-joining method: a new method for reconstructing \
    phylogenetic trees. Molecular Biology and Evolution 4, 406–425.";

/// A tree with a place for each node.
pub(super) struct Drawing {
    tree: Tree,
    /// The sequences, from the top.
    order: Vec<usize>,
    /// Each node's distance from the last fork, and its row.
    places: Vec<(f64, f64)>,
}

impl Drawing {
    pub(super) fn new(tree: Tree) -> Self {
        let nodes = tree.leaves + tree.forks.len();
        let (mut places, mut order, mut waiting) = (vec![(0.0, 0.0); nodes], Vec::new(), vec![nodes - 1]);
        while let Some(node) = waiting.pop() {
            let Some(fork) = node.checked_sub(tree.leaves) else {
                places[node].1 = order.len() as f64;
                order.push(node);
                continue;
            };
            for branch in tree.forks[fork].iter().rev() {
                places[branch.node].0 = places[node].0 + branch.length.max(0.0);
                waiting.push(branch.node);
            }
        }
        for (branches, node) in tree.forks.iter().zip(tree.leaves..) {
            places[node].1 = 0.5 * (places[branches[0].node].1 + places[branches[branches.len() - 1].node].1);
        }
        Self { tree, order, places }
    }

    pub(super) fn order(&self) -> &[usize] {
        &self.order
    }

    /// Adds the figure. `which` says what its sequences are.
    pub(super) fn add(&self, ids: &[&str], which: &str, section: &mut Section) {
        let Self { tree, order, places } = self;
        let names: Vec<&str> = order.iter().map(|&sequence| ids[sequence]).collect();
        let mut plot = Plot::new(Axis::new("Branch length (PAM)").including(0.0), Axis::categories("", &names))
            .wide()
            .height((ROW_HEIGHT * order.len() as f64).max(LEAST_HEIGHT));
        let strokes = tree.forks.iter().zip(&places[tree.leaves..]).flat_map(|(branches, &fork)| {
            branches.iter().flat_map(move |branch| {
                let (end, corner) = (places[branch.node], (fork.0, places[branch.node].1));
                [(fork, corner), (corner, end)]
            })
        });
        // A faint line leads from each name to its tip.
        plot.segments(order.iter().map(|&tip| ((0.0, places[tip].1), places[tip])), GREY.dashed().opacity(0.4));
        plot.segments(strokes, BLACK.size(1.5));
        plot.named_points(order.iter().map(|&tip| (places[tip], ids[tip].to_owned())), BLUE);
        let caption = format!(
            "The neighbour-joining tree of {which}. It has no root, so its left end is not the ancestor. The distance \
             between two sequences is about the sum of the level branches between them."
        );
        section.figure("Tree", caption, plot.draw());
        section.method(
            "The tree was built from the posterior modes by neighbour joining (Saitou and Nei 1987).",
            &[SAITOU],
        );
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::substitution::Triangle;

    use super::*;

    #[test]
    fn relatives_are_placed_together() {
        let mut distances = Triangle::zeros(4);
        for (a, b) in bunhill_stage::sequences::all_pairs(4) {
            distances.set(a, b, if a % 2 == b % 2 { 2.0 } else { 10.0 });
        }
        let drawing = Drawing::new(Tree::neighbour_joining(distances));
        assert_eq!(drawing.order[0] % 2, drawing.order[1] % 2);
        assert_eq!([0, 1].map(|row| drawing.places[drawing.order[row]]), [(9.0, 0.0), (9.0, 1.0)]);
    }
}
