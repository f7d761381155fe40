//! Which flags are paths, and the check that no output would destroy an input.

use std::any::TypeId;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command};

use crate::{Result, refuse};

/// The path of something that a stage writes.
#[derive(Clone, Debug)]
pub struct Output(PathBuf);

impl From<OsString> for Output {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl AsRef<Path> for Output {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl std::ops::Deref for Output {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// Whether a flag's values have this type.
pub fn has_type<T: 'static>(arg: &Arg) -> bool {
    arg.get_value_parser().type_id() == TypeId::of::<T>()
}

/// The path with the part of it that exists resolved, so that two spellings compare equal.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().find_map(resolve).unwrap_or(path)
}

/// Whether two paths name one file, which need not exist.
pub fn same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other)) || resolved(one) == resolved(other)
}

/// Whether a path is a folder, or lies below it. Neither need exist.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    resolved(path).starts_with(resolved(folder))
}

/// Refuses an output that would destroy an input, or another output.
pub fn check_outputs(command: &Command, matches: &ArgMatches) -> Result<()> {
    let paths = |is_wanted: fn(&Arg) -> bool| -> Vec<&Path> {
        let values = command
            .get_arguments()
            .filter(|arg| is_wanted(arg))
            .filter_map(|arg| matches.get_raw(arg.get_id().as_str()));
        values.flatten().map(Path::new).collect()
    };
    let (mut inputs, outputs) = (paths(has_type::<PathBuf>), paths(has_type::<Output>));
    let replaces = outputs.iter().any(|output| output.exists());
    let companions: Vec<PathBuf> =
        inputs.iter().filter(|_| replaces).flat_map(|input| bunhill_formats::companions(input)).collect();
    inputs.extend(companions.iter().map(PathBuf::as_path));
    for (position, output) in outputs.iter().enumerate() {
        if inputs.iter().any(|input| same_file(input, output)) {
            refuse!(at = output, "this output is also an input, which would be lost", "choose another name");
        }
        if let Some(folder) = inputs.iter().find(|input| input.is_dir() && is_inside(output, input)) {
            let problem =
                format!("this output is inside the input folder {}, and would become part of it", folder.display());
            refuse!(at = output, problem, "write it somewhere else");
        }
        if outputs[..position].iter().any(|earlier| same_file(earlier, output)) {
            refuse!(at = output, "two outputs have this name", "give each its own");
        }
    }
    Ok(())
}
