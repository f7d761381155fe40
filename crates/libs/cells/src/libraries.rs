//! Several files of cells with the same features, as one: Cell Ranger writes a folder for each sample.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunhill_tables::{ArrayRef, Error, Frame, Result, StringArray};

use crate::{Cells, Library, tenx};

/// The annotation that names each cell's file.
const LIBRARY: &str = "library";

impl Cells {
    /// Opens files or folders, of which one may hold several of 10x's matrices. Among several, each cell has the
    /// annotation `library`, which is also the start of its id: `LIBRARY_BARCODE`.
    pub fn open_all(paths: &[PathBuf], layer: Option<&str>) -> Result<Self> {
        let files_of = |path: &PathBuf| Some(tenx::matrices_in(path)).filter(|files| !files.is_empty());
        let files: Vec<PathBuf> = paths.iter().flat_map(|path| files_of(path).unwrap_or(vec![path.clone()])).collect();
        let mut all = Self::open_one(&files[0], layer)?;
        if files.len() == 1 {
            return Ok(all);
        }
        let mut ids = all.ids();
        for file in &files[1..] {
            let more = Self::open_one(file, layer)?;
            let counts = [&more, &all].map(|cells| cells.libraries[0].values.features);
            if counts[0] != counts[1] || more.kept != all.kept || more.feature_ids()? != all.feature_ids()? {
                return Err(Error::input(file, format!("its features are not those of {}", files[0].display()))
                    .remedy("count every sample against one reference, and filter no genes"));
            }
            ids.extend(more.ids());
            all.annotation_names.retain(|name| more.annotation_names.contains(name));
            all.libraries.extend(more.libraries);
        }
        let (mut ids, mut prefixed) = (ids.into_iter(), Vec::new());
        for (library, name) in all.libraries.iter_mut().zip(names(&files)?) {
            prefixed.extend(ids.by_ref().take(library.values.cells).map(|id| format!("{name}_{id}")));
            library.name = Some(name);
        }
        all.ids = prefixed.into();
        all.annotation_names.retain(|name| name != LIBRARY);
        all.annotation_names.insert(0, LIBRARY.to_owned());
        Ok(all)
    }

    fn feature_ids(&self) -> Result<StringArray> {
        self.features.text("feature")
    }
}

/// Each file's name among the others: the first part of the paths that tells them all apart, without Cell Ranger's
/// endings.
fn names(files: &[PathBuf]) -> Result<Vec<String>> {
    const ENDINGS: [&str; 7] = [
        ".gz",
        ".h5ad",
        ".h5",
        "matrix.mtx",
        "filtered_feature_bc_matrix",
        "raw_feature_bc_matrix",
        "filtered_feature_bc_",
    ];
    let part = |file: &Path, depth: usize| {
        let name = file.iter().nth(depth)?.to_string_lossy();
        let stem = ENDINGS.iter().fold(&*name, |name, ending| name.strip_suffix(ending).unwrap_or(name));
        Some(stem.trim_end_matches(['_', '.', '-']).to_owned())
    };
    let at_depth = |depth| files.iter().map(|file| part(file, depth)).collect::<Option<Vec<String>>>();
    let distinct = (0..).map_while(at_depth).find(|names| names.iter().collect::<HashSet<_>>().len() == files.len());
    distinct.ok_or_else(|| {
        Error::input(&files[0], "no part of the paths tells these libraries apart").remedy("give each its own folder")
    })
}

impl Library {
    pub(crate) fn annotation(&self, name: &str) -> Result<ArrayRef> {
        match (&self.name, &self.observations) {
            (Some(own), _) if name == LIBRARY => {
                Ok(Arc::new(StringArray::from_iter_values(std::iter::repeat_n(own, self.values.cells))))
            }
            (_, Some(observations)) => observations.column(name),
            (_, None) => Ok(Arc::new(StringArray::new_null(self.values.cells))),
        }
    }
}

/// An annotation of the cells of all these libraries. It is text, since their types need not agree.
pub(crate) fn annotation(libraries: &[Library], name: &str) -> Result<ArrayRef> {
    let as_text = |library: &Library| {
        let mut frame = Frame::default();
        let cells = frame.put(name, library.annotation(name)?).text(name)?;
        Ok(frame.put(name, Arc::new(cells)).clone())
    };
    Frame::concat(&libraries.iter().map(as_text).collect::<Result<Vec<_>>>()?)?.column(name).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_named_by_what_tells_them_apart() {
        let folders = ["run/a/outs/matrix.mtx.gz", "run/b/outs/matrix.mtx.gz"];
        assert_eq!(names(&folders.map(PathBuf::from)).unwrap(), ["a", "b"]);
        let files = ["geo/GSM1_ctrl_matrix.mtx.gz", "geo/GSM2.filtered_feature_bc_matrix.h5"];
        assert_eq!(names(&files.map(PathBuf::from)).unwrap(), ["GSM1_ctrl", "GSM2"]);
    }
}
