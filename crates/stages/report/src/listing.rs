//! The tables under Results. The page has room for only so much, so calls go in first, and then the strongest rows.

mod cells;
mod features;
mod layouts;
mod source;

use std::collections::HashMap;

use bunhill_stage::Result;
use bunhill_tables::limits::fair_share;
use features::Features;
use rayon::prelude::*;
use serde_json::json;
use source::Source;

use crate::inputs::{Inputs, Study};
use crate::packing::Packed;
use crate::plot::targets::{MOST_TARGETS, RowDot};
use crate::section::{Figure, Section};

/// The rows that the page holds at most, unless more are called. Searching this many still feels instant.
const MOST_ROWS: usize = MOST_TARGETS;
const MOST_CALLS: usize = 400_000;
/// Each table has these, however many tables there are.
const FEWEST_ROWS: usize = 20;
/// The most values of features in samples, at under two bytes each.
const MOST_VALUES: usize = 1_500_000;
/// Where the rows could fill the page, this share of it is kept for the values.
const SHARE_FOR_VALUES: f64 = 0.15;

/// The packed tables, then each analysis's features, then their values. All must fit in `room` bytes.
/// `sections` has those of each analysis.
pub(crate) fn parts(study: &Study, sections: &[Vec<Section>], room: usize) -> Result<Vec<Packed>> {
    let mut sources = Vec::new();
    for (inputs, sections) in study.analyses.iter().zip(sections) {
        let figures: Vec<&Figure> = sections.iter().flat_map(Section::figures).collect();
        sources.push((inputs, Source::all(inputs, sections)?, figures));
    }
    let all = || sources.iter().flat_map(|(_, sources, _)| sources);
    if all().next().is_none() {
        return Ok(Vec::new());
    }
    let (rows, calls) =
        (all().map(|source| source.total).sum::<usize>(), all().map(|source| source.calls).sum::<usize>());
    let has_values = study.analyses.iter().any(|inputs| features::samples(inputs) > 0);
    let room_for_rows = room - if has_values { (SHARE_FOR_VALUES * room as f64) as usize } else { 0 };
    let (mut parts, features) = fit(room_for_rows, rows.min(MOST_ROWS).max(calls.min(MOST_CALLS)), |most| {
        let share_of_calls = fair_share(all().map(|source| source.calls), most);
        let share = fair_share(all().map(|source| source.total - source.calls), most.saturating_sub(calls));
        let held = |source: &Source<'_>| source.calls.min(share_of_calls).saturating_add(share).max(FEWEST_ROWS);
        let analyses = sources.par_iter().map(|(inputs, sources, figures)| analysis(inputs, sources, figures, &held));
        let (parts, features): (Vec<Vec<Packed>>, Vec<Features>) = analyses.collect::<Result<_>>()?;
        Ok((parts.into_iter().flatten().collect(), features))
    })?;
    let room = room.saturating_sub(size(&parts));
    let wanted = |(features, inputs): (&Features, &Inputs)| features.len() * features::samples(inputs);
    let most = features.iter().zip(&study.analyses).map(wanted).sum::<usize>().min(MOST_VALUES);
    let (values, ()) = fit(room, most, |most| {
        let share = fair_share(features.iter().zip(&study.analyses).map(wanted), most);
        let values = features.par_iter().zip(&study.analyses).map(|(features, inputs)| features.values(inputs, share));
        Ok((values.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(), ()))
    })?;
    parts.extend(values);
    Ok(parts)
}

/// Packs as many of `most` items as take no more than `room` bytes, or else as few as will ever be packed.
fn fit<T>(room: usize, mut most: usize, pack: impl Fn(usize) -> Result<(Vec<Packed>, T)>) -> Result<(Vec<Packed>, T)> {
    /// Part of the size does not shrink with the items, so each try aims a little low.
    const MARGIN: f64 = 0.93;
    const TRIES: usize = 5;
    let mut packed = pack(most)?;
    for _ in 1..TRIES {
        if size(&packed.0) <= room {
            break;
        }
        most = (MARGIN * most as f64 * room as f64 / size(&packed.0) as f64) as usize;
        packed = pack(most)?;
    }
    Ok(packed)
}

fn size(parts: &[Packed]) -> usize {
    parts.iter().map(Packed::len).sum()
}

/// One analysis's tables, each with as many of its strongest rows as `held` says, and its features.
fn analysis(
    inputs: &Inputs,
    sources: &[Source<'_>],
    figures: &[&Figure],
    held: &(dyn Fn(&Source<'_>) -> usize + Sync),
) -> Result<(Vec<Packed>, Features)> {
    let chosen = sources.par_iter().map(|source| Held::new(source, figures, held(source)));
    let chosen: Vec<Held<'_>> = chosen.collect::<Result<_>>()?;
    let (features, places) = Features::of(&chosen)?;
    let tables = || chosen.par_iter().zip(&places).map(|(held, places)| held.pack(inputs, places.as_deref())).collect();
    let (tables, shared): (Result<Vec<Packed>>, _) = rayon::join(tables, || features.pack(inputs));
    Ok((tables?.into_iter().chain(shared).collect(), features))
}

/// The rows of a table that go into the page.
struct Held<'a> {
    source: &'a Source<'a>,
    /// The strongest rows in order, then those that a figure needs in order to name its dots.
    rows: Vec<usize>,
    strongest: usize,
    figures: Vec<&'a Figure>,
}

impl<'a> Held<'a> {
    fn new(source: &'a Source<'a>, figures: &[&'a Figure], most: usize) -> Result<Self> {
        let mut rows = source.strongest(most)?;
        let strongest = rows.len();
        let figures: Vec<&Figure> = figures.iter().copied().filter(|figure| source.is_shown_by(figure)).collect();
        if strongest < source.total {
            let mut is_held: std::collections::HashSet<usize> = rows.iter().copied().collect();
            let dots = figures.iter().flat_map(|figure| &figure.drawing.targets.rows).filter(|dot| dot.is_in_front);
            rows.extend(dots.map(|dot| dot.row as usize).filter(|&row| source.has_row(row) && is_held.insert(row)));
        }
        Ok(Self { source, rows, strongest, figures })
    }

    /// `features` has each row's place among the analysis's features, if it is a comparison's.
    fn pack(&self, inputs: &Inputs, features: Option<&[usize]>) -> Result<Packed> {
        let (columns, figures) = rayon::join(|| self.source.columns(&self.rows), || self.dots());
        let mut fields = self.source.description();
        fields["part"] = json!("table");
        fields["stratum"] = json!(inputs.stratum);
        fields["held"] = json!(self.rows.len());
        fields["strongest"] = json!(self.strongest);
        let features = ("features", serde_json::to_string(&features).unwrap_or_default());
        Ok(Packed::object(&fields, [("columns", columns?), ("figures", figures), features]))
    }

    /// For each figure, as JSON: its dots' places among the rows, as steps from one to the next, and their pixels.
    fn dots(&self) -> String {
        #[derive(serde::Serialize)]
        struct Dots<'a> {
            file: &'a str,
            reach: f64,
            steps: Vec<u32>,
            x: Vec<u16>,
            y: Vec<u16>,
        }
        let places: HashMap<u32, u32> = self.rows.iter().map(|&row| row as u32).zip(0..).collect();
        let of = |figure: &&'a Figure| {
            let targets = &figure.drawing.targets;
            let place = |dot: &RowDot| Some((*places.get(&dot.row)?, dot.pixel));
            let mut dots: Vec<_> = targets.rows.iter().filter_map(place).collect();
            dots.sort_unstable();
            let earlier = [0].into_iter().chain(dots.iter().map(|&(place, _)| place));
            let steps = dots.iter().zip(earlier).map(|(&(place, _), earlier)| place - earlier).collect();
            let (x, y) = dots.into_iter().map(|(_, pixel)| pixel).unzip();
            Dots { file: &figure.file, reach: targets.reach, steps, x, y }
        };
        serde_json::to_string(&self.figures.par_iter().map(of).collect::<Vec<_>>()).unwrap_or_default()
    }
}
