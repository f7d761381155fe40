//! Rows into genes or proteins.

mod groups;
mod maxlfq;
mod polish;
mod protein;
mod totals;

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::summarize::JoinedRows;
use bunhill_design::find_name;
use bunhill_stage::{Result, Warnings, refuse, scale};
use bunhill_tables::text::simplified;
use bunhill_tables::{BlockStore, Frame, Matrix, suggestion};
use groups::Groups;

use crate::{Method, constant, method};

/// The most values that one batch of groups holds: 160 MB. Each batch reads the matrix again.
const BATCH_VALUES: usize = 20_000_000;

/// How to join rows.
#[derive(Clone, Debug)]
pub struct RowOptions {
    /// The annotation that names each row's gene or protein.
    pub by: String,
    /// The method, or `None` for the one that fits the scale.
    pub method: Option<Method>,
    /// Whether to keep the rows that name several proteins even where one of those is in a smaller group.
    pub keep_shared: bool,
}

/// A matrix of genes or proteins.
#[derive(Debug)]
pub struct JoinedMatrix {
    /// It is on the scale of its input, and has effective lengths if that had.
    pub matrix: Matrix,
    /// What was done.
    pub record: JoinedRows,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Joins the rows that share a value of an annotation. Groups keep the order of their first rows.
pub fn join_rows(matrix: &Matrix, options: &RowOptions) -> Result<JoinedMatrix> {
    let (joined, warnings) = Warnings::of(|| join(matrix, options));
    joined.map(|(matrix, record)| JoinedMatrix { matrix, record, warnings })
}

fn join(matrix: &Matrix, options: &RowOptions) -> Result<(Matrix, JoinedRows)> {
    let (by, method) = (annotation_name(matrix, &options.by)?, method::for_rows(matrix, options.method)?);
    // In a column of protein groups, the search engine has already given each peptide to one.
    let is_assigned = simplified(by).contains("proteingroup");
    let groups = Groups::new(&matrix.features().text(by)?, options.keep_shared || is_assigned);
    if groups.names.is_empty() {
        refuse!(at = matrix.path(), "no row has a value in '{by}'", "name another annotation with --rows");
    }
    if method == Method::Maxlfq && matrix.samples().len() > maxlfq::MOST_SAMPLES {
        let limit = maxlfq::MOST_SAMPLES;
        refuse!("MaxLFQ compares every pair of samples, and takes at most {limit}", "use --method polish");
    }
    let record = JoinedRows {
        by: by.to_owned(),
        method,
        peptides: matrix.metadata.units.peptides_of.is_some() || by.to_lowercase().contains("protein"),
        before: matrix.rows(),
        after: groups.names.len(),
        unassigned: groups.unassigned,
        shared: groups.shared,
    };
    log(&record);

    let scale = scale::of(matrix)?;
    let (mut values, mut lengths) = (BlockStore::default(), BlockStore::default());
    let is_totalled = matches!(method, Method::Sum | Method::Mean);
    let rows_held = |members: &[usize]| if is_totalled { 1 } else { members.len() };
    for batch in batches(&groups.members, BATCH_VALUES / matrix.samples().len(), rows_held) {
        match method {
            Method::Polish => values.push(protein::summarize(matrix, scale, batch, polish::profile)?)?,
            Method::Maxlfq => values.push(protein::summarize(matrix, scale, batch, maxlfq::profile)?)?,
            Method::Sum | Method::Mean => {
                let (totals, their_lengths) = totals::summarize(matrix, scale, method, batch)?;
                values.push(totals)?;
                their_lengths.into_iter().try_for_each(|block| lengths.push(block))?;
            }
        }
    }

    let mut metadata = matrix.metadata.clone();
    (metadata.scale, metadata.units.peptides_of) = (Some(scale), None);
    let features = features(matrix, &groups, &record)?;
    let layer = |store| {
        Matrix::from_blocks(matrix.path(), metadata.clone(), features.clone(), matrix.samples().to_vec(), store)
    };
    let lengths = (lengths.rows() > 0).then(|| layer(lengths)).transpose()?;
    Ok((layer(values)?.with_lengths(lengths), record))
}

fn annotation_name<'a>(matrix: &'a Matrix, wanted: &str) -> Result<&'a str> {
    let names = matrix.features().names();
    match find_name(wanted, &names) {
        Some(position) => Ok(names[position]),
        None => {
            let others = match names.len() {
                1 => "give a table or GTF of it with --features".to_owned(),
                _ => suggestion(wanted, &names),
            };
            let remedy = format!("{others}. If the rows are genes or proteins already, they need no summarising");
            refuse!(at = matrix.path(), "it has no annotation '{wanted}'", remedy)
        }
    }
}

fn log(record: &JoinedRows) {
    let JoinedRows { by, method, before, after, unassigned, shared, .. } = record;
    tracing::info!("joined {} rows into {after} by '{by}', with the method {method}", before - unassigned - shared);
    if *unassigned > 0 {
        tracing::warn!("left out {unassigned} of {before} rows, which have no value in '{by}'");
    }
    if *shared > 0 {
        tracing::info!("left out {shared} rows that are shared with a smaller group; --keep-shared keeps them");
    }
}

/// Runs of groups that hold at most `most_rows` rows, unless one group alone has more.
fn batches(mut groups: &[Vec<usize>], most_rows: usize, rows: impl Fn(&[usize]) -> usize) -> Vec<&[Vec<usize>]> {
    let mut batches = Vec::new();
    while !groups.is_empty() {
        let totals = groups.iter().scan(0, |total, members| {
            *total += rows(members);
            Some(*total)
        });
        let (batch, rest) = groups.split_at(totals.take_while(|&total| total <= most_rows).count().max(1));
        batches.push(batch);
        groups = rest;
    }
    batches
}

/// Each group's name, the annotations that are constant within every group, and its number of rows.
fn features(matrix: &Matrix, groups: &Groups, record: &JoinedRows) -> Result<Frame> {
    let mut features = Frame::from_file(matrix.path());
    features.put_text(FEATURE, &groups.names);
    let annotations = matrix.features().columns().iter().filter(|(name, _)| *name != FEATURE && *name != record.by);
    for (name, column) in annotations {
        if let Some(cells) = constant::within(column, &groups.members)? {
            features.put_optional_text(name, cells);
        }
    }
    let sizes = groups.members.iter().map(|members| members.len().to_string());
    features.put_text(if record.peptides { "peptides" } else { "joined_rows" }, sizes);
    Ok(features)
}

#[cfg(test)]
mod tests {
    use bunhill_tables::{Block, Kind, Metadata, Scale};

    use super::*;

    #[test]
    fn transcripts_are_summed_and_the_unassigned_reported() {
        let mut features = Frame::default();
        features.put_text(FEATURE, ["t1", "t2", "t3", "t4"]);
        features.put_optional_text("gene", [Some("b"), Some("a"), Some("b"), None]);
        let mut store = BlockStore::default();
        store.push(Block { start: 0, rows: 4, columns: 1, values: vec![1.0, 2.0, 4.0, 8.0] }).unwrap();
        let metadata = Metadata { scale: Some(Scale::Counts), ..Metadata::new(Kind::Matrix) };
        let matrix = Matrix::from_blocks("counts".as_ref(), metadata, features, vec!["s".into()], store).unwrap();

        let joined = join_rows(&matrix, &RowOptions { by: "Gene".into(), method: None, keep_shared: false }).unwrap();
        assert!(joined.matrix.ids().eq(["b", "a"]));
        assert_eq!(joined.matrix.column(0).unwrap(), [5.0, 2.0]);
        assert!(joined.warnings[0].contains("1 of 4 rows"));
    }

    #[test]
    fn a_large_group_is_a_batch_of_its_own() {
        let groups = [vec![0], vec![1, 2], vec![3, 4, 5, 6], vec![7]];
        let sizes: Vec<usize> = batches(&groups, 3, <[usize]>::len).iter().map(|batch| batch.len()).collect();
        assert_eq!(sizes, [2, 1, 1]);
    }
}
