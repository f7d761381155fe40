//! `bunhill gather`: the strata's tables as one.

use std::iter::repeat_n;
use std::path::PathBuf;

use bunhill_contracts::records::gather::{Gathered, Skipped};
use bunhill_contracts::{Kind, Metadata, columns};
use bunhill_stage::{Context, Output, Result, Stage, refuse};
use bunhill_tables::{Frame, Table, TableWriter, commit};

/// The rows that are held at once.
const PIECE_ROWS: usize = 1 << 18;

/// Join the tables of several strata into one, with a column `stratum`
///
/// Each stratum keeps its own q-values and calls.
#[derive(Debug, clap::Args)]
pub(crate) struct Gather {
    /// A table for each stratum, made from the matrices of `bunhill select`
    #[arg(short, long, value_name = "TABLE", required = true, num_args = 1..)]
    input: Vec<PathBuf>,
    /// The table of them all
    #[arg(short, long, value_name = "TABLE")]
    output: Output,
    /// The sheet's column of strata
    #[arg(long, value_name = "COL")]
    by: String,
    /// A stratum that was not analysed, for the report to list; may be repeated
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true)]
    skipped: Vec<String>,
    /// Why, once for each --skipped
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Vec<String>,
}

impl Stage for Gather {
    const NAME: &'static str = "gather";
    const EXAMPLE: &'static str = "bunhill gather -i strata/*/results.parquet --by celltype -o results.parquet";

    fn run(self, context: &Context) -> Result<()> {
        if self.skipped.len() != self.reason.len() {
            refuse!("each --skipped needs its --reason");
        }
        let tables = self.input.iter().map(|path| Table::open(path)).collect::<bunhill_tables::Result<Vec<_>>>()?;
        let strata = strata_of(&tables)?;
        let template = all_columns(&tables)?;
        let mut writer = TableWriter::create(&self.output)?;
        for (table, metadata) in tables.iter().zip(&strata) {
            for start in (0..table.rows().max(1)).step_by(PIECE_ROWS) {
                let mut piece = table.read(&table.names(), start..table.rows().min(start + PIECE_ROWS))?;
                piece.put_optional_text(columns::STRATUM, repeat_n(metadata.stratum.as_ref(), piece.rows()));
                writer.write(&with_columns_of(&template, &piece))?;
            }
        }
        tracing::info!("{} rows of {} strata", tables.iter().map(Table::rows).sum::<usize>(), tables.len());

        let first = &strata[0];
        let (normalization, scale) = (first.normalization.clone(), first.scale);
        let shared = Metadata { scale, normalization, ..Metadata::new(first.kind) };
        let skipped = self.skipped.into_iter().zip(self.reason).map(|(name, reason)| Skipped { name, reason });
        let record = Gathered { by: self.by, strata, skipped: skipped.collect() };
        Ok(commit([writer.finish(&shared.then(shared.kind, context.step(record)))?])?)
    }
}

/// Each table's metadata, if they are results of one kind from different strata.
fn strata_of(tables: &[Table]) -> Result<Vec<Metadata>> {
    let mut strata: Vec<Metadata> = Vec::new();
    for table in tables {
        let is_result = |metadata: &Metadata| ![Kind::Matrix, Kind::Model].contains(&metadata.kind);
        let Some(metadata) =
            table.metadata.clone().filter(|metadata| metadata.stratum.is_some() && is_result(metadata))
        else {
            refuse!(at = table.path(), "these are not the results of a stratum", "start each from `bunhill select`");
        };
        if let Some(first) = strata.first().filter(|first| first.kind != metadata.kind) {
            refuse!(at = table.path(), format!("it holds {}, and the first table {}", metadata.kind, first.kind));
        }
        if strata.iter().any(|earlier| earlier.stratum == metadata.stratum) {
            refuse!(at = table.path(), "an earlier table is of the same stratum", "give each stratum once");
        }
        strata.push(metadata);
    }
    Ok(strata)
}

/// A frame with no rows and every column that any stratum has, since their routes and models may differ.
/// The stratum follows the first column, which holds the ids.
fn all_columns(tables: &[Table]) -> Result<Frame> {
    let mut template = Frame::default();
    for table in tables {
        for (name, column) in table.read(&table.names(), 0..0)?.columns() {
            if !template.has(name) {
                template.put(name, column.clone());
            }
            if !template.has(columns::STRATUM) {
                template.put_text(columns::STRATUM, [""; 0]);
            }
        }
    }
    Ok(template)
}

fn with_columns_of(template: &Frame, piece: &Frame) -> Frame {
    let mut filled = Frame::default();
    for (name, empty) in template.columns() {
        let missing = |_| arrow_array::new_null_array(empty.data_type(), piece.rows());
        filled.put(name, piece.column(name).cloned().unwrap_or_else(missing));
    }
    filled
}
