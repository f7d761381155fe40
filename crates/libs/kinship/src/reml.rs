//! Restricted maximum likelihood.
//!
//! With the fixed effects projected out, y ~ N(0, s2 H) and H = h K + (1 - h) I, where K is the kinship scaled to a
//! mean diagonal of one and h the heritability. REML is a search over h alone, by Newton's method with the average
//! information (Gilmour, Thompson and Cullis 1995). Each of its four or so steps factors a matrix as large as the
//! smaller of the numbers of samples and markers. A permanent effect's variance takes about ten such searches.

use bunhill_stats::distributions::normal::mills_ratio;
use bunhill_stats::optimize::minimize;
use bunhill_stats::simd::dot;

use crate::{Breakdown, Factor, Lines, PureError, Training};

/// How near the heritability may come to 0 and to 1.
pub const MARGIN: f64 = 1e-6;
/// The search ends when a step would change the ratio of the variances by less than this share.
const TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 60;
/// How closely the permanent effect's share of the variance beyond the markers is found: far inside its standard error.
const PERMANENT_TOLERANCE: f64 = 1e-3;

/// An estimate further than this from one leaves a residual variance that is of some use, however uncertain.
const NEAR_ONE: f64 = 0.1;

/// How an estimate stands to a heritability of one, at which the residual has no variance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bound {
    /// Well below it.
    #[default]
    Clear,
    /// Close to it, and within two standard errors.
    Near,
    /// At it.
    Reached,
}

/// The algebra of H, in one of the two dimensions. H is the identity on the fixed effects' span.
pub trait System {
    /// The phenotypes.
    fn training(&self) -> &Training;
    /// `None` if H is singular.
    fn factor(&self, heritability: f64) -> Option<Factor>;
    /// inverse(H) v, for a v that is orthogonal to the fixed effects.
    fn solve(&self, solved: &Solved, vector: &[f64]) -> Vec<f64>;
    /// The trace of inverse(H).
    fn trace(&self, solved: &Solved) -> f64;
    /// ln det H.
    fn ln_determinant(&self, solved: &Solved) -> f64;
}

/// A factored system at one heritability.
pub struct Solved {
    /// h.
    pub heritability: f64,
    pub(crate) factor: Factor,
    pub(crate) inverse_diagonal: Vec<f64>,
}

/// The likelihood at one heritability.
pub struct Point {
    /// The system there.
    pub solved: Solved,
    /// inverse(H) y.
    pub(crate) weights: Vec<f64>,
    /// s2.
    pub(crate) variance: f64,
    /// -2 ln L, less a constant.
    pub deviance: f64,
    /// The deviance's derivative.
    slope: f64,
    /// Its second derivative, by the average information.
    information: f64,
}

impl Point {
    /// Factors the system at this heritability.
    pub fn new(system: &dyn System, heritability: f64) -> Result<Self, Breakdown> {
        let singular = || Breakdown(format!("the equations are singular at heritability {heritability}"));
        let factor = system.factor(heritability).ok_or_else(singular)?;
        let solved = Solved { heritability, inverse_diagonal: factor.inverse_diagonal(), factor };
        let training = system.training();
        let (response, freedom) = (&training.response, training.total_freedom());
        let weights = system.solve(&solved, response);
        // The derivative of H is (H - I) / h. On the pure error, H is 1 - h.
        let change: Vec<f64> = response.iter().zip(&weights).map(|(y, weight)| (y - weight) / heritability).collect();
        let (PureError { squares: pure, freedom: pure_freedom }, residual) = (training.pure_error, 1.0 - heritability);
        let squares = dot(response, &weights) + pure / residual;
        let along = (dot(&weights, &change) - pure / residual.powi(2)) / squares;
        let across = (dot(&change, &system.solve(&solved, &change)) + pure / residual.powi(3)) / squares;
        let determinant_slope =
            (response.len() as f64 - system.trace(&solved)) / heritability - pure_freedom / residual;
        let ln_determinant = system.ln_determinant(&solved) + pure_freedom * residual.ln();
        Ok(Self {
            solved,
            weights,
            variance: squares / freedom,
            deviance: ln_determinant + freedom * squares.ln() + training.removed_deviance,
            slope: determinant_slope - freedom * along,
            information: freedom * (across - along * along),
        })
    }

    /// At the estimate, how it stands to a heritability of one.
    pub fn bound(&self) -> Bound {
        let (gap, se) = (1.0 - self.solved.heritability, (2.0 / self.information).sqrt());
        match gap {
            _ if gap <= 2.0 * MARGIN => Bound::Reached,
            _ if gap < NEAR_ONE.min(2.0 * se) => Bound::Near,
            _ => Bound::Clear,
        }
    }

    /// At the estimate, the mean of the heritability under a flat prior that ends at one, taking the likelihood as
    /// normal. It is the estimate itself where that is many standard errors below one.
    pub fn mean_below_one(&self) -> f64 {
        let estimate = self.solved.heritability;
        let (mode, sd) = (estimate - self.slope / self.information, (2.0 / self.information).sqrt());
        let mean = mode - sd / mills_ratio(((mode - 1.0) / sd).max(-30.0));
        // A flat likelihood leaves the prior's mean, a half.
        mean.max(0.5).min(estimate)
    }
}

/// The REML estimate, searched for from the heritability `start`.
pub fn maximize(system: &dyn System, start: f64) -> Result<Point, Breakdown> {
    let (mut low, mut high, mut heritability) = (0.0, 1.0, start);
    let mut previous: Option<[f64; 3]> = None;
    for _ in 0..MAX_STEPS {
        let point = Point::new(system, heritability)?;
        let Point { slope, information, .. } = point;
        // The last two slopes show by what factor the information misjudges the curvature.
        let correction = previous.map_or(1.0, |[place, old_slope, old_information]| {
            ((slope - old_slope) / (heritability - place) / (information * old_information).sqrt()).clamp(0.1, 10.0)
        });
        previous = Some([heritability, slope, information]);
        *(if slope > 0.0 { &mut high } else { &mut low }) = heritability;
        let newton = (heritability - slope / (information * correction)).clamp(MARGIN, 1.0 - MARGIN);
        let next = if (low..=high).contains(&newton) { newton } else { 0.5 * (low + high) };
        if (next - heritability).abs() <= TOLERANCE * heritability * (1.0 - heritability) || high - low < MARGIN {
            return Ok(point);
        }
        heritability = next;
    }
    Err(Breakdown(format!("REML did not converge in {MAX_STEPS} steps")))
}

/// The training set of `lines` at a ratio of the permanent effect's variance to the residual's.
pub fn training(lines: &Lines, ratio: f64) -> Result<Training, Breakdown> {
    lines.training(ratio).ok_or_else(|| Breakdown("the fixed effects leave the lines no variance".into()))
}

/// The REML estimate of that ratio. `maximize` searches one training set from a heritability.
pub fn permanent_ratio(
    lines: &Lines,
    maximize: impl Fn(&Training, f64) -> Result<Point, Breakdown>,
) -> Result<f64, Breakdown> {
    let (mut start, mut failure) = (0.5, None);
    let ratio = |share: f64| share / (1.0 - share);
    let deviance = |share: f64| match training(lines, ratio(share)).and_then(|training| maximize(&training, start)) {
        Ok(point) => {
            start = point.solved.heritability.clamp(0.01, 0.99);
            point.deviance
        }
        Err(breakdown) => {
            failure = Some(breakdown);
            f64::INFINITY
        }
    };
    let (share, _) = minimize(deviance, 0.0, 1.0, PERMANENT_TOLERANCE);
    failure.map_or(Ok(if share < PERMANENT_TOLERANCE { 0.0 } else { ratio(share) }), Err)
}
