//! Genotypes, crosses and their phenotypes.

pub mod cross;
pub mod genotypes;
