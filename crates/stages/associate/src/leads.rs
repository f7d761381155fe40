//! The lead markers: the strongest of each set of significant markers that are inherited together.

use bunhill_formats::genetics::genotypes::Marker;
use bunhill_kinship::Panel;
use bunhill_stage::Result;
use bunhill_stats::simd::dot;

use crate::population::{BATCH, Population};

/// A marker whose squared correlation with a lead on its chromosome is above this is taken for the same signal.
const LINKED: f64 = 0.1;
/// The most leads of one trait that are recorded.
const MOST_LEADS: usize = 50;

/// Each lead's place in `significant`, which lists markers strongest first, and how many of the others it stands for.
pub fn leads(population: &Population, markers: &[Marker], significant: &[usize]) -> Result<Vec<(usize, usize)>> {
    let (mut leads, mut is_claimed) = (Vec::new(), vec![false; significant.len()]);
    let (mut own, mut other) = (vec![0.0; population.samples.len()], vec![0.0; population.samples.len()]);
    while leads.len() < MOST_LEADS
        && let Some(lead) = is_claimed.iter().position(|&is_claimed| !is_claimed)
    {
        let chromosome = &markers[significant[lead]].chromosome;
        let is_candidate = |&place: &usize| !is_claimed[place] && markers[significant[place]].chromosome == *chromosome;
        let candidates: Vec<usize> = (lead + 1..significant.len()).filter(is_candidate).collect();
        let read = |places: &[usize]| {
            let calls = population.read(&places.iter().map(|&place| significant[place]).collect::<Vec<_>>());
            calls.map(|calls| Panel::without_lengths(calls, 0))
        };
        read(&[lead])?.column(0, 0, &mut own);
        let (mut linked, squares) = (0, dot(&own, &own));
        for batch in candidates.chunks(BATCH) {
            let panel = read(batch)?;
            for (column, &place) in batch.iter().enumerate() {
                panel.column(column, 0, &mut other);
                is_claimed[place] = dot(&own, &other).powi(2) > LINKED * squares * dot(&other, &other);
                linked += usize::from(is_claimed[place]);
            }
        }
        is_claimed[lead] = true;
        leads.push((lead, linked));
    }
    Ok(leads)
}
