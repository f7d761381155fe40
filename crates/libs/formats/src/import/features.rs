//! Annotation from a table or a GTF file, joined to a matrix's features by id.

mod gtf;
mod index;

use std::collections::HashSet;
use std::path::Path;

use bunhill_tables::{Error, Frame, Result, StringArray};
use index::Index;
pub use index::without_version;

use super::sheet::read_cells;

/// `features`, which starts with the column `feature`, with the columns of the table or GTF file at `path` added.
///
/// The table's key is the column that holds most of the ids. A feature with several different values in a column
/// gets them all, joined by semicolons; one that the table lacks gets nulls.
pub fn annotate(features: &Frame, path: &Path) -> Result<Frame> {
    let ids = features.text("feature")?;
    let tables = if gtf::is_gtf(path)? { gtf::read(path)? } else { vec![with_header(read_cells(path)?)?] };
    let (mut best, mut most) = (None, (0, 0));
    for table in &tables {
        for key in table.names() {
            if most.1 == features.rows() {
                break;
            }
            let found = Index::new(&table.text(key)?).count(&ids);
            if found > most {
                (best, most) = (Some((table, key)), found);
            }
        }
    }
    let Some((table, key)) = best else {
        let example = ids.iter().flatten().next().unwrap_or_default();
        return Err(Error::input(path, format!("none of its columns holds the matrix's ids, such as '{example}'"))
            .remedy("give the annotation that the features were counted with"));
    };
    let (matched, rows) = (most.0, features.rows());
    if 2 * matched < rows {
        tracing::warn!("{}: it describes only {matched} of the {rows} features", path.display());
    } else {
        tracing::info!("{}: it describes {matched} of the {rows} features", path.display());
    }
    join(features, table, key)
}

/// A map from transcripts to genes often has no header, so that its first row was taken for one. That shows in a
/// first name that is an id of the same form as those below it. The columns are then named as nf-core orders them.
fn with_header(table: Frame) -> Result<Frame> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let Some(&first) = table.names().first().filter(|name| name.contains(is_digit)) else { return Ok(table) };
    let form = first.replace(is_digit, "");
    if !table.text(first)?.iter().flatten().any(|id| id.replace(is_digit, "") == form) {
        return Ok(table);
    }
    let mut named = Frame::default();
    for (position, cell) in table.names().into_iter().enumerate() {
        let usual = ["transcript_id", "gene_id", "gene_name"].get(position);
        let name = usual.map_or_else(|| format!("column_{}", position + 1), |&name| name.to_owned());
        named.put_optional_text(&name, std::iter::once(Some(cell)).chain(&table.text(cell)?));
    }
    Ok(named)
}

fn join(features: &Frame, table: &Frame, key: &str) -> Result<Frame> {
    let (ids, keys) = (features.text("feature")?, table.text(key)?);
    let index = Index::new(&keys);
    let rows: Vec<&[usize]> = ids.iter().map(|id| index.rows_of(id.unwrap_or_default())).collect();
    let mut annotated = features.clone();
    for name in table.names().into_iter().filter(|&name| name != key && name != "row_names") {
        let cells = table.text(name)?;
        let name = if name == "feature" { "annotation_feature" } else { name };
        let own = if features.has(name) { features.text(name)? } else { StringArray::new_null(ids.iter().len()) };
        let values = rows.iter().zip(&own).map(|(rows, own)| distinct(&cells, rows).or(own.map(String::from)));
        annotated.put_optional_text(name, values);
    }
    Ok(annotated)
}

/// The different values in these rows, joined by semicolons.
fn distinct(cells: &StringArray, rows: &[usize]) -> Option<String> {
    let values = rows.iter().map(|&row| cells.value(row)).filter(|value| !value.is_empty());
    let mut seen = HashSet::new();
    let values: Vec<&str> = values.filter(|value| rows.len() == 1 || seen.insert(*value)).collect();
    (!values.is_empty()).then(|| values.join(";"))
}
