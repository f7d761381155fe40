//! `contrast`: the design, and what the features share.

mod charts;

use std::collections::BTreeSet;

use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_contracts::records::contrast::{Centred, Contrasted, Model};
use bunhill_fitting::Shared;
use bunhill_stage::Result;

use crate::charts::abundance;
use crate::comparison::{Comparison, MOST_DRAWN};
use crate::inputs::Inputs;
use crate::references::{LAW, RITCHIE, SMYTH_MICHAUD, WANG};
use crate::samples::Samples;
use crate::section::{Grid, Section};
use crate::words::{count, counted, level_names, listed, number, percent};

const LUND: &str = "Lund SP, Nettleton D, McCarthy DJ, Smyth GK (2012). Detecting differential expression in \
    RNA-sequence data using quasi-likelihood with shrunken dispersion estimates. Statistical Applications in Genetics \
    and Molecular Biology 11(5).";

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let record = inputs.record::<Contrasted<Shared>>()?;
    let has_design = record.is_some() || inputs.record::<Unconfounding>()?.is_some();
    if let Some(sheet) = inputs.sheet.as_ref().filter(|_| has_design) {
        layout(&Samples::of_sheet(inputs, sheet), section);
    }
    let Some(Contrasted { models, spots, .. }) = record else { return Ok(()) };
    let columns = if models.len() > 1 { 4 } else { 3 };
    let mut table = Grid::new(["Formula", "Samples", "Coefficients", "Comparisons"].into_iter().take(columns));
    for Model { formula, samples, coefficients, contrasts, .. } in &models {
        let cells = [formula.clone(), count(samples.len()), count(coefficients.len()), listed(contrasts)];
        table.row(cells.into_iter().take(columns));
    }
    section.table("Model", "Every feature is fitted to the samples in which it was measured.", table);
    let mut formulas: Vec<&str> = models.iter().map(|model| model.formula.as_str()).collect();
    formulas.dedup();
    section.method(format!("A linear model ({}) was fitted to each feature.", formulas.join("; ")), &[]);
    models.iter().for_each(|model| methods(model, section));
    centres(&models.iter().flat_map(|model| &model.centred).collect::<Vec<_>>(), section);

    let comparisons = Comparison::all(inputs);
    for model in models.iter().take(MOST_DRAWN) {
        let name = model.contrasts.first().map_or("", String::as_str);
        let comparison = comparisons.iter().find(|comparison| comparison.name == name);
        let weighting = &model.shared.weighting;
        let draw = |section: &mut Section| {
            weighting.voom.iter().try_for_each(|voom| charts::voom_trend(voom, comparison, section))?;
            weighting.glm.iter().try_for_each(|glm| charts::dispersions(glm, comparison, section))?;
            weighting.samples.iter().for_each(|weights| charts::sample_weights(&model.samples, weights, section));
            Ok(())
        };
        if models.len() > 1 { section.choice(name, draw) } else { section.attempt("weights", draw) }
    }
    if let Some(pooled) = spots {
        section.method(
            "Replicate spots were averaged within each chip, the unit of replication (Walls, Barber, Gilthorpe and \
             Kent, talk, 2006).",
            &[],
        );
        let pooled = [pooled.between_chip_variance, pooled.within_chip_variance];
        comparisons
            .first()
            .map(|comparison| charts::spots(comparison, abundance(inputs), pooled, section))
            .transpose()?;
    }
    Ok(())
}

fn centres(centred: &[&Centred], section: &mut Section) {
    if centred.is_empty() {
        return;
    }
    let mut table = Grid::new(["Comparison", "Shift (log₂)", "Features that look unresponsive"]);
    for Centred { contrast, shift, unresponsive } in centred {
        table.row([contrast.clone(), number(*shift), percent(*unresponsive)]);
    }
    let caption = "Here the features that do not respond sat off zero, as they do after a one-way response or uneven \
        loading. The shift was subtracted from every estimate. For a test of a whole term, it is the largest \
        difference between samples that was subtracted.";
    section.table("Centring", caption, table);
    section.method("Where the peak of unresponsive features was plainly off zero, effects were centred on it.", &[]);
}

fn layout(samples: &Samples, section: &mut Section) {
    let Some(group) = &samples.group else { return };
    let Some(batch) = &samples.batch else {
        let mut table = Grid::new([group.name.as_str(), "Samples"]);
        group
            .levels
            .iter()
            .zip(group.members())
            .for_each(|(level, members)| table.row([level.clone(), count(members.len())]));
        return section.table("Groups", "The samples of the sheet, which names no batches.", table);
    };
    let (across, down) = if group.levels.len() <= batch.levels.len() { (group, batch) } else { (batch, group) };
    let mut table = Grid::new([down.name.clone()].into_iter().chain(level_names(across)));
    for (level, members) in down.levels.iter().zip(down.members()) {
        let cell = |code| match members.iter().filter(|&&sample| across.codes[sample] == code).count() {
            0 => "–".to_owned(),
            samples => count(samples),
        };
        table.row([level.clone()].into_iter().chain((0..across.levels.len()).map(cell)));
    }
    let caption = "Samples in each group and batch. Only a batch that holds both sides of a comparison shows it free of batch effects.";
    section.table(format!("Samples by {} and {}", group.name, batch.name), caption, table);
}

fn methods(Model { pair_by, bridged, shared, .. }: &Model<Shared>, section: &mut Section) {
    if let Some(column) = pair_by {
        section.method(format!("Samples were compared within each {column}."), &[]);
    }
    if shared.weighting.glm.is_some() {
        let text = "Counts were modelled as negative binomial, with a log link and a dispersion that follows the \
            abundance, and were tested by quasi-likelihood (Lund et al. 2012).";
        section.method(text, &[LUND]);
    }
    if shared.detection.iter().any(Option::is_some) {
        let text = "A feature that one group lacked was tested by the chance of that absence at its abundance, under \
            a beta-binomial model of detection.";
        section.method(text, &[]);
    }
    if shared.weighting.voom.is_some() {
        section.method("Values were weighted by the trend of variance against count (voom; Law et al. 2014).", &[LAW]);
    }
    if let Some(plexes) = bridged {
        let text = format!("Reference channels joined the levels of {plexes}, with a mean and a weight of their own.");
        section.method(text, &[]);
    }
    // Reference channels alone give two weights: theirs, and that of every other sample.
    let weights: BTreeSet<u64> = shared.weighting.samples.iter().flatten().map(|weight| weight.to_bits()).collect();
    if weights.len() > if bridged.is_some() { 2 } else { 0 } {
        section.method("Each sample was weighted by its estimated precision (Ritchie et al. 2006).", &[RITCHIE]);
    }
    if shared.weighting.correlation != 0.0 {
        let correlation = number(shared.weighting.correlation);
        let text =
            format!("Samples of one block shared a correlation, estimated as {correlation} (Smyth et al. 2005).");
        section.method(text, &[SMYTH_MICHAUD]);
    }
    if let Some(latent) = &shared.latent {
        let factors = counted(latent.scores.len(), "hidden factor");
        section.method(
            format!("The model allowed for {factors}, found from the residuals (after Wang et al. 2017)."),
            &[WANG],
        );
    }
}
