//! Simulated protein families, whose true distances and alignments are known.

use std::path::Path;

use bunhill_formats::sequences;
use bunhill_stage::Result;
use bunhill_stats::summary::mean;
use bunhill_tables::{Frame, Table};

use super::{Example, simulate, unpack};

pub(super) const DISTANCES: Example = Example {
    name: "evo-distance",
    title: "Evolutionary distances: an alignment of 24 simulated proteins",
    prepare: |folder, context| simulate(&["sequences", "--sequences", "24"], folder, context),
    explain: explain_distances,
};

pub(super) const ALIGNMENTS: Example = Example {
    name: "block-align",
    title: "Posterior alignment: every pair of 5 simulated proteins",
    prepare: |folder, context| {
        simulate(&["sequences", "--sequences", "5"], folder, context)?;
        unpack(folder, &[("config.yaml", include_bytes!("../../../../configs/block-align.yaml"))])
    },
    explain: explain_alignments,
};

fn explain_distances(folder: &Path, distances: &Frame) -> Result<Vec<String>> {
    let truth = Table::open(&folder.join("truth.parquet"))?.read_all()?.numbers("pam")?;
    let (modes, low, high) =
        (distances.numbers("pam_map")?, distances.numbers("credible_low")?, distances.numbers("credible_high")?);
    let errors: Vec<f64> = modes.iter().zip(&truth).map(|(mode, truth)| (mode - truth).abs()).collect();
    let covered = (0..truth.len()).filter(|&row| (low[row]..=high[row]).contains(&truth[row])).count();
    Ok(vec![
        format!(
            "The true distances average {:.0} PAM, and the estimates miss them by {:.1} on average.",
            mean(&truth),
            mean(&errors)
        ),
        format!("The 95% intervals hold {covered} of the {}. tree.nwk is their neighbour-joining tree.", truth.len()),
    ])
}

fn explain_alignments(folder: &Path, alignments: &Frame) -> Result<Vec<String>> {
    let (truth, residues) =
        (sequences::read(&folder.join("aligned.fasta"))?, Table::open(&folder.join("residues.parquet"))?.read_all()?);
    let true_columns = |side: &str| -> Result<Vec<Option<usize>>> {
        let column = |(id, position): (Option<&str>, f64)| {
            let letters = &truth.iter().find(|record| Some(record.id.as_str()) == id)?.residues;
            (0..letters.len()).filter(|&column| letters[column] != b'-').nth(position as usize - 1)
        };
        Ok(residues.text(side)?.iter().zip(residues.numbers(&format!("{side}_pos"))?).map(column).collect())
    };
    let (queries, targets, decoded) = (true_columns("query")?, true_columns("target")?, residues.flags("decoded")?);
    let of_decoded = |value: &dyn Fn(usize) -> f64| {
        100.0 * mean(&(0..decoded.len()).filter(|&row| decoded[row]).map(value).collect::<Vec<_>>())
    };
    let probabilities = residues.numbers("probability")?;
    let least =
        |column: &str| alignments.numbers(column).map(|values| values.into_iter().fold(f64::INFINITY, f64::min));
    Ok(vec![
        format!(
            "The most distant pair is {:.0}% identical, and every Bayes factor for relatedness is at least 10^{:.0}.",
            100.0 * least("identity")?,
            least("log10_bayes_factor")?.floor()
        ),
        format!(
            "The posterior expects {:.0}% of the aligned residues to be right, and {:.0}% are. alignments.txt shows them.",
            of_decoded(&|row| probabilities[row]),
            of_decoded(&|row| f64::from(queries[row] == targets[row]))
        ),
    ])
}
