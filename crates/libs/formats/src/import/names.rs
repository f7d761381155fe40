//! What a column's name says about it.

use std::collections::HashSet;

use bunhill_tables::sample_names::short_name;

use crate::text::simplified;

const IDS: &str = "id ids idref feature features featureid gene genes geneid geneids ensembl ensemblid ensemblgeneid \
    entrez entrezid entrezgene entrezgeneid probe probeid probeset probesetid protein proteinid proteinids transcript \
    transcriptid targetid accession marker markerid snp snpid rsid name rowname rownames row rn index unnamed0";
/// Names that serve as ids where there is nothing better.
const LABELS: &str = "symbol genesymbol genename genenames peak peakname region cpg site peptide sequence precursor";
const ANNOTATIONS: &str = "symbol genesymbol genename genenames description length genelength exonlength \
    effectivelength width strand biotype genebiotype genetype gccontent printtip nsequences nproteotypicsequences \
    proteotypic precursorcharge basemean aveexpr logfc log2foldchange pvalue padj adjpval \
    peptides npeptides uniquepeptides ntranscripts nfeatures nrows";
const CHROMOSOMES: &str = "chr chrom chromosome chromosomename seqname seqnames contig scaffold";
const STARTS: &str = "start chromstart startposition pos position";
const ENDS: &str = "end stop chromend endposition";
/// BED's other columns of numbers.
const OF_REGIONS: &str = "score summit thickstart thickend";
/// The names of a column of sample ids, simplified, best first.
pub(super) const SAMPLE_COLUMNS: [&str; 5] = ["sample", "sampleid", "samplename", "samples", "sampleids"];
const RUNS: &str = "run runname rawfile filename replicatename bioreplicate";

fn is_among(name: &str, known: &str) -> bool {
    let name = simplified(name);
    known.split_whitespace().any(|known| known == name)
}

/// Whether a column of this name holds identifiers, even if they are numbers.
pub(super) fn names_ids(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '.']).next().unwrap_or_default();
    is_among(name, IDS) || last_word.eq_ignore_ascii_case("id")
}

pub(super) fn names_labels(name: &str) -> bool {
    is_among(name, LABELS)
}

/// Whether a column of this name says which sample a row is of.
pub(super) fn names_samples(name: &str) -> bool {
    SAMPLE_COLUMNS.contains(&simplified(name).as_str()) || is_among(name, RUNS)
}

pub(super) fn has_sample_column(names: &[String]) -> bool {
    names.iter().any(|name| SAMPLE_COLUMNS.contains(&simplified(name).as_str()))
}

/// What is left of a sample's name in every spelling that a program or R gives it.
pub(super) fn sample_key(name: &str) -> String {
    let key = simplified(short_name(name));
    key.strip_prefix('x').filter(|rest| rest.starts_with(char::is_numeric)).map(String::from).unwrap_or(key)
}

/// The columns that write a place as `chromosome:start-end` or `chromosome:position`, if the table has them.
pub(super) fn place(names: &[String]) -> Vec<(&'static str, usize)> {
    let find = |mark, known| Some((mark, names.iter().position(|name| is_among(name, known))?));
    let start = find("", CHROMOSOMES).and_then(|chromosome| Some([chromosome, find(":", STARTS)?]));
    start.map_or_else(Vec::new, |start| start.into_iter().chain(find("-", ENDS)).collect())
}

/// Whether each column describes the features, by its name, even if it holds numbers.
pub(super) fn name_annotations(names: &[String]) -> Vec<bool> {
    let has_chromosome = names.iter().any(|name| is_among(name, CHROMOSOMES));
    let mut lists = vec![IDS, ANNOTATIONS, CHROMOSOMES];
    // Without a chromosome beside them, these could be samples: a positive control, or time points.
    lists.extend([STARTS, ENDS, OF_REGIONS].into_iter().filter(|_| has_chromosome));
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
