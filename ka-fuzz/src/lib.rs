//! Runs IR on any backend, for tests.

mod case;

pub use case::{Case, Outcome};
