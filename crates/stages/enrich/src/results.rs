//! The table of sets, and its record.

use bunhill_contracts::columns::{CALLED, CI_HIGH, CI_LOW, CONTRAST, DF, DIRECTION, ESTIMATE, P_VALUE, Q_VALUE, SE, T};
use bunhill_contracts::records::enrich::{
    COLLECTION, Enriched, EnrichedContrast, LEADING_FEATURES, MEAN_EFFECT, REPEATS, SET, SIZE, TopSet,
};
use bunhill_formats::sets::Collection;
use bunhill_stage::Result;
use bunhill_stats::distributions::StudentT;
use bunhill_stats::fdr::q_values;
use bunhill_stats::summary::order;
use bunhill_tables::Frame;
use rayon::prelude::*;

use crate::features::Ranking;
use crate::matching::{Genes, Matched, Members};
use crate::methods::Test;
use crate::options::SetOptions;
use crate::themes;

/// The most leading features that a row names.
const LEADING: usize = 10;
/// The sets of a contrast that a report draws.
const DRAWN: usize = 10;

/// The tests of sets.
#[derive(Debug)]
pub struct Enrichment {
    /// A row for each contrast and set, the strongest of each contrast first.
    pub table: Frame,
    /// How they were tested.
    pub record: Enriched,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// One collection's tests for one contrast. They are one family, for the false discovery rate.
pub(crate) struct Tested<'a> {
    pub(crate) collection: &'a Collection,
    pub(crate) genes: &'a Genes,
    pub(crate) tests: Vec<Test>,
}

struct Row<'a> {
    collection: &'a Collection,
    members: &'a Members,
    test: Test,
    margin: f64,
    p_value: f64,
    q_value: f64,
}

impl Tested<'_> {
    fn rows(&self) -> Vec<Row<'_>> {
        let row = |(members, &test): (_, &Test)| {
            let (t, student) = (test.estimate / test.se, || StudentT::new(test.df));
            let (p_value, margin) = if t.is_finite() {
                (student().two_sided(t), student().quantile(0.975) * test.se)
            } else {
                (f64::NAN, f64::NAN)
            };
            Row { collection: self.collection, members, test, margin, p_value, q_value: f64::NAN }
        };
        let mut rows: Vec<Row> = self.genes.sets.par_iter().zip(&self.tests).map(row).collect();
        let p_values: Vec<f64> = rows.iter().map(|row| row.p_value).collect();
        rows.iter_mut().zip(q_values(&p_values)).for_each(|(row, q_value)| row.q_value = q_value);
        rows
    }
}

impl Row<'_> {
    fn name(&self) -> &str {
        &self.collection.sets[self.members.set].name
    }

    fn direction(&self) -> f64 {
        self.test.estimate.signum()
    }

    fn leading(&self, ranking: &Ranking) -> Option<String> {
        let pairs = self.members.rows.iter().zip(&self.members.members);
        let pulls = pairs.map(|(&row, &member)| (self.direction() * ranking.t[row as usize], member));
        let mut pulls: Vec<(f64, u32)> = pulls.filter(|(pull, _)| *pull > 0.0).collect();
        let strongest_first = |one: &(f64, u32), other: &(f64, u32)| other.0.total_cmp(&one.0);
        if pulls.len() > LEADING {
            pulls.select_nth_unstable_by(LEADING, strongest_first);
            pulls.truncate(LEADING);
        }
        pulls.sort_by(strongest_first);
        let names: Vec<&str> =
            pulls.iter().map(|&(_, member)| self.collection.members[member as usize].as_str()).collect();
        (!names.is_empty()).then(|| names.join(";"))
    }
}

impl Enrichment {
    /// With no contrast yet. It logs how the collections matched.
    pub(crate) fn new(matched: &[Matched], options: &SetOptions) -> Self {
        let record = Enriched {
            method: options.method,
            fdr: options.fdr,
            sizes: [options.min_size, options.max_size],
            assumed_correlation: options.assumed_correlation(),
            collections: matched.iter().map(|matched| matched.describe(options)).collect(),
            ..Enriched::default()
        };
        if let Some(correlation) = record.assumed_correlation {
            tracing::warn!(
                "camera assumed a correlation of {correlation} between a set's members; where they move together more, \
                 it calls sets although nothing differs"
            );
        }
        Self { table: Frame::default(), record, warnings: Vec::new() }
    }

    /// Adds a contrast, and returns the features of each of its top sets.
    pub(crate) fn add(&mut self, contrast: &str, ranking: &Ranking, tested: &[Tested]) -> Result<Vec<Vec<u32>>> {
        let mut rows: Vec<Row> = tested.iter().flat_map(Tested::rows).collect();
        rows.sort_by(|one, other| one.p_value.abs().total_cmp(&other.p_value.abs()));
        let is_called = |row: &Row| row.q_value <= self.record.fdr;
        let called = rows.iter().map(|row| is_called(row).then(|| (&row.members.rows[..], row.direction())));
        let repeats = themes::repeats(&called.collect::<Vec<_>>(), &ranking.t);
        let table = table(contrast, &rows, ranking, &repeats, self.record.fdr);

        let mut top: Vec<&Row> = rows.iter().zip(&repeats).filter(|(_, of)| of.is_none()).map(|(row, _)| row).collect();
        top.retain(|row| !row.p_value.is_nan());
        top.sort_by_key(|row| !is_called(row));
        let themes = top.iter().filter(|row| is_called(row)).count();
        top.truncate(if themes > 0 { themes.min(DRAWN) } else { DRAWN });
        let ranked = order(&ranking.t);
        let mut ranks = vec![0; ranking.t.len()];
        ranked.iter().rev().zip(0..).for_each(|(&feature, rank)| ranks[feature] = rank);
        let describe = |row: &&Row| TopSet {
            set: row.name().to_owned(),
            estimate: [0.0, -row.margin, row.margin].map(|offset| row.test.estimate + offset),
            q_value: row.q_value,
            ranks: row.members.rows.iter().map(|&feature| ranks[feature as usize]).collect(),
            scores: Vec::new(),
        };
        let record = EnrichedContrast {
            contrast: contrast.to_owned(),
            tested: rows.iter().filter(|row| !row.p_value.is_nan()).count(),
            called: rows.iter().filter(|row| is_called(row)).count(),
            themes,
            features: ranked.len(),
            top: top.iter().map(describe).collect(),
            ..EnrichedContrast::default()
        };
        if self.record.confounded.is_none() {
            let (EnrichedContrast { tested, called, .. }, fdr) = (&record, self.record.fdr);
            tracing::info!("{contrast}: {called} of {tested} sets are called at an FDR of {fdr}, in {themes} themes");
            if *tested == 0 {
                tracing::warn!("{contrast}: too few features have an estimate for any set to be tested");
            }
        }
        self.table =
            if self.record.contrasts.is_empty() { table } else { Frame::concat(&[self.table.clone(), table])? };
        self.record.contrasts.push(record);
        Ok(top.iter().map(|row| row.members.rows.clone()).collect())
    }
}

fn table(contrast: &str, rows: &[Row], ranking: &Ranking, repeats: &[Option<usize>], fdr: f64) -> Frame {
    let leading: Vec<Option<String>> = rows.par_iter().map(|row| row.leading(ranking)).collect();
    let numbers = |value: fn(&Row) -> f64| rows.iter().map(value);
    let direction = |row: &Row| (!row.p_value.is_nan()).then(|| row.direction() as i64);
    let mut table = Frame::default();
    table
        .put_text(SET, rows.iter().map(Row::name))
        .put_text(COLLECTION, rows.iter().map(|row| &row.collection.name))
        .put_text(CONTRAST, rows.iter().map(|_| contrast))
        .put_integers(SIZE, rows.iter().map(|row| row.members.rows.len() as i64))
        .put_integers(DIRECTION, rows.iter().map(direction))
        .put_numbers(ESTIMATE, numbers(|row| row.test.estimate))
        .put_numbers(SE, numbers(|row| row.test.se))
        .put_numbers(CI_LOW, numbers(|row| row.test.estimate - row.margin))
        .put_numbers(CI_HIGH, numbers(|row| row.test.estimate + row.margin))
        .put_numbers(DF, numbers(|row| row.test.df))
        .put_numbers(T, numbers(|row| row.test.estimate / row.test.se))
        .put_numbers(P_VALUE, numbers(|row| row.p_value))
        .put_numbers(Q_VALUE, numbers(|row| row.q_value))
        .put_flags(CALLED, rows.iter().map(|row| row.q_value <= fdr))
        .put_numbers(MEAN_EFFECT, rows.iter().map(|row| row.members.mean(&ranking.effect)))
        .put_optional_text(LEADING_FEATURES, leading)
        .put_optional_text(REPEATS, repeats.iter().map(|of| of.map(|stronger| rows[stronger].name())));
    table
}
