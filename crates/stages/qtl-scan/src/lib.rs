//! Maps traits in experimental crosses: LOD curves, thresholds, Bayes intervals and the number of QTL.

mod args;
mod bayes;
mod breeding;
mod calls;
mod declaration;
mod genome;
mod individuals;
mod linkage;
mod map;
mod output;
mod peaks;
mod permutations;
mod regression;
mod scan;
mod selection;
mod traits;
mod x;

use bunhill_contracts::columns::{FEATURE, LOG10_BAYES_FACTOR};
use bunhill_contracts::records::qtl_scan::{Discoveries, Findings, Mapping};
use bunhill_design::list;
use bunhill_formats::genetics::cross::Cross;
use bunhill_genetics::protect_companions;
use bunhill_stage::{Context, Result, Stage, refuse};
use bunhill_tables::{GridWriter, Kind, TableWriter, commit};

pub use crate::args::Args;
use crate::args::PEAK_FLAGS;
use crate::genome::Genome;
use crate::individuals::Individuals;
use crate::linkage::Linkage;
use crate::peaks::Examiner;
use crate::scan::{Curve, PIECE, Scanner};
use crate::traits::Traits;

/// The most traits whose findings go into the log and the files' metadata.
const DESCRIBED: usize = 12;
/// About this many rows of the scan are computed and written at once.
const BATCH_ROWS: usize = 1 << 17;
/// A longer scan is stored in single precision, because the disk then sets the pace.
const WIDE_ROWS: usize = 500_000;
/// The false discovery rate at which the log and the report count traits.
const FDR: f64 = 0.05;

impl Stage for Args {
    const NAME: &'static str = "qtl-scan";
    const EXAMPLE: &'static str = "\
bunhill qtl-scan -i cross.csv --cross f2 --trait weight --formula '~ sex' --peaks peaks.parquet -o scan.parquet
bunhill qtl-scan -i iron.zip --peaks peaks.parquet -o scan.parquet
bunhill qtl-scan -i cross.csv --cross ril --expression normalized.parquet --peaks peaks.parquet -o scan.parquet";

    fn run(self, context: &Context) -> Result<()> {
        self.check(context)?;
        protect_companions(&self.input, &[Some(&self.output), self.peaks.as_ref()])?;
        let scan_writer = TableWriter::create(&self.output)?;
        let mut peaks_writer = self.peaks.as_deref().map(TableWriter::create).transpose()?;

        let cross = Cross::open(&self.input, &self.genotypes, &self.reading.missing)?;
        let breeding = self.breeding(&cross, context)?;
        let (individuals, not_traits) = (Individuals::new(&self, &cross.phenotypes)?, cross.covariates.clone());
        let linkage = Linkage::new(cross, breeding, &individuals.sheet, &self)?;
        linkage.check_size(self.step)?;
        let mut traits = Traits::new(&self, individuals, &not_traits, context)?;
        let count = traits.features.rows();
        let wants_findings = self.peaks.is_some() || count <= DESCRIBED;
        if !wants_findings {
            context.reject(&PEAK_FLAGS, &format!("on over {DESCRIBED} traits without --peaks"))?;
        }

        let (map, genome) = (&linkage.chromosomes, Genome::new(&linkage, self.step, self.error_rate));
        let has_own_grid = wants_findings && self.step != selection::STEP;
        let for_search = has_own_grid.then(|| Genome::new(&linkage, selection::STEP, self.error_rate));
        traits.add_markers(&self.marker_covariates, &genome, map)?;
        let loci = genome.loci.len();
        tracing::info!(
            "{} individuals, {loci} positions on {} chromosomes; traits: {count}",
            genome.individuals,
            map.len()
        );
        let numbers = ["lod", LOG10_BAYES_FACTOR, "posterior"];
        let mut scan_writer =
            scan_writer.into_grid("trait", output::loci(&genome, map), &numbers, count * loci > WIDE_ROWS)?;
        let examiner = Examiner { map, args: &self, seed: context.seed, stops_early: count > DESCRIBED };
        let scanner = Scanner::new(&genome, for_search.as_ref(), &traits.covariates);
        let Scanned { mut findings, scanned, individuals } =
            scan_all(&traits, scanner, wants_findings.then_some(&examiner), loci, &mut scan_writer)?;

        let q_values = peaks::add_q_values(&mut findings);
        let discoveries = Discoveries { fdr: FDR, traits: q_values.iter().filter(|&&q_value| q_value <= FDR).count() };
        let discoveries = (q_values.len() > 1).then_some(discoveries);
        let x_chromosome = linkage.x.as_ref().map(|_| map[map.len() - 1].name.clone());
        if let Some(writer) = &mut peaks_writer {
            writer.write(&output::peaks(&findings, &genome, x_chromosome.as_ref(), &traits.features))?;
        }
        let traits_with_qtl = wants_findings.then(|| findings.iter().filter(|each| each.n_qtl > 0).count());
        if count > DESCRIBED {
            traits_with_qtl.inspect(|with_qtl| tracing::info!("{with_qtl} traits have a QTL by Bayes factor"));
            findings.sort_by(|one, other| other.max_lod.total_cmp(&one.max_lod));
            findings.truncate(DESCRIBED);
        } else {
            findings.iter().for_each(peaks::log);
        }
        discoveries
            .inspect(|found| tracing::info!("{} traits have a peak at a false discovery rate of {FDR}", found.traits));
        let step = context.step(Mapping {
            individuals,
            positions: loci,
            genotypes: breeding.genotypes().iter().map(|&genotype| genotype.to_owned()).collect(),
            left_out_chromosomes: linkage.left_out.clone(),
            x_chromosome,
            formula: self.formula.clone(),
            marker_covariates: self.marker_covariates.clone(),
            permutations: if wants_findings { self.permutations as usize } else { 0 },
            least_bayes_factor: selection::LEAST_BAYES_FACTOR,
            traits_scanned: scanned,
            traits_with_qtl,
            discoveries,
            traits: findings,
        });
        let scan = scan_writer.finish(&traits.metadata.then(Kind::Scan, step.clone()))?;
        let peaks = peaks_writer.map(|writer| writer.finish(&traits.metadata.then(Kind::Peaks, step))).transpose()?;
        Ok(commit([scan].into_iter().chain(peaks))?)
    }
}

struct Scanned {
    /// Empty without an examiner.
    findings: Vec<Findings>,
    /// The traits that have a LOD.
    scanned: usize,
    /// The individuals that some trait was measured on.
    individuals: usize,
}

/// Scans the traits a batch at a time, and writes their curves.
fn scan_all(
    traits: &Traits,
    mut scanner: Scanner,
    examiner: Option<&Examiner>,
    loci: usize,
    writer: &mut GridWriter,
) -> Result<Scanned> {
    let (names, count) = (traits.features.text(FEATURE)?, traits.features.rows());
    let batch = (BATCH_ROWS / loci / PIECE).clamp(1, 64).next_multiple_of(4) * PIECE;
    let examine = |curve: &Curve| examiner.map(|examiner| examiner.examine(curve, names.value(curve.place)));
    let (mut findings, mut skipped) = (Vec::new(), Vec::new());
    let mut is_used = vec![false; traits.covariates.columns[0].len()];
    traits.for_each_batch(batch, |first, values| {
        for (individual, is_used) in is_used.iter_mut().enumerate() {
            *is_used |= traits.covariates.covers(individual) && values.iter().any(|each| !each[individual].is_nan());
        }
        let (scores, examined) = scanner.scan(first, values, &examine);
        for (place, examined) in (first..).zip(examined) {
            match examined {
                Some(found) => findings.extend(found),
                None => skipped.push(names.value(place)),
            }
        }
        let groups = (first..first + values.len()).map(|place| names.value(place).to_owned()).collect();
        writer.write(groups, vec![scores.lods, scores.log10_bayes_factors, scores.posterior])?;
        tracing::trace!(done = first + values.len(), total = count, "traits");
        Ok(())
    })?;
    let why = "too few values, or no variation beyond the covariates";
    if skipped.len() == count {
        refuse!(format!("no trait can be scanned: {} has {why}", list(&skipped)), "check the phenotypes and --formula");
    } else if !skipped.is_empty() {
        tracing::warn!("{} traits have {why}, and get no LOD: {}", skipped.len(), list(&skipped));
    }
    Ok(Scanned {
        findings,
        scanned: count - skipped.len(),
        individuals: is_used.iter().filter(|&&is_used| is_used).count(),
    })
}
