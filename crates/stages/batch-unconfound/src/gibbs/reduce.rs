//! Reduces each feature to the few numbers that the model needs.
//!
//! Complete features share the layout's directions, so their reduction is one matrix product. A feature with
//! missing values or weights gets directions of its own, exactly, and a rotation that ties them to the shared ones.

use bunhill_design::Factor;
use bunhill_stats::linalg::{Mat, MatRef, from_columns, product, symmetric_eigen};
use bunhill_stats::simd::dot;

use super::baselines::Baselines;
use super::feature::{Coordinate, Feature, Scatter, Untestable};
use super::layout::{Layout, NEGLIGIBLE};
use crate::rows::{Sweep, centre, gram_less};

/// Reduces features for one layout.
pub struct Reducer {
    layout: Layout,
    baselines: Baselines,
    /// The covariates beyond the baselines, then the layout's other directions and the hidden factors', as columns.
    directions: Mat<f64>,
    /// Where the covariates end among those columns, and where the layout does.
    covariates: usize,
    modelled: usize,
    /// How many of the factors the second scatter leaves out.
    removed: usize,
}

impl Reducer {
    /// `factors` are orthonormal and orthogonal to the layout; the first `removed` are taken out of the variance.
    /// The levels of `blocks` must be among the layout's covariates.
    pub fn new(layout: Layout, blocks: Option<&Factor>, factors: &[Vec<f64>], removed: usize) -> Self {
        let (of_covariates, others) = layout.directions.split_at(layout.covariates);
        let baselines = Baselines::new(blocks, of_covariates[0].len());
        let beyond = baselines.beyond(of_covariates);
        let all: Vec<&Vec<f64>> = beyond.iter().chain(others).chain(factors).collect();
        let directions = from_columns(of_covariates[0].len(), &all);
        Self { covariates: beyond.len(), modelled: beyond.len() + others.len(), layout, baselines, directions, removed }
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
        self.reduce_rest(values, weights, is_control, |_| None)
    }

    /// As [`reduce`](Self::reduce), taking those rows that are `known` as they are.
    pub fn reduce_rest(
        &self,
        values: MatRef<'_, f64>,
        weights: Option<MatRef<'_, f64>>,
        is_control: impl Fn(usize) -> bool,
        known: impl Fn(usize) -> Option<Feature>,
    ) -> Vec<Result<Feature, Untestable>> {
        let (rows, samples) = values.shape();
        let mut centred = values.to_owned();
        let (means, counts) = centre(&mut centred);
        // Weights of mean 1 keep variances in the units of the data.
        let weights = weights.map(|weights| {
            let means: Vec<f64> = weights.row_iter().map(|row| row.iter().sum::<f64>() / samples as f64).collect();
            Mat::from_fn(rows, samples, |row, sample| weights[(row, sample)] / means[row])
        });
        let totals = sums_of_squares(&centred, None);
        let levels = self.baselines.remove(&mut centred, values, weights.as_ref());
        let within = sums_of_squares(&centred, weights.as_ref());
        if let Some(weights) = &weights {
            centred = Mat::from_fn(rows, samples, |row, sample| centred[(row, sample)] * weights[(row, sample)]);
        }
        let along = product(centred.as_ref(), self.directions.as_ref());
        let feature = |row: usize| {
            let along = along.row(row).iter().copied().collect();
            let sum = if within[row] > 1e-13 * totals[row] { within[row] } else { 0.0 };
            let whole = Scatter { sum, df: counts[row] - levels[row] };
            if counts[row] == 0.0 {
                Err(Untestable::AllMissing)
            } else if counts[row] == 1.0 {
                Err(Untestable::NotEstimable)
            } else if totals[row] <= 1e-24 * counts[row] * means[row].powi(2) {
                Err(Untestable::Constant)
            } else if weights.is_none() && counts[row] == samples as f64 {
                Ok(self.complete(along, whole, means[row]))
            } else {
                let weight = |sample| weights.as_ref().map_or(1.0, |weights| weights[(row, sample)]);
                let weight = |sample| if values[(row, sample)].is_nan() { 0.0 } else { weight(sample) };
                self.uneven(self.gram((0..samples).map(weight)), along, whole, means[row])
            }
        };
        (0..rows)
            .map(|row| Ok(Feature { control: is_control(row), ..known(row).map_or_else(|| feature(row), Ok)? }))
            .collect()
    }

    fn complete(&self, along: Vec<f64>, whole: Scatter, abundance: f64) -> Feature {
        let (Layout { treatment, spread, .. }, covariates, modelled) = (&self.layout, self.covariates, self.modelled);
        let less = |count: usize| whole.less(dot(&along[..count], &along), count);
        let coordinate = |k| Coordinate { value: along[covariates + k], treatment: treatment[k], spread: spread[k] };
        let within = treatment.get(spread.len());
        Feature {
            abundance,
            between: (0..spread.len()).map(coordinate).collect(),
            rotation: None,
            within: within.map_or(0.0, |length| along[modelled - 1] / length),
            within_weight: within.map_or(0.0, |length| length * length),
            loadings: along[modelled..].to_vec(),
            scatter: [less(modelled), less(modelled + self.removed)],
            control: false,
        }
    }

    /// The directions' inner products under these weights, with the baselines taken out.
    fn gram(&self, weights: impl Iterator<Item = f64>) -> Mat<f64> {
        let losses: Vec<_> = weights.map(|weight| 1.0 - weight).enumerate().filter(|&(_, loss)| loss != 0.0).collect();
        let size = self.directions.ncols();
        let mut gram = gram_less(Mat::identity(size, size), &self.directions, &losses);
        self.baselines.remove_from_gram(&mut gram, &self.directions, &losses);
        gram
    }

    fn uneven(&self, gram: Mat<f64>, along: Vec<f64>, whole: Scatter, abundance: f64) -> Result<Feature, Untestable> {
        let Layout { treatment, spread, .. } = &self.layout;
        let (first, rank, modelled) = (self.covariates, spread.len(), self.modelled);
        let mut sums = Sweep::new(gram, along);
        sums.eliminate(0..first);

        let sd: Vec<f64> = spread.iter().map(|spread| spread.sqrt()).collect();
        let on_treatment: Vec<f64> =
            (first..modelled).map(|k| dot(treatment, &sums.gram.col_as_slice(k)[first..])).collect();
        let raw_weight = dot(treatment, &on_treatment);
        if raw_weight <= 10.0 * NEGLIGIBLE * dot(treatment, treatment) {
            return Err(Untestable::NotEstimable);
        }
        let mut batch = sums.gram.submatrix(first, first, rank, rank).to_owned();
        for l in 0..rank {
            batch.col_as_slice_mut(l).iter_mut().zip(&sd).for_each(|(product, own)| *product *= own * sd[l]);
        }
        let inverse_sd: Vec<f64> = sd.iter().map(|sd| sd.recip()).collect();
        let (spreads, axes) = symmetric_eigen(batch.as_ref()).ok_or(Untestable::NotEstimable)?;
        let (mut between, mut rotation) = (Vec::with_capacity(rank), Vec::with_capacity(rank * rank));
        let (tail, mut own_directions) = (first + rank..sums.along.len(), Vec::with_capacity(rank));
        for (k, &spread) in spreads.iter().enumerate().take_while(|&(_, &spread)| spread > 10.0 * NEGLIGIBLE) {
            let (axis, length) = (axes.col_as_slice(k), spread.sqrt());
            let weights: Vec<f64> = axis.iter().zip(&sd).map(|(axis, sd)| axis * sd).collect();
            let project = |vector: &[f64]| dot(&weights, &vector[..rank]) / length;
            between.push(Coordinate {
                value: project(&sums.along[first..]),
                treatment: project(&on_treatment),
                spread,
            });
            let later: Vec<f64> =
                tail.clone().map(|column| project(&sums.gram.col_as_slice(column)[first..])).collect();
            own_directions.push((between[k].value, later));
            rotation.extend(axis.iter().zip(&inverse_sd).map(|(axis, inverse)| length * axis * inverse));
        }
        let left = raw_weight - between.iter().map(|own| own.treatment.powi(2)).sum::<f64>();
        let sum =
            dot(treatment, &sums.along[first..]) - between.iter().map(|own| own.treatment * own.value).sum::<f64>();
        let (within, within_weight) = if left > 1e-7 * raw_weight { (sum / left, left) } else { (0.0, 0.0) };

        sums.eliminate_orthonormal(tail.start, &own_directions);
        sums.eliminate(tail.start..modelled);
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

fn sums_of_squares(values: &Mat<f64>, weights: Option<&Mat<f64>>) -> Vec<f64> {
    let mut sums = vec![0.0; values.nrows()];
    for sample in 0..values.ncols() {
        let column = sums.iter_mut().zip(values.col_as_slice(sample));
        match weights.map(|weights| weights.col_as_slice(sample)) {
            None => column.for_each(|(sum, value)| *sum += value * value),
            Some(weights) => column.zip(weights).for_each(|((sum, value), weight)| *sum += weight * value * value),
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use bunhill_stats::linalg::{Basis, view};

    use super::super::layout::tests::two_groups;
    use super::*;
    use crate::batches::Batches;

    #[test]
    fn a_missing_value_is_as_if_the_sample_were_not_there() {
        let (group, batch) = ([0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0], [0, 0, 0, 0, 1, 1, 1, 2, 2]);
        let values = [f64::NAN, 7.1, 6.4, 8.8, 5.0, 7.7, 6.9, 9.3, 9.0];
        let reduce = |from: usize| {
            let reducer = Reducer::new(two_groups(&group[from..], &batch[from..]), None, &[], 0);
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
    fn pairs_as_baselines_give_what_pairs_as_columns_do() {
        let pairs = Factor::new("pair", &["p", "p", "q", "q", "r", "r", "s", "s", "t", "t"]);
        let batches = Batches::new(&Factor::new("batch", &["x", "x", "x", "y", "y", "y", "y", "x", "x", "y"]));
        let group: Vec<f64> = (0..10).map(|sample| f64::from(sample % 2)).collect();
        let estimator: Vec<f64> = group.iter().map(|x| (2.0 * x - 1.0) / 5.0).collect();
        let layout = Layout::new(&Basis::spanning(pairs.indicators().chain([group])), &estimator, &batches);
        assert!(layout.is_covariate(&pairs));
        let values = [f64::NAN, 7.1, 6.4, 8.8, 5.0, 7.7, 6.9, 9.3, 9.0, 9.4];
        let weights = [1.0, 2.0, 0.5, 1.0, 3.0, 1.0, 1.5, 0.2, 1.0, 2.0];
        let [with, without] = [Some(&pairs), None].map(|blocks| {
            let reducer = Reducer::new(layout.clone(), blocks, &[], 0);
            let own = reducer.reduce(view(&values, 1, 10), Some(view(&weights, 1, 10)), |_| false).remove(0).unwrap();
            [own.between[0].value, own.within, own.within_weight, own.scatter[0].sum, own.scatter[0].df]
        });
        assert!(with.iter().zip(without).all(|(with, without)| (with - without).abs() < 1e-10), "{with:?} {without:?}");
    }

    #[test]
    fn untestable_features_say_why() {
        let reducer = Reducer::new(two_groups(&[0.0, 0.0, 1.0, 1.0], &[0, 0, 1, 1]), None, &[], 0);
        let reason = |values: [f64; 4]| reducer.reduce(view(&values, 1, 4), None, |_| false).remove(0).err();
        assert_eq!(reason([f64::NAN; 4]), Some(Untestable::AllMissing));
        assert_eq!(reason([0.1; 4]), Some(Untestable::Constant));
        assert_eq!(reason([f64::NAN, f64::NAN, 1.0, 2.0]), Some(Untestable::NotEstimable));
    }
}
