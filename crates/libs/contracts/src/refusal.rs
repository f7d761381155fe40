//! What is wrong with the user's input, where, and how to put it right.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// The parts of a message that refuses an input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refusal {
    /// Where the fault is, if it is in a file.
    pub place: Option<Place>,
    /// What is wrong.
    pub problem: String,
    /// The way out, which may end in a command on a line of its own.
    pub remedy: Option<String>,
}

/// A file, or a line of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub file: PathBuf,
    /// The line, counted from 1.
    pub line: Option<usize>,
}

impl Refusal {
    /// A refusal with no place and no remedy yet.
    pub fn new(problem: impl Display) -> Self {
        Self { place: None, problem: problem.to_string(), remedy: None }
    }

    /// Names the file.
    pub fn at(self, file: impl AsRef<Path>) -> Self {
        Self { place: Some(Place { file: file.as_ref().to_owned(), line: None }), ..self }
    }

    /// Names a line of a file.
    pub fn at_line(self, file: impl AsRef<Path>, line: usize) -> Self {
        Self { place: Some(Place { file: file.as_ref().to_owned(), line: Some(line) }), ..self }
    }

    /// Gives the way out.
    pub fn remedy(self, remedy: impl Display) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { file, line }) = &self.place {
            write!(formatter, "{}: ", file.display())?;
            line.iter().try_for_each(|line| write!(formatter, "line {line}: "))?;
        }
        formatter.write_str(&self.problem)?;
        self.remedy.iter().try_for_each(|remedy| write!(formatter, "; {remedy}"))
    }
}

impl std::error::Error for Refusal {}

/// Builds a [`Refusal`] from an optional place, a problem and an optional remedy. Each text is a literal, which may
/// capture variables as `format!` does, or any expression that can be displayed.
///
/// ```
/// let column = "dose";
/// let refusal = bunhill_contracts::refusal!(at = "samples.tsv", "there is no column '{column}'", "add one");
/// assert_eq!(refusal.to_string(), "samples.tsv: there is no column 'dose'; add one");
/// assert_eq!(refusal.remedy.as_deref(), Some("add one"));
/// ```
#[macro_export]
macro_rules! refusal {
    (@text $text:literal) => { format!($text) };
    (@text $text:expr) => { &$text };
    (at = $file:expr, $($texts:tt)+) => { $crate::refusal!($($texts)+).at(&$file) };
    ($problem:expr $(, $remedy:expr)? $(,)?) => {
        $crate::Refusal::new($crate::refusal!(@text $problem))$(.remedy($crate::refusal!(@text $remedy)))?
    };
}
