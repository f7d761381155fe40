//! The rows of a table that go into the page, and their places in the figures.

use std::collections::{HashMap, HashSet};

use bunhill_stage::Result;
use rayon::prelude::*;
use serde_json::json;

use super::source::Source;
use crate::inputs::Inputs;
use crate::packing::Packed;
use crate::plot::targets::RowDot;
use crate::section::Figure;

/// Of a table's rows that are not calls, at most this share is held only to name the dots of its figures.
const SHARE_FOR_DOTS: f64 = 0.8;
/// Each table has these, however many tables there are.
const FEWEST_ROWS: usize = 20;

/// How many of a table's rows the page has room for.
pub(super) struct Quota {
    pub(super) calls: usize,
    pub(super) others: usize,
}

pub(super) struct Held<'a> {
    pub(super) source: &'a Source<'a>,
    /// The strongest rows in order, then those that a figure needs in order to name its dots.
    pub(super) rows: Vec<usize>,
    strongest: usize,
    figures: Vec<&'a Figure>,
}

impl<'a> Held<'a> {
    pub(super) fn new(source: &'a Source<'a>, figures: &[&'a Figure], Quota { calls, others }: Quota) -> Result<Self> {
        let mut rows = source.strongest((calls + others).max(FEWEST_ROWS))?;
        let figures: Vec<&Figure> = figures.iter().copied().filter(|figure| source.is_shown_by(figure)).collect();
        let mut drawn = Vec::new();
        if rows.len() < source.total {
            let mut is_held: HashSet<usize> = rows[..calls].iter().copied().collect();
            let dots = figures.iter().flat_map(|figure| &figure.drawing.targets.rows).filter(|dot| dot.is_in_front);
            let wanted = dots.map(|dot| dot.row as usize).filter(|&row| source.has_row(row) && is_held.insert(row));
            drawn.extend(wanted.take((SHARE_FOR_DOTS * others as f64) as usize));
            rows.truncate(rows.len() - drawn.len());
            let is_strong: HashSet<&usize> = rows[calls..].iter().collect();
            drawn.retain(|row| !is_strong.contains(row));
        }
        let strongest = rows.len();
        rows.extend(drawn);
        Ok(Self { source, rows, strongest, figures })
    }

    /// `features` has each row's place among the analysis's features, if it is a comparison's.
    pub(super) fn pack(&self, inputs: &Inputs, features: Option<&[usize]>) -> Result<Packed> {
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
