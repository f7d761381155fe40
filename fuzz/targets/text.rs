//! Any bytes as a file, given to every reader of text.
#![no_main]

use std::sync::LazyLock;

use bunhill_formats::genetics::genotypes::{Calls, GenotypeFile, GenotypeOptions};
use bunhill_formats::sets::Collection;
use bunhill_formats::{ReadOptions, genetics::cross::Cross, import, sequences};
use bunhill_formats::{features, import::Source};
use bunhill_tables::Frame;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| {
    // On one thread, an input's coverage is the same each time.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool exists yet");
    NamedTempFile::new().expect("TMPDIR can be written")
});

/// A second sample's file, which holds the same bytes or their end.
static TWIN: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("TMPDIR can be written"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Parquet and workbooks are parsed by libraries, whose panics Bunhill catches and the fuzzer would not.
    if bytes.starts_with(b"PAR1") || bytes.starts_with(b"PK") || bytes.starts_with(b"\xd0\xcf") {
        return;
    }
    let path = FILE.path();
    std::fs::write(path, bytes).expect("TMPDIR can be written");
    if let Ok(matrix) = bunhill_formats::open_matrix(path, &ReadOptions::default()) {
        let last = matrix.column(matrix.samples().len() - 1).expect("an open matrix can be read");
        assert_eq!(last.len(), matrix.ids().len());
    }
    // As a long table, turned, as one of two samples' files, and as annotation.
    let long =
        ReadOptions { sample_column: Some("run".into()), value_column: Some("value".into()), ..ReadOptions::default() };
    for options in [long, ReadOptions { transpose: true, ..ReadOptions::default() }] {
        let _ = bunhill_formats::open_matrix(path, &options);
    }
    std::fs::write(TWIN.path(), &bytes[bytes.len() % 7 * bytes.len() / 64..]).expect("TMPDIR can be written");
    let _ = Source::open(&[path.into(), TWIN.path().into()], &ReadOptions::default()).and_then(Source::into_matrix);
    let _ = features::annotate(Frame::default().put_text("feature", ["g1", "ENST1.2"]), path);
    if let Ok(sheet) = import::read_sheet(path) {
        assert_eq!(sheet.names()[0], "sample");
    }
    let _ = (import::read_ids(path), bunhill_formats::open_table(path).and_then(|table| table.read_all()));
    let options = GenotypeOptions { dosages: bytes.len() % 2 == 0, ..GenotypeOptions::default() };
    let _ = (
        sequences::read(path),
        Cross::open(path, &["A", "H", "B"].map(String::from), &[]),
        GenotypeFile::open(path).and_then(|file| file.read::<Calls>(&options)),
        Collection::read(path),
    );
});
