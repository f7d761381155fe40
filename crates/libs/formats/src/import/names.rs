//! What a column's name says about it.

use std::collections::HashSet;

use crate::text::simplified;

const IDS: &str = "id ids idref feature features featureid gene genes geneid geneids ensembl ensemblid ensemblgeneid \
    entrez entrezid entrezgene entrezgeneid probe probeid probeset probesetid protein proteinid proteinids transcript \
    transcriptid targetid accession marker markerid snp snpid rsid name rowname rownames row rn index unnamed0";
const ANNOTATIONS: &str = "symbol genesymbol genename genenames description length genelength exonlength \
    effectivelength width strand biotype genebiotype genetype gccontent printtip nsequences nproteotypicsequences \
    proteotypic precursorcharge basemean aveexpr logfc log2foldchange pvalue padj adjpval";
const CHROMOSOMES: &str = "chr chrom chromosome chromosomename seqnames";
/// Without a chromosome beside them, these could be samples: a positive control, or time points.
const PLACES: &str = "start end stop pos position startposition endposition";

fn is_among(name: &str, known: &str) -> bool {
    let name = simplified(name);
    known.split_whitespace().any(|known| known == name)
}

/// Whether a column of this name holds identifiers, even if they are numbers.
pub(super) fn names_ids(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '.']).next().unwrap_or_default();
    is_among(name, IDS) || last_word.eq_ignore_ascii_case("id")
}

/// Whether each column describes the features, by its name, even if it holds numbers.
pub(super) fn name_annotations(names: &[String]) -> Vec<bool> {
    let has_chromosome = names.iter().any(|name| is_among(name, CHROMOSOMES));
    let lists = [IDS, ANNOTATIONS, CHROMOSOMES, if has_chromosome { PLACES } else { "" }];
    let known: HashSet<&str> = lists.iter().flat_map(|list| list.split_whitespace()).collect();
    names.iter().map(|name| known.contains(simplified(name).as_str())).collect()
}

/// The position of a name: as it is spelled, or else in any letter case and with any punctuation.
pub(super) fn position(names: &[String], wanted: &str) -> Option<usize> {
    let exact = names.iter().position(|name| name == wanted);
    let wanted = simplified(wanted);
    exact.or_else(|| names.iter().position(|name| !wanted.is_empty() && simplified(name) == wanted))
}

/// Whether a name fits a pattern in which `*` stands for anything.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let rest = parts.next().and_then(|first| name.strip_prefix(first));
    let Some(last) = parts.next_back() else { return rest == Some("") };
    let rest = parts.fold(rest, |rest, part| Some(rest?.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_anything() {
        assert!(matches("LFQ *", "LFQ a") && matches("*_R*.bam", "a_R1.bam") && matches("a", "a"));
        assert!(!matches("a", "ab") && !matches("ab*ba", "aba"));
    }
}
