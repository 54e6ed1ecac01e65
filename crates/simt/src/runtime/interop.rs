//! Streams and memory that are shared with other users of the driver, as raw handles.

use super::Runtime;
use super::driver::Gpu;
use super::memory::address_of;
use super::queue::GpuQueue;
use super::stream::Stream;
use crate::api::{Address, Handle};
use bytemuck::Pod;
use ka_core::backend::{element_alignment, interop};
use ka_core::{Buffer, Device, DeviceSlice, Error, ErrorKind, Result};
use std::ffi::c_int;

impl Runtime {
    /// A device whose work goes into a user's stream.
    ///
    /// # Safety
    ///
    /// The stream is in the device's [context](crate::Vendor::context), and lives until `owner` is dropped.
    pub unsafe fn adopt_stream(
        &self,
        device: c_int,
        stream: Handle,
        owner: impl Send + Sync + 'static,
    ) -> Result<Device> {
        let found = self.describe(device)?;
        let stream = Stream::lent(self.0.api()?, self.0.context(device)?.into(), device, stream, Box::new(owner));
        interop::device(self.0.name(), Box::new(Gpu::new(found, stream)))
    }

    /// A buffer in a user's memory. When it is dropped it waits for the stream, and then drops `owner`.
    ///
    /// # Safety
    ///
    /// Until then, `address` leads to `len` elements in the device's context, which no other buffer holds.
    pub unsafe fn adopt_memory<T: Pod>(
        &self,
        device: &Device,
        address: Address,
        len: usize,
        owner: impl Send + Sync + 'static,
    ) -> Result<Buffer<T>> {
        let memory = self.gpu(device)?.heap.adopt(address, Box::new(owner));
        let alignment = element_alignment(size_of::<T>());
        if !address.is_multiple_of(alignment as Address) {
            let message = format!("these elements must start at a multiple of {alignment}, and not at {address:#x}");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        // SAFETY: the caller's promise.
        unsafe { interop::buffer(device, Box::new(memory), len * size_of::<T>()) }
    }

    /// The stream that a device puts its work in.
    pub fn stream(&self, device: &Device) -> Result<Handle> {
        self.gpu(device)?;
        Ok(interop::queue::<GpuQueue>(device).expect("the queue is the driver's").stream.handle)
    }

    /// Where a slice starts.
    pub fn address<T: Pod>(&self, slice: &DeviceSlice<T>) -> Result<Address> {
        self.gpu(&slice.device())?;
        interop::bytes(slice).map(address_of)
    }

    fn gpu<'a>(&self, device: &'a Device) -> Result<&'a Gpu> {
        let name = self.0.name();
        let foreign = || Error::new(ErrorKind::InvalidInput, format!("{device} is not a device of `{name}`"));
        interop::driver(device).filter(|_| device.backend() == name).ok_or_else(foreign)
    }
}
