//! The `"interpreter"` backend of `ka`: the definition of the IR, a checker for kernels, and the device
//! that is always there.
//!
//! It runs a kernel as it was lowered, before any optimisation. Besides the kernel's own checks, it
//! reports as faults:
//!
//! - an unchecked access that is past its slice or its view's axis, or an unchecked division by zero;
//! - a race on a buffer or shared memory. Stores of the same value do not race with each other, nor do
//!   atomic operations, nor accesses that fences and atomics put in order;
//! - a read of shared memory that no item of the group has written.
//!
//! A kernel becomes flat `code`. A `launch` is cut into `batch`es, each a group or a run of items, and
//! each instruction runs for all the `lanes` of a batch that have reached it.

mod arithmetic;
mod batch;
mod checker;
mod clock;
mod code;
mod compile;
mod context;
mod driver;
mod grid;
mod handover;
mod heap;
mod lanes;
mod launch;
mod memory;
mod moment;
mod subgroup;
mod undo;

#[doc(hidden)]
pub use driver::Interpreter;

ka_core::backend::register!(Interpreter);

#[ka_core::device_override(ka_core::backend::checks_unsafe_code, backend = "interpreter")]
fn checks_unsafe_code() -> bool {
    true
}

ka_core::backend_prelude!("interpreter");
