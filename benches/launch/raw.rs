//! The least that a C program does to launch the same kernel: no check, no event and no flush.

use crate::platform::{POCL, Platform, check};
use crate::{ITEMS, Result, START};
use cl3::command_queue::{enqueue_write_buffer, finish};
use cl3::error_codes::CL_SUCCESS;
use cl3::kernel::{create_kernel, set_kernel_arg};
use cl3::memory::create_buffer;
use cl3::types::{CL_BLOCKING, cl_kernel, cl_mem};
use std::ptr::{from_ref, null, null_mut};

const SOURCE: &str = "
    kernel void accumulate(global uint *a, global const uint *b, global const uint *c, uint s) {
        size_t i = get_global_id(0);
        a[i] += b[i] + s * c[i];
    }
";

/// Its objects last as long as the process.
pub struct Raw {
    platform: Platform,
    kernel: cl_kernel,
    buffers: [cl_mem; 3],
}

impl Raw {
    pub fn new() -> Result<Self> {
        let platform = Platform::open(POCL)?;
        let kernel = check(create_kernel(platform.build(SOURCE)?, c"accumulate"))?;
        // SAFETY: no host memory is lent.
        let [a, b, c] =
            [(); 3].map(|()| check(unsafe { create_buffer(platform.context, 0, size_of_val(&START), null_mut()) }));
        Ok(Self { platform, kernel, buffers: [a?, b?, c?] })
    }

    pub fn reset(&self) -> Result<()> {
        let (bytes, from) = (size_of_val(&START), from_ref(&START).cast());
        // SAFETY: each write blocks, and both sides have this many bytes.
        let write = |&buffer: &_| unsafe {
            enqueue_write_buffer(self.platform.queue, buffer, CL_BLOCKING, 0, bytes, from, 0, null())
        };
        self.buffers.iter().try_for_each(|buffer| check(write(buffer)).map(drop))
    }

    pub fn launch(&self, s: u32) -> Result<()> {
        // SAFETY: each pointer leads to an argument of the kernel's type.
        unsafe {
            for (index, buffer) in (0..).zip(&self.buffers) {
                check(set_kernel_arg(self.kernel, index, size_of_val(buffer), from_ref(buffer).cast()))?;
            }
            check(set_kernel_arg(self.kernel, 3, size_of_val(&s), from_ref(&s).cast()))?;
        }
        // `cl3`'s own wrapper always asks for an event.
        let loader = cl3::load_library().as_ref().map_err(|error| error.to_string())?;
        match loader.clEnqueueNDRangeKernel(
            self.platform.queue,
            self.kernel,
            1,
            null(),
            &ITEMS,
            &ITEMS,
            0,
            null(),
            null_mut(),
        ) {
            Some(CL_SUCCESS) => Ok(()),
            status => Err(format!("OpenCL could not launch: {status:?}").into()),
        }
    }

    pub fn wait(&self) -> Result<()> {
        check(finish(self.platform.queue))
    }

    pub fn output(&self) -> Result<[u32; ITEMS]> {
        let mut output = [0; ITEMS];
        self.platform.read(self.buffers[0], bytemuck::cast_slice_mut(&mut output))?;
        Ok(output)
    }
}
