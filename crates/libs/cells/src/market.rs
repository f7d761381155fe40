//! Matrix Market's coordinate format, with a row for each feature and a column for each cell.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Result, limits, text};
use flate2::bufread::MultiGzDecoder;

use crate::values::Window;

pub(crate) const BANNER: &str = "%%MatrixMarket";
/// The text that one thread parses at a time.
const PART_BYTES: u64 = 1 << 19;
/// The longest line of a header, whose comments hold Cell Ranger's settings, or of an entry.
const LINE_BYTES: u64 = 1 << 16;
/// The digits of the largest row or column number, which has 32 bits.
const INDEX_DIGITS: usize = 10;

pub(crate) struct Market {
    path: PathBuf,
    pub(crate) features: usize,
    pub(crate) cells: usize,
    entries: usize,
}

/// Whole lines, and the number of the first.
pub(crate) struct Part {
    line: usize,
    text: Vec<u8>,
}

pub(crate) fn unreadable(path: &Path, error: impl Display) -> Error {
    Error::input(path, format!("cannot be read: {error}"))
}

/// Opens a file, gzipped or not.
pub(crate) fn open_text(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    let mut file = BufReader::new(File::open(path).map_err(|error| unreadable(path, error))?);
    if !file.fill_buf().map_err(|error| unreadable(path, error))?.starts_with(&[0x1f, 0x8b]) {
        return Ok(Box::new(file));
    }
    let packed = file.get_ref().metadata().map_err(|error| unreadable(path, error))?.len();
    Ok(Box::new(BufReader::new(MultiGzDecoder::new(file).take(limits::unpacked(packed)))))
}

impl Market {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self::read_header(path, &mut *open_text(path)?)?.0)
    }

    /// Also gives the number of the line that follows.
    fn read_header(path: &Path, file: &mut dyn BufRead) -> Result<(Self, usize)> {
        for number in 1.. {
            let mut line = String::new();
            let length = file.take(LINE_BYTES).read_line(&mut line).map_err(|error| unreadable(path, error))?;
            let words: Vec<String> = line.split_whitespace().map(str::to_lowercase).collect();
            let has = |wanted: &str| words.iter().any(|word| word == wanted);
            if number == 1 && !(has("coordinate") && has("general") && (has("integer") || has("real"))) {
                return Err(Error::input(path, "this is not a general sparse matrix of numbers")
                    .remedy(format!("its first line should be '{BANNER} matrix coordinate integer general'")));
            }
            if line.starts_with('%') || words.is_empty() && length > 0 {
                continue;
            }
            let sizes: Option<Vec<usize>> = words.iter().map(|word| word.parse().ok()).collect();
            if let Some(&[features, cells, entries]) = sizes.as_deref() {
                return Ok((Self { path: path.to_owned(), features, cells, entries }, number + 1));
            }
            break;
        }
        Err(Error::input(path, "its header lacks the numbers of rows, columns and entries").remedy("save it again"))
    }

    /// The lines below the header. The last item is an error if they are not as many as the header says.
    pub(crate) fn parts(&self) -> Result<impl Iterator<Item = Result<Part>> + Send> {
        let mut file = open_text(&self.path)?;
        let (mut line, mut entries) = (Self::read_header(&self.path, &mut *file)?.1, 0);
        let mut next = move || {
            let mut text = Vec::with_capacity((PART_BYTES + LINE_BYTES) as usize);
            let read = file.by_ref().take(PART_BYTES).read_to_end(&mut text);
            let read = read.and_then(|_| file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut text));
            read.map_err(|error| unreadable(&self.path, error))?;
            if text.is_empty() && entries != self.entries {
                let problem = format!("its header promises {} entries, and it has {entries}", self.entries);
                return Err(Error::input(&self.path, problem).remedy("download or save it again"));
            }
            let filled = text.trim_ascii_end();
            entries += memchr::memchr_iter(b'\n', filled).count() + usize::from(!filled.is_empty());
            let first = line;
            line += memchr::memchr_iter(b'\n', &text).count();
            Ok((!text.is_empty()).then_some(Part { line: first, text }))
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }

    pub(crate) fn parse(&self, part: &Part) -> Result<Window> {
        let mut window = Window::default();
        let filled = part.text.trim_ascii_end();
        let ends = memchr::memchr_iter(b'\n', filled).chain((!filled.is_empty()).then_some(filled.len()));
        let mut start = 0;
        for (end, number) in ends.zip(part.line..) {
            let line = &filled[start..end];
            let (feature, cell, value) = self.entry(line).ok_or_else(|| self.bad_entry(line, number))?;
            window.minors.push(feature as i32);
            window.values.push(value);
            match window.runs.last_mut() {
                Some((last, end)) if *last == cell => *end += 1,
                _ => window.runs.push((cell, window.values.len())),
            }
            start = end + 1;
        }
        Ok(window)
    }

    fn entry(&self, line: &[u8]) -> Option<(usize, usize, f64)> {
        let index = |word: &[u8], count: usize| {
            let digit = |sum: usize, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + usize::from(byte - b'0'));
            let number = (word.len() <= INDEX_DIGITS).then(|| word.iter().try_fold(0, digit))??;
            (1..=count).contains(&number).then(|| number - 1)
        };
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let feature = index(words.next()?, self.features)?;
        let cell = index(words.next()?, self.cells)?;
        let value = fast_float2::parse(words.next()?).ok()?;
        words.next().is_none().then_some((feature, cell, value))
    }

    fn bad_entry(&self, line: &[u8], number: usize) -> Error {
        let shown = text::excerpt(String::from_utf8_lossy(line).trim());
        let problem =
            format!("'{shown}' is not a row up to {}, a column up to {} and a value", self.features, self.cells);
        bunhill_contracts::Refusal::new(problem).at_line(&self.path, number).remedy("download or save it again").into()
    }
}
