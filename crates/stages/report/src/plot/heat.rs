//! Heat maps. Where cells would be thinner than a few pixels, neighbours are averaged.

use std::fmt::Write;
use std::iter::empty;

use bunhill_design::Factor;
use bunhill_tables::Kind;

use super::axis::Ruler;
use super::canvas::{Canvas, Key};
use super::targets::Targets;
use super::text::shorten;
use super::{Axis, Drawing, Ink};
use crate::words::number;

const LEVELS: usize = 31;

const STRIP: f64 = 13.0;

/// How values become colours. Those past a limit take its colour.
#[derive(Clone, Copy, Debug)]
pub enum Shading {
    /// From white at the first value to dark blue at the second.
    Between(f64, f64),
    /// From blue at minus this, through white, to vermilion at this.
    Around(f64),
}

impl Shading {
    fn limits(self) -> (f64, f64) {
        match self {
            Self::Between(low, high) => (low, high),
            Self::Around(limit) => (-limit, limit),
        }
    }

    fn colour(self, level: usize) -> String {
        let stops: [[f64; 3]; 5] = match self {
            Self::Between(..) => {
                [[250., 252., 254.], [190., 218., 236.], [100., 168., 210.], [22., 110., 175.], [8., 48., 100.]]
            }
            Self::Around(_) => {
                [[5., 80., 145.], [110., 175., 215.], [250., 250., 248.], [240., 160., 100.], [170., 60., 0.]]
            }
        };
        let place = 4.0 * level as f64 / (LEVELS - 1) as f64;
        let stop = (place as usize).min(3);
        let mix = |part: usize| stops[stop][part] + (place - stop as f64) * (stops[stop + 1][part] - stops[stop][part]);
        format!(r##"fill="#{:02x}{:02x}{:02x}""##, mix(0) as u8, mix(1) as u8, mix(2) as u8)
    }
}

/// A grid of coloured cells.
#[derive(Debug)]
pub struct HeatMap<'a> {
    /// The title and the names of the rows, from the top.
    pub rows: (&'a str, &'a [String]),
    /// The title and the names of the columns.
    pub columns: (&'a str, &'a [String]),
    /// Row by row. A missing value is grey.
    pub values: &'a [f64],
    /// What the colours measure.
    pub unit: &'a str,
    /// The colours.
    pub shading: Shading,
    /// Categories of the columns, as coloured strips above them.
    pub strips: &'a [Factor],
    /// Whether it is as wide as the page.
    pub is_wide: bool,
}

impl HeatMap<'_> {
    /// With more rows or columns than this, neighbours are averaged.
    pub const MOST_CELLS: usize = 125;

    /// The picture; `None` if there is nothing in it.
    pub fn draw(&self) -> Option<Drawing> {
        self.draw_with(|_, _| Targets::new())
    }

    /// The picture of a table of pairs. `row_of(down, across)` is a cell's row in the table of this kind, which the
    /// page shows as for [`Plot::rows`](super::Plot::rows).
    pub fn draw_rows(&self, table: Kind, row_of: impl Fn(usize, usize) -> Option<usize>) -> Option<Drawing> {
        self.draw_with(|x, y| {
            let cells =
                (0..self.rows.1.len()).flat_map(|down| (0..self.columns.1.len()).map(move |across| (down, across)));
            let dot = |(down, across): (usize, usize)| {
                Some(((x.pixel(across as f64), y.pixel(down as f64)), row_of(down, across)?))
            };
            let mut targets = Targets::new();
            targets.add_rows(table, cells.filter_map(dot));
            let (width, height) = (x.pixel(1.0) - x.pixel(0.0), y.pixel(1.0) - y.pixel(0.0));
            targets.reach = (0.5 * width.hypot(height)).max(3.0);
            targets
        })
    }

    fn draw_with(&self, targets: impl FnOnce(&Ruler<'_>, &Ruler<'_>) -> Targets) -> Option<Drawing> {
        self.values.iter().find(|value| value.is_finite())?;
        let mut canvas = Canvas::new(self.is_wide);
        let (mut top, mut inks) = (4.0, Vec::<Vec<Ink>>::new());
        for strip in self.strips {
            inks.push(Ink::of_levels(strip, inks.iter().map(Vec::len).sum()));
            top = canvas.legend(inks[inks.len() - 1].iter().map(|ink| (Key::Patch, ink)), top + 4.0);
        }
        top += 8.0 + STRIP * self.strips.len() as f64;
        let (rows, columns) = (self.rows.1.len(), self.columns.1.len());
        let bottom = top + if rows <= 36 { (13.0 * rows as f64).max(240.0) } else { 320.0 };
        let down = Axis::categories(self.rows.0, self.rows.1);
        let down = if rows > 36 { down.ticks(empty()) } else { down };
        let across = Axis::categories(self.columns.0, self.columns.1);
        let y = Ruler::upright(&down, empty(), (top, bottom), 0.3 * canvas.width);
        let x = Ruler::level(&across, empty(), y.depth(), canvas.width - 86.0);
        self.cells(&mut canvas, &x, &y);
        for (place, (strip, inks)) in self.strips.iter().zip(&inks).enumerate() {
            let (level, mut start) = (top - 2.0 - STRIP * (self.strips.len() - place) as f64, 0);
            for run in strip.codes[..columns].chunk_by(|a, b| a == b) {
                let (left, right) = (x.pixel(start as f64 - 0.5), x.pixel((start + run.len()) as f64 - 0.5));
                canvas.path(&format!("M{left:.1} {level}H{right:.1}v11H{left:.1}z"), &inks[run[0]].fill());
                start += run.len();
            }
            canvas.text((x.span().1 + 5.0, level + 5.5), "start", 0.0, "", &shorten(&strip.name, 80.0));
        }
        y.draw(&mut canvas, &x);
        x.draw(&mut canvas, &y);
        self.scale(&mut canvas, x.span().1 + 12.0, top + 14.0);
        Some(canvas.finish(bottom + x.depth(), targets(&x, &y)))
    }

    fn cells(&self, canvas: &mut Canvas, x: &Ruler<'_>, y: &Ruler<'_>) {
        let (rows, columns, (low, high)) = (self.rows.1.len(), self.columns.1.len(), self.shading.limits());
        let blocks = |count: usize| {
            let size = count.div_ceil(Self::MOST_CELLS);
            (0..count).step_by(size).map(move |start| start..count.min(start + size))
        };
        let mut outlines = vec![String::new(); LEVELS + 1];
        for (down, across) in blocks(rows).flat_map(|down| blocks(columns).map(move |across| (down.clone(), across))) {
            let values = down.clone().flat_map(|row| &self.values[row * columns..][across.clone()]);
            let (sum, seen) = values.filter(|value| value.is_finite()).fold((0.0, 0.0), |(s, n), v| (s + v, n + 1.0));
            let share = ((sum / seen - low) / (high - low)).clamp(0.0, 1.0);
            let level = if seen == 0.0 { LEVELS } else { (share * (LEVELS - 1) as f64).round() as usize };
            let edge = |ruler: &Ruler<'_>, place: usize| ruler.pixel(place as f64 - 0.5).round();
            let (left, top) = (edge(x, across.start), edge(y, down.start));
            let (width, height) = (edge(x, across.end) - left, edge(y, down.end) - top);
            let _ = write!(outlines[level], "M{left} {top}h{width}v{height}h-{width}z");
        }
        for (level, outline) in outlines.iter().enumerate() {
            let fill = if level == LEVELS { r##"fill="#b9bec5""##.to_owned() } else { self.shading.colour(level) };
            canvas.path(outline, &format!(r#"{fill} shape-rendering="crispEdges""#));
        }
    }

    fn scale(&self, canvas: &mut Canvas, left: f64, top: f64) {
        const STEP: f64 = 5.0;
        let ((low, high), height) = (self.shading.limits(), STEP * LEVELS as f64);
        for level in 0..LEVELS {
            let patch = format!("M{left} {}h10v-{STEP}h-10z", top + height - STEP * level as f64);
            canvas.path(&patch, &format!(r#"{} shape-rendering="crispEdges""#, self.shading.colour(level)));
        }
        canvas.path(&format!("M{left} {top}h10v{height}h-10z"), r##"fill="none" stroke="#a3abb5" stroke-width=".5""##);
        for share in [0.0, 0.5, 1.0] {
            let label = number(low + share * (high - low));
            canvas.text((left + 14.0, top + height * (1.0 - share)), "start", 0.0, r#"font-size="11""#, &label);
        }
        canvas.text((left + 62.0, top + height / 2.0), "middle", 90.0, "", &shorten(self.unit, 190.0));
    }
}
