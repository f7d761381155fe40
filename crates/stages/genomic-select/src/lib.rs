//! Predicts traits from genotypes: RR-BLUP by REML, and the Bayesian alphabet by Gibbs sampling.

mod alleles;
mod analysis;
mod args;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod blup;
mod estimable;
mod fit;
mod frequencies;
mod gibbs;
mod output;
mod panel;
mod phenotypes;
mod saved;
mod summary;

use bunhill_design::list;
use bunhill_formats::genetics::genotypes::{Genotypes, marker_frame};
use bunhill_stage::{Context, Output, Result, Stage, refuse};
use bunhill_tables::{Kind, TableWriter, commit};

pub use crate::args::Args;
use crate::output::Samples;
use crate::panel::Panel;
use crate::phenotypes::Phenotypes;
use crate::summary::{Summary, TraitSummary};

impl Stage for Args {
    const NAME: &'static str = "genomic-select";
    const EXAMPLE: &'static str = "\
bunhill genomic-select -i lines.bed -s samples.tsv --trait yield --folds 10 -o predictions.parquet
bunhill genomic-select -i lines.vcf.gz -s samples.tsv --trait yield --method bayes-c --save-model model.parquet -o fit.parquet
bunhill genomic-select -i seedlings.vcf.gz --model model.parquet -o predictions.parquet";

    fn run(self, context: &Context) -> Result<()> {
        match (&self.model, &self.samples) {
            (Some(model), _) => saved::predict(&self, model, context),
            (None, Some(sheet)) => train(&self, sheet, context),
            (None, None) => refuse!("give --samples, with the phenotypes, or --model"),
        }
    }
}

fn train(args: &Args, sheet: &std::path::Path, context: &Context) -> Result<()> {
    let (sampler, options) = (args.sampler(context)?, args.genotype_options(context)?);
    let create = |path: &Option<Output>| path.as_deref().map(TableWriter::create).transpose();
    let (mut predictions, mut effects, mut model) =
        (TableWriter::create(&args.output)?, create(&args.effects)?, create(&args.save_model)?);

    let mut genotypes = Genotypes::open(&args.input, &options)?;
    let join = phenotypes::join(args, sheet, &genotypes.samples)?;
    let phenotypes = Phenotypes::new(args, &join, &genotypes.samples, context.seed)?;
    genotypes.calls.reorder(&phenotypes.order);
    let panel = Panel::new(genotypes.calls, phenotypes.phenotyped);
    if panel.total_variance() < 1e-12 {
        refuse!(at = args.input, "no marker differs between samples, so there is nothing to predict from");
    }
    let missing_calls = panel.missing.iter().sum();
    tracing::info!(
        "{} samples and {} markers; {missing_calls} missing calls are imputed with their marker's mean",
        panel.samples(),
        panel.markers()
    );
    let samples = Samples::new(&genotypes.samples, &phenotypes.order, &panel);
    warn_of_poor_samples(&samples, &panel);

    let outcomes = analysis::run(&panel, &phenotypes, sampler, args.effect_sd)?;

    let (markers, mut traits) = (marker_frame(&genotypes.markers), Vec::new());
    for (each, outcome) in phenotypes.traits.iter().zip(&outcomes) {
        let folds: Vec<&str> = each.folds.iter().map(|(name, _)| name.as_str()).collect();
        predictions.write(&samples.predictions(&each.name, &each.values, &outcome.predictions, &folds))?;
        let mut frame = output::effects(&markers, &each.name, &panel, &outcome.fit);
        model.as_mut().map(|writer| writer.write(&frame)).transpose()?;
        effects.as_mut().map(|writer| writer.write(frame.annotate(&genotypes.annotations))).transpose()?;
        traits.push(TraitSummary::new(each, outcome, &phenotypes.covariates));
    }
    traits.iter().for_each(TraitSummary::log);
    let step = context.step(Summary {
        method: args.method,
        samples: panel.samples(),
        markers: panel.markers(),
        missing_calls,
        ploidy: options.ploidy,
        centred: genotypes.centred,
        traits,
    });
    let writers = [(Some(predictions), Kind::Predictions), (effects, Kind::Markers), (model, Kind::Model)];
    let finish =
        |(writer, kind): (Option<TableWriter>, _)| Some(writer?.finish(&genotypes.metadata.then(kind, step.clone())));
    Ok(commit(writers.into_iter().filter_map(finish).collect::<bunhill_tables::Result<Vec<_>>>()?)?)
}

fn warn_of_poor_samples(samples: &Samples, panel: &Panel) {
    let poor = samples.mostly_missing(panel.markers());
    if !poor.is_empty() {
        tracing::warn!(
            "{} samples lack over half of their calls, so they are drawn to the mean: {}",
            poor.len(),
            list(&poor)
        );
    }
}
