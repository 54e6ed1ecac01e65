//! Buffers on PoCL, in memory of our own, so that [kernels can be given its address](super::convention).
//!
//! Large ones are in huge pages: a kernel that streams through small pages misses the TLB, and stops the
//! prefetcher, every 4 KiB.

use super::driver::Buffer;
use super::handle::{Doing, Handle};
use super::platform::Context;
use cl3::memory::{
    CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, create_buffer, release_mem_object, set_mem_object_destructor_callback,
};
use cl3::types::cl_mem;
use ka_core::{Error, ErrorKind, Result};
use memmap2::MmapMut;
use std::ffi::c_void;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What OpenCL promises of a buffer.
const ALIGNMENT: usize = 128;

const HUGE_PAGE: usize = 2 << 20;

/// A smaller buffer would leave most of a huge page unused.
const MIN_BYTES: usize = HUGE_PAGE / 2;

/// Buffers start at different multiples of this in their page. If all started alike, the same element
/// of each would compete for one set of the cache.
const STAGGER: usize = 19 * ALIGNMENT;
const STAGGERS: usize = 32;

pub(super) fn allocate(context: &Context, bytes: usize) -> Result<Buffer> {
    if bytes < MIN_BYTES { on_heap(context, bytes) } else { in_huge_pages(context, bytes) }
}

fn shortage(bytes: usize, error: impl Display) -> Error {
    let message = format!("could not allocate {bytes} bytes: {error}; drop some buffers or use smaller ones");
    Error::new(ErrorKind::OutOfMemory, message)
}

fn on_heap(context: &Context, bytes: usize) -> Result<Buffer> {
    let mut memory = Vec::<u8>::new();
    memory.try_reserve_exact(bytes + ALIGNMENT).map_err(|error| shortage(bytes, error))?;
    let start = memory.as_mut_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT));
    // SAFETY: the vector has room for `bytes` bytes from there on.
    unsafe { lend(context, memory, start, bytes) }
}

fn in_huge_pages(context: &Context, bytes: usize) -> Result<Buffer> {
    static ALLOCATED: AtomicUsize = AtomicUsize::new(0);
    let stagger = ALLOCATED.fetch_add(1, Ordering::Relaxed) % STAGGERS * STAGGER;
    // There is room to start on a huge page, and to end on one if that is at least half used.
    let mut pages = MmapMut::map_anon(bytes.saturating_add(stagger + HUGE_PAGE + MIN_BYTES))
        .map_err(|error| shortage(bytes, error))?;
    let first_page = pages.as_ptr().align_offset(HUGE_PAGE);
    // A system with no huge pages refuses the advice, and gives small ones.
    #[cfg(target_os = "linux")]
    let _ = pages.advise_range(memmap2::Advice::HugePage, first_page, stagger + bytes + MIN_BYTES);
    let start = pages[first_page + stagger..].as_mut_ptr();
    // SAFETY: `bytes` bytes are mapped from there on.
    unsafe { lend(context, pages, start, bytes) }
}

/// # Safety
///
/// `start` leads to `bytes` bytes, which last until `owner` is dropped.
unsafe fn lend<Owner: Send>(context: &Context, owner: Owner, start: *mut u8, bytes: usize) -> Result<Buffer> {
    extern "C" fn free<Owner>(_: cl_mem, owner: *mut c_void) {
        // SAFETY: this is the box that was leaked below, and the driver calls once, after the buffer's last use.
        drop(unsafe { Box::from_raw(owner.cast::<Owner>()) });
    }

    // SAFETY: the context is live. The bytes last until the driver has done with the buffer: no work can use it
    // before the callback is set.
    let handle = unsafe {
        create_buffer(context.handle.raw(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, start.cast())
            .map(|raw| Handle::new(raw, release_mem_object))
            .and_then(|handle| {
                let owner = Box::into_raw(Box::new(owner)).cast();
                set_mem_object_destructor_callback(handle.raw(), free::<Owner>, owner).map(|()| handle)
            })
    };
    let handle = handle.or_else(|status| Err(status).doing(&format!("allocate {bytes} bytes")))?;
    Ok(Buffer { handle: Arc::new(handle), address: Some(start.expose_provenance()) })
}
