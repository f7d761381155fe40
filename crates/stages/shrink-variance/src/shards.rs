//! One table of effects, or a complete set of shards read as one.

use std::path::Path;

use bunhill_contracts::Record;
use bunhill_contracts::columns::CONTRAST;
use bunhill_contracts::records::contrast::{Contrasted, Shard};
use bunhill_stage::features::Rows;
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Frame, Group, Kind, Metadata, Table};

const WHOLE: Shard = Shard { number: 1, count: 1 };

/// The effects of one run of `contrast`.
#[derive(Debug)]
pub struct Effects {
    /// The metadata of the whole.
    pub metadata: Metadata,
    /// In the order of their features.
    parts: Vec<Part>,
}

#[derive(Debug)]
struct Part {
    table: Table,
    /// `None` if the table has lost its history.
    record: Option<Contrasted>,
    shard: Shard,
    groups: Vec<Group>,
}

impl Part {
    fn new(table: Table) -> Result<Self> {
        let record = table.metadata.as_ref().map(Metadata::record::<Contrasted>).transpose()?.flatten();
        let shard = record.as_ref().and_then(|record| record.shard).unwrap_or(WHOLE);
        Ok(Self { groups: table.groups(CONTRAST)?, table, record, shard })
    }

    fn is_shard_beside(&self, other: &Self) -> bool {
        let is_same_run =
            self.record.as_ref().zip(other.record.as_ref()).is_some_and(|(own, other)| own.same_run(other));
        is_same_run && self.shard != WHOLE && self.shard.count == other.shard.count
    }
}

impl Effects {
    /// Takes one table, or every shard of one run in any order.
    pub fn new(tables: Vec<Table>) -> Result<Self> {
        let mut parts = tables.into_iter().map(Part::new).collect::<Result<Vec<_>>>()?;
        parts.sort_by_key(|part| part.shard.number);
        let Some(first) = parts.first() else { refuse!("there is no table of effects") };
        check_shards(&parts)?;
        let effects = Self { metadata: whole_metadata(first), parts };
        if effects.contrasts().is_empty() {
            refuse!(at = effects.path(), "the table has no rows");
        }
        Ok(effects)
    }

    pub(crate) fn path(&self) -> &Path {
        self.parts[0].table.path()
    }

    /// The contrasts' names. A shard of a small matrix may have no rows.
    pub(crate) fn contrasts(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for group in self.parts.iter().flat_map(|part| &part.groups) {
            if !names.contains(&group.name.as_str()) {
                names.push(group.name.as_str());
            }
        }
        names
    }

    fn groups(&self, contrast: &str) -> Vec<(&Table, &Group)> {
        let groups = self.parts.iter().flat_map(|part| part.groups.iter().map(|group| (&part.table, group)));
        groups.filter(|(_, group)| group.name == contrast).collect()
    }

    pub(crate) fn rows(&self, contrast: &str) -> Result<Rows<'_>> {
        Rows::new(&self.groups(contrast))
    }

    /// The first row of one of the [`contrasts`](Self::contrasts), in those of `columns` that exist.
    pub(crate) fn first_row(&self, contrast: &str, columns: &[&str]) -> Result<Frame> {
        let (table, group) = self.groups(contrast)[0];
        let (mut names, row) = (table.names(), group.rows[0].start);
        names.retain(|name| columns.contains(name));
        Ok(table.read(&names, row..row + 1)?)
    }
}

/// Together the shards are one run, and the history reproduces that.
fn whole_metadata(first: &Part) -> Metadata {
    let mut metadata = first.table.metadata.clone().unwrap_or(Metadata::new(Kind::Effects));
    let step = metadata.history.iter_mut().rfind(|step| step.stage == <Contrasted>::STAGE);
    if let Some((step, record)) = step.zip(first.record.as_ref().filter(|record| record.shard.is_some())) {
        for flag in ["shard", "model"] {
            step.settings.shift_remove(flag);
            if let Some(place) = step.command.iter().position(|word| word.strip_prefix("--") == Some(flag)) {
                step.command.drain(place..step.command.len().min(place + 2));
            }
        }
        step.fitted = serde_json::json!(Contrasted { shard: None, ..record.clone() });
    }
    metadata
}

fn check_shards(parts: &[Part]) -> Result<()> {
    let (count, given) = (parts[0].shard.count, parts.len());
    let both =
        |one: &Part, other: &Part| format!("{} and {}", one.table.path().display(), other.table.path().display());
    if let Some(files) =
        parts[1..].iter().find(|part| !part.is_shard_beside(&parts[0])).map(|part| both(&parts[0], part))
    {
        refuse!(
            "{files} are not shards of one run",
            "give one table, or shards with the same matrix, design, model and N"
        );
    }
    if let Some([one, other]) = parts.windows(2).find(|pair| pair[0].shard == pair[1].shard) {
        let (files, number) = (both(one, other), one.shard.number);
        refuse!("{files} are both shard {number}/{count}", "give each shard once");
    }
    let is_missing = |&number: &usize| parts.get(number - 1).is_none_or(|part| part.shard.number != number);
    if let Some(number) = (1..=count).find(is_missing) {
        refuse!(
            "shard {number}/{count} is missing, and only {given} are given",
            "the prior and the q-values need them all"
        );
    }
    Ok(())
}
