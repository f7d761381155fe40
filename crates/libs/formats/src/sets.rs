//! Collections of sets of genes or other features: GMT, or a table with a row for each set and member.

mod gmt;
mod table;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bunhill_contracts::Refusal;
use bunhill_tables::{Error, Result, is_parquet};
use foldhash::HashMap;

use crate::{text, workbook};

/// Named sets of ids.
#[derive(Clone, Debug, Default)]
pub struct Collection {
    /// The file's name, without its folder and extensions.
    pub name: String,
    /// The file.
    pub path: PathBuf,
    /// Every id that is in any set, once.
    pub members: Vec<String>,
    /// The sets, in the file's order.
    pub sets: Vec<Set>,
}

/// One set.
#[derive(Clone, Debug)]
pub struct Set {
    /// Its name, which no other in the collection has.
    pub name: String,
    /// The line on which it starts.
    pub line: usize,
    /// Its members' positions in [`Collection::members`]. One may be listed twice.
    pub members: Vec<u32>,
}

impl Collection {
    /// Reads GMT (gzipped or not), or a table as text, a workbook or Parquet.
    pub fn read(path: &Path) -> Result<Self> {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let unpacked = Path::new(file_name.trim_end_matches(".gz"));
        let is_named_gmt = unpacked.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gmt"));
        let is_binary = is_parquet(path) || workbook::is_workbook(path);
        let text = if is_binary { String::new() } else { text::read(path)? };
        let mut collection =
            if is_named_gmt || gmt::resembles(&text) { gmt::parse(path, &text)? } else { table::read(path)? };
        if collection.members.is_empty() {
            return Err(fault(path, 1, "it lists no set with a member", gmt::LAYOUT));
        }
        collection.name = unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(collection)
    }

    /// A collection of these sets, each given by its name and its members.
    pub fn of<'a>(name: &str, sets: impl IntoIterator<Item = (&'a str, Vec<&'a str>)>) -> Self {
        let mut builder = Builder::new(name.as_ref());
        sets.into_iter().zip(1..).for_each(|((set, members), line)| builder.add(set, line, members));
        Self { name: name.to_owned(), ..builder.collection }
    }
}

fn fault(path: &Path, line: usize, problem: impl Display, remedy: impl Display) -> Error {
    Refusal::new(problem).at_line(path, line).remedy(remedy).into()
}

struct Builder<'a> {
    collection: Collection,
    members: HashMap<&'a str, u32>,
    sets: HashMap<&'a str, usize>,
}

impl<'a> Builder<'a> {
    fn new(path: &Path) -> Self {
        let collection = Collection { path: path.to_owned(), ..Collection::default() };
        Self { collection, members: HashMap::default(), sets: HashMap::default() }
    }

    /// Adds members to a set, which is started if it is new.
    fn add(&mut self, name: &'a str, line: usize, members: impl IntoIterator<Item = &'a str>) {
        let Collection { sets, members: known, .. } = &mut self.collection;
        let set = *self.sets.entry(name).or_insert_with(|| {
            sets.push(Set { name: name.to_owned(), line, members: Vec::new() });
            sets.len() - 1
        });
        for member in members {
            let position = *self.members.entry(member).or_insert_with(|| {
                known.push(member.to_owned());
                known.len() as u32 - 1
            });
            sets[set].members.push(position);
        }
    }
}
