//! Tables of odds ratios.

/// The odds ratio of every pair of residue codes.
#[derive(Clone, Debug)]
pub struct Odds {
    size: usize,
    ratios: Vec<f64>,
}

impl Odds {
    /// A table over `size` letters.
    pub fn from_fn(size: usize, ratio: impl Fn(usize, usize) -> f64) -> Self {
        Self { size, ratios: (0..size * size).map(|cell| ratio(cell / size, cell % size)).collect() }
    }

    /// The odds of two codes.
    pub fn get(&self, a: usize, b: usize) -> f64 {
        self.ratios[a * self.size + b]
    }
}
