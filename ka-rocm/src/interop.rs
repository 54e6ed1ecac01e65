//! Shares a stream and memory with [`hip_sys`], and through it with hipBLAS and the like.
//!
//! `ka` orders its work only with other work in the same stream, and `Device::synchronize` waits only if
//! `ka` has queued something.

use crate::BACKEND;
use bytemuck::Pod;
use hip_sys::hiprt::{hipDevice_t, hipDeviceptr_t, hipStream_t};
use ka_core::{Buffer, Device, DeviceSlice, Result};
use ka_simt::api::Handle;

pub use hip_sys;

/// A device on `gpu` whose work goes into `stream`.
///
/// # Safety
///
/// The stream is one of `gpu`'s, and outlives the device, its clones and its buffers.
pub unsafe fn device(gpu: hipDevice_t, stream: hipStream_t) -> Result<Device> {
    // SAFETY: the caller's promise.
    unsafe { BACKEND.adopt_stream(gpu, Handle(stream.cast()), ()) }
}

/// A buffer in the caller's memory, with no copy. Dropping it waits for the device, and frees nothing.
///
/// # Safety
///
/// While the buffer lives, `pointer` leads to `len` elements on the device's GPU, which no other buffer
/// holds and no work in another stream uses.
pub unsafe fn buffer<T: Pod>(device: &Device, pointer: hipDeviceptr_t, len: usize) -> Result<Buffer<T>> {
    // SAFETY: the caller's promise.
    unsafe { BACKEND.adopt_memory(device, pointer as u64, len, ()) }
}

/// Where a slice starts. Once its buffer is dropped, only work that is already in the device's [`stream`] may use it.
pub fn pointer<T: Pod>(slice: &DeviceSlice<T>) -> Result<hipDeviceptr_t> {
    BACKEND.address(slice).map(|address| address as hipDeviceptr_t)
}

/// The stream that a device puts its work in. It lives as long as the device does.
pub fn stream(device: &Device) -> Result<hipStream_t> {
    BACKEND.stream(device).map(|stream| stream.0.cast())
}
