//! `bunhill select`: one stratum's matrix and sheet.

use std::iter::repeat_n;
use std::path::PathBuf;

use bunhill_contracts::{Kind, columns};
use bunhill_design::Sheet;
use bunhill_formats::{Exporter, import};
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, join_by_id, refuse};
use bunhill_tables::{Frame, MatrixWriter, commit, suggestion};

/// Take the samples of one stratum, such as a cell type, from a matrix and its sheet
///
/// Every table that is made from the new matrix has the level in its column `stratum`.
#[derive(Debug, clap::Args)]
pub(crate) struct Select {
    /// The matrix
    #[arg(short, long, value_name = "MATRIX")]
    input: PathBuf,
    /// The sample sheet
    #[arg(short, long, value_name = "SHEET")]
    samples: PathBuf,
    /// The sheet's column of strata
    #[arg(long, value_name = "COL")]
    by: String,
    /// The stratum to take
    #[arg(long, allow_hyphen_values = true)]
    level: String,
    /// Its matrix
    #[arg(short, long, value_name = "MATRIX")]
    output: Output,
    /// Its sheet (.tsv, .csv or .xlsx)
    #[arg(long, value_name = "SHEET")]
    samples_output: Output,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Stage for Select {
    const NAME: &'static str = "select";
    const EXAMPLE: &'static str = "bunhill select -i counts.parquet -s samples.tsv --by celltype --level 'B cells' -o b.parquet --samples-output b.tsv";

    fn run(self, context: &Context) -> Result<()> {
        let frame = import::read_sheet(&self.samples)?;
        let sheet = Sheet::new(&self.samples.to_string_lossy(), &frame)?;
        let column = sheet.name(&self.by)?;
        let levels = super::levels(&sheet, column)?;
        let Some((_, rows)) = levels.iter().find(|(level, _)| *level == self.level) else {
            let known: Vec<&String> = levels.iter().map(|(level, _)| level).collect();
            let problem = format!("no sample has '{}' as its '{}'", self.level, self.by);
            refuse!(at = self.samples, problem, suggestion(&self.level, &known));
        };
        let whole = self.reading.open_for(&self.input, Some(&self.samples))?;
        let join = join_by_id(&sheet.subset(rows), whole.samples())?;
        let mut matrix = whole.with_samples(&join.columns);
        let mut features = matrix.features().clone();
        if features.has(columns::STRATUM) {
            refuse!(at = self.input, "it has a column 'stratum' already", "select from the whole study's matrix");
        }
        features.put_text(columns::STRATUM, repeat_n(&self.level, matrix.rows()));
        matrix = matrix.with_features(features)?;

        let mut writer = MatrixWriter::create(&self.output, matrix.samples())?;
        writer.copy_with_layers(&matrix)?;
        let mut metadata = matrix.metadata.then(Kind::Matrix, context.step(()));
        metadata.stratum = Some(self.level.clone());
        let mut exporter = Exporter::create(&self.samples_output)?;
        exporter.write(&rows_of(&frame, column, &self.level)?)?;
        tracing::info!("'{}' has {} of the {} samples", self.level, rows.len(), sheet.samples().len());
        Ok(commit([writer.finish(&metadata)?, exporter.finish()?])?)
    }
}

/// The sheet's rows of one level, as they stand, so that a sample with a row for each lane keeps them all.
fn rows_of(sheet: &Frame, column: &str, level: &str) -> Result<Frame> {
    let cells = sheet.text(column)?;
    let rows: Vec<usize> =
        cells.iter().enumerate().filter(|(_, cell)| *cell == Some(level)).map(|(row, _)| row).collect();
    Ok(sheet.take(&rows))
}
