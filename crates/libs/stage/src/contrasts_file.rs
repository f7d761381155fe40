//! The contrasts files of nf-core/differentialabundance, as a table or as YAML.

use std::path::Path;

use bunhill_design::{Coding, Comparison, Formula, Request, find_name};
use bunhill_formats::import;
use bunhill_formats::yaml::Node;
use bunhill_tables::{Error, Result, suggestion, text};

const EXCLUDE: [&str; 2] = ["exclude_samples_col", "exclude_samples_values"];

/// One request for each contrast in the file, in order. Each adds its columns to the formula `base`.
pub(crate) fn read_contrasts(path: &Path, base: &Formula) -> Result<Vec<Request>> {
    let is_yaml =
        path.extension().is_some_and(|end| ["yaml", "yml"].iter().any(|known| end.eq_ignore_ascii_case(known)));
    let entries = if is_yaml { yaml_entries(path)? } else { table_entries(path)? };
    if entries.is_empty() {
        return Err(Error::input(path, "it lists no contrasts"));
    }
    let parse = |(entry, number): (&Node, usize)| {
        request(entry, base).map_err(|problem| Error::input(path, format!("contrast {number}: {problem}")))
    };
    entries.iter().zip(1..).map(parse).collect()
}

fn yaml_entries(path: &Path) -> Result<Vec<Node>> {
    match Node::read(path)?.get("contrasts") {
        Some(Node::List(entries)) => Ok(entries.clone()),
        _ => Err(Error::input(path, "expected a list under 'contrasts:'")),
    }
}

/// Rows in the shape of the YAML entries. Other columns are the user's notes, unless they sound like settings.
fn table_entries(path: &Path) -> Result<Vec<Node>> {
    let cells = import::read_cells(path)?;
    let names = cells.names();
    let column = |name: &str| cells.text(find_name(name, &names).map_or(name, |position| names[position]));
    let comparison = [column("variable")?, column("reference")?, column("target")?];
    let known = [("id", "id"), ("blocking", "blocking_factors"), (EXCLUDE[0], EXCLUDE[0]), (EXCLUDE[1], EXCLUDE[1])];
    let is_mistaken = |name: &&&str| {
        let name = name.to_lowercase();
        ["block", "batch", "covariate", "exclu", "formula", "pair"].iter().any(|word| name.contains(word))
            && known.iter().all(|(column, _)| *column != name)
    };
    if let Some(name) = names.iter().find(is_mistaken) {
        let columns = known.map(|(column, _)| column).join("', '");
        return Err(Error::input(path, format!("column '{name}' would have no effect"))
            .remedy(format!("the optional ones are '{columns}'")));
    }
    let optional: Vec<_> = known.into_iter().filter_map(|(name, key)| Some((key, column(name).ok()?))).collect();
    let entry = |row| {
        let cell = |column: &bunhill_tables::StringArray| Node::Text(column.value(row).to_owned());
        let comparison = ("comparison".to_owned(), Node::List(comparison.iter().map(cell).collect()));
        Node::Map(optional.iter().map(|(key, column)| (key.to_string(), cell(column))).chain([comparison]).collect())
    };
    Ok((0..cells.rows()).map(entry).collect())
}

fn request(entry: &Node, base: &Formula) -> std::result::Result<Request, String> {
    const KEYS: [&str; 8] = [
        "id",
        "description",
        "comparison",
        "blocking_factors",
        "formula",
        "make_contrasts_str",
        EXCLUDE[0],
        EXCLUDE[1],
    ];
    let Node::Map(pairs) = entry else { return Err("expected 'id' and 'comparison' or 'formula'".into()) };
    if let Some((key, _)) = pairs.iter().find(|(key, _)| !KEYS.contains(&key.as_str())) {
        return Err(format!("unknown key '{key}'; {}", suggestion(key, &KEYS)));
    }
    let value = |key| entry.get(key).and_then(Node::text).filter(|value| !text::is_missing(value)).map(String::from);
    let values = |key| -> Vec<String> {
        let items =
            entry.get(key).and_then(Node::texts).unwrap_or_default().into_iter().flat_map(|item| item.split(';'));
        items
            .filter(|item| {
                !item.trim().is_empty() && (key == EXCLUDE[1] && value(EXCLUDE[0]).is_some() || !text::is_missing(item))
            })
            .map(|item| item.trim().to_owned())
            .collect()
    };
    let mut request = Request { formula: base.clone(), ..Request::default() };
    request.exclude = match (value(EXCLUDE[0]), values(EXCLUDE[1])) {
        (Some(column), values) if values.is_empty() => Some((column, vec!["NA".to_owned()])),
        (Some(column), values) => Some((column, values)),
        (None, values) if values.is_empty() => None,
        _ => return Err(format!("give both {} and {}, or neither", EXCLUDE[0], EXCLUDE[1])),
    };
    if let Some(formula) = value("formula") {
        if *base != Formula::default() {
            return Err("it has its own formula, so --formula cannot apply; give one or the other".into());
        }
        request.whole_numbers_are_slopes = true;
        request.formula = Formula::parse(&formula).map_err(|error| error.to_string())?;
    }
    values("blocking_factors").iter().for_each(|column| request.formula.include(column, Coding::Factor));
    match (entry.get("comparison").and_then(Node::texts).as_deref(), value("make_contrasts_str"), value("id")) {
        (Some(&[variable, reference, target]), None, name) if ![variable, reference, target].contains(&"") => {
            let (reference, target) = (Some(reference.to_owned()), Some(target.to_owned()));
            request.comparisons.push(Comparison { name, variable: variable.to_owned(), reference, target });
        }
        (None, Some(expression), Some(id)) if value("formula").is_some() => request.expressions.push((id, expression)),
        _ => {
            return Err(
                "give an id with either a variable, a reference and a target, or a formula and make_contrasts_str"
                    .into(),
            );
        }
    }
    Ok(request)
}
