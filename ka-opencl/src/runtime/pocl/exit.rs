//! Keeps the process from exiting under PoCL's compiler.

use ka_core::__private::{self, report_at_exit};
use std::ffi::c_int;

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Makes calls that may use the compiler. An exit waits for them.
pub fn before_exit<T>(calls: impl FnOnce() -> T) -> T {
    __private::before_exit(|| {
        let outcome = calls();
        // A launch that ends may free its program, which needs the statics that the calls have made.
        atexit(report_at_exit);
        outcome
    })
}
