//! The gapped model's constants. `examples/fit.rs` fits those for proteins.

use bunhill_stats::substitution::{Alphabet, Odds, ProteinScores};

use crate::lanes::LANES;

/// The weights of gaps and of unaligned ends.
#[derive(Clone, Copy, Debug)]
pub struct GapPrior {
    /// o_1, the weight of opening a short gap.
    pub short_open: f64,
    /// e_1, its factor for each residue.
    pub short_extend: f64,
    /// o_2, the weight of opening a long gap.
    pub long_open: f64,
    /// e_2, its factor for each residue.
    pub long_extend: f64,
    /// The weight of a ragged end.
    pub overhang: f64,
    /// Its factor for each unaligned residue.
    pub overhang_decay: f64,
    /// The weight of an unaligned end of any length, which permits local alignment.
    pub end_floor: f64,
}

impl GapPrior {
    /// Not fitted: about one gap in 50 bases, most of them one to three bases long.
    pub const DNA: Self = Self {
        short_open: 0.01,
        short_extend: 0.5,
        long_open: 0.00005,
        long_extend: 0.95,
        overhang: 0.03,
        overhang_decay: 0.5,
        end_floor: 0.001,
    };

    /// The summed weight of gaps of every length.
    pub fn all_gaps(&self) -> f64 {
        let series = |open: f64, extend: f64| open * extend / (1.0 - extend);
        series(self.short_open, self.short_extend) + series(self.long_open, self.long_extend)
    }

    /// The weight of leaving this many residues unaligned at one end of one sequence.
    pub fn end(&self, unaligned: usize) -> f64 {
        if unaligned == 0 {
            1.0
        } else {
            self.overhang * self.overhang_decay.powi(unaligned.min(200) as i32) + self.end_floor
        }
    }
}

/// Everything that is fitted for proteins.
#[derive(Clone, Copy, Debug)]
pub struct ProteinParameters {
    /// Gaps and ends.
    pub gaps: GapPrior,
    /// The powers of the BLOSUM45, BLOSUM62 and Gonnet odds whose product is the blended matrix.
    pub blend: [f64; 3],
    /// Added to every blended log-odds.
    pub offset: f64,
    /// Added for each unit of the two residues' hydropathy: buried residues are seldom left unaligned.
    pub burial: f64,
    /// The log of the ratio of neighbouring lanes' temperatures.
    pub temperature_step: f64,
    /// The change in ln c for each unit of hydropathy beside a break.
    pub hydropathy: f64,
    /// The change in ln c for each G, P, D, N or S beside a break.
    pub turn: f64,
}

/// Kyte and Doolittle 1982, J Mol Biol 157:105, in the order of the codes.
const HYDROPATHY: [f64; 20] =
    [1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5, 3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2];

impl ProteinParameters {
    /// Fitted to 150 structurally aligned pairs from BAliBASE 3, with and without random flanks.
    pub const FITTED: Self = Self {
        gaps: GapPrior {
            short_open: 0.0169,
            short_extend: 0.584,
            long_open: 0.0017,
            long_extend: 0.946,
            overhang: 0.026,
            overhang_decay: 0.31,
            end_floor: 0.002,
        },
        blend: [0.229, 0.295, 0.266],
        offset: 0.034,
        burial: 0.049,
        temperature_step: 0.051,
        hydropathy: -0.0228,
        turn: 0.129,
    };

    /// The blended matrix at each lane's temperature.
    pub(super) fn matrices(&self) -> [Odds; LANES] {
        let published = [ProteinScores::Blosum45, ProteinScores::Blosum62, ProteinScores::Gonnet].map(|m| m.odds());
        let score =
            |a, b| published.iter().zip(self.blend).map(|(odds, power)| power * odds.get(a, b).ln()).sum::<f64>();
        [-1.5, -0.5, 0.5, 1.5].map(|steps| {
            let sharpness = (steps * self.temperature_step).exp();
            Odds::from_fn(20, |a, b| {
                (sharpness * (score(a, b) + self.offset + self.burial * (HYDROPATHY[a] + HYDROPATHY[b]))).exp()
            })
        })
    }

    /// Each code's part in ln c. An unknown residue has none.
    pub(super) fn ln_breakability(&self) -> Vec<f64> {
        let part = |(letter, hydropathy)| {
            self.hydropathy * hydropathy + self.turn * (f64::from(b"GPDNS".contains(letter)) - 0.25)
        };
        Alphabet::Protein.letters().iter().zip(HYDROPATHY).map(part).chain([0.0]).collect()
    }
}
