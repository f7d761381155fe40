//! How a cross was bred, as a Markov chain of genotypes along a chromosome.
//!
//! Crossovers follow Haldane's map function, and a call is wrong with a fixed small probability.

/// How the individuals were bred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breeding {
    Backcross,
    F2,
    DoubledHaploid,
    Selfed,
    SibMated,
    /// The X chromosome of sib-mated lines, two thirds of which comes from the founding mother: the first state.
    SibMatedX,
}

/// A number for each genotype. The third is unused in a two-state chain.
pub type Weights = [f64; 3];

impl Breeding {
    /// The genotypes that an individual can have, which are the chain's states.
    pub fn genotypes(self) -> &'static [&'static str] {
        match self {
            Self::Backcross => &["AA", "AB"],
            Self::F2 => &["AA", "AB", "BB"],
            _ => &["AA", "BB"],
        }
    }

    /// The chain that the X chromosome follows; `None` where it is inherited as an autosome is.
    pub fn of_x(self) -> Option<Self> {
        match self {
            // Only the mother's X recombines.
            Self::Backcross | Self::F2 => Some(Self::Backcross),
            Self::SibMated | Self::SibMatedX => Some(Self::SibMatedX),
            Self::DoubledHaploid | Self::Selfed => None,
        }
    }

    /// The chance of each genotype given the one `distance` cM before.
    pub fn transitions(self, distance: f64) -> [Weights; 3] {
        let r = (-0.5 * (-0.02 * distance).exp_m1()).max(1e-14);
        let s = 1.0 - r;
        // Lines gather crossovers as they are inbred (Haldane and Waddington 1931).
        let [away, back] = match self {
            Self::F2 => {
                return [[s * s, 2.0 * r * s, r * r], [r * s, s * s + r * r, r * s], [r * r, 2.0 * r * s, s * s]];
            }
            Self::Backcross | Self::DoubledHaploid => [r; 2],
            Self::Selfed => [2.0 * r / (1.0 + 2.0 * r); 2],
            Self::SibMated => [4.0 * r / (1.0 + 6.0 * r); 2],
            Self::SibMatedX => [2.0 * r / (1.0 + 4.0 * r), 4.0 * r / (1.0 + 4.0 * r)],
        };
        [[1.0 - away, away, 0.0], [back, 1.0 - back, 0.0], [0.0; 3]]
    }

    /// The chance of each genotype at a chromosome's start.
    pub fn start(self) -> Weights {
        self.transitions(f64::INFINITY)[0]
    }

    /// Weighs each individual's genotypes by its call. In an F2, calls 3 and 4 mean not BB and not AA.
    pub fn observe(self, calls: &[Option<u8>], error: f64, weights: &mut [Weights]) {
        let wrong = if self == Self::F2 { 0.5 * error } else { error };
        let emissions = |call: Option<u8>| match call {
            None => [1.0; 3],
            Some(3) => [1.0 - wrong, 1.0 - wrong, error],
            Some(4) => [error, 1.0 - wrong, 1.0 - wrong],
            Some(call) => [0, 1, 2].map(|state| if state == call { 1.0 - error } else { wrong }),
        };
        weights
            .iter_mut()
            .zip(calls)
            .for_each(|(weights, &call)| *weights = normalized(times(*weights, emissions(call))));
    }
}

/// One step of the forward pass.
#[inline]
pub fn forward(w: Weights, step: &[Weights; 3]) -> Weights {
    [0, 1, 2].map(|to| w[0] * step[0][to] + w[1] * step[1][to] + w[2] * step[2][to])
}

/// One step of the backward pass.
#[inline]
pub fn backward(w: Weights, step: &[Weights; 3]) -> Weights {
    step.map(|from| w[0] * from[0] + w[1] * from[1] + w[2] * from[2])
}

#[inline]
pub fn times(a: Weights, b: Weights) -> Weights {
    [a[0] * b[0], a[1] * b[1], a[2] * b[2]]
}

#[inline]
pub fn normalized(weights: Weights) -> Weights {
    times(weights, [1.0 / (weights[0] + weights[1] + weights[2]); 3])
}
