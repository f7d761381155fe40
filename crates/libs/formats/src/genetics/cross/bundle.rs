//! R/qtl2's control file, in YAML or JSON, and the tables that it names: beside it, or with it in a zip archive.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Result, limits};
use zip::ZipArchive;

use crate::genetics::{beside, has_extension};
use crate::text;
use crate::yaml::Node;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The files that a control file names. There are none if `path` is not one.
pub(in crate::genetics) fn companions(path: &Path) -> Vec<PathBuf> {
    let control = has_extension(path, &EXTENSIONS).then(|| Node::read(path).ok()).flatten();
    let Some(control) = control else { return Vec::new() };
    let tables = ["geno", "gmap", "pheno", "covar"].map(|key| control.get(key));
    let columns = ["sex", "cross_info"].map(|key| control.get(key).map(|entry| entry.get("file").unwrap_or(entry)));
    let names = tables.into_iter().chain(columns).flatten().filter_map(Node::texts).flatten();
    names.map(|name| locate(path, name)).collect()
}

fn locate(control: &Path, name: &str) -> PathBuf {
    beside(control, |control| control.with_file_name(name))
}

pub(super) struct Bundle {
    pub path: PathBuf,
    pub control: Node,
    /// The archive, and the control file's name in it.
    archive: Option<(ZipArchive<BufReader<File>>, PathBuf)>,
}

/// One of a bundle's tables. Its first row is the header, its first column holds ids, and every row has every cell.
pub(super) struct Cells {
    pub path: PathBuf,
    pub rows: Vec<Vec<String>>,
}

impl Bundle {
    /// `None` if this is neither a control file nor an archive that holds one.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if has_extension(path, &EXTENSIONS) {
            return Ok(Some(Self { path: path.to_owned(), control: Node::read(path)?, archive: None }));
        }
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        let Some(mut archive) = file.and_then(|file| ZipArchive::new(BufReader::new(file)).ok()) else {
            return Ok(None);
        };
        // macOS adds a hidden twin of every file.
        let is_control = |name: &PathBuf| has_extension(name, &EXTENSIONS) && !name.starts_with("__MACOSX");
        let names = (0..archive.len()).filter_map(|index| archive.by_index_raw(index).ok()?.enclosed_name());
        match &names.filter(is_control).collect::<Vec<_>>()[..] {
            [name] => {
                let control = Node::parse(&unpack(&mut archive, path, name)?);
                let control =
                    control.map_err(|why| Error::input(&path.join(name), format!("not valid YAML: {why}")))?;
                Ok(Some(Self { path: path.to_owned(), control, archive: Some((archive, name.clone())) }))
            }
            [] if !has_extension(path, &["zip"]) => Ok(None),
            names => Err(Error::input(path, format!("it holds {} control files of R/qtl2", names.len()))
                .remedy("unzip it, and name the cross's .yaml, .json or .csv file")),
        }
    }

    /// The value of a key that holds one word.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.control.get(key)?.text()
    }

    /// The tables that a key names, each turned if the control file says that it lies the other way.
    pub fn tables(&mut self, key: &str) -> Result<Vec<Cells>> {
        let names = self.control.get(key).and_then(Node::texts).unwrap_or_default();
        let names: Vec<String> = names.into_iter().map(String::from).collect();
        let is_true = |word: &str| ["true", "yes"].contains(&word.to_lowercase().as_str());
        let is_transposed = self.setting(&format!("{key}_transposed")).is_some_and(is_true);
        let tables = names.iter().map(|name| self.table(name));
        tables.map(|table| table.map(|table| if is_transposed { table.transposed() } else { table })).collect()
    }

    pub fn table(&mut self, name: &str) -> Result<Cells> {
        let (path, source): (PathBuf, Box<dyn Read>) = match &mut self.archive {
            Some((archive, control)) => {
                let inner = control.with_file_name(name);
                (self.path.join(&inner), Box::new(std::io::Cursor::new(unpack(archive, &self.path, &inner)?)))
            }
            None => (locate(&self.path, name), Box::new(text::open(&locate(&self.path, name))?)),
        };
        let letter = |key: &str, usual: u8| self.setting(key).and_then(|word| word.bytes().next()).unwrap_or(usual);
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .trim(csv::Trim::All)
            .delimiter(letter("sep", b','))
            .comment(Some(letter("comment.char", b'#')));
        let rows =
            builder.from_reader(source).into_records().map(|row| row.map(|row| row.iter().map(String::from).collect()));
        let rows: Vec<Vec<String>> = rows.collect::<csv::Result<_>>().map_err(|error| Error::input(&path, error))?;
        if rows.len() < 2 || rows[0].len() < 2 {
            return Err(Error::input(&path, "it holds no table").remedy("check the control file's 'sep'"));
        }
        Ok(Cells { path, rows })
    }
}

fn unpack(archive: &mut ZipArchive<BufReader<File>>, path: &Path, name: &Path) -> Result<String> {
    let unreadable = |error: &dyn std::fmt::Display| Error::input(&path.join(name), format!("cannot be read: {error}"));
    let file = archive.by_path(name).map_err(|error| unreadable(&error))?;
    let most = limits::unpacked(file.compressed_size()).min(limits::TEXT_BYTES as u64);
    let text = std::io::read_to_string(file.take(most + 1)).map_err(|error| unreadable(&error))?;
    if text.len() as u64 > most {
        return Err(unreadable(&"it unpacks to more than the limit").remedy("unzip it, and name the control file"));
    }
    Ok(text)
}

impl Cells {
    fn transposed(self) -> Self {
        let mut columns = vec![Vec::new(); self.rows[0].len()];
        for row in self.rows {
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
        }
        Self { path: self.path, rows: columns }
    }

    /// The rows below the header, by their ids.
    pub fn by_id(&self) -> Result<HashMap<&str, &[String]>> {
        let mut rows = HashMap::new();
        match self.rows[1..].iter().find(|row| rows.insert(row[0].as_str(), &row[..]).is_some()) {
            Some(row) => {
                Err(Error::input(&self.path, format!("the id '{}' is there twice", row[0])).remedy("keep one"))
            }
            None => Ok(rows),
        }
    }
}
