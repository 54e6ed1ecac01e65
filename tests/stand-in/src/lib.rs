//! A stand-in for the CUDA and ROCm libraries, for tests on machines with no GPU.
//!
//! One shared library plays the driver and the compiler of either vendor. A test links to it under one's
//! names, in a folder on `LD_LIBRARY_PATH`, so the backends run just as they would on a GPU.
//!
//! - Its compiler builds the generated source for the host, with `g++`. If `KA_STAND_IN_SOURCES` names a
//!   folder, it keeps each source there too, for the real compilers.
//! - Its streams do their work as late as they may, so a missing wait gives a wrong result. Each thread of a
//!   block is a coroutine.
//! - Blocks and threads take their turns in order for HIP, and in reverse for CUDA, so nothing can rely on either.
//! - The first device can reach the second one's memory, but not the other way round.
//! - NVRTC opens its builtins by their bare name at each compile. HIP aborts if a launch has no room for its arrays,
//!   and with `-munsafe-fp-atomics` an atomic add of floats does nothing to the host's memory.
//! - A call that breaks one of the vendors' rules aborts the process, so that no caller can ignore it.
//! - `stand_in_fail` makes a call fail.
//!
//! As a Rust library, it has the check against the vendors' [`header`]s.

#![cfg(target_os = "linux")]

mod block;
mod calls;
mod compiler;
mod contexts;
mod gpu;
pub mod header;
mod kernel;
mod streams;

/// Ends the process unless the condition holds.
macro_rules! require {
    ($holds:expr, $($rule:tt)+) => {
        if !$holds {
            $crate::broken(format_args!($($rule)+))
        }
    };
}
use require;

fn broken(rule: impl std::fmt::Display) -> ! {
    eprintln!("the stand-in GPU was misused: {rule}");
    std::process::abort()
}

/// Exports a C function under each of its names. It returns 0, or the status of its `Err`.
macro_rules! export {
    ($([$($symbol:literal),+] $parameters:tt $body:block)*) => {
        $($($crate::export!(@one $symbol $parameters $body);)+)*
    };
    (@one $symbol:literal ($($name:ident: $ty:ty),* $(,)?) $body:block) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn call($($name: $ty),*) -> i32 {
                #[allow(unused_unsafe, clippy::too_many_arguments)]
                fn body($($name: $ty),*) -> Result<(), i32> {
                    // SAFETY: the caller keeps to the vendor's header, which says what each pointer leads to.
                    unsafe { $body }
                }
                body($($name),*).err().unwrap_or(0)
            }
        };
    };
}
use export;
