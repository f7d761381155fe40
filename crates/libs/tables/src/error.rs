//! What can go wrong with a file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bunhill_contracts::Refusal;

/// The result of reading or writing.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to read or write.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file that the user named cannot be used, and the user can put it right.
    #[error(transparent)]
    Input(#[from] Refusal),
    /// The machine failed to store something.
    #[error("cannot write {}: {message}", path.display())]
    Output {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        message: String,
    },
}

impl Error {
    /// An [`Error::Input`].
    pub fn input(path: &Path, problem: impl Display) -> Self {
        Self::Input(Refusal::new(problem).at(path))
    }

    /// An [`Error::Input`] at a line of the file.
    pub fn input_at(path: &Path, line: usize, problem: impl Display) -> Self {
        Self::Input(Refusal::new(problem).at_line(path, line))
    }

    /// Adds the way out to an [`Error::Input`].
    pub fn remedy(self, remedy: impl Display) -> Self {
        match self {
            Self::Input(refusal) => Self::Input(refusal.remedy(remedy)),
            other => other,
        }
    }

    /// An [`Error::Output`].
    pub fn output(path: &Path, message: impl Display) -> Self {
        Self::Output { path: path.to_owned(), message: message.to_string() }
    }
}

/// The candidate that is spelled most like `name`.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let start = |text: &str| text.chars().take(200).flat_map(char::to_lowercase).collect::<String>();
    let name = start(name);
    candidates.into_iter().min_by_key(|candidate| strsim::osa_distance(&name, &start(candidate)))
}

/// The end of a message about an unknown name: the choices if they are few, or else the nearest.
pub fn suggestion<S: AsRef<str>>(name: &str, candidates: &[S]) -> String {
    let names = || candidates.iter().map(AsRef::as_ref);
    match nearest(name, names()) {
        None => "there are none".to_owned(),
        Some(_) if candidates.len() <= 12 => {
            format!("the choices are {}", names().map(|name| format!("'{name}'")).collect::<Vec<_>>().join(", "))
        }
        Some(nearest) => format!("the nearest is '{nearest}'"),
    }
}
