//! Pinned memory. OpenCL has no call for it, but GPU drivers lock the pages of a mapped buffer that they were
//! asked to put in the host's memory, and copy straight to and from those.

use super::handle::{Doing, Handle};
use super::platform::Context;
use cl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object, finish};
use cl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer, release_mem_object,
};
use cl3::types::CL_BLOCKING;
use ka_core::Result;
use ka_core::backend::PinnedMemory;
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;

pub(super) struct Mapped {
    start: NonNull<u8>,
    buffer: Handle,
    /// One that has no long work.
    queue: Arc<Handle>,
}

// SAFETY: any thread may use a mapping.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

impl Mapped {
    pub fn new(context: &Context, queue: Arc<Handle>, bytes: usize) -> Result<Self> {
        let (action, mut start) = (format!("pin {bytes} bytes"), null_mut());
        // SAFETY: the context and the queue are live, and the buffer and the event are ours once they are made.
        let buffer = unsafe {
            let raw = create_buffer(context.handle.raw(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, null_mut());
            let (buffer, access) = (Handle::new(raw.doing(&action)?, release_mem_object), CL_MAP_READ | CL_MAP_WRITE);
            let event =
                enqueue_map_buffer(queue.raw(), buffer.raw(), CL_BLOCKING, access, 0, bytes, &mut start, 0, null());
            Handle::event(event.doing(&action)?);
            buffer
        };
        Ok(Self { start: NonNull::new(start.cast()).expect("the driver has mapped it"), buffer, queue })
    }
}

// SAFETY: it stays mapped until the drop.
unsafe impl PinnedMemory for Mapped {
    fn address(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        let (queue, start) = (self.queue.raw(), self.start.as_ptr().cast());
        // SAFETY: this is the buffer's mapping, and no work uses it. After a failure nothing is left to do.
        _ = unsafe { enqueue_unmap_mem_object(queue, self.buffer.raw(), start, 0, null()).map(|e| Handle::event(e)) }
            .and_then(|_| finish(queue));
    }
}
