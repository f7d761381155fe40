//! Predicts new samples from a saved model.
//!
//! The model is the table of marker effects, one trait after another, with a [`Selection`].

use std::path::Path;

use bunhill_contracts::records::genomic_select::Selection;
use bunhill_design::list;
use bunhill_formats::genetics::genotypes::{Format, Genotypes, Marker, markers_of};
use bunhill_genetics::{Joined, numbers};
use bunhill_kinship::Panel;
use bunhill_stage::{Context, Result, Stage, refuse};
use bunhill_stats::summary::{mean, observed};
use bunhill_tables::{Kind, Model, TableWriter, commit};

use crate::alleles::Matching;
use crate::args::Args;
use crate::frequencies::Drift;
use crate::outcome::Prediction;
use crate::output::Samples;

pub fn predict(args: &Args, path: &Path, context: &Context) -> Result<()> {
    args.check_for_prediction(context)?;
    let (file, mut options, sheet) = args.genotypes.open(&args.input, args.samples.as_deref(), context)?;
    let mut writer = TableWriter::create(&args.output)?;

    let Model { fitted: summary, frame, .. } = Model::<Selection>::open(path, Args::NAME)?;
    if summary.traits.is_empty() || frame.rows() != summary.markers * summary.traits.len() {
        refuse!(at = path, "the model has lost rows", "save it again with --save-model");
    }
    let names: Vec<&str> = summary.traits.iter().map(|each| each.name.as_str()).collect();
    if let Some(name) = args.traits.iter().find(|name| !names.contains(&name.as_str())) {
        refuse!(at = path, "the model has no trait '{name}'", format!("it has {}", list(&names)));
    }
    let rows_of = |place: usize| frame.slice(place * summary.markers..(place + 1) * summary.markers);
    let (markers, means) = (markers_of(&rows_of(0))?, rows_of(0).numbers("mean_copies")?);
    (options.ploidy, options.centred) = (summary.ploidy, summary.centred);
    let format = file.format;
    if format == Format::Matrix {
        options.expected.markers = markers.iter().map(|marker| marker.id.clone()).collect();
    }
    let mut genotypes: Genotypes = file.read(&options)?;
    let join = |(path, sheet)| Joined::new(path, sheet, &mut genotypes.samples);
    let joined = args.samples.as_deref().zip(sheet).map(join).transpose()?;

    let mut panel = Panel::without_lengths(genotypes.calls, 0);
    let matching = Matching::new(&markers, &genotypes.markers, format == Format::Vcf);
    let mirrored = find_mirrored(&matching, &means, &panel, f64::from(summary.ploidy), args)?;
    check(&matching, &mirrored, &markers, args)?;
    // The training samples' means centre the new ones, and stand in for their missing calls.
    for (link, mean) in matching.links.iter().zip(means).filter_map(|(link, mean)| Some(((*link)?, mean))) {
        panel.means[link.marker] = if link.swapped { f64::from(summary.ploidy) - mean } else { mean };
    }

    let samples = Samples::new(&genotypes.samples, &(0..panel.samples()).collect::<Vec<_>>(), &panel);
    crate::warn_of_poor_samples(&samples, &panel);
    let wanted = summary
        .traits
        .iter()
        .enumerate()
        .filter(|(_, each)| args.traits.is_empty() || args.traits.contains(&each.name));
    for (place, each) in wanted {
        let mut effects = vec![0.0; panel.markers()];
        for (link, effect) in matching.links.iter().zip(rows_of(place).numbers("effect")?) {
            link.inspect(|link| effects[link.marker] = if link.swapped { -effect } else { effect });
        }
        let predict = |genetic| Prediction {
            fixed: each.baseline,
            genetic,
            permanent: 0.0,
            full_genetic: genetic,
            reliability: f64::NAN,
            fold: None,
        };
        let predictions: Vec<Prediction> = panel.times(&effects).into_iter().map(predict).collect();
        let observed = line_means(joined.as_ref(), &each.name, panel.samples())?;
        if each.fixed_effects.len() > 1 {
            tracing::info!("{}: predictions are for the training samples' average covariates", each.name);
        }
        writer.write(&samples.predictions(&each.name, &observed, &predictions, &[]))?;
    }
    let fitted = Selection {
        method: summary.method,
        samples: panel.samples(),
        markers: matching.count(|_| true),
        missing_calls: panel.missing.iter().sum(),
        ploidy: summary.ploidy,
        centred: genotypes.centred,
        model_markers: Some(summary.markers),
        swapped: Some(matching.count(|link| link.swapped)),
        flipped: Some(matching.count(|link| link.flipped)),
        ambiguous: Some(matching.ambiguous.len()),
        ..Selection::default()
    };
    Ok(commit([writer.finish(&genotypes.metadata.then(Kind::Predictions, context.step(fitted)))?])?)
}

/// The mean of each sample's records of a trait; NaN where the sheet has none.
fn line_means(joined: Option<&Joined>, name: &str, samples: usize) -> Result<Vec<f64>> {
    let mut records = vec![Vec::new(); samples];
    if let Some(joined) = joined.filter(|joined| joined.sheet.name(name).is_ok()) {
        joined
            .samples
            .iter()
            .zip(numbers(&joined.sheet, name)?)
            .for_each(|(&sample, value)| records[sample].push(value));
    }
    Ok(records.iter().map(|values| mean(&observed(values))).collect())
}

/// Refuses too small an overlap, and tells of every marker that was not simply found.
fn check(matching: &Matching, mirrored: &[usize], markers: &[Marker], args: &Args) -> Result<()> {
    let named = |places: &[usize]| list(&places.iter().map(|&place| &markers[place].id).collect::<Vec<_>>());
    let (found, total) = (matching.count(|_| true), markers.len());
    let absent: Vec<usize> = (0..total).filter(|&place| matching.links[place].is_none()).collect();
    let (swapped, flipped) = (matching.count(|link| link.swapped), matching.count(|link| link.flipped));
    if (found as f64) < args.min_overlap * total as f64 {
        let ambiguous = matching.ambiguous.len();
        if matching.strands_differ && (found + ambiguous) as f64 >= args.min_overlap * total as f64 {
            refuse!(
                at = args.input,
                "{flipped} markers are on the other strand, so the {ambiguous} A/T and C/G markers cannot be \
                 trusted, which leaves {found} of the model's {total}",
                "put both sets on one strand, train without those markers, or lower --min-overlap"
            );
        }
        refuse!(
            at = args.input,
            format!(
                "only {found} of the model's {total} markers are here with the same alleles ({} have other alleles)",
                matching.conflicting.len()
            ),
            format!(
                "among the rest are {}. Use the same marker ids, train on the markers that both sets have, or lower \
             --min-overlap",
                named(&absent)
            )
        );
    }
    tracing::info!(
        "found {found} of the model's {total} markers; put right {swapped} swapped and {flipped} on the other strand"
    );
    let doubt =
        if matching.strands_differ { "are left out, as strands have changed" } else { "are taken as they are written" };
    for (places, finding) in [
        (&absent[..], "of the model's markers cannot be used, and are taken at their mean".to_owned()),
        (&matching.conflicting, "of those have other alleles here".to_owned()),
        (&matching.ambiguous, format!("markers are A/T or C/G, whose strand cannot be checked, and {doubt}")),
        (&matching.unchecked, "markers name no bases, so only their frequencies can show a swap".to_owned()),
        (
            mirrored,
            "markers have their other allele's frequency, by selection or a swap, and are used as written".to_owned(),
        ),
    ] {
        if !places.is_empty() {
            tracing::warn!("{} {finding}: {}", places.len(), named(places));
        }
    }
    Ok(())
}

/// Where names cannot show a swap, frequencies can. Refuses many such markers, and returns a few.
fn find_mirrored(matching: &Matching, means: &[f64], panel: &Panel, ploidy: f64, args: &Args) -> Result<Vec<usize>> {
    let pair = |place: usize| {
        let link = matching.links[place].filter(|link| panel.missing[link.marker] < panel.samples())?;
        let now = panel.means[link.marker] / ploidy;
        Some([means[place] / ploidy, if link.swapped { 1.0 - now } else { now }])
    };
    let drift = Drift::new((0..means.len()).filter_map(pair));
    let unnamed: Vec<_> = matching.unchecked.iter().filter_map(|&place| pair(place)).collect();
    if !args.trust_alleles && drift.shows_recoding(&unnamed) {
        refuse!(
            at = args.input,
            "at many markers the allele that was rare in training is common here, so these genotypes seem to \
             count the other allele",
            "count the same allele in both sets, name the bases in both (in a matrix, with \
             the columns effect_allele and other_allele), or give --trust-alleles if the coding is right"
        );
    }
    let doubtful = matching.unchecked.iter().chain(&matching.ambiguous).copied();
    Ok(doubtful.filter(|&place| pair(place).is_some_and(|pair| drift.is_mirrored(pair))).collect())
}
