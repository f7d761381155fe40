//! Kinship and restricted maximum likelihood.
