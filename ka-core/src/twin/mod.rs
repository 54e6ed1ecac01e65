//! What the macros' output calls: how a function describes itself on stable Rust.
//!
//! A macro sees syntax only. So beside the user's function it emits a *twin*: the same signature, and
//! the same body with a [`Slot`] round each literal, operand and call. That body stands after a
//! `loop {}`, where rustc infers types but neither checks borrows nor generates code. The slots end
//! up with the very types of the user's function, and are then read as [`Fact`](crate::description::Fact)s.
//!
//! A twin is never called. Its result type, a [`Call`], names a closure that captures nothing, and
//! that closure, made from its type alone, gives the [`Function`](crate::description::Function) that lowering reads.
//!
//! A generic function here is compiled again for each instance of each twin, which is most of a debug build of kernels.
//! So what can be a constant is one, and the rest hands over to code that is not generic.

mod call;
mod fact_tree;
mod facts;
mod format;
mod forward;
mod gate;
pub mod inherent;
mod lookup;
mod origin;
mod passed;
mod slot;
mod steps;
pub mod unmarked;
mod variants;

pub(crate) use call::TypeList;
pub use call::{Call, Describe, Described, Sig, same_signature, sig};
pub use fact_tree::Facts;
pub use format::{InMessage, IsNotPrintable, IsPrintable, formatter};
pub use forward::{Forward, Mark, SizedIf, UNMARKED, forward, forwarded_twin, named_twin};
pub use gate::{Checked, gate};
pub use lookup::{Fallbacks, Probe, When, dereferenced_by, is_in_scope};
pub use origin::{OfAnyOwner, OtherResults, SameCalls, SameItems, SameResults};
pub use passed::{PassedByValue, PassedInBuffers};
pub use slot::{Receiver, Slot, slot, slot_of};
pub use steps::{LeadsOn, NoOtherMethod, UnsizedStep, common_methods};
pub use variants::HasNoSamples;

/// What the body of a twin calls, whatever its syntax.
pub mod body {
    pub use super::any;
    pub use super::call::link;
    pub use super::facts::*;
    pub use super::slot::{Variable, Wrap, evaluate, expected, peek, receiver, see, still_a_variable};
    pub use super::steps::no_other_method;
    pub use super::unmarked::{Called, NoIterator};
    pub use super::variants::*;
}

/// Stands for a value in code that never runs.
pub fn any<T>() -> T {
    unreachable!("a twin's body never runs")
}

/// A closure that captures nothing.
trait Conjure: Copy {
    /// Its only value.
    const CONJURED: Self = {
        assert!(size_of::<Self>() == 0, "a twin's closure must capture nothing");
        // SAFETY: the macros pass only closures. With no size, each has exactly one value.
        unsafe { std::mem::zeroed() }
    };
}

impl<T: Copy> Conjure for T {}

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

/// The body of a function whose twin builds IR. The macros take the closure; the host is left with this.
macro_rules! builtin {
    ($($lower:tt)*) => {
        // Only an atomic's methods could get here, and safe host code has no atomic to call them on.
        panic!("`Atomic` exists on devices only: on the host, use `std::sync::atomic`")
    };
}
pub(crate) use builtin;
