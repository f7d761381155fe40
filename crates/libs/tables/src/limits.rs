//! The most that a file may hold. Each limit is far above real data, and is listed in `docs/formats.md`.

/// Columns of a matrix.
pub const COLUMNS: usize = 200_000;
/// Columns of a sheet or a table, and annotation columns of a matrix.
pub const TEXT_COLUMNS: usize = 10_000;
/// Bytes in one cell.
pub const CELL_BYTES: usize = 16 << 20;
/// Bytes in one line.
pub const LINE_BYTES: usize = 64 << 20;
/// Bytes held as text: a matrix's ids and annotations, a whole text table, or a workbook's cells.
pub const TEXT_BYTES: usize = 1 << 30;
/// Values of a matrix that is made from a long table, which are held in memory: 2 GB.
pub const PIVOTED_VALUES: usize = 250_000_000;
/// Bytes that a workbook unpacks to.
pub const WORKBOOK_BYTES: u64 = 2 << 30;

/// The most values in a row group or a streamed block: 64 MB, or twice that for a very wide table, whose footer
/// holds an entry for each column of each row group.
pub(crate) fn group_values(columns: usize) -> usize {
    if columns > 1 << 14 { 1 << 24 } else { 1 << 23 }
}

/// The most bytes that `compressed` bytes may unpack to. Sparse counts and genotypes reach about 200 times.
pub fn unpacked(compressed: u64) -> u64 {
    compressed.saturating_mul(500).max(64 << 20)
}

/// The most that each claim may take, so that together they take no more than the whole.
pub fn fair_share(claims: impl Iterator<Item = usize>, mut whole: usize) -> usize {
    let mut claims: Vec<usize> = claims.collect();
    claims.sort_unstable();
    for (place, &claim) in claims.iter().enumerate() {
        let even = whole / (claims.len() - place);
        if claim > even {
            return even;
        }
        whole -= claim;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_claims_leave_their_share_to_large_ones() {
        assert_eq!(fair_share([10, 500, 900].into_iter(), 610), 300);
    }
}
