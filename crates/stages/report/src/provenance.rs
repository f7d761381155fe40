//! Which of a user's files an analysis began with.

use std::path::Path;

use bunhill_tables::Step;

/// The file that the first step read, as its path was given.
pub(crate) fn first_input(history: &[Step]) -> Option<&Path> {
    let mut words = history.first()?.command.iter();
    words.find(|word| *word == "--input")?;
    words.next().map(Path::new)
}

/// Whether the first step read a file of this name. Files are often moved, so their folders do not count.
pub(crate) fn is_first_input(history: &[Step], path: &Path) -> bool {
    first_input(history).is_some_and(|input| input.file_name() == path.file_name())
}
