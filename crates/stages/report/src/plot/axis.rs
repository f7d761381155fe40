//! Axes: their ranges, round ticks, and labels that never overlap.

use super::Point;
use super::canvas::Canvas;
use super::text::{shorten, shorten_all, text_width};
use crate::words::{count, number};

/// What one direction of a plot measures.
#[derive(Clone, Debug)]
pub struct Axis {
    title: String,
    is_log: bool,
    is_categories: bool,
    is_whole: bool,
    range: Option<Point>,
    included: Vec<f64>,
    ticks: Option<Vec<(f64, String)>>,
}

impl Axis {
    /// A linear axis. Its title gives the units.
    pub fn new(title: impl Into<String>) -> Self {
        let (range, ticks, included) = (None, None, Vec::new());
        Self { title: title.into(), is_log: false, is_categories: false, is_whole: false, range, included, ticks }
    }

    /// Names at 0, 1, 2 and so on, from the left or from the top. They are turned to fit, or left off.
    pub fn categories<S: AsRef<str>>(title: impl Into<String>, names: &[S]) -> Self {
        let ticks = names.iter().enumerate().map(|(place, name)| (place as f64, name.as_ref().to_owned()));
        Self { is_categories: true, ..Self::new(title) }.range(-0.5, names.len() as f64 - 0.5).ticks(ticks)
    }

    /// Logarithmic, and labelled in the data's own units.
    pub fn log(self) -> Self {
        Self { is_log: true, ..self }
    }

    /// With ticks only at whole numbers.
    pub fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// Between exactly these limits; what lies outside is cut off.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// Reaching at least to this value.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// With these labels, in increasing order of place, instead of round numbers.
    pub fn ticks(self, ticks: impl IntoIterator<Item = (f64, String)>) -> Self {
        Self { ticks: Some(ticks.into_iter().collect()), ..self }
    }

    pub(super) fn admits(&self, value: f64) -> bool {
        value.abs() < 1e300 && (!self.is_log || value > 0.0)
    }

    fn stretch(&self, value: f64) -> f64 {
        if self.is_log { value.log10() } else { value }
    }

    /// The ends, after stretching.
    fn limits(&self, values: impl Iterator<Item = f64>) -> Point {
        let given = self.range.filter(|&(low, high)| self.admits(low) && self.admits(high) && low < high);
        let (low, high) = given.unwrap_or_else(|| {
            let values = values.chain(self.included.iter().copied()).filter(|&value| self.admits(value));
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
        });
        let (low, high) = (self.stretch(low), self.stretch(high));
        let (size, margin) = (low.abs().max(high.abs()), 0.04 * (high - low));
        if high - low <= 1e-9 * size + 1e-200 {
            (if low == 0.0 && !self.is_log { 0.0 } else { low - 0.1 * size - 0.5 }, high + 0.1 * size + 0.5)
        } else if given.is_some() {
            (low, high)
        } else {
            (if low == 0.0 && !self.is_log { 0.0 } else { low - margin }, high + margin)
        }
    }

    fn round_ticks(&self, (low, high): Point, most: f64) -> Vec<(f64, String)> {
        if self.is_log && high - low >= 0.8 {
            let stride = ((high - low) / most).ceil() as usize;
            let multiples: &[f64] = if 3.0 * (high - low) <= most + 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let decades = (low.floor() as i32..=high.ceil() as i32).step_by(stride.max(1));
            let values = decades.flat_map(|decade| multiples.iter().map(move |by| by * 10f64.powi(decade)));
            return values.map(|value| (value, number(value))).collect();
        }
        let (low, high) = if self.is_log { (10f64.powf(low), 10f64.powf(high)) } else { (low, high) };
        let least = ((high - low) / most).max(if self.is_whole { 1.0 } else { 0.0 });
        let decade = 10f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].into_iter().map(|by| by * decade).find(|&step| step >= least).unwrap_or(10.0 * decade);
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let label = |value: f64| match value.abs() {
            0.0 => "0".to_owned(),
            size if decimals > 5 || size >= 1e9 => number(value),
            size => {
                let digits = if decimals == 0 { count(size.round() as usize) } else { format!("{size:.decimals$}") };
                format!("{}{digits}", if value < 0.0 { "−" } else { "" })
            }
        };
        let values = (0..=most as usize + 1).map(|tick| ((low / step).floor() + tick as f64) * step);
        values.map(|value| (value, label(value))).collect()
    }
}

/// An axis laid out in pixels.
pub(super) struct Ruler<'a> {
    axis: &'a Axis,
    limits: Point,
    /// The pixels of the two limits.
    ends: Point,
    ticks: Vec<(f64, String)>,
    is_upright: bool,
    is_tilted: bool,
}

impl<'a> Ruler<'a> {
    pub(super) fn upright(
        axis: &'a Axis,
        values: impl Iterator<Item = f64>,
        (top, bottom): Point,
        widest: f64,
    ) -> Self {
        let ends = if axis.is_categories { (top, bottom) } else { (bottom, top) };
        let mut ruler = Self::new(axis, values, ends, ((bottom - top) / 36.0).max(3.0), widest);
        ruler.is_upright = true;
        ruler.thin(|_| 11.5);
        ruler
    }

    pub(super) fn level(axis: &'a Axis, values: impl Iterator<Item = f64>, left: f64, right: f64) -> Self {
        let mut ruler = Self::new(axis, values, (left, right), ((right - left) / 52.0).min(12.0), 130.0);
        let room = (right - left) / ruler.ticks.len().max(1) as f64;
        ruler.is_tilted = axis.is_categories && ruler.ticks.iter().any(|(_, label)| text_width(label) + 6.0 > room);
        if !ruler.is_tilted {
            ruler.thin(|label| text_width(label) + 6.0);
        } else if room < 11.5 {
            // A name for one in many would only mislead.
            (ruler.ticks, ruler.is_tilted) = (Vec::new(), false);
        }
        ruler
    }

    fn new(axis: &'a Axis, values: impl Iterator<Item = f64>, ends: Point, most: f64, widest: f64) -> Self {
        let limits = axis.limits(values);
        let mut ruler = Self { axis, limits, ends, ticks: Vec::new(), is_upright: false, is_tilted: false };
        let ticks = axis.ticks.clone().unwrap_or_else(|| axis.round_ticks(limits, most));
        let (values, labels): (Vec<f64>, Vec<String>) = ticks.into_iter().unzip();
        let ticks = values.into_iter().map(|value| ruler.pixel(value)).zip(shorten_all(&labels, widest));
        ruler.ticks = ticks.filter(|&(pixel, _)| ruler.holds(pixel)).collect();
        ruler
    }

    fn thin(&mut self, extent: impl Fn(&str) -> f64) {
        self.ticks.dedup_by(|next, kept| (next.0 - kept.0).abs() < (extent(&next.1) + extent(&kept.1)) / 2.0);
    }

    /// Where a value falls; NaN if it has no place.
    pub(super) fn pixel(&self, value: f64) -> f64 {
        let share = (self.axis.stretch(value) - self.limits.0) / (self.limits.1 - self.limits.0);
        let pixel = self.ends.0 + share.clamp(-100.0, 100.0) * (self.ends.1 - self.ends.0);
        if self.axis.admits(value) { pixel } else { f64::NAN }
    }

    pub(super) fn span(&self) -> Point {
        (self.ends.0.min(self.ends.1), self.ends.0.max(self.ends.1))
    }

    pub(super) fn holds(&self, pixel: f64) -> bool {
        (self.span().0 - 0.01..=self.span().1 + 0.01).contains(&pixel)
    }

    /// The room that its labels and title need.
    pub(super) fn depth(&self) -> f64 {
        let widest = self.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max).ceil();
        let title = if self.axis.title.is_empty() { 4.0 } else { 24.0 };
        match (self.is_upright, self.is_tilted) {
            (true, _) => (widest + 9.0 + title).max(52.0),
            (false, true) => widest + 9.0 + title,
            (false, false) => title + if self.ticks.is_empty() { 4.0 } else { 21.0 },
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, other: &Ruler<'_>) {
        const LABEL: &str = r##"fill="#48515e""##;
        let ((from, to), (near, far)) = (self.span(), other.span());
        let (mut frame, mut grid) = (String::new(), String::new());
        for (pixel, label) in &self.ticks {
            if self.is_upright {
                frame += &format!("M{near} {pixel:.1}h-4");
                grid += &format!("M{near} {pixel:.1}H{far}");
                canvas.text((near - 7.0, *pixel), "end", 0.0, LABEL, label);
            } else {
                frame += &format!("M{pixel:.1} {far}v4");
                let (drop, anchor, angle) = if self.is_tilted { (7.0, "end", 90.0) } else { (14.0, "middle", 0.0) };
                canvas.text((*pixel, far + drop), anchor, angle, LABEL, label);
            }
        }
        let (middle, title) = ((from + to) / 2.0, shorten(&self.axis.title, to - from + 60.0));
        if self.is_upright {
            frame += &format!("M{near} {from}V{to}");
            canvas.text((11.0, middle), "middle", 90.0, r#"font-size="13""#, &title);
        } else {
            frame += &format!("M{from} {far}H{to}");
            canvas.text((middle, far + self.depth() - 11.0), "middle", 0.0, r#"font-size="13""#, &title);
        }
        if !self.axis.is_categories {
            canvas.path(&grid, r##"stroke="#eceef1""##);
        }
        canvas.path(&frame, r##"fill="none" stroke="#6b7480""##);
    }
}
