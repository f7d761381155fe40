//! One offline HTML report of an analysis.
//!
//! A stage's part of the report is one file under `sections/`. It reads the [`inputs`], draws with [`plot`], and
//! fills a [`section::Section`].

mod charts;
mod comparison;
mod declaration;
mod excerpt;
pub mod inputs;
pub mod layout;
mod listing;
mod page;
pub mod plot;
mod references;
mod samples;
pub mod section;
mod sections;
pub mod words;

use std::path::PathBuf;

use bunhill_stage::{Context, Output, ReadFlags, Result, Stage};
use bunhill_tables::{Partial, commit};
use inputs::Inputs;
use listing::Listings;
use section::Section;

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
    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "Analysis report")]
    title: String,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Stage for Args {
    const NAME: &'static str = "report";
    const EXAMPLE: &'static str = "bunhill report -i results.parquet -o report.html\n\
        bunhill report -i raw.tsv normalized.parquet results.parquet -s samples.tsv -o report.html --figures figures";

    fn run(self, context: &Context) -> Result<()> {
        let inputs = Inputs::open(&self.input, self.samples.as_deref(), &self.reading, context)?;
        let (mut results, mut listings) = (Section::new("Results"), Listings::default());
        let list = || results.attempt("Results", |_| Listings::of(&inputs).map(|found| listings = found));
        let (mut sections, ()) = rayon::join(|| sections::build(&inputs), list);
        sections.push(results);
        let page = page::render(&self.title, &inputs, &sections, &listings, &context.step(()))?;
        let mut files = vec![Partial::write(&self.output, |file| file.write_all(page.as_bytes()))?];
        if let Some(folder) = &self.figures {
            for figure in sections.iter().flat_map(|section| section.figures()) {
                let path = folder.join(format!("{}.svg", figure.file));
                files.push(Partial::write(&path, |file| file.write_all(figure.drawing.svg.as_bytes()))?);
            }
        }
        Ok(commit(files)?)
    }
}
