//! Genotypes, from PLINK's files, VCF, HapMap, or a table of copies or letters.

mod calls;
mod columns;
mod file;
mod layout;
mod letters;
pub mod phenotypes;
pub mod plink;
mod raw;
mod store;
mod tassel;
mod vcf;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use bunhill_contracts::{Refusal, columns::FEATURE};
use bunhill_tables::{Array, Error, Frame, Kind, Metadata, Result, StringArray};
pub use calls::{Calls, MISSING_CALL, MISSING_DOSAGE};
pub use file::{Format, GenotypeFile};
pub use store::{CallFile, Store};

use crate::{ReadOptions, text};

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
    /// What a table's rows and columns should name.
    pub expected: Expected,
}

impl Default for GenotypeOptions {
    fn default() -> Self {
        Self {
            ploidy: 2,
            dosages: false,
            centred: false,
            matrix: ReadOptions::default(),
            expected: Expected::default(),
        }
    }
}

/// The ids that other inputs give, which show which way round a table lies.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// A sheet's.
    pub samples: Vec<String>,
    /// A saved model's.
    pub markers: Vec<String>,
}

impl Expected {
    /// Whether the ids fit only with a row for each sample. Ids that are numbers can fit either way.
    fn has_samples_in_rows<S: AsRef<str>>(&self, rows: &[S], columns: &[String]) -> bool {
        let rows = || rows.iter().map(AsRef::as_ref);
        let columns = || columns.iter().map(String::as_str);
        let [samples, markers] = [&self.samples, &self.markers].map(|ids| ids.iter().map(|id| loose(id)).collect());
        let names_any = |known: &HashSet<String>, ids: &mut dyn Iterator<Item = &str>| {
            !known.is_empty() && ids.map(loose).any(|id| known.contains(&id))
        };
        let fits_as_usual = names_any(&samples, &mut columns()) || names_any(&markers, &mut rows());
        !fits_as_usual && (names_any(&samples, &mut rows()) || names_any(&markers, &mut columns()))
    }
}

/// An id without what R changes when it makes a column's name.
fn loose(id: &str) -> String {
    text::simplified(id).trim_start_matches('x').to_owned()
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

impl Marker {
    /// A marker of which only the name is known.
    fn named(id: &str) -> Self {
        Self { id: id.to_owned(), position: f64::NAN, ..Self::default() }
    }

    /// A marker with the cells of its place. A negative position, such as GEMMA's -9, is an unknown one.
    fn placed(id: &str, chromosome: &str, position: &str) -> std::result::Result<Self, String> {
        let number = text::number(position);
        let number =
            number.ok_or_else(|| format!("marker '{id}' has the position '{position}', which is no number"))?;
        Ok(Self {
            chromosome: (!text::is_missing(chromosome)).then(|| chromosome.to_owned()),
            position: if number < 0.0 { f64::NAN } else { number },
            ..Self::named(id)
        })
    }
}

/// A whole file of genotypes.
#[derive(Debug)]
pub struct Genotypes<S = Calls> {
    /// The samples' ids.
    pub samples: Vec<String>,
    /// The markers, in the file's order.
    pub markers: Vec<Marker>,
    /// A matrix's other annotation columns.
    pub annotations: Frame,
    /// The copies of each marker's effect allele.
    pub calls: S,
    /// Whether the file was coded -1, 0, 1, so that one has been added.
    pub centred: bool,
    /// A matrix's history.
    pub metadata: Metadata,
}

impl<S: Store> Genotypes<S> {
    fn new(path: &Path, samples: Vec<String>, markers: Vec<Marker>, calls: S) -> Result<Self> {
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

    /// From calls that were read with the markers in the place of the samples.
    fn of_rows(path: &Path, samples: Vec<String>, markers: Vec<Marker>, by_sample: &Calls) -> Result<Self> {
        let mut store = S::empty(samples.len(), by_sample.ploidy())?;
        by_sample.transposed().try_for_each(|calls| store.add(calls))?;
        Self::new(path, samples, markers, store)
    }
}

fn at_line(path: &Path, line: usize, problem: impl Display) -> Error {
    Refusal::new(problem).at_line(path, line).into()
}

/// The columns `feature, chromosome, position, effect_allele, other_allele`.
pub fn marker_frame<'a>(markers: impl IntoIterator<Item = &'a Marker, IntoIter: Clone>) -> Frame {
    let (markers, mut frame) = (markers.into_iter(), Frame::default());
    frame
        .put_text(FEATURE, markers.clone().map(|marker| &marker.id))
        .put_optional_text("chromosome", markers.clone().map(|marker| marker.chromosome.as_ref()))
        .put_numbers("position", markers.clone().map(|marker| marker.position))
        .put_optional_text("effect_allele", markers.clone().map(|marker| marker.effect_allele.as_ref()))
        .put_optional_text("other_allele", markers.clone().map(|marker| marker.other_allele.as_ref()));
    frame
}

/// The markers of a frame that [`marker_frame`] made.
pub fn markers_of(frame: &Frame) -> Result<Vec<Marker>> {
    let [ids, chromosomes, counted, others] =
        [FEATURE, "chromosome", "effect_allele", "other_allele"].map(|name| frame.text(name));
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
