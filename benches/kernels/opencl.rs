//! Runs the hand-written OpenCL forms on PoCL, with no part of `ka` in between.

use crate::measure::{Form, Result};
use cl3::command_queue::{create_command_queue, enqueue_nd_range_kernel, enqueue_read_buffer, finish};
use cl3::context::create_context;
use cl3::device::{CL_DEVICE_TYPE_CPU, get_device_ids};
use cl3::event::release_event;
use cl3::kernel::{create_kernel, release_kernel, set_kernel_arg};
use cl3::memory::{CL_MEM_COPY_HOST_PTR, create_buffer, release_mem_object};
use cl3::platform::{CL_PLATFORM_NAME, get_platform_ids, get_platform_info};
use cl3::program::{build_program, create_program_with_source};
use cl3::types::{CL_BLOCKING, cl_command_queue, cl_context, cl_kernel, cl_mem, cl_program};
use std::ffi::CString;
use std::ptr::{null, null_mut};

const PLAIN: &str = concat!(include_str!("plain.cl"), include_str!("more_plain.cl"));

/// PoCL's device and the programs, which last as long as the process.
pub struct Pocl {
    context: cl_context,
    queue: cl_command_queue,
    pub plain: cl_program,
    /// The plain kernels with no multiply-add fused, which is what Rust means.
    pub strict: cl_program,
    pub tuned: cl_program,
}

/// A kernel's arguments, in order: the buffer that it writes, those that it reads, and 32-bit scalars.
#[derive(Default)]
pub struct Arguments<'a> {
    pub output: &'a [u8],
    pub inputs: Vec<&'a [u8]>,
    pub scalars: Vec<u32>,
}

/// A kernel with its own copy of each buffer, so that no other form warms the cache for it.
pub struct Launch {
    queue: cl_command_queue,
    kernel: cl_kernel,
    buffers: Vec<cl_mem>,
    output_bytes: usize,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
}

fn check<T>(result: std::result::Result<T, i32>) -> Result<T> {
    result.map_err(|status| format!("OpenCL: {}", cl3::error_codes::error_text(status)).into())
}

impl Pocl {
    pub fn open() -> Result<Self> {
        let is_pocl = |&platform: &_| {
            get_platform_info(platform, CL_PLATFORM_NAME).is_ok_and(|it| String::from(it).starts_with("Portable"))
        };
        let platform = check(get_platform_ids())?.into_iter().find(is_pocl).ok_or("the benchmark needs PoCL")?;
        let device = *check(get_device_ids(platform, CL_DEVICE_TYPE_CPU))?.first().ok_or("PoCL has no CPU device")?;
        let context = check(create_context(&[device], null(), None, null_mut()))?;
        let build = |source: &str| -> Result<_> {
            let program = check(create_program_with_source(context, &[source]))?;
            check(build_program(program, &[device], c"-w", None, null_mut()))?;
            Ok(program)
        };
        Ok(Self {
            context,
            // SAFETY: the device is the context's.
            queue: check(unsafe { create_command_queue(context, device, 0) })?,
            plain: build(PLAIN)?,
            strict: build(&format!("#pragma OPENCL FP_CONTRACT OFF\n{PLAIN}"))?,
            tuned: build(include_str!("tuned.cl"))?,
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
            check(unsafe { create_buffer(self.context, CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_ptr() as _) })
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
        Ok(Launch { queue: self.queue, kernel, buffers, output_bytes, global: global.to_vec(), local })
    }
}

impl Form for Launch {
    fn run(&mut self) -> Result<()> {
        let (rank, global) = (self.global.len() as u32, self.global.as_ptr());
        let local = self.local.as_ref().map_or(null(), Vec::as_ptr);
        // SAFETY: both shapes have `rank` extents, and each workload's range fits its buffers.
        unsafe {
            let event = enqueue_nd_range_kernel(self.queue, self.kernel, rank, null(), global, local, 0, null());
            check(event.and_then(|event| release_event(event)))?;
        }
        check(finish(self.queue))
    }

    fn output(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; self.output_bytes];
        let (output, to) = (self.buffers[0], bytes.as_mut_ptr().cast());
        // SAFETY: the read blocks, and both sides have this many bytes.
        unsafe {
            let event = enqueue_read_buffer(self.queue, output, CL_BLOCKING, 0, self.output_bytes, to, 0, null());
            check(event.and_then(|event| release_event(event)))?;
        }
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
