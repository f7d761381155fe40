//! Where the samples' files are, and which sample each is of.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Frame, Result};

use super::options::ReadOptions;

/// Deep enough for `study/batch/sample/salmon/quant.sf`.
const MOST_FOLDERS: usize = 4;
/// Ends a loop of links.
const MOST_LINKS: usize = 40;
/// What salmon and kallisto write beside their counts.
const QUANTIFIERS_OTHER_FILES: [&str; 5] =
    ["cmd_info.json", "aux_info", "lib_format_counts.json", "run_info.json", "logs/salmon_quant.log"];
/// Words that end the names of files of counts, and are no part of a sample's.
const COUNT_WORDS: [&str; 4] = ["counts", "count", "htseq", "featureCounts"];

#[derive(PartialEq)]
pub(super) struct SampleFile {
    pub(super) sample: String,
    pub(super) path: PathBuf,
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| !name_of(path).starts_with('.')).collect();
    paths.sort();
    paths
}

/// The files in a folder and in those below it, in order.
pub(super) fn below(folder: &Path) -> Vec<PathBuf> {
    fn collect(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
        for path in entries(folder) {
            if !path.is_dir() {
                files.push(path);
            } else if depth < MOST_FOLDERS {
                collect(&path, depth + 1, files);
            }
        }
    }
    let mut files = Vec::new();
    collect(folder, 0, &mut files);
    files
}

/// A file's name before an ending, which may be in any letter case and be followed by `.gz`.
pub(super) fn stem_before<'a>(path: &'a Path, ending: &str) -> Option<&'a str> {
    let name = name_of(path).trim_end_matches(".gz");
    let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(stem)
}

/// The files that hold counts, with any empty file or broken link of their extension, which their reader refuses.
pub(super) fn with_damaged(files: &[PathBuf], holds_counts: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let whole: HashSet<&PathBuf> = files.iter().filter(|path| holds_counts(path)).collect();
    let extensions: HashSet<_> = whole.iter().map(|path| path.extension()).collect();
    let is_empty = |path: &Path| path.metadata().map_or(true, |found| found.len() == 0);
    let is_wanted = |path: &&PathBuf| whole.contains(path) || extensions.contains(&path.extension()) && is_empty(path);
    files.iter().filter(is_wanted).cloned().collect()
}

pub(super) fn no_file_in(folder: &Path) -> Error {
    Error::input(folder, "this folder has no file of a sample's counts, such as quant.sf")
        .remedy("quantify the sample again, or move its folder away")
}

/// Refuses a sample's folder that has lost its counts: one beside the others that is empty, or has a quantifier's
/// other files.
pub(super) fn check_none_is_missing(top: &Path, files: &[PathBuf]) -> Result<()> {
    let used: HashSet<&Path> = files.iter().flat_map(|file| file.ancestors()).collect();
    let parents: HashSet<&Path> = files.iter().filter_map(|file| file.parent()?.parent()).collect();
    let mut beside: Vec<PathBuf> =
        parents.into_iter().filter(|parent| parent.starts_with(top)).flat_map(entries).collect();
    beside.sort();
    let is_samples = |folder: &Path| {
        entries(folder).is_empty() || QUANTIFIERS_OTHER_FILES.iter().any(|name| folder.join(name).exists())
    };
    let lost = beside.iter().find(|path| path.is_dir() && !used.contains(path.as_path()) && is_samples(path));
    lost.map_or(Ok(()), |folder| Err(no_file_in(folder)))
}

/// The file at which a link points.
fn target_of(link: &Path) -> Option<PathBuf> {
    Some(link.parent()?.join(link.read_link().ok()?))
}

/// What a sheet's cell names: a path from the sheet's folder, from that of the file it links to, or from here.
pub(super) fn named_by(sheet: &Path, cell: &str) -> PathBuf {
    let beside = |sheet: &Path| sheet.with_file_name(cell);
    let others = sheet.canonicalize().into_iter().map(|target| beside(&target)).chain([cell.into()]);
    std::iter::once(beside(sheet)).chain(others).find(|path| path.exists()).unwrap_or_else(|| beside(sheet))
}

/// The names of a file's folders, innermost first. A workflow engine links each input into a folder such as
/// `input1`, which says nothing of the sample, so such a link is followed.
fn folders_of(path: &Path) -> Vec<String> {
    let is_staged = |path: &Path| {
        let folder = path.parent().map_or("", name_of);
        folder.is_empty()
            || folder.strip_prefix("input").is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let links = std::iter::successors(Some(path.to_owned()), |path| target_of(path).filter(|_| is_staged(path)));
    let path = links.take(MOST_LINKS).last().unwrap_or_default();
    let path = std::path::absolute(&path).unwrap_or(path);
    let names = path.ancestors().skip(1).map(name_of).filter(|name| !name.is_empty());
    names.map(String::from).collect()
}

fn stem_of<'a>(path: &'a Path, endings: &[&str]) -> &'a str {
    let trimmed = |stem: &'a str| stem.trim_end_matches(['.', '_', '-']);
    if let Some(stem) = endings.iter().find_map(|ending| stem_before(path, ending)) {
        return trimmed(stem);
    }
    let name = name_of(path).trim_end_matches(".gz");
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let without = |stem: &'a str, word: &&str| match stem.strip_suffix(word) {
        Some(rest) if rest.ends_with(['.', '_', '-']) => trimmed(rest),
        _ => stem,
    };
    COUNT_WORDS.iter().fold(stem, without)
}

/// Names each file's sample: as the sheet does, if there is one; or else by the file's name without its ending;
/// or else, as with `quant.sf`, by the innermost folders that tell the files apart.
pub(super) fn named(paths: &[PathBuf], endings: &[&str], options: &ReadOptions) -> Vec<SampleFile> {
    let stems: Vec<String> = paths.iter().map(|path| stem_of(path, endings).to_owned()).collect();
    let folders: Vec<Vec<String>> = paths.iter().map(|path| folders_of(path)).collect();
    let level =
        |level: usize| folders.iter().map(|names| names.get(level).cloned().unwrap_or_default()).collect::<Vec<_>>();
    let are_distinct =
        |names: &Vec<String>| names.iter().chain([&String::new()]).collect::<HashSet<_>>().len() > names.len();
    let all_alike = stems.iter().all(|stem| *stem == stems[0]);
    let by_folder = (0..MOST_FOLDERS).map(level).find(are_distinct).unwrap_or_else(|| level(0));
    let samples = if are_distinct(&stems) || !all_alike && !stems.contains(&String::new()) { stems } else { by_folder };
    let mut files: Vec<SampleFile> =
        samples.into_iter().zip(paths).map(|(sample, path)| SampleFile { sample, path: path.clone() }).collect();
    if let Some(sheet) = &options.sheet {
        take_sheets_ids(&mut files, sheet);
    }
    files
}

/// The id of the row that has each cell, or `None` for a cell that is in several samples' rows.
fn ids_by_cell(sheet: &Frame) -> HashMap<String, Option<String>> {
    let (ids, mut by_cell) = (sheet.text("sample").expect("a sheet has ids"), HashMap::new());
    for cells in sheet.names().into_iter().filter_map(|name| sheet.text(name).ok()) {
        for (cell, id) in cells.iter().zip(&ids).filter_map(|(cell, id)| cell.zip(id)) {
            let known = by_cell.entry(cell.to_owned()).or_insert(Some(id.to_owned()));
            known.take_if(|known| known != id);
        }
    }
    by_cell
}

/// A sheet may name a file in any column, or give as the id only how its name starts: `WT_1` for `WT_1_S7.counts`.
/// Such an id is taken where it fits one file, and that file fits no other id.
fn take_sheets_ids(files: &mut [SampleFile], sheet: &Frame) {
    let (column, by_cell) = (sheet.text("sample").expect("a sheet has ids"), ids_by_cell(sheet));
    let ids: HashSet<&str> = column.iter().flatten().collect();
    let id_of = |file: &SampleFile| {
        let path = file.path.to_str().unwrap_or_default();
        let mut tails = std::iter::once(path).chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]));
        let named = tails.find_map(|tail| by_cell.get(tail)?.as_deref());
        let starts = file.sample.match_indices(['_', '.']).map(|(end, _)| &file.sample[..end]);
        let mut fitting = starts.filter_map(|start| ids.get(start).copied());
        let only_fitting = || fitting.next().filter(|_| fitting.next().is_none());
        named.or(ids.get(file.sample.as_str()).copied()).or_else(only_fitting)
    };
    let found: Vec<Option<&str>> = files.iter().map(id_of).collect();
    let mut renamed = Vec::new();
    for (file, id) in files.iter_mut().zip(&found) {
        if let Some(id) =
            id.filter(|&id| id != file.sample && found.iter().filter(|&&other| other == Some(id)).count() == 1)
        {
            renamed.push((std::mem::replace(&mut file.sample, id.to_owned()), id));
        }
    }
    if let Some((name, id)) = renamed.first() {
        tracing::info!("{} files take the ids that the sheet gives them, such as '{id}' for '{name}'", renamed.len());
    }
}
