//! A sequence's composition, as the posterior mean under a Dirichlet prior.
//!
//! Plain counts make any short sequence look biased, and leave two copies of a simple one with no evidence at all.

/// The prior's weight, in residues. A much greater one would let a shared bias pass for evidence.
const PRIOR_RESIDUES: f64 = 20.0;

/// Turns the count of each residue into its share, pulled towards the model's `background`.
#[inline(always)]
pub fn estimate_composition(counts: &mut [f64], background: &[f64]) {
    let mut total = PRIOR_RESIDUES;
    for count in counts.iter() {
        total += count;
    }
    let scale = total.recip();
    let background = &background[..counts.len()];
    for letter in 0..counts.len() {
        counts[letter] = (counts[letter] + PRIOR_RESIDUES * background[letter]) * scale;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_sequence_is_pulled_to_the_background() {
        let mut counts = [12.0, 0.0, 0.0, 0.0];
        super::estimate_composition(&mut counts, &[0.25; 4]);
        assert_eq!(counts, [17.0, 5.0, 5.0, 5.0].map(|count| count / 32.0));
    }
}
