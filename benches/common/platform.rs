//! An OpenCL platform's CPU device, with no part of `ka` in between.

use crate::Result;
use cl3::command_queue::{create_command_queue, enqueue_read_buffer};
use cl3::context::create_context;
use cl3::device::{CL_DEVICE_TYPE_CPU, get_device_ids};
use cl3::error_codes::error_text;
use cl3::event::release_event;
use cl3::platform::{CL_PLATFORM_NAME, get_platform_ids, get_platform_info};
use cl3::program::{build_program, create_program_with_source};
use cl3::types::{CL_BLOCKING, cl_command_queue, cl_context, cl_device_id, cl_mem, cl_program};
use std::ptr::{null, null_mut};

pub const POCL: &str = "Portable Computing Language";

/// Its objects, and the programs that it builds, last as long as the process.
#[derive(Clone, Copy)]
pub struct Platform {
    device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

pub fn check<T>(result: std::result::Result<T, i32>) -> Result<T> {
    result.map_err(|status| format!("OpenCL: {}", error_text(status)).into())
}

impl Platform {
    /// The one whose name starts with `name`.
    pub fn open(name: &str) -> Result<Self> {
        let is_it = |&platform: &_| {
            get_platform_info(platform, CL_PLATFORM_NAME).is_ok_and(|it| String::from(it).starts_with(name))
        };
        let platform = check(get_platform_ids())?.into_iter().find(is_it);
        let platform = platform.ok_or(format!("no OpenCL platform's name starts with {name:?}"))?;
        let device = *check(get_device_ids(platform, CL_DEVICE_TYPE_CPU))?.first().ok_or("it has no CPU device")?;
        let context = check(create_context(&[device], null(), None, null_mut()))?;
        // SAFETY: the device is the context's.
        Ok(Self { device, context, queue: check(unsafe { create_command_queue(context, device, 0) })? })
    }

    pub fn build(&self, source: &str) -> Result<cl_program> {
        let program = check(create_program_with_source(self.context, &[source]))?;
        check(build_program(program, &[self.device], c"-w", None, null_mut()))?;
        Ok(program)
    }

    /// Fills `to` from the start of a buffer, after all the work that is queued.
    pub fn read(&self, from: cl_mem, to: &mut [u8]) -> Result<()> {
        // SAFETY: the read blocks, and the driver checks that the buffer has this many bytes.
        unsafe {
            let event =
                enqueue_read_buffer(self.queue, from, CL_BLOCKING, 0, to.len(), to.as_mut_ptr().cast(), 0, null());
            check(event.and_then(|event| release_event(event)))
        }
    }
}
