//! Samples' names, as programs decorate them.
//!
//! Letter case is ignored, and R may have made each space or mark a dot.

/// MaxQuant's families of columns.
const PREFIXES: [&str; 4] = ["LFQ intensity ", "Reporter intensity corrected ", "Intensity ", "iBAQ "];
/// FragPipe's, each before any that it ends in.
const QUANTITIES: [&str; 7] = [
    " MaxLFQ Unique Intensity",
    " MaxLFQ Total Intensity",
    " MaxLFQ Intensity",
    " Razor Intensity",
    " Unique Intensity",
    " Total Intensity",
    " Intensity",
];
/// What the files of aligners and instruments end in, outermost first.
const EXTENSIONS: &str = ".gz .bam .sam .cram .sorted _sorted .markdup .dedup Aligned.sortedByCoord.out Aligned.out \
    .dia .d .raw .wiff .htrms .mzML .cel .gpr";

fn is_alike(written: &str, wanted: &str) -> bool {
    let is_same = |(written, wanted): (u8, u8)| {
        written.eq_ignore_ascii_case(&wanted) || written == b'.' && !wanted.is_ascii_alphanumeric()
    };
    written.bytes().zip(wanted.bytes()).all(is_same)
}

/// What follows a prefix.
pub fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    is_alike(start, prefix).then_some(rest)
}

/// What precedes a suffix.
pub fn before<'a>(suffix: &str, name: &'a str) -> Option<&'a str> {
    let (rest, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    is_alike(end, suffix).then_some(rest)
}

/// The run and the field of a column of Spectronaut's pivot report, such as `[1] run.raw.PG.Quantity`.
pub fn spectronaut_column(name: &str) -> Option<(&str, &str)> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let numbered = name.strip_prefix('[').or_else(|| name.strip_prefix("X."));
    let rest = numbered.and_then(|rest| after("] ", rest.trim_start_matches(is_digit))).unwrap_or(name);
    let level = [".PG.", ".PEP.", ".EG.", ".FG.", ".PTM."].iter().filter_map(|level| rest.rfind(level)).max()?;
    Some((&rest[..level], &rest[level + 1..]))
}

/// The file and channel in a column of Proteome Discoverer: `F1: 126` in `Abundance: F1: 126, Sample, treated`.
pub fn discoverer_file<'a>(family: &[&str], name: &'a str) -> Option<&'a str> {
    let is_mark = |letter: char| !letter.is_alphanumeric();
    let rest = family.iter().try_fold(name, |rest, word| Some(after(word, rest)?.trim_start_matches(is_mark)))?;
    let number = rest.split(is_mark).next()?.strip_prefix('F')?;
    number.parse::<u32>().ok()?;
    let role = ["Sample", "Control", "Standard"].iter().filter_map(|role| rest.find(role)).min();
    Some(rest[..role.unwrap_or(rest.len())].trim_end_matches(is_mark))
}

/// The sample's own name within a column's name: without a file's folders and extensions, or the words with which
/// a search engine names a quantity.
pub fn short_name(column: &str) -> &str {
    let families: [&[&str]; 2] = [&["Abundance"], &["Abundances", "Normalized"]];
    let undecorated = (PREFIXES.iter().find_map(|prefix| after(prefix, column)))
        .or_else(|| QUANTITIES.iter().find_map(|suffix| before(suffix, column)))
        .or_else(|| spectronaut_column(column).map(|(run, _)| run))
        .or_else(|| families.iter().find_map(|family| discoverer_file(family, column)))
        .unwrap_or(column);
    let mut name = undecorated;
    for extension in EXTENSIONS.split_whitespace() {
        let parts = name.split_at_checked(name.len().saturating_sub(extension.len()));
        name = parts.filter(|(_, end)| end.eq_ignore_ascii_case(extension)).map_or(name, |(stem, _)| stem);
    }
    // Without an extension, a slash is part of a name such as `WT/KO`.
    if name.len() < undecorated.len() {
        name = name.rsplit(['/', '\\']).next().unwrap_or(name).trim_end_matches(['.', '_']);
    }
    if name.is_empty() { column } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_lose_only_what_programs_add() {
        let files = ["/x/A_1.Aligned.sortedByCoord.out.bam", r"R:\K\A_1.d", "A_1.CEL.gz"];
        let quantities =
            ["LFQ intensity A_1", "A_1.MaxLFQ.Intensity", "[12] A_1.raw.PG.Quantity", "X.12..A_1.d.PG.Quantity"];
        assert!(files.iter().chain(&quantities).all(|column| short_name(column) == "A_1"));
        assert_eq!(["Abundance: F1: 126, Sample, a", "Abundance.F2.Sample"].map(short_name), ["F1: 126", "F2"]);
        assert_eq!(short_name("WT/KO.1"), "WT/KO.1");
    }
}
