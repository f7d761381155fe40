//! How a stage's table appears under Results.

use bunhill_tables::Kind;

/// A table's title, columns and order. A table with a `contrast` column is listed one contrast at a time.
///
/// ```
/// use bunhill_report::layout::Layout;
/// use bunhill_tables::Kind;
///
/// Layout::new(Kind::Distances, "Distances")
///     .names([("query", "Sequence"), ("target", "Other sequence")])
///     .columns([("pam_map", "Distance (PAM)"), ("sites", "Sites compared")])
///     .smallest_first("pam_map");
/// ```
#[derive(Clone, Debug)]
pub struct Layout {
    /// The table.
    pub kind: Kind,
    /// What the menu calls it.
    pub title: String,
    /// The columns and their headings. One that the table lacks is left out.
    pub columns: Vec<Column>,
    /// The order in which the rows are listed, and in which they are kept if the page has no room for all.
    pub order: Order,
}

/// A column that is shown.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name in the table.
    pub name: String,
    /// Its heading, with its units.
    pub heading: String,
    /// Whether it is part of a row's name.
    pub is_name: bool,
}

/// An order of rows. Calls come first in any table that has them, and missing numbers last.
#[derive(Clone, Debug)]
pub enum Order {
    /// That of the file.
    AsWritten,
    /// By increasing values of this column.
    SmallestFirst(String),
    /// By decreasing values of this column.
    LargestFirst(String),
}

impl Layout {
    /// With no columns yet, in the order of the file.
    pub fn new(kind: Kind, title: impl Into<String>) -> Self {
        Self { kind, title: title.into(), columns: Vec::new(), order: Order::AsWritten }
    }

    /// Adds columns, each with its heading, that together name a row and its dot.
    pub fn names<N: Into<String>, H: Into<String>>(self, columns: impl IntoIterator<Item = (N, H)>) -> Self {
        self.add(columns, true)
    }

    /// Adds other columns, each with its heading.
    pub fn columns<N: Into<String>, H: Into<String>>(self, columns: impl IntoIterator<Item = (N, H)>) -> Self {
        self.add(columns, false)
    }

    fn add<N: Into<String>, H: Into<String>>(
        mut self,
        columns: impl IntoIterator<Item = (N, H)>,
        is_name: bool,
    ) -> Self {
        let column = |(name, heading): (N, H)| Column { name: name.into(), heading: heading.into(), is_name };
        self.columns.extend(columns.into_iter().map(column));
        self
    }

    /// Ordered by increasing values of a column.
    pub fn smallest_first(self, column: impl Into<String>) -> Self {
        Self { order: Order::SmallestFirst(column.into()), ..self }
    }

    /// Ordered by decreasing values of a column.
    pub fn largest_first(self, column: impl Into<String>) -> Self {
        Self { order: Order::LargestFirst(column.into()), ..self }
    }
}
