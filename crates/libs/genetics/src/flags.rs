//! The flags that say how to read genotypes.

use std::path::Path;

use bunhill_formats::genetics::companions;
use bunhill_formats::genetics::genotypes::phenotypes::{self, beside_calls, blank_missing};
use bunhill_formats::genetics::genotypes::{Expected, Format, GenotypeFile, GenotypeOptions};
use bunhill_stage::{Context, Output, ReadFlags, Result, refuse, same_file};
use bunhill_tables::Frame;
use clap::value_parser;

/// What the user can say about genotypes that their file does not.
#[derive(Debug, clap::Args)]
pub struct GenotypeFlags {
    /// The most copies of an allele that a sample can have
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u64).range(2..=16), help_heading = "Reading the genotypes")]
    ploidy: u64,
    /// Read a VCF's dosages (DS) wherever it has them, and its calls (GT) elsewhere
    #[arg(long, help_heading = "Reading the genotypes")]
    dosages: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

impl GenotypeFlags {
    /// Opens the genotypes, refuses the flags that their format cannot use, and reads the sheet if there is one.
    pub fn open(
        &self,
        path: &Path,
        sheet: Option<&Path>,
        context: &Context,
    ) -> Result<(GenotypeFile, GenotypeOptions, Option<Frame>)> {
        let file = GenotypeFile::open(path)?;
        context.reject(&["scale"], "on genotypes")?;
        if file.format != Format::Vcf {
            context.reject(&["dosages"], "unless the genotypes are a VCF")?;
        }
        if file.format != Format::Matrix {
            let applies = |flag: &&str| *flag == "missing" && sheet.is_some();
            let idle: Vec<&str> = ReadFlags::NAMES.into_iter().filter(|flag| !applies(flag)).collect();
            context.reject(&idle, "on PLINK or VCF files")?;
        }
        if matches!(file.format, Format::Plink | Format::Raw) {
            context.reject(&["ploidy"], "on PLINK files, which are diploid")?;
        }
        let (mut sheet, mut expected) = (sheet.map(phenotypes::read).transpose()?, Expected::default());
        if let Some(sheet) = &mut sheet {
            let words = &self.reading.missing;
            blank_missing(sheet, &if file.format == Format::Matrix { beside_calls(words) } else { words.clone() })?;
            expected.samples = sheet.text("sample")?.iter().flatten().map(String::from).collect();
        }
        let (ploidy, matrix) = (self.ploidy as u8, self.reading.options());
        Ok((file, GenotypeOptions { ploidy, dosages: self.dosages, centred: false, matrix, expected }, sheet))
    }
}

/// Refuses an output that would destroy a file that is read with `input`, though no flag names it.
pub fn protect_companions(input: &Path, outputs: &[Option<&Output>]) -> Result<()> {
    let companions = companions(input);
    match outputs.iter().flatten().find(|output| companions.iter().any(|companion| same_file(companion, output))) {
        Some(output) => {
            refuse!(at = output, "this output is also an input, which would be lost", "choose another name")
        }
        None => Ok(()),
    }
}
