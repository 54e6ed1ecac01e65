//! A device's queues: the order of their work, and how a fault is traced back to its launch.

pub mod exit;
pub mod history;
pub mod journal;
mod markers;
pub mod recent;
pub mod recorder;
pub mod stream;
pub mod streams;
