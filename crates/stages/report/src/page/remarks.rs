//! What the sections and steps have to say at the top of the page, and the methods at its end.

use bunhill_stage::shell_words;
use bunhill_tables::Step;

use crate::inputs::{Inputs, Study};
use crate::section::Section;
use crate::sections::Sections;
use crate::words::{distinct, listed};

pub(super) struct Remarks {
    pub(super) warnings: Vec<String>,
    /// The checks that found nothing, as a sentence, if there are no warnings.
    pub(super) all_clear: Option<String>,
    pub(super) notes: Vec<String>,
    pub(super) suggestions: Vec<String>,
    /// Each analysis's stratum and its paragraph.
    pub(super) methods: Vec<(Option<String>, String)>,
    pub(super) references: Vec<&'static str>,
    pub(super) commands: String,
}

impl Remarks {
    /// `own` is the step that writes the page.
    pub(super) fn of(study: &Study, sections: &Sections, own: &Step) -> Self {
        let analyses = || study.analyses.iter().zip(&sections.of_analyses);
        let gathered = |part: fn(&Section) -> &Vec<String>, more: fn(&Inputs) -> Vec<String>| {
            let of = |(inputs, sections): (&Inputs, &Vec<Section>)| {
                sections.iter().flat_map(part).cloned().chain(more(inputs)).collect()
            };
            let overall = sections.overall.iter().flat_map(part).cloned();
            overall.chain(by_stratum(study, &analyses().map(of).collect::<Vec<_>>())).collect::<Vec<String>>()
        };
        let warnings = gathered(|section| &section.warnings, logged);
        let has_steps = study.analyses.iter().any(|inputs| !inputs.history.is_empty());
        let passed = sections.all().flat_map(|section| section.passed.iter().copied());
        let passed = distinct(has_steps.then_some("no step gave a warning").into_iter().chain(passed));
        let mut references = distinct(sections.all().flat_map(|section| section.references.iter().copied()));
        references.sort_unstable();
        let steps = study.analyses.iter().flat_map(|inputs| &inputs.history).chain(&study.gathering).chain([own]);
        Self {
            all_clear: (warnings.is_empty() && !passed.is_empty()).then(|| capitalised(&listed(&passed)) + "."),
            warnings,
            notes: gathered(|section| &section.notes, |_| Vec::new()),
            suggestions: gathered(|section| &section.suggestions, |_| Vec::new()),
            methods: analyses().map(|(inputs, sections)| (inputs.stratum.clone(), methods(inputs, sections))).collect(),
            references,
            commands: distinct(steps.map(|step| shell_words(&step.command))).join("\n"),
        }
    }
}

/// Each analysis's sentences, once each, after the strata that they hold for unless that is all of them.
fn by_stratum(study: &Study, sentences: &[Vec<String>]) -> Vec<String> {
    let placed = |sentence: &String| {
        let holds = study.analyses.iter().zip(sentences).filter(|(_, own)| own.contains(sentence));
        let strata: Vec<&String> = holds.filter_map(|(inputs, _)| inputs.stratum.as_ref()).collect();
        match (1..sentences.len()).contains(&strata.len()) {
            true => format!("{}: {sentence}", listed(&strata)),
            false => sentence.clone(),
        }
    };
    distinct(sentences.iter().flatten()).into_iter().map(placed).collect()
}

fn logged(inputs: &Inputs) -> Vec<String> {
    let sentence = |step: &Step, text: &str| format!("The {} step warned: {}.", step.stage, text.trim_end_matches('.'));
    inputs.history.iter().flat_map(|step| step.warnings.iter().map(move |text| sentence(step, text))).collect()
}

fn methods(inputs: &Inputs, sections: &[Section]) -> String {
    let mut sentences = distinct(sections.iter().flat_map(|section| section.methods.iter().cloned()));
    let versions = distinct(inputs.history.iter().map(|step| step.version.as_str()));
    if !versions.is_empty() {
        sentences.push(format!("The analysis used Bunhill {}.", versions.join(" and ")));
    }
    sentences.join(" ")
}

fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}
