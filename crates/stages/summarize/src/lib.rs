//! Joins rows into genes or proteins ([`join_rows`]), and columns into samples ([`Samples`]).

mod columns;
mod constant;
mod declaration;
mod method;
mod rows;

use std::path::PathBuf;

use bunhill_cells::Cells;
pub use bunhill_contracts::records::summarize::Method;
use bunhill_contracts::records::summarize::Summarized;
use bunhill_formats::{features, import, write_sheet};
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, refuse, scale, values};
use bunhill_tables::{Finished, Frame, Kind, Matrix, MatrixWriter, Metadata, Scale, commit};
use clap::builder::{PossibleValuesParser, TypedValueParser};
pub use columns::{Annotations, Samples};
pub use rows::{JoinedMatrix, RowOptions, join_rows};

/// Join rows into genes or proteins, or columns into samples
///
/// Rows may be transcripts, probes or peptides. Columns may be lanes, technical replicates or single cells, which are
/// read from .h5ad files and from 10x's folders and .h5 files.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The matrix, or the cells; or a file or folder for each sample
    #[arg(short, long, value_name = "MATRIX", required = true, num_args = 1..)]
    input: Vec<PathBuf>,
    /// The matrix to write
    #[arg(short, long, value_name = "MATRIX")]
    output: Output,
    /// Join the rows that share a value of this annotation [default: a peptide table's proteins]
    #[arg(long, value_name = "COL")]
    rows: Option<String>,
    /// How values are joined [default: sum for counts; polish for rows of intensities, and mean for columns]
    #[arg(long, value_parser = method_parser())]
    method: Option<Method>,
    /// Keep rows that name several proteins or genes, as a group, even if a smaller group has one of them
    #[arg(long)]
    keep_shared: bool,
    /// Join the columns that agree in these columns of the sheet
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// A row for each of the matrix's columns [default: what the file says of them]
    #[arg(short, long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    /// The sheet of the joined samples (.tsv, .csv, .xlsx or Parquet)
    #[arg(long, value_name = "SHEET")]
    samples_output: Option<Output>,
    /// Leave out samples that have fewer cells
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = values::count)]
    min_cells: usize,
    #[command(flatten)]
    reading: ReadFlags,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(["sum", "mean", "polish", "maxlfq"]).try_map(|name| serde_json::from_value(name.into()))
}

/// What a run will write, as far as is known without the values.
#[derive(Debug)]
pub struct Planned {
    /// The sheet of the joined samples, if columns are joined.
    pub sheet: Option<Frame>,
    /// The rows that this sheet would have for the samples with too few cells.
    pub left_out: Option<Frame>,
    /// The output's scale, if the input records or the flags declare it.
    pub scale: Option<Scale>,
}

/// An open input whose values have not been read.
enum Input {
    Cells(Box<Cells>),
    Other(Box<import::Source>),
}

impl Stage for Args {
    const NAME: &'static str = "summarize";
    const EXAMPLE: &'static str = "bunhill summarize -i salmon/ --features genes.gtf.gz --rows gene_id -o genes.parquet\n\
        bunhill summarize -i normalized.parquet --rows protein --method maxlfq -o proteins.parquet\n\
        bunhill summarize -i cells.h5ad --columns donor,celltype -o summed.parquet --samples-output samples.tsv";

    fn run(self, context: &Context) -> Result<()> {
        if self.columns.is_empty() {
            context.reject(&["samples-output", "min-cells"], "without --columns")?;
        } else if self.samples_output.is_none() {
            refuse!("the joined samples need a sheet of their own", "name it with --samples-output");
        }
        let input = self.open()?;
        let samples = self.group_columns(&input)?;
        samples.iter().for_each(Samples::log);
        let mut record = Summarized::default();
        let mut unjoined = samples.as_ref();
        let mut matrix = match input {
            Input::Cells(cells) => {
                let Some(samples) = unjoined.take() else {
                    refuse!(at = self.input[0], "its columns are single cells", "name their samples with --columns")
                };
                record.columns = Some(samples.record(Method::Sum));
                self.sum_cells(&cells, samples)?
            }
            Input::Other(source) => source.into_matrix()?,
        };
        if record.columns.is_none() {
            let of_intensities = self.needs_logs(None) || matrix.metadata.units.peptides_of.is_some();
            let suits = |scale| !of_intensities || self.needs_logs(Some(scale));
            matrix.metadata.scale = Some(scale::examine(&matrix, suits)?.scale);
        }

        let implied = || matrix.metadata.units.peptides_of.clone().filter(|_| samples.is_none());
        if let Some(by) = self.rows.clone().or_else(implied) {
            let joined = join_rows(&matrix, &RowOptions { by, method: self.method, keep_shared: self.keep_shared })?;
            (matrix, record.rows) = (joined.matrix, Some(joined.record));
        } else if samples.is_none() {
            refuse!("say what to join", "give --rows COL for genes or proteins, or --columns COL for samples");
        }
        if let Some(samples) = unjoined {
            let method = method::for_columns(&matrix, self.method.filter(|_| record.rows.is_none()))?;
            (matrix, record.columns) = (samples.join(&matrix, method)?, Some(samples.record(method)));
        }

        let step = context.step(record);
        let mut outputs = vec![self.write_matrix(&matrix, &matrix.metadata.then(Kind::Matrix, step.clone()))?];
        if let (Some(samples), Some(path)) = (&samples, &self.samples_output) {
            outputs.push(write_sheet(path, &samples.sheet, step)?);
        }
        Ok(commit(outputs)?)
    }
}

impl Args {
    /// What this run will write. It reads the sheet and the input's ids, and none of its values.
    pub fn planned(&self) -> Result<Planned> {
        let input = self.open()?;
        let scale = match &input {
            Input::Cells(_) => Some(Scale::Counts),
            Input::Other(source) => source.metadata.scale,
        };
        let (sheet, left_out) = self.group_columns(&input)?.map(|samples| (samples.sheet, samples.left_out)).unzip();
        Ok(Planned { sheet, left_out, scale })
    }

    /// Whether a matrix on this scale should be normalised before it is joined, as intensities are and counts are not.
    pub fn needs_logs(&self, scale: Option<Scale>) -> bool {
        match scale {
            Some(scale) => matches!(scale, Scale::Intensity | Scale::Log2),
            None => matches!(self.method, Some(Method::Polish | Method::Maxlfq)),
        }
    }

    fn open(&self) -> Result<Input> {
        Ok(if Cells::recognizes(&self.input[0]) {
            Input::Cells(Box::new(Cells::open_all(&self.input, self.reading.layer.as_deref())?))
        } else {
            // A sheet of lanes has its ids in another column than `sample`, so it cannot say how the matrix lies.
            let sheet = self.samples.as_deref().filter(|_| self.columns.is_empty());
            Input::Other(Box::new(self.reading.source_for(&self.input, sheet)?))
        })
    }

    fn group_columns(&self, input: &Input) -> Result<Option<Samples>> {
        if self.columns.is_empty() {
            return Ok(None);
        }
        let (mut annotations, are_cells) = match input {
            Input::Cells(cells) => (Annotations::of_cells(&self.input[0], cells), true),
            Input::Other(source) => {
                (Annotations::of_sheet(&self.input[0], source.sheet()?)?, source.metadata.units.cells)
            }
        };
        if let Some(path) = self.samples.as_ref().filter(|&path| !self.input.contains(path)) {
            annotations.add_sheet(path, import::read_cells(path)?, are_cells)?;
        }
        Samples::new(&annotations, &self.columns, are_cells.then_some(self.min_cells)).map(Some)
    }

    fn sum_cells(&self, cells: &Cells, samples: &Samples) -> Result<Matrix> {
        let is_of_counts = self.reading.scale.is_none_or(|scale| scale == Scale::Counts);
        if !is_of_counts || self.method.is_some_and(|method| method != Method::Sum) {
            refuse!("cells are joined by summing their counts", "leave out --method and --scale");
        }
        let matrix = cells.sum(&samples.sample_of, samples.names.clone(), self.reading.scale)?;
        let Some(path) = &self.reading.features else { return Ok(matrix) };
        let annotated = features::annotate(matrix.features(), path)?;
        Ok(matrix.with_features(annotated)?)
    }

    fn write_matrix(&self, matrix: &Matrix, metadata: &Metadata) -> Result<Finished> {
        let mut writer = MatrixWriter::create(&self.output, matrix.samples())?;
        writer.copy_with_layers(matrix)?;
        Ok(writer.finish(metadata)?)
    }
}
