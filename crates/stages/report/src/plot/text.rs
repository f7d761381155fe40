//! How wide text is, and labels cut to fit that still tell their things apart.

use std::collections::{HashMap, HashSet};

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
    if labels.iter().all(|label| text_width(label) <= width) {
        return labels.into_iter().map(String::from).collect();
    }
    let cut =
        |(whole, elided): (&&str, String)| shorten(if text_width(whole) <= width { whole } else { &elided }, width);
    let mut short: Vec<String> = labels.iter().zip(without_shared(&labels)).map(cut).collect();
    // Those that still clash lose what they share with each other, unless that makes them look like others.
    let mut shorter = short.clone();
    for alike in clashes(&labels, &short) {
        let whole: Vec<&str> = alike.iter().map(|&place| labels[place]).collect();
        for (&place, label) in alike.iter().zip(without_shared(&whole)) {
            shorter[place] = shorten(&label, width);
        }
    }
    if clashes(&labels, &shorter).is_empty() {
        return shorter;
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

/// The labels without the words that they all have; or, if there are none, without a long start that they share.
fn without_shared(labels: &[&str]) -> Vec<String> {
    /// A shorter start saves too little to be worth its ellipsis.
    const SHORTEST_START: usize = 8;
    fn words(label: &str) -> impl Iterator<Item = &str> {
        label.split_inclusive(|letter: char| !letter.is_alphanumeric())
    }
    let mut shared: HashSet<&str> = words(labels[0]).collect();
    for label in labels {
        shared = words(label).filter(|word| shared.contains(word)).collect();
    }
    let common = |label: &&str| label.chars().zip(labels[0].chars()).take_while(|(a, b)| a == b).count();
    let start = labels.iter().map(common).min().unwrap_or(0);
    let is_one_label = labels.iter().all(|label| *label == labels[0]);
    let elide = |label: &&str| {
        if is_one_label || shared.is_empty() && start < SHORTEST_START {
            return label.to_string();
        } else if shared.is_empty() {
            return ['…'].into_iter().chain(label.chars().skip(start)).collect();
        }
        let mut kept: Vec<&str> = words(label).map(|word| if shared.contains(word) { "…" } else { word }).collect();
        kept.dedup_by(|next, last| *next == "…" && *last == "…");
        kept.concat()
    };
    labels.iter().map(elide).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_labels_that_begin_and_end_alike_stay_distinct() {
        let name = |dose: &str| format!("liver of treated animals at {dose} dose, sampled on the last day");
        let pooled = ["d1_control_naive B cells", "d2_control_naive B cells", "d1_treated_naive B cells"];
        assert_eq!(shorten_all(&pooled, 110.0), ["d1_control_…", "d2_control_…", "d1_treated_…"]);
        assert_eq!(shorten_all(&[name("low"), name("high"), "short".into()], 130.0), ["…low …", "…high …", "short"]);
        let unbroken = ["1", "2"].map(|digit| format!("{0}{digit}{0}", "x".repeat(40)));
        let reordered = ["a b", "b a"].map(|words| format!("{0} {words} {0}", "y".repeat(40)));
        for labels in [unbroken, reordered] {
            let short = shorten_all(&labels, 130.0);
            assert!(short[0] != short[1] && short.iter().all(|label| text_width(label) <= 130.0), "{short:?}");
        }
    }
}
