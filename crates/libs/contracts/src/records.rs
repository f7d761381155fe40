//! What each stage fitted, as it records it in a table's history.
