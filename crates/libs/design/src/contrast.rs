//! The questions that are put to a design.

use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::dot;

/// A linear combination of coefficients.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// Its name in the results.
    pub name: String,
    /// A weight for each column of the design.
    pub weights: Vec<f64>,
    /// What it compares, in words.
    pub description: String,
    /// Its variable, if it is one level against another, or a slope.
    pub compares: Option<Compared>,
}

/// One level of a column against another, or the slope in a column.
#[derive(Clone, Debug, PartialEq)]
pub struct Compared {
    /// The column.
    pub variable: String,
    /// The reference and the target; none for a slope.
    pub levels: Option<[String; 2]>,
    /// The samples at each of those levels, among the analysis's; none for a slope or a curve.
    pub samples: Option<[Vec<usize>; 2]>,
}

/// A joint test: of terms, each with every interaction that contains it so that no level is special, or of contrasts.
#[derive(Clone, Debug)]
pub struct TermTest {
    /// Its name in the results.
    pub name: String,
    /// What it asks, in words.
    pub description: String,
    /// The design under its null hypothesis, of full rank.
    pub reduced: Vec<Vec<f64>>,
}

impl TermTest {
    /// Contrasts of the full design's `columns`, one for each degree of freedom, that are all zero without the term.
    pub fn contrasts(&self, columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let contrast = |unit: &Vec<f64>| columns.iter().map(|column| dot(unit, column)).collect();
        self.directions(columns).iter().map(contrast).collect()
    }

    /// Orthonormal directions among the units that the full design has and the reduced one lacks.
    pub(crate) fn directions(&self, columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
        Basis::spanning(self.reduced.iter().chain(columns)).vectors()[self.reduced.len()..].to_vec()
    }
}
