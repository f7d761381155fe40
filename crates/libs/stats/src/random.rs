//! Random streams, tied to work items and never to threads.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, StandardNormal};

/// The generator behind every seeded result. Its output is the same in every release.
pub type Stream = rand_chacha::ChaCha8Rng;

/// The stream of work item `item` (a chain, a fold, a block of rows) under `seed`.
pub fn stream(seed: u64, item: u64) -> Stream {
    let mut stream = Stream::seed_from_u64(seed);
    stream.set_stream(item);
    stream
}

/// One standard normal draw.
#[inline]
pub fn normal(stream: &mut Stream) -> f64 {
    StandardNormal.sample(stream)
}

/// One uniform draw from [0, 1).
#[inline]
pub fn uniform(stream: &mut Stream) -> f64 {
    rand::distr::StandardUniform.sample(stream)
}

/// A random order of `0..count`.
pub fn permutation(count: usize, stream: &mut Stream) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(stream);
    order
}

/// A seeded hash of an id (FNV-1a, then SplitMix64's finaliser). Choosing features or samples
/// by it gives a random choice that does not depend on their order in the file.
pub fn hash_id(id: &str, seed: u64) -> u64 {
    let start = 0xcbf2_9ce4_8422_2325 ^ seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut hash = id.bytes().fold(start, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ (hash >> 31)
}

/// The positions, in order, of `count` ids chosen by [`hash_id`]; all of them if there are fewer.
pub fn subsample<'a>(ids: impl Iterator<Item = &'a str>, count: usize, seed: u64) -> Vec<usize> {
    let mut keyed: Vec<(u64, usize)> = ids.map(|id| hash_id(id, seed)).zip(0..).collect();
    if keyed.len() > count {
        keyed.select_nth_unstable(count);
        keyed.truncate(count);
    }
    let mut chosen: Vec<usize> = keyed.into_iter().map(|(_, position)| position).collect();
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subsample_does_not_depend_on_the_order_of_ids() {
        let ids: Vec<String> = (0..100).map(|number| format!("gene{number}")).collect();
        let forward = subsample(ids.iter().map(String::as_str), 10, 1);
        let backward = subsample(ids.iter().rev().map(String::as_str), 10, 1);
        assert_eq!(forward, backward.iter().rev().map(|position| 99 - position).collect::<Vec<_>>());
    }
}
