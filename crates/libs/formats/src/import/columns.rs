//! Decides which column of a matrix holds the ids, which are annotations and which are samples.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};
use bunhill_contracts::{Refusal, refusal};
use bunhill_tables::{Error, Frame, suggestion};

use super::content::Content;
use super::ids::{self, Ids, Parts};
use super::names::{matches, name_annotations, position};
use super::options::ReadOptions;
use crate::text::{self, resembles_number};

/// The columns that a format or the user has settled. The rest is decided from names and contents.
#[derive(Default)]
pub(super) struct Known {
    pub(super) ids: Ids,
    pub(super) samples: Option<Vec<usize>>,
    /// The only annotations to keep.
    pub(super) annotations: Option<Vec<usize>>,
    /// Columns that the file marks as describing the features, whatever they hold.
    pub(super) descriptions: Vec<usize>,
}

impl Known {
    /// The columns of a format that settles them all.
    pub(super) fn exactly(ids: Ids, samples: Vec<usize>, annotations: Vec<usize>) -> Self {
        Self { ids, samples: Some(samples), annotations: Some(annotations), descriptions: Vec::new() }
    }

    /// The columns of a format that keeps every annotation.
    pub(super) fn of_samples(id: usize, samples: impl Iterator<Item = usize>) -> Self {
        Self { ids: Ids::Column(id), samples: Some(samples.collect()), ..Self::default() }
    }
}

/// The part that each column plays.
pub(super) struct Columns {
    /// `None` if no one column holds the ids.
    pub(super) id: Option<usize>,
    /// The annotations that are joined to make the ids, if any are.
    id_parts: Parts,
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
    ) -> Result<Self, Refusal> {
        let named: Vec<&String> = names.iter().filter(|name| !name.is_empty()).collect();
        let absent = |flag, name: &str| refusal!("{flag}: there is no column '{name}'", suggestion(name, &named));
        let matching = |flag, patterns: &[String]| {
            let mut found = vec![false; names.len()];
            for pattern in patterns {
                let fits = names.iter().zip(&mut found).filter(|(name, _)| !name.is_empty() && matches(pattern, name));
                fits.map(|(_, found)| *found = true).last().ok_or_else(|| absent(flag, pattern))?;
            }
            Ok::<_, Refusal>(found)
        };
        let mut declared = matching("--annotation-columns", &options.annotation_columns)?;
        known.descriptions.iter().for_each(|&column| declared[column] = true);
        let mut is_sample = matching("--sample-columns", &options.sample_columns)?;
        let ids = match (&options.id_column, known.ids) {
            (Some(name), _) => Ids::Column(position(names, name).ok_or_else(|| absent("--id-column", name))?),
            (None, Ids::Unknown) => ids::find(names, contents, &is_sample)?,
            (None, ids) => ids,
        };
        let (id, id_parts) = match ids {
            Ids::Unknown => (None, Vec::new()),
            Ids::Column(column) => (Some(column), Vec::new()),
            Ids::Joined(parts) => (None, parts),
        };
        id_parts.iter().for_each(|&(_, column)| declared[column] = true);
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
        Ok(Self {
            id,
            id_parts,
            settled,
            guessed: annotations.iter().copied().filter(is_guess).collect(),
            annotations,
            samples,
        })
    }

    pub(super) fn has_ids(&self) -> bool {
        self.id.is_some() || !self.id_parts.is_empty()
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
        let (mut features, (ids, texts)) = (Frame::from_file(path), texts.split_at(self.id.iter().len()));
        let cells_of = |column| &texts[self.annotations.partition_point(|&earlier| earlier < column)];
        let parts: Vec<_> = self.id_parts.iter().map(|&(mark, column)| (mark, cells_of(column))).collect();
        let joined = |row| parts.iter().flat_map(|(mark, cells)| [*mark, cells.value(row)]).collect::<String>();
        match ids {
            [ids] if ids.null_count() == 0 => features.put("feature", Arc::new(ids.clone())),
            [ids] => features.put_text("feature", ids.iter().map(Option::unwrap_or_default)),
            _ if parts.is_empty() => features.put_text("feature", rows.map(|row| (row + 1).to_string())),
            _ => features.put_text("feature", (0..rows.len()).map(joined)),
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
        if !self.has_ids() {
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
