//! Single cells of several donors, before and after stimulation, as Cell Ranger leaves them.
//!
//! Each cell type has its own abundances and its own response. Donors and their samples vary about those, so that
//! cells of one sample are not independent. The last cell type is too rare to test.

use std::fmt::Write;

use bunhill_contracts::columns;
use bunhill_stage::{Context, Output, Result, Stage};
use bunhill_stats::random::{normal, stream};
use bunhill_tables::{Frame, Partial, commit};
use clap::value_parser;

const GENES: usize = 600;
/// Each type, and its cells in one sample.
const CELL_TYPES: [(&str, usize); 4] = [("T cells", 60), ("B cells", 30), ("Monocytes", 40), ("Platelets", 2)];
const CONDITIONS: [&str; 2] = ["control", "stimulated"];
const RESPONDING: f64 = 0.1;
const EFFECT_SD: f64 = 1.5;
/// SDs of a gene's log2 abundance.
const DONOR_SD: f64 = 0.4;
const SAMPLE_SD: f64 = 0.15;

/// A 10x folder of counts, with a sheet of the cells, the truth and a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for counts/, cells.csv, truth.parquet and config.yaml
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// The number of donors, each with a sample in both conditions
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(2..=200))]
    donors: u32,
}

/// The text of the files, as it grows.
#[derive(Default)]
struct Cells {
    count: usize,
    barcodes: String,
    sheet: String,
    entries: String,
}

impl Stage for Args {
    const NAME: &'static str = "simulate cells";
    const EXAMPLE: &'static str = "bunhill simulate cells -o trial";

    fn run(self, context: &Context) -> Result<()> {
        let (mut random, mut cells, mut all_effects) = (stream(context.seed, 0), Cells::default(), Vec::new());
        for (cell_type, count) in CELL_TYPES {
            let abundances: Vec<f64> = (0..GENES).map(|_| 1.5 * normal(&mut random) - 1.0).collect();
            let effects: Vec<f64> = (0..GENES).map(|_| super::effect(RESPONDING, EFFECT_SD, &mut random)).collect();
            for donor in 1..=self.donors {
                let baseline: Vec<f64> = abundances.iter().map(|log| log + DONOR_SD * normal(&mut random)).collect();
                for (condition, dose) in CONDITIONS.iter().zip([0.0, 1.0]) {
                    let mean =
                        |(log, effect): (&f64, &f64)| (log + dose * effect + SAMPLE_SD * normal(&mut random)).exp2();
                    let means: Vec<f64> = baseline.iter().zip(&effects).map(mean).collect();
                    for _ in 0..count {
                        let reads = means.iter().map(|&mean| super::reads(mean, &mut random));
                        cells.push(&format!("donor{donor},{condition},{cell_type}"), reads);
                    }
                }
            }
            all_effects.extend(effects);
        }
        let genes: Vec<String> = (1..=GENES).map(|number| format!("G{number:07}")).collect();
        let features: String =
            genes.iter().zip(1..).map(|(id, number)| format!("{id}\tGENE{number}\tGene Expression\n")).collect();
        let shape = format!("{GENES} {} {}", cells.count, cells.entries.lines().count());
        let texts = [
            (
                "counts/matrix.mtx",
                format!("%%MatrixMarket matrix coordinate integer general\n{shape}\n{}", cells.entries),
            ),
            ("counts/features.tsv", features),
            ("counts/barcodes.tsv", cells.barcodes),
            ("cells.csv", format!("barcode,donor,condition,celltype\n{}", cells.sheet)),
        ];
        let mut truth = Frame::default();
        truth.put_text(columns::FEATURE, CELL_TYPES.iter().flat_map(|_| &genes));
        truth.put_text(columns::STRATUM, CELL_TYPES.iter().flat_map(|(name, _)| [name; GENES]));
        truth.put_numbers("effect", all_effects);
        let config = include_str!("../../../../configs/cells.yaml");
        let mut files = Vec::from(super::truth_and_config(&self.output, &truth, config, context)?);
        for (name, text) in texts {
            files.push(Partial::write(&self.output.join(name), |file| file.write_all(text.as_bytes()))?);
        }
        Ok(commit(files)?)
    }
}

impl Cells {
    /// Adds a cell, with its cells of the sheet and its reads of each gene. Writing to a string cannot fail.
    fn push(&mut self, description: &str, reads: impl Iterator<Item = f64>) {
        self.count += 1;
        let cell = self.count;
        let _ = writeln!(self.barcodes, "CELL{cell:06}-1");
        let _ = writeln!(self.sheet, "CELL{cell:06}-1,{description}");
        for (reads, gene) in reads.zip(1..).filter(|(reads, _)| *reads > 0.0) {
            let _ = writeln!(self.entries, "{gene} {cell} {reads}");
        }
    }
}
