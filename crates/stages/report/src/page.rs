//! The page: the answer first, then each section, the results, the methods and the commands.

mod remarks;

use std::collections::HashMap;

use askama::Template;
use bunhill_stage::{Error, Result};
use bunhill_tables::Step;
use rayon::prelude::*;
use remarks::Remarks;
use serde_json::json;

use crate::inputs::Study;
use crate::listing;
use crate::packing::Packed;
use crate::section::{Body, Figure, Section};
use crate::sections::Sections;
use crate::words::{counted, distinct, listed};

/// The bytes that a page may take, which any mail server passes.
const USUAL_SIZE: usize = 4_900_000;
/// The same for an analysis with more rows of results, or more samples, than these.
const LARGE_SIZE: usize = 9_800_000;
const LARGE_ROWS: usize = 120_000;
const LARGE_SAMPLES: usize = 1000;
/// Past these bytes of SVG, figures are compressed, and are unpacked when they are first shown.
const PLAIN_FIGURES: usize = 1_200_000;
/// The share of the page that figures may take.
const SHARE_FOR_FIGURES: f64 = 0.6;

const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("../templates/text.js"),
    include_str!("../templates/state.js"),
    include_str!("../templates/save.js"),
    include_str!("../templates/dots.js"),
    include_str!("../templates/chart.js"),
    include_str!("../templates/components.js"),
    include_str!("../templates/feature.js"),
    include_str!("../templates/listing.js"),
    include_str!("../templates/results.js"),
    include_str!("../templates/page.js"),
);
const STYLE: &str = concat!(include_str!("../templates/page.css"), include_str!("../templates/print.css"));

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    version: &'a str,
    /// The column of strata, and its levels.
    by: &'a str,
    strata: Vec<&'a String>,
    /// The sections that have an answer for the top of the page.
    answering: Vec<&'a Section>,
    /// What the files hold, if there is none.
    contents: String,
    remarks: Remarks,
    /// Each heading's sections, one for each stratum.
    chapters: Vec<Vec<&'a Section>>,
    /// The figures that are compressed, by their files. One that has no room is `None`.
    packed_figures: HashMap<&'a str, Option<Packed>>,
    has_results: bool,
    data: Vec<Packed>,
    style: &'a str,
    script: &'a str,
}

pub(crate) fn render(title: &str, study: &Study, sections: &Sections, own: &Step) -> Result<String> {
    let size = most_bytes(study);
    let figures: Vec<&Figure> = sections.all().flat_map(Section::figures).collect();
    let contents = study.analyses[0].tables().map(|(kind, table)| format!("{kind} ({})", counted(table.rows(), "row")));
    let contents: Vec<String> = contents.collect();
    let data: Vec<Packed> = figures.par_iter().filter_map(|figure| own_data(figure)).collect();
    let mut page = Page {
        title,
        version: &own.version,
        by: study.by.as_deref().unwrap_or("Stratum"),
        strata: study.analyses.iter().filter_map(|inputs| inputs.stratum.as_ref()).collect(),
        answering: sections.all().filter(|one| !one.answers.is_empty() || !one.answer_tables.is_empty()).collect(),
        contents: format!(
            "These files hold: {}.",
            if contents.is_empty() { "a sheet".into() } else { listed(&contents) }
        ),
        remarks: Remarks::of(study, sections, own),
        chapters: chapters(sections),
        packed_figures: pack(&figures, (SHARE_FOR_FIGURES * size as f64) as usize),
        has_results: false,
        data,
        style: STYLE,
        script: SCRIPT,
    };
    let text = |page: &Page<'_>| {
        page.render().map_err(|error| Error::Failed(format!("the page could not be written: {error}")))
    };
    // The page's other parts leave this much for the section of results itself.
    const RESULTS_MARKUP: usize = 20_000;
    let room = size.saturating_sub(text(&page)?.len() + RESULTS_MARKUP).max(size / 10);
    let mut results = Section::new("Results", None);
    results.attempt("Results", |_| {
        let parts = listing::parts(study, &sections.of_analyses, room)?;
        page.has_results = !parts.is_empty();
        page.data.extend(parts);
        Ok(())
    });
    if !results.warnings.is_empty() {
        page.remarks.warnings.extend(results.warnings);
        page.remarks.all_clear = None;
    }
    text(&page)
}

fn most_bytes(study: &Study) -> usize {
    let rows = study.analyses.iter().map(|inputs| match inputs.effects() {
        Some(effects) => effects.rows(),
        None => inputs.tables().map(|(_, table)| table.rows()).sum(),
    });
    let samples = study.analyses.iter().filter_map(|inputs| inputs.matrix.as_ref().or(inputs.raw.as_ref()));
    let samples = samples.map(|matrix| matrix.samples().len()).sum::<usize>();
    let is_large = rows.sum::<usize>() > LARGE_ROWS || samples > LARGE_SAMPLES || study.analyses.len() > 1;
    if is_large { LARGE_SIZE } else { USUAL_SIZE }
}

/// The sections that have something to show, by title, with those that span the strata last.
fn chapters(sections: &Sections) -> Vec<Vec<&Section>> {
    let all = || sections.of_analyses.iter().flatten().chain(&sections.overall);
    let titled = |title: &str| all().filter(|section| section.title == title && section.is_shown()).collect::<Vec<_>>();
    let titles = distinct(all().map(|section| section.title));
    titles.into_iter().map(titled).filter(|chapter| !chapter.is_empty()).collect()
}

fn pack<'a>(figures: &[&'a Figure], room: usize) -> HashMap<&'a str, Option<Packed>> {
    let mut used = 0;
    let is_plain = |figure: &&&Figure| {
        used += figure.drawing.svg.len();
        used <= PLAIN_FIGURES
    };
    let rest = &figures[figures.iter().take_while(is_plain).count()..];
    let packed: Vec<Packed> = rest.par_iter().map(|figure| Packed::text(&figure.drawing.svg)).collect();
    let mut used = PLAIN_FIGURES;
    let if_it_fits = |packed: Packed| {
        used += packed.len();
        (used <= room).then_some(packed)
    };
    rest.iter().map(|figure| figure.file.as_str()).zip(packed.into_iter().map(if_it_fits)).collect()
}

/// The names of a figure's own dots, and what the script needs to redraw it.
fn own_data(figure: &Figure) -> Option<Packed> {
    let named = &figure.drawing.targets.named;
    let fields = json!({
        "part": "figure",
        "file": figure.file,
        "reach": figure.drawing.targets.reach,
        "x": named.iter().map(|((across, _), _)| across).collect::<Vec<_>>(),
        "y": named.iter().map(|((_, down), _)| down).collect::<Vec<_>>(),
        "names": named.iter().map(|(_, name)| name).collect::<Vec<_>>(),
        "components": figure.components,
    });
    (!named.is_empty()).then(|| Packed::object(&fields, []))
}
