//! What a workflow engine must know of a step beyond its command.

use std::path::{Path, PathBuf};

use bunhill_stage::{Result, refuse, same_file};

use super::Step;

/// The words that start a stage in a process of its own.
pub(super) fn program(stage: &str) -> Vec<String> {
    match crate::STAGES.iter().any(|entry| entry.name == stage) {
        true => vec![format!("bunhill-{stage}")],
        false => vec!["bunhill".to_owned(), stage.to_owned()],
    }
}

/// The files that are read with this one though no flag names them: PLINK's other two, or those in a folder.
pub(super) fn companions(input: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = match input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bed"))
    {
        true => ["bim", "fam"].map(|extension| input.with_extension(extension)).into(),
        false => input.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect(),
    };
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| path.is_file() && !is_hidden(path));
    paths.sort();
    paths
}

/// An engine deletes an output folder before it is made again, so the figures' must hold no other file of the plan.
pub(super) fn check_figures(steps: &[Step], config: &Path) -> Result<()> {
    let files = || steps.iter().flat_map(|step| step.inputs.iter().chain(&step.outputs));
    let Some(figures) = files().find(|file| file.flag == "figures") else { return Ok(()) };
    for path in files().filter(|file| file.flag != "figures").map(|file| file.path.as_path()).chain([config]) {
        let whole = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
        if whole.ancestors().any(|folder| same_file(folder, &figures.path)) {
            refuse!(
                format!("{} is inside the folder for figures, which a workflow empties", path.display()),
                "give 'figures' its own"
            );
        }
    }
    Ok(())
}
