//! SVG in pixels. Every style is an attribute, so that a saved figure looks as it did on the page.

use std::fmt::Write;

use super::targets::Targets;
use super::{Ink, Point};

pub(super) const TEXT: &str = "#1c2430";
pub(super) const FONT_SIZE: f64 = 12.0;

/// A finished picture.
#[derive(Debug)]
pub struct Drawing {
    pub(crate) svg: String,
    pub(crate) is_wide: bool,
    /// What its dots stand for.
    pub targets: Targets,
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

    pub(super) fn named_path(&mut self, outline: &str, style: &str, name: &str) {
        let _ = write!(self.body, r#"<path {style} d="{outline}"><title>{}</title></path>"#, escape(name));
    }

    /// Text whose `anchor` (start, middle or end) is at half its height, turned anticlockwise by `angle`.
    pub(super) fn text(&mut self, (x, y): Point, anchor: &str, angle: f64, style: &str, text: &str) {
        let turn = if angle == 0.0 { String::new() } else { format!(r#" transform="rotate(-{angle} {x:.1} {y:.1})""#) };
        let (y, text) = (y + 4.0, escape(text));
        let _ = write!(self.body, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}"{turn} {style}>{text}</text>"#);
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
        let (mut x, mut y, mut seen) = (LEFT, top + 4.0, Vec::new());
        for (key, ink) in entries {
            let Some(name) = ink.name.as_ref().filter(|name| !seen.contains(name)) else { continue };
            seen.push(name);
            let (name, key_width) = (shorten(name, 300.0), if matches!(key, Key::Stroke) { 22.0 } else { 14.0 });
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
        let svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica,Arial,'Liberation Sans',sans-serif" font-size="{FONT_SIZE}" fill="{TEXT}"><rect width="{width}" height="{height}" fill="#fff"/>{body}</svg>"##
        );
        Drawing { svg, is_wide, targets }
    }
}

/// Text as XML, which cannot hold control characters at all.
fn escape(text: &str) -> String {
    let is_illegal = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn letter_width(letter: char) -> f64 {
    let ems = match letter {
        'i' | 'j' | 'l' | '\'' | '|' => 0.23,
        ' ' | '.' | ',' | ':' | ';' | 'f' | 't' | 'I' | '/' | '!' => 0.28,
        'r' | '(' | ')' | '-' | '₀'..='₉' => 0.35,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' | '\u{2e80}'.. => 0.95,
        'A'..='Z' => 0.71,
        _ => 0.56,
    };
    1.14 * ems * FONT_SIZE
}

/// About how wide this text is in DejaVu Sans, the widest font that is likely to stand in for Helvetica.
pub(super) fn text_width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

/// Text cut to a width. The middle goes, as ids tend to differ at their ends.
pub(super) fn shorten(text: &str, width: f64) -> String {
    if text_width(text) <= width {
        return text.to_owned();
    }
    let half = |letters: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut room = (width - letter_width('…')) / 2.0;
        let fits = |&letter: &char| {
            room -= letter_width(letter);
            room >= 0.0
        };
        letters.take_while(fits).collect()
    };
    let (start, end) = (half(&mut text.chars()), half(&mut text.chars().rev()));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}
