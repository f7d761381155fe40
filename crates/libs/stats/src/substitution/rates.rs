//! Reversible Markov models of substitution.
//!
//! Residue a becomes b at the rate Q_ab = s_ab p_b, with s symmetric and p the background. Q is scaled so
//! that one PAM is 0.01 substitutions per site, and the transition matrix at N PAM is exp(N Q).

use super::{Odds, Spectrum};
use crate::linalg::{Mat, product};
use crate::random::{Stream, uniform};

/// A rate matrix with its stationary frequencies.
#[derive(Clone, Debug)]
pub struct RateModel {
    background: Vec<f64>,
    rates: Mat<f64>,
}

impl RateModel {
    /// The model with these frequencies and symmetric exchangeabilities, each known up to a factor.
    pub fn new(frequencies: &[f64], exchangeability: impl Fn(usize, usize) -> f64) -> Self {
        let (size, total) = (frequencies.len(), frequencies.iter().sum::<f64>());
        let background: Vec<f64> = frequencies.iter().map(|frequency| frequency / total).collect();
        let rate = |a: usize, b: usize| exchangeability(a, b) * background[b];
        let leaving: Vec<f64> = (0..size).map(|a| (0..size).filter(|&b| b != a).map(|b| rate(a, b)).sum()).collect();
        let per_pam = 0.01 / crate::simd::dot(&leaving, &background);
        let rates = Mat::from_fn(size, size, |a, b| per_pam * if a == b { -leaving[a] } else { rate(a, b) });
        Self { background, rates }
    }

    /// Equally common nucleotides, with a transition `kappa` times as fast as each transversion (Kimura 1980).
    pub fn dna(kappa: f64) -> Self {
        Self::tamura_nei(&[1.0; 4], kappa, kappa)
    }

    /// Nucleotides of these frequencies, with a kappa for each kind of transition (Tamura and Nei 1993).
    pub fn tamura_nei(frequencies: &[f64; 4], purines: f64, pyrimidines: f64) -> Self {
        Self::new(frequencies, |a, b| if a / 2 == b / 2 { [purines, pyrimidines][a / 2] } else { 1.0 })
    }

    /// Its eigenvalues and eigenvectors.
    pub fn spectrum(&self) -> Spectrum {
        Spectrum::new(&self.background, &self.rates)
    }

    /// The stationary frequencies.
    pub fn background(&self) -> &[f64] {
        &self.background
    }

    /// The probability that residue a (row) has become b (column) after `pam`.
    ///
    /// It sums a short step's series in Q + mu I, which has no negative entry, and squares the result.
    /// Unlike an eigendecomposition, that keeps the relative accuracy of the smallest probabilities.
    pub fn transitions(&self, pam: f64) -> Mat<f64> {
        let size = self.background.len();
        let fastest = (0..size).map(|a| -self.rates[(a, a)]).fold(0.0, f64::max);
        let squarings = (8.0 * fastest * pam).log2().ceil().max(0.0);
        let step = pam / squarings.exp2();
        let identity = |a: usize, b: usize| f64::from(a == b);
        let shifted = Mat::from_fn(size, size, |a, b| step * (self.rates[(a, b)] + fastest * identity(a, b)));
        let decay = (-fastest * step).exp();
        let mut result = Mat::from_fn(size, size, |a, b| decay * identity(a, b));
        for order in (1..=10).rev() {
            let term = product(shifted.as_ref(), result.as_ref());
            result = Mat::from_fn(size, size, |a, b| decay * identity(a, b) + term[(a, b)] / f64::from(order));
        }
        (0..squarings as usize).fold(result, |result, _| product(result.as_ref(), result.as_ref()))
    }

    /// The odds of each pair of residues at `pam`.
    pub fn odds(&self, pam: f64) -> Odds {
        let transitions = self.transitions(pam);
        Odds::from_fn(self.background.len(), |a, b| transitions[(a, b)] / self.background[b])
    }

    /// A random sequence of codes.
    pub fn draw(&self, length: usize, random: &mut Stream) -> Vec<u8> {
        (0..length).map(|_| choose(self.background.iter().copied(), random)).collect()
    }

    /// A random descendant of `ancestor` after `pam`.
    pub fn evolve(&self, ancestor: &[u8], pam: f64, random: &mut Stream) -> Vec<u8> {
        let transitions = self.transitions(pam);
        ancestor.iter().map(|&code| choose(transitions.row(code.into()).iter().copied(), random)).collect()
    }
}

fn choose(probabilities: impl Iterator<Item = f64>, random: &mut Stream) -> u8 {
    let below = probabilities.scan(uniform(random), |rest, probability| (*rest >= 0.0).then(|| *rest -= probability));
    below.count() as u8 - 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::substitution::ProteinRates;

    #[test]
    fn uniform_dna_has_the_scores_of_agarwal_and_states() {
        for (pam, matched, mismatched) in [(50.0, 134.0, -104.0), (125.0, 65.0, -30.0)] {
            let odds = RateModel::dna(1.0).odds(pam);
            assert!((odds.get(2, 2) - (1.0 + 3.0 * (-pam / 75.0).exp())).abs() < 1e-13);
            assert_eq!((100.0 * odds.get(0, 0).log2()).round(), matched);
            assert_eq!((100.0 * odds.get(0, 3).log2()).round(), mismatched);
        }
    }

    #[test]
    fn protein_models_are_reversible_and_in_pam_units() {
        for rates in [ProteinRates::Dayhoff, ProteinRates::Jtt, ProteinRates::Wag, ProteinRates::Lg] {
            let model = rates.model();
            let (near, far) = (model.transitions(0.01), model.odds(300.0));
            let changed: f64 = (0..20).map(|a| model.background()[a] * (1.0 - near[(a, a)])).sum();
            assert!((changed / 1e-4 - 1.0).abs() < 1e-3);
            assert!((far.get(3, 17) / far.get(17, 3) - 1.0).abs() < 1e-12);
            let weighted = |a: usize, b: usize| model.background()[a] * model.background()[b] * far.get(a, b);
            assert!(((0..400).map(|cell| weighted(cell / 20, cell % 20)).sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }
}
