//! `qtl-scan`: LOD curves, their peaks, and the genotype means there.

use bunhill_contracts::columns::{CREDIBLE_HIGH, CREDIBLE_LOW, P_VALUE, Q_VALUE};
use bunhill_contracts::records::qtl_scan::{Findings, GenotypeMean, Mapping, Peak};
use bunhill_stage::Result;
use bunhill_stats::summary::order;
use bunhill_tables::{Frame, Kind, Table};

use super::genome::Genome;
use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::plot::{Axis, BLACK, BLUE, GREY, ORANGE, Plot, histogram};
use crate::section::{Grid, Section};
use crate::words::{count, counted, listed, number, percent};

const HALEY: &str = "Haley CS, Knott SA (1992). A simple regression method for mapping quantitative trait loci in line \
    crosses using flanking markers. Heredity 69, 315–324.";
const CHURCHILL: &str = "Churchill GA, Doerge RW (1994). Empirical threshold values for quantitative trait mapping. \
    Genetics 138, 963–971.";
/// The most peaks of a trait whose means are drawn, and the most in the opening table.
const MOST_MEANS: usize = 4;
const MOST_ROWS: usize = 15;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(fitted) = inputs.record::<Mapping>()? else { return Ok(()) };
    describe(&fitted, section);
    methods(&fitted, section);
    list(&fitted, section);
    let scan = inputs.table(Kind::Scan);
    let rows_of = |scan: &Table, place: usize| {
        scan.read(
            &["chromosome", "position", "lod"],
            place * fitted.positions..scan.rows().min((place + 1) * fitted.positions),
        )
    };
    let is_one_of_many = fitted.traits_scanned > fitted.traits.len();
    match (scan, inputs.table(Kind::Peaks)) {
        (None, _) => section.suggest("The scan itself would give the LOD curves."),
        (Some(scan), Some(peaks)) if is_one_of_many => hotspots(&Genome::new(&rows_of(scan, 0)?)?, peaks, section)?,
        _ => {}
    }
    for each in &fitted.traits {
        section.choice(&each.name, |section| {
            scan.map(|scan| curve(&rows_of(scan, each.place)?, each, &fitted, section)).transpose()?;
            let mut peaks: Vec<&Peak> = each.peaks.iter().collect();
            peaks.sort_by(|one, other| other.lod.total_cmp(&one.lod));
            peaks.into_iter().take(MOST_MEANS).for_each(|peak| means(peak, &each.name, &fitted.genotypes, section));
            Ok(())
        });
    }
    Ok(())
}

fn describe(fitted: &Mapping, section: &mut Section) {
    let scanned =
        format!("{} in {}", counted(fitted.traits_scanned, "trait"), counted(fitted.individuals, "individual"));
    match fitted.traits_with_qtl {
        Some(_) if fitted.traits_scanned == 1 && fitted.traits.len() == 1 => {
            let Findings { name, n_qtl, individuals, .. } = &fitted.traits[0];
            section.answer(format!(
                "The Bayes factor finds {n_qtl} QTL for {name}, in {}.",
                counted(*individuals, "individual")
            ));
        }
        Some(found) => section.answer(format!("Of {scanned}, the Bayes factor finds a QTL for {}.", count(found))),
        None => {
            section.answer(format!("The genome was scanned for {scanned}."));
            section.suggest("A run with --peaks would list the QTL, and draw the strongest traits.");
        }
    }
    if let Some(found) = fitted.discoveries {
        let verb = if found.traits == 1 { "has" } else { "have" };
        let (traits, rate) = (counted(found.traits, "trait"), percent(found.fdr));
        section.answer(format!("At a false discovery rate of {rate}, {traits} {verb} a peak."));
    }
    let is_part = (1..fitted.traits_scanned).contains(&fitted.traits.len());
    if is_part {
        section.introduce(format!("The {} with the highest LOD are drawn.", counted(fitted.traits.len(), "trait")));
    }
    let mut table = Grid::new([
        "Trait",
        "Chromosome",
        "Position (cM)",
        "Bayes interval (cM)",
        "Nearest marker",
        "LOD",
        "Genome-wide p",
    ]);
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
}

fn methods(fitted: &Mapping, section: &mut Section) {
    let mut covariates =
        fitted.formula.as_ref().map(|formula| format!(", with the covariates {formula}")).unwrap_or_default();
    if !fitted.marker_covariates.is_empty() {
        covariates += &format!(", given the genotypes at {}", listed(&fitted.marker_covariates));
    }
    section.method(
        format!(
            "The genome was scanned at {} by regression on genotype probabilities (Haley and Knott 1992){covariates}. \
             QTL were added to a trait's model while the Bayes factor, averaged over positions, was above {}.",
            counted(fitted.positions, "position"),
            fitted.least_bayes_factor
        ),
        &[HALEY],
    );
    if fitted.x_chromosome.is_some() {
        section.method("On the X chromosome, each sex and direction of the cross had its own mean and effect.", &[]);
    }
    if !fitted.left_out_chromosomes.is_empty() {
        section.method(format!("Chromosome {} was left out.", listed(&fitted.left_out_chromosomes)), &[]);
    }
    if fitted.permutations > 0 {
        let text =
            format!("Thresholds came from {} permutations (Churchill and Doerge 1994).", count(fitted.permutations));
        section.method(text, &[CHURCHILL]);
    }
}

fn list(fitted: &Mapping, section: &mut Section) {
    let place = [("trait", "Trait"), ("chromosome", "Chromosome"), ("position", "Position (cM)")];
    let peaks = Layout::new(Kind::Peaks, "Peaks").names(place).largest_first("lod").columns([
        ("marker", "Nearest marker"),
        ("lod", "LOD"),
        (CREDIBLE_LOW, "Interval from (cM)"),
        (CREDIBLE_HIGH, "Interval to (cM)"),
        ("variance_explained", "Share of variance"),
    ]);
    let has_p_values = fitted.traits.iter().any(|each| each.threshold.is_some());
    let peaks = peaks.columns(has_p_values.then_some((P_VALUE, "Genome-wide p")));
    section.list(peaks.columns(fitted.discoveries.map(|_| (Q_VALUE, "q across traits"))));
    let scan = Layout::new(Kind::Scan, "LOD scores").names(place).columns([("marker", "Marker"), ("lod", "LOD")]);
    section.list(scan.largest_first("lod"));
}

fn curve(frame: &Frame, each: &Findings, fitted: &Mapping, section: &mut Section) -> Result<()> {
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
    let on_x = |(row, chromosome): (usize, Option<&str>)| (chromosome == fitted.x_chromosome.as_deref()).then_some(row);
    let first_on_x = frame.text("chromosome")?.iter().enumerate().find_map(on_x).unwrap_or(points.len());
    let levels = [(&points[..first_on_x], each.threshold), (&points[first_on_x..], each.x_threshold)];
    let levels: Vec<_> = levels
        .into_iter()
        .filter_map(|(part, threshold)| Some(((part.first()?.0.1, threshold?), (part.last()?.0.1, threshold?))))
        .collect();
    if !levels.is_empty() {
        plot.segments(levels, BLACK.dashed().named("Genome-wide threshold"));
    }
    let highest_first = order(&frame.numbers("lod")?).into_iter().rev();
    let first = each.place * fitted.positions;
    plot.rows(Kind::Scan, highest_first.map(|row| ((points[row].0.1, points[row].1), first + row)));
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
    let label = |(place, mean): (usize, &GenotypeMean)| {
        let name = mean.genotype.as_ref().or(genotypes.get(place)).map_or("", String::as_str);
        format!("{name} ({})", count(mean.count.round() as usize))
    };
    let labels: Vec<String> = peak.means.iter().enumerate().map(label).collect();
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
