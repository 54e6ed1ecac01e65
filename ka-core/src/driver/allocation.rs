//! The memory that a queue works on.

use std::any::Any;

/// Device memory. It may be dropped while work in the [first queue](super::Driver::queue) uses it, and that work must
/// not notice. Whatever is queued anywhere after the drop runs after that work.
pub trait Allocation: Any + Send + Sync {
    /// Whether it starts as zeros, as fresh pages do. If not, `ka` fills whatever could be seen before it is written.
    fn is_zeroed(&self) -> bool {
        false
    }
}

/// The program's own memory, from some address on. It stays until the work that uses it has been waited for.
#[derive(Clone, Copy)]
pub struct HostMemory(pub(crate) usize);

impl Allocation for HostMemory {}

impl HostMemory {
    /// Its provenance has been exposed.
    #[inline]
    pub fn address(&self) -> usize {
        self.0
    }
}
