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

/// No host code has a value to call an atomic's method on, and other builtins panic before this.
fn device_only<T>() -> T {
    unreachable!("this exists on devices only")
}
