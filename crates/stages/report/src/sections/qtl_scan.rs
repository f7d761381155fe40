//! `qtl-scan`: LOD curves, their peaks, and the genotype means there.

use bunhill_stage::Result;
use bunhill_tables::{Frame, Kind, Step, Table};
use serde::Deserialize;

use super::genome::Genome;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, BLUE, GREY, ORANGE, Plot, histogram};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number};

const HALEY: &str = "Haley CS, Knott SA (1992). A simple regression method for mapping quantitative trait loci in line \
    crosses using flanking markers. Heredity 69, 315–324.";
const CHURCHILL: &str = "Churchill GA, Doerge RW (1994). Empirical threshold values for quantitative trait mapping. \
    Genetics 138, 963–971.";
/// The most peaks of a trait whose means are drawn, and the most in the opening table.
const MOST_MEANS: usize = 4;
const MOST_ROWS: usize = 15;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fitted {
    individuals: usize,
    positions: usize,
    genotypes: Vec<String>,
    traits_scanned: usize,
    traits_with_qtl: Option<usize>,
    /// All the traits, or the strongest of many.
    traits: Vec<Trait>,
}

#[derive(Deserialize)]
struct Trait {
    place: usize,
    name: String,
    threshold: Option<f64>,
    peaks: Vec<Peak>,
}

#[derive(Deserialize)]
struct Peak {
    chromosome: String,
    position: f64,
    marker: String,
    lod: f64,
    interval: [f64; 2],
    p_value: Option<f64>,
    means: Vec<Mean>,
}

#[derive(Deserialize)]
struct Mean {
    count: f64,
    raw: Option<f64>,
    shrunk: Option<f64>,
    sd: f64,
}

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(step) = inputs.step("qtl-scan") else { return Ok(()) };
    let fitted = Fitted::deserialize(&step.fitted).unwrap_or_default();
    describe(step, &fitted, section);
    let scan = inputs.table(Kind::Scan);
    let rows_of = |scan: &Table, place: usize| {
        scan.read(
            &["chromosome", "position", "lod"],
            place * fitted.positions..scan.rows().min((place + 1) * fitted.positions),
        )
    };
    let is_one_of_many = fitted.traits_scanned > fitted.traits.len();
    match (scan, inputs.table(Kind::Peaks)) {
        (None, _) => section.want("The scan itself would give the LOD curves."),
        (Some(scan), Some(peaks)) if is_one_of_many => hotspots(&Genome::new(&rows_of(scan, 0)?)?, peaks, section)?,
        _ => {}
    }
    for each in &fitted.traits {
        section.choice(&each.name, |section| {
            scan.map(|scan| curve(&rows_of(scan, each.place)?, each, section)).transpose()?;
            let mut peaks: Vec<&Peak> = each.peaks.iter().collect();
            peaks.sort_by(|one, other| other.lod.total_cmp(&one.lod));
            peaks.into_iter().take(MOST_MEANS).for_each(|peak| means(peak, &each.name, &fitted.genotypes, section));
            Ok(())
        });
    }
    Ok(())
}

fn describe(step: &Step, fitted: &Fitted, section: &mut Section) {
    let scanned =
        format!("{} in {}", counted(fitted.traits_scanned, "trait"), counted(fitted.individuals, "individual"));
    match fitted.traits_with_qtl {
        Some(found) => section.answer(format!("Of {scanned}, the Bayes factor finds a QTL for {}.", count(found))),
        None => {
            section.answer(format!("The genome was scanned for {scanned}."));
            section.want("A run with --peaks would list the QTL, and draw the strongest traits.");
        }
    }
    let is_part = (1..fitted.traits_scanned).contains(&fitted.traits.len());
    if is_part {
        section.say(format!("The {} with the highest LOD are drawn.", counted(fitted.traits.len(), "trait")));
    }
    let mut table =
        Grid::new(["Trait", "Chromosome", "cM", "Bayes interval", "Nearest marker", "LOD", "Genome-wide p"]);
    let mut peaks: Vec<_> =
        fitted.traits.iter().flat_map(|each| each.peaks.iter().map(move |peak| (each, peak))).collect();
    peaks.sort_by(|one, other| other.1.lod.total_cmp(&one.1.lod));
    if peaks.len() > MOST_ROWS || is_part && !peaks.is_empty() {
        let whose = if is_part { format!(" of the {} strongest traits", fitted.traits.len()) } else { String::new() };
        let part = if peaks.len() > MOST_ROWS { format!("{MOST_ROWS} highest of the ") } else { String::new() };
        section
            .answer(format!("The table shows the {part}{}{whose}; --peaks lists all.", counted(peaks.len(), "peak")));
    }
    for (each, peak) in peaks.into_iter().take(MOST_ROWS) {
        table.row([
            each.name.clone(),
            peak.chromosome.clone(),
            number(peak.position),
            peak.interval.map(number).join(" to "),
            peak.marker.clone(),
            number(peak.lod),
            number(peak.p_value.unwrap_or(f64::NAN)),
        ]);
    }
    if !table.rows.is_empty() {
        section.answer_table(table);
    }
    let covariates =
        step.setting("formula").map(|formula| format!(", with the covariates {formula}")).unwrap_or_default();
    section.method(
        format!(
            "The autosomes were scanned at {} by regression on genotype probabilities (Haley and Knott 1992){covariates}. \
             QTL were added to a trait's model while the Bayes factor, averaged over positions, was above 10.",
            counted(fitted.positions, "position")
        ),
        &[HALEY],
    );
    if let Some(permutations @ 1..) = step.settings.get("permutations").and_then(|value| value.as_u64()) {
        let text =
            format!("Thresholds came from {} permutations (Churchill and Doerge 1994).", count(permutations as usize));
        section.method(text, &[CHURCHILL]);
    }
}

fn curve(frame: &Frame, each: &Trait, section: &mut Section) -> Result<()> {
    let genome = Genome::new(frame)?;
    let points: Vec<_> = genome.rows.iter().copied().zip(frame.numbers("lod")?).collect();
    let chromosomes = points.chunk_by(|one, other| one.0.0 == other.0.0);
    let line =
        chromosomes.flat_map(|points| points.iter().map(|&((_, place), lod)| (place, lod)).chain([(f64::NAN, 0.0)]));
    let mut plot = Plot::new(genome.axis.clone(), Axis::new("LOD").including(0.0)).wide();
    if !each.peaks.is_empty() {
        let interval = |peak: &Peak| {
            let [low, high] = peak.interval.map(|end| genome.place(&peak.chromosome, end));
            (low, high, peak.lod)
        };
        plot.bars(each.peaks.iter().map(interval), ORANGE.opacity(0.3).named("Bayes interval"));
    }
    plot.line(line, BLUE);
    if let Some(threshold) = each.threshold {
        plot.horizontal(threshold, BLACK.dashed().named("Genome-wide threshold"));
    }
    plot.labels(
        each.peaks.iter().map(|peak| ((genome.place(&peak.chromosome, peak.position), peak.lod), peak.marker.clone())),
    );
    section.figure(
        "LOD curve",
        "The evidence for one QTL at each position. Peaks are named by their nearest marker.",
        plot.draw(),
    );
    Ok(())
}

fn means(peak: &Peak, name: &str, genotypes: &[String], section: &mut Section) {
    let labels: Vec<String> =
        genotypes.iter().zip(&peak.means).map(|(name, mean)| format!("{name} ({:.0})", mean.count)).collect();
    let means = || (0..).map(f64::from).zip(&peak.means);
    let shrunk = || means().filter_map(|(place, mean)| Some((place, mean.shrunk?, 1.96 * mean.sd)));
    let mut plot = Plot::new(Axis::categories("Genotype (individuals)", &labels), Axis::new(name)).height(190.0);
    plot.points(
        means().filter_map(|(place, mean)| Some((place - 0.1, mean.raw?))),
        GREY.size(7.0).named("Least squares"),
    )
    .segments(shrunk().map(|(place, mean, reach)| ((place, mean - reach), (place, mean + reach))), BLUE)
    .points(shrunk().map(|(place, mean, _)| (place, mean)), BLUE.size(8.0).named("Shrunken, with 95% interval"));
    let title = format!("Means on chromosome {} at {} cM", peak.chromosome, number(peak.position));
    section.figure(title, "A peak is chosen for being high, so these differences tend to be overstated.", plot.draw());
}

fn hotspots(genome: &Genome, peaks: &Table, section: &mut Section) -> Result<()> {
    let peaks = peaks.read(&["chromosome", "position"], 0..peaks.rows())?;
    let (chromosomes, positions) = (peaks.text("chromosome")?, peaks.numbers("position")?);
    let places: Vec<f64> =
        chromosomes.iter().flatten().zip(positions).map(|(name, position)| genome.place(name, position)).collect();
    let end = genome.rows.last().map_or(1.0, |&(_, place)| place.max(1.0));
    let mut plot = Plot::new(genome.axis.clone(), Axis::new("Peaks").whole()).wide().height(190.0);
    plot.bars(histogram(&places, 0.0, end, 200), BLUE);
    let caption = "Where the peaks of all traits lie. A tall bar is a regulator of many traits, or a hidden batch that \
        happens to follow a genotype.";
    section.figure("Peaks along the genome", caption, plot.draw());
    Ok(())
}
