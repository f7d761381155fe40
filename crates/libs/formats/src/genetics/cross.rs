//! An experimental cross, in one of R/qtl's layouts or as R/qtl2's files.

mod bundle;
mod control;
mod map;
mod table;

use std::collections::BTreeSet;
use std::path::Path;

pub(super) use bundle::companions;
use bunhill_tables::{Error, Frame, Result};

use super::genotypes::{Format, GenotypeFile};
use crate::text;

/// The markers of one chromosome, in order.
#[derive(Clone, Debug, Default)]
pub struct Chromosome {
    /// Its name.
    pub name: String,
    /// The markers' names.
    pub markers: Vec<String>,
    /// Their positions in cM, which never fall. All are zero if the file gives none.
    pub positions: Vec<f64>,
    /// For each marker, each individual's call as a place in the list of codes.
    pub calls: Vec<Vec<Option<u8>>>,
}

impl Chromosome {
    /// The distance from its first marker to its last.
    pub fn length(&self) -> f64 {
        self.positions[self.positions.len() - 1] - self.positions[0]
    }
}

/// A whole cross.
#[derive(Debug, Default)]
pub struct Cross {
    /// The columns that are not markers, as text, with a row for each individual. As in R/qtl, `sex` and `pgm` hold
    /// its sex and the direction of its cross.
    pub phenotypes: Frame,
    /// Those of the columns that the file calls covariates.
    pub covariates: Vec<String>,
    /// The autosomes, in the order in which they first appear.
    pub chromosomes: Vec<Chromosome>,
    /// The X chromosome, whose calls mean other genotypes in each sex.
    pub x: Option<Chromosome>,
    /// The names of the Y and mitochondrial chromosomes, which do not recombine and are not read.
    pub left_out: BTreeSet<String>,
    /// Whether the file gives the markers' positions, and not just their order.
    pub has_positions: bool,
    /// The file's words for AA, AB, BB, not BB and not AA, or for inbred lines' AA and BB.
    pub codes: Vec<String>,
    /// R/qtl2's word for how it was bred, if a control file gives one.
    pub cross_type: Option<String>,
}

fn is_missing(cell: &str) -> bool {
    cell == "-" || text::is_missing(cell)
}

impl Cross {
    /// Reads a cross. A table's genotypes are written with these codes, while a control file gives its own.
    /// `missing` lists further words for a missing call.
    pub fn open(path: &Path, codes: &[String], missing: &[String]) -> Result<Self> {
        if let Some(bundle) = bundle::Bundle::open(path)? {
            return control::read(bundle, missing);
        }
        // Looking into a pipe would use it up.
        let kind = match path.is_file().then(|| GenotypeFile::open(path).ok()).flatten().map(|file| file.format) {
            Some(Format::Plink) => "a PLINK .bed",
            Some(Format::Vcf) => "a VCF",
            Some(Format::Raw) => "a PLINK .raw",
            _ => return table::read(path, codes, missing),
        };
        Err(Error::input(path, format!("this is {kind}, which holds a population's genotypes and no genetic map"))
            .remedy("test it with `bunhill associate`, or give a cross in a layout of R/qtl or R/qtl2"))
    }
}
