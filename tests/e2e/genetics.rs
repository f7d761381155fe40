//! `genomic-select`, `associate` and `qtl-scan`, against their peers' answers and simulated truth.

mod association;
mod crosses;
mod files;
mod qtl_scan;
mod records;
mod selection;

use crate::support::{Sandbox, fixture};

fn golden(file: &str, column: &str) -> Vec<f64> {
    fixture(&format!("genetics/{file}")).numbers(column).unwrap()
}

/// Runs a command that writes out.parquet, and returns a column of it.
fn column(sandbox: &Sandbox, command: &str, name: &str) -> Vec<f64> {
    sandbox.run(command);
    sandbox.numbers("out.parquet", name)
}

/// Writes a copy of a tab-separated file, with each row below the header edited.
fn edit(sandbox: &Sandbox, from: &str, to: &str, change: impl Fn(usize, &mut Vec<String>)) {
    let text = sandbox.read(from);
    let line = |(row, line): (usize, &str)| {
        let mut cells: Vec<String> = line.split('\t').map(String::from).collect();
        if row > 0 {
            change(row - 1, &mut cells);
        }
        cells.join("\t") + "\n"
    };
    sandbox.write(to, text.lines().enumerate().map(line).collect::<String>());
}

/// Applies a function to the numbers among some cells.
fn transform(cells: &mut [String], function: impl Fn(f64) -> f64) {
    for cell in cells {
        *cell = cell.parse().map_or(cell.clone(), |value| function(value).to_string());
    }
}

#[test]
fn the_demos_end_in_reports_with_every_figure() {
    let sandbox = Sandbox::new();
    sandbox.run("demo breeding mapping -o .");
    for (demo, titles) in [
        (
            "breeding",
            &["Predicted and observed", "Marker effects", "Inclusion probabilities", "Trace of heritability"][..],
        ),
        ("mapping", &["LOD curve", "Means on chromosome"]),
    ] {
        let page = sandbox.read(&format!("{demo}/report.html"));
        assert!(titles.iter().all(|title| page.contains(title)) && !page.contains("could not be shown"), "{demo}");
    }
}
