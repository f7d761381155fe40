//! Replicate spots (Walls, Barber, Gilthorpe and Kent, talk, 2006).
//!
//! For gene i, chip j and spot k, X_ijk = mu_ij + b_ij + e_ijk, with var b the between-chip variance and var e
//! the within-chip one. The chip is the unit of replication: the model is fitted to its mean over r spots,
//! whose variance is var b + var e / r. The components come from the nested sums of squares.

use std::collections::HashMap;
use std::ops::Range;

use bunhill_contracts::records::contrast::SpotVariances;
use bunhill_fitting::{Answers, FittedModel, Questions};
use bunhill_stage::{Result, refuse};
use bunhill_stats::linear::{Fits, LinearModel, Weighting};
use bunhill_tables::Matrix;
use rayon::prelude::*;

use crate::effects::{Sink, passes, write_answers};
use crate::rows::Layout;

const MOST_MEANS: usize = 20_000_000;
const CHIPS_AT_ONCE: usize = 8;

/// One gene's sums over its chips.
#[derive(Clone, Copy, Default)]
struct Within {
    squares: f64,
    df: f64,
    inverse_spots: f64,
    total: f64,
    values: f64,
    /// The least and the greatest value.
    range: Option<(f64, f64)>,
}

struct Spots<'a> {
    matrix: &'a Matrix,
    /// Each chip's sample, or its two.
    chips: Vec<&'a [usize]>,
    /// Each gene's rows.
    genes: Vec<Vec<usize>>,
}

pub(crate) fn write(fitted: &FittedModel, layout: Layout, sink: Sink) -> Result<SpotVariances> {
    let (matrix, experiment) = (&fitted.matrix, fitted.experiment);
    let (mut genes, mut positions) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (row, id) in matrix.ids().enumerate() {
        let gene = if id.is_empty() { genes.len() } else { *positions.entry(id).or_insert(genes.len()) };
        genes.resize(genes.len().max(gene + 1), Vec::new());
        genes[gene].push(row);
    }
    if genes.len() == matrix.rows() {
        refuse!(
            at = matrix.path(),
            "--spots needs rows that share an id, and none do",
            "name the ids' column with --id-column, or average the spots with `summarize --rows COL`"
        );
    }
    let samples: Vec<usize> = (0..matrix.samples().len()).collect();
    let chips = experiment
        .analysis
        .pairs
        .as_ref()
        .map_or(samples.chunks(1).collect(), |pairs| pairs.iter().map(|pair| &pair[..]).collect());
    let spots = Spots { matrix, chips, genes };

    let (fits, within) = spots.fit(&fitted.models(&Questions { contrasts: 0..0, tests: 0..0 }).0, &[])?;
    let (variances, inverse_spots) = (fits.variances(), |gene: usize| within[gene].inverse_spots / fits.observed[gene]);
    let total = |term: &dyn Fn(usize) -> f64| {
        (0..within.len()).filter(|&gene| !variances[gene].is_nan()).map(term).sum::<f64>()
    };
    let within_chip_variance = total(&|gene| within[gene].squares) / total(&|gene| within[gene].df).max(1.0);
    let df = total(&|gene| fits.df[gene]).max(1.0);
    let spot_part = within_chip_variance * total(&|gene| fits.df[gene] * inverse_spots(gene)) / df;
    let between_chip_variance = (total(&|gene| fits.rss[gene]) / df - spot_part).max(0.0);
    tracing::info!(
        "{} genes; variance between chips {between_chip_variance:.4}, within chips {within_chip_variance:.4}",
        within.len()
    );

    let own_within: Vec<f64> = within.iter().map(|gene| gene.squares / gene.df).collect();
    let own_between = (0..within.len())
        .map(|gene| (variances[gene] - own_within[gene] * inverse_spots(gene)).clamp(0.0, f64::INFINITY));
    let mut features = matrix.features().take(&spots.genes.iter().map(|rows| rows[0]).collect::<Vec<_>>());
    features
        .put_integers("n_spots", spots.genes.iter().map(|rows| rows.len() as i64))
        .put_numbers("between_chip_variance", own_between)
        .put_numbers("within_chip_variance", own_within);
    for questions in passes(fitted, features.rows()) {
        let (model, nested) = fitted.models(&questions);
        let answers = Answers { fits: spots.fit(&model, &nested)?.0, presence: Vec::new() };
        write_answers(fitted, &questions, &features, &answers, layout, sink)?;
    }
    Ok(SpotVariances {
        between_chip_variance,
        within_chip_variance,
        chip_mean_variance: between_chip_variance + spot_part,
    })
}

impl Spots<'_> {
    fn fit(&self, model: &LinearModel, nested: &[LinearModel]) -> Result<(Fits, Vec<Within>)> {
        let (mut fits, mut within) = (Fits::default(), vec![Within::default(); self.genes.len()]);
        let at_once = (MOST_MEANS / self.chips.len().max(8 * CHIPS_AT_ONCE)).max(1);
        for (genes, within) in self.genes.chunks(at_once).zip(within.chunks_mut(at_once)) {
            let rows = genes[0][0]..genes.iter().map(|rows| rows[rows.len() - 1] + 1).max().unwrap_or_default();
            let mut means = Vec::with_capacity(genes.len() * self.chips.len());
            for chips in self.chips.chunks(CHIPS_AT_ONCE) {
                for chip in chips
                    .par_iter()
                    .map(|samples| self.chip(samples, genes, rows.clone()))
                    .collect::<Result<Vec<_>>>()?
                {
                    means.extend(chip.iter().map(|(mean, _)| mean));
                    within.iter_mut().zip(chip).for_each(|(total, (_, part))| total.add(part));
                }
            }
            fits.append(model.fit_with_nested(&means, &Weighting::default(), nested));
        }
        fits.mean = within.iter().map(|gene| gene.total / gene.values).collect();
        fits.constant =
            within.iter().map(|gene| gene.values > 1.0 && gene.range.is_some_and(|(low, high)| low == high)).collect();
        Ok((fits, within))
    }

    /// Each gene's mean on one chip, and its sums there.
    fn chip(&self, samples: &[usize], genes: &[Vec<usize>], rows: Range<usize>) -> Result<Vec<(f64, Within)>> {
        let part = self.matrix.with_rows(rows.clone());
        let channels = samples.iter().map(|&sample| part.column(sample)).collect::<bunhill_tables::Result<Vec<_>>>()?;
        let summarise = |gene: &Vec<usize>| {
            let spot = |row: &usize| channels.iter().fold(0.0, |first, channel| channel[row - rows.start] - first);
            let spots = || gene.iter().map(spot).filter(|spot| !spot.is_nan());
            let (count, mut within) = (spots().count() as f64, Within::default());
            let mean = spots().sum::<f64>() / count;
            if count > 0.0 {
                (within.squares, within.df, within.inverse_spots) =
                    (spots().map(|spot| (spot - mean).powi(2)).sum(), count - 1.0, 1.0 / count);
            }
            for value in channels
                .iter()
                .flat_map(|channel| gene.iter().map(|row| channel[row - rows.start]))
                .filter(|value| !value.is_nan())
            {
                within.add(Within { total: value, values: 1.0, range: Some((value, value)), ..Within::default() });
            }
            (mean, within)
        };
        Ok(genes.iter().map(summarise).collect())
    }
}

impl Within {
    fn add(&mut self, other: Self) {
        self.squares += other.squares;
        self.df += other.df;
        self.inverse_spots += other.inverse_spots;
        self.total += other.total;
        self.values += other.values;
        self.range = self.range.into_iter().chain(other.range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}
