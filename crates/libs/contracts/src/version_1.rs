//! Brings the metadata of format version 1 up to date as a file is opened.

use serde_json::json;

use crate::records::contrast::Comparison;
use crate::{Adjustment, Kind, Libraries, Metadata, Normalization, Step};

/// The flags that version 1 kept only among a step's settings, and that its stage's record now holds.
const RECORDED_FLAGS: &[(&str, &[&str])] = &[
    ("normalize", &["model"]),
    ("contrast", &["batch"]),
    ("shrink-variance", &["robust", "min-effect"]),
    ("threshold", &["rule", "fdr", "min-effect"]),
    ("batch-unconfound", &["fdr"]),
];

pub(crate) fn migrate(metadata: &mut Metadata) {
    metadata.normalization = Normalization::of_history(&metadata.history);
    metadata.libraries = Libraries::of_history(&metadata.history);
    metadata.adjustment = Adjustment::of_history(&metadata.history);
    // A saved contrast model holds a digest of its matrix's records, so those stay as they were written.
    if metadata.kind != Kind::Matrix {
        for step in &mut metadata.history {
            record_flags(step);
            record_comparisons(step);
        }
    }
}

fn record_flags(step: &mut Step) {
    let flags = RECORDED_FLAGS.iter().filter(|(stage, _)| *stage == step.stage).flat_map(|(_, flags)| *flags);
    for flag in flags {
        if let (Some(value), Some(record)) = (step.settings.get(*flag), step.fitted.as_object_mut()) {
            record.entry(flag.replace('-', "_")).or_insert(value.clone());
        }
    }
}

/// Says what each contrast compares, where `--variable` alone asked for them.
fn record_comparisons(step: &mut Step) {
    let has_others = ["contrast", "contrasts", "test"].iter().any(|flag| step.settings.contains_key(*flag));
    let variable = step.setting("variable").filter(|_| step.stage == "contrast" && !has_others).map(String::from);
    let (Some(variable), reference) = (variable, step.setting("reference").map(String::from)) else { return };
    let comparison = |name: &str| {
        let levels = match (&reference, name.rsplit_once("_vs_")) {
            (Some(reference), _) => Some([reference.as_str(), name.strip_suffix(&format!("_vs_{reference}"))?]),
            (None, Some((target, reference))) => Some([reference, target]),
            (None, None) => None,
        };
        let levels = levels.map(|levels| levels.map(String::from));
        Some(Comparison { contrast: name.to_owned(), variable: variable.clone(), levels })
    };
    for model in step.fitted.get_mut("models").and_then(|models| models.as_array_mut()).into_iter().flatten() {
        let names = model["contrasts"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
        let comparisons: Vec<Comparison> = names.filter_map(comparison).collect();
        if let Some(model) = model.as_object_mut() {
            model.insert("comparisons".to_owned(), json!(comparisons));
        }
    }
}
