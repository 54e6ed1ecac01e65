//! Where one name hides another, a kernel calls what the host calls, or is refused.
//!
//! `refused/hidden_*.rs` have the cases that rustc refuses.
#![allow(non_upper_case_globals, unused_imports, dead_code, clippy::all)]

mod functions;
mod methods;
mod syntax;
