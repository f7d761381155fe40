//! Why a question cannot be answered, in the user's terms.

use std::collections::BTreeSet;

use bunhill_contracts::refusal;

use super::Analysis;
use crate::formula::Term;
use crate::{Error, Factor, Role, list};

/// A question that the data cannot separate from the rest of the design.
pub(crate) struct Confounding {
    pub(crate) question: String,
    pub(crate) reason: String,
    factor: Option<String>,
    /// The way on, if the factor holds subjects.
    remedy: Option<String>,
}

impl Confounding {
    /// Subjects are a sample from their group, so unlike batches they have a model: a random effect.
    pub(crate) fn error(self) -> Error {
        let Self { question, reason, factor, remedy } = self;
        match remedy {
            Some(remedy) => Error::Invalid(refusal!("'{question}' cannot be estimated: {reason}", remedy)),
            None => Error::Confounded { contrast: question, reason, factor },
        }
    }
}

impl Analysis {
    /// A factor that has a part in these columns and is not one of the variables asked about.
    pub(super) fn other_factor(&self, columns: &[usize], asked: &Term) -> Option<&str> {
        let involved = self.design.variables_in(columns);
        let mut others = self.design.factors().filter(|(own, _)| !asked.contains(own) && involved.contains(own));
        others.next().map(|(_, factor)| factor.name.as_str())
    }

    pub(super) fn confounded(&self, question: &str, aliased: &[usize], factor: Option<&str>) -> Confounding {
        let names: Vec<&String> = aliased.iter().map(|&index| &self.design.names[index]).collect();
        let mut reason = match factor {
            Some(factor) => format!("it is confounded with '{factor}'"),
            None => "it is confounded with the rest of the formula".to_owned(),
        };
        let involved = self.design.variables_in(aliased);
        let mut others = self.design.factors().filter(|(_, own)| Some(own.name.as_str()) != factor);
        let groups = others.find(|(variable, _)| involved.contains(variable)).map(|(_, groups)| groups);
        match (factor.and_then(|factor| self.sheet.factor(factor).ok()), groups) {
            (Some(batch), Some(groups)) => reason += &format!(" ({})", layout(groups, &batch)),
            _ if names.len() == 1 => reason += &format!(" (no sample tells of the coefficient {})", list(&names)),
            _ if names.len() > 1 => reason += &format!(" (the coefficients {} are aliased)", list(&names)),
            _ => {}
        }
        let subjects = factor.filter(|factor| Role::of_name(factor) == Some(Role::Subject));
        let remedy = subjects.map(|column| {
            format!(
                "subjects that are nested in the groups are a random effect, not a term, pair or batch: {}",
                self.add_subjects(column)
            )
        });
        Confounding { question: question.to_owned(), reason, factor: factor.map(String::from), remedy }
    }
}

/// Which batches each of the first few groups is in.
fn layout(groups: &Factor, batch: &Factor) -> String {
    const SHOWN: usize = 6;
    let describe = |(members, level): (&Vec<usize>, &String)| {
        let codes: BTreeSet<usize> = members.iter().map(|&sample| batch.codes[sample]).collect();
        let levels: Vec<&String> = codes.into_iter().map(|code| &batch.levels[code]).collect();
        format!("'{level}' is only in {} {}", batch.name, list(&levels))
    };
    groups.members().iter().zip(&groups.levels).take(SHOWN).map(describe).collect::<Vec<_>>().join("; ")
}
