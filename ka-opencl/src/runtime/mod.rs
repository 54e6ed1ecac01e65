//! Runs generated OpenCL C on the system's OpenCL loader, which is opened at run time.
//!
//! A backend implements [`Generator`], and registers [`Runtime`] of it:
//!
//! ```text
//! ka_core::backend::register!(Runtime(&MyGenerator));
//! ```

mod blocks;
mod build;
mod convention;
mod driver;
mod event;
mod exit;
mod facts;
mod fence;
mod grid;
mod handle;
mod host_memory;
#[cfg(feature = "ocl")]
pub mod interop;
mod mailbox;
mod pinned;
mod platform;
mod pocl;
mod program;
mod queue;

pub use convention::{Convention, Form, MAX_EXTRAS, Needs};
pub use facts::Facts;
pub use fence::DeviceFence;
pub use grid::Grid;

use ka_core::backend::{Backend, CompileJob, DeviceInfo, Driver, Launch, Listing};
use ka_core::{Error, ErrorKind, Result};
use platform::Device;

/// The most bytes of private memory that one of PoCL's work-groups may use: its threads' stacks are small.
pub const POCL_STACK_BYTES: usize = 512 << 10;

/// What a backend on OpenCL supplies.
///
/// # Safety
///
/// The generated code may run in this process. On its [`Grid`], it must touch only the memory that the
/// job's kernel would, and its own scratch.
pub unsafe trait Generator: Send + Sync {
    /// As [`Backend::name`].
    fn name(&self) -> &'static str;

    /// Whether the backend runs on this device.
    fn accepts(&self, facts: &Facts) -> bool;

    /// Changes what the driver says of a device into what the backend can do on it.
    fn adjust(&self, facts: &Facts, info: &mut DeviceInfo);

    /// Writes a kernel. It fills `listing`, but for the source, which the runtime adds.
    fn generate(&self, facts: &Facts, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Generated>;
}

/// Gives the work-items for a launch, knowing the most that a work-group of the built kernel may have. It must not allocate.
pub type Geometry = Box<dyn Fn(&Launch<'_>, usize) -> Grid + Send + Sync>;

/// A kernel in OpenCL C.
pub struct Generated {
    /// How it is called.
    pub convention: Convention,
    /// The whole program, made with the convention's [`prelude`](Convention::prelude) and
    /// [`kernel`](Convention::kernel).
    pub source: String,
    /// Build options, besides those for float arithmetic, which the runtime adds.
    pub options: String,
    /// The work-items for each launch.
    pub geometry: Geometry,
}

/// The backend that a [`Generator`] makes.
pub struct Runtime(pub &'static dyn Generator);

impl Runtime {
    fn accepted(&self) -> Result<Vec<&'static Device>> {
        let found = platform::discover();
        let devices: Vec<_> = found.devices.iter().filter(|device| self.0.accepts(&device.facts)).collect();
        if devices.is_empty() { Err(found.unavailable(self.0.name())) } else { Ok(devices) }
    }

    fn info(&self, device: &Device) -> DeviceInfo {
        let mut info = device.info.clone();
        self.0.adjust(&device.facts, &mut info);
        info
    }
}

impl Backend for Runtime {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(self.accepted()?.into_iter().map(|device| self.info(device)).collect())
    }

    fn may_have_gpu(&self) -> bool {
        ka_pocl::opencl_may_have_gpu()
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        let devices = self.accepted()?;
        let device = devices.get(index).ok_or_else(|| {
            let message = format!("`{}` has no device {index}: it has {}", self.name(), devices.len());
            Error::new(ErrorKind::Unavailable, message)
        })?;
        Ok(Box::new(driver::OpenClDriver::new(device.context()?, self.info(device), self.0)?))
    }
}
