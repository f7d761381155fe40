//! Splits bytes into records, and a record into cells.
//!
//! Quoting follows RFC 4180, and also R's `\"`. A quote is special only where it opens a cell and its partner
//! closes that cell, so the stray quotes in unquoted gene descriptions are plain text and swallow no rows.

use std::borrow::Cow;

use memchr::{memchr, memchr3};

enum Quote {
    /// The closing quote's position, and that of the separator or line end after it.
    Closed(usize, usize),
    Stray,
    Open,
}

fn spaces(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == b' ').count()
}

/// What becomes of the quote that starts `bytes`. `ended` says that no more bytes will come.
fn quote(bytes: &[u8], separator: u8, ended: bool) -> Quote {
    let mut from = 1;
    while let Some(at) = memchr(b'"', &bytes[from..]).map(|offset| from + offset) {
        let after = at + 1 + if separator == b' ' { 0 } else { spaces(&bytes[at + 1..]) };
        from = match bytes.get(after) {
            None if !ended => return Quote::Open,
            None | Some(b'\n' | b'\r') => return Quote::Closed(at, after),
            Some(&next) if next == separator && (separator != b' ' || bytes[at - 1] != b'\\') => {
                return Quote::Closed(at, after);
            }
            _ if bytes[at - 1] == b'\\' => at + 1,
            Some(b'"') if after == at + 1 => at + 2,
            _ => return Quote::Stray,
        };
    }
    if ended { Quote::Stray } else { Quote::Open }
}

/// Where a record is.
pub(super) struct Record {
    /// Its length without the line end.
    pub(super) length: usize,
    /// Where the next record starts.
    pub(super) next: usize,
    /// The lines that it covers.
    pub(super) lines: usize,
}

/// The record that starts `bytes`, if the whole of it is there.
pub(super) fn record(bytes: &[u8], separator: u8, ended: bool) -> Option<Record> {
    let (mut from, mut lines) = (0, 1);
    while let Some(at) = memchr3(b'\n', b'\r', b'"', &bytes[from..]).map(|offset| from + offset) {
        from = at + 1;
        match (bytes[at], bytes.get(from)) {
            (b'"', _) => {}
            (b'\r', None) if !ended => return None,
            (b'\r', Some(b'\n')) => return Some(Record { length: at, next: from + 1, lines }),
            _ => return Some(Record { length: at, next: from, lines }),
        }
        let before = bytes[..at].iter().rfind(|&&byte| byte != b' ' || byte == separator);
        if before.is_none_or(|&byte| byte == separator) {
            match quote(&bytes[at..], separator, ended) {
                Quote::Open => return None,
                Quote::Stray => {}
                Quote::Closed(_, after) => {
                    lines += memchr::memchr_iter(b'\n', &bytes[at..at + after]).count();
                    from = at + after;
                }
            }
        }
    }
    (ended && !bytes.is_empty()).then_some(Record { length: bytes.len(), next: bytes.len(), lines })
}

/// The cells of one record, unquoted. A run of spaces is one separator.
#[derive(Clone)]
pub(super) struct Cells<'a> {
    rest: Option<&'a [u8]>,
    separator: u8,
}

impl<'a> Cells<'a> {
    pub(super) fn new(record: &'a [u8], separator: u8) -> Self {
        Self { rest: Some(if separator == b' ' { record.trim_ascii() } else { record }), separator }
    }

    /// Takes cells into `values` for as long as they are bare numbers with this decimal mark, `NA` or empty, and
    /// returns how many. The record lies within `chunk`, whose other bytes may be looked at but change nothing.
    pub(super) fn plain_numbers(&mut self, chunk: &[u8], mark: u8, values: &mut [f64]) -> usize {
        let mut count = 0;
        while count < values.len() {
            count += self.common_numbers(chunk, mark, &mut values[count..]);
            let Some((value, rest)) = values.get_mut(count).zip(self.rest) else { break };
            let end = memchr(self.separator, rest).unwrap_or(rest.len());
            let read = match &rest[..end] {
                b"NA" => Some(f64::NAN),
                b"" if self.separator != b' ' => Some(f64::NAN),
                cell => fast_float2::parse(cell).ok().filter(|_| mark == b'.'),
            };
            let Some(read) = read else { break };
            (*value, self.rest, count) = (read, rest.get(end + 1..), count + 1);
        }
        count
    }

    #[cfg(target_arch = "x86_64")]
    fn common_numbers(&mut self, chunk: &[u8], mark: u8, values: &mut [f64]) -> usize {
        let Some(rest) = self.rest.filter(|_| mark != self.separator) else { return 0 };
        let start = rest.as_ptr().addr() - chunk.as_ptr().addr();
        let (count, bytes) = super::decimals::read(chunk, start..start + rest.len(), self.separator, mark, values);
        self.rest = rest.get(bytes..);
        count
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn common_numbers(&mut self, _: &[u8], _: u8, _: &mut [f64]) -> usize {
        0
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, [u8]>;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest.map(|rest| &rest[spaces(rest)..])?;
        if rest.first() == Some(&b'"')
            && let Quote::Closed(close, after) = quote(rest, self.separator, true)
        {
            self.rest = rest.get(after + 1..);
            return Some(unescaped(&rest[1..close]));
        }
        let end = memchr(self.separator, rest).unwrap_or(rest.len());
        self.rest = rest.get(end + 1..);
        Some(Cow::Borrowed(&rest[..end]))
    }
}

fn unescaped(mut quoted: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'"', quoted).is_none() {
        return Cow::Borrowed(quoted);
    }
    let mut plain = Vec::with_capacity(quoted.len());
    while let [b'"' | b'\\', byte @ b'"', rest @ ..] | [byte, rest @ ..] = quoted {
        plain.push(*byte);
        quoted = rest;
    }
    Cow::Owned(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str, separator: u8) -> Vec<Vec<String>> {
        let (mut rest, mut rows) = (text.as_bytes(), Vec::new());
        while let Some(found) = record(rest, separator, true) {
            let cells = Cells::new(&rest[..found.length], separator);
            rows.push(cells.map(|cell| String::from_utf8(cell.to_vec()).unwrap()).collect());
            rest = &rest[found.next..];
        }
        rows
    }

    #[test]
    fn quotes_protect_separators_and_line_ends() {
        assert_eq!(
            rows("\"a,\n\"\"b\"\"\", \"c\" ,\r\nd\re", b','),
            [vec!["a,\n\"b\"", "c", ""], vec!["d"], vec!["e"]]
        );
        assert_eq!(rows(r#" "a \"b\" c"   1"#, b' '), [[r#"a "b" c"#, "1"]]);
    }

    #[test]
    fn stray_quotes_swallow_nothing() {
        assert_eq!(rows("\"a\t5\" b\n\"c\"-like\t\"d\n", b'\t'), [["\"a", "5\" b"], ["\"c\"-like", "\"d"]]);
    }

    #[test]
    fn a_record_is_not_ended_by_the_end_of_a_buffer() {
        let whole = b"\"a\n\"\"b\" ,c\r\n";
        assert!((0..whole.len()).all(|length| record(&whole[..length], b',', false).is_none()));
        assert_eq!(record(whole, b',', false).map(|found| (found.next, found.lines)), Some((whole.len(), 2)));
    }
}
