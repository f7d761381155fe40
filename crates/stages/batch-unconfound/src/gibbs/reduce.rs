//! Reduces each feature to the few numbers that the model needs.
//!
//! Complete features share the layout's directions, so their reduction is one matrix product. A feature with
//! missing values or weights gets directions of its own, exactly, and a rotation that ties them to the shared ones.

use bunhill_stats::linalg::{Mat, MatRef, from_columns, product, symmetric_eigen};
use bunhill_stats::simd::dot;

use super::layout::{Layout, NEGLIGIBLE};
use crate::rows::{Sweep, centre, gram_less};

/// Why a feature has no estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untestable {
    /// It has no values.
    AllMissing,
    /// Its values are all the same.
    Constant,
    /// Its observed samples cannot estimate the contrast.
    NotEstimable,
}

/// A feature on one between-batch direction. The error has the variance of one observation.
#[derive(Clone, Copy, Debug)]
pub struct Coordinate {
    /// The feature's own coordinate, y_k.
    pub value: f64,
    /// The treatment's, x_k.
    pub treatment: f64,
    /// The relative batch variance.
    pub spread: f64,
}

/// A residual sum of squares with its degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The sum of squares.
    pub sum: f64,
    /// The degrees of freedom.
    pub df: f64,
}

/// What the model needs of a feature.
#[derive(Clone, Debug)]
pub struct Feature {
    /// Its mean.
    pub abundance: f64,
    /// The between-batch coordinates.
    pub between: Vec<Coordinate>,
    /// If the directions are its own: for each, how much it holds of each shared one.
    pub rotation: Option<Vec<f64>>,
    /// The estimate from within batches, or 0.
    pub within: f64,
    /// That estimate's precision, for errors of unit variance; 0 if there is none.
    pub within_weight: f64,
    /// The residual along each hidden factor.
    pub loadings: Vec<f64>,
    /// The scatter within batches, with and then without the leading factors.
    pub scatter: [Scatter; 2],
    /// Whether it is known not to respond.
    pub control: bool,
}

impl Feature {
    /// The part of the estimate that ignores batches which comes from these between-batch values.
    pub fn raw_part(&self, values: impl Iterator<Item = f64>) -> f64 {
        self.between.iter().zip(values).map(|(own, value)| own.treatment * value).sum::<f64>() / self.raw_weight()
    }

    /// The estimate that ignores batches.
    pub fn raw_difference(&self) -> f64 {
        self.raw_part(self.between.iter().map(|own| own.value)) + self.within * self.within_weight / self.raw_weight()
    }

    fn raw_weight(&self) -> f64 {
        self.within_weight + self.between.iter().map(|own| own.treatment.powi(2)).sum::<f64>()
    }
}

/// Reduces features for one layout.
pub struct Reducer {
    layout: Layout,
    /// The layout's directions, then the hidden factors', as columns.
    directions: Mat<f64>,
    /// How many of the factors the second scatter leaves out.
    removed: usize,
}

impl Reducer {
    /// `factors` are orthonormal and orthogonal to the layout; the first `removed` are taken out of the variance.
    pub fn new(layout: Layout, factors: &[Vec<f64>], removed: usize) -> Self {
        let all: Vec<&Vec<f64>> = layout.directions.iter().chain(factors).collect();
        let directions = from_columns(all[0].len(), &all);
        Self { layout, directions, removed }
    }

    /// The layout.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Reduces a few hundred features (by samples), with precision weights of the same shape if there are any.
    pub fn reduce(
        &self,
        values: MatRef<'_, f64>,
        weights: Option<MatRef<'_, f64>>,
        is_control: impl Fn(usize) -> bool,
    ) -> Vec<Result<Feature, Untestable>> {
        let (rows, samples) = values.shape();
        let mut centred = values.to_owned();
        let (means, counts) = centre(&mut centred);
        // Weights of mean 1 keep variances in the units of the data.
        let weights = weights.map(|weights| {
            let means: Vec<f64> = weights.row_iter().map(|row| row.iter().sum::<f64>() / samples as f64).collect();
            Mat::from_fn(rows, samples, |row, sample| weights[(row, sample)] / means[row])
        });
        let mut totals = vec![0.0; rows];
        for sample in 0..samples {
            let column = centred.col_as_slice_mut(sample).iter_mut().zip(&mut totals);
            match &weights {
                None => column.for_each(|(value, total)| *total += *value * *value),
                Some(weights) => column.zip(weights.col_as_slice(sample)).for_each(|((value, total), weight)| {
                    *total += weight * *value * *value;
                    *value *= weight;
                }),
            }
        }
        let along = product(centred.as_ref(), self.directions.as_ref());
        let feature = |row: usize| {
            let (along, whole) =
                (along.row(row).iter().copied().collect(), Scatter { sum: totals[row], df: counts[row] });
            if whole.df == 0.0 {
                Err(Untestable::AllMissing)
            } else if whole.df == 1.0 {
                Err(Untestable::NotEstimable)
            } else if whole.sum <= 1e-24 * whole.df * means[row].powi(2) {
                Err(Untestable::Constant)
            } else if weights.is_none() && whole.df == samples as f64 {
                Ok(self.complete(along, whole, means[row]))
            } else {
                let weight = |sample| weights.as_ref().map_or(1.0, |weights| weights[(row, sample)]);
                let weight = |sample| if values[(row, sample)].is_nan() { 0.0 } else { weight(sample) };
                self.uneven(self.gram((0..samples).map(weight)), along, whole, means[row])
            }
        };
        (0..rows).map(|row| Ok(Feature { control: is_control(row), ..feature(row)? })).collect()
    }

    fn complete(&self, along: Vec<f64>, whole: Scatter, abundance: f64) -> Feature {
        let Layout { covariates, treatment, spread, directions, .. } = &self.layout;
        let less = |count: usize| whole.less(dot(&along[..count], &along), count);
        let coordinate = |k| Coordinate { value: along[covariates + k], treatment: treatment[k], spread: spread[k] };
        let within = treatment.get(spread.len());
        Feature {
            abundance,
            between: (0..spread.len()).map(coordinate).collect(),
            rotation: None,
            within: within.map_or(0.0, |length| along[directions.len() - 1] / length),
            within_weight: within.map_or(0.0, |length| length * length),
            loadings: along[directions.len()..].to_vec(),
            scatter: [less(directions.len()), less(directions.len() + self.removed)],
            control: false,
        }
    }

    /// The directions' inner products under these weights.
    fn gram(&self, weights: impl Iterator<Item = f64>) -> Mat<f64> {
        let losses: Vec<_> = weights.map(|weight| 1.0 - weight).enumerate().filter(|&(_, loss)| loss != 0.0).collect();
        gram_less(Mat::identity(self.directions.ncols(), self.directions.ncols()), &self.directions, &losses)
    }

    fn uneven(&self, gram: Mat<f64>, along: Vec<f64>, whole: Scatter, abundance: f64) -> Result<Feature, Untestable> {
        let Layout { covariates, treatment, spread, directions, .. } = &self.layout;
        let (first, rank, modelled) = (*covariates, spread.len(), directions.len());
        let mut sums = Sweep::new(gram, along);
        sums.eliminate(0..first);

        let sd: Vec<f64> = spread.iter().map(|spread| spread.sqrt()).collect();
        let on_treatment: Vec<f64> =
            (first..modelled).map(|k| dot(treatment, &sums.gram.col_as_slice(k)[first..])).collect();
        let raw_weight = dot(treatment, &on_treatment);
        if raw_weight <= 10.0 * NEGLIGIBLE * dot(treatment, treatment) {
            return Err(Untestable::NotEstimable);
        }
        let batch = Mat::from_fn(rank, rank, |k, l| sd[k] * sums.gram[(first + k, first + l)] * sd[l]);
        let (spreads, axes) = symmetric_eigen(batch.as_ref()).ok_or(Untestable::NotEstimable)?;
        let (mut between, mut rotation) = (Vec::with_capacity(rank), Vec::with_capacity(rank * rank));
        for (k, &spread) in spreads.iter().enumerate().take_while(|&(_, &spread)| spread > 10.0 * NEGLIGIBLE) {
            let (axis, length) = (axes.col_as_slice(k), spread.sqrt());
            let project = |vector: &[f64]| (0..rank).map(|l| axis[l] * sd[l] * vector[l]).sum::<f64>() / length;
            between.push(Coordinate {
                value: project(&sums.along[first..]),
                treatment: project(&on_treatment),
                spread,
            });
            rotation.extend((0..rank).map(|l| length * axis[l] / sd[l]));
        }
        let left = raw_weight - between.iter().map(|own| own.treatment.powi(2)).sum::<f64>();
        let sum =
            dot(treatment, &sums.along[first..]) - between.iter().map(|own| own.treatment * own.value).sum::<f64>();
        let (within, within_weight) = if left > 1e-7 * raw_weight { (sum / left, left) } else { (0.0, 0.0) };

        sums.eliminate(first..modelled);
        let (loadings, with_factors) = (sums.along[modelled..].to_vec(), whole.less(sums.explained, sums.rank));
        sums.eliminate(modelled..modelled + self.removed);
        let scatter = [with_factors, whole.less(sums.explained, sums.rank)];
        Ok(Feature {
            abundance,
            between,
            rotation: Some(rotation),
            within,
            within_weight,
            loadings,
            scatter,
            control: false,
        })
    }
}

impl Scatter {
    fn less(self, explained: f64, rank: usize) -> Self {
        let (sum, df) = (self.sum - explained, (self.df - rank as f64).max(0.0));
        Self { sum: if df > 0.0 && sum > 1e-13 * self.sum { sum } else { 0.0 }, df }
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::linalg::view;

    use super::super::layout::tests::two_groups;
    use super::*;

    #[test]
    fn a_missing_value_is_as_if_the_sample_were_not_there() {
        let (group, batch) = ([0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0], [0, 0, 0, 0, 1, 1, 1, 2, 2]);
        let values = [f64::NAN, 7.1, 6.4, 8.8, 5.0, 7.7, 6.9, 9.3, 9.0];
        let reduce = |from: usize| {
            let reducer = Reducer::new(two_groups(&group[from..], &batch[from..]), &[], 0);
            reducer.reduce(view(&values[from..], 1, 9 - from), None, |_| false).remove(0).unwrap()
        };
        let (with_gap, without) = (reduce(0), reduce(1));
        let numbers = |feature: &Feature| {
            let [first, second] = feature.between[..] else { panic!("three batches have two coordinates") };
            let [scatter, _] = feature.scatter;
            let between = [first.value * first.treatment, second.value.abs(), first.spread / second.spread];
            [&between[..], &[feature.within, feature.within_weight, feature.raw_difference(), scatter.sum, scatter.df]]
                .concat()
        };
        for (got, expected) in numbers(&with_gap).iter().zip(numbers(&without)) {
            assert!((got - expected).abs() < 1e-10, "{with_gap:?}\n{without:?}");
        }
    }

    #[test]
    fn untestable_features_say_why() {
        let reducer = Reducer::new(two_groups(&[0.0, 0.0, 1.0, 1.0], &[0, 0, 1, 1]), &[], 0);
        let reason = |values: [f64; 4]| reducer.reduce(view(&values, 1, 4), None, |_| false).remove(0).err();
        assert_eq!(reason([f64::NAN; 4]), Some(Untestable::AllMissing));
        assert_eq!(reason([0.1; 4]), Some(Untestable::Constant));
        assert_eq!(reason([f64::NAN, f64::NAN, 1.0, 2.0]), Some(Untestable::NotEstimable));
    }
}
