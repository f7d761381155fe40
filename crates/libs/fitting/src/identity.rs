//! A digest that tells one analysis from another without reading the whole matrix.
//! Saved models hold it, so what goes into it is part of their format.

use bunhill_stage::Result;
use bunhill_stats::latent::FactorCount;
use bunhill_stats::random::hash_id;
use bunhill_tables::Matrix;

use crate::experiment::Experiment;
use crate::options::Options;

struct Digest(u64);

impl Digest {
    fn texts<S: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = S>) {
        texts.into_iter().for_each(|text| self.0 = hash_id(text.as_ref(), self.0));
    }

    fn numbers<'a>(&mut self, numbers: impl IntoIterator<Item = &'a f64>) {
        for number in numbers {
            self.0 = hash_id("", self.0 ^ if number.is_nan() { 0 } else { number.to_bits() });
        }
    }
}

/// It covers the ids, what earlier stages fitted, the values of the first and last samples, and the design.
/// Paths are left out, since a workflow engine gives each job its own.
pub(crate) fn digest(matrix: &Matrix, experiments: &[Experiment], options: &Options) -> Result<String> {
    let mut digest = Digest(0);
    digest.texts(matrix.ids());
    digest.texts(matrix.metadata.history.iter().map(|step| step.fitted.to_string()));
    digest.numbers(matrix.column(0)?.iter().chain(&matrix.column(matrix.samples().len() - 1)?));
    for experiment @ Experiment { analysis, .. } in experiments {
        digest.texts(analysis.sheet.samples());
        digest.texts(experiment.names());
        digest.numbers(analysis.columns.iter().flatten());
        digest.numbers(analysis.contrasts.iter().flat_map(|contrast| &contrast.weights));
        let grouping =
            analysis.block.iter().flat_map(|block| &block.codes).chain(analysis.pairs.iter().flatten().flatten());
        digest.texts(grouping.map(usize::to_string));
    }
    let latent = match options.latent {
        None => "none".to_owned(),
        Some(FactorCount::Auto) => "auto".to_owned(),
        Some(FactorCount::Fixed(count)) => count.to_string(),
    };
    digest.texts([options.sample_weights.to_string(), latent]);
    Ok(format!("{:016x}", digest.0))
}
