//! The calls of one contrast. Their q-values need every feature, so the rows wait: on disk, if there are many.

use std::f64::consts::LN_10;
use std::ops::Range;

use bunhill_contracts::columns;
use bunhill_contracts::records::batch_unconfound::{BATCH_EFFECT, BATCH_PREDICTED, Null, RAW_DIFFERENCE};
use bunhill_design::Contrast;
use bunhill_stage::Result;
use bunhill_stats::distributions::StudentT;
use bunhill_stats::fdr::q_values;
use bunhill_stats::summary::median;
use bunhill_tables::{Block, Frame, Scratch};

use crate::gibbs::{Estimate, Outcome, Untestable};

/// The rows written at a time.
const PIECE: usize = 1 << 17;
/// More rows than this, at 150 bytes each, wait on disk.
const MOST_IN_MEMORY: usize = 1 << 20;
/// The typical null is the median of at most this many features'.
const ENOUGH_FOR_MEDIAN: usize = 1 << 17;
const STATUSES: [&str; 4] = ["ok", "all_missing", "constant", "not_estimable"];

/// The numbers in a [`Row`].
#[derive(Clone, Copy)]
enum Field {
    /// A position in [`STATUSES`].
    Status,
    Estimate,
    Se,
    Df,
    PValue,
    Abundance,
    CredibleLow,
    Median,
    CredibleHigh,
    Mean,
    Sd,
    Probability,
    Lfsr,
    LnBayesFactor,
    RawDifference,
    BatchEffect,
    BatchPredicted,
    InReference,
    InTarget,
}

const FIELDS: usize = Field::InTarget as usize + 1;

/// One feature's results. They are NaN unless its status is `ok`.
pub struct Row([f64; FIELDS]);

impl Row {
    /// Summarises an outcome.
    pub fn new(outcome: &Outcome) -> Self {
        let mut row = [f64::NAN; FIELDS];
        row[Field::Status as usize] = match outcome {
            Ok(_) => 0.0,
            Err(Untestable::AllMissing) => 1.0,
            Err(Untestable::Constant) => 2.0,
            Err(Untestable::NotEstimable) => 3.0,
        };
        let Ok((feature, posterior)) = outcome else { return Self(row) };
        let Estimate { centre, scale, df } = posterior.test;
        let (lfsr, [low, median, high]) = posterior.sign_and_quantiles([0.025, 0.5, 0.975]);
        for (field, value) in [
            (Field::Estimate, centre),
            (Field::Se, scale),
            (Field::Df, df),
            (Field::PValue, StudentT::new(df).two_sided(centre / scale)),
            (Field::Abundance, feature.abundance),
            (Field::CredibleLow, low),
            (Field::Median, median),
            (Field::CredibleHigh, high),
            (Field::Mean, posterior.mean()),
            (Field::Sd, posterior.sd()),
            (Field::Probability, posterior.probability),
            (Field::Lfsr, lfsr),
            (Field::LnBayesFactor, posterior.ln_bayes_factor),
            (Field::RawDifference, feature.raw_difference()),
            (Field::BatchEffect, posterior.batch_effect),
            (Field::BatchPredicted, posterior.batch_predicted),
        ] {
            row[field as usize] = value;
        }
        Self(row)
    }
}

/// Every feature's results for one contrast.
pub struct Calls<'a> {
    contrast: &'a Contrast,
    fdr: f64,
    p_values: Vec<f64>,
    in_memory: Vec<f64>,
    on_disk: Option<Scratch>,
}

/// What the calls add up to.
pub struct Tally {
    /// The false discovery rate.
    pub fdr: f64,
    /// The number of features.
    pub features: usize,
    /// Those with a test.
    pub tested: usize,
    /// Those whose q-value is within the rate.
    pub significant: usize,
    /// Those called.
    pub called: usize,
    /// The median feature's null.
    pub null: Null,
}

impl<'a> Calls<'a> {
    /// Starts with none of so many features.
    pub fn new(contrast: &'a Contrast, features: usize, fdr: f64) -> Result<Self> {
        let on_disk = (features > MOST_IN_MEMORY).then(Scratch::new).transpose()?;
        Ok(Self { contrast, fdr, p_values: Vec::with_capacity(features), in_memory: Vec::new(), on_disk })
    }

    /// Adds the rows of the next block.
    pub fn add(&mut self, block: &Block, mut rows: Vec<Row>) -> Result<()> {
        let groups = self.contrast.compares.iter().flat_map(|compared| &compared.samples).flatten();
        for (samples, field) in groups.zip([Field::InReference, Field::InTarget]) {
            let mut counts = vec![0.0; block.rows];
            for &sample in samples {
                counts
                    .iter_mut()
                    .zip(block.column(sample))
                    .for_each(|(count, value)| *count += f64::from(!value.is_nan()));
            }
            rows.iter_mut().zip(counts).for_each(|(row, count)| row.0[field as usize] = count);
        }
        self.p_values.extend(rows.iter().map(|row| row.0[Field::PValue as usize]));
        self.in_memory.extend(rows.iter().flat_map(|row| row.0));
        if let Some(scratch) = &self.on_disk {
            scratch.write(block.start * FIELDS, &self.in_memory)?;
            self.in_memory.clear();
        }
        Ok(())
    }

    /// Hands `visit` the table, piece by piece, with the ids and annotations of `features`.
    pub fn finish(mut self, features: &Frame, mut visit: impl FnMut(&Frame) -> Result<()>) -> Result<Tally> {
        let q_values = q_values(&std::mem::take(&mut self.p_values));
        let (mut called, mut errors, mut dfs) = (0, Vec::new(), Vec::new());
        for start in (0..q_values.len()).step_by(PIECE) {
            let range = start..q_values.len().min(start + PIECE);
            let (numbers, q_values_here) = (self.read(range.clone())?, &q_values[range.clone()]);
            let rows = numbers.chunks(FIELDS);
            let is_called = |(row, &q): (&[f64], &f64)| row[Field::Probability as usize] > 0.5 && q <= self.fdr;
            let calls: Vec<bool> = rows.clone().zip(q_values_here).map(is_called).collect();
            called += calls.iter().filter(|&&is_called| is_called).count();
            let tested = rows.filter(|row| !row[Field::Se as usize].is_nan());
            for row in tested.step_by(q_values.len().div_ceil(ENOUGH_FOR_MEDIAN)) {
                errors.push(row[Field::Se as usize]);
                dfs.push(row[Field::Df as usize]);
            }
            visit(&self.frame(&numbers, q_values_here, calls, &features.slice(range))?)?;
        }
        Ok(Tally {
            fdr: self.fdr,
            features: q_values.len(),
            tested: q_values.iter().filter(|q| !q.is_nan()).count(),
            significant: q_values.iter().filter(|&&q| q <= self.fdr).count(),
            called,
            null: Null { se: median(&mut errors), df: median(&mut dfs) },
        })
    }

    fn read(&self, rows: Range<usize>) -> Result<Vec<f64>> {
        let Some(scratch) = &self.on_disk else {
            return Ok(self.in_memory[rows.start * FIELDS..rows.end * FIELDS].to_vec());
        };
        let mut numbers = vec![0.0; rows.len() * FIELDS];
        scratch.read(rows.start * FIELDS, &mut numbers)?;
        Ok(numbers)
    }

    fn frame(&self, numbers: &[f64], q_values: &[f64], calls: Vec<bool>, features: &Frame) -> Result<Frame> {
        let column = |field: Field| numbers.chunks(FIELDS).map(move |row| row[field as usize]);
        let whole = |number: f64| (!number.is_nan()).then_some(number as i64);
        let mut frame = Frame::default();
        frame
            .put(columns::FEATURE, features.column(columns::FEATURE)?.clone())
            .put_text(columns::CONTRAST, q_values.iter().map(|_| &self.contrast.name))
            .put_numbers(columns::ESTIMATE, column(Field::Estimate))
            .put_numbers(columns::SE, column(Field::Se))
            .put_numbers(columns::DF, column(Field::Df))
            .put_numbers(columns::T, column(Field::Estimate).zip(column(Field::Se)).map(|(estimate, se)| estimate / se))
            .put_numbers(columns::P_VALUE, column(Field::PValue))
            .put_numbers(columns::Q_VALUE, q_values.iter().copied())
            .put_numbers(columns::ABUNDANCE, column(Field::Abundance))
            .put_text(columns::STATUS, column(Field::Status).map(|status| STATUSES[status as usize]))
            .put_numbers(columns::POSTERIOR_MEDIAN, column(Field::Median))
            .put_numbers(columns::POSTERIOR_MEAN, column(Field::Mean))
            .put_numbers(columns::POSTERIOR_SD, column(Field::Sd))
            .put_numbers(columns::CREDIBLE_LOW, column(Field::CredibleLow))
            .put_numbers(columns::CREDIBLE_HIGH, column(Field::CredibleHigh))
            .put_numbers(columns::PROB_NONZERO, column(Field::Probability))
            .put_numbers(columns::LFSR, column(Field::Lfsr))
            .put_numbers(columns::LOG10_BAYES_FACTOR, column(Field::LnBayesFactor).map(|ln| ln / LN_10))
            .put_flags(columns::CALLED, calls)
            .put_numbers(RAW_DIFFERENCE, column(Field::RawDifference))
            .put_numbers(BATCH_EFFECT, column(Field::BatchEffect))
            .put_numbers(BATCH_PREDICTED, column(Field::BatchPredicted))
            .put_integers(columns::DIRECTION, column(Field::Estimate).map(|estimate| whole(estimate.signum())))
            .put_integers(columns::N_REFERENCE, column(Field::InReference).map(whole))
            .put_integers(columns::N_TARGET, column(Field::InTarget).map(whole))
            .annotate(features);
        Ok(frame)
    }
}
