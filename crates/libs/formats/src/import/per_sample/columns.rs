//! The columns of one sample's file.

use std::path::Path;

use bunhill_tables::{Error, Result, Scale, suggestion};

use crate::delimited::Delimited;
use crate::import::header::Header;
use crate::import::names::position;
use crate::import::options::ReadOptions;
use crate::text::simplified;

/// A quantifier's format.
pub(crate) struct SampleFormat {
    /// How the quantifier's names for its files end.
    pub(crate) endings: &'static [&'static str],
    pub(crate) has_header: bool,
    /// The columns of a file with this header, or this first row, if it is of the format.
    pub(crate) columns: fn(&Header) -> Option<Quantities>,
}

/// The part that a file's columns play.
#[derive(Clone)]
pub(crate) struct Quantities {
    pub(crate) names: Vec<String>,
    pub(crate) id: usize,
    pub(crate) annotations: Vec<usize>,
    /// One column, or STAR's three.
    pub(crate) values: Vec<usize>,
    pub(crate) lengths: Option<usize>,
    pub(crate) abundances: Option<usize>,
    pub(crate) scale: Option<Scale>,
    /// Whether the program counts whole reads.
    pub(crate) are_whole: bool,
}

impl Quantities {
    pub(crate) fn of_counts(header: &Header, id: usize, counts: usize) -> Self {
        let (names, annotations, values) = (header.names.to_vec(), Vec::new(), vec![counts]);
        Self {
            names,
            id,
            annotations,
            values,
            lengths: None,
            abundances: None,
            scale: Some(Scale::Counts),
            are_whole: false,
        }
    }

    /// The columns of numbers: the values, then any lengths and abundances.
    pub(super) fn numbers(&self) -> Vec<usize> {
        self.values.iter().copied().chain(self.lengths).chain(self.abundances).collect()
    }

    /// Takes the columns that the user names instead.
    pub(super) fn apply(&mut self, path: &Path, options: &ReadOptions) -> Result<()> {
        let find = |flag: &str, name: &String| {
            let absent = || {
                Error::input(path, format!("--{flag}: there is no column '{name}'"))
                    .remedy(suggestion(name, &self.names))
            };
            position(&self.names, name).ok_or_else(absent)
        };
        let id = options.id_column.as_ref().map(|name| find("id-column", name)).transpose()?;
        let value = options.value_column.as_ref().map(|name| find("value-column", name)).transpose()?;
        self.id = id.unwrap_or(self.id);
        self.annotations.retain(|&column| column != self.id);
        let Some(value) = value else { return Ok(()) };
        if !self.values.contains(&value) {
            let name = simplified(&self.names[value]);
            self.scale = ["tpm", "fpkm"].iter().any(|unit| name.starts_with(unit)).then_some(Scale::Tpm);
            (self.lengths, self.abundances, self.are_whole) = (None, None, false);
        }
        self.values = vec![value];
        Ok(())
    }
}

/// A file whose header, if it has one, has been read.
pub(crate) struct Opened {
    pub(crate) file: Delimited,
    pub(crate) columns: Quantities,
}

impl Opened {
    pub(crate) fn of(path: &Path, (name, format): (&str, &SampleFormat), options: &ReadOptions) -> Result<Self> {
        let mut file = Delimited::open(path)?;
        let empty = || Error::input(path, "it is empty").remedy("quantify the sample again");
        let first = file.peek_first_data()?.ok_or_else(empty)?;
        let row = if format.has_header { file.header()? } else { first };
        let columns = (format.columns)(&Header::new(path, &row.cells[..row.extent()], options)).ok_or_else(|| {
            Error::input(path, format!("it is not of the format that is being read ({name})")).remedy(
                "several files must each be one sample's, in one format; for another program's, give --value-column",
            )
        })?;
        Ok(Self { file, columns })
    }
}
