//! Tests markers for association with traits in a structured population.
//!
//! The model is y = covariates + x b + u + e, where u has the covariance of a kinship made from the markers (Yu et al.
//! 2006; Kang et al. 2008). The markers stay on disk, and are read a batch at a time: once for the kinship, and then
//! one chromosome after another. With n samples and m markers, a trait costs about n^2 m operations, and memory is
//! that of four n by n matrices.

mod args;
mod declaration;
mod groups;
mod leads;
mod output;
mod population;
mod refit;
mod scan;
mod wald;

use bunhill_contracts::records::associate::Association;
use bunhill_formats::genetics::genotypes::{CallFile, Genotypes};
use bunhill_genetics::{Joined, Phenotypes, Request, Trait, protect_companions};
use bunhill_stage::{Context, Result, Stage, refuse};
use bunhill_tables::{Kind, TableWriter, commit};

pub use crate::args::Args;
use crate::population::Population;
use crate::scan::Scan;

/// The most phenotyped samples, whose matrices then take 30 GB.
const MOST_SAMPLES: usize = 32_000;

impl Stage for Args {
    const NAME: &'static str = "associate";
    const EXAMPLE: &'static str = "\
bunhill associate -i mice.bed -s phenotypes.tsv --trait weight,glucose --formula '~ sex' -o associations.parquet
bunhill associate -i maize.hmp.txt -s traits.txt --trait EarHT --min-maf 0.05 -o associations.parquet";

    fn run(self, context: &Context) -> Result<()> {
        protect_companions(&self.input, &[Some(&self.output)])?;
        let (file, reading, sheet) = self.genotypes.open(&self.input, Some(&self.samples), context)?;
        let mut writer = TableWriter::create(&self.output)?;

        let mut genotypes: Genotypes<CallFile> = file.read(&reading)?;
        let joined = Joined::new(&self.samples, sheet.unwrap_or_default(), &mut genotypes.samples)?;
        let request =
            Request { traits: &self.traits, formula: self.formula.as_deref(), weights: self.weights.as_deref() };
        let phenotypes = Phenotypes::new(&request, &joined, &genotypes.samples)?;
        let reduce = |each: &Trait| Trait::lines(&each.records, &phenotypes.covariates, &format!("'{}'", each.name));
        let traits = phenotypes.traits.iter().map(reduce).collect::<Result<Vec<_>>>()?;
        let (samples, markers) = (phenotypes.phenotyped, genotypes.markers.len());
        if samples > MOST_SAMPLES {
            refuse!(
                at = self.samples,
                "{samples} samples have a phenotype, and the limit is {MOST_SAMPLES}",
                "test the cohorts apart"
            );
        }
        tracing::info!("{samples} samples with a phenotype, and {markers} markers");

        let population = Population {
            file: &genotypes.calls,
            samples: &phenotypes.order[..samples],
            ploidy: f64::from(reading.ploidy),
            min_maf: self.min_maf,
        };
        let relatedness = population.relatedness(&(0..markers).collect::<Vec<_>>())?;
        if relatedness.markers == 0 {
            refuse!(
                at = self.input,
                format!("no marker's rarer allele has a frequency of {} among the phenotyped samples", self.min_maf),
                "check the genotypes, or lower --min-maf"
            );
        }
        let groups = groups::groups(&genotypes.markers, !self.no_loco);
        let scan = Scan::new(&population, &relatedness, &groups, &traits)?;

        let mut records = Vec::new();
        for (place, each) in phenotypes.traits.iter().enumerate() {
            records.push(output::write(&mut writer, each, &scan.results(place)?, &genotypes, &population)?);
        }
        let step = context.step(Association {
            markers,
            kinship_markers: relatedness.markers,
            loco: groups.iter().any(|group| group.is_left_out),
            min_maf: self.min_maf,
            formula: self.formula.clone(),
            traits: records,
        });
        Ok(commit([writer.finish(&genotypes.metadata.then(Kind::Associations, step))?])?)
    }
}
