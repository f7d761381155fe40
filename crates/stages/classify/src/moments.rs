//! Class means and pooled variances of a tile of features, for every training set.

use std::ops::Range;

use bunhill_stats::vectorized;

use crate::splits::{Splits, TrainingSet};

/// Features that are summed together.
pub const TILE: usize = 256;
type Tile = [f64; TILE];

/// A residual sum of squares below this share of the whole is rounding error.
const ROUNDING: f64 = 1e-11;

/// Counts, sums and sums of squares of the observed values, about each feature's centre.
#[derive(Clone)]
struct Sums([Tile; 3]);

/// The sums of each part and class.
pub struct PartSums {
    classes: usize,
    centres: Tile,
    sums: Vec<Sums>,
}

/// What a training set says of each feature of a tile.
pub struct Moments {
    /// Each class's mean; NaN without an observation.
    pub means: Vec<Tile>,
    /// Each class's number of observations.
    pub counts: Vec<Tile>,
    /// The sum of squares within classes; zero if it is only rounding error.
    pub within: Tile,
    /// Its degrees of freedom.
    pub df: Tile,
    /// The sum of squares between classes; NaN if one has no observation, zero if they do not differ.
    pub between: Tile,
}

impl Moments {
    /// Room for this many classes.
    pub fn new(classes: usize) -> Self {
        let zeros = [0.0; TILE];
        Self { means: vec![zeros; classes], counts: vec![zeros; classes], within: zeros, df: zeros, between: zeros }
    }
}

impl PartSums {
    /// Room for these splits.
    pub fn new(splits: &Splits, classes: usize) -> Self {
        Self { classes, centres: [0.0; TILE], sums: vec![Sums([[0.0; TILE]; 3]); splits.parts.len() * classes] }
    }

    /// Sums at most [`TILE`] `rows` of `columns`, in which sample `s` is of class `labels[s]`.
    pub fn fill(&mut self, splits: &Splits, labels: &[usize], columns: &[&[f64]], rows: Range<usize>) {
        self.centres.fill(f64::NAN);
        for column in columns {
            let unset = self.centres[..rows.len()].iter_mut().zip(&column[rows.clone()]);
            if !unset.fold(false, |any, (centre, &value)| {
                *centre = if centre.is_nan() { value } else { *centre };
                any | centre.is_nan()
            }) {
                break;
            }
        }
        vectorized!(for (part, sums) in splits.parts.iter().zip(self.sums.chunks_mut(self.classes)) {
            sums.iter_mut().for_each(|sums| sums.0.as_flattened_mut().fill(0.0));
            for &sample in part {
                let ([counts, totals, squares], values) = (&mut sums[labels[sample]].0, &columns[sample][rows.clone()]);
                for row in 0..values.len().min(TILE) {
                    let deviation = values[row] - self.centres[row];
                    let (count, deviation) = if deviation.is_nan() { (0.0, 0.0) } else { (1.0, deviation) };
                    counts[row] += count;
                    totals[row] += deviation;
                    squares[row] += deviation * deviation;
                }
            }
        });
    }

    /// The moments of one training set.
    pub fn moments(&self, set: TrainingSet, into: &mut Moments) {
        vectorized!({
            let (mut count, mut total, mut explained, mut whole) = ([0.0; TILE], [0.0; TILE], [0.0; TILE], [0.0; TILE]);
            into.within.fill(0.0);
            for class in 0..self.classes {
                let parts = [0, set.left_out[0], set.left_out[1], set.overlap];
                let [all, first, second, overlap] = parts.map(|part| &self.sums[part * self.classes + class].0);
                let (means, counts) = (&mut into.means[class], &mut into.counts[class]);
                for row in 0..TILE {
                    let n = (all[0][row] + overlap[0][row]) - (first[0][row] + second[0][row]);
                    let sum = (all[1][row] + overlap[1][row]) - (first[1][row] + second[1][row]);
                    let squares = (all[2][row] + overlap[2][row]) - (first[2][row] + second[2][row]);
                    let mean = if n > 0.0 { sum / n } else { f64::NAN };
                    (means[row], counts[row]) = (self.centres[row] + mean, n);
                    into.within[row] += squares - mean * sum;
                    count[row] += n;
                    total[row] += sum;
                    explained[row] += mean * sum;
                    whole[row] += all[2][row];
                }
            }
            for row in 0..TILE {
                let (between, noise) = (explained[row] - total[row] * total[row] / count[row], ROUNDING * whole[row]);
                into.between[row] = if between <= noise { 0.0 } else { between };
                into.within[row] = if into.within[row] <= noise { 0.0 } else { into.within[row] };
                into.df[row] = count[row] - self.classes as f64;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};
    use bunhill_stats::summary::{mean, observed};

    use super::*;

    #[test]
    fn sums_of_parts_give_the_plain_moments() {
        let (mut random, labels) = (stream(1, 0), (0..24).map(|sample| sample % 3).collect::<Vec<_>>());
        let value = |cell: usize| if cell.is_multiple_of(11) { f64::NAN } else { 1e6 + normal(&mut random) };
        let values: Vec<f64> = (0..24 * 5).map(value).collect();
        let columns: Vec<&[f64]> = values.chunks(5).collect();
        let splits = Splits::new(
            &(0..24).map(|sample| sample / 3 % 3).collect::<Vec<_>>(),
            Some(&(0..24).map(|sample| sample % 5).collect::<Vec<_>>()),
            false,
        );
        let (mut sums, mut found) = (PartSums::new(&splits, 3), Moments::new(3));
        sums.fill(&splits, &labels, &columns, 0..5);
        for (index, &set) in splits.sets.iter().enumerate() {
            sums.moments(set, &mut found);
            for row in 0..5 {
                let of_class = |class| {
                    splits
                        .members(index)
                        .into_iter()
                        .filter(|&s| labels[s] == class)
                        .map(|s| columns[s][row])
                        .collect::<Vec<_>>()
                };
                let groups = [0, 1, 2].map(|class| observed(&of_class(class)));
                let squares = |values: &[f64]| values.iter().map(|value| (value - mean(values)).powi(2)).sum::<f64>();
                let within: f64 = groups.iter().map(|group| squares(group)).sum();
                assert!(
                    (found.means[1][row] - mean(&groups[1])).abs() < 1e-8 && (found.within[row] - within).abs() < 1e-7
                );
                assert!((found.between[row] + within - squares(&groups.concat())).abs() < 1e-7);
                assert_eq!(found.df[row], groups.concat().len() as f64 - 3.0);
            }
        }
    }
}
