//! Compilers recurse as deep as a kernel nests, and the thread that launches it may have a small stack.

use crate::{Error, ErrorKind, Result};
use std::thread;

/// Room for the deepest kernel, even in a debug build. Only the part that is used is ever mapped in.
const STACK_BYTES: usize = 64 << 20;

/// Runs a step of a compile on a thread that has a large stack.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    on_stack_of(STACK_BYTES, work)
}

/// The same with a stack of this size.
pub fn on_stack_of<T: Send>(bytes: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let spawned = thread::Builder::new().name("ka compiler".into()).stack_size(bytes).spawn_scoped(scope, work);
        let no_thread =
            |error| Error::new(ErrorKind::OutOfMemory, format!("could not start a thread to compile on: {error}"));
        spawned.map_err(no_thread)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
