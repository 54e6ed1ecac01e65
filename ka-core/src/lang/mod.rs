//! What kernels can call that is `ka`'s own.

mod atomic;
mod escape;
mod item;
mod number;
mod view;

pub use atomic::{Atomic, AtomicValue};
pub use escape::native;
pub use item::*;
pub use number::{Float, Int, Number};
pub use view::{View, ViewMut};

/// The body of a function whose twin builds IR. The macros take the closure; the host is left with this.
macro_rules! builtin {
    ($($lower:tt)*) => {
        crate::lang::device_only()
    };
}
use builtin;

/// Only an atomic's methods could get here, and safe host code has no atomic to call them on.
fn device_only<T>() -> T {
    panic!("`Atomic` exists on devices only: on the host, use `std::sync::atomic`")
}
