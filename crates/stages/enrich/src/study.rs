//! From a matrix and its sheet to the tests of sets.

use bunhill_contracts::records::enrich::Method;
use bunhill_contracts::{Normalization, NormalizationMethod};
use bunhill_design::{Coding, Sheet};
use bunhill_fitting::{Centre, CountModel, Options, Study, check_design};
use bunhill_formats::sets::Collection;
use bunhill_stage::{Context, Error, Result, Warnings, join_by_id, refuse, scale};
use bunhill_tables::{Matrix, Scale};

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
                let study = Study::new(&matrix_for(options.method, matrix)?, sheet, &design, context)?;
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

/// limma takes logarithms as they are, so for its tests no counts are recovered from another program's log CPM.
fn matrix_for(method: Method, matrix: &Matrix) -> Result<Matrix> {
    let mut matrix = matrix.with_rows(0..matrix.rows());
    let is_foreign = method != Method::Score && matrix.metadata.normalization.is_none();
    if is_foreign && scale::examine(&matrix, |_| true)?.scale == Scale::Log2 {
        let as_given = Normalization { method: NormalizationMethod::Log2, input_scale: Scale::Log2, anchored: false };
        (matrix.metadata.scale, matrix.metadata.normalization) = (Some(Scale::Log2), Some(as_given));
    }
    Ok(matrix)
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

#[cfg(test)]
mod tests {
    use bunhill_stage::DesignFlags;
    use bunhill_stats::random::{normal, stream};
    use bunhill_tables::{Block, BlockStore, Frame, Kind, Metadata};

    use super::*;

    #[test]
    fn a_set_that_holds_every_large_response_is_called() {
        let (rows, columns, mut random) = (5000, 8, stream(1, 0));
        let ids: Vec<String> = (0..rows).map(|row| format!("g{row}")).collect();
        let samples: Vec<String> = (0..columns).map(|sample| format!("s{sample}")).collect();
        let effect = |index: usize| if index % rows < 12 && index / rows >= 4 { 6.0 } else { 0.0 };
        let values = (0..rows * columns).map(|index| 8.0 + effect(index) + 0.2 * normal(&mut random)).collect();
        let mut store = BlockStore::default();
        store.push(Block { start: 0, rows, columns, values }).unwrap();
        let metadata = Metadata { scale: Some(Scale::Log2), ..Metadata::new(Kind::Matrix) };
        let features = Frame::default().put_text("feature", &ids).clone();
        let matrix = Matrix::from_blocks("logs".as_ref(), metadata, features, samples.clone(), store).unwrap();
        let groups = ["a", "a", "a", "a", "b", "b", "b", "b"];
        let sheet =
            Sheet::new("sheet", Frame::default().put_text("sample", samples).put_text("group", groups)).unwrap();
        let flags = DesignFlags { variable: Some("group".into()), reference: Some("a".into()), ..Default::default() };
        let design = Options { requests: flags.requests(&[]).unwrap(), ..Options::default() };
        // Each set is named for its first member.
        let sets = ids.chunks(12).map(|members| (members[0].as_str(), members.iter().map(String::as_str).collect()));
        let collections = [Collection::of("runs", sets)];

        let context = Context::new("enrich", 1);
        let found = enrich(&matrix, &sheet, &design, &collections, &SetOptions::default(), &context).unwrap();
        assert_eq!((found.record.contrasts[0].called, found.record.contrasts[0].top[0].set.as_str()), (1, "g0"));
    }
}
