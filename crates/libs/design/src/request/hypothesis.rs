//! What a joint test sets to zero: `[NAME=]ITEM, ITEM, ...`, where an item is terms, or a contrast.

use std::collections::BTreeSet;

use crate::design::Held;
use crate::formula::Term;
use crate::{Contrast, Design, Formula, Result, Variable, expression, invalid};

/// The null hypothesis of a joint test.
#[derive(Clone, Debug)]
pub(crate) struct Hypothesis {
    pub(crate) name: String,
    pub(crate) description: String,
    /// Each is dropped with every interaction that contains it.
    pub(crate) terms: Vec<Term>,
    /// Each is zero.
    pub(crate) contrasts: Vec<Contrast>,
}

impl Hypothesis {
    /// An item may name one of the `known` contrasts.
    pub(super) fn parse(source: &str, design: &Design, known: &[Contrast]) -> Result<Self> {
        let formula = &design.formula;
        // A column's own name may hold a comma or an equals sign.
        let (name, items) = match split_outside_brackets(source, '=')[..] {
            _ if formula.uses(source) => (source, vec![source]),
            [name, items] => (name, split_outside_brackets(items, ',')),
            _ => (source, split_outside_brackets(source, ',')),
        };
        let (mut terms, mut contrasts) = (Vec::new(), Vec::new());
        for item in items {
            if let Some(found) = find_terms(item, formula) {
                terms.extend(found);
            } else if let Some(contrast) = known.iter().find(|contrast| contrast.name == item) {
                contrasts.push(contrast.clone());
            } else if let Ok(contrast) = expression::contrast(item, item, design, &Held::default()) {
                contrasts.push(contrast);
            } else {
                invalid!(
                    "--test: '{item}' is not a term of '{formula}', nor a contrast of its levels",
                    "name a term, or add it to the formula, or list contrasts as in 'any=b - a, c - a'"
                );
            }
        }
        let dropped = formula.terms.iter().filter(|term| terms.iter().any(|tested| tested.is_subset(term)));
        let dropped = dropped.map(|term| formula.label(term));
        let parts: Vec<String> = dropped.chain(contrasts.iter().map(|contrast| contrast.description.clone())).collect();
        let description = match &parts[..] {
            [one] => format!("a test of {one}"),
            _ => format!("a joint test of {}", parts.join("; ")),
        };
        Ok(Self { name: name.to_owned(), description, terms, contrasts })
    }
}

/// The formula's terms that `item` names, if it names nothing else. A column stands for any function of itself.
fn find_terms(item: &str, formula: &Formula) -> Option<Vec<Term>> {
    let quoted = || Formula::parse(&format!("`{item}`")).ok();
    let wanted = if formula.uses(item) { quoted() } else { Formula::parse(item).ok() }?;
    let alike = |term: &Term, key: fn(&Variable) -> String| -> Vec<Term> {
        let keys = |formula: &Formula, term: &Term| -> BTreeSet<String> {
            term.iter().map(|&variable| key(&formula.variables[variable]).to_lowercase()).collect()
        };
        formula.terms.iter().filter(|own| keys(formula, own) == keys(&wanted, term)).cloned().collect()
    };
    let find = |term: &Term| {
        let found = [alike(term, Variable::label), alike(term, |variable| variable.column.clone())];
        found.into_iter().find(|terms| !terms.is_empty())
    };
    let found: Vec<Vec<Term>> = wanted.terms.iter().map(find).collect::<Option<_>>()?;
    // In `b - a` the minus would remove a term, which no one means here.
    (!found.is_empty() && split_outside_brackets(item, '-').len() == 1 || formula.uses(item)).then(|| found.concat())
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quoted) = (0, false);
    let is_separator = |letter: char| {
        quoted ^= letter == '`';
        depth += i32::from(!quoted && letter == '(') - i32::from(!quoted && letter == ')');
        letter == separator && depth == 0 && !quoted
    };
    text.split(is_separator).map(str::trim).collect()
}
