//! The analyses that a config asks for: the route to the calls, and those beside it.

use bunhill_stage::Result;
use bunhill_stage::declaration::{Data, Position};

use super::planner::{Branch, Planner};
use super::route::Route;
use crate::config::Config;
use crate::process::Entry;
use crate::stages;

pub(super) struct Analyses {
    /// What the config's input must be.
    pub(super) input: Data,
    has_route: bool,
    beside: Vec<&'static Entry>,
}

/// The kind of input that a stage's analysis starts from.
fn input_of(stage: &Entry) -> Data {
    match stage.declared.map(|declared| declared.declaration) {
        Some(declaration) if declaration.position == Position::Beside && !declaration.consumes.is_matrix() => {
            declaration.consumes
        }
        _ => Data::Matrix,
    }
}

impl Analyses {
    pub(super) fn of(config: &Config, shards: usize) -> Result<Self> {
        let named = |position| stages::at(position).filter(|stage| config.has(stage.name));
        let beside: Vec<&Entry> = named(Position::Beside).collect();
        let has_route = beside.is_empty() || named(Position::Route).next().is_some();
        let Some(&first) = beside.first() else { return Ok(Self { input: Data::Matrix, has_route, beside }) };
        let input = input_of(first);
        let mut all = named(Position::Before).chain(named(Position::Route)).chain(beside.iter().copied());
        if let Some(other) = all.find(|stage| input_of(stage) != input) {
            let problem =
                format!("'{}' has no effect beside '{}', which reads another kind of input", other.name, first.name);
            return Err(config.error(problem).remedy("give each analysis a config of its own"));
        }
        let idle = [
            ("route", !has_route && config.value("route").is_some()),
            ("shards", !has_route && shards > 1),
            ("by", input != Data::Matrix && config.value("by").is_some()),
        ];
        if let Some((key, _)) = idle.iter().find(|(_, is_idle)| *is_idle) {
            return Err(config.error(format!("'{key}' has no effect beside '{}'", first.name)).remedy("remove it"));
        }
        Ok(Self { input, has_route, beside })
    }

    /// The route that a branch's design allows, if the config asks for calls.
    pub(super) fn route(&self, planner: &Planner, branch: &Branch) -> Result<Option<Route>> {
        self.has_route.then(|| Route::choose(planner, branch)).transpose()
    }

    /// Adds a branch's remaining preparations, and then every analysis.
    pub(super) fn add(&self, planner: &mut Planner, branch: &mut Branch, route: Option<&Route>) -> Result<()> {
        if self.input == Data::Matrix {
            planner.prepare_log_matrix(branch)?;
        }
        for stage in route.map(Route::last_stage).transpose()?.into_iter().chain(self.beside.iter().copied()) {
            planner.add_analysis(stage, branch, &|draft| {
                route.into_iter().fold(draft, |draft, route| route.adapt(draft))
            })?;
        }
        Ok(())
    }

    /// The plan's `route` and `reason`.
    pub(super) fn describe(&self, route: Option<&Route>) -> (&'static str, String) {
        let first = self.beside.first().map_or("", |stage| stage.name);
        route.map_or((first, format!("the config has a {first} section")), |route| (route.name(), route.reason.clone()))
    }
}
