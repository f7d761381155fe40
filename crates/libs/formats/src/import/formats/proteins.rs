//! How search engines mark decoys and contaminants: by a column of flags, or by a tag on the protein's accession.

use crate::delimited::Exclusion;
use crate::import::header::Header;
use crate::import::left_out::{CONTAMINANTS, DECOYS};
use crate::text::simplified;

const FLAGS: [(&str, &str); 6] = [
    ("Reverse", DECOYS),
    ("Decoy", DECOYS),
    ("Potential contaminant", CONTAMINANTS),
    ("Contaminant", CONTAMINANTS),
    ("PG.IsContaminant", CONTAMINANTS),
    ("Only identified by site", "identified only by a site"),
];
const DECOY_TAGS: [&str; 4] = ["REV__", "rev_", "DECOY_", "decoy_"];
/// Those of MaxQuant, DIA-NN, FragPipe and the Hao group's library.
const CONTAMINANT_TAGS: [&str; 6] = ["CON__", "CON_", "cRAP", "contam_", "Cont_", "CONTAMINANT_"];

fn is_set(flag: &str) -> bool {
    ["+", "true", "1"].iter().any(|set| flag.eq_ignore_ascii_case(set))
}

fn has_tag(name: &str, tags: &[&str]) -> bool {
    tags.iter().any(|tag| name.starts_with(tag))
}

fn is_decoy(group: &str) -> bool {
    has_tag(group, &DECOY_TAGS)
}

/// Whether any member of a group is tagged, before its whole name or before the accession in `sp|P00761|TRYP_PIG`.
fn is_contaminant(group: &str) -> bool {
    group.split(';').flat_map(|member| member.trim().split('|').take(2)).any(|name| has_tag(name, &CONTAMINANT_TAGS))
}

/// The rules for a table's columns of flags, and for the tags in its columns of `proteins`.
pub(super) fn exclusions(header: &Header, proteins: &[usize]) -> Vec<Exclusion> {
    let flags = FLAGS
        .iter()
        .filter_map(|&(name, reason)| Some(Exclusion { column: header.find(name)?, applies: is_set, reason }));
    let tags = proteins.iter().flat_map(|&column| {
        [
            Exclusion { column, applies: is_decoy, reason: DECOYS },
            Exclusion { column, applies: is_contaminant, reason: CONTAMINANTS },
        ]
    });
    flags.chain(tags).collect()
}

/// The rules for any program's table, in which tags are sought in each column that is named for proteins.
pub(in crate::import) fn flag_or_tag_exclusions(header: &Header) -> Vec<Exclusion> {
    exclusions(header, &header.family(|name| simplified(name).contains("protein")).unwrap_or_default())
}
