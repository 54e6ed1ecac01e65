//! Operators, on values that may be missing. With these no algorithm needs an identity.

use ka_core::{Closure, device};

/// Those of the two that are there, combined.
#[device]
pub fn join<T>(a: Option<T>, b: Option<T>, op: &Closure<impl Fn(T, T) -> T>) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(op(a, b)),
        (a, None) => a,
        (None, b) => b,
    }
}

/// `value`, after `before` if that is there.
#[device]
pub fn after<T>(before: Option<T>, value: T, op: &Closure<impl Fn(T, T) -> T>) -> T {
    match before {
        Some(before) => op(before, value),
        None => value,
    }
}
