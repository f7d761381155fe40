//! Marks as SVG paths, whose length depends on the pixels that they cover and not on the number of points.

use std::fmt::Write;

use super::axis::Ruler;
use super::canvas::{Canvas, Key};
use super::{Ink, Point};

#[derive(Debug)]
pub(super) enum Mark {
    Points(Vec<Point>),
    Named(Vec<Point>, Vec<String>),
    Cloud(Vec<Point>),
    Line(Vec<Point>),
    /// Opposite corners, in pairs.
    Boxes(Vec<Point>),
    Horizontal(f64),
    Vertical(f64),
}

impl Mark {
    pub(super) fn points(&self) -> &[Point] {
        match self {
            Self::Points(points) | Self::Named(points, _) | Self::Cloud(points) => points,
            Self::Line(points) | Self::Boxes(points) => points,
            Self::Horizontal(_) | Self::Vertical(_) => &[],
        }
    }

    /// The x or the y of a line across the plot.
    pub(super) fn rule(&self) -> Point {
        match *self {
            Self::Horizontal(y) => (f64::NAN, y),
            Self::Vertical(x) => (x, f64::NAN),
            _ => (f64::NAN, f64::NAN),
        }
    }

    pub(super) fn key(&self) -> Key {
        match self {
            Self::Points(_) | Self::Named(..) | Self::Cloud(_) => Key::Dot,
            Self::Line(_) | Self::Horizontal(_) | Self::Vertical(_) => Key::Stroke,
            Self::Boxes(_) => Key::Patch,
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, ink: &Ink, x: &Ruler<'_>, y: &Ruler<'_>) {
        let pixels = self.points().iter().map(|point| (x.pixel(point.0), y.pixel(point.1)));
        match self {
            Self::Points(points) => {
                let size = ink.size.unwrap_or(if points.len() > 300 { 3.5 } else { 6.0 });
                let cell = if points.len() > 2000 { 0.7 * size.max(3.0) } else { 1.0 };
                canvas.path(&dots(bin(pixels, cell, x, y).iter()), &ink.stroke(size));
            }
            Self::Cloud(_) => {
                const SHADES: u32 = 6;
                let cells = bin(pixels, 2.5, x, y);
                let most = f64::from(cells.iter().map(|cell| cell.count).max().unwrap_or(0).max(8));
                let shade = |cell: &Cell| (f64::from(cell.count).log(most) * f64::from(SHADES - 1)).round() as u32;
                for level in 0..SHADES {
                    let outline = dots(cells.iter().filter(|cell| shade(cell) == level));
                    let colour = darken(ink.colour, f64::from(level) / f64::from(SHADES - 1));
                    canvas.path(&outline, &ink.stroke(3.5).replace(ink.colour, &colour));
                }
            }
            // Unseen dots only answer to the pointer.
            Self::Named(..) if ink.opacity == 0.0 => {}
            Self::Named(points, _) => {
                let (usual, cell) = match points.len() {
                    ..=100 => (8.0, 1.0),
                    101..=2000 => (6.0, 1.0),
                    _ => (3.5, 2.5),
                };
                canvas.path(&dots(bin(pixels, cell, x, y).iter()), &ink.stroke(usual));
            }
            Self::Line(_) => canvas.path(&line(&pixels.collect::<Vec<_>>()), &ink.stroke(1.8)),
            Self::Boxes(_) => {
                let mut outline = String::new();
                for pair in pixels.collect::<Vec<_>>().chunks_exact(2).filter(|pair| pair.iter().all(is_placed)) {
                    let (left, right) = (pair[0].0.min(pair[1].0), pair[0].0.max(pair[1].0));
                    let gap = if right - left > 4.0 { 0.4 } else { 0.0 };
                    let (left, right, from, to) = (left + gap, right - gap, pair[0].1, pair[1].1);
                    let _ = write!(outline, "M{left:.1} {from:.1}H{right:.1}V{to:.1}H{left:.1}z");
                }
                canvas.path(&outline, &ink.fill());
            }
            Self::Horizontal(at) => {
                canvas.path(&line(&[(x.span().0, y.pixel(*at)), (x.span().1, y.pixel(*at))]), &ink.stroke(1.2));
            }
            Self::Vertical(at) => {
                canvas.path(&line(&[(x.pixel(*at), y.span().0), (x.pixel(*at), y.span().1)]), &ink.stroke(1.2));
            }
        }
    }
}

fn is_placed(pixel: &Point) -> bool {
    pixel.0.is_finite() && pixel.1.is_finite()
}

/// A square of the plot, with the first point that fell in it.
#[derive(Clone, Copy, Default)]
struct Cell {
    first: Point,
    count: u32,
}

fn bin(pixels: impl Iterator<Item = Point>, side: f64, x: &Ruler<'_>, y: &Ruler<'_>) -> Vec<Cell> {
    let ((left, right), (top, bottom)) = (x.span(), y.span());
    let (columns, rows) = (((right - left) / side) as usize + 2, ((bottom - top) / side) as usize + 2);
    let mut cells = vec![Cell::default(); columns * rows];
    for pixel in pixels.filter(|pixel| x.holds(pixel.0) && y.holds(pixel.1)) {
        let cell = &mut cells[((pixel.1 - top) / side) as usize * columns + ((pixel.0 - left) / side) as usize];
        *cell = Cell { first: if cell.count == 0 { pixel } else { cell.first }, count: cell.count + 1 };
    }
    cells.retain(|cell| cell.count > 0);
    cells
}

/// Each dot is a stroke of no length, which its round cap makes visible, placed to half a pixel.
fn dots<'a>(cells: impl Iterator<Item = &'a Cell>) -> String {
    let (mut outline, mut pen) = (String::new(), (0, 0));
    for cell in cells {
        let next = ((2.0 * cell.first.0).round() as i32, (2.0 * cell.first.1).round() as i32);
        for (before, halves) in [('m', next.0 - pen.0), (' ', next.1 - pen.1)] {
            let (sign, half) = (if halves < 0 { "-" } else { "" }, if halves % 2 == 0 { "" } else { ".5" });
            let _ = write!(outline, "{before}{sign}{}{half}", halves.abs() / 2);
        }
        outline.push_str("h0");
        pen = next;
    }
    outline
}

/// Of the points in one column of pixels, only the first, the last and the extremes can be seen.
fn line(pixels: &[Point]) -> String {
    let mut outline = String::new();
    for run in pixels.split(|pixel| !is_placed(pixel)) {
        let mut command = 'M';
        for column in run.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
            let by_height = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
            let extremes = [(0..column.len()).min_by(by_height), (0..column.len()).max_by(by_height)];
            let mut kept: Vec<usize> = extremes.into_iter().flatten().chain([0, column.len() - 1]).collect();
            kept.sort_unstable();
            kept.dedup();
            for (across, down) in kept.into_iter().map(|place| column[place]) {
                let _ = write!(outline, "{command}{across:.1} {down:.1}");
                command = ' ';
            }
        }
    }
    outline
}

/// A colour a little lighter than `colour` at 0, and much darker at 1.
fn darken(colour: &str, depth: f64) -> String {
    let channel = |start: usize| {
        let value = f64::from(u8::from_str_radix(&colour[start..start + 2], 16).unwrap_or(0));
        ((value + 0.3 * (255.0 - value)) * (1.0 - depth) + 0.45 * value * depth) as u8
    };
    format!("#{:02x}{:02x}{:02x}", channel(1), channel(3), channel(5))
}
