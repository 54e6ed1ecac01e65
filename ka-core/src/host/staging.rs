//! What `ka-mpi` needs to move elements through the host without waiting for the device, or taking its faults.

use super::device::Device;
use super::faults::Wait;
use super::memory::copy::copy;
use super::memory::slice::DeviceSlice;
use super::memory::storage::Region;
use super::queue::history::Touch;
use super::queue::recorder::Activity;
use super::queue::stream::Work;
use crate::Result;
use std::marker::PhantomData;
use std::ops::Range;

/// Pinned bytes for elements of any type. Each copy goes into the stream that allocated the buffer.
pub struct Staging(Region);

impl Staging {
    /// Room for `capacity` bytes, which are all 0.
    pub fn new(device: &Device, capacity: usize) -> Result<Self> {
        Region::pin(device, capacity, 1, 1).map(Self)
    }

    /// Its bytes.
    pub fn capacity(&self) -> usize {
        self.0.len
    }

    /// Whether it was pinned for this device.
    pub fn serves(&self, device: &Device) -> bool {
        self.0.device().shares_memory_with(device)
    }

    /// Where it starts. The host may use the bytes while it [is idle](Self::is_idle).
    pub fn address(&self) -> *mut u8 {
        self.0.host_address().expect("it is pinned")
    }

    /// Queues a copy of some of a slice's bytes to its start.
    pub fn download<T>(&mut self, from: &DeviceSlice<T>, bytes: Range<usize>) -> Result<()> {
        let (to, from) = (self.0.part(0, bytes.len()), from.region().part(bytes.start, bytes.len()));
        // SAFETY: `to` is borrowed mutably, and `from` is borrowed.
        unsafe { copy(from.device(), &to, from.device(), &from) }
    }

    /// Queues a copy from its start to some of the bytes of a slice, on a device that it [serves](Self::serves). The
    /// caller goes on to write all the others, so what they depended on is forgotten.
    pub fn upload(&self, to: &mut Destination<'_>, bytes: Range<usize>) -> Result<()> {
        let (stream, len) = (&to.region.device().stream, bytes.len());
        let (part, from) = (to.region.part(bytes.start, len), self.0.part(0, len));
        let touches = [(&part, to.region.overwritten().1), (&from, Touch::Read)].into_iter();
        from.require_on(to.region.device())?;
        stream.prepare_markers()?;
        // SAFETY: the journal keeps the memory, and the host leaves it alone until it is idle.
        stream.submit(Work::PinnedCopy(Activity::upload(len)), touches, |queue, _| unsafe {
            queue.start_write(part.bytes(), self.address())
        })
    }

    /// Whether its copies have finished.
    pub fn is_idle(&self) -> Result<bool> {
        let conflicts = self.0.conflicts(Touch::Update);
        conflicts.into_iter().try_fold(true, |all, (stream, mark)| Ok(all && stream.has_passed(mark)?))
    }

    /// Whether a finished copy has brought it elements that depend on a fault, whether or not anybody has heard of it.
    pub fn has_fault(&self) -> bool {
        !self.0.history().lineage.lock().is_empty()
    }

    /// Returns that fault, unless this thread has heard of it. It first waits for the device, so that every other
    /// copy of those elements [has the fault](Self::has_fault) too.
    pub fn hear(&self) -> Result<()> {
        let stream = &self.0.device().stream;
        stream.wait_for_all()?;
        stream.hear(Wait::Read(&self.0.history().lineage))
    }
}

/// A mutable borrow of a slice of any type, which promises to write it.
pub struct Destination<'a> {
    region: Region,
    has_mark: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Destination<'a> {
    /// Borrows the whole of `slice`. If this is dropped or forgotten before it is [settled](Self::settle), whatever
    /// goes on to read those elements gets an error.
    pub fn new<T>(slice: &'a mut DeviceSlice<T>) -> Self {
        let region = slice.region().part(0, slice.region().len);
        Self { has_mark: region.mark_unwritten(), region, borrow: PhantomData }
    }

    /// The caller goes on to write the slice, or to return an error.
    pub fn settle(&mut self) {
        if std::mem::take(&mut self.has_mark) {
            self.region.unmark_unwritten();
        }
    }
}
