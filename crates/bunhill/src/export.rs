//! `bunhill export`: any table as TSV, CSV or a workbook.

mod limma;
mod order;
mod part;
mod summary;
mod view;

use std::path::PathBuf;

use bunhill_contracts::columns::{CALLED, CONTRAST, STRATUM};
use bunhill_formats::{Exporter, ReadOptions};
use bunhill_stage::{Context, Output, Result, Stage, refuse};
use bunhill_tables::{Kind, Matrix, commit, suggestion};
use order::Sort;
use part::Part;
use view::View;

/// The name of a workbook's only worksheet.
const ONLY_WORKSHEET: &str = "Sheet1";

/// Convert a table to TSV, CSV or .xlsx
///
/// A workbook of results has a summary, then a worksheet for each contrast and stratum. Numbers keep every digit. Text
/// stays text in a spreadsheet: in TSV and CSV, what would run as a formula gets a leading apostrophe, which Bunhill
/// removes when it reads the file.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A matrix or a table of results; a workbook takes several
    #[arg(short, long, value_name = "TABLE", required = true, num_args = 1..)]
    input: Vec<PathBuf>,
    /// The file to write: .tsv, .csv, either with .gz, or .xlsx
    #[arg(short, long, value_name = "FILE")]
    output: Output,
    /// How the columns are named and chosen
    #[arg(long, value_enum, default_value_t)]
    style: Style,
    /// Write only this contrast's rows
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// Write only the rows that are called
    #[arg(long)]
    called: bool,
    /// Order the rows by increasing values of a column, or by decreasing ones as -COL; missing values come last
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    sort: Option<String>,
    /// Write only these columns, in this order
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Write a workbook's rows to one worksheet, with no summary
    #[arg(long, conflicts_with = "abridge")]
    one_sheet: bool,
    /// Put a workbook's main columns and strongest rows first, and leave out the weakest rows of a very large table
    #[arg(long)]
    abridge: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Style {
    /// Every column, as it is
    #[default]
    Plain,
    /// The id, logFC, AveExpr, t, P.Value, adj.P.Val and B, as from limma's topTable, in one table
    Limma,
}

impl Stage for Args {
    const NAME: &'static str = "export";
    const EXAMPLE: &'static str = "bunhill export -i results.parquet sets.parquet -o results.xlsx\n\
        bunhill export -i results.parquet --called --sort q_value --columns feature,estimate,q_value -o calls.xlsx\n\
        bunhill export -i results.parquet --style limma --only treated_vs_control -o treated.tsv";

    fn run(self, context: &Context) -> Result<()> {
        let mut exporter = Exporter::create(&self.output)?;
        if !exporter.is_workbook() {
            context.reject(&["one-sheet", "abridge"], "unless the output is .xlsx")?;
        }
        if self.input.len() > 1 && (self.one_sheet || !exporter.is_workbook()) {
            refuse!("several tables need a worksheet each", "write .xlsx without --one-sheet, or export each alone");
        }
        let views = self.views()?;
        if exporter.is_workbook() && self.has_summary(&views) {
            self.write_worksheets(&views, &mut exporter)?;
        } else if views[0].kind() == Some(Kind::Matrix) && self.is_whole() {
            drop(views);
            write_matrix(&bunhill_formats::open_matrix(&self.input[0], &ReadOptions::default())?, &mut exporter)?;
        } else {
            self.write_table(&views[0], &mut exporter)?;
        }
        Ok(commit([exporter.finish()?])?)
    }
}

impl Args {
    fn is_whole(&self) -> bool {
        self.only.is_none() && self.sort.is_none() && self.columns.is_empty()
    }

    fn has_summary(&self, views: &[View]) -> bool {
        let has_parts =
            |view: &View| view.kind() != Some(Kind::Matrix) && (view.stores(CONTRAST) || view.stores(STRATUM));
        let is_one_table = self.one_sheet || self.style == Style::Limma;
        self.abridge || views.len() > 1 || has_parts(&views[0]) && views[0].kind() != Some(Kind::Sheet) && !is_one_table
    }

    /// Opens the tables. A flag that names a column applies to those that have it, and one of them must.
    fn views(&self) -> Result<Vec<View>> {
        let open = |path: &PathBuf| match self.style {
            Style::Plain => View::open(path),
            Style::Limma => View::open(path)?.in_limma_style(self.only.is_some()),
        };
        let mut views = self.input.iter().map(open).collect::<Result<Vec<_>>>()?;
        let sorted = self.sort.as_deref().map(|text| Sort::parse(text).column);
        if let Some(name) = self.columns.iter().chain(&sorted).find(|name| !views.iter().any(|view| view.offers(name)))
        {
            let known: Vec<&str> = views.iter().flat_map(|view| &view.available).map(String::as_str).collect();
            refuse!(at = self.input[0], "there is no column '{name}'", suggestion(name, &known));
        }
        if self.called && !views.iter().any(|view| view.stores(CALLED)) {
            refuse!(
                at = self.input[0],
                "--called needs calls, and there is no column '{CALLED}'",
                "export the table that threshold, batch-unconfound or enrich writes, or leave out --called"
            );
        }
        for view in &mut views {
            if !self.columns.is_empty() {
                view.columns = self.columns.iter().filter(|name| view.offers(name)).cloned().collect();
            } else if self.abridge {
                view.put_main_columns_first()?;
            }
            if view.columns.is_empty() {
                refuse!(at = view.table.path(), "it has none of the --columns", "name one of its own too");
            }
            view.is_cut_across = self.abridge && view.columns.len() > Exporter::WORKSHEET_COLUMNS;
            if view.is_cut_across {
                view.columns.truncate(Exporter::WORKSHEET_COLUMNS);
            }
        }
        Ok(views)
    }

    /// The table's rows, or those of `--only`.
    fn rows_of<'a>(&self, view: &'a View) -> Result<Part<'a>> {
        let Some(name) = &self.only else { return Ok(Part::new(view, (0..view.table.rows()).collect())) };
        let groups = view.table.groups(CONTRAST)?;
        let Some(group) = groups.iter().find(|group| group.name == *name) else {
            let known: Vec<&str> = groups.iter().map(|group| group.name.as_str()).collect();
            refuse!(at = view.table.path(), "there is no contrast '{name}'", suggestion(name, &known))
        };
        Ok(Part::new(view, group.rows.iter().cloned().flatten().collect()))
    }

    fn filter(&self, part: &mut Part<'_>) -> Result<()> {
        if self.called && part.view.stores(CALLED) { part.keep_calls() } else { Ok(()) }
    }

    fn order(&self, part: &mut Part<'_>) -> Result<()> {
        let sort = self.sort.as_deref().map(Sort::parse).filter(|sort| part.view.offers(&sort.column));
        sort.map_or(Ok(()), |sort| sort.apply(part.view, &mut part.rows))
    }

    fn write_table(&self, view: &View, exporter: &mut Exporter) -> Result<()> {
        let mut part = self.rows_of(view)?;
        self.filter(&mut part)?;
        exporter.check_shape(part.rows.len(), view.columns.len())?;
        self.order(&mut part)?;
        exporter.begin_worksheet(ONLY_WORKSHEET, part.rows.len());
        part.write(exporter)
    }

    fn write_worksheets(&self, views: &[View], exporter: &mut Exporter) -> Result<()> {
        let mut parts = Vec::new();
        for view in views {
            parts.extend(self.rows_of(view)?.split(self.abridge)?);
        }
        let tallies = parts.iter().map(Part::tally).collect::<Result<Vec<_>>>()?;
        parts.iter_mut().try_for_each(|part| self.filter(part))?;
        if self.abridge {
            part::abridge(&mut parts, &tallies)?;
        }
        for part in &mut parts {
            exporter.check_shape(part.rows.len(), part.view.columns.len())?;
            self.order(part)?;
        }
        let wanted = parts.iter().map(|part| part.name(!std::ptr::eq(part.view, &views[0])));
        let names =
            Exporter::worksheet_names(&[summary::NAME.to_owned()].into_iter().chain(wanted).collect::<Vec<_>>());
        let names = &names[1..];
        for line in summary::left_out(views, names, &parts) {
            tracing::info!("{line}");
        }
        let notes = summary::notes(views, names, &parts)?;
        exporter.write_summary(summary::NAME, &summary::table(names, &parts, &tallies), &notes)?;
        for (name, part) in names.iter().zip(&parts) {
            exporter.begin_worksheet(name, part.rows.len());
            part.write(exporter)?;
        }
        Ok(())
    }
}

fn write_matrix(matrix: &Matrix, exporter: &mut Exporter) -> bunhill_tables::Result<()> {
    exporter.check_shape(matrix.rows(), matrix.features().columns().len() + matrix.samples().len())?;
    exporter.begin_worksheet(ONLY_WORKSHEET, matrix.rows());
    matrix
        .for_each_block(|block| exporter.write_block(&matrix.features().slice(block.range()), matrix.samples(), block))
}
