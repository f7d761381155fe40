//! Genotypes in memory, one marker after another: two bits for a hard call, sixteen for a dosage.

mod arrange;

/// The two-bit code of a missing call. The other codes are the number of copies.
pub const MISSING_CALL: u8 = 3;
/// The sixteen-bit code of a missing dosage.
pub const MISSING_DOSAGE: u16 = u16::MAX;

/// Copies of each marker's counted allele in each sample.
#[derive(Clone, Debug)]
pub struct Calls {
    samples: usize,
    ploidy: u8,
    store: Store,
}

#[derive(Clone, Debug)]
enum Store {
    /// Four samples to a byte, the first in the lowest bits. Each marker starts on a new byte.
    Hard(Vec<u8>),
    Dosages(Vec<u16>),
}

impl Calls {
    /// No markers yet, for at least one sample.
    pub fn new(samples: usize, ploidy: u8) -> Self {
        Self { samples, ploidy, store: Store::Hard(Vec::new()) }
    }

    /// Diploid calls that are already packed, `samples.div_ceil(4)` bytes to a marker.
    pub fn from_packed(samples: usize, packed: Vec<u8>) -> Self {
        Self { samples, ploidy: 2, store: Store::Hard(packed) }
    }

    /// One marker, from its [`bytes`](Self::bytes).
    pub(super) fn of_marker(samples: usize, ploidy: u8, bytes: Vec<u8>) -> Self {
        let is_hard = bytes.len() == samples.div_ceil(4);
        let dosages = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&code| u16::from_ne_bytes(code)).collect();
        Self { samples, ploidy, store: if is_hard { Store::Hard(bytes) } else { Store::Dosages(dosages(&bytes)) } }
    }

    /// The calls as they are stored.
    pub(super) fn bytes(&self) -> &[u8] {
        match &self.store {
            Store::Hard(packed) => packed,
            Store::Dosages(codes) => bytemuck::cast_slice(codes),
        }
    }

    /// The most copies that a sample can have.
    pub fn ploidy(&self) -> u8 {
        self.ploidy
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The number of markers.
    pub fn markers(&self) -> usize {
        match &self.store {
            Store::Hard(packed) => packed.len() / self.samples.div_ceil(4),
            Store::Dosages(codes) => codes.len() / self.samples,
        }
    }

    /// Whether every call is 0, 1, 2 or missing.
    pub fn are_hard(&self) -> bool {
        matches!(self.store, Store::Hard(_))
    }

    /// The dosage code of one copy. Whole numbers of copies are stored exactly.
    pub fn per_copy(&self) -> u16 {
        (MISSING_DOSAGE - 1) / u16::from(self.ploidy.max(2))
    }

    /// Adds a marker, whose values lie between 0 and the ploidy or are NaN.
    pub fn push(&mut self, copies: &[f32]) {
        assert_eq!(copies.len(), self.samples);
        let is_hard = |value: f32| (value == 0.0) | (value == 1.0) | (value == 2.0) | value.is_nan();
        if self.are_hard() && !copies.iter().fold(true, |all, &value| all & is_hard(value)) {
            self.widen();
        }
        let per_copy = f32::from(self.per_copy());
        match &mut self.store {
            Store::Hard(packed) => {
                let code = |value: f32| u8::from(value > 0.5) + u8::from(value > 1.5) + 3 * u8::from(value.is_nan());
                packed
                    .extend(copies.chunks(4).map(|four| four.iter().rfold(0, |byte, &value| byte << 2 | code(value))));
            }
            Store::Dosages(codes) => codes.extend(
                copies
                    .iter()
                    .map(|value| if value.is_nan() { MISSING_DOSAGE } else { (value * per_copy + 0.5) as u16 }),
            ),
        }
    }

    /// Adds the markers of `more`, which has the same samples and ploidy.
    pub fn append(&mut self, mut more: Self) {
        match (&mut self.store, &more.store) {
            (Store::Hard(packed), Store::Hard(more)) => return packed.extend(more),
            (Store::Dosages(codes), Store::Dosages(more)) => return codes.extend(more),
            (Store::Hard(_), Store::Dosages(_)) => self.widen(),
            (Store::Dosages(_), Store::Hard(_)) => more.widen(),
        }
        self.append(more);
    }

    fn widen(&mut self) {
        let wide = [0, self.per_copy(), 2 * self.per_copy(), MISSING_DOSAGE];
        let (mut codes, mut narrow) = (Vec::new(), vec![0; self.samples]);
        for marker in 0..self.markers() {
            self.unpack(marker, 0, &mut narrow);
            codes.extend(narrow.iter().map(|&code| wide[usize::from(code)]));
        }
        self.store = Store::Dosages(codes);
    }

    /// The packed calls of a marker. Empty unless the calls are hard.
    pub fn packed(&self, marker: usize) -> &[u8] {
        match &self.store {
            Store::Hard(packed) => &packed[marker * self.samples.div_ceil(4)..][..self.samples.div_ceil(4)],
            Store::Dosages(_) => &[],
        }
    }

    /// The dosage codes of a marker. Empty if the calls are hard.
    pub fn dosages(&self, marker: usize) -> &[u16] {
        match &self.store {
            Store::Hard(_) => &[],
            Store::Dosages(codes) => &codes[marker * self.samples..][..self.samples],
        }
    }

    /// Fills `codes` with a marker's hard calls from sample `first`, a multiple of four.
    pub fn unpack(&self, marker: usize, first: usize, codes: &mut [u8]) {
        let packed = &self.packed(marker)[first / 4..];
        let spread = |byte: u8| {
            let halves = (u32::from(byte) | u32::from(byte) << 12) & 0x000f_000f;
            ((halves | halves << 6) & 0x0303_0303).to_le_bytes()
        };
        let (fours, rest) = codes.as_chunks_mut::<4>();
        for (four, &byte) in fours.iter_mut().zip(packed) {
            *four = spread(byte);
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&spread(packed[fours.len()])[..rest.len()]);
        }
    }

    /// Fills `values` with a marker's copies less `centre`, and with `missing` where there is no call.
    /// They start at sample `first`, a multiple of four.
    pub fn decode(&self, marker: usize, first: usize, centre: f64, missing: f64, values: &mut [f64]) {
        if !self.are_hard() {
            let per_copy = f64::from(self.per_copy());
            for (value, &code) in values.iter_mut().zip(&self.dosages(marker)[first..]) {
                *value = if code == MISSING_DOSAGE { missing } else { f64::from(code) / per_copy - centre };
            }
            return;
        }
        let single = [-centre, 1.0 - centre, 2.0 - centre, missing];
        let pairs: [[f64; 2]; 16] = std::array::from_fn(|code| [single[code & 3], single[code >> 2]]);
        let expand = |byte: u8| [pairs[usize::from(byte & 15)], pairs[usize::from(byte >> 4)]];
        let packed = &self.packed(marker)[first / 4..];
        let (fours, rest) = values.as_chunks_mut::<4>();
        for (four, &byte) in fours.iter_mut().zip(packed) {
            four.copy_from_slice(expand(byte).as_flattened());
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&expand(packed[fours.len()]).as_flattened()[..rest.len()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(calls: &Calls, marker: usize) -> Vec<f64> {
        let mut values = vec![0.0; calls.samples()];
        calls.decode(marker, 0, 0.0, -1.0, &mut values);
        values
    }

    #[test]
    fn hard_calls_survive_reordering_and_the_first_dosage() {
        let mut calls = Calls::new(5, 2);
        calls.push(&[0.0, 1.0, 2.0, f32::NAN, 2.0]);
        calls.reorder(&[4, 3, 2, 1, 0]);
        assert!(calls.are_hard());
        assert_eq!(values(&calls, 0), [2.0, -1.0, 2.0, 1.0, 0.0]);
        calls.push(&[0.25, 1.0, 2.0, f32::NAN, 0.0]);
        assert_eq!(values(&calls, 0), [2.0, -1.0, 2.0, 1.0, 0.0]);
        assert!((values(&calls, 1)[0] - 0.25).abs() < 2e-5);
    }
}
