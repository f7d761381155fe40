//! Each feature's values as independent effects: one for the contrast, then one for each residual degree of freedom.
//!
//! They are Q'y, where Q is from the Householder QR of the whitened design with the contrast as its last column.
//! `fry` drops each feature's largest effect, so its p-values depend on this very basis. Each feature with weights
//! of its own costs a factorisation.

use bunhill_fitting::FittedModel;
use bunhill_stage::{Result, refuse};
use bunhill_stats::simd::dot;
use bunhill_tables::Block;
use rayon::prelude::*;

/// A reflection that leaves the entries before `start` alone.
struct Reflection {
    start: usize,
    normal: Vec<f64>,
    /// What it makes of the entry at `start` of its own vector, whose later entries become zero.
    diagonal: f64,
}

impl Reflection {
    fn of(vector: &[f64], start: usize) -> Self {
        let tail = &vector[start..];
        let length = dot(tail, tail).sqrt() * if tail[0] < 0.0 { -1.0 } else { 1.0 };
        let mut normal: Vec<f64> = tail.iter().map(|value| value / length).collect();
        normal[0] += 1.0;
        Self { start, normal, diagonal: -length }
    }

    fn apply(&self, vector: &mut [f64]) {
        let tail = &mut vector[self.start..];
        let step = dot(&self.normal, tail) / self.normal[0];
        tail.iter_mut().zip(&self.normal).for_each(|(value, normal)| *value -= step * normal);
    }
}

/// Columns with the design's span, of which the last has a positive multiple of the contrast as its coefficient.
fn with_contrast_last(columns: &[Vec<f64>], contrast: &[f64]) -> Vec<Vec<f64>> {
    let mut columns = columns.to_vec();
    let involved: Vec<usize> = (0..contrast.len()).filter(|&column| contrast[column] != 0.0).collect();
    let (position, sign) = if let [only] = involved[..] {
        (only, contrast[only].signum())
    } else {
        let reflection = Reflection::of(contrast, 0);
        for sample in 0..columns[0].len() {
            let mut row: Vec<f64> = columns.iter().map(|column| column[sample]).collect();
            reflection.apply(&mut row);
            columns.iter_mut().zip(row).for_each(|(column, value)| column[sample] = value);
        }
        (0, reflection.diagonal.signum())
    };
    let last = columns.remove(position).iter().map(|value| sign * value).collect();
    columns.push(last);
    columns
}

/// What makes a feature's errors independent, with one variance.
struct Whitening<'a> {
    roots_of_weights: Vec<f64>,
    blocks: &'a [Vec<usize>],
    correlation: f64,
}

impl Whitening<'_> {
    /// Within a block, each value gives way to its error of prediction from the earlier ones.
    fn apply(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut values: Vec<f64> = values.zip(&self.roots_of_weights).map(|(value, root)| value * root).collect();
        for block in self.blocks {
            let mut earlier_sum = 0.0;
            for (earlier, &sample) in block.iter().enumerate() {
                let (value, earlier) = (values[sample], earlier as f64);
                let slope = self.correlation / (1.0 + (earlier - 1.0) * self.correlation);
                values[sample] = (value - slope * earlier_sum) / (1.0 - earlier * slope * self.correlation).sqrt();
                earlier_sum += value;
            }
        }
        values
    }

    fn factorise(&self, design: &[Vec<f64>]) -> Vec<Reflection> {
        let mut reflections: Vec<Reflection> = Vec::new();
        for (position, column) in design.iter().enumerate() {
            let mut column = self.apply(column.iter().copied());
            reflections.iter().for_each(|reflection| reflection.apply(&mut column));
            reflections.push(Reflection::of(&column, position));
        }
        reflections
    }

    fn effects(&self, reflections: &[Reflection], values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut effects = self.apply(values);
        reflections.iter().for_each(|reflection| reflection.apply(&mut effects));
        let last = reflections.len() - 1;
        effects[last] *= reflections[last].diagonal.signum();
        effects.split_off(last)
    }
}

/// Visits blocks of features, with a column for each effect.
pub(super) fn stream(fitted: &FittedModel, contrast: usize, visit: &mut dyn FnMut(&Block)) -> Result<()> {
    let (analysis, weighting) = (&fitted.experiment.analysis, &fitted.shared.weighting);
    let design = with_contrast_last(&analysis.columns, &analysis.contrasts[contrast].weights);
    let blocks = analysis.block.as_ref().map(|block| block.members()).unwrap_or_default();
    let whitening = |weights: &mut dyn Iterator<Item = f64>| Whitening {
        roots_of_weights: weights.map(f64::sqrt).collect(),
        blocks: &blocks,
        correlation: weighting.correlation,
    };
    let (model, _) = fitted.models(&fitted.questions());
    fitted.matrix.stream_blocks(|block| {
        if block.values.iter().any(|value| value.is_nan()) {
            refuse!(at = fitted.matrix.path(), "this test cannot take missing values", "use --method score, which can");
        }
        let weights = Block { values: model.weights(&block.values, weighting), ..*block };
        let common = whitening(&mut weights.row(0));
        let common_reflections = common.factorise(&design);
        let effects = |row: usize| {
            if weighting.voom.is_none() {
                return common.effects(&common_reflections, block.row(row));
            }
            let own = whitening(&mut weights.row(row));
            own.effects(&own.factorise(&design), block.row(row))
        };
        let rows: Vec<Vec<f64>> = (0..block.rows).into_par_iter().map(effects).collect();
        let columns = rows[0].len();
        let values = (0..columns).flat_map(|column| rows.iter().map(move |row| row[column])).collect();
        visit(&Block { start: block.start, rows: block.rows, columns, values });
        Ok(())
    })
}
