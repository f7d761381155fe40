//! The features that an analysis's comparisons list: their annotations, held once, and their values by sample.

use std::collections::HashMap;

use bunhill_contracts::columns::FEATURE;
use bunhill_stage::Result;
use bunhill_tables::{Matrix, StringArray};
use rayon::prelude::*;
use serde_json::json;

use super::{Held, cells};
use crate::comparison::values;
use crate::inputs::Inputs;
use crate::packing::Packed;
use crate::samples::Samples;

/// Each comparison's strongest feature, then each one's second, and so on.
#[derive(Default)]
pub(super) struct Features {
    /// Each one's place in its comparison, and its id.
    keys: Vec<(usize, String)>,
    /// The columns of text, as the members of a JSON object.
    columns: Vec<String>,
    /// The rows of the first comparison.
    rows: usize,
}

fn matrices(inputs: &Inputs) -> impl Iterator<Item = (&'static str, &Matrix)> {
    let all = [("before adjusting", &inputs.matrix), ("adjusted for batch", &inputs.adjusted)];
    all.into_iter().filter_map(|(title, matrix)| Some((title, matrix.as_ref()?)))
}

/// The number of values that each feature has.
pub(super) fn samples(inputs: &Inputs) -> usize {
    matrices(inputs).map(|(_, matrix)| matrix.samples().len()).sum()
}

impl Features {
    /// With the feature of each row, for each table that is a comparison.
    pub(super) fn of(tables: &[Held<'_>]) -> Result<(Self, Vec<Option<Vec<usize>>>)> {
        let mut places: Vec<Option<Vec<usize>>> =
            tables.iter().map(|held| held.source.annotations.as_ref().map(|_| Vec::new())).collect();
        let comparisons = &tables[..places.iter().flatten().count()];
        let Some(first) = comparisons.first() else { return Ok((Self::default(), places)) };
        let annotations = first.source.annotations.iter().flatten().map(String::as_str);
        let names: Vec<&str> = [FEATURE].into_iter().chain(annotations).collect();
        let read = |held: &Held<'_>| -> Result<Vec<StringArray>> {
            let frame = held.source.table.take(&names, &held.rows)?;
            names.iter().map(|name| Ok(frame.text(name)?)).collect()
        };
        let texts: Vec<Vec<StringArray>> = comparisons.par_iter().map(read).collect::<Result<_>>()?;

        let (mut known, mut origins, mut keys) = (HashMap::new(), Vec::new(), Vec::new());
        for rank in 0..comparisons.iter().map(|held| held.rows.len()).max().unwrap_or(0) {
            for (table, held) in comparisons.iter().enumerate().filter(|(_, held)| rank < held.rows.len()) {
                let (place, id) = (held.rows[rank] - held.source.runs[0].start, texts[table][0].value(rank));
                let feature = *known.entry((place, id)).or_insert_with(|| {
                    origins.push((table, rank));
                    keys.push((place, id.to_owned()));
                    keys.len() - 1
                });
                places[table].get_or_insert_default().push(feature);
            }
        }
        let column = |(column, name): (usize, &&str)| {
            let cells = cells::texts(origins.iter().map(|&(table, rank)| texts[table][column].value(rank)));
            format!("{}:{cells}", json!(name))
        };
        let columns = names.iter().enumerate().map(column).collect();
        Ok((Self { keys, columns, rows: first.source.total }, places))
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    pub(super) fn pack(&self, inputs: &Inputs) -> Option<Packed> {
        let (fields, columns) = (json!({ "part": "features", "stratum": inputs.stratum }), self.columns.join(","));
        (!self.keys.is_empty()).then(|| Packed::object(&fields, [("columns", format!("{{{columns}}}"))]))
    }

    /// The values in each matrix of the first features, about `most` in all.
    pub(super) fn values(&self, inputs: &Inputs, most: usize) -> Result<Vec<Packed>> {
        let Some(room) = most.checked_div(samples(inputs)).filter(|_| !self.keys.is_empty()) else {
            return Ok(Vec::new());
        };
        let keys = &self.keys[..room.clamp(1, self.keys.len())];
        let pack = |(title, matrix): (&str, &Matrix)| {
            let samples = Samples::of(inputs, matrix.samples())?;
            let mut fields = samples.for_script();
            fields["part"] = json!("values");
            fields["stratum"] = json!(inputs.stratum);
            fields["title"] = json!(title);
            fields["axis"] = json!(format!("Value ({})", inputs.unit()));
            let values: Vec<_> = values(matrix, self.rows, keys)?.par_iter().map(|row| in_hundredths(row)).collect();
            Ok(Packed::object(&fields, [("values", serde_json::to_string(&values).unwrap_or_default())]))
        };
        matrices(inputs).map(pack).collect()
    }
}

/// The first value that is present, and then every value as a difference from it, which has fewer digits.
fn in_hundredths(values: &[f64]) -> Vec<Option<i64>> {
    let hundredths = values.iter().map(|value| value.is_finite().then(|| (100.0 * value).round() as i64));
    let first = hundredths.clone().flatten().next().unwrap_or(0);
    [Some(first)].into_iter().chain(hundredths.map(|value| Some(value?.saturating_sub(first)))).collect()
}
