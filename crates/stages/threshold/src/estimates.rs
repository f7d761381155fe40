//! Estimates, their standard errors and their normal scores, from our tests or another tool's table.

use bunhill_stage::{Result, refuse};
use bunhill_stats::distributions::{StudentT, normal};
use bunhill_stats::optimize::root;
use bunhill_stats::summary::{MAD_TO_SD, mean, median, observed};
use bunhill_tables::{Frame, Table, suggestion};
use rayon::prelude::*;

use crate::{Args, Noise};

/// Where a table keeps each quantity.
pub(crate) struct Columns {
    file: String,
    estimate: String,
    se: Option<String>,
    /// limma's tables give t in place of a standard error.
    t: Option<String>,
    /// edgeR's give only a p-value.
    p_value: Option<String>,
    df: Option<String>,
    /// Other tools' names for our columns.
    renamed: Vec<(&'static str, String)>,
}

pub(crate) struct Estimates {
    pub(crate) value: Vec<f64>,
    pub(crate) se: Vec<f64>,
    /// Infinite where the standard error is taken as known.
    pub(crate) df: Vec<f64>,
    pub(crate) common_se: Option<f64>,
}

impl Columns {
    pub(crate) fn find(table: &Table, args: &Args) -> Result<Self> {
        let (names, file) = (table.names(), table.path().display().to_string());
        if table.rows() == 0 {
            refuse!("{file}: the table has no rows");
        }
        let spelled = |wanted: &str| {
            names
                .iter()
                .find(|name| **name == wanted)
                .or_else(|| names.iter().find(|name| name.eq_ignore_ascii_case(wanted)))
        };
        let any_of = |wanted: &[&str]| wanted.iter().find_map(|wanted| spelled(wanted)).map(|name| name.to_string());
        let named = |wanted: &str, flag: &str| match any_of(&[wanted]) {
            Some(name) => Ok(name),
            None => {
                refuse!(
                    "{file}: there is no column '{wanted}'",
                    format!("{}. Name it with --{flag}", suggestion(wanted, &names))
                )
            }
        };
        let estimate = args
            .estimate_column
            .clone()
            .or(any_of(&["estimate", "log2FoldChange", "logFC"]))
            .unwrap_or("estimate".into());
        let estimate = named(&estimate, "estimate-column")?;
        let is = |name: &str| estimate.eq_ignore_ascii_case(name);
        let se = args.se_column.as_deref().map(|name| named(name, "se-column")).transpose()?;
        let se = se.or(any_of(if is("log2FoldChange") { &["se", "lfcSE"] } else { &["se"] }));
        let p_values = ["p_value", "P.Value", "pvalue"];
        let p_value = any_of(&p_values).filter(|_| is("logFC") || is("log2FoldChange"));
        let aliases: [(&str, &[&str]); 4] = [
            ("log_odds", if is("logFC") { &["B"] } else { &[] }),
            ("abundance", &["abundance", "AveExpr", "logCPM"]),
            ("p_value", &p_values),
            ("q_value", &["q_value", "adj.P.Val", "padj", "FDR"]),
        ];
        let t = any_of(&["t"]).filter(|_| is("logFC"));
        if se.is_none() && is_against_least_effect(table, &estimate, t.as_deref())? {
            refuse!(
                "{file}: these are tests against a least effect, which hide the standard errors",
                "give the table of the \
                 plain tests, or name a column with --se-column"
            );
        }
        let first_row = table.read(&names, 0..1)?;
        let is_id = |name: &&&str| {
            let is_text = first_row.numbers(name).is_err();
            let is_whole = first_row.numbers(name).is_ok_and(|values| values[0].fract() == 0.0);
            ![Some(estimate.as_str()), se.as_deref(), Some("contrast")].contains(&Some(**name))
                && (is_text || is_whole && **name == names[0])
        };
        let id = names.iter().find(is_id);
        let renamed = aliases
            .into_iter()
            .filter_map(|(ours, theirs)| Some((ours, any_of(theirs)?)))
            .chain(id.map(|id| ("feature", id.to_string())));
        let renamed = renamed.filter(|(ours, _)| !names.contains(ours)).collect();
        Ok(Self { t, p_value, df: any_of(&["df"]), file, estimate, se, renamed })
    }

    /// Reads one contrast, and adds those of our columns that the frame lacks.
    pub(crate) fn read(
        &self,
        frame: &mut Frame,
        contrast: &str,
        noise: Noise,
        chip_variance: Option<f64>,
    ) -> Result<Estimates> {
        let finite = |value: f64| if value.is_finite() { value } else { f64::NAN };
        let value: Vec<f64> = frame.numbers(&self.estimate)?.into_iter().map(finite).collect();
        let own_se = match (&self.se, &self.t, &self.p_value) {
            (Some(se), ..) => Some(frame.numbers(se)?),
            (None, Some(t), _) => {
                Some(value.iter().zip(frame.numbers(t)?).map(|(value, t)| finite(value / t).abs()).collect())
            }
            (None, None, Some(p_value)) => Some(implied_errors(&value, &frame.numbers(p_value)?)),
            (None, None, None) => None,
        };
        if let Some((row, se)) = own_se.iter().flatten().enumerate().find(|(_, se)| **se < 0.0) {
            refuse!(
                format!("{}: row {} of '{contrast}' has a standard error of {se}", self.file, row + 1),
                "name the right column with --se-column"
            );
        }
        let mean_square =
            |values: &[f64]| mean(&observed(values).iter().map(|value| value * value).collect::<Vec<_>>());
        let common_se = match (&own_se, noise, chip_variance) {
            (None, ..) => {
                Some(MAD_TO_SD * median(&mut observed(&value).iter().map(|value| value.abs()).collect::<Vec<_>>()))
            }
            (Some(_), Noise::Pooled, Some(variance)) => {
                Some((variance * mean_square(&frame.numbers("stdev_unscaled")?)).sqrt())
            }
            (Some(se), Noise::Pooled, None) => Some(mean_square(se).sqrt()),
            (Some(_), Noise::Se, _) => None,
        };
        match common_se {
            Some(0.0) => refuse!(
                format!("{}: most estimates of '{contrast}' are zero, so their noise is unknown", self.file),
                "give --se-column"
            ),
            Some(se) if own_se.is_none() => tracing::warn!(
                "{contrast}: the table has no standard errors, so {se:.4} is taken for all; --se-column names them"
            ),
            _ => {}
        }
        let se = common_se.map_or_else(|| own_se.unwrap_or_default(), |se| vec![se; value.len()]);
        for (ours, theirs) in &self.renamed {
            match *ours {
                "feature" => frame.put(ours, std::sync::Arc::new(frame.text(theirs)?)),
                _ => frame.put_numbers(ours, frame.numbers(theirs)?),
            };
        }
        if !frame.has("feature") {
            frame.put_text("feature", (1..=value.len()).map(|row| row.to_string()));
        }
        if !frame.has("contrast") {
            frame.put_text("contrast", std::iter::repeat_n(contrast, value.len()));
        }
        for (name, values) in [("estimate", &value), ("se", &se)] {
            if !frame.has(name) {
                frame.put_numbers(name, values.iter().copied());
            }
        }
        let df = match (&self.df, &self.t) {
            (Some(df), _) if common_se.is_none() => frame.numbers(df)?,
            (None, Some(t)) if common_se.is_none() && frame.has("p_value") => {
                vec![implied_df(&frame.numbers(t)?, &frame.numbers("p_value")?); value.len()]
            }
            _ => vec![f64::INFINITY; value.len()],
        };
        Ok(Estimates { value, se, df, common_se })
    }
}

/// Whether edgeR's `glmTreat` made the table, or limma's `treat`, which gives small effects a t of zero.
fn is_against_least_effect(table: &Table, estimate: &str, t: Option<&str>) -> Result<bool> {
    let Some(t) = t else { return Ok(table.names().contains(&"unshrunk.logFC")) };
    let frame = table.read(&[estimate, t], 0..table.rows())?;
    let rows = frame.numbers(estimate)?.into_iter().zip(frame.numbers(t)?);
    // Rounding gives a few zeros too.
    Ok(20 * rows.filter(|&(estimate, t)| t == 0.0 && estimate != 0.0).count() > table.rows())
}

/// The standard errors that give normal estimates these two-sided p-values.
fn implied_errors(values: &[f64], p_values: &[f64]) -> Vec<f64> {
    // A p-value is often rounded to 0 or 1.
    let score = |p: f64| -normal::quantile(0.5 * p.clamp(1e-300, 0.999));
    values.iter().zip(p_values).map(|(value, &p)| value.abs() / score(p)).collect()
}

/// The degrees of freedom on which the largest t has its p-value.
fn implied_df(t: &[f64], p_values: &[f64]) -> f64 {
    let usable = t.iter().zip(p_values).filter(|(t, p)| t.is_finite() && **p > 0.0);
    let Some((&t, p)) = usable.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())) else { return f64::INFINITY };
    root(|ln_df| StudentT::new(ln_df.exp()).ln_two_sided(t) - p.ln(), 0.0, 14.0, 1e-9).exp()
}

impl Estimates {
    /// The size of the normal deviate with each estimate's tail area; NaN where there is none.
    pub(crate) fn scores(&self) -> Vec<f64> {
        let score = |student: &mut StudentT, row: usize| {
            let (t, df) = ((self.value[row] / self.se[row]).abs(), self.df[row]);
            if !(t.is_finite() && df > 0.0 && self.se[row].is_finite()) {
                return f64::NAN;
            } else if df.is_infinite() {
                return t.min(1e150);
            } else if student.df() != df {
                *student = StudentT::new(df);
            }
            student.normal_score(t.min(1e150))
        };
        (0..self.value.len()).into_par_iter().map_init(|| StudentT::new(1.0), score).collect()
    }
}
