//! The flags that describe a design, and the sheet that they refer to.

mod left_out;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bunhill_design::{Bridging, Coding, Comparison, Formula, Join, Request, Sheet, list};
use bunhill_formats::import;

use crate::contrasts_file::read_contrasts;
use crate::{Result, refuse};

/// What to compare, and what to allow for.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Design")]
pub struct DesignFlags {
    /// The sheet's column to compare; a numeric one without levels tests its slope
    #[arg(long, value_name = "COL")]
    pub variable: Option<String>,
    /// The baseline level
    #[arg(long, value_name = "LEVEL", requires = "variable", allow_hyphen_values = true)]
    pub reference: Option<String>,
    /// The level in which a positive effect is higher [default: each of the others]
    #[arg(long, value_name = "LEVEL", requires = "variable", allow_hyphen_values = true)]
    pub target: Option<String>,
    /// The model, as in R: '~ group + sex + numeric(age)'
    #[arg(long)]
    pub formula: Option<String>,
    /// A named contrast of levels or coefficients: 'late=(b + c)/2 - a'; may be repeated
    #[arg(long, value_name = "NAME=EXPR")]
    pub contrast: Vec<String>,
    /// A contrasts file of nf-core/differentialabundance, as a table or YAML
    #[arg(long, value_name = "FILE")]
    pub contrasts: Option<PathBuf>,
    /// Compare at one level of another column, or at each; may be repeated
    #[arg(long, value_name = "COL[=LEVEL]")]
    pub at: Vec<String>,
    /// The sheet's label for the reference channel of each plex [default: pool, bridge or the like, if every plex has one]
    #[arg(long, value_name = "LABEL|none")]
    pub bridge: Option<String>,
    /// A column of batches or subjects that the model leaves out on purpose; may be repeated
    #[arg(long, value_name = "COL")]
    pub ignore: Vec<String>,
}

impl DesignFlags {
    /// The long names of these flags.
    pub const NAMES: [&str; 9] =
        ["variable", "reference", "target", "formula", "contrast", "contrasts", "at", "bridge", "ignore"];

    /// Whether they ask for any comparison.
    pub fn compares(&self) -> bool {
        self.variable.is_some() || !self.contrast.is_empty() || self.contrasts.is_some()
    }

    /// One request for each model, with these terms tested in the one that the flags describe.
    /// Neighbouring contrasts of a file share a request if they share a model.
    pub fn requests(&self, tests: &[String]) -> Result<Vec<Request>> {
        let formula = self.formula.as_deref().map(Formula::parse).transpose()?.unwrap_or_default();
        let mut own = Request { formula: formula.clone(), tests: tests.to_vec(), ..Request::default() };
        for term in tests.iter().filter(|_| self.formula.is_none()) {
            match Formula::parse(term).map(|formula| formula.variables).as_deref() {
                Ok([variable]) => own.formula.add(variable.clone()),
                _ if self.variable.is_some() && term.contains([',', '=']) => {}
                Ok(_) => refuse!("--test '{term}' needs a model", "give one with --formula"),
                Err(_) => own.formula.include(term, Coding::Inferred),
            }
        }
        own.comparisons.extend(self.variable.clone().map(|variable| Comparison {
            name: None,
            variable,
            reference: self.reference.clone(),
            target: self.target.clone(),
        }));
        for contrast in &self.contrast {
            if self.formula.is_none() && self.variable.is_none() {
                refuse!("--contrast '{contrast}' needs a model", "give one, such as --formula '~ group'");
            }
            let (name, expression) = contrast.split_once('=').unwrap_or((contrast, contrast));
            own.expressions.push((name.trim().to_owned(), expression.trim().to_owned()));
        }
        let asks = !(own.comparisons.is_empty() && own.expressions.is_empty() && tests.is_empty());
        let mut requests = Vec::from_iter(asks.then_some(own));
        for request in
            self.contrasts.as_deref().map(|path| read_contrasts(path, &formula)).transpose()?.into_iter().flatten()
        {
            match requests.last_mut().filter(|last| same_model(last, &request)) {
                Some(last) => {
                    last.comparisons.extend(request.comparisons);
                    last.expressions.extend(request.expressions);
                }
                None => requests.push(request),
            }
        }
        if requests.is_empty() {
            refuse!(
                "say what to compare: --variable COL --reference LEVEL --target LEVEL, or --contrast, or --contrasts"
            );
        }
        if !self.at.is_empty()
            && requests.iter().all(|request| request.comparisons.len() + request.expressions.len() == 0)
        {
            refuse!("--at has no effect on --test", "give it with --variable or --contrast");
        }
        requests.iter_mut().for_each(|request| self.complete(request));
        Ok(requests)
    }

    /// Adds what holds for every model.
    fn complete(&self, request: &mut Request) {
        let held = |at: &String| match at.split_once('=') {
            Some((column, level)) => (column.trim().to_owned(), Some(level.trim().to_owned())),
            None => (at.clone(), None),
        };
        request.at = self.at.iter().map(held).collect();
        request.may_cross = self.formula.is_none() && !request.whole_numbers_are_slopes;
        request.ignored = self.ignore.clone();
        request.bridging = match self.bridge.as_deref() {
            None | Some("auto") => Bridging::Auto,
            Some("none") => Bridging::None,
            Some(label) => Bridging::Label(label.to_owned()),
        };
    }

    /// Refuses results that would share a name, or have none.
    pub fn check_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let mut seen = HashSet::from([""]);
        match names.into_iter().find(|name| !seen.insert(name)) {
            Some("") => refuse!("a contrast has no name", "write it as NAME=EXPRESSION"),
            Some(name) => refuse!("two contrasts are named '{name}'", "give each its own name"),
            None => Ok(()),
        }
    }
}

fn same_model(one: &Request, other: &Request) -> bool {
    let variable =
        |request: &Request| request.comparisons.last().map(|last| (last.variable.clone(), last.reference.is_some()));
    let model =
        |request: &Request| (request.formula.clone(), request.exclude.clone(), request.whole_numbers_are_slopes);
    one.tests.is_empty() && model(one) == model(other) && variable(one) == variable(other)
}

/// Reads a sample sheet.
pub fn read_sheet(path: &Path) -> Result<Sheet> {
    Ok(Sheet::new(&path.to_string_lossy(), &import::read_sheet(path)?)?)
}

/// Joins a sheet to the data's samples, logging those that were respelled.
pub fn join_by_id(sheet: &Sheet, samples: &[String]) -> Result<Join> {
    let join = sheet.join(samples)?;
    if let Some(column) = &join.id_column {
        tracing::info!("the data name their samples as the sheet's column '{column}' does, so that joins them");
    }
    if let Some((in_sheet, in_data)) = join.respelled.first() {
        let count = join.respelled.len();
        tracing::info!("{count} sample ids match only when respelled, such as '{in_sheet}' and '{in_data}'");
    }
    Ok(join)
}

/// Reads a sample sheet and joins it to the data's samples, logging those left out or respelled.
pub fn join_sheet(path: &Path, samples: &[String]) -> Result<Join> {
    join_and_warn(&read_sheet(path)?, samples)
}

/// As [`join_sheet`], for a sheet that has been read.
pub fn join_and_warn(sheet: &Sheet, samples: &[String]) -> Result<Join> {
    let join = join_by_id(sheet, samples)?;
    if !join.left_out.is_empty() {
        tracing::warn!("left out {} samples that the sheet lacks: {}", join.left_out.len(), list(&join.left_out));
    }
    Ok(join)
}
