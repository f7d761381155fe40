//! The files that a run writes, a band of pairs at a time.

use std::path::Path;

use bunhill_formats::sequences::matrix::{self, Names};
use bunhill_stage::{Result, refuse};
use bunhill_stats::substitution::{Tree, Triangle};
use bunhill_tables::{Finished, Metadata, Partial, TableWriter};

use crate::distance::{Distance, Status};
use crate::table;

/// Where the files go, and where their sequences came from.
#[derive(Clone, Copy)]
pub struct Paths<'a> {
    pub input: &'a Path,
    pub table: &'a Path,
    pub phylip: Option<&'a Path>,
    pub tree: Option<&'a Path>,
}

/// The open table, and what the other files need.
pub struct Outputs<'a> {
    paths: Paths<'a>,
    ids: &'a [&'a str],
    table: TableWriter,
    /// The modes in substitutions per site, if a matrix or a tree was asked for.
    modes: Option<(Names, Triangle)>,
    /// The number of pairs so far of each [`Status`].
    statuses: [usize; 4],
}

impl<'a> Outputs<'a> {
    pub fn create(paths: Paths<'a>, ids: &'a [&'a str]) -> Result<Self> {
        let names = paths.phylip.or(paths.tree).map(|_| Names::new(paths.input, ids.iter().copied())).transpose()?;
        let modes = names.map(|names| (names, Triangle::zeros(ids.len())));
        Ok(Self { paths, ids, table: TableWriter::create(paths.table)?, modes, statuses: [0; 4] })
    }

    pub fn write(&mut self, pairs: &[(usize, usize)], distances: &[Distance]) -> Result<()> {
        distances.iter().for_each(|distance| self.statuses[distance.status() as usize] += 1);
        if let Some((_, modes)) = &mut self.modes {
            for (distance, &(query, target)) in distances.iter().zip(pairs) {
                if distance.sites == 0 {
                    let (query, target) = (self.ids[query], self.ids[target]);
                    refuse!(
                        at = self.paths.input,
                        "'{query}' and '{target}' share no site, and a PHYLIP matrix or a tree needs every distance",
                        "remove one of them, or leave out --phylip and --tree"
                    );
                }
                modes.set(query, target, distance.posterior.mode / 100.0);
            }
        }
        Ok(self.table.write(&table::frame(self.ids, pairs, distances))?)
    }

    /// The number of pairs so far with this status.
    pub fn count(&self, status: Status) -> usize {
        self.statuses[status as usize]
    }

    /// The number of pairs so far.
    pub fn pairs(&self) -> usize {
        self.statuses.iter().sum()
    }

    pub fn finish(self, metadata: &Metadata) -> Result<Vec<Finished>> {
        let mut files = vec![self.table.finish(metadata)?];
        let Some((names, modes)) = self.modes else { return Ok(files) };
        if let Some(path) = self.paths.phylip {
            files.push(matrix::write(path, &names, |a, b| modes.get(a, b))?);
        }
        if let Some(path) = self.paths.tree {
            let newick = Tree::neighbour_joining(modes).newick(names.as_slice());
            files.push(Partial::write(path, |file| writeln!(file, "{newick}"))?);
        }
        Ok(files)
    }
}
