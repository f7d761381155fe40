//! Sets from a table of results, with no matrix: CAMERA with an assumed correlation.

use std::path::Path;

use bunhill_contracts::columns::{CONTRAST, FEATURE, STRATUM};
use bunhill_contracts::records::batch_unconfound::{LayoutKind, Unconfounding};
use bunhill_contracts::records::enrich::Method;
use bunhill_design::find_name;
use bunhill_formats::features::annotate;
use bunhill_formats::sets::Collection;
use bunhill_stage::{Result, Warnings, refuse};
use bunhill_stats::distributions::normal;
use bunhill_tables::text::simplified;
use bunhill_tables::{Frame, Metadata, Table, suggestion};

use crate::features::Ranking;
use crate::matching::{Genes, Matched};
use crate::methods::camera;
use crate::options::SetOptions;
use crate::results::{Enrichment, Tested};

/// What limma, DESeq2, edgeR and Bunhill call these columns, simplified, best first.
const STATISTICS: &str = "t stat z statistic tstat tstatistic tvalue zscore";
const EFFECTS: &str = "estimate logfc log2foldchange log2fc";
const P_VALUES: &str = "pvalue pval p";
const ABUNDANCES: &str = "abundance aveexpr basemean logcpm";

fn find<'a>(table: &'a Frame, known: &str) -> Option<&'a str> {
    known.split(' ').find_map(|wanted| table.names().into_iter().find(|name| simplified(name) == wanted))
}

/// Tests the sets on a table's signed `statistic`, for each of its contrasts. `annotation` is a table or GTF file to
/// join to its ids. The options must ask for [`Method::Camera`] with an assumed correlation.
pub fn enrich_ranked(
    table: &Table,
    statistic: Option<&str>,
    annotation: Option<&Path>,
    collections: &[Collection],
    options: &SetOptions,
) -> Result<Enrichment> {
    let Some(correlation) = options.assumed_correlation() else {
        refuse!(format!("a table of results can be tested only by {} with an assumed correlation", Method::Camera))
    };
    let batches = table.metadata.as_ref().map(Metadata::record::<Unconfounding>).transpose()?.flatten();
    if batches.iter().flat_map(|record| &record.contrasts).any(|fit| fit.layout == LayoutKind::Confounded) {
        refuse!(
            at = table.path(),
            "its comparison is confounded with batch, and a batch moves whole pathways just as a treatment does",
            "sets can be tested once some samples of each group share a batch"
        );
    }
    let names = table.names();
    if names.contains(&STRATUM) && table.groups(STRATUM)?.len() > 1 {
        refuse!(at = table.path(), "it holds several strata", "give the table of one");
    }
    let mut contrasts = Vec::new();
    if names.contains(&CONTRAST) {
        for group in table.groups(CONTRAST)? {
            contrasts.push((table.read_group(&names, &group)?, group.name));
        }
    } else if table.rows() > 0 {
        let file_name = table.path().file_name().unwrap_or_default().to_string_lossy();
        contrasts.push((table.read_all()?, file_name.split('.').next().unwrap_or_default().to_owned()));
    }
    let (enrichment, warnings) = Warnings::of(|| {
        let mut enrichment = None;
        for (rows, contrast) in &contrasts {
            let (ranking, source) = ranking(table.path(), rows, statistic)?;
            let features = features(rows, annotation)?;
            let matched = collections.iter().map(|collection| Matched::new(&features, collection, options));
            let matched = matched.collect::<Result<Vec<_>>>()?;
            let abundances = find(rows, ABUNDANCES).map_or(Ok(vec![0.0; rows.rows()]), |name| rows.numbers(name))?;
            let merits: Vec<_> =
                ranking.t.iter().zip(abundances).map(|(t, mean)| (!t.is_nan()).then_some(mean)).collect();
            let genes: Vec<Genes> = matched.iter().map(|matched| matched.genes(&merits, options)).collect();
            let tested = collections.iter().zip(&genes).map(|(collection, genes)| Tested {
                collection,
                genes,
                tests: camera::with_correlation(&ranking.t, genes, correlation),
            });
            let enrichment = enrichment.get_or_insert_with(|| {
                tracing::info!("the features are ranked by {source}");
                Enrichment::new(&matched, options)
            });
            enrichment.record.statistic = Some(source);
            enrichment.add(contrast, &ranking, &tested.collect::<Vec<_>>())?;
        }
        enrichment.map_or_else(|| refuse!(at = table.path(), "it has no rows", "give a row for each feature"), Ok)
    });
    enrichment.map(|enrichment| Enrichment { warnings, ..enrichment })
}

/// The features' statistics, and what they are in words.
fn ranking(path: &Path, rows: &Frame, chosen: Option<&str>) -> Result<(Ranking, String)> {
    let names = rows.names();
    let named = match chosen.map(|wanted| (wanted, find_name(wanted, &names))) {
        Some((wanted, None)) => refuse!(at = path, "there is no column '{wanted}'", suggestion(wanted, &names)),
        Some((_, Some(position))) => Some(names[position]),
        None => find(rows, STATISTICS),
    };
    let effect_name = find(rows, EFFECTS);
    let effect = effect_name.map_or(Ok(vec![f64::NAN; rows.rows()]), |name| rows.numbers(name))?;
    let (mut t, source): (Vec<f64>, _) = match (named, effect_name, find(rows, P_VALUES)) {
        (Some(name), ..) => (rows.numbers(name)?, format!("'{name}'")),
        (None, Some(effect_name), Some(p_name)) => {
            let score = |(p, effect): (f64, &f64)| match p {
                0.0..=1.0 => -normal::quantile((0.5 * p).max(f64::MIN_POSITIVE)) * effect.signum(),
                _ => f64::NAN,
            };
            let source = format!("the normal score of '{p_name}', with the sign of '{effect_name}'");
            (rows.numbers(p_name)?.into_iter().zip(&effect).map(score).collect(), source)
        }
        _ => refuse!(
            at = path,
            "it has no column of t or z, nor of p-values and effects",
            "name one with --statistic; or, if it is a matrix, give its sheet with -s"
        ),
    };
    t.iter_mut().filter(|t| t.is_infinite()).for_each(|t| *t = f64::NAN);
    if !t.iter().any(|&t| t < 0.0) {
        refuse!(at = path, "no value of {source} is negative, so it has no direction", "name a signed --statistic");
    }
    Ok((Ranking { t, effect }, source))
}

/// The first column as the ids, and the others that may name the features.
fn features(rows: &Frame, annotation: Option<&Path>) -> Result<Frame> {
    let mut features = rows.clone();
    if !rows.has(FEATURE) {
        features = Frame::default();
        features.put_optional_text(FEATURE, &rows.text(rows.names()[0])?);
        for (name, column) in rows.columns() {
            features.put(name, column.clone());
        }
    }
    Ok(match annotation {
        Some(path) => annotate(&features, path)?,
        None => features,
    })
}
