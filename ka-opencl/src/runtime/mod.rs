//! Runs generated OpenCL C on the system's OpenCL loader, which is opened at run time.

mod buffer;
mod build;
mod driver;
mod event;
mod handle;
#[cfg(feature = "ocl")]
pub mod interop;
mod mailbox;
mod pinned;
mod platform;
mod pocl;
mod program;
mod queue;

use ka_core::backend::{Backend, DeviceInfo, Driver};
use ka_core::{Error, ErrorKind, Result};

pub struct OpenCl;

impl Backend for OpenCl {
    fn name(&self) -> &'static str {
        "opencl"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(platform::devices()?.iter().map(|device| device.info.clone()).collect())
    }

    fn may_have_gpu(&self) -> bool {
        ka_pocl::opencl_may_have_gpu()
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        let devices = platform::devices()?;
        let device = devices.get(index).ok_or_else(|| {
            Error::new(ErrorKind::Unavailable, format!("`opencl` has no device {index}: it has {}", devices.len()))
        })?;
        Ok(Box::new(driver::OpenClDriver::new(device.context()?)?))
    }
}
