//! What `import` records.
