//! What `contrast` records.
