//! A device's memory.

use super::handle::{Doing, Handle};
use super::platform::Context;
use super::pocl;
use cl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer, release_mem_object};
use cl3::types::cl_mem;
use ka_core::Result;
use ka_core::backend::{Allocation, Bytes};
use std::any::Any;
use std::ptr::null_mut;
use std::sync::Arc;

/// Device memory.
pub(super) struct Buffer {
    pub handle: Arc<Handle>,
    /// Where it is in the host's memory. Every buffer that we make on PoCL has one.
    pub address: Option<usize>,
}

impl Allocation for Buffer {}

impl Buffer {
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        if context.device.facts.is_pocl {
            let (handle, address) = pocl::allocate(&context.handle, bytes)?;
            return Ok(Self { handle: Arc::new(handle), address: Some(address) });
        }
        // Without this flag a CPU's driver may allocate only at the first launch.
        let place = if context.device.facts.is_cpu { CL_MEM_ALLOC_HOST_PTR } else { 0 };
        // SAFETY: the context is live, no host memory is lent, and the buffer is ours once it is made.
        let made = unsafe {
            create_buffer(context.handle.raw(), CL_MEM_READ_WRITE | place, bytes, null_mut())
                .map(|raw| Self::opaque(Handle::new(raw, release_mem_object)))
        };
        made.or_else(|status| Err(status).doing(&format!("allocate {bytes} bytes")))
    }

    /// One whose place only the driver knows.
    pub fn opaque(handle: Handle) -> Self {
        Self { handle: Arc::new(handle), address: None }
    }

    pub fn raw(&self) -> cl_mem {
        self.handle.raw()
    }

    /// The buffer that holds `bytes`.
    pub fn of(bytes: Bytes<'_>) -> &Self {
        (bytes.allocation as &dyn Any).downcast_ref().expect("ka-core passes only this driver's allocations")
    }
}
