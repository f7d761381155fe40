//! The tables under Results. The page has room for only so much, so calls go in first, and then the strongest rows.

mod cells;
mod features;
mod held;
mod layouts;
mod source;

use bunhill_stage::Result;
use bunhill_tables::limits::fair_share;
use features::Features;
use held::{Held, Quota};
use rayon::prelude::*;
use source::Source;

use crate::inputs::{Inputs, Study};
use crate::packing::Packed;
use crate::plot::targets::MOST_TARGETS;
use crate::section::{Figure, Section};

/// The most rows of one table that are not calls. Searching this many still feels instant.
const MOST_UNCALLED: usize = MOST_TARGETS;
/// Few rows take fewer bytes than this, so it bounds the first try at filling the page.
const BYTES_PER_ROW: usize = 24;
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
    let uncalled = |source: &Source<'_>| (source.total - source.calls).min(MOST_UNCALLED);
    let calls: usize = all().map(|source| source.calls).sum();
    let rows = calls + all().map(uncalled).sum::<usize>();
    let has_values = study.analyses.iter().any(|inputs| features::samples(inputs) > 0);
    let room_for_rows = room - if has_values { (SHARE_FOR_VALUES * room as f64) as usize } else { 0 };
    let (mut parts, features) = fit(room_for_rows, rows.min(room / BYTES_PER_ROW), |most| {
        let share_of_calls = fair_share(all().map(|source| source.calls), most);
        let share = fair_share(all().map(uncalled), most.saturating_sub(calls));
        let held = |source: &Source<'_>| Quota {
            calls: source.calls.min(share_of_calls),
            others: uncalled(source).min(share),
        };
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

/// One analysis's tables, each with as many rows as `held` says, and its features.
fn analysis(
    inputs: &Inputs,
    sources: &[Source<'_>],
    figures: &[&Figure],
    held: &(dyn Fn(&Source<'_>) -> Quota + Sync),
) -> Result<(Vec<Packed>, Features)> {
    let chosen = sources.par_iter().map(|source| Held::new(source, figures, held(source)));
    let chosen: Vec<Held<'_>> = chosen.collect::<Result<_>>()?;
    let (features, places) = Features::of(&chosen)?;
    let tables = || chosen.par_iter().zip(&places).map(|(held, places)| held.pack(inputs, places.as_deref())).collect();
    let (tables, shared): (Result<Vec<Packed>>, _) = rayon::join(tables, || features.pack(inputs));
    Ok((tables?.into_iter().chain(shared).collect(), features))
}
