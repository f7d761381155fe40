//! A table with the columns that were asked for.

use std::path::Path;

use bunhill_contracts::columns::{
    CALLED, CONTRAST, DIRECTION, ESTIMATE, ESTIMATE_BOUND, FEATURE, P_VALUE, Q_VALUE, STATUS, STRATUM,
};
use bunhill_contracts::records::contrast::COUNT_MODEL;
use bunhill_stage::Result;
use bunhill_tables::{Frame, Kind, StringArray, Table};

use super::limma;

pub(super) struct View {
    pub(super) table: Table,
    /// Every column that can be written or sorted by.
    pub(super) available: Vec<String>,
    /// Those that are written, in order.
    pub(super) columns: Vec<String>,
    /// Whether columns were left out because a worksheet has no room for them.
    pub(super) is_cut_across: bool,
    /// In limma's style, whether the rows name their contrasts.
    limma: Option<bool>,
}

impl View {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let table = bunhill_formats::open_table(path)?;
        let columns: Vec<String> = table.names().into_iter().map(String::from).collect();
        Ok(Self { table, available: columns.clone(), columns, is_cut_across: false, limma: None })
    }

    /// With limma's columns, of one contrast or of all.
    pub(super) fn in_limma_style(mut self, is_one_contrast: bool) -> Result<Self> {
        limma::check_tested(&self.table)?;
        let with_contrast = !is_one_contrast && self.stores(CONTRAST) && self.table.groups(CONTRAST)?.len() > 1;
        let header = limma::convert(&self.table.read(&self.table.names(), 0..0)?, with_contrast)?;
        self.columns = header.names().into_iter().map(String::from).collect();
        self.available.splice(0..0, self.columns.clone());
        Ok(Self { limma: Some(with_contrast), ..self })
    }

    /// In a table of features' results, brings forward their first annotations and the columns that answer most questions.
    pub(super) fn put_main_columns_first(&mut self) -> Result<()> {
        const MOST_ANNOTATIONS: usize = 3;
        if self.limma.is_some() || !matches!(self.kind(), Some(Kind::Effects | Kind::Tests | Kind::Calls)) {
            return Ok(());
        }
        let header = self.table.read(&self.table.names(), 0..0)?;
        let texts = header.columns().iter().filter(|(_, column)| column.as_any().is::<StringArray>());
        let is_annotation = |name: &&str| ![FEATURE, STRATUM, CONTRAST, STATUS, COUNT_MODEL].contains(name);
        let annotations = texts.map(|(name, _)| name.as_str()).filter(is_annotation).take(MOST_ANNOTATIONS);
        let answers = [STRATUM, CONTRAST, CALLED, DIRECTION, ESTIMATE, ESTIMATE_BOUND, P_VALUE, Q_VALUE];
        let main: Vec<&str> = [FEATURE].into_iter().chain(annotations).chain(answers).collect();
        self.columns.sort_by_key(|name| main.iter().position(|known| known == name).unwrap_or(main.len()));
        Ok(())
    }

    pub(super) fn kind(&self) -> Option<Kind> {
        self.table.metadata.as_ref().map(|metadata| metadata.kind)
    }

    /// Whether the file itself has this column.
    pub(super) fn stores(&self, column: &str) -> bool {
        self.table.names().contains(&column)
    }

    pub(super) fn offers(&self, column: &str) -> bool {
        self.available.iter().any(|known| known == column)
    }

    /// These rows of the named columns, in this order.
    pub(super) fn take(&self, columns: &[&str], rows: &[usize]) -> Result<Frame> {
        let Some(with_contrast) = self.limma else { return Ok(self.table.take(columns, rows)?) };
        let stored = self.table.take(&self.table.names(), rows)?;
        let converted = limma::convert(&stored, with_contrast)?;
        let mut frame = Frame::default();
        for &name in columns {
            frame.put(name, converted.column(name).or_else(|_| stored.column(name))?.clone());
        }
        Ok(frame)
    }

    /// Runs of these rows that are small enough to [`take`](Self::take) at once; one empty run if there are none, so
    /// that the header is still written.
    pub(super) fn batches<'a>(&self, rows: &'a [usize]) -> impl Iterator<Item = &'a [usize]> + use<'a> {
        /// Rows in the file's order cost nothing to read a few at a time.
        const CELLS_IN_ORDER: usize = 1 << 22;
        /// Each batch of rows in another order costs a pass over the file.
        const CELLS_OUT_OF_ORDER: usize = 1 << 24;
        let cells = if rows.is_sorted() { CELLS_IN_ORDER } else { CELLS_OUT_OF_ORDER };
        let width = if self.limma.is_some() { self.available.len() } else { self.columns.len() };
        rows.chunks((cells / width.max(1)).max(1)).chain(rows.is_empty().then_some(rows))
    }
}
