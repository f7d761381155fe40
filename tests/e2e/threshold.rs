//! Moderated tests and calls, from our tables and other tools'.
