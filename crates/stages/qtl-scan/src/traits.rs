//! The traits and covariates of a cross's individuals: from the cross, a sheet or a matrix.

use std::collections::HashSet;
use std::path::Path;

use bunhill_contracts::columns::FEATURE;
use bunhill_design::{Sheet, list};
use bunhill_formats::genetics::cross::Chromosome;
use bunhill_formats::genetics::genotypes::phenotypes::doubt;
use bunhill_genetics::genotyped_rows;
use bunhill_stage::{Context, Covariates, Result, join_by_id, refuse, scale};
use bunhill_stats::summary::spread;
use bunhill_tables::{Frame, Kind, Matrix, Metadata, suggestion, text};

use crate::args::Args;
use crate::genome::Genome;
use crate::individuals::Individuals;

/// R/qtl keeps each animal's sex and the direction of its cross among the phenotypes, and PLINK its family.
const NOT_TRAITS: [&str; 5] = ["id", "sample", "sex", "pgm", "fid"];

/// What is to be scanned.
pub struct Traits {
    /// The names in a column `feature`, and a matrix's annotations.
    pub features: Frame,
    pub covariates: Covariates,
    /// The history that the scan continues.
    pub metadata: Metadata,
    source: Source,
}

enum Source {
    Columns(Vec<Vec<f64>>),
    /// A matrix, and the individual of each of its samples.
    Matrix(Box<Matrix>, Vec<usize>),
}

impl Traits {
    /// `not_traits` are columns that are scanned only if `--trait` names them.
    pub fn new(args: &Args, individuals: Individuals, not_traits: &[String], context: &Context) -> Result<Self> {
        let Individuals { sheet, listed, disputed } = individuals;
        let count = sheet.samples().len();
        let mut covariates = Covariates::new(args.formula.as_deref(), &sheet.subset(&listed), &listed, count)?;
        // A sheet chooses the individuals, as it does in every stage.
        covariates.columns[0] =
            spread(listed.iter().map(|&individual| covariates.columns[0][individual]), &listed, count);
        let covered: Vec<usize> = (0..count).filter(|&individual| covariates.covers(individual)).collect();
        if covered.len() < listed.len() {
            tracing::warn!("left out {} individuals that lack a covariate", listed.len() - covered.len());
        }
        covariates.warn_of_redundancy(&covered, "the individuals");
        let traits = match &args.expression {
            Some(path) => Self::of_matrix(args, path, sheet.samples(), covariates, context)?,
            None => Self::of_columns(args, &sheet, not_traits, covariates)?,
        };
        let names = traits.features.text(FEATURE)?;
        let is_trait = |name: &str| args.expression.is_none() && names.iter().any(|known| known == Some(name));
        if let Some(name) = disputed.iter().find(|name| is_trait(name) || traits.covariates.formula.uses(name)) {
            refuse!(at = sheet.file(), "both have a column '{name}', with different values", "rename or remove one");
        }
        Ok(traits)
    }

    fn of_columns(args: &Args, sheet: &Sheet, not_traits: &[String], covariates: Covariates) -> Result<Self> {
        let mut names = args.traits.iter().map(|name| sheet.name(name)).collect::<bunhill_design::Result<Vec<_>>>()?;
        if let Some(name) = names.iter().find(|name| covariates.formula.uses(name)) {
            refuse!("'{name}' is both a trait and in --formula", "take it out of one");
        }
        if names.is_empty() {
            for name in sheet.names() {
                let cells = || Ok::<_, bunhill_design::Error>(sheet.cells(name)?.iter().flatten());
                // A column of numbers with a stray word stays a trait, and is refused at that word.
                let is_numeric = 2 * cells()?.filter(|cell| text::number(cell).is_some()).count() > cells()?.count();
                let describes = NOT_TRAITS.contains(&name.to_lowercase().as_str()) || not_traits.contains(name);
                if is_numeric && !describes && !covariates.formula.uses(name) {
                    names.push(name);
                }
            }
        }
        let mut seen = HashSet::new();
        names.retain(|&name| seen.insert(name));
        if names.is_empty() {
            refuse!(at = args.input, "no phenotype holds numbers", "give --trait, --samples or --expression");
        }
        let columns = names.iter().map(|name| sheet.numbers(name)).collect::<bunhill_design::Result<Vec<_>>>()?;
        if let Some(doubt) = names.iter().zip(&columns).find_map(|(name, values)| doubt(name, values)) {
            return Err(doubt.at(sheet.file()).into());
        }
        let mut features = Frame::default();
        features.put_text(FEATURE, names);
        Ok(Self { features, covariates, metadata: Metadata::new(Kind::Scan), source: Source::Columns(columns) })
    }

    fn of_matrix(args: &Args, path: &Path, ids: &[String], covariates: Covariates, context: &Context) -> Result<Self> {
        let mut matrix = args.reading.open(path)?;
        scale::require_log2(&mut matrix, context)?;
        let mut samples = Frame::default();
        samples
            .put_text("sample", matrix.samples())
            .put_numbers("column", (0..).take(matrix.samples().len()).map(f64::from));
        let samples = genotyped_rows(path, &samples, ids)?;
        let join = join_by_id(&Sheet::new(&path.to_string_lossy(), &samples)?, ids)?;
        if !join.left_out.is_empty() {
            tracing::warn!(
                "left out {} individuals that the matrix lacks: {}",
                join.left_out.len(),
                list(&join.left_out)
            );
        }
        let columns: Vec<usize> = join.sheet.numbers("column")?.iter().map(|&column| column as usize).collect();
        let (matrix, metadata) = (matrix.with_samples(&columns), matrix.metadata);
        if args.traits.is_empty() {
            let features = matrix.features().clone();
            return Ok(Self { features, covariates, metadata, source: Source::Matrix(Box::new(matrix), join.columns) });
        }
        let known: Vec<&str> = matrix.ids().collect();
        if let Some(name) = args.traits.iter().find(|name| !known.contains(&name.as_str())) {
            refuse!(at = path, "there is no feature '{name}'", suggestion(name, &known));
        }
        let rows: Vec<usize> =
            (0..known.len()).filter(|&row| args.traits.iter().any(|name| name == known[row])).collect();
        let block = matrix.gather(&rows)?;
        let columns = (0..block.rows).map(|row| spread(block.row(row), &join.columns, ids.len())).collect();
        Ok(Self { features: matrix.features().take(&rows), covariates, metadata, source: Source::Columns(columns) })
    }

    /// Makes the genotype probabilities at these markers covariates.
    pub fn add_markers(&mut self, names: &[String], genome: &Genome, map: &[Chromosome]) -> Result<()> {
        let marker_at =
            |locus: usize| genome.loci[locus].marker.map(|marker| &map[genome.loci[locus].chromosome].markers[marker]);
        for name in names {
            let Some(locus) = (0..genome.loci.len()).find(|&locus| marker_at(locus) == Some(name)) else {
                let known: Vec<&String> = map.iter().flat_map(|chromosome| &chromosome.markers).collect();
                refuse!("--marker-covariates: no scanned chromosome has a marker '{name}'", suggestion(name, &known));
            };
            let classes = genome.x_at(locus).into_iter().flat_map(|x| x.covariates.iter().cloned());
            for column in classes.chain(genome.columns(locus).map(|column| genome.column(column).to_vec())) {
                self.covariates.names.push(name.clone());
                self.covariates.columns.push(column);
            }
        }
        Ok(())
    }

    /// Visits the traits in order, at most `most` at a time, with the place of the first.
    /// Each has a value or NaN for every individual.
    pub fn for_each_batch(&self, most: usize, mut visit: impl FnMut(usize, &[Vec<f64>]) -> Result<()>) -> Result<()> {
        match &self.source {
            Source::Columns(columns) => {
                columns.chunks(most).enumerate().try_for_each(|(batch, values)| visit(batch * most, values))
            }
            Source::Matrix(matrix, individuals) => matrix.for_each_block(|block| {
                (0..block.rows).step_by(most).try_for_each(|first| {
                    let values = |row| spread(block.row(row), individuals, self.covariates.columns[0].len());
                    visit(block.start + first, &(first..block.rows.min(first + most)).map(values).collect::<Vec<_>>())
                })
            }),
        }
    }
}
