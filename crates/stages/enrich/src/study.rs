//! From a matrix and its sheet to the tests of sets.

use bunhill_contracts::records::enrich::Method;
use bunhill_design::{Coding, Sheet};
use bunhill_fitting::{Centre, CountModel, Options, Study, check_design};
use bunhill_formats::sets::Collection;
use bunhill_stage::{Context, Error, Result, Warnings, join_by_id, refuse};
use bunhill_tables::Matrix;

use crate::confounded::{contrast_names, leave_untested};
use crate::matching::Matched;
use crate::model::test_model;
use crate::options::SetOptions;
use crate::results::Enrichment;

/// Tests every set of the collections, for each contrast of the models that `design` describes.
pub fn enrich(
    matrix: &Matrix,
    sheet: &Sheet,
    design: &Options,
    collections: &[Collection],
    options: &SetOptions,
    context: &Context,
) -> Result<Enrichment> {
    let (enrichment, warnings) = Warnings::of(|| {
        let matched = match_all(matrix, collections, options)?;
        let mut enrichment = Enrichment::new(&matched, options);
        match check_design(design, sheet) {
            Err(Error::Design(bunhill_design::Error::Confounded { contrast, reason, factor: Some(_) }))
                if options.allow_confounded =>
            {
                join_by_id(sheet, matrix.samples())?;
                let why = format!("'{contrast}' cannot be estimated: {reason}");
                let contrasts = contrast_names(design, sheet, contrast);
                leave_untested(&mut enrichment, &matched, matrix.rows(), &contrasts, why, options)?;
            }
            _ => {
                let design = design_for(options.method, design, matrix, sheet)?;
                let study = Study::new(matrix, sheet, &design, context)?;
                for experiment in &study.experiments {
                    let fitted = study.fit(experiment)?;
                    // A model of some of the samples may have filtered out more features.
                    let is_whole = fitted.matrix.rows() == matrix.rows();
                    let own = (!is_whole).then(|| match_all(&fitted.matrix, collections, options)).transpose()?;
                    test_model(&fitted, own.as_ref().unwrap_or(&matched), options, &mut enrichment)?;
                }
            }
        }
        Ok(enrichment)
    });
    enrichment.map(|enrichment| Enrichment { warnings, ..enrichment })
}

fn match_all<'a>(matrix: &Matrix, collections: &'a [Collection], options: &SetOptions) -> Result<Vec<Matched<'a>>> {
    collections.iter().map(|collection| Matched::new(matrix.features(), collection, options)).collect()
}

/// limma's tests are fitted as limma fits them: with voom for counts, pairs as a factor, and no centring.
fn design_for(method: Method, design: &Options, matrix: &Matrix, sheet: &Sheet) -> Result<Options> {
    let mut design = design.clone();
    if method == Method::Score {
        return Ok(design);
    }
    if design.latent.is_some() || design.counts == CountModel::Glm {
        refuse!(
            "--method {method} reproduces limma, which has neither --latent nor --counts glm",
            "use --method score"
        );
    }
    design.centre = Centre::None;
    if matrix.metadata.libraries.is_some() {
        design.counts = CountModel::Voom;
    }
    if let Some(column) = design.pair_by.take() {
        let column = sheet.name(&column)?;
        design.requests.iter_mut().for_each(|request| request.formula.include(column, Coding::Factor));
    }
    Ok(design)
}
