//! A new buffer reads as zeros, though its memory may hold what another left there.
//!
//! The zeros are written as late as they can be, just before the first work that could see those bytes. So they cost
//! nothing where a write, a copy or a fill covers the bytes first.

use super::journal::Touch;
use super::stream::{Stream, Work};
use super::{Buffer, Device, Region};
use crate::Result;
use bytemuck::Pod;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How much of a buffer may be seen.
pub(super) struct Visible {
    /// Queued work has overwritten the bytes before this.
    end: AtomicUsize,
    /// Held from the test of `end` until the work that moves it has been queued. It is taken before a journal's lock.
    moving: Mutex<()>,
    /// Set for a [`temporary`].
    owner: Option<&'static str>,
}

impl Visible {
    pub fn up_to(end: usize, owner: Option<&'static str>) -> Self {
        Self { end: end.into(), moving: Mutex::new(()), owner }
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.end.load(Ordering::Acquire)
    }
}

/// A buffer that is not zeroed for the launches of `owner`, which is the folder of a library's source. It is zeroed
/// all the same for a kernel that has a check or an atomic from elsewhere, since a user's closure could then make it
/// leave elements out.
///
/// # Safety
///
/// Unless that happens, the library must write each element before it reads it or lets it be read.
pub unsafe fn temporary<T: Pod>(device: &Device, len: usize, owner: &'static str) -> Result<Buffer<T>> {
    Region::allocate(device, len, size_of::<T>(), Some(owner)).map(Buffer::new)
}

/// A buffer that is never zeroed.
///
/// # Safety
///
/// Each element must be written before it is read.
pub(super) unsafe fn unzeroed<T: Pod>(device: &Device, len: usize) -> Result<Buffer<T>> {
    let region = Region::allocate(device, len, size_of::<T>(), None)?;
    region.visible().end.store(region.end(), Ordering::Release);
    Ok(Buffer::new(region))
}

impl Stream {
    /// Queues zeros for what may not be seen of the buffer of `region`, up to the region's end.
    #[inline]
    pub fn reveal(self: &Arc<Self>, region: &Region) -> Result<()> {
        if region.is_visible() { Ok(()) } else { self.advance(region, region.end(), || Ok(())) }
    }

    /// Calls `submit`, which queues `work`, once all that it could see has been zeroed.
    #[cold]
    pub fn reveal_for<'a>(
        self: &Arc<Self>,
        work: Work<'_>,
        touches: impl Iterator<Item = (&'a Region, Touch)>,
        submit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut target = None;
        for (region, touch) in touches.filter(|(region, _)| !region.is_visible()) {
            match (work, touch, region.visible().owner) {
                (_, Touch::Overwrite | Touch::Replace, _) => target = Some(region),
                (Work::Launch { build, .. }, Touch::Update, Some(owner)) if build.stages.is_steered_only_by(owner) => {
                    region.visible().end.fetch_max(region.end(), Ordering::Release);
                }
                _ => self.reveal(region)?,
            }
        }
        match target {
            Some(region) => self.advance(region, region.start(), submit),
            None => submit(),
        }
    }

    /// Queues zeros up to the byte `start` of the region's buffer, and has `overwrite` queue the rest of the region.
    #[cold]
    fn advance(self: &Arc<Self>, region: &Region, start: usize, overwrite: impl FnOnce() -> Result<()>) -> Result<()> {
        let visible = region.visible();
        let _moving = visible.moving.lock();
        if visible.end() < start {
            let gap = region.of_buffer(visible.end()..start);
            self.context.counters.zeroed_bytes.fetch_add(gap.len as u64, Ordering::Relaxed);
            self.submit_as_it_is(Work::Zeros, [(&gap, Touch::Overwrite)].into_iter(), |queue, _| {
                queue.fill(gap.bytes(), &[0])
            })?;
            visible.end.fetch_max(start, Ordering::Release);
        }
        overwrite()?;
        visible.end.fetch_max(region.end(), Ordering::Release);
        Ok(())
    }
}
