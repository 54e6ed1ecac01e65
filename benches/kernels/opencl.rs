//! Runs the hand-written OpenCL forms, with no part of `ka` in between.

use crate::measure::{Form, Result};
use crate::platform::{Platform, check};
use cl3::command_queue::{enqueue_nd_range_kernel, finish};
use cl3::event::release_event;
use cl3::kernel::{create_kernel, release_kernel, set_kernel_arg};
use cl3::memory::{CL_MEM_COPY_HOST_PTR, create_buffer, release_mem_object};
use cl3::types::{cl_kernel, cl_mem, cl_program};
use std::ffi::CString;
use std::ptr::null;

const PLAIN: &str = concat!(include_str!("plain.cl"), include_str!("more_plain.cl"));

/// Each has a kernel for every workload that has its form.
pub struct Programs {
    platform: Platform,
    pub plain: cl_program,
    /// The plain kernels with no multiply-add fused, which is what Rust means.
    pub strict: cl_program,
    pub tuned: cl_program,
}

/// A kernel's arguments, in order: the buffer that it writes, those that it reads, and 32-bit scalars.
pub struct Arguments<'a> {
    pub output: &'a [u8],
    pub inputs: Vec<&'a [u8]>,
    pub scalars: Vec<u32>,
}

/// A kernel with its own copy of each buffer, so that no other form warms the cache for it.
pub struct Launch {
    platform: Platform,
    kernel: cl_kernel,
    buffers: Vec<cl_mem>,
    output_bytes: usize,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
}

impl Programs {
    pub fn build(platform: Platform) -> Result<Self> {
        Ok(Self {
            platform,
            plain: platform.build(PLAIN)?,
            strict: platform.build(&format!("#pragma OPENCL FP_CONTRACT OFF\n{PLAIN}"))?,
            tuned: platform.build(include_str!("tuned.cl"))?,
        })
    }

    pub fn bind(
        &self,
        (program, name): (cl_program, &str),
        arguments: &Arguments<'_>,
        global: &[usize],
        local: Option<Vec<usize>>,
    ) -> Result<Launch> {
        let kernel = check(create_kernel(program, &CString::new(name)?))?;
        let upload = |bytes: &&[u8]| {
            // SAFETY: the driver only reads the bytes, and does so before it returns.
            check(unsafe {
                create_buffer(self.platform.context, CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_ptr() as _)
            })
        };
        let buffers =
            [&arguments.output].into_iter().chain(&arguments.inputs).map(upload).collect::<Result<Vec<_>>>()?;
        let pointers = buffers.iter().map(|it| (size_of_val(it), std::ptr::from_ref(it).cast()));
        let scalars = arguments.scalars.iter().map(|it| (size_of_val(it), std::ptr::from_ref(it).cast()));
        for (index, (size, value)) in (0..).zip(pointers.chain(scalars)) {
            // SAFETY: `value` points to `size` bytes.
            check(unsafe { set_kernel_arg(kernel, index, size, value) })?;
        }
        let output_bytes = arguments.output.len();
        Ok(Launch { platform: self.platform, kernel, buffers, output_bytes, global: global.to_vec(), local })
    }
}

impl Form for Launch {
    fn run(&mut self) -> Result<()> {
        let (rank, global) = (self.global.len() as u32, self.global.as_ptr());
        let local = self.local.as_ref().map_or(null(), Vec::as_ptr);
        // SAFETY: both shapes have `rank` extents, and each workload's range fits its buffers.
        unsafe {
            let event =
                enqueue_nd_range_kernel(self.platform.queue, self.kernel, rank, null(), global, local, 0, null());
            check(event.and_then(|event| release_event(event)))?;
        }
        check(finish(self.platform.queue))
    }

    fn output(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; self.output_bytes];
        self.platform.read(self.buffers[0], &mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        // SAFETY: they are this launch's own, and are not used again.
        unsafe {
            self.buffers.iter().for_each(|&buffer| _ = release_mem_object(buffer));
            _ = release_kernel(self.kernel);
        }
    }
}
