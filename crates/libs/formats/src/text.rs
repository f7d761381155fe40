//! Text files.

mod encoding;
mod signatures;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::path::Path;

pub(crate) use bunhill_tables::text::{
    Decimal, Notation, excerpt, is_formula, is_missing, number, resembles_number, simplified,
};
use bunhill_tables::{Error, Result, limits};
use encoding::Decoded;
use flate2::bufread::MultiGzDecoder;

/// Opens a text file, gzipped or not, as UTF-8. A file of another kind is refused by its name.
pub fn open(path: &Path) -> Result<impl BufRead + Send + use<>> {
    let unreadable = |error| Error::input(path, format!("cannot be read: {error}"));
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?.take(u64::MAX));
    let gzipped = file.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
    let mut bytes: Box<dyn Read + Send> =
        if gzipped { Box::new(Gunzip { decoder: MultiGzDecoder::new(file), unpacked: 0 }) } else { Box::new(file) };
    let mut start = Vec::new();
    bytes.by_ref().take(signatures::START_BYTES).read_to_end(&mut start).map_err(unreadable)?;
    signatures::require_text(path, &start)?;
    Ok(BufReader::with_capacity(1 << 16, Decoded::new(io::Cursor::new(start).chain(bytes))))
}

/// The values of those spellings of missing that are numbers, so that `-999` also matches `-999.0`.
pub(crate) fn missing_codes(words: &[String], notation: Notation) -> Vec<f64> {
    let value = |word: &String| number(word).or_else(|| notation.parse(word));
    words.iter().filter_map(value).filter(|value| !value.is_nan()).collect()
}

/// Unpacks gzip within [`limits::unpacked`]. `Take` counts the compressed bytes, as a pipe has no length.
struct Gunzip {
    decoder: MultiGzDecoder<BufReader<Take<File>>>,
    unpacked: u64,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(format!("its gzip data are cut short or damaged ({error})"));
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.unpacked += count as u64;
        if self.unpacked > limits::unpacked(u64::MAX - self.decoder.get_ref().get_ref().limit()) {
            return Err(io::Error::other("it unpacks to over 500 times its size, the limit; gunzip it if it is right"));
        }
        Ok(count)
    }
}

/// The whole of a small text file.
pub fn read(path: &Path) -> Result<String> {
    const LIMIT: u64 = 64 << 20;
    let text = io::read_to_string(open(path)?.take(LIMIT + 1));
    let text =
        text.map_err(|error| Error::input(path, format!("cannot be read: {error}")).remedy("save it as UTF-8"))?;
    if text.len() as u64 > LIMIT {
        return Err(
            Error::input(path, "it is over 64 MB, the limit for this kind of file").remedy("is it the right one?")
        );
    }
    Ok(text)
}
