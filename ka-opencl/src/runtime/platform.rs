//! Finds the devices, once, and keeps one context for each.

use super::handle::{Doing, Handle};
use super::pocl;
use crate::codegen;
use crate::facts::{self, Facts};
use cl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, create_command_queue, release_command_queue};
use cl3::context::{CL_CONTEXT_PLATFORM, create_context, release_context};
use cl3::device::{CL_DEVICE_TYPE_ALL, get_device_ids};
use cl3::platform::{CL_PLATFORM_NAME, get_platform_ids, get_platform_info};
use cl3::types::{cl_device_id, cl_platform_id};
use ka_core::backend::DeviceInfo;
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::ptr::null_mut;
use std::sync::OnceLock;

/// A device of some platform.
pub(super) struct Device {
    pub id: cl_device_id,
    pub platform: cl_platform_id,
    pub facts: Facts,
    pub info: DeviceInfo,
    context: Mutex<Option<&'static Context>>,
}

// SAFETY: the ids name objects that never change and last as long as the process.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

/// What the system has.
#[derive(Default)]
struct Discovery {
    devices: Vec<Device>,
    has_pocl: bool,
}

/// The devices, of which there is at least one.
pub(super) fn devices() -> Result<&'static [Device]> {
    // PoCL fails for threads that make its first query together.
    static FOUND: OnceLock<Discovery> = OnceLock::new();
    let found = FOUND.get_or_init(|| pocl::before_exit(ask_drivers));
    if found.devices.is_empty() { Err(found.unavailable()) } else { Ok(&found.devices) }
}

fn ask_drivers() -> Discovery {
    let _handlers = pocl::SignalHandlers::save();
    let mut found = Discovery::default();
    // With no loader there are no platforms, and one broken driver must not hide the others.
    for platform in get_platform_ids().unwrap_or_default() {
        let name = get_platform_info(platform, CL_PLATFORM_NAME).map(String::from);
        let on_pocl = name.is_ok_and(|name| name == pocl::PLATFORM_NAME);
        found.has_pocl |= on_pocl;
        for id in get_device_ids(platform, CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            if let Ok(Some((facts, mut info))) = facts::describe(id, on_pocl) {
                codegen::adjust(&facts, &mut info);
                found.devices.push(Device { id, platform, facts, info, context: Mutex::new(None) });
            }
        }
    }
    found
}

impl Discovery {
    /// Why there is no device, and how to get one.
    fn unavailable(&self) -> Error {
        let advice = if self.has_pocl {
            "PoCL is installed but shows no device, as it does when it has nowhere to write; \
             set POCL_CACHE_DIR to a writable folder"
        } else {
            how_to_get_pocl(std::env::consts::OS)
        };
        Error::new(ErrorKind::Unavailable, format!("`opencl` found no OpenCL device to run on: {advice}"))
    }
}

fn how_to_get_pocl(system: &str) -> &'static str {
    match system {
        // Apple's framework is opened by default, and it loads no other driver.
        "macos" => {
            "install PoCL and a loader (`brew install pocl opencl-icd-loader`), and set OPENCL_DYLIB_PATH to that \
             loader's libOpenCL.dylib"
        }
        _ => "install PoCL (`apt install pocl-opencl-icd` on Debian or Ubuntu; elsewhere see https://portablecl.org)",
    }
}

/// A device's context. Every open of the device shares it, and it is never released: PoCL takes a
/// second to load its compiler into each new one.
pub(super) struct Context {
    pub device: &'static Device,
    pub handle: Handle,
}

impl Device {
    /// Makes calls that may use the driver's compiler.
    pub fn compiling<T>(&self, calls: impl FnOnce() -> T) -> T {
        if self.facts.is_pocl { pocl::before_exit(calls) } else { calls() }
    }

    pub fn context(&'static self) -> Result<&'static Context> {
        let mut shared = self.context.lock();
        if let Some(context) = *shared {
            return Ok(context);
        }
        let properties = [CL_CONTEXT_PLATFORM, self.platform as isize, 0];
        let raw = self.compiling(|| create_context(&[self.id], properties.as_ptr(), None, null_mut()));
        let raw = raw.doing("open the device")?;
        // SAFETY: the context was just made.
        let handle = unsafe { Handle::new(raw, release_context) };
        Ok(*shared.insert(Box::leak(Box::new(Context { device: self, handle }))))
    }
}

impl Context {
    /// Makes an in-order command queue.
    pub fn command_queue(&self) -> Result<Handle> {
        self.queue_with(0)
    }

    /// Makes one whose events tell the time.
    pub fn profiling_queue(&self) -> Result<Handle> {
        self.queue_with(CL_QUEUE_PROFILING_ENABLE)
    }

    fn queue_with(&self, properties: u64) -> Result<Handle> {
        // SAFETY: the device is the context's, and the queue is ours once it is made.
        unsafe {
            let raw = create_command_queue(self.handle.raw(), self.device.id, properties).doing("make a queue")?;
            Ok(Handle::new(raw, release_command_queue))
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn on_macos_the_advice_names_the_loaders_variable() {
        assert!(super::how_to_get_pocl("macos").contains("OPENCL_DYLIB_PATH"));
    }
}
