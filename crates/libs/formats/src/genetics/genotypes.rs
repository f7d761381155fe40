//! Genotypes, from PLINK's binary files, VCF, or a matrix with a row for each marker.

mod calls;
mod layout;
pub mod phenotypes;
pub mod plink;
mod vcf;

use std::collections::HashSet;
use std::path::Path;

use bunhill_tables::{Array, Error, Frame, Kind, Metadata, Result, StringArray};
pub use calls::{Calls, MISSING_CALL, MISSING_DOSAGE};

use crate::ReadOptions;

/// What the user says about a file of genotypes.
#[derive(Clone, Debug)]
pub struct GenotypeOptions {
    /// The most copies of an allele that a sample can have.
    pub ploidy: u8,
    /// Whether a VCF's DS field is read even where there is a GT.
    pub dosages: bool,
    /// Whether a matrix is taken to be coded -1, 0, 1 if its values, all from 0 to 1, leave that open.
    pub centred: bool,
    /// The layout of a matrix.
    pub matrix: ReadOptions,
}

/// One marker of a file.
#[derive(Clone, Debug, Default)]
pub struct Marker {
    /// Its name, which may repeat.
    pub id: String,
    /// Its chromosome, if known.
    pub chromosome: Option<String>,
    /// Its position, or NaN.
    pub position: f64,
    /// The allele whose copies are counted, if known.
    pub effect_allele: Option<String>,
    /// The other allele, if known.
    pub other_allele: Option<String>,
}

/// The formats that hold genotypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// PLINK's .bed, beside its .bim and .fam.
    Plink,
    /// The Variant Call Format, gzipped or not.
    Vcf,
    /// Anything that [`open_matrix`](crate::open_matrix) opens.
    Matrix,
}

impl Format {
    /// The format that a file's name declares.
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").trim_end_matches(".bgz").rsplit('.').next().unwrap_or_default() {
            "bed" => Ok(Self::Plink),
            "vcf" => Ok(Self::Vcf),
            "bim" | "fam" => {
                Err(Error::input(path, "name the .bed file").remedy("the .bim and .fam are found beside it"))
            }
            "ped" | "pgen" | "bgen" | "bcf" => {
                Err(Error::input(path, "this format is not read")
                    .remedy("convert it to VCF, or with PLINK's --make-bed"))
            }
            _ => Ok(Self::Matrix),
        }
    }
}

/// A whole file of genotypes.
#[derive(Debug)]
pub struct Genotypes {
    /// The samples' ids.
    pub samples: Vec<String>,
    /// The markers, in the file's order.
    pub markers: Vec<Marker>,
    /// A matrix's other annotation columns.
    pub annotations: Frame,
    /// The copies of each marker's effect allele.
    pub calls: Calls,
    /// Whether the file was coded -1, 0, 1, so that one has been added.
    pub centred: bool,
    /// A matrix's history.
    pub metadata: Metadata,
}

impl Genotypes {
    /// Reads a file in any [`Format`].
    pub fn open(path: &Path, options: &GenotypeOptions) -> Result<Self> {
        match Format::of(path)? {
            Format::Plink => plink::read(path),
            Format::Vcf => vcf::read(path, options),
            Format::Matrix => layout::read(path, options),
        }
    }

    fn new(path: &Path, samples: Vec<String>, markers: Vec<Marker>, calls: Calls) -> Result<Self> {
        let mut seen = HashSet::new();
        if let Some(sample) = samples.iter().find(|&sample| !seen.insert(sample)) {
            return Err(
                Error::input(path, format!("two samples are named '{sample}'")).remedy("give each its own name")
            );
        }
        if markers.is_empty() {
            return Err(Error::input(path, "it has no markers"));
        }
        let (annotations, metadata) = (Frame::default(), Metadata::new(Kind::Matrix));
        Ok(Self { samples, markers, annotations, calls, centred: false, metadata })
    }
}

/// The columns `feature, chromosome, position, effect_allele, other_allele`.
pub fn marker_frame(markers: &[Marker]) -> Frame {
    let mut frame = Frame::default();
    frame
        .put_text("feature", markers.iter().map(|marker| &marker.id))
        .put_optional_text("chromosome", markers.iter().map(|marker| marker.chromosome.as_ref()))
        .put_numbers("position", markers.iter().map(|marker| marker.position))
        .put_optional_text("effect_allele", markers.iter().map(|marker| marker.effect_allele.as_ref()))
        .put_optional_text("other_allele", markers.iter().map(|marker| marker.other_allele.as_ref()));
    frame
}

/// The markers of a frame that [`marker_frame`] made.
pub fn markers_of(frame: &Frame) -> Result<Vec<Marker>> {
    let [ids, chromosomes, counted, others] =
        ["feature", "chromosome", "effect_allele", "other_allele"].map(|name| frame.text(name));
    let (ids, chromosomes, counted, others) = (ids?, chromosomes?, counted?, others?);
    let marker = |(row, position)| {
        let cell = |column: &StringArray| column.is_valid(row).then(|| column.value(row).to_owned());
        let id = cell(&ids).unwrap_or_default();
        Marker {
            id,
            chromosome: cell(&chromosomes),
            position,
            effect_allele: cell(&counted),
            other_allele: cell(&others),
        }
    };
    Ok(frame.numbers("position")?.into_iter().enumerate().map(marker).collect())
}

/// An allele in capitals; `None` for the formats' spellings of an unknown one.
fn allele(text: &str) -> Option<String> {
    (!["", ".", "0"].contains(&text.trim())).then(|| text.trim().to_ascii_uppercase())
}
