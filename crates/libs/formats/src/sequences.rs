//! Sequences, alignments and distances.

pub mod fasta;
pub mod phylip;
