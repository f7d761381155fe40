//! `bunhill inspect`: what a file holds and how it was made.

use std::fmt::Write;
use std::path::PathBuf;

use bunhill_design::list;
use bunhill_formats::import;
use bunhill_stage::{Context, ReadFlags, Result, Stage, scale, shell_words};
use bunhill_tables::{Kind, Metadata, Scale};
use serde::Serialize;
use serde_json::Value;

use crate::process::print;

/// Show a file's shape, scale, history and fitted parameters
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// One of our tables, or a matrix in any format that `import` reads
    file: PathBuf,
    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

#[derive(Serialize)]
struct Description {
    rows: usize,
    columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<Vec<String>>,
    /// What the values look like, for a matrix that records no scale.
    #[serde(skip_serializing_if = "Option::is_none")]
    apparent_scale: Option<Scale>,
    #[serde(flatten)]
    metadata: Metadata,
}

impl Stage for Args {
    const NAME: &'static str = "inspect";
    const EXAMPLE: &'static str = "bunhill inspect results/results.parquet\nbunhill inspect effects.parquet --json";

    fn run(self, _: &Context) -> Result<()> {
        let description = self.describe()?;
        if self.json {
            print(format!("{:#}", serde_json::json!(description)))
        } else {
            print(description.text().trim_end())
        }
    }
}

impl Args {
    fn describe(&self) -> Result<Description> {
        let owned = |names: Vec<&str>| names.into_iter().map(String::from).collect::<Vec<_>>();
        if import::is_parquet(&self.file) {
            let table = bunhill_formats::open_table(&self.file)?;
            if let Some(metadata) = table.metadata.clone().filter(|metadata| metadata.kind != Kind::Matrix) {
                return Ok(Description {
                    rows: table.rows(),
                    columns: owned(table.names()),
                    samples: None,
                    apparent_scale: None,
                    metadata,
                });
            }
        }
        let matrix = self.reading.open(&self.file)?;
        Ok(Description {
            rows: matrix.rows(),
            columns: [&owned(matrix.features().names()), matrix.samples()].concat(),
            samples: Some(matrix.samples().to_vec()),
            apparent_scale: matrix.metadata.scale.is_none().then(|| scale::guess(&matrix)).transpose()?.flatten(),
            metadata: matrix.metadata,
        })
    }
}

impl Description {
    fn text(&self) -> String {
        let (kind, rows) = (self.metadata.kind, self.rows);
        let mut text = match &self.samples {
            Some(samples) => {
                let others = list(&self.columns[..self.columns.len() - samples.len()]);
                format!(
                    "{kind}: {rows} features x {} samples\nsamples: {}\nother columns: {others}\n",
                    samples.len(),
                    list(samples)
                )
            }
            None => format!("{kind}: {rows} rows\ncolumns: {}\n", self.columns.join(", ")),
        };
        text.extend(self.metadata.scale.map(|scale| format!("scale: {scale}\n")));
        text.extend(self.apparent_scale.map(|scale| format!("scale: not recorded; the values look like {scale}\n")));
        for (step, number) in self.metadata.history.iter().zip(1..) {
            let _ = writeln!(text, "\n{number}. {}", shell_words(&step.command));
            text.extend(step.warnings.iter().map(|warning| format!("   warning: {warning}\n")));
            outline(&step.fitted, 1, &mut text);
        }
        text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
    }
}

/// Fitted parameters as an indented list, in which a long array is only counted.
fn outline(fitted: &Value, depth: usize, text: &mut String) {
    let short = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            format!("{:.5e}", number.as_f64().unwrap_or_default()).parse().unwrap_or(f64::NAN).to_string()
        }
        Value::Array(items) => format!("({} values)", items.len()),
        other => other.to_string(),
    };
    for (key, value) in fitted.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && *value != "") {
        let _ = write!(text, "{}{key}:", "   ".repeat(depth));
        match value {
            Value::Object(_) => {
                text.push('\n');
                outline(value, depth + 1, text);
            }
            Value::Array(items) if items.len() <= 30 && items.first().is_some_and(Value::is_object) => {
                text.push('\n');
                items.iter().for_each(|item| outline(item, depth + 1, text));
            }
            Value::Array(items) if items.len() <= 8 => {
                text.extend([" ", &items.iter().map(short).collect::<Vec<_>>().join(", "), "\n"])
            }
            _ => text.extend([" ", &short(value), "\n"]),
        }
    }
}
