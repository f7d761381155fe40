//! What one trait's scan comes to: its threshold, its number of QTL, and its peaks.

use std::ops::Range;

use bunhill_contracts::records::qtl_scan::{Findings, Peak, Qtl};
use bunhill_formats::genetics::cross::Chromosome;
use bunhill_stats::fdr::q_values;

use crate::args::Args;
use crate::bayes::{credible_interval, genotype_means, penalty};
use crate::permutations::{Maxima, Strength};
use crate::scan::Curve;
use crate::selection::{Step, highest, search};

/// What is the same for every trait.
pub struct Examiner<'a> {
    pub map: &'a [Chromosome],
    pub args: &'a Args,
    pub seed: u64,
    /// Whether a trait that plainly has no peak may be permuted less.
    pub stops_early: bool,
}

impl Examiner<'_> {
    pub fn examine(&self, curve: &Curve, name: &str) -> Findings {
        let (regression, genome, args) = (curve.regression, curve.regression.genome, self.args);
        let top_of = |loci: &Range<usize>| loci.start + highest(&curve.lods[loci.clone()]);
        let tops: Vec<usize> = genome.chromosomes.iter().map(top_of).collect();
        let strengths: Vec<f64> = tops.iter().map(|&top| Strength::at(regression, top).of(curve.lods[top])).collect();
        let strongest = strengths[highest(&strengths)];
        let maxima = match args.permutations as usize {
            0 => None,
            count if self.stops_early => {
                Some(Maxima::until_settled(regression, curve.response, count, self.seed, strongest, args.alpha))
            }
            count => Some(Maxima::new(regression, curve.response, count, self.seed)),
        };
        let threshold = maxima.as_ref().map(|maxima| maxima.threshold(args.alpha));
        let threshold_at = |locus| threshold.map(|threshold| Strength::at(regression, locus).lod(threshold));

        let (steps, searched) = (search(curve.for_search, curve.response, args.max_qtl), &curve.for_search.genome.loci);
        // The model adds peaks only to a trait that has one, so that alpha is the chance of any for a null trait.
        let trusts_model = threshold.is_none_or(|threshold| strongest > threshold);
        let has_peak = |&chromosome: &usize| {
            threshold.is_some_and(|threshold| strengths[chromosome] > threshold)
                || trusts_model && steps.iter().any(|step| searched[step.locus].chromosome == chromosome)
        };
        let peak = |chromosome: usize| Peak {
            p_value: maxima.as_ref().map(|maxima| maxima.p_value(strengths[chromosome])),
            ..self.peak(curve, chromosome, tops[chromosome])
        };
        let qtl = |step: &Step| Qtl {
            chromosome: self.map[searched[step.locus].chromosome].name.clone(),
            position: searched[step.locus].position,
            log10_bayes_factor: step.log10_bayes_factor,
        };
        Findings {
            place: curve.place,
            name: name.to_owned(),
            individuals: regression.rows.len(),
            max_lod: curve.lods[highest(curve.lods)],
            threshold: threshold_at(0),
            x_threshold: genome.x.as_ref().and_then(|_| threshold_at(genome.autosomal)),
            p_value: maxima.as_ref().map(|maxima| maxima.p_value(strongest)),
            n_qtl: steps.len(),
            model: steps.iter().map(qtl).collect(),
            peaks: (0..tops.len()).filter(has_peak).map(peak).collect(),
        }
    }

    fn peak(&self, curve: &Curve, chromosome: usize, top: usize) -> Peak {
        let (genome, map) = (curve.regression.genome, &self.map[chromosome]);
        let (loci, lod, position) =
            (genome.chromosomes[chromosome].clone(), curve.lods[top], genome.loci[top].position);
        let nearness: Vec<f64> = map.positions.iter().map(|marker| -(marker - position).abs()).collect();
        let (means, variance_explained) = genotype_means(curve.regression, curve.values, top, self.args.prior_ratio);
        Peak {
            chromosome: map.name.clone(),
            position,
            marker: map.markers[highest(&nearness)].clone(),
            lod,
            log10_bayes_factor: lod - penalty(curve.regression, top),
            interval: credible_interval(&genome.loci[loci.clone()], &curve.posterior[loci], self.args.level),
            p_value: None,
            q_value: None,
            variance_explained,
            means,
        }
    }
}

/// Gives each peak the least false discovery rate across traits at which a trait with that p-value would be called.
/// Returns each trait's own.
pub fn add_q_values(findings: &mut [Findings]) -> Vec<f64> {
    let mut p_values: Vec<f64> = findings.iter().filter_map(|each| each.p_value).collect();
    p_values.sort_by(f64::total_cmp);
    let (q_values, traits) = (q_values(&p_values), p_values.len() as f64);
    let q_value = |p_value: f64| {
        let below = p_values.partition_point(|&other| other < p_value);
        // A trait's further peak lies between two traits' best, and gains nothing from itself.
        let among_stronger = p_value * traits / below as f64;
        q_values.get(below).copied().unwrap_or(1.0).min(among_stronger)
    };
    findings.iter_mut().flat_map(|each| &mut each.peaks).for_each(|peak| peak.q_value = peak.p_value.map(q_value));
    q_values
}

pub fn log(findings: &Findings) {
    let Findings { name, individuals, n_qtl, .. } = findings;
    let threshold = findings.threshold.map(|lod| format!(", threshold {lod:.2}")).unwrap_or_default();
    let on_x = findings.x_threshold.filter(|&lod| findings.threshold.is_some_and(|other| (lod - other).abs() > 0.005));
    let on_x = on_x.map(|lod| format!(" ({lod:.2} on X)")).unwrap_or_default();
    tracing::info!("{name}: {individuals} individuals{threshold}{on_x}, {n_qtl} QTL by Bayes factor");
    for Peak { chromosome, position, lod, interval: [low, high], p_value, .. } in &findings.peaks {
        let p_value = p_value.map(|p_value| format!(", genome-wide p {p_value:.1e}")).unwrap_or_default();
        tracing::info!("  chromosome {chromosome} at {position:.1} cM ({low:.1} to {high:.1}): LOD {lod:.2}{p_value}");
    }
}
