//! Genotype probabilities along the genome, from a hidden Markov model (Lander and Green 1987;
//! Broman and Sen 2009).
//!
//! Crossovers follow Haldane's map function, and a call is wrong with a fixed small probability.
//! The cost is linear in individuals and in positions.

use std::ops::Range;

use bunhill_formats::genetics::cross::Chromosome;
use rayon::prelude::*;

/// A grid point this near a marker, in cM, is that marker.
const SAME_PLACE: f64 = 1e-12;

/// How the individuals were bred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breeding {
    Backcross,
    F2,
    Selfed,
    SibMated,
}

impl Breeding {
    /// The genotypes that an individual can have, which are the chain's states.
    pub fn genotypes(self) -> &'static [&'static str] {
        match self {
            Self::Backcross => &["AA", "AB"],
            Self::F2 => &["AA", "AB", "BB"],
            Self::Selfed | Self::SibMated => &["AA", "BB"],
        }
    }

    /// The chance of each genotype given the one `distance` cM before. The third is unused in a two-state chain.
    pub fn transitions(self, distance: f64) -> [[f64; 3]; 3] {
        let r = (-0.5 * (-0.02 * distance).exp_m1()).max(1e-14);
        let s = 1.0 - r;
        // Lines gather crossovers as they are inbred (Haldane and Waddington 1931).
        let change = match self {
            Self::F2 => {
                return [[s * s, 2.0 * r * s, r * r], [r * s, s * s + r * r, r * s], [r * r, 2.0 * r * s, s * s]];
            }
            Self::Backcross => r,
            Self::Selfed => 2.0 * r / (1.0 + 2.0 * r),
            Self::SibMated => 4.0 * r / (1.0 + 6.0 * r),
        };
        [[1.0 - change, change, 0.0], [change, 1.0 - change, 0.0], [0.0; 3]]
    }

    /// The chance of a call under each genotype. In an F2, calls 3 and 4 mean not BB and not AA.
    fn emissions(self, call: Option<u8>, error: f64) -> [f64; 3] {
        let wrong = if self == Self::F2 { 0.5 * error } else { error };
        match call {
            None => [1.0; 3],
            Some(3) => [1.0 - wrong, 1.0 - wrong, error],
            Some(4) => [error, 1.0 - wrong, 1.0 - wrong],
            Some(call) => [0, 1, 2].map(|state| if state == call { 1.0 - error } else { wrong }),
        }
    }
}

/// A place that is scanned.
pub struct Locus {
    pub chromosome: usize,
    pub position: f64,
    /// The marker that lies there, as a place in its chromosome.
    pub marker: Option<usize>,
}

/// Every locus of a cross, with each individual's genotype probabilities.
pub struct Genome {
    pub breeding: Breeding,
    pub loci: Vec<Locus>,
    /// Each chromosome's loci.
    pub chromosomes: Vec<Range<usize>>,
    pub individuals: usize,
    /// By locus, then genotype after the first, then individual.
    probabilities: Vec<f64>,
}

impl Genome {
    /// Takes the markers, and every `step` cM from each chromosome's first marker if `step` is not zero.
    /// Calls must be states of `breeding`.
    pub fn new(chromosomes: &[Chromosome], breeding: Breeding, step: f64, error: f64) -> Self {
        let (mut loci, mut ranges) = (Vec::new(), Vec::new());
        for (index, chromosome) in chromosomes.iter().enumerate() {
            let start = loci.len();
            loci.extend(grid(index, &chromosome.positions, step));
            ranges.push(start..loci.len());
        }
        let individuals = chromosomes[0].calls[0].len();
        let per_locus = (breeding.genotypes().len() - 1) * individuals;
        let mut probabilities = vec![0.0; loci.len() * per_locus];
        let mut rest = &mut probabilities[..];
        let parts: Vec<&mut [f64]> =
            ranges.iter().filter_map(|range| rest.split_off_mut(..range.len() * per_locus)).collect();
        parts.into_par_iter().zip(&ranges).zip(chromosomes).for_each(|((part, range), chromosome)| {
            smooth(chromosome, &loci[range.clone()], breeding, error, part);
        });
        Self { breeding, loci, chromosomes: ranges, individuals, probabilities }
    }

    /// The parameters that a QTL adds to a model.
    pub fn df(&self) -> usize {
        self.breeding.genotypes().len() - 1
    }

    /// Each individual's probability of genotype `column + 1` at a locus.
    pub fn column(&self, locus: usize, column: usize) -> &[f64] {
        &self.probabilities[(locus * self.df() + column) * self.individuals..][..self.individuals]
    }
}

fn grid(chromosome: usize, markers: &[f64], step: f64) -> Vec<Locus> {
    let (mut loci, mut steps) = (Vec::new(), 1.0);
    for (marker, &position) in markers.iter().enumerate() {
        while step > 0.0 && markers[0] + steps * step <= position + SAME_PLACE {
            if markers[0] + steps * step < position - SAME_PLACE {
                loci.push(Locus { chromosome, position: markers[0] + steps * step, marker: None });
            }
            steps += 1.0;
        }
        loci.push(Locus { chromosome, position, marker: Some(marker) });
    }
    loci
}

fn times(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] * b[0], a[1] * b[1], a[2] * b[2]]
}

fn normalized(weights: [f64; 3]) -> [f64; 3] {
    times(weights, [1.0 / (weights[0] + weights[1] + weights[2]); 3])
}

/// The forward and backward passes over one chromosome, for all individuals side by side.
fn smooth(chromosome: &Chromosome, loci: &[Locus], breeding: Breeding, error: f64, probabilities: &mut [f64]) {
    let (individuals, df) = (chromosome.calls[0].len(), breeding.genotypes().len() - 1);
    let gap = |locus: usize| breeding.transitions(loci[locus].position - loci[locus - 1].position);
    let observe = |locus: usize, weights: &mut [[f64; 3]]| {
        let Some(marker) = loci[locus].marker else { return };
        for (weights, &call) in weights.iter_mut().zip(&chromosome.calls[marker]) {
            *weights = normalized(times(*weights, breeding.emissions(call, error)));
        }
    };
    let mut weights = vec![breeding.transitions(f64::INFINITY)[0]; individuals];
    let mut forward = Vec::with_capacity(loci.len() * individuals);
    for locus in 0..loci.len() {
        if locus > 0 {
            let step = gap(locus);
            weights
                .iter_mut()
                .for_each(|w| *w = [0, 1, 2].map(|to| w[0] * step[0][to] + w[1] * step[1][to] + w[2] * step[2][to]));
        }
        observe(locus, &mut weights);
        forward.extend_from_slice(&weights);
    }
    weights.fill([1.0; 3]);
    for (locus, probabilities) in probabilities.chunks_mut(df * individuals).enumerate().rev() {
        for (individual, (&before, &after)) in forward[locus * individuals..].iter().zip(&weights).enumerate() {
            let posterior = normalized(times(before, after));
            (0..df).for_each(|column| probabilities[column * individuals + individual] = posterior[column + 1]);
        }
        if locus > 0 {
            observe(locus, &mut weights);
            let step = gap(locus);
            weights.iter_mut().for_each(|w| *w = step.map(|from| w[0] * from[0] + w[1] * from[1] + w[2] * from[2]));
        }
    }
}

#[cfg(test)]
pub mod tests {
    use bunhill_stats::random::{stream, uniform};

    use super::*;

    /// Five chromosomes of 100 cM, with a marker every 10 cM.
    pub fn simulated(breeding: Breeding, individuals: usize) -> Genome {
        let mut stream = stream(2, 0);
        let mut chromosome = |_| {
            let mut states = vec![Some(0); individuals];
            let mut marker = |marker: usize| {
                let step = breeding.transitions(if marker == 0 { f64::INFINITY } else { 10.0 });
                for state in states.iter_mut().flatten() {
                    let (chances, draw) = (step[usize::from(*state)], uniform(&mut stream));
                    *state = u8::from(draw > chances[0]) + u8::from(draw > chances[0] + chances[1]);
                }
                states.clone()
            };
            let positions = (0..11).map(|marker| 10.0 * f64::from(marker)).collect();
            Chromosome { positions, calls: (0..11).map(&mut marker).collect(), ..Chromosome::default() }
        };
        Genome::new(&(0..5).map(&mut chromosome).collect::<Vec<_>>(), breeding, 2.0, 1e-4)
    }

    #[test]
    fn between_two_markers_the_flanks_decide() {
        let calls = vec![vec![Some(1), Some(1), None], vec![Some(1), Some(0), None]];
        let chromosome = Chromosome { positions: vec![5.0, 25.0], calls, ..Chromosome::default() };
        let genome = Genome::new(&[chromosome], Breeding::Backcross, 10.0, 1e-12);
        assert_eq!(genome.loci.iter().map(|locus| locus.position).collect::<Vec<_>>(), [5.0, 15.0, 25.0]);
        let r = 0.5 * (1.0 - (-0.2_f64).exp());
        let expected = [(1.0 - r).powi(2) / ((1.0 - r).powi(2) + r * r), 0.5, 0.5];
        assert!(genome.column(1, 0).iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9));
    }
}
