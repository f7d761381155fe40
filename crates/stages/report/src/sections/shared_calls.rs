//! The calls that several comparisons or strata have in common.

use std::collections::HashMap;

use bunhill_contracts::columns::{FEATURE, Q_VALUE};
use bunhill_stage::Result;

use crate::comparison::Comparison;
use crate::inputs::Study;
use crate::plot::{HeatMap, Shading};
use crate::section::{Grid, Section};
use crate::words::{count, counted, listed};

/// A set of comparisons is a bit for each.
type Set = u64;
const MOST_ROWS: usize = 15;
/// With this many comparisons, their pairs no longer fit in the table, and are drawn too.
const FEWEST_DRAWN: usize = 7;

/// The comparisons in which a feature is called.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Pattern {
    called: Set,
    up: Set,
    down: Set,
}

/// The calls of two comparisons.
#[derive(Clone, Copy, Default)]
struct Overlap {
    both: usize,
    same: usize,
    opposite: usize,
}

pub(super) fn fill(study: &Study, section: &mut Section) -> Result<()> {
    let mut all = Vec::new();
    for inputs in &study.analyses {
        let comparisons = Comparison::all(inputs);
        let name = |comparison: &Comparison<'_>| match &inputs.stratum {
            Some(stratum) if study.analyses.iter().all(|inputs| inputs.comparisons.len() == 1) => stratum.clone(),
            Some(stratum) => format!("{stratum}: {}", comparison.name),
            None => comparison.name.to_owned(),
        };
        all.extend(comparisons.into_iter().filter(|one| one.has(Q_VALUE)).map(|one| (name(&one), one)));
    }
    if all.len() < 2 {
        return Ok(());
    }
    if all.len() > Set::BITS as usize {
        section.introduce(format!("This section covers the first {} of {} comparisons.", Set::BITS, all.len()));
    }
    let (names, comparisons): (Vec<String>, Vec<Comparison<'_>>) = all.into_iter().take(Set::BITS as usize).unzip();
    let patterns = patterns(&comparisons)?;
    let features = |least: usize| {
        let often = patterns.iter().filter(|(pattern, _)| pattern.called.count_ones() as usize >= least);
        often.map(|(_, features)| features).sum::<usize>()
    };
    if features(1) == 0 {
        return Ok(());
    }
    let in_all = if names.len() > 2 {
        format!(", and {} in all {}", count(features(names.len())), names.len())
    } else {
        String::new()
    };
    section.introduce(format!(
        "Of {} called anywhere, {} are called in more than one comparison{in_all}. A feature that is called in one and \
         not in another need not differ between them: the other may only be less sure.",
        counted(features(1), "feature"),
        count(features(2)),
    ));
    combinations(&names, &patterns, section);
    pairs(&names, &patterns, section);
    Ok(())
}

/// The number of features with each pattern.
fn patterns(comparisons: &[Comparison<'_>]) -> Result<HashMap<Pattern, usize>> {
    let mut features: HashMap<String, Pattern> = HashMap::new();
    for (place, comparison) in comparisons.iter().enumerate() {
        let calls = comparison.calls()?;
        let rows: Vec<usize> = calls.rows().collect();
        for (id, row) in comparison.texts(FEATURE, &rows)?.into_iter().zip(rows) {
            let pattern = features.entry(id).or_default();
            pattern.called |= 1 << place;
            pattern.up |= Set::from(calls.directions[row] > 0) << place;
            pattern.down |= Set::from(calls.directions[row] < 0) << place;
        }
    }
    let mut patterns = HashMap::new();
    features.into_values().for_each(|pattern| *patterns.entry(pattern).or_default() += 1);
    Ok(patterns)
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..Set::BITS as usize).filter(move |place| set >> place & 1 == 1)
}

fn combinations(names: &[String], patterns: &HashMap<Pattern, usize>, section: &mut Section) {
    let mut sets: HashMap<Set, usize> = HashMap::new();
    patterns.iter().for_each(|(pattern, features)| *sets.entry(pattern.called).or_default() += features);
    let mut sets: Vec<(Set, usize)> = sets.into_iter().collect();
    sets.sort_unstable_by_key(|&(set, features)| (std::cmp::Reverse(features), set));
    let mut table = Grid::new(["Called in", "Features"]);
    for &(set, features) in sets.iter().take(MOST_ROWS) {
        let those: Vec<&String> = members(set).map(|place| &names[place]).collect();
        let those = match those.len() {
            some if some < names.len() => format!("Only {}", listed(&those)),
            2 => "Both".to_owned(),
            all => format!("All {all}"),
        };
        table.row([those, count(features)]);
    }
    let part = if sets.len() > MOST_ROWS {
        format!(" These are the {MOST_ROWS} largest of {}.", count(sets.len()))
    } else {
        String::new()
    };
    section.table(
        "Where features are called",
        format!("Each feature is counted in one row, as in a Venn diagram.{part}"),
        table,
    );
}

fn pairs(names: &[String], patterns: &HashMap<Pattern, usize>, section: &mut Section) {
    let size = names.len();
    let mut overlaps = vec![Overlap::default(); size * size];
    for (Pattern { called, up, down }, &features) in patterns {
        for (one, other) in members(*called).flat_map(|one| members(*called).map(move |other| (one, other))) {
            let go = |first: &Set, second: &Set| first >> one & second >> other & 1 == 1;
            let overlap = &mut overlaps[one * size + other];
            overlap.both += features;
            overlap.same += if go(up, up) || go(down, down) { features } else { 0 };
            overlap.opposite += if go(up, down) || go(down, up) { features } else { 0 };
        }
    }
    let mut pairs: Vec<(usize, usize)> =
        (0..size).flat_map(|one| (one + 1..size).map(move |other| (one, other))).collect();
    pairs.sort_by_key(|&(one, other)| std::cmp::Reverse(overlaps[one * size + other].both));
    let mut table = Grid::new(["Pair", "Called in both", "Same direction", "Opposite"]);
    for &(one, other) in pairs.iter().take(MOST_ROWS) {
        let Overlap { both, same, opposite } = overlaps[one * size + other];
        table.row([format!("{} and {}", names[one], names[other]), count(both), count(same), count(opposite)]);
    }
    let caption = "The pairs that share the most. Comparisons with one reference group share its noise, and so some calls by chance.";
    section.table("Calls in common", caption, table);
    let share = |cell: usize| 100.0 * overlaps[cell].both as f64 / overlaps[cell / size * (size + 1)].both as f64;
    let map = HeatMap {
        rows: ("Calls of", names),
        columns: ("Also called in", names),
        values: &(0..size * size).map(share).collect::<Vec<_>>(),
        unit: "Share of the row's calls (%)",
        shading: Shading::Between(0.0, 100.0),
        strips: &[],
        is_wide: false,
    };
    let drawing = (size >= FEWEST_DRAWN).then(|| map.draw()).flatten();
    section.figure("Overlap of the calls", "Darker pairs share more. A grey row has no calls.", drawing);
}
