//! `bunhill import`: a user's file as a Parquet matrix.

use std::path::PathBuf;

use bunhill_contracts::records::import::Imported;
use bunhill_design::list;
use bunhill_formats::import::{self, Written};
use bunhill_formats::write_sheet;
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, refuse};
use bunhill_tables::{Finished, Frame, Kind, MatrixWriter, Step, commit};

/// Convert a matrix to Parquet
///
/// Reads tables as text (gzipped or not), Excel or Parquet; GEO series matrices, GCT and GenePix; the counts of salmon,
/// kallisto, RSEM, STAR, HTSeq and featureCounts; single cells; and the reports of MaxQuant, DIA-NN, Spectronaut, FragPipe
/// and Proteome Discoverer. Every stage reads these too; importing once is faster.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The matrix; or a file for each sample, their folder, or a sheet with a column of them
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    input: Vec<PathBuf>,
    /// A sample sheet, whose ids show whether the samples are in rows, and name the samples' files
    #[arg(short, long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    /// The Parquet matrix to write
    #[arg(short, long, value_name = "MATRIX", required_unless_present = "samples_output")]
    output: Option<Output>,
    /// Write the sample sheet: what the input says of its samples, or else just their ids (.tsv, .csv, .xlsx or Parquet)
    #[arg(long, value_name = "SHEET")]
    samples_output: Option<Output>,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Stage for Args {
    const NAME: &'static str = "import";
    const EXAMPLE: &'static str = "bunhill import -i counts.tsv.gz -o counts.parquet\n\
        bunhill import -i salmon/ --features genes.gtf.gz -o transcripts.parquet\n\
        bunhill import -i GSE42872_series_matrix.txt.gz -o matrix.parquet --samples-output samples.tsv";

    fn run(self, context: &Context) -> Result<()> {
        let source = self.reading.source_for(&self.input, self.samples.as_deref());
        let Some(output) = &self.output else {
            // A GEO series of sequencing has a sheet and no matrix.
            let own_sheet = |error| import::own_sheet(&self.input[0]).ok().flatten().ok_or(error);
            let sheet = source.and_then(|source| Ok(source.sheet()?)).or_else(own_sheet)?;
            self.check_sheet_output(&sheet)?;
            return Ok(commit(self.write_sheet(&sheet, context.step(Imported::default()))?)?);
        };
        let source = source?;
        let (format, samples) = (source.format, source.samples.clone());
        let (sheet, mut writer) = (source.sheet()?, MatrixWriter::create(output, &samples)?);
        self.check_sheet_output(&sheet)?;
        let Written { metadata, rows, lengths, left_out } = source.write(&mut writer)?;

        let scale = metadata.scale.map_or("not stated".to_owned(), |scale| scale.to_string());
        let layer = if lengths { ", with effective lengths" } else { "" };
        tracing::info!("{format}: {rows} features, {} samples, scale {scale}{layer}", samples.len());
        tracing::info!("samples: {}", list(&samples));
        let step = context.step(Imported { format: format.to_owned(), lengths, left_out });
        let mut files = vec![writer.finish(&metadata.then(Kind::Matrix, step.clone()))?];
        files.extend(self.write_sheet(&sheet, step)?);
        Ok(commit(files)?)
    }
}

impl Args {
    /// Refuses to replace a sheet to which the user has added a column.
    fn check_sheet_output(&self, sheet: &Frame) -> Result<()> {
        if let Some(path) = self.samples_output.as_deref()
            && let Ok(old) = import::read_sheet(path)
            && let Some(added) = old.names().into_iter().find(|name| !sheet.has(name))
        {
            refuse!(
                at = path,
                "its column '{added}' would be lost",
                "choose another name, or leave out --samples-output"
            );
        }
        Ok(())
    }

    fn write_sheet(&self, sheet: &Frame, step: Step) -> Result<Option<Finished>> {
        Ok(self.samples_output.as_deref().map(|path| write_sheet(path, sheet, step)).transpose()?)
    }
}
