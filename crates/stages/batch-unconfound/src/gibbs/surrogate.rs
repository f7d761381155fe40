//! Proposals for the scales, from a cheap stand-in for their posterior (Liu 2001, surrogate transitions).
//!
//! The stand-in is a quadratic log likelihood times the exact prior. A long random walk on it costs less than one
//! pass over the features, and follows the ridges and walls that the four near-collinear weights make. Accepting
//! its end point by the ratio of true to quadratic likelihood leaves the exact posterior unchanged.

use bunhill_stats::random::{Stream, uniform};
use bunhill_stats::simd::dot;

use super::scales::{Prior, SCALES, Scales};

/// A quadratic approximation of the log likelihood.
pub struct Surrogate {
    centre: Scales,
    gradient: Scales,
    curvature: [Scales; SCALES],
}

/// A random walk on the stand-in.
#[derive(Clone, Copy)]
pub struct Walk {
    /// Its length.
    pub steps: usize,
    /// The power to which the approximate likelihood is raised.
    pub trust: f64,
    /// The first place that may move.
    pub first: usize,
}

impl Walk {
    /// One in which every free parameter moves.
    pub const fn new(steps: usize, trust: f64) -> Self {
        Self { steps, trust, first: 0 }
    }
}

impl Surrogate {
    /// From each feature's derivatives at `centre`, by parameter. Their scatter estimates the curvature
    /// (Berndt, Hall, Hall and Hausman 1974).
    pub fn new(centre: Scales, scores: &[Vec<f64>; SCALES], features: usize) -> Self {
        let gradient: Scales = scores.each_ref().map(|scores| scores.iter().sum());
        let entry = |i: usize, j: usize| dot(&scores[i], &scores[j]) - gradient[i] * gradient[j] / features as f64;
        Self { centre, gradient, curvature: std::array::from_fn(|i| std::array::from_fn(|j| entry(i, j))) }
    }

    /// Raises the curvature along one parameter to at least this.
    pub fn stiffen(&mut self, place: usize, curvature: f64) {
        self.curvature[place][place] = self.curvature[place][place].max(curvature);
    }

    /// The approximate log likelihood, less that at the centre.
    pub fn ln_likelihood(&self, scales: &Scales) -> f64 {
        (0..SCALES).map(|i| 0.5 * (scales[i] - self.centre[i]) * (self.gradient[i] + self.slope(scales, i))).sum()
    }

    fn slope(&self, scales: &Scales, i: usize) -> f64 {
        self.gradient[i] - (0..SCALES).map(|j| self.curvature[i][j] * (scales[j] - self.centre[j])).sum::<f64>()
    }

    /// Takes reversible steps. Each rescales one parameter, and moves another so as to keep the fit.
    pub fn walk(&self, mut scales: Scales, walk: &Walk, prior: &Prior, random: &mut Stream) -> Scales {
        let (curvature, &Walk { steps, trust, first }) = (&self.curvature, walk);
        let free = prior.free.start.max(first)..prior.free.end;
        let finest: Scales = std::array::from_fn(|i| (self.centre[i] * curvature[i][i].max(0.0).sqrt()).max(1.0).ln());
        let mut ln_prior: Scales = std::array::from_fn(|i| prior.ln_density(i, scales[i]));
        for _ in 0..steps {
            let [i, j] = [(); 2].map(|()| free.start + (uniform(random) * free.len() as f64) as usize);
            let ln_ratio = 3.0 * (-finest[i] * uniform(random)).exp() * (2.0 * uniform(random) - 1.0);
            let step = scales[i] * ln_ratio.exp_m1();
            let follow = if i != j && curvature[j][j] > 0.0 { -step * curvature[i][j] / curvature[j][j] } else { 0.0 };
            let bend =
                curvature[i][i] * step * step + follow * (2.0 * curvature[i][j] * step + curvature[j][j] * follow);
            let gain = self.slope(&scales, i) * step + self.slope(&scales, j) * follow - 0.5 * bend;
            let at_i = prior.ln_density(i, scales[i] + step);
            let at_j = if i == j { ln_prior[j] } else { prior.ln_density(j, scales[j] + follow) };
            if uniform(random).ln() < trust * gain + ln_ratio + at_i - ln_prior[i] + at_j - ln_prior[j] {
                (scales[j], ln_prior[j]) = (scales[j] + follow, at_j);
                (scales[i], ln_prior[i]) = (scales[i] + step, at_i);
            }
        }
        scales
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::stream;
    use bunhill_stats::summary::{mean, variance};

    use super::super::scales::{TAIL, WIDTH};
    use super::*;

    #[test]
    fn without_data_the_walk_draws_from_the_prior() {
        let prior = Prior { free: 0..SCALES, most_df: 10.0, most_share: 0.3, floor: 1.0 };
        let centre = [1.0, 1.0, 1.0, 1.0, 0.2, 0.7, 0.1];
        let curvature = std::array::from_fn(|i| std::array::from_fn(|j| if i == j { 1.0 } else { 0.01 }));
        let (surrogate, mut random) = (Surrogate { centre, gradient: [0.0; SCALES], curvature }, stream(1, 0));
        let step = |scales: &Scales| Some(surrogate.walk(*scales, &Walk::new(200, 0.0), &prior, &mut random));
        let draws: Vec<Scales> = std::iter::successors(Some(centre), step).take(4000).collect();
        let column = |value: fn(&Scales) -> f64| draws.iter().map(value).collect::<Vec<_>>();
        assert!((mean(&column(|scales| 1.0 / scales[TAIL])) - 6.0).abs() < 0.3);
        assert!((variance(&column(|scales| scales[WIDTH].exp_m1().ln())).sqrt() - 1.5).abs() < 0.15);
        assert!((variance(&column(|scales| scales[0].ln())).sqrt() - 3.0).abs() < 0.3);
    }
}
