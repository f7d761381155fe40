//! The chromosomes that are scanned, with their calls as states and their positions in cM.

use bunhill_design::{Sheet, list};
use bunhill_formats::genetics::cross::{Chromosome, Cross};
use bunhill_stage::{Result, refuse};
use rayon::prelude::*;

use crate::args::{Args, MapUnit};
use crate::breeding::Breeding;
use crate::x::XChromosome;
use crate::{calls, map, x};

/// The most genotype probabilities that are held: 4 GB.
const MOST_PROBABILITIES: f64 = 5e8;
/// A grid point this near a marker, in cM, is that marker: in R/qtl, and in R/qtl2. Each program's files are scanned at
/// its own positions, on which the genotype probabilities of inbred lines slightly depend.
const SAME_PLACE: f64 = 1e-12;
const SAME_PLACE_IN_QTL2: f64 = 0.01;

pub struct Linkage {
    pub breeding: Breeding,
    pub chromosomes: Vec<Chromosome>,
    /// If this is given, the last chromosome is the X.
    pub x: Option<XChromosome>,
    pub same_place: f64,
    pub left_out: Vec<String>,
}

impl Linkage {
    /// `sheet` has a row for each individual.
    pub fn new(cross: Cross, breeding: Breeding, sheet: &Sheet, args: &Args) -> Result<Self> {
        let same_place = if cross.cross_type.is_some() { SAME_PLACE_IN_QTL2 } else { SAME_PLACE };
        let Cross { mut chromosomes, x: mut sex_chromosome, left_out, has_positions, codes, .. } = cross;
        let (autosomes, mut left_out) = (chromosomes.len(), Vec::from_iter(left_out));
        if !left_out.is_empty() {
            tracing::warn!("left out chromosome {}, which does not recombine", list(&left_out));
        }
        // Inbred lines have the same calls on every chromosome.
        if !matches!(breeding, Breeding::Backcross | Breeding::F2) {
            chromosomes.extend(sex_chromosome.take());
        }
        calls::settle(&args.input, &mut chromosomes, breeding, &codes)?;
        if has_positions && args.map.is_none() {
            map::check_units(&args.input, &chromosomes, breeding)?;
        }
        chromosomes.extend(sex_chromosome);
        let mut x = None;
        if chromosomes.len() > autosomes && breeding.of_x().is_some() {
            match x::settle(&mut chromosomes[autosomes], breeding, sheet) {
                Ok(settled) => x = Some(settled),
                Err(reason) => {
                    let name = chromosomes.remove(autosomes).name;
                    tracing::warn!("left out chromosome '{name}': {reason}");
                    left_out.push(name);
                }
            }
        }
        let mut linkage = Self { breeding, chromosomes, x, same_place, left_out };
        linkage.place_markers(if has_positions { args.map } else { Some(MapUnit::Order) }, args.error_rate);
        Ok(linkage)
    }

    /// The chain of the chromosome at this place.
    pub fn chain(&self, chromosome: usize) -> Breeding {
        self.breeding.of_x().filter(|_| self.is_x(chromosome)).unwrap_or(self.breeding)
    }

    pub fn is_x(&self, chromosome: usize) -> bool {
        self.x.is_some() && chromosome + 1 == self.chromosomes.len()
    }

    fn place_markers(&mut self, unit: Option<MapUnit>, error: f64) {
        match unit {
            None | Some(MapUnit::Cm) => {}
            Some(MapUnit::Morgans) => {
                self.chromosomes
                    .iter_mut()
                    .flat_map(|each| &mut each.positions)
                    .for_each(|position| *position *= 100.0);
            }
            Some(MapUnit::Order) => {
                let chains: Vec<Breeding> = (0..self.chromosomes.len()).map(|place| self.chain(place)).collect();
                self.chromosomes.par_iter_mut().zip(chains).for_each(|(each, chain)| map::estimate(each, chain, error));
                let length: f64 = self.chromosomes.iter().map(Chromosome::length).sum();
                tracing::warn!(
                    "positions are estimated from the calls, for the markers' order; the map has {length:.0} cM"
                );
            }
        }
    }

    /// Refuses a step whose probabilities would not fit.
    pub fn check_size(&self, step: f64) -> Result<()> {
        let loci =
            |each: &Chromosome| each.positions.len() as f64 + if step > 0.0 { each.length() / step } else { 0.0 };
        let (loci, individuals) = (self.chromosomes.iter().map(loci).sum::<f64>(), self.chromosomes[0].calls[0].len());
        if 2.0 * loci * individuals.max(200) as f64 > MOST_PROBABILITIES {
            refuse!(
                "{loci:.0} positions for {individuals} individuals are past the limit",
                "give a larger --step, or fewer markers"
            );
        }
        Ok(())
    }
}
