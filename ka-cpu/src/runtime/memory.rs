//! Buffers, which are the host's own memory.
//!
//! Large ones are in huge pages: a kernel that streams through small pages misses the TLB, and stops the
//! prefetcher, every 4 KiB.

use ka_core::backend::{Allocation, Bytes, HostMemory};
use ka_core::{Error, ErrorKind, Result};
use memmap2::MmapMut;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

/// Two cache lines, which processors fetch together.
const ALIGNMENT: usize = 128;

const HUGE_PAGE: usize = 2 << 20;

/// A smaller buffer would leave most of a huge page unused.
const MIN_PAGED_BYTES: usize = HUGE_PAGE / 2;

/// Buffers start at different multiples of this in their page. If all started alike, the same element
/// of each would compete for one set of the cache.
const STAGGER: usize = 19 * ALIGNMENT;
const STAGGERS: usize = 32;

/// The most that a device keeps of dropped buffers' pages.
const MAX_SPARE_BYTES: usize = 256 << 20;
const MAX_SPARES: usize = 8;

/// Memory that queued work keeps hold of.
pub struct Block {
    /// Its provenance is exposed, since kernels get it as a number.
    address: usize,
    owner: Owner,
}

enum Owner {
    Heap(#[expect(dead_code, reason = "it is there to be dropped")] Vec<u8>),
    Pages(Option<Pages>, Weak<Spares>),
}

struct Pages {
    _mapping: MmapMut,
    address: usize,
    len: usize,
}

/// Pages to use again, oldest first. The system takes longer to clear fresh ones than most kernels take to fill them.
type Spares = Mutex<VecDeque<Pages>>;

impl Drop for Block {
    fn drop(&mut self) {
        if let Owner::Pages(pages, spares) = &mut self.owner
            && let (Some(pages), Some(spares)) = (pages.take_if(|it| it.len <= MAX_SPARE_BYTES), spares.upgrade())
        {
            let mut spares = spares.lock();
            spares.push_back(pages);
            while spares.len() > MAX_SPARES || spares.iter().map(|it| it.len).sum::<usize>() > MAX_SPARE_BYTES {
                spares.pop_front();
            }
        }
    }
}

struct Buffer {
    block: Arc<Block>,
    is_fresh: bool,
}

impl Allocation for Buffer {
    fn is_zeroed(&self) -> bool {
        self.is_fresh
    }

    fn host_start(&self) -> Option<HostMemory> {
        // SAFETY: the block's provenance is exposed, and this buffer holds the block.
        Some(unsafe { HostMemory::at(self.block.address) })
    }
}

/// Where some bytes are, and the block that has them unless they are the program's own.
#[inline]
pub fn locate(bytes: Bytes<'_>) -> (usize, Option<&Arc<Block>>) {
    let allocation = bytes.allocation as &dyn Any;
    if let Some(Buffer { block, .. }) = allocation.downcast_ref() {
        return (block.address + bytes.offset, Some(block));
    }
    let host: &HostMemory = allocation.downcast_ref().expect("ka-core passes only this driver's allocations");
    (host.address() + bytes.offset, None)
}

#[derive(Default)]
pub struct Allocator(Arc<Spares>);

impl Allocator {
    pub fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        let attempt = || if bytes < MIN_PAGED_BYTES { on_heap(bytes) } else { self.in_huge_pages(bytes) };
        let buffer = attempt().or_else(|_| {
            self.0.lock().clear();
            attempt()
        });
        Ok(Box::new(buffer?))
    }

    fn in_huge_pages(&self, bytes: usize) -> Result<Buffer> {
        let mut spares = self.0.lock();
        let fitting = spares.iter().rposition(|it| (bytes..bytes.saturating_add(bytes / 4)).contains(&it.len));
        let spare = fitting.and_then(|place| spares.remove(place));
        drop(spares);
        let (is_fresh, pages) = (spare.is_none(), spare.map_or_else(|| map(bytes), Ok)?);
        let block = Block { address: pages.address, owner: Owner::Pages(Some(pages), Arc::downgrade(&self.0)) };
        Ok(Buffer { block: Arc::new(block), is_fresh })
    }
}

fn shortage(bytes: usize, error: impl Display) -> Error {
    let message = format!("could not allocate {bytes} bytes: {error}; drop some buffers or use smaller ones");
    Error::new(ErrorKind::OutOfMemory, message)
}

fn on_heap(bytes: usize) -> Result<Buffer> {
    let mut memory = Vec::<u8>::new();
    memory.try_reserve_exact(bytes + ALIGNMENT).map_err(|error| shortage(bytes, error))?;
    let address = memory.as_mut_ptr().expose_provenance().next_multiple_of(ALIGNMENT);
    Ok(Buffer { block: Arc::new(Block { address, owner: Owner::Heap(memory) }), is_fresh: false })
}

fn map(len: usize) -> Result<Pages> {
    static MAPPED: AtomicUsize = AtomicUsize::new(0);
    let stagger = MAPPED.fetch_add(1, Ordering::Relaxed) % STAGGERS * STAGGER;
    // There is room to start on a huge page, and to end on one if that is at least half used.
    let padded = len.saturating_add(stagger + HUGE_PAGE + MIN_PAGED_BYTES);
    let mut mapping = MmapMut::map_anon(padded).map_err(|error| shortage(len, error))?;
    let first_page = mapping.as_ptr().align_offset(HUGE_PAGE);
    // A system with no huge pages refuses the advice, and gives small ones.
    #[cfg(target_os = "linux")]
    let _ = mapping.advise_range(memmap2::Advice::HugePage, first_page, stagger + len + MIN_PAGED_BYTES);
    let address = mapping[first_page + stagger..].as_mut_ptr().expose_provenance();
    Ok(Pages { _mapping: mapping, address, len })
}
