//! Shares a queue and buffers with [`ocl`].
//!
//! `ka` orders its work only with other work in the same queue, and `Device::synchronize` waits only if
//! `ka` has queued something.

use super::OpenCl;
use super::buffer;
use super::driver::OpenClDriver;
use super::handle::{Doing, Handle};
use super::platform::{self, Context};
use bytemuck::Pod;
use cl3::command_queue::{
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES, get_command_queue_info, release_command_queue,
    retain_command_queue,
};
use cl3::context::{release_context, retain_context};
use cl3::memory::{
    CL_MEM_CONTEXT, CL_MEM_FLAGS, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
    CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, get_mem_object_info, release_mem_object, retain_mem_object,
};
use ka_core::backend::{Backend, interop};
use ka_core::{Buffer, Device, DeviceSlice, Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::sync::Arc;

pub use ocl;

const RESTRICTED: u64 =
    CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

/// An `"opencl"` device whose work goes into `queue`. The queue's context then lasts as long as the process.
pub fn device(queue: &ocl::Queue) -> Result<Device> {
    let raw = queue.as_core().as_ptr();
    let properties = get_command_queue_info(raw, CL_QUEUE_PROPERTIES).doing("describe a queue")?;
    if u64::from(properties) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        return Err(invalid("`ka` needs a queue that runs its work in order"));
    }
    let known = platform::devices()?.iter().find(|known| known.id == queue.device().as_raw());
    let known = known.ok_or_else(|| invalid("the queue's device is a sub-device, or is older than OpenCL 1.2"))?;
    let mut driver = OpenClDriver::new(context(known, &queue.context())?)?;
    // SAFETY: the queue is live, and the handle owns the reference that is added.
    let handle = unsafe { retain_command_queue(raw).map(|()| Handle::new(raw, release_command_queue)) };
    driver.lent_queue = Some(Arc::new(handle.doing("share a queue")?));
    interop::device(OpenCl.name(), Box::new(driver))
}

/// Our record of a user's context. There is one for each, since none is ever released.
fn context(device: &'static platform::Device, theirs: &ocl::Context) -> Result<&'static Context> {
    static KEPT: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
    let (mut kept, raw) = (KEPT.lock(), theirs.as_core().as_ptr());
    if let Some(context) = kept.iter().find(|context| context.handle.raw() == raw && context.device.id == device.id) {
        return Ok(context);
    }
    // SAFETY: the context is live, and the handle owns the reference that is added.
    let handle = unsafe { retain_context(raw).map(|()| Handle::new(raw, release_context)) }.doing("share a context")?;
    let context = &*Box::leak(Box::new(Context { device, handle }));
    kept.push(context);
    Ok(context)
}

fn driver(device: &Device) -> Result<&OpenClDriver> {
    interop::driver(device).ok_or_else(|| invalid(format!("{device} is not an OpenCL device")))
}

/// A buffer with the same memory as `theirs`, which must allow every access. The device is one that
/// [`device`] made from a queue of the same context.
///
/// # Safety
///
/// While the result lives, no other [`Buffer`] holds this memory, and no work in another queue uses it.
pub unsafe fn buffer<T: Pod + ocl::OclPrm>(device: &Device, theirs: &ocl::Buffer<T>) -> Result<Buffer<T>> {
    let raw = theirs.as_core().as_ptr();
    let [context, flags] =
        [CL_MEM_CONTEXT, CL_MEM_FLAGS].map(|what| get_mem_object_info(raw, what).doing("describe a buffer"));
    let driver = driver(device)?;
    if isize::from(context?) != driver.context.handle.raw() as isize || driver.lent_queue.is_none() {
        return Err(invalid(format!("the buffer is not in the context of {device}; make the device from its queue")));
    }
    if u64::from(flags?) & RESTRICTED != 0 {
        return Err(invalid("`ka` needs a buffer that kernels and the host may both read and write"));
    }
    // SAFETY: the buffer is live and of this size, and the handle owns the reference that is added.
    unsafe {
        retain_mem_object(raw).doing("share a buffer")?;
        let memory = buffer::Buffer::opaque(Handle::new(raw, release_mem_object));
        interop::buffer(device, Box::new(memory), theirs.len() * size_of::<T>())
    }
}

/// The memory object that holds a slice, and the bytes in it before the slice.
pub fn memory<T: Pod>(slice: &DeviceSlice<T>) -> Result<(ocl::core::Mem, usize)> {
    driver(&slice.device())?;
    let bytes = interop::bytes(slice)?;
    // SAFETY: the slice keeps the object alive until a reference is added.
    Ok((unsafe { ocl::core::Mem::from_raw_copied_ptr(buffer::Buffer::of(bytes).raw()) }, bytes.offset))
}
