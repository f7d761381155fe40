//! Numbered lines, and the faults that are found in them.

use std::fmt::Display;
use std::path::Path;

use bunhill_contracts::Refusal;

/// The characters of a line that a message quotes.
const EXCERPT: usize = 30;

/// What is wrong with a file of sequences, and the way out.
#[derive(Debug)]
pub struct Fault {
    /// The line, counted from 1.
    pub line: usize,
    pub refusal: Refusal,
}

impl Fault {
    pub fn new(line: usize, problem: impl Display, remedy: impl Display) -> Self {
        Self { line, refusal: Refusal::new(problem).remedy(remedy) }
    }

    /// A file that ends at this line without something that it should have.
    pub fn cut_short(line: usize, lacking: impl Display) -> Self {
        Self::new(line, format!("the file ends without {lacking}, so it may be cut short"), "copy or save it again")
    }

    pub fn in_file(self, path: &Path) -> Refusal {
        self.refusal.at_line(path, self.line)
    }
}

/// A line, without the blanks at its end.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn fault(self, problem: impl Display, remedy: impl Display) -> Fault {
        Fault::new(self.number, problem, remedy)
    }

    pub fn excerpt(self) -> String {
        String::from_utf8_lossy(self.text).trim().chars().take(EXCERPT).collect()
    }

    /// The first word, and the rest of the line.
    pub fn split_word(self) -> (&'a [u8], Self) {
        let text = self.text.trim_ascii_start();
        let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
        (word, Self { text: rest, ..self })
    }
}

/// Every line, whether it ends as on Unix, Windows or old Macs.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    (1..).map_while(move |number| {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
        Some(Line { number, text: line.trim_ascii_end() })
    })
}

/// The lines that have something on them.
pub fn filled_lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    lines(text).filter(|line| !line.text.is_empty())
}

/// The lines from the first that is not a `#` or `;` comment.
pub fn after_comments(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    lines(text).skip_while(|line| matches!(line.text.trim_ascii_start(), [] | [b'#' | b';', ..]))
}
