//! The t that has the tail area of a normal score, tabulated so that it costs nanoseconds.
//!
//! A posterior on the scale of normal scores is mapped back to the units of an estimate x by
//! sign(x) (|x| - se T(z - m)), where z is the score of x / se and m a posterior quantile.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::distributions::{StudentT, normal};

/// Tables run from minus this to plus this.
pub const REACH: f64 = 8.0;
const STEPS_PER_UNIT: f64 = 16.0;

/// A smooth function of a score, from its values and slopes at steps of 1/16, joined by cubics.
#[derive(Clone, Debug)]
pub struct ScoreTable(Vec<[f64; 2]>);

impl ScoreTable {
    /// The places at which a table holds a value and a slope.
    pub fn places() -> impl DoubleEndedIterator<Item = f64> + ExactSizeIterator {
        (0..(2.0 * REACH * STEPS_PER_UNIT) as usize + 1).map(|step| step as f64 / STEPS_PER_UNIT - REACH)
    }

    /// The integral of `density` from the end of the table at `from`, which is `-REACH` or `REACH`, by Simpson's rule.
    pub fn integral(from: f64, density: impl Fn(f64) -> f64) -> Self {
        let (mut total, mut before) = (0.0, (from, density(from)));
        let mut step = |place: f64| {
            let here = density(place);
            total += (place - before.0).abs() / 6.0 * (before.1 + 4.0 * density(0.5 * (place + before.0)) + here);
            before = (place, here);
            [total, -here * from.signum()]
        };
        let mut points: Vec<[f64; 2]> = Self::places().map(|place| step(-place * from.signum())).collect();
        if from > 0.0 {
            points.reverse();
        }
        Self(points)
    }

    /// The value at `score`, or at the nearer end if it is beyond them.
    #[inline]
    pub fn at(&self, score: f64) -> f64 {
        let place = (score.clamp(-REACH, REACH) + REACH) * STEPS_PER_UNIT;
        let step = (place as usize).min(self.0.len() - 2);
        let (share, [left, left_slope], [right, right_slope]) = (place - step as f64, self.0[step], self.0[step + 1]);
        let rise = right - left;
        let bend = (1.0 - share) * (left_slope / STEPS_PER_UNIT - rise) + share * (rise - right_slope / STEPS_PER_UNIT);
        left + share * (rise + (1.0 - share) * bend)
    }
}

/// The map for one number of degrees of freedom. From 2 upwards its relative error is under 2e-5.
#[derive(Clone, Debug)]
pub struct ScoreMap {
    student: StudentT,
    table: ScoreTable,
}

impl ScoreMap {
    /// Tabulates the map; `df` may be infinite.
    pub fn new(df: f64) -> Self {
        let student = StudentT::new(df);
        let point = |z: f64| {
            let t = student.of_normal_score(z);
            [t, (normal::ln_density(z) - student.ln_density(t)).exp()]
        };
        let upper: Vec<[f64; 2]> = ScoreTable::places().filter(|&z| z >= 0.0).map(point).collect();
        let lower = upper[1..].iter().rev().map(|&[t, slope]| [-t, slope]);
        Self { student, table: ScoreTable(lower.chain(upper.iter().copied()).collect()) }
    }

    /// The degrees of freedom.
    pub fn df(&self) -> f64 {
        self.student.df()
    }

    /// The t with the tail area of `z`.
    #[inline]
    pub fn t(&self, z: f64) -> f64 {
        if z.abs() <= REACH { self.table.at(z) } else { self.student.of_normal_score(z) }
    }
}

/// Something costly that depends only on the degrees of freedom, made once for each that occurs.
/// Where over 256 occur, each is rounded, by at most 0.4%.
#[derive(Debug)]
pub struct ByDf<T> {
    rounded: bool,
    keys: Vec<u64>,
    values: Vec<T>,
}

impl<T: Send> ByDf<T> {
    /// Makes a value for each of `dfs` that is above zero.
    pub fn new(dfs: &[f64], make: impl Fn(f64) -> T + Sync) -> Self {
        let distinct = |rounded: bool, most: usize| {
            let mut keys = BTreeSet::new();
            let runs = dfs.chunk_by(|a, b| a == b).map(|run| run[0]).filter(|&df| df > 0.0);
            runs.map(|df| Self::key(df, rounded))
                .all(|key| !keys.insert(key) || keys.len() <= most)
                .then(|| Vec::from_iter(keys))
        };
        let (rounded, keys) = distinct(false, 256)
            .map_or_else(|| (true, distinct(true, usize::MAX).unwrap_or_default()), |keys| (false, keys));
        let values = keys.par_iter().map(|&key| make(f64::from_bits(key))).collect();
        Self { rounded, keys, values }
    }

    fn key(df: f64, rounded: bool) -> u64 {
        const DROPPED_BITS: u32 = 45;
        if rounded {
            (df.min(1e5).to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS
        } else {
            df.to_bits()
        }
    }

    /// The value for one of the degrees of freedom that it was made with.
    pub fn get(&self, df: f64) -> &T {
        &self.values[self.keys.partition_point(|&key| key < Self::key(df, self.rounded))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_matches_the_exact_map() {
        for df in [2.0, 4.5, 30.0, f64::INFINITY] {
            let map = ScoreMap::new(df);
            for z in (-85..85).map(|step| f64::from(step) / 10.0 + 0.013) {
                assert!((map.t(z) / StudentT::new(df).of_normal_score(z) - 1.0).abs() < 2e-5, "df {df}, z {z}");
            }
        }
    }

    #[test]
    fn integrals_run_from_either_end() {
        let from = |end| ScoreTable::integral(end, |z| normal::ln_density(z).exp()).at(1.23);
        assert!(
            (from(REACH) - normal::upper_tail(1.23)).abs() < 1e-7 && (from(-REACH) + from(REACH) - 1.0).abs() < 1e-7
        );
    }

    #[test]
    fn many_degrees_of_freedom_are_rounded() {
        let dfs: Vec<f64> = (0..5000).map(|step| 3.0 + f64::from(step) / 77.0).collect();
        let (few, many) = (ByDf::new(&dfs[..9], |df| df), ByDf::new(&dfs, |df| df));
        assert!(
            dfs[..9].iter().all(|df| few.get(*df) == df)
                && dfs.iter().all(|df| (many.get(*df) / df - 1.0).abs() <= 0.004)
        );
    }
}
