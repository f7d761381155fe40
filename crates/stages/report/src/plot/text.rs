//! How wide text is, and labels cut to fit that still tell their things apart.

use std::collections::HashMap;

pub(super) const FONT_SIZE: f64 = 12.0;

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

/// Text in lines of at most this width, broken after spaces where it can be.
pub(super) fn wrap(text: &str, width: f64) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for letter in text.chars() {
        if text_width(&line) + letter_width(letter) > width {
            let rest = line.split_off(line.rfind(' ').map_or(line.len(), |space| space + 1));
            lines.push(std::mem::replace(&mut line, rest));
        }
        line.push(letter);
    }
    lines.push(line);
    lines
}

/// Labels cut to a width, which differ wherever the whole labels do.
pub(crate) fn shorten_all<S: AsRef<str>>(labels: &[S], width: f64) -> Vec<String> {
    let labels: Vec<&str> = labels.iter().map(AsRef::as_ref).collect();
    let mut short: Vec<String> = labels.iter().map(|label| shorten(label, width)).collect();
    for alike in clashes(&labels, &short) {
        let whole: Vec<&str> = alike.iter().map(|&place| labels[place]).collect();
        for (&place, label) in alike.iter().zip(without_shared(&whole)) {
            short[place] = shorten(&label, width);
        }
    }
    for alike in clashes(&labels, &short) {
        for (copy, &place) in alike.iter().enumerate() {
            let number = format!(" ({})", copy + 1);
            short[place] = shorten(&short[place], width - text_width(&number)) + &number;
        }
    }
    short
}

/// The places of each set of different labels that have one short form.
fn clashes(labels: &[&str], short: &[String]) -> Vec<Vec<usize>> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    short.iter().enumerate().for_each(|(place, label)| places.entry(label).or_default().push(place));
    places.into_values().filter(|alike| alike.iter().any(|&place| labels[place] != labels[alike[0]])).collect()
}

/// The labels without the words that they all have; or, where that leaves them whole, without their common start.
fn without_shared(labels: &[&str]) -> Vec<String> {
    fn words(label: &str) -> Vec<&str> {
        label.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect()
    }
    let all: Vec<Vec<&str>> = labels.iter().map(|label| words(label)).collect();
    let shared: Vec<&str> = all[0].iter().copied().filter(|word| all.iter().all(|own| own.contains(word))).collect();
    if shared.is_empty() {
        let common = |label: &&str| label.chars().zip(labels[0].chars()).take_while(|(a, b)| a == b).count();
        let start = labels.iter().map(common).min().unwrap_or(0);
        return labels.iter().map(|label| ['…'].into_iter().chain(label.chars().skip(start)).collect()).collect();
    }
    let elide = |own: &Vec<&str>| {
        let mut kept: Vec<&str> = own.iter().map(|word| if shared.contains(word) { "…" } else { word }).collect();
        kept.dedup_by(|next, last| *next == "…" && *last == "…");
        kept.concat()
    };
    all.iter().map(elide).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_labels_that_begin_and_end_alike_stay_distinct() {
        let name = |dose: &str| format!("liver of treated animals at {dose} dose, sampled on the last day");
        assert_eq!(shorten_all(&[name("low"), name("high"), "short".into()], 130.0), ["…low …", "…high …", "short"]);
        let unbroken = ["1", "2"].map(|digit| format!("{0}{digit}{0}", "x".repeat(40)));
        let reordered = ["a b", "b a"].map(|words| format!("{0} {words} {0}", "y".repeat(40)));
        for labels in [unbroken, reordered] {
            let short = shorten_all(&labels, 130.0);
            assert!(short[0] != short[1] && short.iter().all(|label| text_width(label) <= 130.0), "{short:?}");
        }
    }
}
