//! Maps traits in experimental crosses: LOD curves, thresholds, Bayes intervals and the number of QTL.

mod args;
mod bayes;
mod calls;
mod declaration;
mod genome;
mod individuals;
mod peaks;
mod regression;
mod scan;
mod selection;
mod traits;

use bunhill_design::list;
use bunhill_formats::genetics::cross::{Chromosome, Cross};
use bunhill_stage::{Context, Result, Stage, refuse};
use bunhill_tables::{Frame, Kind, TableWriter, commit};
use serde_json::json;

pub use crate::args::Args;
use crate::args::PEAK_FLAGS;
use crate::genome::Genome;
use crate::peaks::Findings;
use crate::scan::{Curve, PIECE, Scanner};
use crate::traits::Traits;

/// The most traits whose findings go into the log and the files' metadata.
const DESCRIBED: usize = 12;
/// About this many rows of the scan are computed and written at once.
const BATCH_ROWS: usize = 1 << 17;
/// A longer scan is stored in single precision, because the disk then sets the pace.
const WIDE_ROWS: usize = 500_000;
/// The most genotype probabilities that are held: 4 GB.
const MOST_PROBABILITIES: f64 = 5e8;

impl Stage for Args {
    const NAME: &'static str = "qtl-scan";
    const EXAMPLE: &'static str = "\
bunhill qtl-scan -i cross.csv --cross f2 --trait weight --permutations 1000 --peaks peaks.parquet -o scan.parquet
bunhill qtl-scan -i cross.csv --cross ril --expression normalized.parquet --peaks peaks.parquet -o scan.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let breeding = self.resolve(context)?;
        let scan_writer = TableWriter::create(&self.output)?;
        let mut peaks_writer = self.peaks.as_deref().map(TableWriter::create).transpose()?;

        let Cross { phenotypes, chromosomes: mut map, left_out } =
            Cross::open(&self.input, &self.genotypes, &self.reading.missing)?;
        calls::settle(&self.input, &mut map, breeding, &self.genotypes)?;
        calls::warn_of_units(&self.input, &map, breeding);
        check_size(&map, self.step)?;
        let traits = Traits::new(&self, &phenotypes, context)?;
        let (names, count) = (traits.features.text("feature")?, traits.features.rows());
        let wants_findings = self.peaks.is_some() || count <= DESCRIBED;
        if !wants_findings {
            context.reject(&PEAK_FLAGS, &format!("on over {DESCRIBED} traits without --peaks"))?;
        }
        if !left_out.is_empty() {
            tracing::warn!("only autosomes are scanned; left out chromosome {}", list(&Vec::from_iter(&left_out)));
        }

        let genome = Genome::new(&map, breeding, self.step, self.error_rate);
        let loci = genome.loci.len();
        tracing::info!(
            "{} individuals, {loci} positions on {} chromosomes; traits: {count}",
            genome.individuals,
            map.len()
        );
        let batch = (BATCH_ROWS / loci / PIECE).clamp(1, 64).next_multiple_of(4) * PIECE;
        let numbers = ["lod", "log10_bayes_factor", "posterior"];
        let mut scan_writer =
            scan_writer.into_grid("trait", locus_columns(&genome, &map), &numbers, count * loci > WIDE_ROWS)?;
        let examine = |curve: &Curve| {
            wants_findings.then(|| Findings::new(curve, names.value(curve.place), &map, &self, context.seed))
        };
        let (mut scanner, mut findings, mut skipped) =
            (Scanner::new(&genome, &traits.covariates), Vec::new(), Vec::new());
        let mut is_used = vec![false; genome.individuals];
        traits.for_each_batch(batch, |first, values| {
            for (individual, is_used) in is_used.iter_mut().enumerate() {
                *is_used |=
                    traits.covariates.covers(individual) && values.iter().any(|each| !each[individual].is_nan());
            }
            let (scores, examined) = scanner.scan(first, values, &examine);
            for (place, examined) in (first..).zip(examined) {
                match examined {
                    Some(found) => findings.extend(found),
                    None => skipped.push(names.value(place)),
                }
            }
            let groups = (first..first + values.len()).map(|place| names.value(place).to_owned()).collect();
            scan_writer.write(groups, vec![scores.lods, scores.log10_bayes_factors, scores.posterior])?;
            tracing::trace!(done = first + values.len(), total = count, "traits");
            Ok(())
        })?;
        let why = "too few values, or no variation beyond the covariates";
        if skipped.len() == count {
            refuse!(
                format!("no trait can be scanned: {} has {why}", list(&skipped)),
                "check the phenotypes and --formula"
            );
        } else if !skipped.is_empty() {
            tracing::warn!("{} traits have {why}, and get no LOD: {}", skipped.len(), list(&skipped));
        }

        peaks_writer
            .as_mut()
            .map(|writer| writer.write(&peaks::frame(&findings, &genome, &traits.features)))
            .transpose()?;
        let with_qtl = wants_findings.then(|| findings.iter().filter(|each| each.n_qtl > 0).count());
        if count > DESCRIBED {
            with_qtl.inspect(|with_qtl| tracing::info!("{with_qtl} traits have a QTL by Bayes factor"));
            findings.sort_by(|one, other| other.max_lod.total_cmp(&one.max_lod));
            findings.truncate(DESCRIBED);
        } else {
            findings.iter().for_each(Findings::log);
        }
        let step = context.step(json!({
            "individuals": is_used.iter().filter(|&&is_used| is_used).count(),
            "positions": loci,
            "genotypes": breeding.genotypes(),
            "left_out_chromosomes": left_out,
            "traits_scanned": count - skipped.len(),
            "traits_with_qtl": with_qtl,
            "traits": findings,
        }));
        let scan = scan_writer.finish(&traits.metadata.then(Kind::Scan, step.clone()))?;
        let peaks = peaks_writer.map(|writer| writer.finish(&traits.metadata.then(Kind::Peaks, step))).transpose()?;
        Ok(commit([scan].into_iter().chain(peaks))?)
    }
}

fn check_size(map: &[Chromosome], step: f64) -> Result<()> {
    let loci = |chromosome: &Chromosome| {
        let (count, length) =
            (chromosome.positions.len(), chromosome.positions.last().unwrap_or(&0.0) - chromosome.positions[0]);
        count as f64 + if step > 0.0 { length / step } else { 0.0 }
    };
    let (loci, individuals) = (map.iter().map(loci).sum::<f64>(), map[0].calls[0].len());
    if 2.0 * loci * individuals.max(200) as f64 > MOST_PROBABILITIES {
        refuse!(
            "{loci:.0} positions for {individuals} individuals are past the limit",
            "give a larger --step, or fewer markers"
        );
    }
    Ok(())
}

fn locus_columns(genome: &Genome, map: &[Chromosome]) -> Frame {
    let loci = || genome.loci.iter();
    let mut frame = Frame::default();
    frame
        .put_text("chromosome", loci().map(|locus| &map[locus.chromosome].name))
        .put_numbers("position", loci().map(|locus| locus.position))
        .put_optional_text(
            "marker",
            loci().map(|locus| locus.marker.map(|marker| &map[locus.chromosome].markers[marker])),
        );
    frame
}
