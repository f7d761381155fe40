//! Gathers a cross's markers into chromosomes, in the order of their positions.

use std::collections::HashMap;
use std::path::Path;

use bunhill_tables::{Error, Result};

use super::{Chromosome, Cross};
use crate::text;

/// No genetic map has a longer chromosome, so a map that does is in base pairs.
const LONGEST_CM: f64 = 5_000.0;

pub(super) struct MappedMarker {
    pub name: String,
    /// `None`, or a position of NaN, if the marker is unplaced.
    pub chromosome: Option<String>,
    pub position: f64,
    pub calls: Vec<Option<u8>>,
}

/// A chromosome's name without a prefix, in lower case.
fn plain(name: &str) -> String {
    text::simplified(name).trim_start_matches("chromosome").trim_start_matches("chr").to_owned()
}

/// Whether a chromosome never recombines, so that its calls need not be read.
pub(super) fn is_left_out(name: &str) -> bool {
    ["y", "m", "mt"].contains(&plain(name).as_str())
}

impl Cross {
    /// `x_name` is what a control file calls the X chromosome.
    pub(super) fn with_markers(
        mut self,
        path: &Path,
        markers: Vec<MappedMarker>,
        x_name: Option<&str>,
    ) -> Result<Self> {
        let (mut groups, mut places, mut unplaced) =
            (Vec::<(String, Vec<MappedMarker>)>::new(), HashMap::new(), Vec::new());
        for marker in markers {
            match marker.chromosome.clone() {
                Some(name) if is_left_out(&name) => drop(self.left_out.insert(name)),
                Some(name) if marker.position.is_finite() => {
                    let place = *places.entry(name.to_lowercase()).or_insert(groups.len());
                    groups.extend((place == groups.len()).then_some((name, Vec::new())));
                    groups[place].1.push(marker);
                }
                _ => unplaced.push(marker.name),
            }
        }
        if let Some(first) = unplaced.first() {
            let (file, count) = (path.display(), unplaced.len());
            tracing::warn!("{file}: left out {count} markers that have no place on the map, such as '{first}'");
        }
        for (name, mut markers) in groups {
            markers.sort_by(|one, other| one.position.total_cmp(&other.position));
            let mut chromosome = Chromosome { name, ..Chromosome::default() };
            for marker in markers {
                chromosome.markers.push(marker.name);
                chromosome.positions.push(marker.position);
                chromosome.calls.push(marker.calls);
            }
            let (name, length) = (&chromosome.name, chromosome.length());
            if length > LONGEST_CM {
                let problem = format!("chromosome {name} is {length} cM long, which no genetic map reaches");
                return Err(Error::input(path, problem).remedy("give positions in cM, not base pairs"));
            }
            if plain(name) != "x" && Some(name.as_str()) != x_name {
                self.chromosomes.push(chromosome);
            } else if let Some(other) = self.x.replace(chromosome) {
                self.left_out.insert(other.name);
            }
        }
        if self.chromosomes.is_empty() {
            return Err(Error::input(path, "it has no markers with a place on an autosome"));
        }
        Ok(self)
    }
}
