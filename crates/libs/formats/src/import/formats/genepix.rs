//! GenePix results (ATF), one file per slide.
//!
//! A value is a spot's median foreground less its median background, which may be negative. Spots flagged
//! bad (-100) or absent (-75) are missing. Those flagged not found (-50) are faint, not wrong, and are kept.

use std::path::{Path, PathBuf};

use bunhill_tables::{Block, BlockStore, Error, Frame, Kind, Matrix, Metadata, Result, Scale};

use crate::delimited::{Delimited, Plan};
use crate::import::format::{Format, Reader};
use crate::import::names::position;
use crate::import::options::ReadOptions;
use crate::import::source::{Loaded, Source};
use crate::text::Notation;

pub(super) const SLIDES: Format = Format {
    name: "GenePix",
    reader: Reader::Preamble {
        recognizes,
        read: |file, options| read(Some(file), &[], options),
        sheet: |file| read(Some(file), &[], &ReadOptions::default())?.sheet().map(Some),
        several: Some((".gpr", |paths, options| read(None, paths, options))),
    },
};

const WORST_KEPT_FLAG: f64 = -50.0;

struct Slide {
    path: PathBuf,
    /// `feature`, `print_tip`, and where the file has them `name`, `spot_row` and `spot_column`.
    spots: Frame,
    /// Each wavelength, with its values.
    channels: Vec<(String, Vec<f64>)>,
}

/// The version that follows `ATF` need not be parted from it as the other cells are.
fn recognizes(first_cell: &str) -> bool {
    let is_version = |rest: &str| rest.starts_with([',', ';', ' ', '\t']) && rest[1..].trim().parse::<f64>().is_ok();
    first_cell.strip_prefix("ATF").is_some_and(|rest| rest.is_empty() || is_version(rest))
}

/// Reads a slide that is already open, or those at `paths`.
fn read(opened: Option<Delimited>, paths: &[PathBuf], options: &ReadOptions) -> Result<Source> {
    let files = opened.map(Ok).into_iter().chain(paths.iter().map(|path| open(path)));
    let mut slides = files.map(|file| read_slide(file?, options));
    let first = slides.next().ok_or_else(|| Error::input(Path::new("-i"), "name a file"))??;
    let (path, spots) = (first.path.clone(), first.spots.clone());
    let (mut samples, mut chips, mut wavelengths, mut values) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for slide in std::iter::once(Ok(first)).chain(slides) {
        let slide = slide?;
        if ["feature", "print_tip"].iter().any(|name| slide.spots.column(name).ok() != spots.column(name).ok()) {
            let problem = format!("its spots are not those of {}, in the same order", path.display());
            return Err(Error::input(&slide.path, problem).remedy("import each print run apart"));
        }
        let name = slide.path.file_name().unwrap_or_default().to_string_lossy();
        let chip =
            Path::new(name.trim_end_matches(".gz")).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if chips.contains(&chip) {
            return Err(Error::input(&slide.path, format!("two slides are named '{chip}'")).remedy("rename one file"));
        }
        let is_single = slide.channels.len() == 1;
        for (wavelength, channel) in slide.channels {
            samples.push(if is_single { chip.clone() } else { format!("{chip}_{wavelength}") });
            chips.push(chip.clone());
            wavelengths.push(wavelength);
            values.extend(channel);
        }
    }
    let (mut sheet, mut store) = (Frame::from_file(&path), BlockStore::default());
    sheet
        .put_text("sample", &samples)
        .put_text("chip", chips)
        .put_text("channel", wavelengths.iter().map(|wavelength| format!("F{wavelength}")));
    store.push(Block { start: 0, rows: spots.rows(), columns: samples.len(), values })?;
    let metadata = Metadata { scale: Some(Scale::Intensity), ..Metadata::new(Kind::Matrix) };
    let matrix = Matrix::from_blocks(&path, metadata, spots, samples, store)?;
    Ok(Source::of_loaded(Loaded { sheet: Some(sheet), ..matrix.into() }))
}

fn open(path: &Path) -> Result<Delimited> {
    let mut file = Delimited::open(path)?;
    if !recognizes(&file.first_cell()?) {
        return Err(
            Error::input(path, "this is not a GenePix file, as the first is").remedy("give files of one format")
        );
    }
    Ok(file)
}

fn read_slide(mut file: Delimited, options: &ReadOptions) -> Result<Slide> {
    let origin = file.origin.clone();
    if !options.sample_columns.is_empty() || options.annotation_columns.iter().any(|name| name != "print_tip") {
        return Err(origin
            .error("a GenePix slide's samples are its channels")
            .remedy("leave out the flags that choose columns"));
    }
    // The count of header records on line 2 is often wrong in files that have been edited.
    let names = loop {
        let row =
            file.next_row()?.ok_or_else(|| origin.error("this GenePix file has no header with a column 'Block'"))?;
        if position(&row.cells, "Block").is_some() {
            break row.cells;
        }
    };
    let id = options.id_column.as_deref().unwrap_or("ID");
    let required = |name: &str| {
        let message =
            || origin.error(format!("there is no column '{name}'")).remedy("export the slide from GenePix with it");
        position(&names, name).ok_or_else(message)
    };
    let mut described = vec![("feature", required(id)?), ("print_tip", required("Block")?)];
    for (ours, theirs) in [("name", "Name"), ("spot_row", "Row"), ("spot_column", "Column")] {
        described.extend(position(&names, theirs).map(|column| (ours, column)));
    }
    let wavelength = |name: &String| name.strip_prefix('F')?.strip_suffix(" Median")?.trim().parse::<u16>().ok();
    let foregrounds: Vec<(usize, u16)> =
        names.iter().enumerate().filter_map(|(at, name)| Some((at, wavelength(name)?))).collect();
    if foregrounds.is_empty() {
        return Err(origin.error("its channels are not named as GenePix names them, such as 'F635 Median'"));
    }
    let mut numbers = Vec::new();
    for &(foreground, wavelength) in &foregrounds {
        numbers.extend([foreground, required(&format!("B{wavelength} Median"))?]);
    }
    numbers.extend(position(&names, "Flags"));
    let mut texts: Vec<usize> = described.iter().map(|&(_, column)| column).collect();
    texts.sort_unstable();
    texts.dedup();
    let mut distinct = [&texts[..], &numbers[..]].concat();
    distinct.sort_unstable();
    if let Some(pair) = distinct.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(origin
            .error(format!("the column '{}' would be used twice", names[pair[0]]))
            .remedy("check the header"));
    }
    let notation = Notation { decimal: options.decimal.unwrap_or_default(), grouped: false };
    let plan = Plan { names, texts, numbers, notation, missing: options.missing.clone(), ..Plan::default() };
    let (body, mut spots) = (file.read_body(&plan)?, Frame::from_file(&origin.path));
    for (name, column) in described {
        spots.put(name, body.texts[plan.texts.partition_point(|&kept| kept < column)].clone());
    }
    let has_flags = plan.numbers.len() > 2 * foregrounds.len();
    let flags = if has_flags { body.numbers.column(plan.numbers.len() - 1)? } else { vec![0.0; spots.rows()] };
    let mut channels = Vec::new();
    for (channel, (_, wavelength)) in foregrounds.iter().enumerate() {
        let (foreground, background) = (body.numbers.column(2 * channel)?, body.numbers.column(2 * channel + 1)?);
        // GenePix Pro 4 always writes four colours, with zeros for those that were not scanned.
        if foreground.iter().chain(&background).all(|&value| value == 0.0) {
            continue;
        }
        let value =
            |spot: usize| if flags[spot] < WORST_KEPT_FLAG { f64::NAN } else { foreground[spot] - background[spot] };
        channels.push((wavelength.to_string(), (0..spots.rows()).map(value).collect()));
    }
    Ok(Slide { path: origin.path, spots, channels })
}
