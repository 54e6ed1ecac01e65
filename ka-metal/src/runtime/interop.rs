//! Shares a device and buffers with a program's own use of wgpu.

use super::bindings::{Owned, Part};
use super::driver::WgpuDriver;
use super::{NAME, USAGES};
use bytemuck::Pod;
use ka_core::backend::interop;
use ka_core::{Buffer, Device, DeviceSlice, Error, ErrorKind, Result};

/// A device that runs kernels on your own wgpu device, and submits them to its queue.
///
/// Request the device with [`device_descriptor`](super::device_descriptor). Work that you have submitted
/// runs before later launches. Launches are batched, so call [`Device::synchronize`] before you submit work
/// that must follow them.
pub fn from_wgpu(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Device> {
    interop::device(NAME, Box::new(WgpuDriver::new(device.clone(), queue.clone())?))
}

/// The wgpu device and queue on which a device runs.
pub fn wgpu_device(device: &Device) -> Result<(&wgpu::Device, &wgpu::Queue)> {
    driver(device).map(|driver| (&driver.gpu.device, &driver.gpu.queue))
}

/// A buffer that shares the memory of one of yours, and has as many elements as fit in it.
///
/// Yours must belong to the same wgpu device, allow `STORAGE`, `COPY_SRC` and `COPY_DST`, and hold a whole
/// number of 4-byte words. If it is mapped or destroyed while `ka` uses it, the [`Device`] is lost.
pub fn from_wgpu_buffer<T: Pod>(device: &Device, buffer: &wgpu::Buffer) -> Result<Buffer<T>> {
    let gpu = &driver(device)?.gpu;
    let refuse = |why: String| Error::new(ErrorKind::InvalidInput, format!("can't share this wgpu buffer: {why}"));
    if !buffer.usage().contains(USAGES) {
        return Err(refuse(format!("its usage lacks {:?}", USAGES - buffer.usage())));
    }
    if buffer.size() == 0 || !buffer.size().is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) {
        return Err(refuse(format!("its size, {}, is not a positive multiple of 4", buffer.size())));
    }
    // Encoding a command is enough to find out a buffer of another device.
    let try_it = || {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(buffer, 0, None);
        encoder.finish()
    };
    gpu.call("use it", try_it).map_err(|error| refuse(error.to_string()))?;
    // SAFETY: the buffer is of this device, allows all that the driver's own do, and has this size.
    unsafe { interop::buffer(device, Box::new(Owned(gpu.adopt(buffer.clone()))), buffer.size() as usize) }
}

/// The wgpu buffer that holds a slice, and the slice's bytes in it. It allows `STORAGE`, `COPY_SRC` and
/// `COPY_DST`. Call [`Device::synchronize`] before you use what launches wrote there.
pub fn as_wgpu_buffer<T: Pod>(slice: &DeviceSlice<T>) -> Result<(&wgpu::Buffer, std::ops::Range<u64>)> {
    let part = Part::try_of(interop::bytes(slice)?).ok_or_else(|| not_ours("the buffer's device"))?;
    Ok((&part.storage.buffer, part.offset..part.offset + part.len))
}

fn driver(device: &Device) -> Result<&WgpuDriver> {
    interop::driver(device).ok_or_else(|| not_ours(device))
}

fn not_ours(device: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("{device} doesn't run on wgpu; open `{NAME}`, or use `from_wgpu`"))
}
