//! A kernel that is loaded on a device.

use super::stream::Stream;
use crate::Compiled;
use crate::api::{FUNCTION_LOCAL_BYTES, Handle};
use crate::codegen::{Argument, Grid, Layout, MAX_FREE_BLOCK};
use ka_core::Result;
use ka_core::backend::{Launch, Program, VendorLevel, Warning};
use ka_ir::Location;
use std::ffi::{CString, c_int};
use std::sync::Arc;

pub(super) struct Module {
    pub function: Handle,
    pub arguments: Vec<Argument>,
    handle: Handle,
    layout: Layout,
    /// The threads in a block, if the kernel leaves that open.
    free_block: u32,
    warp_size: u32,
    at: Location,
    /// HIP may read the image for as long as the module is loaded.
    compiled: Compiled,
    stream: Arc<Stream>,
}

impl Module {
    pub fn load(
        stream: Arc<Stream>,
        compiled: Compiled,
        layout: Layout,
        arguments: Vec<Argument>,
        at: Location,
        warp_size: u32,
    ) -> Result<Self> {
        let entry = CString::new(compiled.entry()).expect("it is an identifier");
        // SAFETY: the image is the compiler's, and the call writes one handle.
        let handle = stream.get("load a kernel", |calls, module| unsafe {
            (calls.module_load)(module, compiled.binary().as_ptr().cast())
        })?;
        let (function, free_block) = (Handle::default(), MAX_FREE_BLOCK);
        let mut module = Self { function, arguments, handle, layout, free_block, warp_size, at, compiled, stream };
        // SAFETY: the module is live, and the call writes one handle.
        module.function = module.stream.get("find a kernel in its module", |calls, function| unsafe {
            (calls.module_function)(function, handle, entry.as_ptr())
        })?;
        if module.layout.is_free() {
            module.free_block = module.fullest_block()?;
        }
        Ok(module)
    }

    /// The largest block of those with which a multiprocessor holds the most threads.
    fn fullest_block(&self) -> Result<u32> {
        let mut best = (0, 0);
        for size in [MAX_FREE_BLOCK, MAX_FREE_BLOCK / 2, MAX_FREE_BLOCK / 4] {
            // SAFETY: the function is live, and the call writes one integer.
            let blocks: c_int = self.stream.get("work out a kernel's occupancy", |calls, blocks| unsafe {
                (calls.resident_blocks)(blocks, self.function, size as c_int, 0)
            })?;
            best = best.max((blocks.unsigned_abs() * size, size));
        }
        Ok(best.1)
    }

    #[inline]
    pub fn grid(&self, launch: &Launch<'_>) -> Grid {
        self.layout.grid(launch.shape, launch.group_hint, self.free_block, self.warp_size)
    }
}

impl Program for Module {
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        self.compiled.show(level, raw).map(Some)
    }

    fn warnings(&self) -> Result<Vec<Warning>> {
        // SAFETY: the function is live, and the call writes one integer.
        let bytes: c_int = self.stream.get("describe a kernel", |calls, bytes| unsafe {
            (calls.function_attribute)(bytes, FUNCTION_LOCAL_BYTES, self.function)
        })?;
        let message = format!(
            "each item keeps {bytes} bytes in memory and not in registers; use smaller arrays, index them with \
             constants, or use a smaller group"
        );
        Ok(Vec::from_iter((bytes > 0).then_some(Warning { at: self.at, message })))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is live, and is not used again.
        self.stream.release_after_work(|calls| unsafe { (calls.module_unload)(self.handle) });
    }
}
