//! One offline HTML report of an analysis.
//!
//! A stage's part of the report is one file under `sections/`. It reads the [`inputs`], draws with [`plot`], and
//! fills a [`section::Section`].

mod calls;
mod charts;
mod comparison;
mod components;
mod declaration;
mod excerpt;
pub mod inputs;
pub mod layout;
mod listing;
mod modelled;
mod packing;
mod page;
pub mod plot;
mod provenance;
mod ranking;
mod references;
mod samples;
pub mod section;
mod sections;
mod title;
pub mod words;

use std::path::PathBuf;

use bunhill_stage::{Context, Output, ReadFlags, Result, Stage};
use bunhill_tables::{Partial, commit};
use inputs::Study;
use section::Section;
use sections::Sections;

/// Write one offline HTML page of an analysis, with its figures, results and methods
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Tables of one analysis, in any order: the results, and the matrices that led to them
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    input: Vec<PathBuf>,
    /// The sample sheet, to show samples by group and batch
    #[arg(short, long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    /// The page
    #[arg(short, long, value_name = "HTML")]
    output: Output,
    /// A folder in which to save each figure as SVG
    #[arg(long, value_name = "DIR")]
    figures: Option<Output>,
    /// The page's heading [default: what was compared, and the data's file]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Stage for Args {
    const NAME: &'static str = "report";
    const EXAMPLE: &'static str = "bunhill report -i results.parquet -o report.html\n\
        bunhill report -i raw.tsv normalized.parquet results.parquet -s samples.tsv -o report.html --figures figures";

    fn run(self, context: &Context) -> Result<()> {
        let study = Study::open(&self.input, self.samples.as_deref(), &self.reading, context)?;
        let sections = Sections::build(&study);
        let title = self.title.unwrap_or_else(|| title::of(&study, &sections));
        let page = page::render(&title, &study, &sections, &context.step(()))?;
        let mut files = vec![Partial::write(&self.output, |file| file.write_all(page.as_bytes()))?];
        if let Some(folder) = &self.figures {
            for figure in sections.all().flat_map(Section::figures) {
                let path = folder.join(format!("{}.svg", figure.file));
                let svg = figure.drawing.under_heading(&figure.heading);
                files.push(Partial::write(&path, |file| file.write_all(svg.as_bytes()))?);
            }
        }
        Ok(commit(files)?)
    }
}
