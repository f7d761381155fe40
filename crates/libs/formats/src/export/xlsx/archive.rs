//! A zip archive whose members are compressed on every thread.
//!
//! Deflate streams that end in a sync flush can be joined end to end, and their checksums combined. The zip
//! library compresses a member on one thread, which would take most of an export's time. The layout is that of
//! PKWARE's APPNOTE, section 4.3, without Zip64.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

/// A last block that is empty, with fixed codes.
const END_OF_STREAM: [u8; 2] = [3, 0];
/// The first day that the format can name, so that the same table gives the same bytes.
const DATE: u16 = 0x21;
const VERSION: u16 = 20;
const DEFLATED: u16 = 8;

/// A compressed stretch of a member.
pub(super) struct Packed {
    bytes: Vec<u8>,
    checksum: Crc,
    length: u64,
}

impl Packed {
    pub(super) fn new(text: &[u8]) -> io::Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::with_capacity(text.len() / 2), Compression::fast());
        encoder.write_all(text)?;
        encoder.flush()?;
        let mut checksum = Crc::new();
        checksum.update(text);
        Ok(Self { bytes: std::mem::take(encoder.get_mut()), checksum, length: text.len() as u64 })
    }
}

struct Member {
    name: String,
    start: u64,
    checksum: Crc,
    packed_length: u64,
    length: u64,
}

impl Member {
    /// The fields that its own header shares with its entry in the directory.
    fn description(&self) -> io::Result<Vec<u8>> {
        let mut bytes = [VERSION, 0, DEFLATED, 0, DATE].map(u16::to_le_bytes).concat();
        bytes.extend(
            [self.checksum.sum(), small(self.packed_length)?, small(self.length)?].map(u32::to_le_bytes).concat(),
        );
        bytes.extend([self.name.len() as u16, 0].map(u16::to_le_bytes).concat());
        Ok(bytes)
    }

    fn header(&self) -> io::Result<Vec<u8>> {
        Ok([&b"PK\x03\x04"[..], &self.description()?[..], self.name.as_bytes()].concat())
    }

    fn directory_entry(&self) -> io::Result<Vec<u8>> {
        let (made_by, no_attributes, start) = (VERSION.to_le_bytes(), [0; 10], small(self.start)?.to_le_bytes());
        Ok([&b"PK\x01\x02"[..], &made_by, &self.description()?, &no_attributes, &start, self.name.as_bytes()].concat())
    }
}

fn small(size: u64) -> io::Result<u32> {
    u32::try_from(size).map_err(|_| io::Error::other("a workbook cannot pass 4 GB; export the table as .tsv"))
}

pub(super) struct Archive {
    file: File,
    length: u64,
    members: Vec<Member>,
}

impl Archive {
    pub(super) fn new(file: File) -> Self {
        Self { file, length: 0, members: Vec::new() }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Ends the open member, and opens another with this text.
    pub(super) fn start(&mut self, name: &str, text: &str) -> io::Result<()> {
        self.end_member()?;
        let member =
            Member { name: name.into(), start: self.length, checksum: Crc::new(), packed_length: 0, length: 0 };
        self.write(&member.header()?)?;
        self.members.push(member);
        self.append(&Packed::new(text.as_bytes())?)
    }

    /// Adds to the open member.
    pub(super) fn append(&mut self, packed: &Packed) -> io::Result<()> {
        let member = self.members.last_mut().expect("a member is open");
        member.checksum.combine(&packed.checksum);
        member.packed_length += packed.bytes.len() as u64;
        member.length += packed.length;
        small(member.length)?;
        self.write(&packed.bytes)
    }

    fn end_member(&mut self) -> io::Result<()> {
        let Some(member) = self.members.last_mut() else { return Ok(()) };
        member.packed_length += END_OF_STREAM.len() as u64;
        self.file.write_all_at(&member.header()?, member.start)?;
        self.write(&END_OF_STREAM)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.end_member()?;
        let mut bytes = self.members.iter().map(Member::directory_entry).collect::<io::Result<Vec<_>>>()?.concat();
        let count = self.members.len() as u16;
        let extent = [small(bytes.len() as u64)?, small(self.length)?];
        bytes.extend(b"PK\x05\x06");
        bytes.extend([0, 0, count, count].map(u16::to_le_bytes).concat());
        bytes.extend(extent.map(u32::to_le_bytes).concat());
        bytes.extend([0, 0]);
        self.write(&bytes)
    }
}
