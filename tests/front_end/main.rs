//! The macros and lowering, apart from any one backend: overrides, other crates, and what is refused.

#[macro_use]
mod agreement;
mod host_leaks;
mod libraries;
mod other_crates;
mod overrides;
mod refusals;
mod shadowing;
