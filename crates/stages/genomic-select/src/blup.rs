//! RR-BLUP and gBLUP, which are one model, with the variances from restricted maximum likelihood.
//!
//! With the fixed effects projected out, y ~ N(0, s2 H) and H = h X X' / M + (1 - h) I, where M is
//! the sum of the markers' variances and h the heritability. The effects are (h / M) X' inverse(H) y.
//! REML is a search over h alone, by Newton's method with the average information (Gilmour,
//! Thompson and Cullis 1995). Each of its four or so steps factors a matrix as large as the
//! smaller of the numbers of samples and markers.

mod by_markers;
mod by_samples;
mod factor;
mod kinship;

use std::sync::OnceLock;

use bunhill_stats::linalg::Mat;
use bunhill_stats::simd::dot;

use self::by_markers::ByMarkers;
use self::by_samples::BySamples;
use self::factor::Factor;
use crate::fit::{Breakdown, Fit, Training};
use crate::panel::Panel;

/// How near the heritability may come to 0 and to 1.
const MARGIN: f64 = 1e-6;
/// The search ends when a step would change the ratio of the variances by less than this share.
const TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 60;

/// A factored system at one heritability.
struct Solved {
    heritability: f64,
    factor: Factor,
    inverse_diagonal: Vec<f64>,
}

/// The algebra of H, in one of the two dimensions. H is the identity on the fixed effects' span.
trait System {
    fn factor(&self, heritability: f64) -> Option<Factor>;
    /// inverse(H) v, for a v that is orthogonal to the fixed effects.
    fn solve(&self, solved: &Solved, vector: &[f64]) -> Vec<f64>;
    /// The trace of inverse(H).
    fn trace(&self, solved: &Solved) -> f64;
    /// The share of each of these samples' prior variance that the data explain.
    fn reliability(&self, solved: &Solved, samples: &[usize]) -> Vec<f64>;
    /// The share of each marker effect's prior variance that is left.
    fn uncertainty(&self, solved: &Solved) -> Vec<f64>;
}

/// Fits any number of traits and folds on one panel, whose kinship it computes once.
pub struct Blup<'a> {
    panel: &'a Panel,
    kinship: OnceLock<Mat<f64>>,
}

impl<'a> Blup<'a> {
    pub fn new(panel: &'a Panel) -> Self {
        Self { panel, kinship: OnceLock::new() }
    }

    fn is_by_markers(&self) -> bool {
        self.panel.markers() < self.panel.phenotyped
    }

    /// The size of the largest matrix that a fit holds.
    pub fn cells(&self) -> usize {
        if self.is_by_markers() { self.panel.markers().pow(2) } else { self.panel.phenotyped * self.panel.samples() }
    }

    /// Fits a trait, with the reliability of the samples `wanted`, which are in rising order.
    pub fn fit(&self, training: &Training, wanted: &[usize], with_sd: bool) -> Result<Fit, Breakdown> {
        if self.is_by_markers() {
            self.fit_system(&ByMarkers::new(self.panel, training), training, wanted, with_sd)
        } else {
            let kinship = self.kinship.get_or_init(|| kinship::kinship(self.panel));
            self.fit_system(&BySamples::new(self.panel, kinship, training), training, wanted, with_sd)
        }
    }

    fn fit_system(
        &self,
        system: &dyn System,
        training: &Training,
        wanted: &[usize],
        with_sd: bool,
    ) -> Result<Fit, Breakdown> {
        let (solved, weights) = maximize(system, training)?;
        let heritability = solved.heritability;
        let per_marker = heritability / self.panel.total_variance();
        let variance = training.unit.powi(2) * dot(&training.response, &weights) / training.freedom();
        let effects = self.panel.transposed_times(&training.rows, &weights);
        let to_sd = |share: f64| (share.max(0.0) * per_marker * variance).sqrt();
        Ok(Fit {
            effects: effects.iter().map(|effect| effect * per_marker * training.unit).collect(),
            effect_sd: with_sd.then(|| system.uncertainty(&solved).into_iter().map(to_sd).collect()),
            inclusion: vec![1.0; self.panel.markers()],
            reliability: system.reliability(&solved, wanted),
            marker_variance: per_marker * variance,
            genetic_variance: heritability * variance,
            residual_variance: (1.0 - heritability) * variance,
            heritability,
            chains: Vec::new(),
        })
    }
}

/// The system at the REML estimate, and inverse(H) y there.
fn maximize(system: &dyn System, training: &Training) -> Result<(Solved, Vec<f64>), Breakdown> {
    let (response, freedom) = (&training.response, training.freedom());
    let (mut low, mut high, mut heritability) = (0.0, 1.0, 0.5);
    let mut previous: Option<[f64; 3]> = None;
    for _ in 0..MAX_STEPS {
        let singular = || Breakdown(format!("the equations are singular at heritability {heritability}"));
        let factor = system.factor(heritability).ok_or_else(singular)?;
        let solved = Solved { heritability, inverse_diagonal: factor.inverse_diagonal(), factor };
        let weights = system.solve(&solved, response);
        // The derivative of H is (H - I) / h. Slope and curvature are those of -2 ln L.
        let change: Vec<f64> = response.iter().zip(&weights).map(|(y, weight)| (y - weight) / heritability).collect();
        let squares = dot(response, &weights);
        let along = dot(&weights, &change) / squares;
        let slope = (response.len() as f64 - system.trace(&solved)) / heritability - freedom * along;
        let information = freedom * (dot(&change, &system.solve(&solved, &change)) / squares - along * along);
        // The last two slopes show by what factor the information misjudges the curvature.
        let correction = previous.map_or(1.0, |[place, old_slope, old_information]| {
            ((slope - old_slope) / (heritability - place) / (information * old_information).sqrt()).clamp(0.1, 10.0)
        });
        previous = Some([heritability, slope, information]);
        *(if slope > 0.0 { &mut high } else { &mut low }) = heritability;
        let newton = (heritability - slope / (information * correction)).clamp(MARGIN, 1.0 - MARGIN);
        let next = if (low..=high).contains(&newton) { newton } else { 0.5 * (low + high) };
        if (next - heritability).abs() <= TOLERANCE * heritability * (1.0 - heritability) || high - low < MARGIN {
            return Ok((solved, weights));
        }
        heritability = next;
    }
    Err(Breakdown(format!("REML did not converge in {MAX_STEPS} steps")))
}

#[cfg(test)]
mod tests {
    use bunhill_stats::linalg::{Cholesky, product, view};
    use bunhill_stats::optimize::minimize;

    use super::*;
    use crate::panel::testing;

    /// Henderson's equations, in full: -2 ln L, the effects and their covariance over the residual variance.
    fn plain(panel: &Panel, training: &Training, heritability: f64) -> (f64, Vec<f64>, Mat<f64>) {
        let columns = testing::dense(panel);
        let project = |column: &[f64]| training.fixed.residual(&bunhill_stats::summary::gather(column, &training.rows));
        let projected: Vec<f64> = columns.chunks(panel.samples()).flat_map(project).collect();
        let (markers, ratio) = (panel.markers(), panel.total_variance() * (1.0 - heritability) / heritability);
        let x = view(&projected, training.rows.len(), markers);
        let mut normal = product(x.transpose(), x);
        (0..markers).for_each(|marker| normal[(marker, marker)] += ratio);
        let factor = Cholesky::new(normal.as_ref()).unwrap();
        let right: Vec<f64> = projected.chunks(x.nrows()).map(|column| dot(column, &training.response)).collect();
        let effects = factor.solve(&right);
        let squares = dot(&training.response, &training.response) - dot(&right, &effects);
        let mut inverse = Mat::identity(markers, markers);
        factor.solve_lower(inverse.as_mut());
        factor.solve_upper(inverse.as_mut());
        (factor.ln_determinant() - markers as f64 * ratio.ln() + training.freedom() * squares.ln(), effects, inverse)
    }

    #[test]
    fn both_dimensions_solve_the_mixed_model_equations() {
        for markers in [60, 170] {
            let panel = testing::panel(140, 130, markers, false);
            let columns = [vec![1.0; 140], (0..140).map(|sample| f64::from(sample % 7)).collect()];
            let rows = (0..130).filter(|row| row % 9 != 0).collect();
            let training = Training::new(rows, &testing::phenotypes(&panel, 2), &columns).unwrap();
            let fit = Blup::new(&panel).fit(&training, &(0..140).collect::<Vec<_>>(), true).unwrap();

            let best = minimize(|heritability| plain(&panel, &training, heritability).0, 0.01, 0.99, 1e-7).0;
            assert!((fit.heritability - best).abs() < 5e-5, "{} against {best}", fit.heritability);
            let (_, effects, inverse) = plain(&panel, &training, fit.heritability);
            for marker in 0..markers {
                assert!((fit.effects[marker] - effects[marker] * training.unit).abs() < 1e-6);
                let sd = (inverse[(marker, marker)] * fit.residual_variance).sqrt();
                assert!((fit.effect_sd.as_ref().unwrap()[marker] - sd).abs() < 1e-6);
            }
            let dense = testing::dense(&panel);
            let x = view(&dense, 140, markers);
            let errors = product(product(x, inverse.as_ref()).as_ref(), x.transpose());
            for sample in 0..140 {
                let prior = panel.squared_lengths[sample] * fit.marker_variance;
                let expected = 1.0 - errors[(sample, sample)] * fit.residual_variance / prior;
                assert!((fit.reliability[sample] - expected).abs() < 1e-6, "sample {sample}");
            }
        }
    }

    #[test]
    fn the_search_reaches_both_ends() {
        let panel = testing::panel(120, 120, 40, false);
        let exact = panel.times(&[1.0; 40]);
        let markers = bunhill_stats::linalg::Basis::spanning(testing::dense(&panel).chunks(120));
        let unrelated = markers.residual(&testing::phenotypes(&panel, 1));
        for (values, expected) in [(exact, 1.0), (unrelated, 0.0)] {
            let training = Training::new((0..120).collect(), &values, &[vec![1.0; 120]]).unwrap();
            let fit = Blup::new(&panel).fit(&training, &[], false).unwrap();
            assert!((fit.heritability - expected).abs() < 1e-5, "{}", fit.heritability);
        }
    }
}
