//! What one stage adds to the report. All text is plain, and is escaped on its way into the page.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bunhill_stage::Result;

use crate::layout::Layout;
use crate::plot::Drawing;
use crate::words::{distinct, slug};

/// A stage's part of the page, with what it adds to the opening summary and to the methods.
#[derive(Debug, Default)]
pub struct Section {
    pub(crate) title: &'static str,
    pub(crate) lead: Vec<String>,
    pub(crate) panels: Vec<Panel>,
    pub(crate) answers: Vec<String>,
    pub(crate) answer_tables: Vec<Grid>,
    pub(crate) worries: Vec<String>,
    pub(crate) wants: Vec<String>,
    pub(crate) methods: Vec<String>,
    pub(crate) references: Vec<&'static str>,
    /// How its stage's tables appear under Results.
    pub layouts: Vec<Layout>,
    choice: Option<String>,
}

/// A figure or a table, with its words.
#[derive(Debug)]
pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) caption: String,
    /// The comparison, trait or pair that it belongs to.
    pub(crate) choice: Option<String>,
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
    pub(crate) drawing: Drawing,
}

/// A small table of text. Columns of numbers are set flush right.
#[derive(Debug, Default)]
pub struct Grid {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Grid {
    /// A table with these headings.
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub(crate) fn alignment(&self, column: &usize) -> &'static str {
        let is_number = |cell: &String| cell.chars().all(|letter| "0123456789.,%−–-+e∞ to".contains(letter));
        let mut cells = self.rows.iter().filter_map(|row| row.get(*column));
        if *column > 0 && cells.all(is_number) { "number" } else { "text" }
    }
}

impl Section {
    pub(crate) fn new(title: &'static str) -> Self {
        Self { title, ..Self::default() }
    }

    /// A sentence for the top of the page: what was found.
    pub fn answer(&mut self, text: impl Into<String>) {
        self.answers.push(text.into());
    }

    /// A table for the top of the page.
    pub fn answer_table(&mut self, table: Grid) {
        self.answer_tables.push(table);
    }

    /// Something that should worry the reader, for the top of the page. The steps' own warnings are already there.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.worries.push(text.into());
    }

    /// What a further input would add: "The sample sheet (-s) would colour the samples by group."
    pub fn suggest(&mut self, text: impl Into<String>) {
        self.wants.push(text.into());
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
        self.answers.push(text.into());
    }

    /// Use [`warn`](Self::warn).
    pub fn worry(&mut self, text: impl Into<String>) {
        self.warn(text);
    }

    /// Use [`suggest`](Self::suggest).
    pub fn want(&mut self, text: impl Into<String>) {
        self.suggest(text);
    }

    /// Use [`introduce`](Self::introduce).
    pub fn say(&mut self, text: impl Into<String>) {
        self.introduce(text);
    }

    /// Sentences for the methods paragraph, and the full references of the papers that they cite.
    pub fn method(&mut self, text: impl Into<String>, references: &[&'static str]) {
        self.methods.push(text.into());
        self.references.extend(references);
    }

    /// A figure, with a caption that says how to read it. One with nothing to draw is left out.
    pub fn figure(&mut self, title: impl Into<String>, caption: impl Into<String>, drawing: Option<Drawing>) {
        let (Some(drawing), title) = (drawing, title.into()) else { return };
        let stem = slug(&format!("{} {title} {}", self.title, self.choice.as_deref().unwrap_or_default()));
        let mut file = stem.clone();
        for copy in 2.. {
            if self.figures().all(|figure| figure.file != file) {
                break;
            }
            file = format!("{stem}-{copy}");
        }
        self.push(title, caption.into(), Body::Figure(Figure { file, drawing }));
    }

    /// A small table. One with no rows is left out.
    pub fn table(&mut self, title: impl Into<String>, caption: impl Into<String>, table: Grid) {
        if !table.rows.is_empty() {
            self.push(title.into(), caption.into(), Body::Table(table));
        }
    }

    fn push(&mut self, title: String, caption: String, body: Body) {
        self.panels.push(Panel { title, caption, choice: self.choice.clone(), body });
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
        let mut section = Section::new("Calls");
        section.attempt("first", |_| panic!("odd data"));
        for name in ["α", "β"] {
            section.choice(name, |section| {
                let mut plot = Plot::new(Axis::new("x"), Axis::new("y"));
                section.figure("Volcano", "", plot.points([(1.0, 2.0)], BLUE).draw());
                Ok(())
            });
        }
        assert_eq!(section.worries.len(), 1);
        assert_eq!(
            section.figures().map(|figure| &figure.file).collect::<Vec<_>>(),
            ["calls-volcano", "calls-volcano-2"]
        );
    }
}
