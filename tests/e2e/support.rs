//! A scratch folder to run `bunhill` in, and comparisons of numbers.
#![allow(dead_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bunhill_formats::ReadOptions;
use bunhill_tables::{Block, Frame, Metadata};
use tempfile::TempDir;

/// A program such as `bunhill`: of this build, or in the folder that `BUNHILL_PROGRAMS` names.
pub fn program(name: &str) -> PathBuf {
    let this_build = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let path = std::env::var_os("BUNHILL_PROGRAMS").map_or_else(this_build, PathBuf::from).join(name);
    assert!(path.exists(), "{} is not built; `make test` builds the programs first", path.display());
    path
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A table of golden values under tests/fixtures.
pub fn fixture(path: &str) -> Frame {
    bunhill_formats::open_table(&repository("tests/fixtures").join(path)).unwrap().read_all().unwrap()
}

/// An empty folder, which is the working directory of its commands and is deleted when dropped.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox that starts with the files of a folder under tests/fixtures.
    pub fn with_fixtures(folder: &str) -> Self {
        let sandbox = Self::new();
        for entry in fs::read_dir(repository("tests/fixtures").join(folder)).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::copy(entry.path(), sandbox.0.path().join(entry.file_name())).unwrap();
            }
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a TSV matrix with features `g0`, `g1`, ... and samples `s0`, `s1`, ...; NaN is missing.
    pub fn write_matrix(&self, name: &str, rows: usize, samples: usize, mut value: impl FnMut(usize, usize) -> f64) {
        let mut text: String = (0..samples).fold("feature".into(), |header, sample| format!("{header}\ts{sample}"));
        for row in 0..rows {
            text += &format!("\ng{row}");
            (0..samples).for_each(|sample| text += &format!("\t{}", value(row, sample)));
        }
        self.write(name, text + "\n");
    }

    /// Writes a sheet for [`write_matrix`](Self::write_matrix), from columns of space-separated cells.
    pub fn write_sheet(&self, name: &str, columns: &[(&str, &str)]) {
        let cells: Vec<Vec<&str>> =
            columns.iter().map(|(name, cells)| [*name].into_iter().chain(cells.split(' ')).collect()).collect();
        let line = |row: usize| {
            let id = row.checked_sub(1).map_or("sample".into(), |sample| format!("s{sample}"));
            cells.iter().fold(id, |line, column| format!("{line}\t{}", column[row])) + "\n"
        };
        self.write(name, (0..cells[0].len()).map(line).collect::<String>());
    }

    /// `bunhill` with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(program("bunhill"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs a command that must succeed, and returns what it printed and then what it logged.
    pub fn run(&self, arguments: &str) -> String {
        self.exits(arguments, 0)
    }

    /// Runs a command that must exit with code 2, say each of `phrases`, and leave no new file. Returns its message.
    pub fn refuses(&self, arguments: &str, phrases: &[&str]) -> String {
        let files = || fs::read_dir(self.0.path()).unwrap().count();
        let (before, message) = (files(), self.exits(arguments, 2));
        assert!(
            phrases.iter().all(|phrase| message.contains(phrase)),
            "bunhill {arguments}\nshould say {phrases:?}:\n{message}"
        );
        assert_eq!(files(), before, "bunhill {arguments}\nleft a file behind");
        message
    }

    fn exits(&self, arguments: &str, code: i32) -> String {
        let output = self.command(arguments).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "bunhill {arguments}\n{text}");
        text
    }

    pub fn table(&self, name: &str) -> Frame {
        bunhill_formats::open_table(&self.path(name)).unwrap().read_all().unwrap()
    }

    pub fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        self.table(name).numbers(column).unwrap()
    }

    pub fn texts(&self, name: &str, column: &str) -> Vec<String> {
        self.table(name).text(column).unwrap().iter().map(|cell| cell.unwrap_or_default().to_owned()).collect()
    }

    /// All the values of a matrix.
    pub fn values(&self, name: &str) -> Block {
        let matrix = bunhill_formats::open_matrix(&self.path(name), &ReadOptions::default()).unwrap();
        matrix.gather(&Vec::from_iter(0..matrix.rows())).unwrap()
    }

    pub fn metadata(&self, name: &str) -> Metadata {
        bunhill_formats::open_table(&self.path(name)).unwrap().metadata.unwrap()
    }

    /// What the last stage of a file fitted.
    pub fn fitted(&self, name: &str) -> serde_json::Value {
        self.metadata(name).history.pop().unwrap().fitted
    }
}

/// Asserts that the same values are missing, and the rest differ by at most `tolerance` times the larger of 1 and the expected size.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let same = found == expected || found.is_nan() && expected.is_nan();
        assert!(
            same || (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "value {index} is {found}, not {expected}"
        );
    }
}
