//! Brings the metadata of format version 1 up to date as a file is opened.

use crate::{Adjustment, Libraries, Metadata, Normalization};

/// The flags that version 1 kept only among a step's settings, and that its stage's record now holds.
const RECORDED_FLAGS: &[(&str, &[&str])] = &[
    ("normalize", &["model"]),
    ("shrink-variance", &["robust", "min-effect"]),
    ("threshold", &["rule", "fdr", "min-effect"]),
];

pub(crate) fn migrate(metadata: &mut Metadata) {
    metadata.normalization = Normalization::of_history(&metadata.history);
    metadata.libraries = Libraries::of_history(&metadata.history);
    metadata.adjustment = Adjustment::of_history(&metadata.history);
    for step in &mut metadata.history {
        let flags = RECORDED_FLAGS.iter().filter(|(stage, _)| *stage == step.stage).flat_map(|(_, flags)| *flags);
        for flag in flags {
            if let (Some(value), Some(record)) = (step.settings.get(*flag), step.fitted.as_object_mut()) {
                record.entry(flag.replace('-', "_")).or_insert(value.clone());
            }
        }
    }
}
