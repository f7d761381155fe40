//! One Markov chain, and the running sums that it leaves.

use bunhill_kinship::{Breakdown, PureError, Training};
use bunhill_stats::random::{Stream, normal, uniform};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::mean;
use bunhill_stats::vectorized;

use super::Settings;
use super::permanent::Permanent;
use super::prior::{HALF_VARIANCE, PRIOR_DF, Prior, gamma};
use super::sweep::{Conditionals, State, Sweeper};

/// The most sweeps between two fresh computations of the genetic values.
const REFRESH: usize = 20;

/// Sums of draws, and of their squares.
#[derive(Clone)]
pub struct Moments {
    pub count: f64,
    pub sums: Vec<f64>,
    pub squares: Vec<f64>,
}

impl Moments {
    fn new(size: usize) -> Self {
        Self { count: 0.0, sums: vec![0.0; size], squares: vec![0.0; size] }
    }

    fn add(&mut self, draw: &[f64]) {
        self.count += 1.0;
        vectorized!(for ((sum, square), value) in self.sums.iter_mut().zip(&mut self.squares).zip(draw) {
            *sum += value;
            *square += value * value;
        });
    }

    /// The means and variances of several chains' draws together.
    pub fn pool(chains: &[&Self]) -> (Vec<f64>, Vec<f64>) {
        let count: f64 = chains.iter().map(|chain| chain.count).sum();
        let pool_one = |place: usize| {
            let mean = chains.iter().map(|chain| chain.sums[place]).sum::<f64>() / count;
            let square = chains.iter().map(|chain| chain.squares[place]).sum::<f64>() / count;
            (mean, (square - mean * mean).max(0.0) * count / (count - 1.0))
        };
        (0..chains[0].sums.len()).map(pool_one).unzip()
    }
}

/// The scalar parameters at one sweep.
pub struct Draw {
    pub residual_variance: f64,
    pub permanent_variance: f64,
    /// The variance of the training samples' genetic values.
    pub genetic_variance: f64,
    /// The mean square of the effects.
    pub marker_variance: f64,
    pub share: f64,
}

/// What a chain kept after its burn-in.
pub struct Record {
    pub effects: Moments,
    /// How many draws gave each marker an effect.
    pub included: Vec<u32>,
    pub genetic_values: Moments,
    pub draws: Vec<Draw>,
}

struct Chain<'a> {
    sweeper: &'a Sweeper<'a>,
    training: &'a Training,
    stream: Stream,
    prior: Prior,
    state: State,
    conditionals: Conditionals,
    residual_variance: f64,
    permanent: Option<Permanent>,
    /// The training rows' response, less the current fixed and permanent effects.
    target: Vec<f64>,
    /// The genetic values, centred, as the training rows see them.
    genetic: Vec<f64>,
    effects: Vec<f64>,
}

/// Runs a chain from no effects.
pub fn run(
    sweeper: &Sweeper,
    training: &Training,
    settings: &Settings,
    mut stream: Stream,
    tick: &dyn Fn(),
) -> Result<Record, Breakdown> {
    let (panel, state) = (sweeper.blocks.panel, sweeper.empty_state());
    let (markers, zeros) = (panel.markers(), state.effects.clone());
    let mut chain = Chain {
        sweeper,
        training,
        prior: Prior::new(settings.slab, settings.share, markers, panel.total_variance(), &mut stream),
        stream,
        state,
        conditionals: Conditionals { gain: zeros.clone(), noise: zeros.clone(), threshold: zeros },
        residual_variance: 0.5,
        permanent: settings.with_permanent.then(|| Permanent::new(training.lines())),
        target: training.response.clone(),
        genetic: vec![0.0; training.rows.len()],
        effects: vec![0.0; markers],
    };
    let mut record = Record {
        effects: Moments::new(markers),
        included: vec![0; markers],
        genetic_values: Moments::new(panel.samples()),
        draws: Vec::new(),
    };
    let refresh = (settings.iterations / 250).clamp(1, REFRESH);
    for iteration in 0..settings.burn_in + settings.iterations {
        tick();
        let draw =
            chain.step().map_err(|what| Breakdown(format!("{what} is not finite at iteration {}", iteration + 1)))?;
        let genetic_values = iteration.is_multiple_of(refresh).then(|| chain.refresh());
        if iteration >= settings.burn_in {
            record.draws.push(draw);
            record.effects.add(&chain.effects);
            record.included.iter_mut().zip(&chain.state.effects).for_each(|(count, &g)| *count += u32::from(g != 0.0));
            genetic_values.inspect(|values| record.genetic_values.add(values));
        }
    }
    Ok(record)
}

impl Chain<'_> {
    /// Updates every parameter, or names one that is no longer a number.
    fn step(&mut self) -> Result<Draw, &'static str> {
        let Training { rows, scales, pure_error: PureError { squares: pure, freedom: pure_df }, .. } = self.training;
        let lines = self.training.lines();
        for line in 0..lines {
            self.state.residual[rows[line]] = ((self.target[line] - self.genetic[line]) / scales[line]) as f32;
        }
        self.prior.prepare(&self.sweeper.squares, self.residual_variance, &mut self.conditionals, &mut self.stream);
        self.sweeper.sweep(&mut self.state, &self.conditionals);
        for line in 0..lines {
            self.genetic[line] = self.target[line] - scales[line] * f64::from(self.state.residual[rows[line]]);
        }
        self.effects.iter_mut().zip(&self.state.effects).for_each(|(wide, &effect)| *wide = f64::from(effect));
        self.prior.update(&self.effects, self.residual_variance, &mut self.stream);
        self.stretch();
        if let Some(permanent) = &mut self.permanent {
            permanent.draw(&mut self.target, &self.genetic, scales, self.residual_variance, &mut self.stream);
        }
        let squares = self.draw_fixed_effects() + pure;
        let (more_squares, more_df) = self.prior.residual_evidence(&self.effects);
        let chi_square = 2.0 * gamma(0.5 * (PRIOR_DF + rows.len() as f64 + pure_df + more_df), &mut self.stream);
        self.residual_variance = (HALF_VARIANCE + squares + more_squares) / chi_square;
        for (name, value) in
            [("the effects' scale", self.prior.scale), ("the residual variance", self.residual_variance)]
        {
            if !value.is_finite() {
                return Err(name);
            }
        }
        let mean_weight = dot(scales, scales) / lines as f64;
        Ok(Draw {
            residual_variance: self.residual_variance,
            permanent_variance: self.permanent.as_ref().map_or(0.0, |permanent| permanent.variance),
            genetic_variance: dot(&self.genetic, &self.genetic) / mean_weight / (lines - 1) as f64,
            marker_variance: vectorized!(dot(&self.effects, &self.effects)) / self.effects.len() as f64,
            share: self.prior.share,
        })
    }

    /// Multiplies all effects and their prior's scale together (Liu and Sabatti 2000). Given thousands of
    /// effects the scale can hardly move alone, so this shortens its autocorrelation many times over.
    fn stretch(&mut self) {
        let squares = dot(&self.genetic, &self.genetic);
        // Without effects the genetic values are rounding errors, which give no direction to stretch in.
        if squares < 1e-6 {
            return;
        }
        // The proposal is the likelihood of the factor, which leaves the prior to decide.
        let spread = (self.residual_variance / squares).sqrt();
        let factor = dot(&self.genetic, &self.target) / squares + spread * normal(&mut self.stream);
        if factor > 0.0 && uniform(&mut self.stream).ln() < self.prior.ln_stretch_ratio(factor) - factor.ln() {
            self.prior.stretch(factor);
            self.genetic.iter_mut().for_each(|value| *value *= factor);
            self.effects.iter_mut().for_each(|value| *value *= factor);
            self.state.effects.iter_mut().for_each(|value| *value *= factor as f32);
            self.state.applied.iter_mut().for_each(|value| *value *= factor as f32);
        }
    }

    /// Draws the fixed effects under a flat prior, and returns the residual sum of squares.
    fn draw_fixed_effects(&mut self) -> f64 {
        let mut residual: Vec<f64> =
            self.target.iter().zip(&self.genetic).map(|(target, value)| target - value).collect();
        for direction in self.training.fixed.vectors() {
            let change = dot(direction, &residual) + self.residual_variance.sqrt() * normal(&mut self.stream);
            for ((residual, target), along) in residual.iter_mut().zip(&mut self.target).zip(direction) {
                *residual -= change * along;
                *target -= change * along;
            }
        }
        dot(&residual, &residual)
    }

    /// Recomputes the genetic values from the effects, and returns every sample's.
    fn refresh(&mut self) -> Vec<f64> {
        let mut values: Vec<f64> = self.sweeper.genetic_values(&mut self.state).into_iter().map(f64::from).collect();
        let centre = mean(&values);
        values.iter_mut().for_each(|value| *value -= centre);
        self.genetic = self.training.gather(&values);
        let scales = &self.training.scales;
        let centre = dot(&self.genetic, scales) / dot(scales, scales);
        self.genetic.iter_mut().zip(scales).for_each(|(value, scale)| *value -= centre * scale);
        values
    }
}
