//! The model of the distances, in words.

use bunhill_contracts::records::evo_distance::{Model, Substitution};

use crate::section::Section;
use crate::words::{number, percent};

const AGARWAL: &str = "Agarwal P, States DJ (1996). A Bayesian evolutionary distance for parametrically aligned \
    sequences. Journal of Computational Biology 3, 1–17.";
const TAMURA: &str = "Tamura K, Nei M (1993). Estimation of the number of nucleotide substitutions in the control \
    region of mitochondrial DNA in humans and chimpanzees. Molecular Biology and Evolution 10, 512–526.";

pub(super) fn describe(model: Option<&Model>, section: &mut Section) {
    section.method(
        "The posterior of each pair's distance was computed as by Agarwal and States (1996), skipping columns where \
         either sequence had a gap or an ambiguity code.",
        &[AGARWAL],
    );
    let Some(model) = model else { return };
    let (substitution, references): (String, &[&str]) = match &model.substitution {
        Substitution::Protein { matrix } => (format!("the {matrix} model"), &[]),
        Substitution::Kimura { kappa } => {
            (format!("equal base frequencies and a transition/transversion rate ratio of {}", number(*kappa)), &[])
        }
        Substitution::TamuraNei { kappa_purines, kappa_pyrimidines, .. } => {
            let [purines, pyrimidines] = [*kappa_purines, *kappa_pyrimidines].map(number);
            let text = format!(
                "the model of Tamura and Nei (1993), with the alignment's base frequencies and estimated \
                 transition/transversion rate ratios of {purines} for purines and {pyrimidines} for pyrimidines"
            );
            (text, &[TAMURA])
        }
    };
    let rates = match (model.gamma_shape.map(number), model.gamma_estimated) {
        (Some(shape), true) => format!("Rates among sites followed a gamma distribution, of estimated shape {shape}."),
        (Some(shape), false) => format!("Rates among sites followed a gamma distribution of shape {shape}."),
        (None, true) => "Rates did not measurably vary among sites, and were taken as equal.".to_owned(),
        (None, false) => "All sites were taken to evolve at one rate.".to_owned(),
    };
    section.introduce(rates.clone());
    let prior =
        model.prior_mean.map_or("uniform".to_owned(), |mean| format!("exponential, of mean {} PAM,", number(mean)));
    let (limit, level) = (number(model.max_pam), percent(model.level));
    section.method(
        format!(
            "Substitutions followed {substitution}. {rates} The prior was {prior} up to {limit} PAM, and intervals \
             hold {level} of the posterior."
        ),
        references,
    );
}
