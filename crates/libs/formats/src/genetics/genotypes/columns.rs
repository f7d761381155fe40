//! The names under which tables of genotypes describe their markers, best first.

use crate::text::simplified;

pub(super) const CHROMOSOME: &[&str] = &["chromosome", "chrom", "chr"];
pub(super) const POSITION: &[&str] = &["position", "pos", "bp", "cm"];
pub(super) const EFFECT_ALLELE: &[&str] = &["effect_allele", "counted", "allele1", "a1", "alt"];
pub(super) const OTHER_ALLELE: &[&str] = &["other_allele", "allele2", "a2", "ref", "alt"];

pub(super) fn is_one_of(name: &str, names: &[&str]) -> bool {
    let name = simplified(name);
    names.iter().any(|known| simplified(known) == name)
}

/// The place of the column that has the best of these names.
pub(super) fn find<S: AsRef<str>>(header: &[S], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|&name| header.iter().position(|column| is_one_of(column.as_ref(), &[name])))
}
