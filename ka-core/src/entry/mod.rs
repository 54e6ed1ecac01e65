//! The two sorts of kernel that a program launches. Here the language meets the runtime.

mod bound;
mod closure;

pub use bound::{Attributes, Bound, ByValue, Math, Reads, Updates, Writes, generic_arguments, group_shape};
pub use closure::{Closure, any_closure, new_closure};
