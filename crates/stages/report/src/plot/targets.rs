//! The places of a figure that answer to the pointer.

use bunhill_tables::Kind;

use super::Point;

/// Past this many, a place is kept only if no other is within a few pixels. That bounds a figure's memory, and
/// leaves every dot that can be seen a name.
pub(crate) const MOST_TARGETS: usize = 160_000;
/// The side, in pixels, of a square in which dots hide one another.
const CELL: f64 = 3.0;
/// How near to a dot the pointer must come, in pixels.
const DOT_REACH: f64 = 10.0;

/// What a figure's dots stand for.
#[derive(Debug, Default)]
pub(crate) struct Targets {
    /// Dots that have a name of their own.
    pub(crate) named: Vec<(Pixel, String)>,
    /// The table whose rows the other dots are.
    pub(crate) table: Option<Kind>,
    /// Those dots, in the order in which they were given.
    pub(crate) rows: Vec<RowDot>,
    /// How far from a place the pointer may be, in pixels.
    pub(crate) reach: f64,
}

/// A place in a picture, across and down.
pub(crate) type Pixel = (u16, u16);

/// A row of a table, at its place in a picture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowDot {
    /// Its number in the table.
    pub(crate) row: u32,
    /// Where it is drawn.
    pub(crate) pixel: Pixel,
    /// Whether it is the first in its part of the picture, so that the page needs it to name what is seen there.
    pub(crate) is_in_front: bool,
}

impl Targets {
    pub(super) fn new() -> Self {
        Self { reach: DOT_REACH, ..Self::default() }
    }

    pub(super) fn add_named(&mut self, place: Point, name: &str) {
        self.named.push((pixel(place), name.to_owned()));
    }

    pub(super) fn add_rows(&mut self, table: Kind, dots: impl Iterator<Item = (Point, usize)>) {
        const CELLS_ACROSS: usize = 512;
        let mut is_taken = Vec::new();
        self.table = Some(table);
        for (place, row) in dots {
            let cell = (place.1 / CELL) as usize * CELLS_ACROSS + (place.0 / CELL) as usize;
            if cell >= is_taken.len() {
                is_taken.resize(cell + 1, false);
            }
            let is_in_front = !std::mem::replace(&mut is_taken[cell], true);
            if self.rows.len() < MOST_TARGETS || is_in_front {
                self.rows.push(RowDot { row: row as u32, pixel: pixel(place), is_in_front });
            }
        }
    }
}

fn pixel((across, down): Point) -> Pixel {
    (across.round() as u16, down.round() as u16)
}
