//! Help with [`Queue::fill`], for drivers that take only some patterns.

use super::{Bytes, Queue};
use crate::Result;

/// The first of `lengths` with which `pattern` repeats itself a whole number of times.
pub fn period_of(pattern: &[u8], lengths: impl IntoIterator<Item = usize>) -> Option<usize> {
    lengths.into_iter().find(|&len| pattern.chunks(len).all(|chunk| Some(chunk) == pattern.get(..len)))
}

/// Fills with any pattern, by writing it once and then doubling what is already written.
pub fn fill_by_copies(queue: &(impl Queue + ?Sized), to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
    let mut done = pattern.len();
    queue.write(Bytes { len: done, ..to }, pattern)?;
    while done < to.len {
        let len = done.min(to.len - done);
        queue.copy(Bytes { offset: to.offset + done, len, ..to }, Bytes { len, ..to })?;
        done += len;
    }
    Ok(())
}
