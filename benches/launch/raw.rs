//! The least that a C program does to launch the same kernel: no check, no event and no flush.

use crate::{ITEMS, Result, START};
use cl3::command_queue::{create_command_queue, enqueue_read_buffer, enqueue_write_buffer, finish};
use cl3::context::create_context;
use cl3::device::{CL_DEVICE_TYPE_CPU, get_device_ids};
use cl3::error_codes::{CL_SUCCESS, error_text};
use cl3::kernel::{create_kernel, set_kernel_arg};
use cl3::memory::create_buffer;
use cl3::platform::{CL_PLATFORM_NAME, get_platform_ids, get_platform_info};
use cl3::program::{build_program, create_program_with_source};
use cl3::types::{CL_BLOCKING, cl_command_queue, cl_kernel, cl_mem};
use std::ptr::{from_ref, null, null_mut};

const SOURCE: &str = "
    kernel void accumulate(global uint *a, global const uint *b, global const uint *c, uint s) {
        size_t i = get_global_id(0);
        a[i] += b[i] + s * c[i];
    }
";

/// Its objects last as long as the process.
pub struct Raw {
    queue: cl_command_queue,
    kernel: cl_kernel,
    buffers: [cl_mem; 3],
}

fn check<T>(result: std::result::Result<T, i32>) -> Result<T> {
    result.map_err(|status| format!("OpenCL: {}", error_text(status)).into())
}

impl Raw {
    pub fn new() -> Result<Self> {
        let is_pocl = |&platform: &_| {
            get_platform_info(platform, CL_PLATFORM_NAME).is_ok_and(|it| String::from(it).starts_with("Portable"))
        };
        let platform = check(get_platform_ids())?.into_iter().find(is_pocl).ok_or("the benchmark needs PoCL")?;
        let device = *check(get_device_ids(platform, CL_DEVICE_TYPE_CPU))?.first().ok_or("PoCL has no CPU device")?;
        let context = check(create_context(&[device], null(), None, null_mut()))?;
        let program = check(create_program_with_source(context, &[SOURCE]))?;
        check(build_program(program, &[device], c"", None, null_mut()))?;
        // SAFETY: the device is the context's, and no host memory is lent.
        unsafe {
            let [a, b, c] = [(); 3].map(|()| check(create_buffer(context, 0, size_of_val(&START), null_mut())));
            let queue = check(create_command_queue(context, device, 0))?;
            Ok(Self { queue, kernel: check(create_kernel(program, c"accumulate"))?, buffers: [a?, b?, c?] })
        }
    }

    pub fn reset(&self) -> Result<()> {
        let (bytes, from) = (size_of_val(&START), from_ref(&START).cast());
        // SAFETY: each write blocks, and both sides have this many bytes.
        let write =
            |&buffer: &_| unsafe { enqueue_write_buffer(self.queue, buffer, CL_BLOCKING, 0, bytes, from, 0, null()) };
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
        match loader.clEnqueueNDRangeKernel(self.queue, self.kernel, 1, null(), &ITEMS, &ITEMS, 0, null(), null_mut()) {
            Some(CL_SUCCESS) => Ok(()),
            status => Err(format!("OpenCL could not launch: {status:?}").into()),
        }
    }

    pub fn wait(&self) -> Result<()> {
        check(finish(self.queue))
    }

    pub fn output(&self) -> Result<[u32; ITEMS]> {
        let mut output = [0; ITEMS];
        let (bytes, to) = (size_of_val(&output), output.as_mut_ptr().cast());
        // SAFETY: the read blocks, and both sides have this many bytes.
        check(unsafe { enqueue_read_buffer(self.queue, self.buffers[0], CL_BLOCKING, 0, bytes, to, 0, null()) })?;
        Ok(output)
    }
}
