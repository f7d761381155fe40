//! One protein's log intensities, laid out so that medians over its peptides are taken for many samples at once.

use bunhill_stage::Result;
use bunhill_stats::vectorized;
use bunhill_tables::{Block, Matrix, Scale};
use rayon::prelude::*;

/// The samples in a tile: two AVX-512 registers.
pub(super) const LANES: usize = 16;
/// One peptide's values in a tile of samples.
pub(super) type Lanes = [f64; LANES];

/// Peptides by samples. Missing is NaN, as are the lanes beyond the last sample.
pub(super) struct Protein {
    pub(super) peptides: usize,
    pub(super) samples: usize,
    /// Every peptide's values in the first tile of samples, then in the next.
    pub(super) values: Vec<Lanes>,
}

impl Protein {
    pub(super) fn new(peptides: usize, samples: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let mut values = vec![[f64::NAN; LANES]; peptides * samples.div_ceil(LANES)];
        for sample in 0..samples {
            for peptide in 0..peptides {
                values[sample / LANES * peptides + peptide][sample % LANES] = value(peptide, sample);
            }
        }
        Self { peptides, samples, values }
    }

    /// One sample's values.
    pub(super) fn sample(&self, sample: usize) -> impl Iterator<Item = f64> {
        self.values[sample / LANES * self.peptides..][..self.peptides].iter().map(move |lanes| lanes[sample % LANES])
    }
}

/// A row for each of these groups of rows: the `profile` of its logarithms, back on the matrix's scale.
pub(super) fn summarize(
    matrix: &Matrix,
    scale: Scale,
    groups: &[Vec<usize>],
    profile: fn(Protein) -> Vec<f64>,
) -> Result<Block> {
    let (rows, samples) = (groups.concat(), matrix.samples().len());
    let logged = |value: f64| match scale {
        Scale::Log2 => value,
        _ if value > 0.0 => value.log2(),
        _ => f64::NAN,
    };
    let read = |sample| {
        let column = matrix.column(sample)?;
        Ok(rows.iter().map(|&row| logged(column[row])).collect())
    };
    let columns: Vec<Vec<f64>> = (0..samples).into_par_iter().map(read).collect::<Result<_>>()?;
    let spans = groups.iter().scan(0, |end, members| {
        *end += members.len();
        Some((*end - members.len(), members.len()))
    });
    let protein =
        |(start, peptides)| Protein::new(peptides, samples, |peptide, sample| columns[sample][start + peptide]);
    let profiles: Vec<Vec<f64>> = spans.collect::<Vec<_>>().into_par_iter().map(protein).map(profile).collect();
    drop(columns);

    let mut block = Block::zeros(groups.len(), samples);
    block.values.par_chunks_mut(groups.len()).enumerate().for_each(|(sample, column)| {
        for (value, profile) in column.iter_mut().zip(&profiles) {
            *value = if scale == Scale::Log2 { profile[sample] } else { profile[sample].exp2() };
        }
    });
    Ok(block)
}

/// Each lane's median over the rows in which it is not missing; NaN if there are none. Overwrites `rows`.
///
/// The lanes are sorted together by Batcher's merge exchange (Knuth, algorithm 5.2.2M), whose comparisons do not
/// depend on the values.
pub(super) fn medians(rows: &mut [Lanes]) -> Lanes {
    vectorized!({
        let mut counts = [0_u64; LANES];
        for row in rows.iter_mut() {
            for lane in 0..LANES {
                counts[lane] += u64::from(!row[lane].is_nan());
                row[lane] = if row[lane].is_nan() { f64::INFINITY } else { row[lane] };
            }
        }
        let top = rows.len().next_power_of_two() / 2;
        let mut block = top;
        while block > 0 {
            exchange(rows, 0, block, block);
            let mut reach = top;
            while reach > block {
                exchange(rows, block, block, reach - block);
                reach /= 2;
            }
            block /= 2;
        }
        std::array::from_fn(|lane| match counts[lane] as usize {
            0 => f64::NAN,
            count => 0.5 * (rows[(count - 1) / 2][lane] + rows[count / 2][lane]),
        })
    })
}

/// Orders each row against the one `distance` below, in every other run of `block` rows from `first` on.
#[inline(always)]
fn exchange(rows: &mut [Lanes], first: usize, block: usize, distance: usize) {
    let (mut start, end) = (first, rows.len().saturating_sub(distance));
    while start < end {
        for row in start..end.min(start + block) {
            let (one, other) = (rows[row], rows[row + distance]);
            let (mut low, mut high) = (one, other);
            for lane in 0..LANES {
                low[lane] = if one[lane] < other[lane] { one[lane] } else { other[lane] };
                high[lane] = if other[lane] > one[lane] { other[lane] } else { one[lane] };
            }
            (rows[row], rows[row + distance]) = (low, high);
        }
        start += 2 * block;
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::summary::{median, observed};

    use super::*;

    #[test]
    fn lanes_have_their_plain_medians() {
        for peptides in 1..70 {
            let value = |peptide: usize, sample: usize| match (peptide * 31 + sample * 17 + 5).pow(2) % 101 {
                0..30 => f64::NAN,
                value => value as f64,
            };
            let mut protein = Protein::new(peptides, LANES - 1, value);
            let plain = |sample| median(&mut observed(&Vec::from_iter(protein.sample(sample))));
            let expected: Lanes = std::array::from_fn(plain);
            assert_eq!(format!("{:?}", medians(&mut protein.values)), format!("{expected:?}"));
        }
    }
}
