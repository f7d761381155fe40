//! The page: the answer first, then each section, the methods and the commands.

use askama::Template;
use bunhill_stage::{Error, Result, shell_words};
use bunhill_tables::Step;

use crate::inputs::Inputs;
use crate::listing::Listings;
use crate::section::{Body, Grid, Section};
use crate::words::{counted, distinct, listed};

const SCRIPTS: [&str; 3] = [
    include_str!("../templates/page.js"),
    include_str!("../templates/feature.js"),
    include_str!("../templates/table.js"),
];

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    version: &'a str,
    answers: Vec<&'a str>,
    answer_tables: Vec<&'a Grid>,
    worries: Vec<String>,
    wants: Vec<&'a str>,
    sections: Vec<&'a Section>,
    methods: String,
    references: Vec<&'a str>,
    commands: String,
    style: &'a str,
    /// The results table's JSON, if there is one.
    data: Option<String>,
    script: String,
}

pub(crate) fn render(
    title: &str,
    inputs: &Inputs,
    sections: &[Section],
    listings: &Listings,
    own: &Step,
) -> Result<String> {
    let all = |part: fn(&Section) -> &Vec<String>| distinct(sections.iter().flat_map(part).map(String::as_str));
    let warnings = inputs.history.iter().flat_map(|step| step.warnings.iter().map(move |text| warning(step, text)));
    let mut references = distinct(sections.iter().flat_map(|section| section.references.iter().copied()));
    references.sort_unstable();
    let mut methods = all(|section| &section.methods).join(" ");
    let versions = distinct(inputs.history.iter().map(|step| step.version.as_str()));
    if !versions.is_empty() {
        methods += &format!(" The analysis used Bunhill {}.", versions.join(" and "));
    }
    let commands: Vec<String> = inputs.history.iter().chain([own]).map(|step| shell_words(&step.command)).collect();
    let data = (!listings.tables.is_empty()).then(|| listings.json());
    let contents: Vec<String> =
        inputs.tables().map(|(kind, table)| format!("{kind} ({})", counted(table.rows(), "row"))).collect();
    let contents =
        format!("These files hold: {}.", if contents.is_empty() { "a sheet".into() } else { listed(&contents) });
    let answers = Some(all(|section| &section.answers)).filter(|answers| !answers.is_empty());
    let page = Page {
        title,
        version: &own.version,
        answers: answers.unwrap_or(vec![&contents]),
        answer_tables: sections.iter().flat_map(|section| &section.answer_tables).collect(),
        worries: distinct(all(|section| &section.worries).into_iter().map(String::from).chain(warnings)),
        wants: all(|section| &section.wants),
        sections: sections.iter().filter(|section| !section.panels.is_empty() || !section.lead.is_empty()).collect(),
        methods,
        references,
        commands: commands.join("\n"),
        style: include_str!("../templates/page.css"),
        script: SCRIPTS[..if data.is_some() { 3 } else { 1 }].join("\n"),
        data,
    };
    page.render().map_err(|error| Error::Failed(format!("the page could not be written: {error}")))
}

fn warning(step: &Step, text: &str) -> String {
    format!("The {} step warned: {}.", step.stage, text.trim_end_matches('.'))
}
