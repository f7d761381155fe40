//! A title that names the study, for a page that was given none.

use std::path::Path;

use crate::comparison::Comparison;
use crate::inputs::Study;
use crate::provenance::first_input;
use crate::section::Section;
use crate::sections::Sections;
use crate::words::{counted, distinct, listed};

/// With more comparisons than this, the title counts them.
const MOST_NAMED: usize = 2;
/// So it does if their names have more letters than this.
const LONGEST: usize = 80;

/// What was compared, or else what was done, and in which file: "AML against ALL (golub/intensities)".
pub(crate) fn of(study: &Study, sections: &Sections) -> String {
    let inputs = &study.analyses[0];
    let comparisons = study.analyses.iter().flat_map(Comparison::all);
    let names = distinct(comparisons.map(|one| one.in_words().unwrap_or_else(|| one.name.to_owned())));
    let variables = distinct(inputs.modelled.comparisons.iter().map(|comparison| comparison.variable.as_str()));
    let subject = match names.len() {
        0 => sections
            .all()
            .filter(|section| section.is_shown())
            .last()
            .map_or("Analysis", |section: &Section| section.title)
            .to_owned(),
        1..=MOST_NAMED if names.concat().chars().count() <= LONGEST => names.join(", and "),
        count if variables.is_empty() => counted(count, "comparison"),
        count => format!("{} of {}", counted(count, "comparison"), listed(&variables)),
    };
    let by = study.by.as_ref().map(|by| format!(", by {by}")).unwrap_or_default();
    let matrix = [&inputs.raw, &inputs.matrix, &inputs.adjusted].into_iter().flatten().next();
    let source = first_input(&inputs.history).or(matrix.map(|matrix| matrix.path())).and_then(short_name);
    format!("{subject}{by}{}", source.map(|name| format!(" ({name})")).unwrap_or_default())
}

/// A file's name without its extensions, after its folder's, which is often the study's.
fn short_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy();
    let stem = Path::new(name.trim_end_matches(".gz")).file_stem()?.to_string_lossy();
    Some(match path.parent().and_then(Path::file_name) {
        Some(folder) => format!("{}/{stem}", folder.to_string_lossy()),
        None => stem.into_owned(),
    })
}
