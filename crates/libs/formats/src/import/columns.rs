//! Decides which column of a matrix holds the ids, which are annotations and which are samples.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use arrow_array::StringArray;
use arrow_array::cast::AsArray;
use bunhill_tables::{Error, Frame, suggestion};

use super::ReadOptions;
use super::names::{matches, name_annotations, names_ids, position};
use crate::text::{self, resembles_number};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Nothing,
    /// 0, 1, 2, ... or 1, 2, 3, ...
    RowNumbers,
    Whole,
    Fractions,
    Text,
}

impl Content {
    /// Text needs more different words than numbers. A sample with stray words, or with `Filtered` in most rows,
    /// thus stays a sample, and is refused at its first word.
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut words, mut numbers, mut whole) = (HashSet::new(), 0, true);
        let (mut first, mut counting) = (None, true);
        for (row, cell) in cells.enumerate() {
            let integer = cell.parse::<usize>().ok();
            counting &= integer.is_some_and(|integer| integer.checked_sub(row) == Some(*first.get_or_insert(integer)));
            match text::number(cell) {
                Some(value) if !value.is_finite() => {}
                Some(value) => (numbers, whole) = (numbers + 1, whole && value.fract() == 0.0),
                None if resembles_number(cell) => (numbers, whole) = (numbers + 1, false),
                None => drop(words.insert(cell)),
            }
        }
        match numbers {
            _ if words.len() > numbers => Self::Text,
            0 => Self::Nothing,
            _ if counting && first <= Some(1) => Self::RowNumbers,
            _ if whole => Self::Whole,
            _ => Self::Fractions,
        }
    }
}

/// The columns that a format or the user has settled. The rest is decided from names and contents.
#[derive(Default)]
pub(super) struct Known {
    pub(super) id: Option<usize>,
    pub(super) samples: Option<Vec<usize>>,
    pub(super) annotations: Option<Vec<usize>>,
}

/// The part that each column plays.
pub(super) struct Columns {
    /// `None` if the file has no ids.
    pub(super) id: Option<usize>,
    pub(super) annotations: Vec<usize>,
    pub(super) samples: Vec<usize>,
    /// The annotations that were taken as such only because they seemed to be text.
    guessed: Vec<usize>,
    /// Whether the format or the user named the samples.
    settled: bool,
}

impl Columns {
    pub(super) fn choose(
        names: &[String],
        contents: &[Content],
        known: Known,
        options: &ReadOptions,
    ) -> Result<Self, String> {
        let named: Vec<&String> = names.iter().filter(|name| !name.is_empty()).collect();
        let absent = |flag, name: &str| format!("{flag}: there is no column '{name}'; {}", suggestion(name, &named));
        let matching = |flag, patterns: &[String]| {
            let mut found = vec![false; names.len()];
            for pattern in patterns {
                let fits = names.iter().zip(&mut found).filter(|(name, _)| !name.is_empty() && matches(pattern, name));
                fits.map(|(_, found)| *found = true).last().ok_or_else(|| absent(flag, pattern))?;
            }
            Ok::<_, String>(found)
        };
        let declared = matching("--annotation-columns", &options.annotation_columns)?;
        let mut is_sample = matching("--sample-columns", &options.sample_columns)?;
        let id = match &options.id_column {
            Some(name) => Some(position(names, name).ok_or_else(|| absent("--id-column", name))?),
            None if known.id.is_some() => known.id,
            None => find_id(names, contents, &is_sample)?,
        };
        let is_named = name_annotations(names);
        let settled = !options.sample_columns.is_empty() || known.samples.is_some();
        if options.sample_columns.is_empty() {
            let holds_values = |&column: &usize| contents[column] != Content::Text && !is_named[column];
            let found = known.samples.unwrap_or_else(|| (0..names.len()).filter(holds_values).collect());
            found.into_iter().for_each(|column| is_sample[column] = true);
        }
        let others = (0..names.len()).filter(|&column| Some(column) != id && !names[column].is_empty());
        let (samples, mut annotations): (Vec<_>, Vec<_>) =
            others.partition(|&column| is_sample[column] && !declared[column]);
        if let Some(kept) = known.annotations {
            annotations.retain(|column| declared[*column] || kept.contains(column));
        }
        let is_guess = |&column: &usize| !settled && !declared[column] && !is_named[column];
        Ok(Self { id, settled, guessed: annotations.iter().copied().filter(is_guess).collect(), annotations, samples })
    }

    /// The columns that make a matrix's features: the ids, then the annotations.
    pub(super) fn texts(&self) -> Vec<usize> {
        self.id.into_iter().chain(self.annotations.iter().copied()).collect()
    }

    /// The features of a run of rows, from the cells of [`texts`](Self::texts).
    pub(super) fn features(
        &self,
        path: &Path,
        names: &[String],
        rows: Range<usize>,
        texts: Vec<StringArray>,
    ) -> bunhill_tables::Result<Frame> {
        let (mut features, mut texts) = (Frame::from_file(path), texts.iter());
        match self.id.and_then(|_| texts.next()) {
            Some(ids) => features.put_text("feature", ids.iter().map(Option::unwrap_or_default)),
            None => features.put_text("feature", rows.map(|row| (row + 1).to_string())),
        };
        for (&column, cells) in self.annotations.iter().zip(texts) {
            let name = if names[column] == "feature" { "annotation_feature" } else { &names[column] };
            if features.has(name) {
                return Err(
                    Error::input(path, format!("two columns are named '{name}'")).remedy("give each its own name")
                );
            }
            features.put_optional_text(name, cells.iter().map(|cell| cell.filter(|cell| !text::is_missing(cell))));
        }
        Ok(features)
    }

    /// Checks, on all the features, that no sample was taken for an annotation.
    pub(super) fn check(&self, path: &Path, features: &Frame) -> bunhill_tables::Result<()> {
        if self.id.is_none() {
            tracing::warn!("{} has no column of ids, so its rows are numbered from 1", path.display());
        }
        let ids = features.text("feature")?;
        if let Some(id) = ids.iter().flatten().find(|id| is_gene_turned_date(id)) {
            tracing::warn!(
                "{}: a spreadsheet seems to have made dates, such as '{id}', of some gene names",
                path.display()
            );
        }
        let annotations = self.annotations.iter().zip(&features.columns()[1..]);
        for (_, (name, cells)) in annotations.filter(|(column, _)| self.guessed.contains(column)) {
            let cells = || cells.as_string::<i32>().iter().map(Option::unwrap_or_default);
            let numbers = cells().filter(|cell| resembles_number(cell)).count();
            let is_numeric = || !matches!(Content::of(cells()), Content::Text | Content::Nothing);
            if numbers > 0 && (4 * numbers > cells().filter(|cell| !cell.is_empty()).count() || is_numeric()) {
                let word = cells().zip(1..).find(|(cell, _)| text::number(cell).is_none());
                let found = word.map_or("numbers stored as text".to_owned(), |(word, row)| {
                    format!("numbers, and also words such as '{}' in data row {row}", text::excerpt(word))
                });
                let way_out =
                    format!("store only numbers in it, or give --annotation-columns '{name}' if it is not a sample");
                return Err(Error::input(path, format!("column '{name}' holds {found}")).remedy(&way_out));
            }
        }
        if let [_, annotations @ ..] = &features.names()[..]
            && !(self.settled || annotations.is_empty())
        {
            tracing::info!("{}: taken as annotations, not samples: '{}'", path.display(), annotations.join("', '"));
        }
        Ok(())
    }
}

/// What becomes of `SEPT2` and `MARCH1`: `2-Sep`, or `2024-03-01`.
fn is_gene_turned_date(id: &str) -> bool {
    id.starts_with(|first: char| first.is_ascii_digit())
        && match id.split('-').collect::<Vec<_>>()[..] {
            [day, "Mar" | "Sep"] => day.len() <= 2,
            [year, "03" | "09", day] => year.len() == 4 && day.len() == 2,
            _ => false,
        }
}

/// The column `feature`; or else the first, unless it only numbers the rows or is plainly a sample.
fn find_id(names: &[String], contents: &[Content], is_sample: &[bool]) -> Result<Option<usize>, String> {
    let is_used =
        |&column: &usize| !is_sample[column] && (!names[column].is_empty() || contents[column] != Content::Nothing);
    let mut columns = (0..names.len()).filter(is_used);
    let Some(first) = columns.next() else { return Ok(None) };
    let name = &names[first];
    if let Some(ours) = names.iter().position(|name| name == "feature") {
        return Ok(Some(ours));
    }
    // pandas and polars give their row numbers these names.
    let is_index = ["index", "Unnamed: 0"].contains(&name.as_str()) && contents[first] != Content::Text;
    if let Some(next) = columns.clone().next().filter(|&next| is_index && contents[next] == Content::Text) {
        return Ok(Some(next));
    }
    if contents[first] == Content::Text || names_ids(name) || name.is_empty() {
        let beside = columns.next().filter(|&next| contents[next] == Content::Text || names_ids(&names[next]));
        return Ok(beside.filter(|_| name.is_empty() && contents[first] == Content::RowNumbers).or(Some(first)));
    }
    let named = columns.clone().find(|&column| names_ids(&names[column]));
    match (contents[first], named.or_else(|| columns.find(|&column| contents[column] == Content::Text))) {
        (Content::Fractions | Content::Nothing, other) => Ok(other),
        (Content::Whole, _) if named.is_some() => Ok(named),
        (Content::RowNumbers, _) => Ok(Some(first)),
        _ => Err(format!(
            "the first column, '{name}', holds whole numbers that could be ids or a sample; \
             name the column of ids with --id-column"
        )),
    }
}
