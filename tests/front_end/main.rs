//! The macros and lowering, apart from any one backend: overrides, other crates, and what is refused.

mod host_leaks;
mod other_crates;
mod overrides;
mod refusals;
mod shadowing;
