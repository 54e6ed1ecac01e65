//! The memory that a queue works on.

use std::any::Any;

/// What an element of this size, which is not 0, is aligned to in a buffer. GPUs load that many bytes at once.
pub fn element_alignment(size: usize) -> usize {
    1 << size.trailing_zeros().min(4)
}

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

    /// Its address, if it is memory of the program's that may not be aligned as [ours](super::Driver::allocate) is.
    #[doc(hidden)]
    fn foreign_address(&self) -> Option<usize> {
        None
    }
}

/// The program's own memory, from some address on. It stays until the work that uses it has been waited for.
#[derive(Clone, Copy)]
pub struct HostMemory(pub(crate) usize);

impl Allocation for HostMemory {
    fn foreign_address(&self) -> Option<usize> {
        Some(self.0)
    }
}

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
