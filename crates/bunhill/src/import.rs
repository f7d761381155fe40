//! `bunhill import`: a user's file as a Parquet matrix.

use std::path::PathBuf;

use bunhill_contracts::records::import::Imported;
use bunhill_design::list;
use bunhill_formats::{Exporter, import};
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, refuse};
use bunhill_tables::{Kind, MatrixWriter, Metadata, commit, write_table};

/// Convert a matrix to Parquet
///
/// Reads delimited text (gzipped or not), .xlsx, Parquet, GEO series matrices, GCT, featureCounts, salmon counts,
/// MaxQuant proteinGroups, DIA-NN matrices and GenePix slides. Every stage reads these too; importing once is faster.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The matrix; or several GenePix slides, or their folder
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    input: Vec<PathBuf>,
    /// A sample sheet, whose ids show whether the samples are in rows or in columns
    #[arg(short, long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    /// The Parquet matrix to write
    #[arg(short, long, value_name = "MATRIX")]
    output: Output,
    /// Also write the sample sheet: what a GEO, GCT or GenePix file says, or else just the ids (.tsv, .csv, .xlsx or Parquet)
    #[arg(long, value_name = "SHEET")]
    samples_output: Option<Output>,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Stage for Args {
    const NAME: &'static str = "import";
    const EXAMPLE: &'static str = "bunhill import -i counts.tsv.gz -o counts.parquet\n\
        bunhill import -i GSE42872_series_matrix.txt.gz -o matrix.parquet --samples-output samples.tsv\n\
        bunhill import -i slides/*.gpr -o spots.parquet --samples-output samples.tsv";

    fn run(self, context: &Context) -> Result<()> {
        let source = self.reading.source_for(&self.input, self.samples.as_deref())?;
        let (format, metadata, samples) = (source.format, source.metadata.clone(), source.samples.clone());
        let (sheet, lengths) = (source.sheet()?, source.has_lengths());
        let create = if lengths { MatrixWriter::create_with_lengths } else { MatrixWriter::create };
        let mut writer = create(&self.output, &samples)?;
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
        let features = source.write(&mut writer)?;

        let scale = metadata.scale.map_or("not stated".to_owned(), |scale| scale.to_string());
        tracing::info!("{format}: {} features, {} samples, scale {scale}", features.rows(), samples.len());
        tracing::info!("samples: {}", list(&samples));
        let step = context.step(Imported { format: format.to_owned(), lengths, left_out: Vec::new() });
        let mut files = vec![writer.finish(&metadata.then(Kind::Matrix, step.clone()))?];
        if let Some(path) = &self.samples_output {
            files.push(if Exporter::writes(path) {
                let mut exporter = Exporter::create(path)?;
                exporter.write(&sheet)?;
                exporter.finish()?
            } else {
                write_table(path, &sheet, &Metadata::new(Kind::Sheet).then(Kind::Sheet, step))?
            });
        }
        Ok(commit(files)?)
    }
}
