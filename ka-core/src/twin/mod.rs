//! What the macros' output calls: how a function describes itself on stable Rust.
//!
//! A macro sees syntax only. So beside the user's function it emits a *twin*: the same signature, and
//! the same body with a [`Slot`] round each literal, operand and call. That body stands after a
//! `loop {}`, where rustc infers types but neither checks borrows nor generates code. The slots end
//! up with the very types of the user's function, and are then read as [`Fact`]s.
//!
//! A twin is never called. Its result type, a [`Call`], names a closure that captures nothing, and
//! that closure, made from its type alone, gives the [`Function`] that lowering reads.

mod bound;
mod closure;
mod description;
mod fact_tree;
pub mod facts;
mod format;
pub mod inherent;
mod lookup;
mod origin;
mod overrides;
mod slot;
pub mod std_names;
mod steps;
pub mod unmarked;
mod variants;

pub use bound::{Attributes, Bound, ByValue, Math, Reads, Updates, Writes, generic_arguments, group_shape};
pub(crate) use closure::ClosureCode;
pub use closure::{Closure, any_closure, new_closure};
pub(crate) use description::{Body, Source};
pub use description::{Call, Callee, Describe, Function, Sig, sig};
pub use fact_tree::Facts;
pub use facts::Fact;
pub(crate) use format::{ELIDED, Formatter, MAX_COUNT};
pub use format::{InMessage, IsNotPrintable, IsPrintable, formatter};
pub use lookup::{Fallbacks, Probe, When, dereferenced_by, is_in_scope};
pub use origin::{Described, OfAnyOwner, OtherResults, SameCalls, SameItems, SameResults};
pub(crate) use origin::{Origin, Written};
pub use overrides::{Override, same_signature};
pub use slot::{AnyAmount, Receiver, Slot, slot, slot_of};
pub use steps::{LeadsOn, NoOtherMethod, UnsizedStep, common_methods};
pub use variants::HasNoSamples;
pub(crate) use variants::Meaning;

/// What the body of a twin calls.
pub mod helpers {
    pub use super::facts::*;
    pub use super::slot::{Variable, evaluate, expected, link, peek, receiver, see, still_a_variable};
    pub use super::steps::no_other_method;
    pub use super::variants::*;

    /// Stands for a value in code that never runs.
    pub fn any<T>() -> T {
        unreachable!("a twin's body never runs")
    }
}
use helpers::any;

/// The only value of a closure that captures nothing.
fn conjure<T: Copy>() -> T {
    const { assert!(size_of::<T>() == 0, "a twin's closure must capture nothing") };
    // SAFETY: the macros pass only closures. With no size, each has exactly one value.
    unsafe { std::mem::zeroed() }
}

/// `!`, which stable Rust can name only as the result of a function.
pub type Never = <fn() -> ! as Returns>::Result;

/// See [`Never`].
pub trait Returns {
    /// The function's result.
    type Result;
}

impl<R> Returns for fn() -> R {
    type Result = R;
}

/// What the host runs in place of a device-only function.
#[track_caller]
pub fn on_device(name: &str) -> bool {
    panic!("`{name}` exists on devices only: call it from a kernel, and start that with `Device::launch`")
}

/// How many of `all` are less than the one at `position`.
pub const fn rank_among(all: &[i128], position: usize) -> u32 {
    let (mut rank, mut other) = (0, 0);
    while other < all.len() {
        rank += (all[other] < all[position]) as u32;
        other += 1;
    }
    rank
}
