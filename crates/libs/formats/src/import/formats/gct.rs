//! GCT 1.2 and 1.3: a version, the dimensions, a header, and in 1.3 rows that describe the samples.

use bunhill_tables::{Frame, Result, limits};

use crate::delimited::{Delimited, Row};
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::layout::Layout;
use crate::import::options::ReadOptions;
use crate::import::source::Source;
use crate::text;

pub(super) const GCT: Format = Format {
    name: "GCT",
    reader: Reader::Preamble {
        recognizes: |first| ["#1.2", "#1.3"].contains(&first),
        read,
        sheet: |mut file| Ok(read_head(&mut file)?.sheet),
        several: None,
    },
};

/// What stands above the values.
struct Head {
    header: Row,
    rows: usize,
    first_sample: usize,
    sheet: Option<Frame>,
}

fn read(mut file: Delimited, options: &ReadOptions) -> Result<Source> {
    let Head { header, rows, first_sample, sheet } = read_head(&mut file)?;
    let known = Known::of_samples(0, first_sample..header.extent());
    Layout { known, rows: Some(rows), sheet, ..Layout::default() }.open(file, header, options)
}

fn read_head(file: &mut Delimited) -> Result<Head> {
    let origin = file.origin.clone();
    let mut next = || file.next_filled_row()?.ok_or_else(|| origin.error("this GCT file is cut short"));
    let (version, shape, header) = (next()?, next()?, next()?);
    let sizes = shape.cells.iter().flat_map(|cell| cell.split_whitespace()).map(|size| size.parse::<u32>().ok());
    let sizes: Option<Vec<usize>> = sizes.map(|size| Some(size? as usize)).collect();
    let (rows, samples, annotations, descriptions) = match (version.cell(0), sizes.as_deref()) {
        ("#1.2", Some(&[rows, samples])) => (rows, samples, 1, 0),
        ("#1.3", Some(&[rows, samples])) => (rows, samples, 0, 0),
        ("#1.3", Some(&[rows, samples, annotations, descriptions])) if descriptions <= limits::TEXT_COLUMNS => {
            (rows, samples, annotations, descriptions)
        }
        _ => {
            return Err(origin
                .error_at(shape.line, "GCT gives the numbers of rows and samples here")
                .remedy("correct this line"));
        }
    };
    let first_sample = 1 + annotations;
    if header.extent() != first_sample + samples {
        let (expected, found) = (first_sample + samples, header.extent());
        let problem = format!("the line above implies {expected} columns, and the header has {found}");
        return Err(origin.error_at(header.line, problem).remedy("correct one of them"));
    }
    let mut sheet = Frame::from_file(&origin.path);
    sheet.put_text("sample", &header.cells[first_sample..][..samples]);
    for _ in 0..descriptions {
        let row = next()?;
        if row.cells.len() <= first_sample {
            return Err(origin
                .error_at(row.line, "a row that describes the samples has no values")
                .remedy("correct line 2"));
        }
        let name =
            if sheet.has(row.cell(0)) { format!("{}_{}", row.cell(0), row.line) } else { row.cell(0).to_owned() };
        // The Connectivity Map writes -666 for a missing description.
        let cell =
            |sample| Some(row.cell(first_sample + sample)).filter(|cell| !text::is_missing(cell) && *cell != "-666");
        sheet.put_optional_text(&name, (0..samples).map(cell));
    }
    Ok(Head { header, rows, first_sample, sheet: (descriptions > 0).then_some(sheet) })
}
