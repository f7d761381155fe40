//! The columns of the scan that every trait shares, and the table of peaks.

use bunhill_contracts::columns::{CREDIBLE_HIGH, CREDIBLE_LOW, LOG10_BAYES_FACTOR, P_VALUE, Q_VALUE};
use bunhill_contracts::records::qtl_scan::{Findings, GenotypeMean, Peak};
use bunhill_formats::genetics::cross::Chromosome;
use bunhill_tables::Frame;

use crate::genome::Genome;

pub fn loci(genome: &Genome, map: &[Chromosome]) -> Frame {
    let loci = || genome.loci.iter();
    let markers = loci().map(|locus| locus.marker.map(|marker| &map[locus.chromosome].markers[marker]));
    let mut frame = Frame::default();
    frame
        .put_text("chromosome", loci().map(|locus| &map[locus.chromosome].name))
        .put_numbers("position", loci().map(|locus| locus.position))
        .put_optional_text("marker", markers);
    frame
}

/// `features` describes all the traits.
pub fn peaks(findings: &[Findings], genome: &Genome, x_name: Option<&String>, features: &Frame) -> Frame {
    let rows = || findings.iter().flat_map(|each| each.peaks.iter().map(move |peak| (each, peak)));
    let peaks = || rows().map(|(_, peak)| peak);
    let model_positions = |(each, peak): (&Findings, &Peak)| {
        let here = each.model.iter().filter(|qtl| qtl.chromosome == peak.chromosome);
        Some(here.map(|qtl| format!("{:.2}", qtl.position)).collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())
    };
    let threshold = |(each, peak): (&Findings, &Peak)| {
        if Some(&peak.chromosome) == x_name { each.x_threshold } else { each.threshold }.unwrap_or(f64::NAN)
    };
    let mut frame = Frame::default();
    frame
        .put_text("trait", rows().map(|(each, _)| &each.name))
        .put_text("chromosome", peaks().map(|peak| &peak.chromosome))
        .put_numbers("position", peaks().map(|peak| peak.position))
        .put_text("marker", peaks().map(|peak| &peak.marker))
        .put_numbers("lod", peaks().map(|peak| peak.lod))
        .put_numbers(LOG10_BAYES_FACTOR, peaks().map(|peak| peak.log10_bayes_factor))
        .put_numbers(CREDIBLE_LOW, peaks().map(|peak| peak.interval[0]))
        .put_numbers(CREDIBLE_HIGH, peaks().map(|peak| peak.interval[1]))
        .put_numbers("threshold", rows().map(threshold))
        .put_numbers(P_VALUE, peaks().map(|peak| peak.p_value.unwrap_or(f64::NAN)))
        .put_numbers(Q_VALUE, peaks().map(|peak| peak.q_value.unwrap_or(f64::NAN)))
        .put_numbers("variance_explained", peaks().map(|peak| peak.variance_explained))
        .put_integers("n_qtl", rows().map(|(each, _)| each.n_qtl as i64))
        .put_optional_text("model_positions", rows().map(model_positions));
    let on_x = genome.x.iter().flat_map(|x| &x.classes).flat_map(|class| &class.genotypes);
    for &genotype in genome.breeding.genotypes().iter().chain(on_x) {
        let column = |value: fn(&GenotypeMean) -> Option<f64>| {
            let means =
                peaks().map(move |peak| peak.means.iter().find(|mean| mean.genotype.as_deref() == Some(genotype)));
            means.map(move |mean| mean.and_then(value).unwrap_or(f64::NAN))
        };
        frame
            .put_numbers(&format!("mean_{genotype}"), column(|mean| mean.shrunk))
            .put_numbers(&format!("sd_{genotype}"), column(|mean| Some(mean.sd)))
            .put_numbers(&format!("raw_mean_{genotype}"), column(|mean| mean.raw))
            .put_numbers(&format!("n_{genotype}"), column(|mean| Some(mean.count)));
    }
    frame.annotate(&features.take(&rows().map(|(each, _)| each.place).collect::<Vec<_>>()));
    frame
}
