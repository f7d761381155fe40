//! DNA as bit planes, so that hundreds of sites are compared at once.

use bunhill_stats::substitution::estimate_composition;

use crate::process::BASE_CLASSES;

/// The words in the widest vector.
const WORDS: usize = 8;
const SITES: usize = 64 * WORDS;

/// A bit for each of [`SITES`] sites.
type Bits = [u64; WORDS];

/// One aligned sequence. Bases are in the order A, G, C, T, and an unknown one has no bit set.
pub struct Bases {
    known: Vec<u64>,
    /// Set for a pyrimidine.
    high: Vec<u64>,
    /// Set for G and T.
    low: Vec<u64>,
    /// How many of each base it has.
    pub totals: [u64; 4],
    is_complete: bool,
}

impl Bases {
    /// Packs upper-case letters.
    #[inline(always)]
    pub fn new(letters: &[u8]) -> Self {
        let plane = || Vec::with_capacity(letters.len().div_ceil(SITES) * WORDS);
        let mut bases = Self { known: plane(), high: plane(), low: plane(), totals: [0; 4], is_complete: false };
        for run in letters.chunks(SITES) {
            let mut flags = [0_u8; SITES];
            for (flag, &letter) in flags.iter_mut().zip(run) {
                let thymine = (letter == b'T') | (letter == b'U');
                let (high, low) = (thymine | (letter == b'C'), thymine | (letter == b'G'));
                *flag = u8::from(high | low | (letter == b'A')) << 2 | u8::from(high) << 1 | u8::from(low);
            }
            bases.known.extend(pack(&flags, 2));
            bases.high.extend(pack(&flags, 1));
            bases.low.extend(pack(&flags, 0));
        }
        bases.totals = bases.totals_where(&bases.known);
        bases.is_complete = bases.totals.iter().sum::<u64>() == letters.len() as u64;
        bases
    }

    /// [`Alignment::count`](crate::counts::Alignment::count) for two sequences.
    #[inline(always)]
    pub fn count(&self, other: &Self, background: &[f64], counts: &mut [f64], chance: &mut [f64]) -> (u64, u64) {
        let [sites, transversions, transitions, pyrimidine_transitions] = match self.is_complete && other.is_complete {
            true => self.compare::<false>(other),
            false => self.compare::<true>(other),
        };
        let mismatches = transitions + transversions;
        let found = [sites - mismatches, transitions - pyrimidine_transitions, pyrimidine_transitions, transversions];
        let (own, others) = (self.totals_beside(other, sites), other.totals_beside(self, sites));
        let mut shares = [0.0; 4];
        for base in 0..4 {
            shares[base] = 0.5 * (own[base] + others[base]) as f64;
        }
        estimate_composition(&mut shares, background);
        let [a, g, c, t] = shares;
        let expected = [a * a + g * g + c * c + t * t, 2.0 * a * g, 2.0 * c * t, 2.0 * (a + g) * (c + t)];
        for class in 0..BASE_CLASSES {
            (counts[class], chance[class]) = (found[class] as f64, expected[class]);
        }
        (sites, mismatches)
    }

    /// The numbers of shared sites, of transversions, of transitions, and of those between pyrimidines.
    #[inline(always)]
    fn compare<const GAPPED: bool>(&self, other: &Self) -> [u64; 4] {
        let length = self.known.len();
        let (known, high, low) = (&self.known[..length], &self.high[..length], &self.low[..length]);
        let (other_known, other_high, other_low) =
            (&other.known[..length], &other.high[..length], &other.low[..length]);
        let mut sums = [if GAPPED { 0 } else { self.totals.iter().sum() }, 0, 0, 0];
        for word in 0..length {
            let shared = if GAPPED { known[word] & other_known[word] } else { u64::MAX };
            let across = high[word] ^ other_high[word];
            let transitions = shared & !across & (low[word] ^ other_low[word]);
            sums[0] += if GAPPED { ones(shared) } else { 0 };
            sums[1] += ones(shared & across);
            sums[2] += ones(transitions);
            sums[3] += ones(transitions & high[word]);
        }
        sums
    }

    /// How many of each base it has at the `sites` that it shares with `other`.
    #[inline(always)]
    fn totals_beside(&self, other: &Self, sites: u64) -> [u64; 4] {
        if self.totals.iter().sum::<u64>() == sites { self.totals } else { self.totals_where(&other.known) }
    }

    #[inline(always)]
    fn totals_where(&self, mask: &[u64]) -> [u64; 4] {
        let (mut all, mut highs, mut lows, mut both) = (0, 0, 0, 0);
        let (known, high, low) = (&self.known[..mask.len()], &self.high[..mask.len()], &self.low[..mask.len()]);
        for word in 0..mask.len() {
            all += ones(known[word] & mask[word]);
            highs += ones(high[word] & mask[word]);
            lows += ones(low[word] & mask[word]);
            both += ones(high[word] & low[word] & mask[word]);
        }
        [all + both - highs - lows, lows - both, highs - both, both]
    }
}

#[inline(always)]
fn ones(word: u64) -> u64 {
    u64::from(word.count_ones())
}

/// One bit of each byte. Sites are in an order of their own, the same in every sequence, that vectors reach directly.
#[inline(always)]
fn pack(flags: &[u8; SITES], bit: u32) -> Bits {
    const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;
    let mut bits = Bits::default();
    for (shift, run) in flags.as_chunks::<{ 8 * WORDS }>().0.iter().enumerate() {
        for (word, bytes) in bits.iter_mut().zip(run.as_chunks::<8>().0) {
            *word |= (u64::from_le_bytes(*bytes) >> bit & LOWEST_BITS) << shift;
        }
    }
    bits
}
