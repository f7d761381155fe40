//! What one stage adds to the report. All text is plain, and is escaped on its way into the page.

mod grid;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bunhill_stage::Result;
pub use grid::Grid;
use serde_json::Value;

use crate::layout::Layout;
use crate::plot::Drawing;
use crate::words::{distinct, slug};

/// A stage's part of the page, with what it adds to the opening summary and to the methods.
#[derive(Debug, Default)]
pub struct Section {
    pub(crate) title: &'static str,
    pub(crate) stratum: Option<String>,
    pub(crate) lead: Vec<String>,
    pub(crate) panels: Vec<Panel>,
    pub(crate) answers: Vec<String>,
    pub(crate) answer_tables: Vec<Grid>,
    pub(crate) warnings: Vec<String>,
    pub(crate) passed: Vec<&'static str>,
    pub(crate) notes: Vec<String>,
    pub(crate) suggestions: Vec<String>,
    pub(crate) methods: Vec<String>,
    pub(crate) references: Vec<&'static str>,
    pub(crate) layouts: Vec<Layout>,
    choice: Option<String>,
}

/// A figure or a table, with its words.
#[derive(Debug)]
pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) caption: String,
    /// The comparison, trait or pair that it belongs to.
    pub(crate) choice: Option<String>,
    /// That and its stratum, in words.
    pub(crate) subject: String,
    pub(crate) body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    Figure(Figure),
    Table(Grid),
}

#[derive(Debug)]
pub(crate) struct Figure {
    /// The name under which it is saved, unique in the report.
    pub(crate) file: String,
    /// What stands above it when it is saved.
    pub(crate) heading: String,
    pub(crate) drawing: Drawing,
    /// For principal components, what the script needs to colour them by any column.
    pub(crate) components: Option<Value>,
}

impl Section {
    pub(crate) fn new(title: &'static str, stratum: Option<String>) -> Self {
        Self { title, stratum, ..Self::default() }
    }

    /// A sentence for the top of the page: what was found.
    pub fn answer(&mut self, text: impl Into<String>) {
        self.answers.push(text.into());
    }

    /// A table for the top of the page.
    pub fn answer_table(&mut self, table: Grid) {
        self.answer_tables.push(table);
    }

    /// A warning to the reader, for the top of the page. The steps' own warnings are already there.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.warnings.push(text.into());
    }

    /// What a further input would add: "The sample sheet (-s) would colour the samples by group."
    pub fn suggest(&mut self, text: impl Into<String>) {
        self.suggestions.push(text.into());
    }

    /// Sentences under the section's heading.
    pub fn introduce(&mut self, text: impl Into<String>) {
        self.lead.push(text.into());
    }

    /// Says how one of the stage's tables appears under Results.
    pub fn list(&mut self, layout: Layout) {
        self.layouts.push(layout);
    }

    /// A fact about the analysis that a reader of the results must know, for the top of the page. It is no warning.
    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    /// A check that found nothing, as a clause: "no sample stands apart". The page lists these if nothing warns.
    pub fn passed(&mut self, clause: &'static str) {
        self.passed.push(clause);
    }

    /// Sentences for the methods paragraph, and the full references of the papers that they cite.
    pub fn method(&mut self, text: impl Into<String>, references: &[&'static str]) {
        self.methods.push(text.into());
        self.references.extend(references);
    }

    /// A figure, with a caption that says how to read it. One with nothing to draw is left out.
    pub fn figure(&mut self, title: impl Into<String>, caption: impl Into<String>, drawing: Option<Drawing>) {
        let (Some(drawing), title) = (drawing, title.into()) else { return };
        let subject = self.subject();
        let heading = if subject.is_empty() { title.clone() } else { format!("{title}: {subject}") };
        let file = slug(&format!("{} {heading}", self.title));
        self.push(title, caption.into(), Body::Figure(Figure { file, heading, drawing, components: None }));
    }

    /// Lets the reader redraw the latest figure, which is of principal components, from this data.
    pub(crate) fn offer_components(&mut self, components: Value) {
        if let Some(Panel { body: Body::Figure(figure), .. }) = self.panels.last_mut() {
            figure.components = Some(components);
        }
    }

    /// The choice and the stratum that are being drawn.
    fn subject(&self) -> String {
        [&self.choice, &self.stratum].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// Numbers any figure whose file's name is taken.
    pub(crate) fn name_files(&mut self, taken: &mut HashSet<String>) {
        for panel in &mut self.panels {
            let Body::Figure(figure) = &mut panel.body else { continue };
            let (stem, mut copy) = (figure.file.clone(), 1);
            while !taken.insert(figure.file.clone()) {
                copy += 1;
                figure.file = format!("{stem}-{copy}");
            }
        }
    }

    /// A small table. One with no rows is left out.
    pub fn table(&mut self, title: impl Into<String>, caption: impl Into<String>, table: Grid) {
        if !table.rows.is_empty() {
            self.push(title.into(), caption.into(), Body::Table(table));
        }
    }

    fn push(&mut self, title: String, caption: String, body: Body) {
        self.panels.push(Panel { title, caption, choice: self.choice.clone(), subject: self.subject(), body });
    }

    /// Runs `draw`. If it fails, the page says that `what` is missing, and the rest is still written.
    pub fn attempt(&mut self, what: &str, draw: impl FnOnce(&mut Self) -> Result<()>) {
        let problem = match catch_unwind(AssertUnwindSafe(|| draw(self))) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "a fault in Bunhill".into(),
        };
        tracing::warn!("the report lacks part of '{what}': {problem}");
        self.warn(format!("Part of “{what}” could not be shown: {problem}."));
    }

    /// [`attempt`](Self::attempt) for figures that read nothing.
    pub fn draw(&mut self, what: &str, draw: impl FnOnce(&mut Self)) {
        self.attempt(what, |section| {
            draw(section);
            Ok(())
        });
    }

    /// [`attempt`](Self::attempt) for the figures of one comparison, trait or pair. The reader sees one such
    /// choice at a time, from a menu.
    pub fn choice(&mut self, name: &str, draw: impl FnOnce(&mut Self) -> Result<()>) {
        self.choice = Some(name.to_owned());
        self.attempt(&format!("{}: {name}", self.title), draw);
        self.choice = None;
    }

    pub(crate) fn is_shown(&self) -> bool {
        !self.panels.is_empty() || !self.lead.is_empty()
    }

    pub(crate) fn choices(&self) -> Vec<&str> {
        distinct(self.panels.iter().filter_map(|panel| panel.choice.as_deref()))
    }

    pub(crate) fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.panels.iter().filter_map(|panel| match &panel.body {
            Body::Figure(figure) => Some(figure),
            Body::Table(_) => None,
        })
    }

    pub(crate) fn anchor(&self) -> String {
        slug(self.title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::{Axis, BLUE, Plot};

    #[test]
    fn a_failed_figure_spares_the_rest_and_names_stay_distinct() {
        let mut section = Section::new("Calls", None);
        section.attempt("first", |_| panic!("odd data"));
        for name in ["α", "β"] {
            section.choice(name, |section| {
                let mut plot = Plot::new(Axis::new("x"), Axis::new("y"));
                section.figure("Volcano", "", plot.points([(1.0, 2.0)], BLUE).draw());
                Ok(())
            });
        }
        section.name_files(&mut HashSet::new());
        assert_eq!(section.warnings.len(), 1);
        assert_eq!(
            section.figures().map(|figure| &figure.file).collect::<Vec<_>>(),
            ["calls-volcano", "calls-volcano-2"]
        );
    }
}
