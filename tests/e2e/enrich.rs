//! Gene-set tests.
