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
/// Bytes that a workbook unpacks to.
pub const WORKBOOK_BYTES: u64 = 2 << 30;

/// The most bytes that `compressed` bytes may unpack to. Sparse counts and genotypes reach about 200 times.
pub fn unpacked(compressed: u64) -> u64 {
    compressed.saturating_mul(500).max(64 << 20)
}
