//! What one trait's scan comes to: its threshold, its number of QTL, and its peaks.

use bunhill_formats::genetics::cross::Chromosome;
use bunhill_stats::summary::quantile;
use bunhill_tables::Frame;
use serde::Serialize;

use crate::args::Args;
use crate::bayes::{GenotypeMean, credible_interval, genotype_means, penalty};
use crate::genome::{Genome, Locus};
use crate::scan::Curve;
use crate::selection::{highest, search};

/// The findings for one trait.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    /// The trait's place among all traits.
    pub place: usize,
    pub name: String,
    pub individuals: usize,
    pub max_lod: f64,
    /// `None` without permutations.
    pub threshold: Option<f64>,
    pub n_qtl: usize,
    /// The chosen model's QTL, in the order of their choosing.
    pub model: Vec<Qtl>,
    pub peaks: Vec<Peak>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Qtl {
    pub chromosome: String,
    pub position: f64,
    /// For adding it to the QTL before it.
    pub log10_bayes_factor: f64,
}

/// The top of a chromosome that passes the threshold or holds one of the model's QTL.
#[derive(Clone, Debug, Serialize)]
pub struct Peak {
    pub chromosome: String,
    pub position: f64,
    /// The nearest marker.
    pub marker: String,
    pub lod: f64,
    pub log10_bayes_factor: f64,
    pub interval: [f64; 2],
    /// Genome-wide.
    pub p_value: Option<f64>,
    pub variance_explained: f64,
    pub means: Vec<GenotypeMean>,
}

impl Findings {
    pub fn new(curve: &Curve, name: &str, map: &[Chromosome], args: &Args, seed: u64) -> Self {
        let (regression, genome) = (curve.regression, curve.regression.genome);
        let mut maxima = regression.permuted_maxima(curve.response, args.permutations as usize, seed);
        let threshold = (!maxima.is_empty()).then(|| quantile(&mut maxima, 1.0 - args.alpha));
        let steps = search(regression, curve.response, curve.products, args.max_qtl);
        let peak_of = |(chromosome, loci): (&Chromosome, &std::ops::Range<usize>)| {
            let top = loci.start + highest(&curve.lods[loci.clone()]);
            let (lod, position) = (curve.lods[top], genome.loci[top].position);
            if threshold.is_none_or(|threshold| lod <= threshold)
                && !steps.iter().any(|step| loci.contains(&step.locus))
            {
                return None;
            }
            let nearness: Vec<f64> = chromosome.positions.iter().map(|marker| -(marker - position).abs()).collect();
            let (means, variance_explained) = genotype_means(regression, curve.values, top, args.prior_ratio);
            let as_high = maxima.iter().filter(|&&maximum| maximum >= lod).count();
            Some(Peak {
                chromosome: chromosome.name.clone(),
                position,
                marker: chromosome.markers[highest(&nearness)].clone(),
                lod,
                log10_bayes_factor: lod - penalty(regression),
                interval: credible_interval(&genome.loci[loci.clone()], &curve.posterior[loci.clone()], args.level),
                p_value: threshold.map(|_| (as_high + 1) as f64 / (maxima.len() + 1) as f64),
                variance_explained,
                means,
            })
        };
        let to_qtl = |step: &crate::selection::Step| {
            let Locus { chromosome, position, .. } = genome.loci[step.locus];
            Qtl { chromosome: map[chromosome].name.clone(), position, log10_bayes_factor: step.log10_bayes_factor }
        };
        Self {
            place: curve.place,
            name: name.to_owned(),
            individuals: regression.rows.len(),
            max_lod: curve.lods[highest(curve.lods)],
            threshold,
            n_qtl: steps.len(),
            model: steps.iter().map(to_qtl).collect(),
            peaks: map.iter().zip(&genome.chromosomes).filter_map(peak_of).collect(),
        }
    }

    pub fn log(&self) {
        let threshold = self.threshold.map(|threshold| format!(", threshold {threshold:.2}")).unwrap_or_default();
        tracing::info!(
            "{}: {} individuals{threshold}, {} QTL by Bayes factor",
            self.name,
            self.individuals,
            self.n_qtl
        );
        for Peak { chromosome, position, lod, interval: [low, high], .. } in &self.peaks {
            tracing::info!("  chromosome {chromosome} at {position:.1} cM ({low:.1} to {high:.1}): LOD {lod:.2}");
        }
    }
}

/// The table of peaks. `features` describes all the traits.
pub fn frame(findings: &[Findings], genome: &Genome, features: &Frame) -> Frame {
    let rows = || findings.iter().flat_map(|each| each.peaks.iter().map(move |peak| (each, peak)));
    let peaks = || rows().map(|(_, peak)| peak);
    let model_positions = |(each, peak): (&Findings, &Peak)| {
        let here = each.model.iter().filter(|qtl| qtl.chromosome == peak.chromosome);
        Some(here.map(|qtl| format!("{:.2}", qtl.position)).collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())
    };
    let mut frame = Frame::default();
    frame
        .put_text("trait", rows().map(|(each, _)| &each.name))
        .put_text("chromosome", peaks().map(|peak| &peak.chromosome))
        .put_numbers("position", peaks().map(|peak| peak.position))
        .put_text("marker", peaks().map(|peak| &peak.marker))
        .put_numbers("lod", peaks().map(|peak| peak.lod))
        .put_numbers("log10_bayes_factor", peaks().map(|peak| peak.log10_bayes_factor))
        .put_numbers("credible_low", peaks().map(|peak| peak.interval[0]))
        .put_numbers("credible_high", peaks().map(|peak| peak.interval[1]))
        .put_numbers("threshold", rows().map(|(each, _)| each.threshold.unwrap_or(f64::NAN)))
        .put_numbers("p_value", peaks().map(|peak| peak.p_value.unwrap_or(f64::NAN)))
        .put_numbers("variance_explained", peaks().map(|peak| peak.variance_explained))
        .put_integers("n_qtl", rows().map(|(each, _)| each.n_qtl as i64))
        .put_optional_text("model_positions", rows().map(model_positions));
    for (state, genotype) in genome.breeding.genotypes().iter().enumerate() {
        let means = || peaks().map(|peak| &peak.means[state]);
        frame
            .put_numbers(&format!("mean_{genotype}"), means().map(|mean| mean.shrunk))
            .put_numbers(&format!("sd_{genotype}"), means().map(|mean| mean.sd))
            .put_numbers(&format!("raw_mean_{genotype}"), means().map(|mean| mean.raw))
            .put_numbers(&format!("n_{genotype}"), means().map(|mean| mean.count));
    }
    frame.annotate(&features.take(&rows().map(|(each, _)| each.place).collect::<Vec<_>>()));
    frame
}
