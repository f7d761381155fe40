//! GTF: nine tabbed columns, of which the last holds attributes as `gene_id "G"; transcript_id "T";`.

use std::collections::HashSet;
use std::io::{BufRead, Read};
use std::path::Path;

use arrow_array::builder::StringBuilder;
use bunhill_tables::{Array, Error, Frame, Result, limits};
use memchr::memmem::Finder;

use crate::text;

/// The attributes that are kept, in Ensembl's, GENCODE's and NCBI's spellings.
const OF_GENES: [&str; 5] = ["gene_id", "gene_name", "gene", "gene_biotype", "gene_type"];
const OF_TRANSCRIPTS: [&str; 4] = ["transcript_id", "transcript_name", "transcript_biotype", "transcript_type"];

/// A line's chromosome and attributes, if it has the columns of GTF.
fn record(line: &str) -> Option<(&str, &str)> {
    let mut cells = line.splitn(9, '\t');
    let (chromosome, start, attributes) = (cells.next()?, cells.nth(2)?, cells.nth(4)?);
    start.parse::<u64>().ok().map(|_| (chromosome, attributes))
}

/// Whether the first line that is no comment is a GTF record.
pub(super) fn is_gtf(path: &Path) -> Result<bool> {
    let Ok(file) = text::open(path) else { return Ok(false) };
    let mut lines = file.take(limits::LINE_BYTES as u64).lines().map_while(std::io::Result::ok);
    let first = lines.find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    Ok(first.as_deref().and_then(record).is_some_and(|(_, attributes)| attributes.contains([';', '"', '='])))
}

/// A table of the genes, and one of the transcripts.
pub(super) fn read(path: &Path) -> Result<Vec<Frame>> {
    let mut tables = [Described::new(&OF_GENES), Described::new(&[&OF_TRANSCRIPTS[..], &OF_GENES].concat())];
    let (mut file, mut line) = (text::open(path)?, String::new());
    for number in 1.. {
        line.clear();
        let read = file.by_ref().take(limits::LINE_BYTES as u64).read_line(&mut line);
        if read.map_err(|error| Error::input(path, format!("cannot be read: {error}")))? == 0 {
            break;
        }
        if line.starts_with('#') || line.trim().is_empty() {
            continue;
        }
        let (chromosome, attributes) = record(&line).ok_or_else(|| {
            Error::input_at(path, number, "it lacks the nine columns of GTF").remedy("fetch the file again")
        })?;
        tables.iter_mut().for_each(|table| table.add(chromosome, attributes));
    }
    if tables[0].seen.is_empty() {
        return Err(Error::input(path, "its records have no gene_id, as in GFF3")
            .remedy("give the annotation as GTF; `gffread -T` converts it"));
    }
    Ok(tables.map(Described::into_frame).into())
}

/// The first record of each gene, or of each transcript.
struct Described {
    /// Each attribute's name, its search and its values. The first is the id.
    columns: Vec<(&'static str, Finder<'static>, StringBuilder)>,
    chromosomes: StringBuilder,
    seen: HashSet<String>,
}

impl Described {
    fn new(attributes: &[&'static str]) -> Self {
        let columns = attributes.iter().map(|&name| (name, Finder::new(name), StringBuilder::new())).collect();
        Self { columns, chromosomes: StringBuilder::new(), seen: HashSet::new() }
    }

    fn add(&mut self, chromosome: &str, attributes: &str) {
        let Some(id) = attribute(attributes, &self.columns[0].1).filter(|id| !self.seen.contains(*id)) else { return };
        self.seen.insert(id.to_owned());
        self.chromosomes.append_value(chromosome);
        for (_, name, values) in &mut self.columns {
            values.append_option(attribute(attributes, name));
        }
    }

    fn into_frame(mut self) -> Frame {
        let mut frame = Frame::default();
        for (name, _, mut values) in self.columns {
            let values = values.finish();
            if values.null_count() < values.len() {
                frame.put_optional_text(name, &values);
            }
        }
        frame.put_optional_text("chromosome", &self.chromosomes.finish());
        frame
    }
}

fn attribute<'a>(attributes: &'a str, name: &Finder) -> Option<&'a str> {
    let value_at = |start: usize| {
        let before = attributes[..start].trim_end();
        let rest = attributes[start + name.needle().len()..].strip_prefix(' ')?.trim_start();
        let value = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(';').next().map(str::trim),
        };
        value.filter(|value| !value.is_empty() && (before.is_empty() || before.ends_with(';')))
    };
    name.find_iter(attributes.as_bytes()).find_map(value_at)
}
