//! Chromosomes laid end to end along one axis.

use std::collections::HashMap;

use bunhill_stage::Result;
use bunhill_tables::Frame;

use crate::plot::{Axis, BLUE, Plot, SKY};

/// The gap between chromosomes, as a share of their mean length.
const GAP: f64 = 0.12;

/// Where a table's rows lie along the genome.
pub(super) struct Genome {
    /// Each row's chromosome, counted in the order of first appearance, and its place on the axis.
    pub(super) rows: Vec<(usize, f64)>,
    /// Each chromosome's name, and what is added to a position on it.
    offsets: Vec<(String, f64)>,
    pub(super) axis: Axis,
}

impl Genome {
    /// From the columns `chromosome` and `position`. Without a map, rows are placed in their order, and
    /// an unplaced marker stands beside the one before it.
    pub(super) fn new(frame: &Frame) -> Result<Self> {
        let (names, mut positions) = (frame.text("chromosome")?, frame.numbers("position")?);
        if positions.iter().all(|&position| position.is_nan() || position == 0.0) {
            positions = (1..=positions.len()).map(|row| row as f64).collect();
        }
        let mut last_places = HashMap::new();
        for (name, position) in names.iter().zip(&mut positions) {
            let last = last_places.entry(name).or_insert(0.0);
            *position = if position.is_nan() { *last } else { *position };
            *last = *position;
        }
        let (mut spans, mut places, mut rows) = (Vec::new(), HashMap::new(), Vec::new());
        for (name, position) in names.iter().map(Option::unwrap_or_default).zip(positions) {
            let place = *places.entry(name).or_insert_with(|| {
                spans.push((name, position, position));
                spans.len() - 1
            });
            spans[place] = (name, position.min(spans[place].1), position.max(spans[place].2));
            rows.push((place, position));
        }
        let gap = (GAP * spans.iter().map(|(_, low, high)| high - low).sum::<f64>() / spans.len() as f64).max(1.0);
        let (mut offsets, mut ticks, mut end) = (Vec::new(), Vec::new(), 0.0);
        for &(name, low, high) in &spans {
            offsets.push((name.to_owned(), end - low));
            ticks.push((end + 0.5 * (high - low), name.to_owned()));
            end += high - low + gap;
        }
        rows.iter_mut().for_each(|(chromosome, position)| *position += offsets[*chromosome].1);
        let axis = if let [("", ..)] = spans[..] { Axis::new("Marker") } else { Axis::new("Chromosome").ticks(ticks) };
        Ok(Self { rows, offsets, axis: axis.range(-0.5 * gap, end - 0.5 * gap) })
    }

    /// A dot for each row's value, in a colour that alternates between chromosomes.
    pub(super) fn scatter(&self, values: &[f64], axis: Axis) -> Plot {
        let mut plot = Plot::new(self.axis.clone(), axis).wide();
        for (parity, ink) in [BLUE, SKY].into_iter().enumerate() {
            let rows = self.rows.iter().zip(values).filter(|((chromosome, _), _)| chromosome % 2 == parity);
            plot.points(rows.map(|(&(_, place), &value)| (place, value)), ink.size(3.5));
        }
        plot
    }

    /// The place of a position on the axis; NaN on an unknown chromosome.
    pub(super) fn place(&self, chromosome: &str, position: f64) -> f64 {
        self.offsets.iter().find(|(name, _)| name == chromosome).map_or(f64::NAN, |(_, offset)| offset + position)
    }
}
