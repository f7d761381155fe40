//! Genotype probabilities along the genome, from a hidden Markov model (Lander and Green 1987;
//! Broman and Sen 2009). The cost is linear in individuals and in positions.

use std::ops::Range;

use bunhill_formats::genetics::cross::Chromosome;
use rayon::prelude::*;

use crate::breeding::{Breeding, backward, forward, normalized, times};
use crate::linkage::Linkage;
use crate::x::XChromosome;

/// A place that is scanned.
pub struct Locus {
    pub chromosome: usize,
    pub position: f64,
    /// The marker that lies there, as a place in its chromosome.
    pub marker: Option<usize>,
}

/// Every locus of a cross, with the columns that a QTL there adds to a regression.
///
/// On an autosome they are the probabilities of the genotypes after the first. On the X chromosome there is one for each
/// class: its members' probability of its second genotype.
pub struct Genome {
    pub breeding: Breeding,
    pub loci: Vec<Locus>,
    /// Each chromosome's loci.
    pub chromosomes: Vec<Range<usize>>,
    /// The number of loci before those of the X chromosome.
    pub autosomal: usize,
    pub x: Option<XChromosome>,
    pub individuals: usize,
    /// By column, then individual.
    probabilities: Vec<f64>,
}

impl Genome {
    /// Takes the markers, and every `step` cM from each chromosome's first marker if `step` is not zero.
    pub fn new(linkage: &Linkage, step: f64, error: f64) -> Self {
        let (mut loci, mut chromosomes) = (Vec::new(), Vec::new());
        for (index, chromosome) in linkage.chromosomes.iter().enumerate() {
            let start = loci.len();
            loci.extend(grid(index, &chromosome.positions, step, linkage.same_place));
            chromosomes.push(start..loci.len());
        }
        let autosomal = loci.partition_point(|locus| !linkage.is_x(locus.chromosome));
        let (breeding, x, individuals) = (linkage.breeding, linkage.x.clone(), linkage.chromosomes[0].calls[0].len());
        let genome = Self { breeding, loci, chromosomes, autosomal, x, individuals, probabilities: Vec::new() };

        let mut probabilities = vec![0.0; genome.column_count() * individuals];
        let mut rest = &mut probabilities[..];
        let size = |loci: &Range<usize>| loci.len() * genome.columns(loci.start).len() * individuals;
        let parts: Vec<&mut [f64]> =
            genome.chromosomes.iter().filter_map(|loci| rest.split_off_mut(..size(loci))).collect();
        parts.into_par_iter().enumerate().for_each(|(index, part)| {
            let (chromosome, loci) = (&linkage.chromosomes[index], &genome.loci[genome.chromosomes[index].clone()]);
            match genome.x.as_ref().filter(|_| linkage.is_x(index)) {
                None => smooth(chromosome, loci, breeding, error, part),
                Some(x) => {
                    let mut second = vec![0.0; loci.len() * individuals];
                    smooth(chromosome, loci, linkage.chain(index), error, &mut second);
                    split_by_class(x, &second, part);
                }
            }
        });
        Self { probabilities, ..genome }
    }

    /// The parameters that a QTL on an autosome adds to a model.
    pub fn df(&self) -> usize {
        self.breeding.genotypes().len() - 1
    }

    /// The same on the X chromosome.
    pub fn x_df(&self) -> usize {
        self.x.as_ref().map_or(0, |x| x.classes.len())
    }

    /// The X chromosome, if this locus is on it.
    pub fn x_at(&self, locus: usize) -> Option<&XChromosome> {
        self.x.as_ref().filter(|_| locus >= self.autosomal)
    }

    /// A locus's columns.
    pub fn columns(&self, locus: usize) -> Range<usize> {
        let start =
            |locus: usize| locus.min(self.autosomal) * self.df() + locus.saturating_sub(self.autosomal) * self.x_df();
        start(locus)..start(locus + 1)
    }

    pub fn column_count(&self) -> usize {
        self.columns(self.loci.len()).start
    }

    /// A column's value for each individual.
    pub fn column(&self, column: usize) -> &[f64] {
        &self.probabilities[column * self.individuals..][..self.individuals]
    }
}

fn grid(chromosome: usize, markers: &[f64], step: f64, same_place: f64) -> Vec<Locus> {
    let (mut loci, mut steps) = (Vec::new(), 1.0);
    for (marker, &position) in markers.iter().enumerate() {
        while step > 0.0 && markers[0] + steps * step <= position + same_place {
            if markers[0] + steps * step < position - same_place {
                loci.push(Locus { chromosome, position: markers[0] + steps * step, marker: None });
            }
            steps += 1.0;
        }
        loci.push(Locus { chromosome, position, marker: Some(marker) });
    }
    loci
}

/// The forward and backward passes over one chromosome, for all individuals side by side.
fn smooth(chromosome: &Chromosome, loci: &[Locus], chain: Breeding, error: f64, probabilities: &mut [f64]) {
    let (individuals, df) = (chromosome.calls[0].len(), chain.genotypes().len() - 1);
    let gap = |locus: usize| chain.transitions(loci[locus].position - loci[locus - 1].position);
    let observe = |locus: usize, weights: &mut [[f64; 3]]| {
        loci[locus].marker.inspect(|&marker| chain.observe(&chromosome.calls[marker], error, weights));
    };
    let mut weights = vec![chain.start(); individuals];
    let mut so_far = Vec::with_capacity(loci.len() * individuals);
    for locus in 0..loci.len() {
        if locus > 0 {
            let step = gap(locus);
            weights.iter_mut().for_each(|weights| *weights = forward(*weights, &step));
        }
        observe(locus, &mut weights);
        so_far.extend_from_slice(&weights);
    }
    weights.fill([1.0; 3]);
    for (locus, probabilities) in probabilities.chunks_mut(df * individuals).enumerate().rev() {
        for (individual, (&before, &after)) in so_far[locus * individuals..].iter().zip(&weights).enumerate() {
            let posterior = normalized(times(before, after));
            (0..df).for_each(|column| probabilities[column * individuals + individual] = posterior[column + 1]);
        }
        if locus > 0 {
            observe(locus, &mut weights);
            let step = gap(locus);
            weights.iter_mut().for_each(|weights| *weights = backward(*weights, &step));
        }
    }
}

/// Writes each locus's columns, from its probabilities of the chain's second state.
fn split_by_class(x: &XChromosome, second: &[f64], columns: &mut [f64]) {
    let individuals = x.is_flipped.len();
    for (place, column) in columns.chunks_mut(individuals).enumerate() {
        let (locus, class) = (place / x.classes.len(), &x.classes[place % x.classes.len()]);
        for (individual, value) in column.iter_mut().enumerate() {
            let chance = second[locus * individuals + individual];
            *value = class.members[individual] * if x.is_flipped[individual] { 1.0 - chance } else { chance };
        }
    }
}

#[cfg(test)]
pub mod tests {
    use bunhill_stats::random::{stream, uniform};

    use super::*;

    /// Five chromosomes of 100 cM, with a marker every 10 cM.
    pub fn chromosomes(breeding: Breeding, individuals: usize) -> Vec<Chromosome> {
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
        (0..5).map(&mut chromosome).collect()
    }

    fn autosomes(breeding: Breeding, chromosomes: Vec<Chromosome>) -> Linkage {
        Linkage { breeding, chromosomes, x: None, same_place: 1e-12, left_out: Vec::new() }
    }

    pub fn simulated(breeding: Breeding, individuals: usize) -> Genome {
        Genome::new(&autosomes(breeding, chromosomes(breeding, individuals)), 2.0, 1e-4)
    }

    #[test]
    fn between_two_markers_the_flanks_decide() {
        let calls = vec![vec![Some(1), Some(1), None], vec![Some(1), Some(0), None]];
        let chromosome = Chromosome { positions: vec![5.0, 25.0], calls, ..Chromosome::default() };
        let genome = Genome::new(&autosomes(Breeding::Backcross, vec![chromosome]), 10.0, 1e-12);
        assert_eq!(genome.loci.iter().map(|locus| locus.position).collect::<Vec<_>>(), [5.0, 15.0, 25.0]);
        let r = 0.5 * (1.0 - (-0.2_f64).exp());
        let expected = [(1.0 - r).powi(2) / ((1.0 - r).powi(2) + r * r), 0.5, 0.5];
        assert!(genome.column(1).iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9));
    }
}
