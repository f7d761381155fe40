//! Counts, centring and absence.
