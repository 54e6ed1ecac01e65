//! Work on the program's own memory.
//!
//! A driver that can use that memory is given its address. For any other, a buffer *mirrors* it, and what work writes
//! there is copied back. Either way the work has ended when its call returns, so nothing rests on a drop.

use super::arguments::Memory;
use super::faults::{Lineage, Wait};
use super::journal::Touch;
use super::stream::Stream;
use super::{Arguments, Device, Region, Slice, SliceMut};
use crate::Result;
use crate::backend::HostMemory;
use bytemuck::Pod;
use ka_ir::Access;
use parking_lot::Mutex;
use std::sync::Arc;
use std::{ptr, slice};

/// The program's memory that a buffer stands for.
pub(super) enum Loan {
    /// The driver uses it as it is.
    Direct,
    /// With its address, if it may be written. The lock keeps copies back in order.
    Mirrored(Option<Mutex<usize>>),
}

impl Device {
    /// Lends the program's own elements to this device, as a slice that kernels and algorithms can read.
    ///
    /// On `cpu` nothing is copied, and on other devices they are uploaded now. A call that is given the slice returns
    /// when its work has ended, with its own fault.
    pub fn wrap<'a, T: Pod>(&self, elements: &'a [T]) -> Result<Slice<'a, T>> {
        let bytes = ptr::slice_from_raw_parts_mut(elements.as_ptr().cast_mut().cast(), size_of_val(elements));
        // SAFETY: the slice borrows the elements, and can't be written.
        unsafe { Region::lend(self, bytes, size_of::<T>(), Access::Read) }.map(Slice::new)
    }

    /// As [`wrap`](Self::wrap), to write. On devices other than `cpu`, each call that writes the slice copies it back.
    pub fn wrap_mut<'a, T: Pod>(&self, elements: &'a mut [T]) -> Result<SliceMut<'a, T>> {
        let bytes = ptr::slice_from_raw_parts_mut(elements.as_mut_ptr().cast(), size_of_val(elements));
        // SAFETY: the slice borrows the elements mutably, and any bytes are a `T`.
        unsafe { Region::lend(self, bytes, size_of::<T>(), Access::Write) }.map(SliceMut::new)
    }
}

impl Region {
    /// # Safety
    ///
    /// Whenever the region or a part of it is used, the bytes are borrowed for this `access`.
    unsafe fn lend(device: &Device, bytes: *mut [u8], element_size: usize, access: Access) -> Result<Self> {
        let (address, len) = (bytes.expose_provenance(), bytes.len());
        let count = len.checked_div(element_size).ok_or_else(super::storage::no_size)?;
        if device.context().takes_host_memory {
            return Ok(Self::of_host(device, HostMemory(address), len));
        }
        let mirror = Self::allocate(device, count, element_size, None)?;
        if len > 0 {
            // SAFETY: the caller's promise.
            device.write(&mirror, unsafe { &*bytes })?;
        }
        mirror.set_loan(Loan::Mirrored((access == Access::Write).then(|| address.into())));
        Ok(mirror)
    }
}

impl Stream {
    /// Waits for work that has been queued on the program's memory, and copies back what it wrote.
    pub fn return_loans<'a>(self: &Arc<Self>, touches: impl Iterator<Item = (&'a Region, Touch)>) -> Result<()> {
        self.wait()?;
        for (region, _) in touches.filter(|(_, touch)| *touch != Touch::Read) {
            if let Some(Loan::Mirrored(Some(address))) = region.loan() {
                let address = address.lock();
                let start = ptr::with_exposed_provenance_mut(*address + region.start());
                // SAFETY: the region is in use, so the bytes are borrowed mutably.
                self.peek(region, unsafe { slice::from_raw_parts_mut(start, region.len) })?;
            }
        }
        Ok(())
    }

    /// The program sees its own memory with no read, so work on it returns this thread's faults and those behind
    /// `regions`, as a read would.
    #[inline]
    pub fn hear_for_loan<'a>(&self, regions: impl Iterator<Item = &'a Region>) -> Result<()> {
        if !self.context.has_faults() {
            return Ok(());
        }
        let mut behind = Lineage::default();
        regions.for_each(|region| behind.get_mut().extend(&region.history().lineage.lock()));
        self.hear(Wait::Read(&behind))
    }
}

/// Calls `launch` with a mirror in place of each view of the host's memory. `is_stored_to` tells of a slot whether
/// the kernel can write it: a view that came by shared reference may be being read by another thread.
#[cold]
pub(super) fn with_mirrors(
    device: &Device,
    arguments: &Arguments<'_>,
    is_stored_to: impl Fn(usize) -> bool,
    launch: impl FnOnce(&Arguments<'_>) -> Result<()>,
) -> Result<()> {
    let mirror = |(slot, (memory, _)): (usize, &(Memory<'_>, Access))| match memory {
        Memory::Buffer(region) => Ok(region.part(0, region.len)),
        Memory::Host(start, len) => {
            let bytes = ptr::slice_from_raw_parts_mut(ptr::with_exposed_provenance_mut(start.address()), *len);
            // SAFETY: the arguments borrow the bytes, and the mirror goes before they do.
            unsafe { Region::lend(device, bytes, 1, if is_stored_to(slot) { Access::Write } else { Access::Read }) }
        }
    };
    let regions = Result::<Vec<_>>::from_iter(arguments.buffers.iter().enumerate().map(mirror))?;
    let accesses = arguments.buffers.iter().map(|(_, access)| *access);
    launch(&arguments.with_buffers(regions.iter().map(Memory::Buffer).zip(accesses)))
}
