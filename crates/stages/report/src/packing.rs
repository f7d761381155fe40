//! Data for the page's script, as gzip in base 64. No text of a user's can then end the element that holds it.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde_json::Value;

/// The bytes that one thread compresses at a time.
const PIECE: usize = 1 << 18;
/// The fastest level that fits its codes to the text, which is where columns of digits gain the most.
const LEVEL: u32 = 2;

/// Text in pieces, each compressed alone, with spaces between them.
#[derive(Debug)]
pub(crate) struct Packed(String);

impl Packed {
    pub(crate) fn text(text: &str) -> Self {
        let pack = |piece: &[u8]| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(LEVEL));
            let bytes = encoder.write_all(piece).and_then(|()| encoder.finish());
            STANDARD.encode(bytes.expect("writing to memory cannot fail"))
        };
        Self(text.as_bytes().par_chunks(PIECE).map(pack).collect::<Vec<_>>().join(" "))
    }

    /// A JSON object of some `fields`, and of larger members that are JSON already.
    pub(crate) fn object<const N: usize>(fields: &Value, members: [(&str, String); N]) -> Self {
        let mut json = fields.to_string();
        json.pop();
        for (name, value) in &members {
            json.extend([",\"", name, "\":", value]);
        }
        Self::text(&(json + "}"))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}
