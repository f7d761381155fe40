//! Names beside points: each takes a near place that covers no other name, and as few dots as it can.

use super::Point;
use super::axis::Ruler;
use super::canvas::Canvas;
use super::text::{shorten_all, text_width};

const MOST_LABELS: usize = 60;
const WIDEST: f64 = 120.0;
/// The longest line from a dot to its name.
const FURTHEST: f64 = 30.0;
const HALF_HEIGHT: f64 = 6.5;
const HALO: &str =
    r##"font-size="11" fill="#fff" stroke="#fff" stroke-width="3" stroke-linejoin="round" aria-hidden="true""##;

/// A rectangle, by its centre and half its width and height.
struct Patch(Point, Point);

impl Patch {
    fn meets(&self, other: &Self) -> bool {
        (self.0.0 - other.0.0).abs() < self.1.0 + other.1.0 && (self.0.1 - other.0.1).abs() < self.1.1 + other.1.1
    }
}

pub(super) fn place(canvas: &mut Canvas, labels: &[(Point, String)], dots: &[Point], x: &Ruler<'_>, y: &Ruler<'_>) {
    if labels.is_empty() {
        return;
    }
    let (points, texts): (Vec<Point>, Vec<String>) = labels.iter().take(MOST_LABELS).cloned().unzip();
    let labels = points.iter().map(|point| (x.pixel(point.0), y.pixel(point.1))).zip(shorten_all(&texts, WIDEST));
    let labels: Vec<_> = labels.filter(|(pixel, _)| x.holds(pixel.0) && y.holds(pixel.1)).collect();
    let dots = dots.iter().map(|dot| Patch((x.pixel(dot.0), y.pixel(dot.1)), (2.0, 2.0))).collect::<Vec<_>>();
    let mut taken: Vec<Patch> = labels.iter().map(|(pixel, _)| Patch(*pixel, (4.0, 4.0))).collect();
    for (pixel, text) in &labels {
        let is_near = |dot: &&Patch| dot.meets(&Patch(*pixel, (WIDEST + FURTHEST, 2.0 * HALF_HEIGHT + FURTHEST)));
        let dots: Vec<&Patch> = dots.iter().filter(is_near).collect();
        let half = (text_width(text) * 11.0 / 24.0 + 1.0, HALF_HEIGHT);
        let sides =
            [(1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let places =
            [6.0, 16.0, FURTHEST].into_iter().flat_map(|gap| sides.map(|side| (gap, side))).map(|(gap, side)| {
                let edge = (pixel.0 + side.0 * gap, pixel.1 + side.1 * gap);
                (gap, edge, Patch((edge.0 + side.0 * half.0, edge.1 + side.1 * half.1), half))
            });
        let is_inside = |Patch((across, down), _): &Patch| {
            x.holds(across - half.0) && x.holds(across + half.0) && y.holds(down - half.1) && y.holds(down + half.1)
        };
        let free = places.filter(|(_, _, patch)| is_inside(patch) && !taken.iter().any(|other| other.meets(patch)));
        let cost = |gap: f64, patch: &Patch| gap as usize + 20 * dots.iter().filter(|dot| dot.meets(patch)).count();
        let Some((gap, edge, patch)) = free.min_by_key(|(gap, _, patch)| cost(*gap, patch)) else { continue };
        canvas.group("label", |canvas| {
            if gap > 6.0 {
                let leader = format!("M{:.1} {:.1}L{:.1} {:.1}", pixel.0, pixel.1, edge.0, edge.1);
                canvas.path(&leader, r##"stroke="#6b7480" stroke-width=".6""##);
            }
            canvas.text(patch.0, "middle", 0.0, HALO, text);
            canvas.text(patch.0, "middle", 0.0, r#"font-size="11""#, text);
        });
        taken.push(patch);
    }
}
