//! Runs hand-built IR on the first OpenCL device, through the backend traits.

mod arithmetic;
mod barriers;
mod control;
mod process;
mod random_barriers;
mod ranges;
mod runtime;
mod stand_in;
mod support;
