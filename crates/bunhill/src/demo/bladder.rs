//! Normal bladder tissue from two batches, with known effects planted in the second.

use std::path::Path;

use bunhill_formats::ReadOptions;
use bunhill_stage::{Context, Result};
use bunhill_stats::random::{normal, stream, uniform};
use bunhill_tables::{Frame, Kind, MatrixWriter, Metadata, Scale, Table, commit, write_table};

use super::{Example, NOTICE, unpack};

const RESPONDING: f64 = 0.05;
const EFFECT_SD: f64 = 1.5;

pub(super) const EXAMPLE: Example = Example {
    name: "bladder",
    title: "Bladder: 4 control arrays in one batch, and 4 in another with effects planted (Dyrskjot et al. 2004)",
    prepare,
    explain,
};

fn prepare(folder: &Path, context: &Context) -> Result<()> {
    let files: [(&str, &[u8]); 4] = [
        ("measured.tsv.gz", include_bytes!("../../data/bladder.tsv.gz")),
        ("samples.tsv", include_bytes!("../../data/bladder.samples.tsv")),
        ("config.yaml", include_bytes!("../../../../configs/bladder.yaml")),
        NOTICE,
    ];
    unpack(folder, &files)?;
    let matrix = bunhill_formats::open_matrix(&folder.join("measured.tsv.gz"), &ReadOptions::default())?;
    let sheet = bunhill_stage::join_sheet(&folder.join("samples.tsv"), matrix.samples())?.sheet;
    let (groups, mut random) = (sheet.complete("group")?, stream(context.seed, 0));
    let effects: Vec<f64> = matrix
        .ids()
        .map(|_| if uniform(&mut random) < RESPONDING { EFFECT_SD * normal(&mut random) } else { 0.0 })
        .collect();

    let mut planted = matrix.gather(&Vec::from_iter(0..matrix.rows()))?;
    for (values, _) in planted.values.chunks_mut(planted.rows).zip(groups).filter(|(_, group)| *group == "treated") {
        values.iter_mut().zip(&effects).for_each(|(value, effect)| *value += effect);
    }
    let mut writer = MatrixWriter::create(&folder.join("planted.parquet"), matrix.samples())?;
    writer.write(matrix.features(), &planted)?;
    let truth = write_table(
        &folder.join("truth.parquet"),
        matrix.features().clone().put_numbers("effect", effects),
        &Metadata::new(Kind::Truth),
    )?;
    Ok(commit([writer.finish(&Metadata { scale: Some(Scale::Log2), ..Metadata::new(Kind::Matrix) })?, truth])?)
}

fn explain(folder: &Path, calls: &Frame) -> Result<Vec<String>> {
    let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
    let (matrix, sheet, effects, tests) =
        (path("planted.parquet"), path("samples.tsv"), path("plain-effects.parquet"), path("plain-tests.parquet"));
    crate::launch(&[
        "contrast",
        "-i",
        &matrix,
        "-s",
        &sheet,
        "--variable",
        "group",
        "--reference",
        "control",
        "--ignore-batch",
        "-o",
        &effects,
    ])?;
    crate::launch(&["shrink-variance", "-i", &effects, "-o", &tests])?;
    let plain: Vec<bool> =
        Table::open(tests.as_ref())?.read_all()?.numbers("q_value")?.iter().map(|&q| q <= 0.05).collect();
    let truth = Table::open(&folder.join("truth.parquet"))?.read_all()?.numbers("effect")?;
    let line = |method: &str, called: &[bool]| {
        let count = |planted: bool| {
            called.iter().zip(&truth).filter(|&(&called, &effect)| called && (effect != 0.0) == planted).count()
        };
        format!("  {method:<24}{:>10}{:>13}", count(true), count(false))
    };
    Ok(vec![
        format!(
            "Treatment and batch coincide. Of {} genes, {} have a planted effect.",
            truth.len(),
            truth.iter().filter(|&&effect| effect != 0.0).count()
        ),
        format!("  {:<24}{:>10}{:>13}", "", "true calls", "false calls"),
        line("plain moderated t test", &plain),
        line("batch-unconfound", &calls.flags("called")?),
    ])
}
