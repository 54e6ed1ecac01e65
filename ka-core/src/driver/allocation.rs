//! The memory that a queue works on.

use std::any::Any;

/// Device memory. It may be dropped while work in the [first queue](super::Driver::queue) uses it, and that work must
/// not notice. Whatever is queued anywhere after the drop runs after that work.
pub trait Allocation: Any + Send + Sync {
    /// Whether it starts as zeros, as fresh pages do. If not, `ka` fills whatever could be seen before it is written.
    fn is_zeroed(&self) -> bool {
        false
    }

    /// Where it starts, if it owns plain memory of the host's. `ka` then lets MPI use the bytes that no queued work does.
    #[doc(hidden)]
    fn host_start(&self) -> Option<HostMemory> {
        None
    }
}

/// The program's own memory, from some address on. It stays until the work that uses it has been waited for.
#[derive(Clone, Copy)]
pub struct HostMemory(pub(crate) usize);

impl Allocation for HostMemory {}

impl HostMemory {
    /// # Safety
    ///
    /// The provenance is exposed, and the result is only given out for an allocation that owns the memory from there on.
    #[doc(hidden)]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    /// Its provenance has been exposed.
    #[inline]
    pub fn address(&self) -> usize {
        self.0
    }
}
