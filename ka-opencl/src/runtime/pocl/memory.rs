//! Buffers in memory of our own, so that [kernels can be given its address](crate::codegen::Convention).

use crate::runtime::handle::{Doing, Handle};
use cl3::error_codes::CL_OUT_OF_HOST_MEMORY;
use cl3::memory::{
    CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, create_buffer, release_mem_object, set_mem_object_destructor_callback,
};
use cl3::types::cl_mem;
use ka_core::Result;
use std::ffi::c_void;

/// What OpenCL promises of a buffer.
const ALIGNMENT: usize = 128;

/// A buffer, and its address.
pub fn allocate(context: &Handle, bytes: usize) -> Result<(Handle, usize)> {
    lend(context, bytes).or_else(|status| Err(status).doing(&format!("allocate {bytes} bytes")))
}

fn lend(context: &Handle, bytes: usize) -> Result<(Handle, usize), i32> {
    let mut memory = Vec::<u8>::new();
    memory.try_reserve_exact(bytes.saturating_add(ALIGNMENT)).map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
    let start = memory.as_mut_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT));
    // SAFETY: the context is live, and the vector has room for `bytes` bytes from `start` on. They last until the
    // driver has done with the buffer: no work can use it before the callback is set.
    unsafe {
        let raw = create_buffer(context.raw(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, start.cast())?;
        let handle = Handle::new(raw, release_mem_object);
        set_mem_object_destructor_callback(raw, free, Box::into_raw(Box::new(memory)).cast())?;
        Ok((handle, start.expose_provenance()))
    }
}

extern "C" fn free(_: cl_mem, memory: *mut c_void) {
    // SAFETY: this is the box that `lend` leaked, and the driver calls once, after the buffer's last use.
    drop(unsafe { Box::from_raw(memory.cast::<Vec<u8>>()) });
}
