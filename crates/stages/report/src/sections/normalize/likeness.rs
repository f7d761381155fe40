//! How the samples group, which columns of the sheet that follows, and which samples stand apart.

use bunhill_stage::Result;
use bunhill_stats::summary::{median, observed, robust_sd};

use super::Stage;
use crate::charts;
use crate::components::{Components, Fit};
use crate::inputs::Inputs;
use crate::plot::{HeatMap, Shading};
use crate::samples::{Covariate, Samples};
use crate::section::{Grid, Section};
use crate::words::{count, listed, number, percent};

/// Correlations cost the square of this.
const MOST_CORRELATED: usize = 1000;
/// With fewer samples than this, none can be told to stand apart.
const FEWEST_CHECKED: usize = 4;
const MOST_COLUMNS: usize = 12;
/// A component is said to follow a column that explains this share of it,
const NOTABLE_SHARE: f64 = 0.2;
/// if the best of the sheet's columns would do so less often than this by chance.
const CHANCE: f64 = 0.05;

pub(super) fn draw(inputs: &Inputs, stage: &Stage<'_>, shows_batch: bool, section: &mut Section) -> Result<()> {
    let Stage { excerpt, samples, .. } = stage;
    let all = samples.order();
    let order: Vec<usize> = all.iter().copied().step_by(all.len().div_ceil(MOST_CORRELATED)).collect();
    let (mut correlations, size) = (excerpt.correlations(&order), order.len());
    (0..size).for_each(|place| correlations[place * size + place] = f64::NAN);
    let outliers: Vec<usize> = outliers(&correlations, size).into_iter().map(|place| order[place]).collect();
    let names: Vec<&String> = outliers.iter().map(|&sample| &samples.names[sample]).collect();
    let verdict =
        if names.is_empty() { "No sample stands apart.".into() } else { format!("Outliers: {}.", listed(&names)) };
    if !names.is_empty() {
        section.warn(format!(
            "Much less like any other sample than is usual here: {}. Check the quality and the label of each.",
            listed(&names)
        ));
    } else if size >= FEWEST_CHECKED {
        section.passed("no sample stands apart");
    }
    if let Some(found) = excerpt.components() {
        let columns = Covariate::all(inputs, &samples.names)?;
        components(&found, samples, &columns, &outliers, section);
        if let Some(batch) = samples.batch.as_ref().filter(|_| shows_batch) {
            let caption = "The same samples. Colours that separate show a batch effect.";
            let title = format!("Principal components, by {}", batch.name);
            section.figure(title, caption, found.draw(samples, Some(batch), &outliers));
        }
        followed(&found, &columns, section);
    }
    let (shown, [low, high]) = (samples.take(&order), [0.01, 1.0].map(|share| charts::quantile(&correlations, share)));
    let (low, high) = ((low * 100.0).floor() / 100.0, (high * 100.0).ceil() / 100.0);
    (0..size).for_each(|place| correlations[place * size + place] = 1.0);
    let map = HeatMap {
        rows: ("", &shown.names),
        columns: ("", &shown.names),
        values: &correlations,
        unit: "Pearson correlation",
        shading: Shading::Between(low.min(high - 0.01), high),
        strips: &shown.factors().cloned().collect::<Vec<_>>(),
        is_wide: false,
    };
    let part = if size < all.len() {
        format!(" Only {} samples are shown and checked.", number(size as f64))
    } else {
        String::new()
    };
    let caption = format!("Darker pairs are more alike, so a pale stripe is a sample unlike the rest. {verdict}{part}");
    section.figure("Correlations between samples", caption, map.draw().filter(|_| size > 1));
    Ok(())
}

fn components(found: &Components, samples: &Samples, columns: &[Covariate], outliers: &[usize], section: &mut Section) {
    let mut caption = format!("Near samples are alike in the {} most variable features.", count(found.features));
    let mut title = "Principal components".to_owned();
    if let Some(group) = &samples.group {
        title += &format!(", by {}", group.name);
        caption += " A sample among those of another group may be mislabelled, or the groups may differ little.";
    }
    let Some(drawing) = found.draw(samples, samples.group.as_ref(), outliers) else { return };
    section.figure(title, caption, Some(drawing));
    section.offer_components(found.for_script(samples, columns));
}

/// Which columns of the sheet each component follows.
fn followed(found: &Components, columns: &[Covariate], section: &mut Section) {
    let fits = columns.iter().filter_map(|column| Some((column.factor.name.as_str(), found.fits(column)?)));
    let mut fits: Vec<(&str, Vec<Fit>)> = fits.collect();
    let overall = |fits: &[Fit]| fits.iter().zip(&found.shares).map(|(fit, share)| fit.share * share).sum::<f64>();
    fits.sort_by(|one, other| overall(&other.1).total_cmp(&overall(&one.1)));
    let level = CHANCE / fits.len() as f64;
    let clause = |component: usize| {
        let is_clear = |fit: &Fit| fit.p_value < level && fit.share >= NOTABLE_SHARE;
        let clear = fits.iter().filter(|(_, fits)| is_clear(&fits[component]));
        let names: Vec<String> =
            clear.map(|(name, fits)| format!("{name} ({})", percent(fits[component].share))).collect();
        (!names.is_empty()).then(|| format!("PC{} follows {}", component + 1, listed(&names)))
    };
    let clauses: Vec<String> = (0..found.shares.len()).filter_map(clause).collect();
    let verdict = if clauses.is_empty() { "None clearly follows any column".into() } else { clauses.join("; ") };
    let headings = found.shares.iter().zip(1..).map(|(&share, place)| format!("PC{place} ({})", percent(share)));
    let mut table = Grid::new(["Column".to_owned()].into_iter().chain(headings));
    for (name, fits) in fits.iter().take(MOST_COLUMNS) {
        let share = |fit: &Fit| if fit.share < 0.01 { "0%".to_owned() } else { percent(fit.share) };
        table.row([name.to_string()].into_iter().chain(fits.iter().map(share)));
    }
    let part = if fits.len() > MOST_COLUMNS {
        format!(" These {MOST_COLUMNS} columns explain the most.")
    } else {
        String::new()
    };
    let caption = format!(
        "{verdict}. A cell is the share of a component that the column explains (adjusted R²), and a heading has the \
         component's share of all variance.{part}"
    );
    section.table("What the components follow", caption, table);
}

/// The samples whose 1 - r to their nearest neighbour is twice the median's, and four robust SDs above it.
/// A small group that is unlike the others still has its own replicates near it.
fn outliers(correlations: &[f64], size: usize) -> Vec<usize> {
    let distance = |row: &[f64]| 1.0 - row.iter().copied().fold(f64::NAN, f64::max);
    let distances: Vec<f64> = correlations.chunks(size).map(distance).collect();
    let mut known = observed(&distances);
    if known.len() < FEWEST_CHECKED {
        return Vec::new();
    }
    let usual = median(&mut known);
    let limit = usual + usual.max(4.0 * robust_sd(&known)).max(1e-6);
    (0..size).filter(|&sample| distances[sample] > limit).collect()
}
