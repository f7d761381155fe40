//! Bytes as UTF-8, in whichever encoding `chardetng` finds them.

use std::io::{self, Cursor, Read};

use chardetng::EncodingDetector;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much the detector is shown. It is slow, and a few words suffice.
const SHOWN_BYTES: u64 = 1 << 14;
/// A domain whose texts are in Windows-1252, which settles such lone signs as `µ` and `°` as Excel means them.
const WESTERN_DOMAIN: &[u8] = b"uk";

/// ASCII reads alike in every encoding, so the detector is asked only at the first byte that is not ASCII.
pub(super) struct Decoded {
    source: Box<dyn Read + Send>,
    is_settled: bool,
}

impl Decoded {
    pub(super) fn new(source: impl Read + Send + 'static) -> Self {
        Self { source: Box::new(source), is_settled: false }
    }
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        if self.is_settled || buffer[..count].is_ascii() {
            return Ok(count);
        }
        let ascii = encoding_rs::Encoding::ascii_valid_up_to(&buffer[..count]);
        let (mut rest, mut detector) = (buffer[ascii..count].to_vec(), EncodingDetector::new());
        self.source.by_ref().take(SHOWN_BYTES).read_to_end(&mut rest)?;
        detector.feed(&buffer[..ascii], false);
        detector.feed(&rest[..rest.len().min(SHOWN_BYTES as usize)], rest.len() < SHOWN_BYTES as usize);
        let encoding = Some(detector.guess(Some(WESTERN_DOMAIN), true)).filter(|&found| found != encoding_rs::UTF_8);
        let bytes = Cursor::new(rest).chain(std::mem::replace(&mut self.source, Box::new(io::empty())));
        let mut decoder = DecodeReaderBytesBuilder::new();
        self.source =
            Box::new(decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes));
        self.is_settled = true;
        if ascii == 0 { self.source.read(buffer) } else { Ok(ascii) }
    }
}
