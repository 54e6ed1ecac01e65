//! Kernels keep their arrays on the stack, and the thread that calls one may have little left. So each thread that
//! runs kernels has another stack for them, whose pages cost nothing until they are used.

use corosensei::stack::DefaultStack;
use std::cell::Cell;
use std::io;

/// The room for what the compiler spills, and for the arrays of most kernels.
const USUAL_BYTES: usize = 8 << 20;

/// Runs `kernel` with room for this many bytes of arrays.
#[inline]
pub fn with_room(array_bytes: usize, kernel: impl FnOnce()) -> io::Result<()> {
    thread_local!(static STACK: Cell<Option<(DefaultStack, usize)>> = const { Cell::new(None) });
    let bytes = (array_bytes + USUAL_BYTES / 2).next_multiple_of(USUAL_BYTES);
    // A thread that is ending has lost its own.
    let (mut stack, bytes) = match STACK.try_with(Cell::take) {
        Ok(Some(own @ (_, room))) if room >= bytes => own,
        _ => (DefaultStack::new(bytes)?, bytes),
    };
    corosensei::on_stack(&mut stack, kernel);
    _ = STACK.try_with(|own| own.set(Some((stack, bytes))));
    Ok(())
}
