//! The words and punctuation of NEXUS, without its comments.

use crate::sequences::lines::{Fault, Line};

/// A word, a quoted name, or one of `=` and `;`.
pub struct Token {
    pub text: Vec<u8>,
    pub line: usize,
    is_quoted: bool,
}

impl Token {
    /// Whether it is this keyword or mark, in any letter case.
    pub fn is(&self, word: &str) -> bool {
        !self.is_quoted && self.text.eq_ignore_ascii_case(word.as_bytes())
    }

    pub fn as_line(&self) -> Line<'_> {
        Line { number: self.line, text: &self.text }
    }
}

/// Splits the lines. Comments are in brackets, and nest.
pub fn tokens<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Vec<Token>, Fault> {
    let (mut found, mut open_comments) = (Vec::new(), Vec::new());
    for line in lines {
        let mut emit = |text: &mut Vec<u8>, is_quoted| {
            if !text.is_empty() {
                found.push(Token { text: std::mem::take(text), line: line.number, is_quoted });
            }
        };
        let (mut word, mut bytes) = (Vec::new(), line.text.iter().copied().peekable());
        while let Some(byte) = bytes.next() {
            match byte {
                b'[' => open_comments.push(line.number),
                b']' if !open_comments.is_empty() => drop(open_comments.pop()),
                _ if !open_comments.is_empty() => {}
                b'\'' | b'"' if word.is_empty() => {
                    // A doubled quote stands for itself.
                    while let Some(next) =
                        bytes.next().filter(|&next| next != byte || bytes.next_if_eq(&byte).is_some())
                    {
                        word.push(next);
                    }
                    emit(&mut word, true);
                }
                b'=' | b';' => {
                    emit(&mut word, false);
                    emit(&mut vec![byte], false);
                }
                _ if byte.is_ascii_whitespace() => emit(&mut word, false),
                _ => word.push(byte),
            }
        }
        emit(&mut word, false);
    }
    match open_comments.first() {
        Some(&line) => Err(Fault::new(line, "a comment is never closed, so the file may be cut short", "add its ']'")),
        None => Ok(found),
    }
}
