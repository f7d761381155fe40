//! A small plotting kit that writes self-contained SVG.
//!
//! Marks are given in the data's units and drawn in order. Axes fit them unless a range is set. A point that is
//! missing, infinite or off a logarithmic axis is skipped, and a named [`Ink`] enters the legend.
//!
//! ```
//! use bunhill_report::plot::{Axis, BLUE, GREY, Plot};
//!
//! let mut plot = Plot::new(Axis::new("Observed (kg)"), Axis::new("Predicted (kg)"));
//! plot.line([(0.0, 0.0), (3.0, 3.0)], GREY.dashed()).points([(1.0, 1.2), (2.0, 1.9)], BLUE.named("Held out"));
//! assert!(plot.draw().is_some());
//! ```

mod axis;
mod canvas;
mod heat;
mod ink;
mod labels;
mod marks;
pub(crate) mod targets;
mod text;

pub use axis::Axis;
use axis::Ruler;
use bunhill_tables::Kind;
use canvas::Canvas;
pub use canvas::Drawing;
pub use heat::{HeatMap, Shading};
pub use ink::{BLACK, BLUE, GREEN, GREY, Ink, ORANGE, PINK, RED, SKY};
use marks::Mark;
use targets::Targets;
pub(crate) use text::shorten_all;

/// A place, in the data's units.
pub type Point = (f64, f64);

/// Marks on a pair of axes.
#[derive(Debug)]
pub struct Plot {
    x: Axis,
    y: Axis,
    is_wide: bool,
    height: f64,
    marks: Vec<(Mark, Ink)>,
    labels: Vec<(Point, String)>,
    /// The table whose rows the dots are, and each dot's row.
    rows: Option<(Kind, Vec<(Point, usize)>)>,
}

impl Plot {
    /// An empty plot, half as wide as the page.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, is_wide: false, height: 264.0, marks: Vec::new(), labels: Vec::new(), rows: None }
    }

    /// As wide as the page.
    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    /// With the area between the axes this many pixels high, and not 264.
    pub fn height(self, height: f64) -> Self {
        Self { height, ..self }
    }

    fn add(&mut self, mark: Mark, ink: Ink) -> &mut Self {
        self.marks.push((mark, ink));
        self
    }

    /// A scatter of any size: dots that would hide each other are drawn once.
    pub fn points(&mut self, points: impl IntoIterator<Item = Point>, ink: Ink) -> &mut Self {
        self.add(Mark::Points(points.into_iter().collect()), ink)
    }

    /// A scatter of things that no table lists, such as samples. Each shows its name under the pointer.
    pub fn named_points(&mut self, points: impl IntoIterator<Item = (Point, String)>, ink: Ink) -> &mut Self {
        let (points, names) = points.into_iter().unzip();
        self.add(Mark::Named(points, names), ink)
    }

    /// Says which rows of the table of this kind the plot shows, and where, by their numbers in
    /// [`Inputs::table`](crate::inputs::Inputs::table). It draws nothing. Pointing at such a place names the row,
    /// choosing it shows the row under Results, and a search marks it. Where dots hide one another, the page may
    /// have room only for the one that is given first.
    pub fn rows(&mut self, table: Kind, rows: impl IntoIterator<Item = (Point, usize)>) -> &mut Self {
        self.rows.get_or_insert((table, Vec::new())).1.extend(rows);
        self
    }

    /// The bulk of a large scatter, binned, and darker where it is denser.
    pub fn cloud(&mut self, points: impl IntoIterator<Item = Point>, ink: Ink) -> &mut Self {
        self.add(Mark::Cloud(points.into_iter().collect()), ink)
    }

    /// A line of any length, broken at missing points.
    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, ink: Ink) -> &mut Self {
        self.add(Mark::Line(points.into_iter().collect()), ink)
    }

    /// Separate strokes, such as intervals.
    pub fn segments(&mut self, ends: impl IntoIterator<Item = (Point, Point)>, ink: Ink) -> &mut Self {
        self.line(ends.into_iter().flat_map(|(from, to)| [from, to, (f64::NAN, f64::NAN)]), ink)
    }

    /// Filled rectangles, each given by opposite corners.
    pub fn boxes(&mut self, corners: impl IntoIterator<Item = (Point, Point)>, ink: Ink) -> &mut Self {
        self.add(Mark::Boxes(corners.into_iter().flat_map(|(from, to)| [from, to]).collect()), ink)
    }

    /// Bars that rise from zero, each (left, right, height), as [`histogram`] gives them.
    pub fn bars(&mut self, bars: impl IntoIterator<Item = (f64, f64, f64)>, ink: Ink) -> &mut Self {
        self.boxes(bars.into_iter().map(|(left, right, height)| ((left, 0.0), (right, height))), ink)
    }

    /// A level line across the plot.
    pub fn horizontal(&mut self, y: f64, ink: Ink) -> &mut Self {
        self.add(Mark::Horizontal(y), ink)
    }

    /// An upright line across the plot.
    pub fn vertical(&mut self, x: f64, ink: Ink) -> &mut Self {
        self.add(Mark::Vertical(x), ink)
    }

    /// Names beside points, the most important first. One that finds no free place is left out.
    pub fn labels(&mut self, labels: impl IntoIterator<Item = (Point, String)>) -> &mut Self {
        self.labels.extend(labels);
        self
    }

    /// The picture; `None` if there is nothing in it.
    pub fn draw(&self) -> Option<Drawing> {
        let points = || {
            let all = self.marks.iter().flat_map(|(mark, _)| mark.points());
            all.filter(|&&(x, y)| self.x.admits(x) && self.y.admits(y))
        };
        points().next()?;
        let (uprights, levels): (Vec<f64>, Vec<f64>) = self.marks.iter().map(|(mark, _)| mark.rule()).unzip();
        let mut canvas = Canvas::new(self.is_wide);
        let top = canvas.legend(self.marks.iter().map(|(mark, ink)| (mark.key(), ink)), 8.0) + 6.0;
        let y = Ruler::upright(
            &self.y,
            points().map(|point| point.1).chain(levels),
            (top, top + self.height),
            0.3 * canvas.width,
        );
        let x = Ruler::level(&self.x, points().map(|point| point.0).chain(uprights), y.depth(), canvas.width - 18.0);
        y.draw(&mut canvas, &x);
        x.draw(&mut canvas, &y);
        canvas.clipped(x.span(), y.span(), |canvas| {
            self.marks.iter().for_each(|(mark, ink)| mark.draw(canvas, ink, &x, &y));
        });
        let dots = self.marks.iter().filter(|(mark, _)| matches!(mark, Mark::Points(_) | Mark::Named(..)));
        let dots: Vec<Point> = dots.flat_map(|(mark, _)| mark.points()).copied().collect();
        labels::place(&mut canvas, &self.labels, &dots, &x, &y);
        Some(canvas.finish(top + self.height + x.depth(), self.targets(&x, &y)))
    }

    fn targets(&self, x: &Ruler<'_>, y: &Ruler<'_>) -> Targets {
        let place = |point: &Point| {
            let pixel = (x.pixel(point.0), y.pixel(point.1));
            (x.holds(pixel.0) && y.holds(pixel.1)).then_some(pixel)
        };
        let mut targets = Targets::new();
        for (mark, _) in &self.marks {
            let Mark::Named(points, names) = mark else { continue };
            for (point, name) in points.iter().zip(names) {
                place(point).into_iter().for_each(|pixel| targets.add_named(pixel, name));
            }
        }
        if let Some((table, rows)) = &self.rows {
            targets.add_rows(*table, rows.iter().filter_map(|(point, row)| Some((place(point)?, *row))));
        }
        targets
    }
}

/// The (left, right, count) of equal bins from `low` to `high`. Values outside them are not counted.
pub fn histogram(values: &[f64], low: f64, high: f64, bins: usize) -> Vec<(f64, f64, f64)> {
    let width = (high - low) / bins as f64;
    let mut counts = vec![0.0; bins];
    for value in values.iter().filter(|value| (low..=high).contains(value)) {
        counts[(((value - low) / width) as usize).min(bins - 1)] += 1.0;
    }
    let edge = |bin: usize| low + width * bin as f64;
    counts.into_iter().enumerate().map(|(bin, count)| (edge(bin), edge(bin + 1), count)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_values_give_a_sound_picture_or_none() {
        let odd = [0.0, -0.0, 1.0, -3.0, 1e-320, 1e300, -1e308, f64::MAX, f64::INFINITY, f64::NAN];
        for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
            let points = [(a, a), (b, b)];
            let mut plot = Plot::new(Axis::new("x"), Axis::new("y").log());
            plot.points(points, RED).cloud(points, GREY).line(points, BLUE).bars([(a, b, a)], SKY).vertical(b, BLACK);
            let svg = plot.labels([((a, b), "name".into())]).draw().map(|drawing| drawing.svg).unwrap_or_default();
            assert!(!svg.contains("NaN") && !svg.contains("inf") && svg.len() < 10_000, "{a} {b}: {svg}");
        }
    }

    #[test]
    fn a_large_scatter_stays_small() {
        let points = || (0..500_000).map(|step| (f64::from(step).sin(), (f64::from(step) * 0.377).cos()));
        let mut plot = Plot::new(Axis::new("x"), Axis::new("y"));
        assert!(plot.cloud(points(), GREY).points(points(), RED).draw().unwrap().svg.len() < 300_000);
    }
}
