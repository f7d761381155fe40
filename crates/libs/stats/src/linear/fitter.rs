//! One thread's means of giving a tile its weights and fitting it.

use super::glm::CountFitter;
use super::model::LinearModel;
use super::solver::Solver;
use super::tile::{LANES, Lanes, Tile, ZERO, add, lanes};
use super::voom::WeightTable;
use super::weighting::Weighting;
use crate::vectorized;

/// Adjusted degrees of freedom are rounded to this step, since later stages prepare a distribution for each value.
const DF_STEP: f64 = 1.0 / 16.0;
/// Added to a drop in deviance and to its Wald approximation, so that their ratio is 1 where both vanish.
const NEGLIGIBLE_DROP: f64 = 0.05;

pub(super) struct Fitter<'a> {
    model: &'a LinearModel,
    weighting: &'a Weighting,
    counts: Option<CountFitter<'a>>,
    /// Finds the weights of counts: under voom with the correlation, and under the count model without.
    preliminary: Option<Solver<'a>>,
    pub(super) solver: Solver<'a>,
}

/// A tile's results, as [`Fits`](super::Fits) has them.
pub(super) struct TileFits {
    pub(super) rss: Lanes,
    pub(super) df: Lanes,
    pub(super) mean: Lanes,
    /// Each contrast's estimate and unscaled variance.
    pub(super) contrasts: Vec<[Lanes; 2]>,
    /// The rise in `rss` and in `df` under each nested model.
    pub(super) nested: Vec<[Lanes; 2]>,
}

impl<'a> Fitter<'a> {
    pub(super) fn new(model: &'a LinearModel, weighting: &'a Weighting) -> Self {
        let counts = weighting.glm.as_ref().map(|shared| CountFitter::new(model, shared));
        let preliminary = match counts {
            Some(_) => Some(Solver::independent(model)),
            None => weighting.voom.as_ref().map(|_| Solver::new(model, weighting.correlation)),
        };
        Self { model, weighting, counts, preliminary, solver: Solver::new(model, weighting.correlation) }
    }

    /// Gives each value of counts its own weight. The count model also replaces the values by its working values.
    pub(super) fn weigh(&mut self, tile: &mut Tile) {
        let Some(preliminary) = &mut self.preliminary else { return };
        if let Some(counts) = &mut self.counts {
            counts.linearise(tile, preliminary);
        } else if let Some(voom) = &self.weighting.voom {
            preliminary.solve(tile);
            weigh_by_voom(tile, preliminary, voom.table());
        }
    }

    /// The share of each feature's variance that a correlation acts on. Reads are drawn independently.
    pub(super) fn correlated_share(&self) -> Lanes {
        self.counts.as_ref().map_or([1.0; LANES], CountFitter::biological_share)
    }

    /// Fits the model, and under the same weights each of the nested ones.
    pub(super) fn fit(&mut self, tile: &mut Tile, nested: &mut [Solver]) -> TileFits {
        self.weigh(tile);
        if self.counts.is_some() {
            let correlation = self.correlated_share().map(|share| share * self.weighting.correlation);
            self.solver.set_correlation(correlation);
            nested.iter_mut().for_each(|solver| solver.set_correlation(correlation));
        }
        self.solver.solve(tile);
        let (rss, df) = (self.solver.rss(tile), self.solver.df(tile));
        let contrasts = (0..self.model.contrasts.len()).map(|contrast| self.solver.contrast(contrast)).collect();
        let rises = |smaller: &mut Solver| {
            let (more_rss, more_df) = (smaller.solve_nested(tile), smaller.df(tile));
            [lanes(|lane| (more_rss[lane] - rss[lane]).max(0.0)), lanes(|lane| more_df[lane] - df[lane])]
        };
        let nested = nested.iter_mut().map(rises).collect();
        TileFits { rss, df, mean: tile.mean, contrasts, nested }
    }

    /// Turns the count model's Wald statistics into drops in deviance, and its squares into the adjusted deviance.
    /// `nulls` are the model without each contrast, then the nested models; none has a correlation.
    ///
    /// Correlated counts have no likelihood. So each ratio of the exact statistic to its least-squares form is found
    /// as if they were independent, and multiplies the generalised least-squares form.
    pub(super) fn use_deviances(&mut self, tile: &mut Tile, nulls: &mut [Solver], fits: &mut TileFits) {
        let (Some(counts), Some(preliminary)) = (&mut self.counts, &mut self.preliminary) else { return };
        let (independent, squares) = if self.model.blocks.is_empty() {
            (&self.solver, fits.rss)
        } else {
            preliminary.solve(tile);
            (&*preliminary, preliminary.rss(tile))
        };
        let [deviance, adjusted, df] = counts.quasi_dispersion(tile, independent);
        let of_correlation = lanes(|lane| if squares[lane] > 0.0 { fits.rss[lane] / squares[lane] } else { 1.0 });
        fits.df = df.map(|df| (df / DF_STEP).round().max(0.0) * DF_STEP);
        let of_rounding = lanes(|lane| if fits.df[lane] > 0.0 { fits.df[lane] / df[lane] } else { 0.0 });
        fits.rss = lanes(|lane| adjusted[lane] * of_correlation[lane] * of_rounding[lane]);
        fits.mean = counts.abundance;

        for (index, null) in nulls.iter_mut().enumerate() {
            let null_squares = null.solve_nested(tile);
            counts.maximise(null);
            let null_deviance = counts.deviance();
            let drop = |more: f64, less: f64| (more - less).max(0.0) + NEGLIGIBLE_DROP;
            let ratio =
                lanes(|lane| drop(null_deviance[lane], deviance[lane]) / drop(null_squares[lane], squares[lane]));
            match index.checked_sub(self.model.contrasts.len()) {
                None => fits.contrasts[index][1] = lanes(|lane| fits.contrasts[index][1][lane] / ratio[lane]),
                Some(test) => fits.nested[test][0] = lanes(|lane| fits.nested[test][0][lane] * ratio[lane]),
            }
        }
    }
}

/// Multiplies each value's weight by voom's, at its fitted value.
fn weigh_by_voom(tile: &mut Tile, fit: &Solver, table: &WeightTable) {
    let mut factor = ZERO;
    vectorized!(for sample in 0..tile.samples {
        fit.fitted(sample, &mut factor);
        table.weigh(sample, &mut factor);
        let before = tile.weight(sample);
        tile.weights[sample] = lanes(|lane| before[lane] * factor[lane]);
    });
    tile.uniform = false;
    if let (weights, priors @ [_, ..]) = tile.weights.split_at_mut(tile.samples) {
        let mut mean = [0.0; LANES];
        weights.iter().for_each(|weight| add(&mut mean, |lane| weight[lane] / tile.observed[lane].max(1.0)));
        priors.fill(mean.map(|mean| if mean > 0.0 { mean } else { 1.0 }));
    }
}
