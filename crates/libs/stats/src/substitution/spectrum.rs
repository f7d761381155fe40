//! A reversible rate matrix by its eigenvalues, which lets rates vary among sites.
//!
//! With rates that follow a gamma distribution of mean 1 and shape a (Yang 1993, Mol Biol Evol 10:1396), each
//! exp(l N) in the transition matrix becomes its mean over those rates, (1 - l N / a)^-a.

use crate::linalg::{Mat, symmetric_eigen};

/// The eigenvalues and eigenvectors of a model.
#[derive(Clone, Debug)]
pub struct Spectrum {
    background: Vec<f64>,
    /// Per PAM; none is positive.
    values: Vec<f64>,
    /// Those of the symmetric matrix sqrt(p_a) Q_ab / sqrt(p_b), each row over sqrt(p_a).
    vectors: Mat<f64>,
}

impl Spectrum {
    pub(super) fn new(background: &[f64], rates: &Mat<f64>) -> Self {
        let size = background.len();
        let symmetric = Mat::from_fn(size, size, |a, b| rates[(a, b)] * (background[a] / background[b]).sqrt());
        let (mut values, vectors) = symmetric_eigen(symmetric.as_ref()).expect("rates are finite");
        values[0] = 0.0;
        let vectors = Mat::from_fn(size, size, |a, term| vectors[(a, term)] / background[a].sqrt());
        Self { background: background.to_vec(), values, vectors }
    }

    /// The stationary frequencies.
    pub fn background(&self) -> &[f64] {
        &self.background
    }

    /// How far each eigenvector has decayed after `pam`, from 0 to -1. Short distances keep their relative accuracy.
    pub fn decays(&self, pam: f64, gamma_shape: Option<f64>) -> impl Iterator<Item = f64> {
        self.values.iter().map(move |value| match gamma_shape {
            None => (value * pam).exp_m1(),
            Some(shape) => (-shape * (-value * pam / shape).ln_1p()).exp_m1(),
        })
    }

    /// What each of the [`decays`](Self::decays) adds to the odds of two residues.
    pub fn loadings(&self, a: usize, b: usize) -> impl Iterator<Item = f64> {
        (0..self.values.len()).map(move |term| self.vectors[(a, term)] * self.vectors[(b, term)])
    }

    /// The probability that residue a (row) has become b (column) after `pam`, at a site of the mean rate.
    pub fn transitions(&self, pam: f64) -> Mat<f64> {
        let decays: Vec<f64> = self.decays(pam, None).collect();
        Mat::from_fn(decays.len(), decays.len(), |a, b| {
            let change: f64 = self.loadings(a, b).zip(&decays).map(|(loading, decay)| loading * decay).sum();
            (f64::from(a == b) + self.background[b] * change).max(0.0)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::substitution::{ProteinRates, RateModel};

    #[test]
    fn transitions_are_those_of_the_series() {
        for model in [ProteinRates::Dayhoff.model(), RateModel::tamura_nei(&[0.4, 0.1, 0.3, 0.2], 3.0, 9.0)] {
            for pam in [0.01, 30.0, 700.0] {
                let (found, expected) = (model.spectrum().transitions(pam), model.transitions(pam));
                let size = found.nrows();
                let error =
                    |cell: usize| found[(cell / size, cell % size)] / expected[(cell / size, cell % size)] - 1.0;
                assert!((0..size * size).all(|cell| error(cell).abs() < 1e-6), "{pam}");
            }
        }
    }
}
