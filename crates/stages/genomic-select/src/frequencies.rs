//! What allele frequencies say about swaps that the alleles' names cannot show.
//!
//! A swap turns a frequency p into 1 - p, and so leaves its distance from one half alone. The changes in that
//! distance therefore measure drift and sampling, however many markers are swapped. Frequencies are compared as
//! angles, asin(2 p - 1), whose noise is about the same at every p.

use bunhill_stats::summary::{correlation, mean};

/// A rarer allele in training says little: another family may well be fixed for it.
const RARE: f64 = 0.05;
/// The fewest markers from which a pattern is read.
const ENOUGH: usize = 50;
/// With more drift than this, as between wheat's two groups, single markers reach their mirror image by descent.
const CLOSE: f64 = 0.15;

/// A marker's frequency in training, and in the new samples.
pub type Pair = [f64; 2];

/// The noise in a marker's frequency between two sets of samples.
pub struct Drift(f64);

fn angles(pair: Pair) -> Pair {
    pair.map(|frequency| (2.0 * frequency - 1.0).clamp(-1.0, 1.0).asin())
}

fn is_common(&[before, _]: &Pair) -> bool {
    (RARE..=1.0 - RARE).contains(&before)
}

impl Drift {
    pub fn new(pairs: impl Iterator<Item = Pair>) -> Self {
        let squares: Vec<f64> =
            pairs.filter(is_common).map(angles).map(|[before, now]| (before.abs() - now.abs()).powi(2)).collect();
        // The floor keeps a few corrected calls in the same samples from passing for a swap.
        Self(if squares.len() < ENOUGH { f64::INFINITY } else { mean(&squares).sqrt().max(0.05) })
    }

    /// Whether a frequency is far from its old value and near the mirror image of it. Selection can do that too.
    pub fn is_mirrored(&self, pair: Pair) -> bool {
        let [before, now] = angles(pair);
        self.0 < CLOSE && is_common(&pair) && (now - before).abs() > 5.0 * self.0 && (now + before).abs() < 3.0 * self.0
    }

    /// Whether so many markers are swapped that there must be more among those, near one half, that cannot show it.
    pub fn shows_recoding(&self, pairs: &[Pair]) -> bool {
        let mirrored = pairs.iter().filter(|&&pair| self.is_mirrored(pair)).count();
        // Drift leaves more markers halfway to their mirror image than at it. Swaps leave none there.
        let is_halfway = |[before, now]: &Pair| before.abs() > 2.0 * self.0.max(now.abs());
        let halfway = pairs.iter().copied().filter(is_common).map(angles).filter(is_halfway).count();
        let (before, now): (Vec<f64>, Vec<f64>) = pairs.iter().map(|&[before, now]| (before, now)).unzip();
        mirrored > halfway.max(pairs.len() / 50).max(2) || pairs.len() >= ENOUGH && correlation(&before, &now) < -0.5
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream, uniform};

    use super::*;

    /// 1,000 markers in `gametes` draws from a population that has drifted by an angle, with a share swapped.
    fn seems_recoded(gametes: usize, drift: f64, swapped: f64) -> bool {
        let mut stream = stream(1, 0);
        let mut draw = |_| {
            let before = uniform(&mut stream);
            let now = 0.5 + 0.5 * (angles([before; 2])[0] + drift * normal(&mut stream)).clamp(-1.57, 1.57).sin();
            let now = (0..gametes).filter(|_| uniform(&mut stream) < now).count() as f64 / gametes as f64;
            [before, if uniform(&mut stream) < swapped { 1.0 - now } else { now }]
        };
        let pairs: Vec<Pair> = (0..1000).map(&mut draw).collect();
        Drift::new(pairs.iter().copied()).shows_recoding(&pairs)
    }

    #[test]
    fn tells_swaps_from_sampling_and_drift() {
        for (gametes, drift) in [(1, 0.0), (2, 0.0), (10, 0.0), (400, 0.0), (400, 0.3), (400, 0.8), (1, 0.8)] {
            assert!(!seems_recoded(gametes, drift, 0.0), "{gametes}, {drift}");
        }
        assert!(seems_recoded(400, 0.0, 0.05) && seems_recoded(400, 0.0, 0.5) && seems_recoded(2, 0.0, 1.0));
    }

    #[test]
    fn an_f2_is_not_a_recoded_backcross() {
        let pairs: Vec<Pair> =
            (0..600).map(|marker| [[0.125, 0.875][marker % 2], [0.45, 0.55, 0.55, 0.45, 0.52][marker % 5]]).collect();
        assert!(!Drift::new(pairs.iter().copied()).shows_recoding(&pairs));
    }
}
