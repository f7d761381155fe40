//! Every rule that tells a scale from the values. The first that applies decides, or says why it cannot.
//!
//! `docs/normalize.md` lists them under the same names.

use bunhill_contracts::is_small_panel;
use bunhill_tables::Scale::{self, Counts, Intensity, Log2, Proportion, Tpm};

use super::profile::{LARGEST_LOG, Profile};
use crate::{Refusal, refusal};

/// Sequencing always leaves some features with fewer reads than this, and a mass spectrometer reports nothing so low.
const FAR_FROM_ZERO: f64 = 1000.0;

const WITHIN_ONE: &str = "the values stay within 0 and 1, as proportions do";
const NOISE_GROWS: &str = "the values are as small as logarithms, but their noise grows with their size";

/// What a rule makes of the values.
#[derive(Debug)]
pub(super) struct Verdict {
    pub(super) certain: Option<Scale>,
    /// The scales that the user's choice of a method or a stage may settle on. The values speak against the others.
    pub(super) possible: &'static [Scale],
    /// Why it is not certain, as a clause.
    pub(super) reason: &'static str,
}

/// The first of these scales. The others are treated so much alike that the user's word for them is enough.
fn certainly(possible: &'static [Scale]) -> Option<Verdict> {
    Some(Verdict { certain: Some(possible[0]), possible, reason: "" })
}

fn doubt(possible: &'static [Scale], reason: &'static str) -> Option<Verdict> {
    Some(Verdict { certain: None, possible, reason })
}

pub(super) fn judge(values: &Profile) -> Verdict {
    let rules = [proportions, whole_numbers, small_panel, small_values, per_million, gap_above_zero];
    let verdict = rules.iter().find_map(|rule| rule(values));
    let reason = "its zeros may be measurements, or may mean not detected";
    verdict.unwrap_or(Verdict { certain: None, possible: &[Counts, Tpm, Intensity], reason })
}

/// Proportions stay between 0 and 1, or 0 and 100, and many come near the top.
fn proportions(values: &Profile) -> Option<Verdict> {
    let top = if values.greatest > 1.0 { 100.0 } else { 1.0 };
    if values.least < 0.0 || !(0.5 * top..=top).contains(&values.greatest) {
        return None;
    }
    if values.share(|value| value >= 0.8 * top) >= 0.05 && !is_small_panel(values.features) {
        return certainly(&[Proportion, Intensity]);
    }
    // Low counts may well stop between 50 and 100.
    if values.are_whole() {
        return None;
    }
    doubt(&[Proportion, Intensity, Tpm], "the values stay within 0 and 1, or 0 and 100, as proportions do")
}

/// Whole numbers are counts, unless they have the marks of an instrument: no small values, gaps, or a floor.
fn whole_numbers(values: &Profile) -> Option<Verdict> {
    if !values.are_whole() || values.least < 0.0 {
        return None;
    }
    if values.are_far_from_zero() {
        certainly(&[Intensity, Counts])
    } else if is_small_panel(values.features) && values.least > 30.0 && values.greatest < 100.0 * values.least {
        doubt(&[Counts, Intensity], "a few whole numbers in a narrow range may be reads or an instrument's signals")
    } else if values.missing > 0.01 {
        doubt(&[Counts, Intensity], "the values are whole numbers, as counts are, but many are missing")
    } else if values.have_a_floor() {
        doubt(&[Counts, Intensity], "the values are whole numbers, as counts are, but are piled on a floor")
    } else if values.are_small() && values.least > 1.0 {
        doubt(&[Counts, Log2], "the values are small whole numbers, which may be rounded logarithms")
    } else if values.least > 0.0 {
        certainly(&[Counts, Intensity])
    } else {
        certainly(&[Counts])
    }
}

/// A few features have no shape to speak of. Their small values are logarithms if they lie where those do, and their
/// noise does not grow with their level.
fn small_panel(values: &Profile) -> Option<Verdict> {
    /// A mass spectrometer's logarithms stay below this.
    const USUAL_LARGEST_LOG: f64 = 40.0;
    if !values.are_small() || !is_small_panel(values.features) {
        return None;
    }
    let ([low, middle, high], (power, error)) = (values.levels([0.1, 0.5, 0.9]), values.noise_power());
    let is_noise_level = power < 0.4 && power + 2.0 * error < 1.0;
    if values.least < 0.0 {
        certainly(&[Log2])
    } else if values.greatest <= 1.0 {
        doubt(&[Proportion, Intensity, Tpm], WITHIN_ONE)
    } else if power > 0.45 && power > 2.5 * error {
        doubt(&[Intensity, Proportion], NOISE_GROWS)
    } else if values.greatest <= USUAL_LARGEST_LOG && middle > 2.0 && (high < 2.5 * low || is_noise_level) {
        certainly(&[Log2])
    } else {
        doubt(&[Intensity, Log2, Proportion], "a small panel of small values may be concentrations or logarithms")
    }
}

/// Values no larger than logarithms are logarithms if they have no long upper tail, and unlogged if they plainly do.
fn small_values(values: &Profile) -> Option<Verdict> {
    if !values.are_small() {
        return None;
    }
    let [bottom, middle, high, top] = values.quantiles([0.01, 0.5, 0.9, 0.99]);
    // On real logarithms these reach 3.3 and 2.4. On unlogged values they are rarely below 7 and 3.4.
    let (skew, tail) = ((top - middle) / (middle - bottom), (top - middle) / (high - middle));
    // The power of the mean that the SD grows as: 0.75 to 1 for unlogged values, and up to 0.5 for log2(TPM + 1),
    // whose pseudocount also adds to the skew.
    let ([level, sd], [high_level, high_sd]) = (values.noise_between(40, 70), values.noise_between(90, 100));
    let power = (high_sd / sd).ln() / (high_level / level).ln();
    let is_noise_proportional = power > 0.7 && high_level > 1.5 * level;
    let is_ratio = values.are_at_one_level() && (0.7..1.4).contains(&middle);
    let is_positive = values.least >= 0.0;

    if is_ratio || skew > 6.0 && tail > 3.3 && is_noise_proportional {
        None
    } else if is_positive && values.greatest <= 1.0 {
        doubt(&[Proportion, Intensity, Tpm], WITHIN_ONE)
    } else if is_positive && is_noise_proportional && high_sd > 0.12 * high_level {
        doubt(&[Intensity, Tpm], NOISE_GROWS)
    } else if skew < 4.5 || tail < 3.0 && power < 0.6 {
        certainly(&[Log2])
    } else {
        doubt(&[Log2, Intensity, Tpm], "the values are as small as logarithms, but have a long upper tail")
    }
}

/// TPM and CPM sum to a million. FPKM sums to about that, and runs down to zero without a gap.
fn per_million(values: &Profile) -> Option<Verdict> {
    let is_near_a_million = values.sums[0] > 1.5e5 && values.sums[1] < 2e6;
    let runs_down_to_zero = values.least == 0.0 && values.share(|value| value < 1.0) > 0.15;
    match values.step {
        _ if values.sum_to_a_million() => certainly(&[Tpm, Intensity]),
        // Counts that were divided by size factors.
        Some(step) if values.least == 0.0 && (0.3..3.0).contains(&step) && step != 1.0 => certainly(&[Counts]),
        _ if is_near_a_million && runs_down_to_zero => certainly(&[Tpm]),
        _ => None,
    }
}

/// The rest are intensities if they have no zeros to explain, or zeros that stand far below every other value.
fn gap_above_zero(values: &Profile) -> Option<Verdict> {
    match values.least {
        ..0.0 => certainly(&[Intensity]),
        0.0 if values.are_far_from_zero() => certainly(&[Intensity]),
        0.0 => None,
        _ => certainly(&[Intensity, Counts]),
    }
}

/// Why the values cannot be analysed as they are on `scale`, even if the user or the file says so.
pub(super) fn contradiction(values: &Profile, scale: Scale) -> Option<Refusal> {
    match scale {
        Counts if !values.are_whole() => {
            let found = match judge(values).certain {
                _ if values.sum_to_a_million() => Tpm,
                Some(found @ (Log2 | Proportion)) => found,
                _ => return None,
            };
            let problem = format!("the values look like {}, and so are normalised already", found.in_words());
            Some(refusal!(problem, "give the raw counts, or --scale {found}"))
        }
        Tpm | Proportion if values.least < 0.0 => {
            let problem = format!("{} cannot be negative, and one value is {}", scale.in_words(), values.least);
            Some(refusal!(problem, "give --missing if it stands for a missing value, or --scale log2 for logarithms"))
        }
        Intensity if values.least < 0.0 => {
            let code = values.least;
            let is_code =
                values.values.get(2) == Some(&code) && values.share(|value| code < value && value < 0.0) == 0.0;
            let remedy = "if it stands for a missing value, give --missing";
            is_code.then(|| refusal!("every negative value is {code}, as no measurements would be", "{remedy} {code}"))
        }
        // Logarithms of counts and ratios reach below 3, and those of intensities do not, even in base 10.
        Log2 if values.zeros > 0.002 && values.zero_count() > 6.0 && values.share(|value| value < 3.0) < 0.001 => {
            let percent = 100.0 * values.zeros;
            Some(refusal!(
                "{percent:.1}% of the values are 0 and the rest are far above it, so 0 seems to mean not detected, and \
                 would give huge false effects",
                "give --missing 0, or store those values as missing"
            ))
        }
        _ => None,
    }
}

impl Profile {
    /// Whether the features all have about one mean, as ratios and scaled abundances do.
    pub fn are_at_one_level(&self) -> bool {
        let [low, middle, high, top] = self.levels([0.1, 0.5, 0.9, 0.99]);
        self.least >= 0.0 && !is_small_panel(self.features) && high < 2.5 * low && top < 10.0 * middle
    }

    /// The value that lower ones were raised to, if a hundredth of the values are on it.
    pub fn floor(&self) -> Option<f64> {
        let pile = if self.least == 0.0 { self.zeros } else { self.share(|value| value == self.least) };
        let count = pile * self.values.len() as f64;
        (pile > 0.01 && count > 10.0).then_some(self.least)
    }

    fn zero_count(&self) -> f64 {
        self.zeros / (1.0 - self.zeros) * self.values.len() as f64
    }

    fn are_small(&self) -> bool {
        self.greatest <= LARGEST_LOG && self.least >= -LARGEST_LOG
    }

    /// Estimated counts are whole wherever no read is shared, which is at a third of the genes or more.
    /// Logarithms of counts, and values on a floor, are often whole too.
    fn are_whole(&self) -> bool {
        let above_least = self.share(|value| value > self.least);
        let whole = self.share(|value| value > self.least && value.fract() == 0.0) / above_least;
        whole > if self.are_small() { 0.9 } else { 0.33 }
    }

    fn are_far_from_zero(&self) -> bool {
        self.values.first().is_some_and(|&least| least >= FAR_FROM_ZERO) || self.quantiles([0.001])[0] >= FAR_FROM_ZERO
    }

    /// Whether the least whole number is far commoner than the next. Silent genes put a small pile on zero.
    fn have_a_floor(&self) -> bool {
        let next = self.share(|value| value == self.least + 1.0);
        match self.floor() {
            Some(0.0) => self.zeros > 0.1 && self.zeros > 20.0 * next,
            Some(floor) => self.share(|value| value == floor) > 4.0 * next,
            None => false,
        }
    }

    /// Dropping faint features takes a little from each sum.
    fn sum_to_a_million(&self) -> bool {
        self.least >= 0.0 && self.sums[0] > 0.9e6 && self.sums[1] < 1.001e6
    }
}

#[cfg(test)]
mod tests;
