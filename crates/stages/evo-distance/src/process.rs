//! The odds of each class of residue pair at any distance, and the prior of that distance.
//!
//! Under a reversible model the order within a pair does not matter, so proteins have 210 classes. DNA has the four
//! that Tamura and Nei's formula counts: a match, a change between purines, one between pyrimidines, a transversion.

use bunhill_stats::substitution::{RateModel, Spectrum};

/// The most letters in an alphabet.
const MOST_LETTERS: usize = 20;

/// The classes of DNA.
pub const BASE_CLASSES: usize = 4;

/// The residues of each class of proteins, those of like residues first.
pub const AMINO_ACID_CLASSES: [(usize, usize); 210] = {
    let (mut classes, mut class, mut apart) = ([(0, 0); 210], 0, 0);
    while apart < 20 {
        let mut a = 0;
        while a + apart < 20 {
            classes[class] = (a, a + apart);
            (class, a) = (class + 1, a + 1);
        }
        apart += 1;
    }
    classes
};

/// What is believed of the distance beforehand.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The greatest distance, in PAM.
    pub limit: f64,
    /// The density falls as exp(-rate N); zero is uniform.
    pub rate: f64,
}

impl Prior {
    /// ln of the density at zero.
    pub fn ln_height(self) -> f64 {
        if self.rate == 0.0 { -self.limit.ln() } else { -(-(-self.rate * self.limit).exp_m1() / self.rate).ln() }
    }
}

/// A model of substitution, with the variation of its rate among sites.
pub struct Process {
    spectrum: Spectrum,
    gamma_shape: Option<f64>,
    classes: Vec<Class>,
}

struct Class {
    /// Its share of the sites of unrelated sequences.
    chance: f64,
    /// Its odds at no distance, which are zero for a mismatch.
    initial_odds: f64,
    loadings: Vec<f64>,
}

impl Process {
    /// The process of a model of DNA or of proteins.
    pub fn new(rates: &RateModel, gamma_shape: Option<f64>) -> Self {
        let (spectrum, background) = (rates.spectrum(), rates.background());
        let class = |members: &[(usize, usize)]| {
            let share = |&(a, b): &(usize, usize)| background[a] * background[b] * if a == b { 1.0 } else { 2.0 };
            let chance: f64 = members.iter().map(share).sum();
            let mut class = Class { chance, initial_odds: 0.0, loadings: vec![0.0; background.len()] };
            for member @ &(a, b) in members {
                let weight = share(member) / chance;
                class.initial_odds += weight * f64::from(a == b) / background[a];
                class.loadings.iter_mut().zip(spectrum.loadings(a, b)).for_each(|(sum, one)| *sum += weight * one);
            }
            class
        };
        let classes = match background.len() {
            4 => vec![
                class(&[(0, 0), (1, 1), (2, 2), (3, 3)]),
                class(&[(0, 1)]),
                class(&[(2, 3)]),
                class(&[(0, 2), (0, 3), (1, 2), (1, 3)]),
            ],
            _ => AMINO_ACID_CLASSES.iter().map(|&pair| class(&[pair])).collect(),
        };
        Self { spectrum, gamma_shape, classes }
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes.len()
    }

    /// The stationary frequencies.
    pub fn background(&self) -> &[f64] {
        self.spectrum.background()
    }

    /// Each class's probability at `pam`, over its probability between unrelated sequences.
    pub fn odds(&self, pam: f64) -> impl Iterator<Item = f64> {
        let mut decays = [0.0; MOST_LETTERS];
        decays.iter_mut().zip(self.spectrum.decays(pam, self.gamma_shape)).for_each(|(slot, decay)| *slot = decay);
        let change = move |class: &Class| class.loadings.iter().zip(&decays).map(|(a, b)| a * b).sum::<f64>();
        self.classes.iter().map(move |class| class.initial_odds + change(class))
    }

    /// The share of sites that are expected to differ at `pam`.
    pub fn mismatch_share(&self, pam: f64) -> f64 {
        let mismatches = self.classes.iter().zip(self.odds(pam)).filter(|(class, _)| class.initial_odds == 0.0);
        mismatches.map(|(class, odds)| class.chance * odds).sum()
    }
}
