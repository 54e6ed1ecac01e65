//! Runs compiled kernels in this process, on its own threads and the caller's.
//!
//! A launch comes to a [`queue`], which asks [`pace`] how long it will take. A short one is called there and then.
//! Any other becomes a [`job`] in a line of the [`pool`].

mod driver;
mod event;
mod job;
mod memory;
mod pace;
mod pool;
mod program;
mod queue;
mod stack;
mod sync;
mod threads;

pub use driver::Cpu;
