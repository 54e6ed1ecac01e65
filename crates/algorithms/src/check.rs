//! What a call is refused for.

use ka_core::{Error, ErrorKind, Int, Result};
use std::fmt::Display;

pub fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

/// The buffer `name` must have `needed` elements, for the reason `why`.
pub fn length(name: &str, len: usize, needed: usize, why: impl Display) -> Result<()> {
    if len == needed {
        return Ok(());
    }
    Err(invalid(format!("`{name}` has {len} elements, but needs {needed}: {why}")))
}

/// Every position up to and including `greatest` must fit an `I`.
pub fn positions<I: Int>(greatest: usize) -> Result<()> {
    if greatest as u128 <= I::MAX.cast() {
        return Ok(());
    }
    let name = std::any::type_name::<I>();
    Err(invalid(format!("positions go up to {greatest}, which `{name}` can't hold: use a buffer of wider integers")))
}
