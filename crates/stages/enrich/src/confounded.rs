//! Sets of a comparison that cannot be told from a batch, which are listed and not tested.
//!
//! `batch-unconfound` can defend a feature whose effect is larger than batches make. No such bound holds for a set,
//! whose members a batch moves together.

use bunhill_design::Sheet;
use bunhill_fitting::Options;
use bunhill_stage::Result;

use crate::features::Ranking;
use crate::matching::{Genes, Matched};
use crate::methods::Test;
use crate::options::SetOptions;
use crate::results::{Enrichment, Tested};

/// The names of the contrasts as they are without the batch, or else of the one that is known to be confounded.
pub(crate) fn contrast_names(design: &Options, sheet: &Sheet, confounded: String) -> Vec<String> {
    let analyses = design.requests.iter().filter_map(|request| request.resolve(sheet).ok());
    let mut names: Vec<String> = analyses.flat_map(|analysis| analysis.contrasts).map(|own| own.name).collect();
    if !names.contains(&confounded) {
        names.push(confounded);
    }
    names
}

pub(crate) fn leave_untested(
    enrichment: &mut Enrichment,
    matched: &[Matched],
    features: usize,
    contrasts: &[String],
    why: String,
    options: &SetOptions,
) -> Result<()> {
    tracing::warn!("no set is called, since {why}. A batch moves whole pathways, just as a treatment does");
    enrichment.record.confounded = Some(why);
    let ranking = Ranking { t: vec![f64::NAN; features], effect: vec![f64::NAN; features] };
    let genes: Vec<Genes> = matched.iter().map(|own| own.genes(&vec![Some(()); features], options)).collect();
    for contrast in contrasts {
        let tested = matched.iter().zip(&genes).map(|(matched, genes)| Tested {
            collection: matched.collection,
            genes,
            tests: vec![Test::UNTESTED; genes.sets.len()],
        });
        enrichment.add(contrast, &ranking, &tested.collect::<Vec<_>>())?;
    }
    Ok(())
}
