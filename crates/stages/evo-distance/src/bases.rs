//! DNA as bit planes, so that 64 sites are compared at once.

use bunhill_stats::substitution::estimate_composition;

/// One aligned sequence.
pub struct Bases {
    /// Whether a site is known, its code's high bit, and its low bit.
    planes: [Vec<u64>; 3],
    /// How many of each base it has.
    totals: [u64; 4],
}

impl Bases {
    /// Packs codes.
    pub fn new(codes: &[u8]) -> Self {
        let plane = |bit: u8, flip: u8| -> Vec<u64> {
            let word =
                |codes: &[u8]| codes.iter().rev().fold(0, |word, code| word << 1 | u64::from(code >> bit & 1 ^ flip));
            codes.chunks(64).map(word).collect()
        };
        let planes = [plane(2, 1), plane(1, 0), plane(0, 0)];
        Self { totals: totals_where(&planes, &planes[0]), planes }
    }

    /// [`Alignment::count`](crate::counts::Alignment::count), of matches, transitions and transversions.
    #[inline(always)]
    pub fn count(&self, other: &Self, counts: &mut [f64], chance: &mut [f64]) -> (u64, u64) {
        let words = self.planes[0].len();
        let ([known, high, low], [other_known, other_high, other_low]) = (&self.planes, &other.planes);
        let (high, low, other_known) = (&high[..words], &low[..words], &other_known[..words]);
        let (other_high, other_low) = (&other_high[..words], &other_low[..words]);
        let (mut sites, mut mismatches, mut transversions) = (0, 0, 0);
        for word in 0..words {
            let (shared, across) = (known[word] & other_known[word], high[word] ^ other_high[word]);
            sites += u64::from(shared.count_ones());
            transversions += u64::from((shared & across).count_ones());
            mismatches += u64::from((shared & (across | low[word] ^ other_low[word])).count_ones());
        }
        counts.copy_from_slice(
            &[sites - mismatches, mismatches - transversions, transversions].map(|count| count as f64),
        );

        let (own, others) = (self.totals_beside(other, sites), other.totals_beside(self, sites));
        let mut shares = [0, 1, 2, 3].map(|base| 0.5 * (own[base] + others[base]) as f64);
        estimate_composition(&mut shares, &[0.25; 4]);
        let [a, g, c, t] = shares;
        chance.copy_from_slice(&[a * a + g * g + c * c + t * t, 2.0 * (a * g + c * t), 2.0 * (a + g) * (c + t)]);
        (sites, mismatches)
    }

    /// How many of each base it has at the `sites` that it shares with `other`.
    #[inline(always)]
    fn totals_beside(&self, other: &Self, sites: u64) -> [u64; 4] {
        if self.totals.iter().sum::<u64>() == sites {
            self.totals
        } else {
            totals_where(&self.planes, &other.planes[0])
        }
    }
}

#[inline(always)]
fn totals_where([known, high, low]: &[Vec<u64>; 3], mask: &[u64]) -> [u64; 4] {
    let (mut all, mut highs, mut lows, mut both) = (0, 0, 0, 0);
    for (((known, high), low), mask) in known.iter().zip(high).zip(low).zip(mask) {
        all += u64::from((known & mask).count_ones());
        highs += u64::from((high & mask).count_ones());
        lows += u64::from((low & mask).count_ones());
        both += u64::from((high & low & mask).count_ones());
    }
    [all + both - highs - lows, lows - both, highs - both, both]
}
