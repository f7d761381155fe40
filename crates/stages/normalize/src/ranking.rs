//! Sorts and ranks one sample, by a radix sort of each value's place between the least and the greatest.
//! The few values that share a place are then compared, so the order is exact.

const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// The rank of a missing value.
pub(crate) const UNRANKED: u32 = u32::MAX;

/// Buffers that are kept from one sample to the next.
#[derive(Default)]
pub(crate) struct Ranker {
    /// A place in the high half, and a row in the low.
    keys: Vec<u64>,
    spare: Vec<u64>,
}

impl Ranker {
    /// The observed values in order, and twice each value's rank from zero, with ties averaged.
    pub(crate) fn rank(&mut self, values: &[f64]) -> (Vec<f64>, Vec<u32>) {
        self.sort(values);
        let mut sorted: Vec<f64> = self.keys.iter().map(|&key| values[key as u32 as usize]).collect();
        let (mut ranks, mut start) = (vec![UNRANKED; values.len()], 0);
        for run in self.keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            if let [key] = *run {
                ranks[key as u32 as usize] = 2 * start as u32;
                start += 1;
                continue;
            }
            let value = |key: &u64| values[*key as u32 as usize];
            run.sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
            for tied in run.chunk_by(|a, b| value(a) == value(b)) {
                tied.iter().for_each(|&key| ranks[key as u32 as usize] = (2 * start + tied.len() - 1) as u32);
                sorted[start..][..tied.len()].fill(value(&tied[0]));
                start += tied.len();
            }
        }
        (sorted, ranks)
    }

    fn sort(&mut self, values: &[f64]) {
        let (low, high) = bunhill_stats::vectorized!({
            let (mut low, mut high) = ([f64::INFINITY; 16], [f64::NEG_INFINITY; 16]);
            for chunk in values.chunks(16) {
                for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(chunk) {
                    (*low, *high) =
                        (if value < *low { value } else { *low }, if value > *high { value } else { *high });
                }
            }
            (low.into_iter().fold(f64::INFINITY, f64::min), high.into_iter().fold(f64::NEG_INFINITY, f64::max))
        });
        let passes = if values.len() > 1 << 18 { 3 } else { 2 };
        let scale = f64::from(u32::MAX >> 32_u32.saturating_sub(passes * DIGIT_BITS)) / (high - low);
        self.keys.resize(values.len(), 0);
        let mut count = 0;
        for (row, &value) in values.iter().enumerate() {
            self.keys[count] = u64::from(((value - low) * scale) as u32) << 32 | row as u64;
            count += usize::from(!value.is_nan());
        }
        self.keys.truncate(count);
        self.spare.resize(count, 0);
        for pass in 0..passes {
            let (digit, mut next) = (|key: u64| (key >> (32 + pass * DIGIT_BITS)) as usize % DIGITS, [0_u32; DIGITS]);
            self.keys.iter().for_each(|&key| next[digit(key)] += 1);
            next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
            for &key in &self.keys {
                self.spare[next[digit(key)] as usize] = key;
                next[digit(key)] += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare);
        }
    }
}

/// Turns doubled ranks into ranks among the `members`, with any other row placed between its two neighbours
/// among them. Returns how many members have a rank.
pub(crate) fn rank_among(ranks: &mut [u32], members: &[bool]) -> usize {
    let mut at_rank = vec![0_u32; 2 * ranks.len()];
    for (&rank, _) in ranks.iter().zip(members).filter(|&(&rank, &is_member)| is_member && rank != UNRANKED) {
        at_rank[rank as usize] += 1;
    }
    let count = at_rank.iter_mut().fold(0, |below, tied| below + std::mem::replace(tied, 2 * below + *tied));
    for rank in ranks.iter_mut().filter(|rank| **rank != UNRANKED) {
        *rank = if count == 0 { UNRANKED } else { at_rank[*rank as usize].clamp(1, 2 * count - 1) - 1 };
    }
    count as usize
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};
    use bunhill_stats::summary::ranks;

    use super::*;

    #[test]
    fn equals_a_plain_sort_with_ties_gaps_and_outliers() {
        let mut random = stream(3, 0);
        for (outlier, count) in [(0.0, 5000), (1e200, 5000), (f64::NAN, 1), (2.0, 300_000)] {
            let mut values: Vec<f64> = (0..count).map(|_| (normal(&mut random) * 3e4).round() / 7.0).collect();
            values[count / 2] = f64::NAN;
            values[0] = outlier;
            let (sorted, doubled) = Ranker::default().rank(&values);
            assert!(sorted.is_sorted());
            let expected =
                ranks(&values).into_iter().map(|rank| if rank.is_nan() { UNRANKED } else { (2.0 * rank) as u32 - 2 });
            assert!(expected.eq(doubled));
        }
    }
}
