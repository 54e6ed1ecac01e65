//! Device memory, apart from the type of its elements.

use super::faults::Lineage;
use super::journal::Touch;
use super::{Device, invalid};
use crate::backend::{Allocation, Bytes};
use crate::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What an empty buffer takes, since drivers refuse to allocate nothing.
const MIN_ALLOCATION: usize = 16;

/// Once dropped buffers add up to this share of the device's memory, the next allocation waits for the
/// work that holds them. Otherwise a loop that queues faster than the device runs could fill its memory.
const DROPPED_SHARE: u64 = 16;

/// The memory of one buffer.
struct Storage {
    allocation: Box<dyn Allocation>,
    len: usize,
    lineage: Arc<Lineage>,
    /// Last, since the driver must outlive the allocation.
    device: Device,
}

impl Drop for Storage {
    fn drop(&mut self) {
        let counters = &self.device.context().counters;
        counters.buffers.fetch_sub(1, Relaxed);
        counters.buffer_bytes.fetch_sub(self.len as u64, Relaxed);
        counters.dropped_bytes.fetch_add(self.len as u64, Relaxed);
    }
}

pub(super) fn no_size() -> Error {
    invalid("a buffer can't hold elements of size 0")
}

/// Bytes of a buffer.
pub(crate) struct Region {
    storage: Arc<Storage>,
    offset: usize,
    pub(super) len: usize,
}

impl Region {
    /// The whole of a new buffer, for `count` elements of `size` bytes.
    pub(super) fn allocate(device: &Device, count: usize, size: usize) -> Result<Self> {
        let (context, info) = (device.context(), device.info());
        context.check_alive()?;
        if size == 0 {
            return Err(no_size());
        }
        let Some(len) = count.checked_mul(size).filter(|&len| len as u64 <= info.max_buffer_size) else {
            let (bytes, name, max) = (count as u128 * size as u128, &info.name, info.max_buffer_size);
            let message = format!("can't allocate {bytes} bytes: a buffer on {name} holds at most {max}");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        };

        let counters = &context.counters;
        let reclaim = || {
            counters.dropped_bytes.store(0, Relaxed);
            device.stream.wait()
        };
        if counters.dropped_bytes.load(Relaxed) > info.memory / DROPPED_SHARE {
            reclaim()?;
        }
        let allocate = || context.call(|driver| driver.allocate(len.max(MIN_ALLOCATION)));
        let allocation = match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => reclaim().and_then(|()| allocate()),
            result => result,
        }?;
        Ok(Self::adopt(device, allocation, len))
    }

    /// The first `len` bytes of an allocation, as a new buffer.
    pub(super) fn adopt(device: &Device, allocation: Box<dyn Allocation>, len: usize) -> Self {
        let counters = &device.context().counters;
        counters.buffers.fetch_add(1, Relaxed);
        counters.buffer_bytes.fetch_add(len as u64, Relaxed);
        let storage = Storage { allocation, len, lineage: Arc::default(), device: device.clone() };
        Self { storage: Arc::new(storage), offset: 0, len }
    }

    /// `len` of its bytes, from `offset` on.
    pub(super) fn part(&self, offset: usize, len: usize) -> Self {
        assert!(offset <= self.len && len <= self.len - offset, "callers check their ranges");
        Self { storage: self.storage.clone(), offset: self.offset + offset, len }
    }

    #[inline]
    pub(super) fn device(&self) -> &Device {
        &self.storage.device
    }

    #[inline]
    pub(super) fn bytes(&self) -> Bytes<'_> {
        Bytes { allocation: &*self.storage.allocation, offset: self.offset, len: self.len }
    }

    #[inline]
    pub(super) fn lineage(&self) -> &Arc<Lineage> {
        &self.storage.lineage
    }

    /// What writing all of these bytes does to their buffer.
    pub(super) fn overwritten(&self) -> (&Self, Touch) {
        (self, if self.len == self.storage.len { Touch::Replace } else { Touch::Update })
    }

    #[inline]
    pub(super) fn require_on(&self, device: &Device) -> Result<()> {
        if Arc::ptr_eq(self.device().context(), device.context()) {
            return Ok(());
        }
        Err(invalid(format!(
            "a buffer of {} was used on another device, {device}; each `Device::open` has memory of its own, so \
             clone the buffer's device, or copy through the host with `to_vec` and `upload`",
            self.device()
        )))
    }
}
