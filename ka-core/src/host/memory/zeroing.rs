//! A new buffer reads as zeros, though its memory may hold what another left there.
//!
//! The zeros are written as late as they can be, just before the first work that could see those bytes. So they cost
//! nothing where a write, a copy or a fill covers the bytes first.

use super::storage::Region;
use crate::Result;
use crate::host::queue::history::Touch;
use crate::host::queue::stream::{Stream, Work};
use std::sync::Arc;
use std::sync::atomic::Ordering;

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
            self.submit_as_it_is(
                Work::Zeros,
                [&gap].into_iter().map(|gap| gap.touched(Touch::Overwrite)),
                |queue, _| queue.fill(gap.bytes(), &[0]),
            )?;
            visible.end.fetch_max(start, Ordering::Release);
        }
        overwrite()?;
        visible.end.fetch_max(region.end(), Ordering::Release);
        Ok(())
    }
}
