//! SVG in pixels. Every style is an attribute, so that a saved figure looks as it did on the page.

use std::collections::HashSet;
use std::fmt::Write;

use super::targets::Targets;
use super::text::{FONT_SIZE, shorten_all, text_width, wrap};
use super::{Ink, Point};

pub(super) const TEXT: &str = "#1c2430";

/// A finished picture.
#[derive(Debug)]
pub struct Drawing {
    pub(crate) svg: String,
    pub(crate) is_wide: bool,
    pub(crate) targets: Targets,
    /// Its width and height.
    size: Point,
}

/// What stands for a mark in the legend.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Dot,
    Stroke,
    Patch,
}

pub(super) struct Canvas {
    pub(super) width: f64,
    is_wide: bool,
    body: String,
}

impl Canvas {
    pub(super) fn new(is_wide: bool) -> Self {
        Self { width: if is_wide { 1000.0 } else { 484.0 }, is_wide, body: String::new() }
    }

    pub(super) fn path(&mut self, outline: &str, style: &str) {
        if !outline.is_empty() {
            let _ = write!(self.body, r#"<path {style} d="{outline}"/>"#);
        }
    }

    /// Text whose `anchor` (start, middle or end) is at half its height, turned anticlockwise by `angle`.
    pub(super) fn text(&mut self, (x, y): Point, anchor: &str, angle: f64, style: &str, text: &str) {
        let turn = if angle == 0.0 { String::new() } else { format!(r#" transform="rotate(-{angle} {x:.1} {y:.1})""#) };
        let (y, text) = (y + 4.0, escape(text));
        let _ = write!(self.body, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}"{turn} {style}>{text}</text>"#);
    }

    /// Shapes that the page's script can find by their class.
    pub(super) fn group(&mut self, class: &str, draw: impl FnOnce(&mut Self)) {
        let _ = write!(self.body, r#"<g class="{class}">"#);
        draw(self);
        self.body.push_str("</g>");
    }

    pub(super) fn clipped(&mut self, (left, right): Point, (top, bottom): Point, draw: impl FnOnce(&mut Self)) {
        let (width, height) = (right - left, bottom - top);
        let _ = write!(
            self.body,
            r#"<svg x="{left}" y="{top}" width="{width}" height="{height}" viewBox="{left} {top} {width} {height}">"#
        );
        draw(self);
        self.body.push_str("</svg>");
    }

    /// Draws the named inks in rows from `top`, and returns where they end. A row is kept even if there are none,
    /// so that neighbouring plots line up.
    pub(super) fn legend<'a>(&mut self, entries: impl Iterator<Item = (Key, &'a Ink)>, top: f64) -> f64 {
        const LEFT: f64 = 52.0;
        const ROW: f64 = 17.0;
        const WIDEST: f64 = 400.0;
        let mut seen = HashSet::new();
        let entries: Vec<_> =
            entries.filter(|(_, ink)| ink.name.as_ref().is_some_and(|name| seen.insert(name))).collect();
        let names: Vec<&String> = entries.iter().filter_map(|(_, ink)| ink.name.as_ref()).collect();
        let (mut x, mut y) = (LEFT, top + 4.0);
        for (&(key, ink), name) in entries.iter().zip(shorten_all(&names, WIDEST)) {
            let key_width = if matches!(key, Key::Stroke) { 22.0 } else { 14.0 };
            if x + key_width + text_width(&name) > self.width - 4.0 {
                (x, y) = (LEFT, y + ROW);
            }
            if y > top + 8.0 * ROW {
                self.text((x, y), "start", 0.0, "", "and others");
                break;
            }
            match key {
                Key::Dot => self.path(&format!("M{:.1} {y}h.01", x + 5.0), &ink.clone().size(8.0).stroke(0.0)),
                Key::Stroke => self.path(
                    &format!("M{x:.1} {y}h16"),
                    &ink.clone().size(if ink.is_dashed { 1.0 } else { 2.0 }).stroke(0.0),
                ),
                Key::Patch => self.path(&format!("M{x:.1} {}h10v10h-10z", y - 5.0), &ink.fill()),
            }
            self.text((x + key_width, y), "start", 0.0, "", &name);
            x += key_width + text_width(&name) + 10.0;
        }
        y + 8.0
    }

    pub(super) fn finish(self, height: f64, targets: Targets) -> Drawing {
        let (Self { width, is_wide, body }, height) = (self, height.ceil());
        Drawing { svg: document(width, height, &body), is_wide, targets, size: (width, height) }
    }
}

impl Drawing {
    /// The picture with a heading above it, so that it can stand alone.
    pub(crate) fn under_heading(&self, heading: &str) -> String {
        const MARGIN: f64 = 8.0;
        const LINE: f64 = 17.0;
        let ((width, height), mut canvas) = (self.size, Canvas::new(self.is_wide));
        let lines = wrap(heading, width - 2.0 * MARGIN);
        for (line, place) in lines.iter().zip(0..) {
            canvas.text(
                (MARGIN, MARGIN + LINE * (f64::from(place) + 0.4)),
                "start",
                0.0,
                r#"font-weight="bold""#,
                line,
            );
        }
        let top = MARGIN + LINE * lines.len() as f64;
        let body = format!(
            r#"<title>{}</title>{}<g transform="translate(0 {top})">{}</g>"#,
            escape(heading),
            canvas.body,
            self.svg
        );
        document(width, height + top, &body)
    }
}

fn document(width: f64, height: f64, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"Helvetica,Arial,'Liberation Sans',sans-serif\" font-size=\"{FONT_SIZE}\" fill=\"{TEXT}\">\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>{body}</svg>"
    )
}

/// Text as XML, which cannot hold control characters at all.
fn escape(text: &str) -> String {
    let is_illegal = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
