//! The lines' permanent effects: p ~ N(0, s2), with s2 ~ IC(S) in the notation of [`prior`](super::prior).

use bunhill_stats::random::{Stream, normal};
use bunhill_stats::simd::dot;

use super::prior::{HALF_VARIANCE, PRIOR_DF, gamma};

/// S. It puts the prior's mode at a tenth of the trait's variance. Dense markers often leave a line nothing, and a
/// higher mode would then take variance from them.
const SCALE: f64 = 0.2 * HALF_VARIANCE;

pub struct Permanent {
    effects: Vec<f64>,
    pub variance: f64,
}

impl Permanent {
    pub fn new(lines: usize) -> Self {
        Self { effects: vec![0.0; lines], variance: SCALE / (PRIOR_DF + 2.0) }
    }

    /// Draws every effect and then their variance. `target` is the response less the effects, and is kept so.
    pub fn draw(
        &mut self,
        target: &mut [f64],
        genetic: &[f64],
        scales: &[f64],
        residual_variance: f64,
        stream: &mut Stream,
    ) {
        for (line, effect) in self.effects.iter_mut().enumerate() {
            let scale = scales[line];
            let with_effect = target[line] + scale * *effect;
            let precision = scale * scale / residual_variance + 1.0 / self.variance;
            let mean = scale * (with_effect - genetic[line]) / residual_variance / precision;
            *effect = mean + normal(stream) / precision.sqrt();
            target[line] = with_effect - scale * *effect;
        }
        let chi_square = 2.0 * gamma(0.5 * (PRIOR_DF + self.effects.len() as f64), stream);
        self.variance = (SCALE + dot(&self.effects, &self.effects)) / chi_square;
    }
}
