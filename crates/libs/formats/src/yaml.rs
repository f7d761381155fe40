//! YAML in which every scalar stays text, so that levels such as `no`, `01` and `1e3` survive.

use std::collections::HashMap;
use std::path::Path;

use bunhill_tables::{Error, Result};
use saphyr_parser::{Event, Parser};

use crate::text;

const DEEPEST: usize = 32;
/// Aliases can multiply a small file, so the limit is on what they expand to.
const MOST_BYTES: usize = 16 << 20;

/// A YAML value.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// A scalar; empty for a key with no value.
    Text(String),
    /// A sequence.
    List(Vec<Node>),
    /// A mapping, in the file's order.
    Map(Vec<(String, Node)>),
}

impl Node {
    /// Reads the first document of a file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path)?).map_err(|message| Error::input(path, format!("not valid YAML: {message}")))
    }

    /// Parses the first document of a text.
    pub fn parse(source: &str) -> std::result::Result<Self, String> {
        let (mut open, mut anchors) = (Vec::<(Vec<Self>, usize, usize)>::new(), HashMap::<usize, (Self, usize)>::new());
        let mut bytes = 0;
        for event in Parser::new_from_str(source) {
            let (event, span) = event.map_err(|error| error.to_string())?;
            let at = |message: &str| format!("line {}: {message}", span.start.line());
            let (node, anchor, before) = match event {
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) if open.len() < DEEPEST => {
                    open.push((Vec::new(), anchor, bytes));
                    continue;
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => return Err(at("nested too deeply")),
                Event::SequenceEnd | Event::MappingEnd => {
                    let (items, anchor, before) = open.pop().unwrap_or_default();
                    let node = if event == Event::SequenceEnd { Ok(Self::List(items)) } else { Self::pairs(items) };
                    (node.map_err(|message| at(&message))?, anchor, before)
                }
                Event::Scalar(text, style, anchor, _) => {
                    let null = style == saphyr_parser::ScalarStyle::Plain && ["~", "null"].contains(&&*text);
                    bytes += text.len();
                    (Self::Text(if null { String::new() } else { text.to_string() }), anchor, bytes - text.len())
                }
                Event::Alias(anchor) => {
                    let (node, size) = anchors.get(&anchor).cloned().ok_or_else(|| at("unknown alias"))?;
                    bytes += size;
                    (node, 0, bytes)
                }
                _ => continue,
            };
            bytes += size_of::<Self>();
            if bytes > MOST_BYTES {
                return Err(at("the file expands to over 16 MB"));
            }
            if anchor != 0 {
                anchors.insert(anchor, (node.clone(), bytes - before));
            }
            match open.last_mut() {
                Some((items, ..)) => items.push(node),
                None => return Ok(node),
            }
        }
        Ok(Self::Map(Vec::new()))
    }

    fn pairs(items: Vec<Self>) -> std::result::Result<Self, String> {
        let (mut pairs, mut items) = (Vec::new(), items.into_iter());
        let mut seen = std::collections::HashSet::new();
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            let Self::Text(key) = key else { return Err("a key must be text".into()) };
            if !seen.insert(key.clone()) {
                return Err(format!("the key '{key}' is given twice"));
            }
            pairs.push((key, value));
        }
        Ok(Self::Map(pairs))
    }

    /// The value of a key, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(pairs) = self else { return None };
        pairs.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// The text, if this is a scalar.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The texts of a sequence of scalars. A lone scalar is a sequence of one, or of none if empty.
    pub fn texts(&self) -> Option<Vec<&str>> {
        match self {
            Self::Text(text) => Some([text.as_str()].into_iter().filter(|text| !text.is_empty()).collect()),
            Self::List(items) => items.iter().map(Self::text).collect(),
            Self::Map(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_stay_text() {
        let node = Node::parse("levels: [no, 01, 1e3]\nempty:\n").unwrap();
        assert_eq!(node.get("levels").unwrap().texts().unwrap(), ["no", "01", "1e3"]);
        assert_eq!(node.get("empty").unwrap().text(), Some(""));
    }

    #[test]
    fn repeated_keys_and_runaway_aliases_are_refused() {
        assert!(Node::parse("a: 1\na: 2\n").unwrap_err().contains("twice"));
        let levels = (1..30).map(|level| format!("k{level}: &k{level} [*k{0}, *k{0}, *k{0}]\n", level - 1));
        assert!(Node::parse(&format!("k0: &k0 x\n{}", levels.collect::<String>())).unwrap_err().contains("expands"));
    }
}
