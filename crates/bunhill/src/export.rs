//! `bunhill export`: any table as TSV, CSV or a workbook.

use std::f64::consts::LN_10;
use std::ops::Range;
use std::path::PathBuf;

use bunhill_formats::{Exporter, ReadOptions};
use bunhill_stage::{Context, Output, Result, Stage, refuse};
use bunhill_tables::{Frame, Kind, Matrix, Table, commit, suggestion};

/// The cells that are held at once.
const PIECE_CELLS: usize = 1 << 22;

/// Convert a table to TSV, CSV or .xlsx
///
/// Numbers keep every digit. Text stays text in a spreadsheet: in TSV and CSV, what would run as a formula gets a
/// leading apostrophe, which Bunhill removes when it reads the file.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A matrix or a table of results
    #[arg(short, long, value_name = "TABLE")]
    input: PathBuf,
    /// The file to write: .tsv, .csv, either with .gz, or .xlsx
    #[arg(short, long, value_name = "FILE")]
    output: Output,
    /// The columns to write
    #[arg(long, value_enum, default_value_t)]
    style: Style,
    /// Write only this contrast's rows
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Style {
    /// Every column, as it is
    #[default]
    Plain,
    /// The id, logFC, AveExpr, t, P.Value, adj.P.Val and B, as from limma's topTable
    Limma,
}

impl Stage for Args {
    const NAME: &'static str = "export";
    const EXAMPLE: &'static str = "bunhill export -i results.parquet -o results.xlsx\n\
        bunhill export -i results.parquet --style limma --only treated_vs_control -o treated.tsv";
    const CONFIGURABLE: bool = false;

    fn run(self, _: &Context) -> Result<()> {
        let mut exporter = Exporter::create(&self.output)?;
        let table = bunhill_formats::open_table(&self.input)?;
        let is_matrix = table.metadata.as_ref().is_some_and(|metadata| metadata.kind == Kind::Matrix);
        if self.style == Style::Limma {
            check_tested(&table)?;
        }
        if is_matrix && self.only.is_none() {
            drop(table);
            write_matrix(&bunhill_formats::open_matrix(&self.input, &ReadOptions::default())?, &mut exporter)?;
        } else {
            self.write_table(&table, &mut exporter)?;
        }
        Ok(commit([exporter.finish()?])?)
    }
}

impl Args {
    fn write_table(&self, table: &Table, exporter: &mut Exporter) -> Result<()> {
        let names = table.names();
        let is_grouped = self.only.is_some() || self.style == Style::Limma && names.contains(&"contrast");
        let groups = if is_grouped { table.groups("contrast")? } else { Vec::new() };
        let rows = match &self.only {
            None => std::iter::once(0..table.rows()).collect(),
            Some(name) => match groups.iter().find(|group| group.name == *name) {
                Some(group) => group.rows.clone(),
                None => {
                    let known: Vec<&str> = groups.iter().map(|group| group.name.as_str()).collect();
                    refuse!(at = self.input, "there is no contrast '{name}'", suggestion(name, &known))
                }
            },
        };
        exporter.check_shape(rows.iter().map(Range::len).sum(), names.len())?;
        let step = (PIECE_CELLS / names.len().max(1)).max(1);
        // A table with no rows still has a header.
        for start in (0..table.rows().max(1)).step_by(step) {
            let end = table.rows().min(start + step);
            let within = |run: &Range<usize>| (run.start.max(start)..run.end.min(end)).map(move |row| row - start);
            let wanted: Vec<usize> = rows.iter().flat_map(within).collect();
            if wanted.is_empty() && start > 0 {
                continue;
            }
            let piece = table.read(&names, start..end)?;
            let piece = if wanted.len() < piece.rows() { piece.take(&wanted) } else { piece };
            exporter.write(&match self.style {
                Style::Plain => piece,
                Style::Limma => as_limma(&piece, self.only.is_none() && groups.len() > 1)?,
            })?;
        }
        Ok(())
    }
}

fn write_matrix(matrix: &Matrix, exporter: &mut Exporter) -> bunhill_tables::Result<()> {
    exporter.check_shape(matrix.rows(), matrix.features().columns().len() + matrix.samples().len())?;
    matrix
        .for_each_block(|block| exporter.write_block(&matrix.features().slice(block.range()), matrix.samples(), block))
}

fn check_tested(table: &Table) -> Result<()> {
    let (names, path) = (table.names(), table.path().to_string_lossy());
    let Some(absent) = ["feature", "estimate", "p_value", "q_value"].into_iter().find(|name| !names.contains(name))
    else {
        return Ok(());
    };
    if table.metadata.as_ref().is_some_and(|metadata| metadata.kind == Kind::Effects) {
        let command = bunhill_stage::shell_words(&["bunhill", "shrink-variance", "-i", &path, "-o", "tests.parquet"]);
        refuse!("{path}: --style limma needs tests, and these effects are untested", "run first:\n  {command}");
    }
    refuse!("{path}: --style limma needs tests, and there is no column '{absent}'", "leave out --style")
}

/// limma's columns; then `F` if a term was tested, `contrast` if there are several, and the annotations.
fn as_limma(results: &Frame, with_contrast: bool) -> bunhill_tables::Result<Frame> {
    let numbers = |name| results.numbers_or_missing(name);
    // Some calls have neither t nor log_odds, but have what defines them. B takes 1% of features to respond.
    let t = match results.has("t") {
        true => numbers("t")?,
        false => numbers("estimate")?.iter().zip(numbers("se")?).map(|(estimate, se)| estimate / se).collect(),
    };
    let log_odds = match results.has("log_odds") {
        true => numbers("log_odds")?,
        false => numbers("log10_bayes_factor")?.iter().map(|factor| factor * LN_10 - 99_f64.ln()).collect(),
    };
    let mut limma = Frame::default();
    limma.put("feature", results.column("feature")?.clone());
    limma.put_numbers("logFC", numbers("estimate")?).put_numbers("AveExpr", numbers("abundance")?).put_numbers("t", t);
    limma.put_numbers("P.Value", numbers("p_value")?).put_numbers("adj.P.Val", numbers("q_value")?);
    limma.put_numbers("B", log_odds);
    if results.has("f") {
        limma.put_numbers("F", numbers("f")?);
    }
    if with_contrast {
        limma.put("contrast", results.column("contrast")?.clone());
    }
    let mut annotations = Frame::default();
    for (name, column) in results.columns() {
        if column.as_any().is::<bunhill_tables::StringArray>() && !["contrast", "status"].contains(&name.as_str()) {
            annotations.put(name, column.clone());
        }
    }
    limma.annotate(&annotations);
    Ok(limma)
}
