//! Places the values of a long table's rows in a matrix.

use bunhill_tables::{ColumnStore, Error, Frame, Kind, Matrix, Metadata, Result, limits};

use super::keys::{Keys, Lookup};
use super::plan::Plan;
use super::rows::{Cells, Places, Reducer, Rows};
use crate::import::left_out::Tally;
use crate::import::source::Loaded;
use crate::text::{self, excerpt};

struct Entry {
    feature: u32,
    sample: u32,
    value: f64,
    place: usize,
}

/// What one run of rows holds.
struct Batch {
    entries: Vec<Entry>,
    /// The features and samples that earlier waves did not have.
    new: [Keys; 2],
    /// The rows that each cut left out.
    cut: Vec<usize>,
}

struct Reader<'a> {
    plan: &'a Plan,
    places: &'a Places,
    features: Lookup<'a>,
    samples: Lookup<'a>,
    entries: Vec<Entry>,
    cut: Vec<usize>,
}

impl Reducer for Reader<'_> {
    type Output = Batch;

    #[inline]
    fn add(&mut self, row: &impl Cells) -> Result<()> {
        let plan = self.plan;
        // A sample is kept even if none of its rows are.
        let sample = self.samples.number(row).ok_or_else(|| self.lacks(row, plan.sample[0].1))?;
        for (position, cut) in plan.cuts.iter().enumerate() {
            let fails = match row.number(cut.column, plan.notation) {
                Some(value) => value > cut.most,
                None if text::resembles_number(&row.text(cut.column)) => return Err(self.unusable(row, cut.column)),
                // Any other word fails, such as `True` for a flag or Spectronaut's `Profiled` for a q-value.
                None => !row.text(cut.column).eq_ignore_ascii_case("false"),
            };
            if fails {
                self.cut[position] += 1;
                return Ok(());
            }
        }
        let feature = self.features.number(row).ok_or_else(|| self.lacks(row, plan.id[0].1))?;
        let value = match row.number(plan.value, plan.notation) {
            Some(value) if value.is_nan() || plan.codes.contains(&value) => return Ok(()),
            Some(value) if !(plan.are_counts && value < 0.0) => value,
            None if plan.missing.iter().any(|word| *word == row.text(plan.value)) => return Ok(()),
            _ => return Err(self.unusable(row, plan.value)),
        };
        self.entries.push(Entry { feature, sample, value, place: row.place() });
        Ok(())
    }

    fn finish(self) -> Batch {
        Batch { entries: self.entries, new: [self.features.new, self.samples.new], cut: self.cut }
    }
}

impl Reader<'_> {
    fn lacks(&self, row: &impl Cells, column: usize) -> Error {
        let problem = format!("column '{}' is empty", self.plan.names[column]);
        self.places.error_at(row.place(), problem).remedy("fill it in or remove the row")
    }

    fn unusable(&self, row: &impl Cells, column: usize) -> Error {
        let (name, cell) = (&self.plan.names[column], excerpt(&row.text(column)));
        let remedy = if column == self.plan.value {
            format!("give --missing '{cell}', or name the quantities with --value-column")
        } else {
            "write every number with the same decimal mark".to_owned()
        };
        let expected = if self.plan.are_counts { "a count" } else { "a number" };
        self.places
            .error_at(row.place(), format!("column '{name}' holds '{cell}', which is not {expected}"))
            .remedy(remedy)
    }
}

#[derive(Default)]
struct Gathered {
    features: Keys,
    samples: Keys,
    /// Each sample's values, up to the last feature that was known when it last had one.
    columns: Vec<Vec<f64>>,
    left_out: Tally,
}

impl Gathered {
    /// `known` counts the features and samples that the batch's wave started with.
    fn add(&mut self, batch: Batch, known: [usize; 2], plan: &Plan, places: &Places) -> Result<()> {
        let [features, samples] = batch.new;
        let renumbered = [self.features.merge(features), self.samples.merge(samples)];
        let (rows, samples) = (self.features.ids.len(), self.samples.ids.len());
        if samples > limits::COLUMNS || rows * samples > limits::PIVOTED_VALUES {
            let problem = format!("its {rows} features and {samples} samples pass the limit for a long table");
            return Err(Error::input(places.path(), problem).remedy("check --id-column and --sample-column"));
        }
        self.columns.resize(samples, Vec::new());
        plan.cuts.iter().zip(batch.cut).for_each(|(cut, rows)| self.left_out.add(cut.reason, rows));
        let number = |axis: usize, local: u32| {
            (local as usize).checked_sub(known[axis]).map_or(local, |new| renumbered[axis][new]) as usize
        };
        for Entry { feature, sample, value, place } in batch.entries {
            let (feature, sample) = (number(0, feature), number(1, sample));
            let column = &mut self.columns[sample];
            if column.len() <= feature {
                column.resize(rows, f64::NAN);
            }
            // A report of fragments repeats its precursor's quantity in each row.
            let earlier = std::mem::replace(&mut column[feature], value);
            if !earlier.is_nan() && earlier != value {
                let (feature, sample) = (excerpt(&self.features.ids[feature]), &self.samples.ids[sample]);
                return Err(places
                    .error_at(place, format!("'{feature}' has two values in sample '{sample}': {earlier} above, and {value} here"))
                    .remedy("remove one, or name the columns that tell such rows apart, as --id-column A,B or --sample-column A,B"));
            }
        }
        Ok(())
    }
}

pub(super) fn load(plan: &Plan, mut rows: Rows) -> Result<Loaded> {
    let (places, mut gathered, mut done) = (rows.places(), Gathered::default(), 0);
    loop {
        let known = [gathered.features.ids.len(), gathered.samples.ids.len()];
        let batches = rows.wave(plan.names.len(), done, || Reader {
            plan,
            places: &places,
            features: Lookup::new(&gathered.features, &plan.id, &plan.annotations, plan.checks_constancy),
            samples: Lookup::new(&gathered.samples, &plan.sample, &plan.descriptions, plan.checks_constancy),
            entries: Vec::new(),
            cut: vec![0; plan.cuts.len()],
        });
        if batches.is_empty() {
            return into_matrix(gathered, plan, &places);
        }
        done += batches.len();
        batches.into_iter().try_for_each(|batch| gathered.add(batch?, known, plan, &places))?;
    }
}

fn into_matrix(
    Gathered { features, samples, columns, mut left_out }: Gathered,
    plan: &Plan,
    places: &Places,
) -> Result<Loaded> {
    let path = places.path();
    let cell = |row: usize, column: usize| match plan.annotations.iter().position(|&known| known == column) {
        Some(at) => Some(&*features.cells[row][at]),
        None => (plan.id == [("", column)]).then_some(&*features.ids[row]),
    };
    let mut kept = Vec::new();
    for row in 0..features.ids.len() {
        match plan.exclusions.iter().find(|rule| cell(row, rule.column).is_some_and(rule.applies)) {
            Some(rule) => left_out.add(rule.reason, 1),
            None => kept.push(row),
        }
    }
    let left_out = left_out.logged(path);
    if kept.is_empty() || columns.iter().all(Vec::is_empty) {
        let problem = format!("column '{}' has no usable quantity in any row that is kept", plan.names[plan.value]);
        let remedy = if left_out.is_empty() {
            "name another with --value-column"
        } else {
            "name another with --value-column, or raise --max-q"
        };
        return Err(places.error_at(plan.header_line, problem).remedy(remedy));
    }
    let store = ColumnStore::new(kept.len(), columns.len())?;
    for (sample, values) in columns.into_iter().enumerate() {
        store.put(sample, &kept.iter().map(|&row| values.get(row).copied().unwrap_or(f64::NAN)).collect::<Vec<_>>())?;
    }
    let mut frames = [Frame::from_file(path), Frame::from_file(path)];
    describe(&mut frames[0], "feature", &features, &plan.annotations, plan);
    describe(&mut frames[1], "sample", &samples, &plan.descriptions, plan);
    let [features, sheet] = frames;
    let samples = samples.ids.into_iter().map(String::from).collect();
    let matrix = Matrix::from_blocks(path, Metadata::new(Kind::Matrix), features.take(&kept), samples, store.into())?;
    Ok(Loaded { matrix, sheet: Some(sheet), left_out })
}

/// Adds the ids, and the columns that describe them.
fn describe(frame: &mut Frame, id: &str, keys: &Keys, columns: &[usize], plan: &Plan) {
    frame.put_text(id, &keys.ids);
    for (at, &column) in columns.iter().enumerate() {
        let is_needed = id == "feature" && plan.proteins == Some(column);
        let is_constant = !(plan.checks_constancy && keys.varying.contains(&at));
        if (is_constant || is_needed) && !frame.has(&plan.names[column]) {
            let cells = keys.cells.iter().map(|cells| Some(&*cells[at]).filter(|cell| !text::is_missing(cell)));
            frame.put_optional_text(&plan.names[column], cells);
        }
    }
}
