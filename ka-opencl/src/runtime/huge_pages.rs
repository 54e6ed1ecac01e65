//! Large buffers on the host's processor, in huge pages of our own.
//!
//! A kernel that streams through small pages misses the TLB, and stops the prefetcher, every 4 KiB.

use super::handle::{Doing, Handle};
use super::platform::Context;
use cl3::memory::{
    CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, create_buffer, release_mem_object, set_mem_object_destructor_callback,
};
use cl3::types::cl_mem;
use ka_core::{Error, ErrorKind, Result};
use memmap2::MmapMut;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

const HUGE_PAGE: usize = 2 << 20;

/// A smaller buffer would leave most of a huge page unused.
pub(super) const MIN_BYTES: usize = HUGE_PAGE / 2;

/// Buffers start at different multiples of this in their page. If all started alike, the same element
/// of each would compete for one set of the cache. It keeps OpenCL's alignment of 128.
const STAGGER: usize = 19 * 128;
const STAGGERS: usize = 32;

pub(super) fn allocate(context: &Context, bytes: usize) -> Result<Handle> {
    static ALLOCATED: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn unmap(_: cl_mem, pages: *mut c_void) {
        // SAFETY: this is the box that was leaked below, and the driver calls once, after the buffer's last use.
        drop(unsafe { Box::from_raw(pages.cast::<MmapMut>()) });
    }

    let action = format!("allocate {bytes} bytes");
    let stagger = ALLOCATED.fetch_add(1, Ordering::Relaxed) % STAGGERS * STAGGER;
    // There is room to start on a huge page, and to end on one if that is at least half used.
    let mut pages = MmapMut::map_anon(bytes.saturating_add(stagger + HUGE_PAGE + MIN_BYTES)).map_err(|error| {
        Error::new(
            ErrorKind::OutOfMemory,
            format!("could not {action}: {error}; drop some buffers or use smaller ones"),
        )
    })?;
    let first_page = pages.as_ptr().align_offset(HUGE_PAGE);
    // A system with no huge pages refuses the advice, and gives small ones.
    #[cfg(target_os = "linux")]
    let _ = pages.advise_range(memmap2::Advice::HugePage, first_page, stagger + bytes + MIN_BYTES);
    let start = pages[first_page + stagger..].as_mut_ptr().cast();

    // SAFETY: the context is live, and `bytes` bytes follow `start`. They stay mapped until the driver has
    // done with the buffer: no work can use it before the callback is set.
    unsafe {
        let raw = create_buffer(context.handle.raw(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, start);
        let buffer = Handle::new(raw.doing(&action)?, release_mem_object);
        set_mem_object_destructor_callback(buffer.raw(), unmap, Box::into_raw(Box::new(pages)).cast())
            .doing(&action)?;
        Ok(buffer)
    }
}
