//! A file of genotypes once its format is known.

use std::io::{self, BufRead, Cursor, Read};
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Result};
use tempfile::NamedTempFile;

use super::{GenotypeOptions, Genotypes, Store, layout, letters, plink, raw, vcf};
use crate::text;

/// Enough of a file's start to hold the words that give its format away.
const START_BYTES: u64 = 64;

/// The formats that hold genotypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// PLINK's .bed, beside its .bim and .fam.
    Plink,
    /// The Variant Call Format, gzipped or not.
    Vcf,
    /// PLINK's .raw: text with a row for each sample.
    Raw,
    /// A table of copies or of letters, HapMap's included.
    Matrix,
}

/// An open file. It may be a pipe, which can be read only once.
pub struct GenotypeFile {
    /// What it holds.
    pub format: Format,
    path: PathBuf,
    text: Box<dyn BufRead + Send>,
}

impl GenotypeFile {
    /// Opens a file, and finds its format from its first words or else its name.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").trim_end_matches(".bgz").rsplit('.').next().unwrap_or_default();
        let unread = |format| Ok(Self { format, path: path.to_owned(), text: Box::new(io::empty()) });
        match extension {
            "bed" => return unread(Format::Plink),
            "bim" | "fam" => {
                let error = Error::input(path, "this is a companion of a PLINK .bed");
                return Err(error.remedy("name the .bed file; the .bim and .fam are found beside it"));
            }
            "ped" | "pgen" | "bgen" | "bcf" => {
                let error = Error::input(path, "this format is not read");
                return Err(error.remedy("convert it to VCF, or with PLINK's --make-bed"));
            }
            _ if path.is_dir() => return unread(Format::Matrix),
            _ => {}
        }
        let (mut rest, mut start) = (text::open(path)?, Vec::new());
        rest.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(|error| unreadable(path, error))?;
        let words = String::from_utf8_lossy(&start).split_whitespace().collect::<Vec<_>>().join(" ");
        let format = if extension == "vcf" || vcf::STARTS.iter().any(|known| words.starts_with(known)) {
            Format::Vcf
        } else if words.contains(raw::FIXED_COLUMNS) {
            Format::Raw
        } else {
            Format::Matrix
        };
        Ok(Self { format, path: path.to_owned(), text: Box::new(Cursor::new(start).chain(rest)) })
    }

    /// Reads every marker into a store.
    pub fn read<S: Store>(mut self, options: &GenotypeOptions) -> Result<Genotypes<S>> {
        let path = &self.path;
        match self.format {
            Format::Plink => plink::read(path),
            Format::Vcf => vcf::read(path, self.text, options),
            Format::Raw => raw::read(path, self.text, options),
            Format::Matrix if path.is_file() || path.is_dir() => read_table(path, options),
            Format::Matrix => {
                // A table is opened once to see whether it holds letters, and again to be read.
                let copy = NamedTempFile::new().and_then(|mut copy| io::copy(&mut self.text, &mut copy).map(|_| copy));
                let copy = copy.map_err(|error| unreadable(path, error))?;
                read_table(copy.path(), options).map_err(|mut error| {
                    if let Error::Input(refusal) = &mut error {
                        refusal.place.iter_mut().for_each(|place| place.file = path.clone());
                    }
                    error
                })
            }
        }
    }
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::input(path, format!("cannot be read: {error}"))
}

fn read_table<S: Store>(path: &Path, options: &GenotypeOptions) -> Result<Genotypes<S>> {
    match letters::LetterTable::open(path, options) {
        Some(table) => table.read(options),
        None => layout::read(path, options),
    }
}
