//! What must hold of a whole plan before any step runs.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use bunhill_stage::{Result, is_inside, refuse, same_file};

use super::step::Step;
use crate::config::{Config, Key};

pub(super) fn exists(config: &Config, path: &Path) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    Err(config.error(format!("{} does not exist", path.display())).remedy("paths are relative to the config"))
}

/// A setting that reaches no step would be dropped in silence.
pub(super) fn every_setting_applies(config: &Config, applied: &[Key], reason: &str) -> Result<()> {
    // The batch and the reading flags are each one fact, which any section may state.
    let applies = |key: &Key| applied.iter().any(|done| done == key || done.flag == "batch" && key.flag == "batch");
    match config.keys_in_effect()?.into_iter().find(|key| !applies(key)) {
        Some(key) => {
            let remedy = if key.section.is_some() { "remove it, or set 'route'" } else { "remove it" };
            Err(config.error(format!("{key} has no effect, because {reason}")).remedy(remedy))
        }
        None => Ok(()),
    }
}

pub(super) fn files_exist_and_survive(config: &Config, steps: &[Step]) -> Result<()> {
    let (mut made, mut needed) = (HashSet::new(), BTreeSet::new());
    for step in steps {
        needed.extend(step.inputs.iter().map(|file| &file.path).filter(|path| !made.contains(path)));
        needed.extend(&step.companions);
        if let Some(file) = step.outputs.iter().find(|file| !made.insert(&file.path)) {
            let problem = format!("two steps would write {}", file.path.display());
            return Err(config.error(problem).remedy("give each output its own name"));
        }
    }
    let existing: Vec<_> = made.iter().filter(|output| output.exists()).collect();
    for path in needed {
        exists(config, path)?;
        let problem = if existing.iter().any(|output| same_file(path, output)) {
            format!("a step would overwrite the input {}", path.display())
        } else if path.is_dir() && made.iter().any(|output| is_inside(output, path)) {
            format!("a step would write inside the input folder {}", path.display())
        } else {
            continue;
        };
        return Err(config.error(problem).remedy("choose another folder with -o"));
    }
    Ok(())
}

/// An engine deletes an output folder before it is made again, so the figures' must hold no other file of the plan.
pub(super) fn figures_have_their_own_folder(steps: &[Step], config: &Path) -> Result<()> {
    let files = || steps.iter().flat_map(Step::files);
    let Some(figures) = files().find(|file| file.flag == "figures") else { return Ok(()) };
    let others = files().filter(|file| file.flag != "figures").map(|file| file.path.as_path());
    if let Some(path) = others.chain([config]).find(|path| is_inside(path, &figures.path)) {
        let path = path.display();
        refuse!("{path} is inside the folder for figures, which a workflow empties", "give 'figures' its own");
    }
    Ok(())
}
