//! Which method fits which scale, and the two that need only running totals.

use bunhill_stage::{Result, refuse, scale};
use bunhill_tables::{Matrix, Scale};

use crate::Method;

/// The scale of a matrix that can be joined.
fn joinable_scale(matrix: &Matrix) -> Result<Scale> {
    if matrix.metadata.libraries.is_some() {
        refuse!(at = matrix.path(), "it holds normalised counts", "summarize the raw counts, and normalise afterwards");
    }
    scale::of(matrix)
}

pub(crate) fn for_rows(matrix: &Matrix, chosen: Option<Method>) -> Result<Method> {
    Ok(match (joinable_scale(matrix)?, chosen) {
        (Scale::Counts | Scale::Tpm, None | Some(Method::Sum)) => Method::Sum,
        (Scale::Tpm, Some(Method::Mean)) | (Scale::Proportion, None | Some(Method::Mean)) => Method::Mean,
        (Scale::Intensity | Scale::Log2, chosen) => chosen.unwrap_or(Method::Polish),
        (scale, Some(method)) => refuse!(
            at = matrix.path(),
            format!("{}, which --method {method} would distort", scale::evidence(matrix, scale)),
            "leave out --method, or declare another --scale"
        ),
    })
}

pub(crate) fn for_columns(matrix: &Matrix, chosen: Option<Method>) -> Result<Method> {
    Ok(match (joinable_scale(matrix)?, chosen) {
        (_, Some(method @ (Method::Polish | Method::Maxlfq))) => {
            refuse!("--method {method} joins rows", "for columns give sum or mean")
        }
        (Scale::Counts, None | Some(Method::Sum)) => Method::Sum,
        (Scale::Intensity | Scale::Log2, Some(Method::Sum)) => Method::Sum,
        (scale @ Scale::Counts, Some(method)) | (scale, Some(method @ Method::Sum)) => refuse!(
            at = matrix.path(),
            format!("{}, which --method {method} would distort", scale::evidence(matrix, scale)),
            "leave out --method, or declare another --scale"
        ),
        (_, None | Some(Method::Mean)) => Method::Mean,
    })
}

/// Sums or means, one for each of some outputs.
///
/// Missing values are passed over, as is an intensity of zero, which means "not detected". A sum of counts with a
/// missing part is missing, since it would look like a fall. Logarithms are summed as the values that they stand for.
pub(crate) struct Totals {
    method: Method,
    scale: Scale,
    sums: Vec<f64>,
    counts: Vec<u32>,
}

impl Totals {
    pub(crate) fn new(method: Method, scale: Scale, outputs: usize) -> Self {
        Self { method, scale, sums: vec![0.0; outputs], counts: vec![0; outputs] }
    }

    fn sums_logarithms(&self) -> bool {
        self.method == Method::Sum && self.scale == Scale::Log2
    }

    #[inline]
    pub(crate) fn add(&mut self, output: usize, value: f64) {
        let is_missing = value.is_nan() || value == 0.0 && self.scale == Scale::Intensity;
        if !is_missing || self.scale == Scale::Counts {
            self.sums[output] += if self.sums_logarithms() { value.exp2() } else { value };
            self.counts[output] += 1;
        }
    }

    pub(crate) fn write(&self, outputs: &mut [f64]) {
        for ((output, &sum), &count) in outputs.iter_mut().zip(&self.sums).zip(&self.counts) {
            *output = match self.method {
                _ if count == 0 => f64::NAN,
                Method::Mean => sum / f64::from(count),
                _ if self.sums_logarithms() => sum.log2(),
                _ => sum,
            };
        }
    }
}

/// The effective lengths of sums of counts: the means of their parts' lengths, weighted by abundance.
pub(crate) struct Lengths(Vec<LengthSums>);

#[derive(Clone, Default)]
struct LengthSums {
    weighted: f64,
    abundance: f64,
    plain: f64,
    parts: f64,
}

impl Lengths {
    pub(crate) fn new(outputs: usize) -> Self {
        Self(vec![LengthSums::default(); outputs])
    }

    #[inline]
    pub(crate) fn add(&mut self, output: usize, length: f64, abundance: f64) {
        if !length.is_nan() {
            let abundance = if abundance.is_finite() { abundance } else { 0.0 };
            let sums = &mut self.0[output];
            sums.weighted += abundance * length;
            sums.abundance += abundance;
            sums.plain += length;
            sums.parts += 1.0;
        }
    }

    /// Where no part is expressed, the length is what `unexpressed` makes of the plain mean.
    pub(crate) fn write(&self, outputs: &mut [f64], unexpressed: impl Fn(f64) -> f64) {
        for (output, sums) in outputs.iter_mut().zip(&self.0) {
            let is_expressed = sums.abundance > 0.0;
            *output = if is_expressed { sums.weighted / sums.abundance } else { unexpressed(sums.plain / sums.parts) };
        }
    }
}
