//! One table of effects, or a complete set of shards read as one.

use std::path::PathBuf;

use bunhill_stage::shards::Shard;
use bunhill_stage::{Context, Result, refuse};
use bunhill_tables::{Frame, Group, Kind, Metadata, Table};
use serde::Deserialize;
use serde_json::Value;

pub(crate) struct Effects {
    /// The history of the whole.
    pub(crate) metadata: Metadata,
    /// In the order of their features.
    parts: Vec<(Table, Vec<Group>)>,
}

fn fitted<'a>(table: &'a Table, key: &str) -> &'a Value {
    table
        .metadata
        .as_ref()
        .and_then(|metadata| metadata.step("contrast"))
        .map_or(&Value::Null, |step| &step.fitted[key])
}

fn shard(table: &Table) -> Shard {
    Shard::deserialize(fitted(table, "shard")).unwrap_or(Shard { number: 1, count: 1 })
}

impl Effects {
    pub(crate) fn open(paths: &[PathBuf], context: &Context) -> Result<Self> {
        let mut tables =
            paths.iter().map(|path| bunhill_formats::open_table(path)).collect::<bunhill_tables::Result<Vec<_>>>()?;
        tables.iter().try_for_each(|table| check_kind(table, context))?;
        tables.sort_by_key(|table| shard(table).number);
        check_shards(&tables)?;
        let mut metadata = tables[0].metadata.clone().unwrap_or(Metadata::new(Kind::Effects));
        if let Some(step) = metadata.history.last_mut().filter(|step| step.settings.contains_key("shard")) {
            // Together the shards are one run, and the history reproduces that.
            for flag in ["shard", "model"] {
                step.settings.shift_remove(flag);
                if let Some(place) = step.command.iter().position(|word| word.strip_prefix("--") == Some(flag)) {
                    step.command.drain(place..step.command.len().min(place + 2));
                }
            }
            step.fitted.as_object_mut().map(|fitted| fitted.insert("shard".into(), Value::Null));
        }
        let parts = tables.into_iter().map(|table| table.groups("contrast").map(|groups| (table, groups)));
        let effects = Self { metadata, parts: parts.collect::<bunhill_tables::Result<_>>()? };
        if effects.contrasts().is_empty() {
            refuse!(at = paths[0], "the table has no rows");
        }
        Ok(effects)
    }

    /// The contrasts' names. A shard of a small matrix may have no rows.
    pub(crate) fn contrasts(&self) -> Vec<&str> {
        let groups = self.parts.iter().map(|(_, groups)| groups).find(|groups| !groups.is_empty());
        groups.into_iter().flatten().map(|group| group.name.as_str()).collect()
    }

    pub(crate) fn read(&self, contrast: &str) -> Result<Frame> {
        let frames = self.parts.iter().filter_map(|(table, groups)| {
            Some(table.read_group(&table.names(), groups.iter().find(|group| group.name == contrast)?))
        });
        Ok(Frame::concat(&frames.collect::<bunhill_tables::Result<Vec<_>>>()?)?)
    }
}

fn check_kind(table: &Table, context: &Context) -> Result<()> {
    let (path, input) = (table.path().display(), table.path().to_string_lossy());
    let kind = table.metadata.as_ref().map(|metadata| metadata.kind);
    match kind {
        Some(Kind::Effects) => Ok(()),
        None if table.names().contains(&"stdev_unscaled") => Ok(()),
        Some(Kind::Tests) => {
            let next = context.instead("threshold", &[], &["--input", &input, "--output", "calls.parquet"]);
            refuse!("{path}: its variances are shrunken already", "the next stage is:\n  {next}")
        }
        Some(Kind::Calls) => {
            refuse!("{path}: these are final calls", "`bunhill report` and `bunhill export` take them")
        }
        _ => {
            let first = context.instead(
                "contrast",
                &[],
                &[
                    "--input",
                    &input,
                    "--samples",
                    "SHEET",
                    "--variable",
                    "COL",
                    "--reference",
                    "LEVEL",
                    "--output",
                    "effects.parquet",
                ],
            );
            refuse!("{path}: this is not a table of effects", "to make one from a matrix, run:\n  {first}")
        }
    }
}

fn check_shards(tables: &[Table]) -> Result<()> {
    let (first, count) = (&tables[0], shard(&tables[0]).count);
    let same_run = |table: &Table| {
        shard(table).count == count && ["analysis", "models"].iter().all(|key| fitted(table, key) == fitted(first, key))
    };
    if let Some(other) = tables[1..].iter().find(|table| count == 1 || !same_run(table)) {
        refuse!(format!(
            "{} and {} are not shards of one run: give one table, or shards with the same matrix, design, model and N",
            first.path().display(),
            other.path().display()
        ));
    }
    if let Some([one, other]) = tables.windows(2).find(|pair| shard(&pair[0]) == shard(&pair[1])) {
        refuse!(
            format!(
                "{} and {} are both shard {}/{count}",
                one.path().display(),
                other.path().display(),
                shard(one).number
            ),
            "give each shard once"
        );
    }
    if let Some(number) =
        (1..=count).find(|&number| tables.get(number - 1).is_none_or(|table| shard(table).number != number))
    {
        refuse!(
            format!("shard {number}/{count} is missing, and only {} are given", tables.len()),
            "the prior and the q-values need them all"
        );
    }
    Ok(())
}
