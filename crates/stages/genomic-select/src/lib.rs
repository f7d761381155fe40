//! Predicts traits from genotypes: RR-BLUP by REML, and the Bayesian alphabet by Gibbs sampling.

mod alleles;
mod analysis;
mod args;
mod declaration;
mod estimable;
mod fit;
mod folds;
mod frequencies;
mod gibbs;
mod outcome;
mod output;
mod saved;
mod summary;

use std::path::Path;

use bunhill_contracts::records::genomic_select::{Selection, Sweeps};
use bunhill_design::list;
use bunhill_formats::genetics::genotypes::{Genotypes, marker_frame};
use bunhill_genetics::{Joined, Phenotypes, Request, Trait, protect_companions};
use bunhill_kinship::Panel;
use bunhill_stage::{Context, Output, Result, Stage, refuse};
use bunhill_tables::{Kind, TableWriter, commit};

use crate::analysis::Options;
pub use crate::args::Args;
use crate::output::Samples;

impl Stage for Args {
    const NAME: &'static str = "genomic-select";
    const EXAMPLE: &'static str = "\
bunhill genomic-select -i lines.bed -s samples.tsv --trait yield --folds 10 -o predictions.parquet
bunhill genomic-select -i lines.vcf.gz -s samples.tsv --trait yield --method bayes-c --save-model model.parquet -o fit.parquet
bunhill genomic-select -i seedlings.vcf.gz --model model.parquet -o predictions.parquet";

    fn run(self, context: &Context) -> Result<()> {
        protect_companions(&self.input, &[Some(&self.output), self.effects.as_ref(), self.save_model.as_ref()])?;
        match (&self.model, &self.samples) {
            (Some(model), _) => saved::predict(&self, model, context),
            (None, Some(sheet)) => train(&self, sheet, context),
            (None, None) => {
                refuse!("there is nothing to predict from", "give --samples, with the phenotypes, or --model")
            }
        }
    }
}

fn train(args: &Args, sheet_path: &Path, context: &Context) -> Result<()> {
    let options =
        Options { sampler: args.sampler(context)?, with_permanent: !args.no_permanent, with_sd: args.effect_sd };
    let (file, reading, sheet) = args.genotypes.open(&args.input, Some(sheet_path), context)?;
    let create = |path: &Option<Output>| path.as_deref().map(TableWriter::create).transpose();
    let (mut predictions, mut effects, mut model) =
        (TableWriter::create(&args.output)?, create(&args.effects)?, create(&args.save_model)?);

    let mut genotypes: Genotypes = file.read(&reading)?;
    let joined = Joined::new(sheet_path, sheet.unwrap_or_default(), &mut genotypes.samples)?;
    let request = Request { traits: &args.traits, formula: args.formula.as_deref(), weights: args.weights.as_deref() };
    let phenotypes = Phenotypes::new(&request, &joined, &genotypes.samples)?;
    if !phenotypes.traits.iter().any(Trait::is_repeated) {
        context.reject(&["no-permanent"], "unless some line has several records")?;
    }
    let folds_of = |each| match &args.folds {
        Some(choice) => folds::folds(choice, each, &joined, &genotypes.samples, context.seed),
        None => Ok(Vec::new()),
    };
    let folds = phenotypes.traits.iter().map(folds_of).collect::<Result<Vec<_>>>()?;
    genotypes.calls.reorder(&phenotypes.order);
    let panel = Panel::new(genotypes.calls, phenotypes.phenotyped);
    if panel.total_variance() < 1e-12 {
        refuse!(at = args.input, "no marker differs between samples, so there is nothing to predict from");
    }
    let missing_calls = panel.missing.iter().sum();
    tracing::info!(
        "{} samples, of which {} have a phenotype, and {} markers; {missing_calls} missing calls are imputed with their \
         marker's mean",
        panel.samples(),
        panel.phenotyped,
        panel.markers()
    );
    let samples = Samples::new(&genotypes.samples, &phenotypes.order, &panel);
    warn_of_poor_samples(&samples, &panel);

    let outcomes = analysis::run(&panel, &phenotypes, &folds, &options)?;

    let markers = (model.is_some() || effects.is_some()).then(|| marker_frame(&genotypes.markers));
    let (has_repeats, mut traits) = (phenotypes.traits.iter().any(Trait::is_repeated), Vec::new());
    for ((each, folds), outcome) in phenotypes.traits.iter().zip(&folds).zip(&outcomes) {
        let mut frame = samples.predictions(&each.name, &outcome.observed, &outcome.predictions, folds);
        if has_repeats {
            samples.add_records(&mut frame, each, &outcome.predictions);
        }
        predictions.write(&frame)?;
        if let Some(markers) = &markers {
            let mut frame = output::effects(markers, &each.name, &panel, &outcome.fit);
            model.as_mut().map(|writer| writer.write(&frame)).transpose()?;
            effects.as_mut().map(|writer| writer.write(frame.annotate(&genotypes.annotations))).transpose()?;
        }
        traits.push(summary::summarize(each, folds, outcome, &phenotypes.covariates, options.with_permanent));
    }
    let sweeps = |run: &gibbs::Settings| Sweeps { chains: run.chains, kept: run.iterations, discarded: run.burn_in };
    let step = context.step(Selection {
        method: args.method.name(),
        samples: panel.samples(),
        markers: panel.markers(),
        missing_calls,
        ploidy: reading.ploidy,
        centred: genotypes.centred,
        formula: args.formula.clone(),
        sweeps: options.sampler.as_ref().map(sweeps),
        traits,
        ..Selection::default()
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
