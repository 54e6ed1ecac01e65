//! Shares a stream and memory with [`cust`], and through it with cuBLAS and the like.
//!
//! Both use a GPU's primary context. `ka` orders its work only with other work in the same stream, and
//! `Device::synchronize` waits only if `ka` has queued something.

use crate::BACKEND;
use bytemuck::Pod;
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::stream::Stream;
use cust::sys::CUstream;
use ka_core::{Buffer, Device, DeviceSlice, Result};
use ka_simt::api::Handle;
use std::sync::Arc;

pub use cust;

/// A device on `gpu` whose work goes into `stream`.
///
/// # Safety
///
/// The stream was made while a [`Context`](cust::context::Context) of `gpu` was current.
pub unsafe fn device(gpu: cust::device::Device, stream: Arc<Stream>) -> Result<Device> {
    // SAFETY: the caller's promise, and the device keeps the stream.
    unsafe { BACKEND.adopt_stream(gpu.as_raw(), Handle(stream.as_inner().cast()), stream) }
}

/// Takes over a buffer, with no copy. Dropping the result waits for the device, and then frees it.
///
/// # Safety
///
/// The buffer is on the device's GPU, and no work in another stream still uses it.
pub unsafe fn buffer<T: Pod + DeviceCopy + Send + Sync>(device: &Device, buffer: DeviceBuffer<T>) -> Result<Buffer<T>> {
    // SAFETY: the caller's promise, and the result owns the buffer.
    unsafe { BACKEND.adopt_memory(device, buffer.as_device_ptr().as_raw(), buffer.len(), buffer) }
}

/// Where a slice starts. Once its buffer is dropped, only work that is already in the device's [`stream`] may use it.
pub fn pointer<T: Pod + DeviceCopy>(slice: &DeviceSlice<T>) -> Result<DevicePointer<T>> {
    BACKEND.address(slice).map(DevicePointer::from_raw)
}

/// The stream that a device puts its work in. It lives as long as the device does.
pub fn stream(device: &Device) -> Result<CUstream> {
    BACKEND.stream(device).map(|stream| stream.0.cast())
}
