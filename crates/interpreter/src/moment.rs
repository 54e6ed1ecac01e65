//! When an access is made.

use crate::code::Pc;

/// A place in the run of a batch.
#[derive(Clone, Copy)]
pub struct Moment {
    pub batch: u64,
    pub pc: Pc,
    /// The barriers and fences that the batch has passed.
    pub epoch: u32,
    /// The epoch that its last barrier began.
    pub last_barrier: u32,
}
