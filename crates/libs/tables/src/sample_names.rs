//! Samples' names, as programs decorate them.

/// What follows a prefix, which may be in any letter case, and in which R may have made each space a dot.
pub fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    start.replace('.', " ").eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The sample's own name within a column's name: without a file's folders and extensions, or MaxQuant's prefix.
pub fn short_name(column: &str) -> &str {
    const PREFIXES: [&str; 4] = ["LFQ intensity ", "Reporter intensity corrected ", "Intensity ", "iBAQ "];
    const SUFFIXES: &str = ".gz .bam .sam .cram .sorted _sorted .markdup .dedup Aligned.sortedByCoord.out Aligned.out \
        .dia .d .raw .wiff .mzML .cel .gpr";
    let mut name = PREFIXES.iter().find_map(|prefix| after(prefix, column)).unwrap_or(column);
    let unprefixed = name.len();
    for suffix in SUFFIXES.split_whitespace() {
        let parts = name.split_at_checked(name.len().saturating_sub(suffix.len()));
        name = parts.filter(|(_, end)| end.eq_ignore_ascii_case(suffix)).map_or(name, |(stem, _)| stem);
    }
    // Without an extension, a slash is part of a name such as `WT/KO`.
    if name.len() < unprefixed {
        name = name.rsplit(['/', '\\']).next().unwrap_or(name).trim_end_matches(['.', '_']);
    }
    if name.is_empty() { column } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_lose_only_what_programs_add() {
        let columns = ["/x/A_1.Aligned.sortedByCoord.out.bam", r"R:\K\A_1.d", "LFQ intensity A_1", "A_1.CEL.gz"];
        assert_eq!(columns.map(short_name), ["A_1"; 4]);
        assert_eq!(short_name("WT/KO.1"), "WT/KO.1");
    }
}
