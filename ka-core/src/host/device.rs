//! The handle through which a program uses a device.

use super::context::Context;
use super::registry::Registry;
use super::streams::OwnedStream;
use super::{Arguments, Buffer, NdRange, Stats, launch};
use crate::backend::{DeviceInfo, Driver};
use crate::{Error, Kernel, Result};
use bytemuck::Pod;
use std::fmt;
use std::sync::Arc;

/// Somewhere that kernels run: a CPU, a GPU or the interpreter.
///
/// Each one that is opened has its own memory, kernel cache and counters. Clones are cheap and share
/// them, and any thread may use one. Work runs in the order of the calls.
#[derive(Clone)]
pub struct Device {
    pub(super) stream: Arc<OwnedStream>,
}

impl Device {
    /// Opens a device by the name of its backend: `"cpu"`, `"cuda"`, `"rocm"`, `"metal"`, `"vulkan"`,
    /// `"opencl"` or `"interpreter"`. Add an index for any but the backend's first, as in `"cuda:1"`.
    pub fn open(name: &str) -> Result<Self> {
        Registry::linked().open(name)
    }

    /// Opens the device that the environment variable `KA_DEVICE` names. Without that it takes a
    /// hardware GPU, or else `"cpu"`, or else the interpreter, with a line on stderr.
    pub fn best() -> Result<Self> {
        Self::best_of(&Registry::linked())
    }

    pub(super) fn best_of(registry: &Registry) -> Result<Self> {
        match std::env::var_os("KA_DEVICE").filter(|name| !name.is_empty()) {
            Some(name) => registry
                .open(&name.to_string_lossy())
                .map_err(|error| Error::new(error.kind(), format!("KA_DEVICE is {name:?}: {error}"))),
            None => registry.best(),
        }
    }

    /// Opens every device that it can, of every backend. [`open`](Self::open) says why one is missing.
    pub fn all() -> Vec<Self> {
        Registry::linked().all()
    }

    pub(super) fn new(backend: &'static str, driver: Box<dyn Driver>) -> Result<Self> {
        Ok(Self { stream: OwnedStream::first(Context::new(backend, driver))? })
    }

    /// A device with the same memory, kernels and counters, and a queue of its own, whose work may run beside that
    /// of the others. It starts after the work that this one has so far.
    ///
    /// Work that touches the same elements runs in the order of the calls, whatever the streams.
    pub fn stream(&self) -> Result<Self> {
        Ok(Self { stream: self.stream.branch()? })
    }

    #[inline]
    pub(super) fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.context(), other.context())
    }

    #[inline]
    pub(super) fn context(&self) -> &Arc<Context> {
        &self.stream.context
    }

    /// The name that its maker gives it.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// The name of its backend, as [`open`](Self::open) takes it.
    pub fn backend(&self) -> &'static str {
        self.context().backend
    }

    /// Its limits and features.
    pub fn info(&self) -> &DeviceInfo {
        &self.context().info
    }

    /// Its counters, as they stand now.
    pub fn stats(&self) -> Stats {
        self.context().stats()
    }

    /// Drops the compiled kernels and their IR. Both are rebuilt on demand.
    pub fn clear_cache(&self) {
        self.context().builds.clear();
        self.context().lowered.clear();
        self.stream.all().for_each(|stream| stream.forget_kernels());
    }

    /// A buffer that holds a copy of `elements`. To use a struct of your own, see [`Element`](crate::Element).
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(elements.len())?;
        buffer.write(elements)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements whose bytes are all 0.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.alloc(len)?;
        if !buffer.region().is_visible() {
            self.fill(buffer.region(), &[0])?;
        }
        Ok(buffer)
    }

    /// As [`zeros`](Self::zeros), but the zeros are written only when something is about to see them. So they
    /// cost nothing for elements that a write, a fill or a copy covers first, from the buffer's start on.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len)
    }

    /// Queues `kernel` to run once for each item of `range`, and returns without waiting for it.
    ///
    /// A kernel's first launch compiles it; later ones allocate nothing. If it panics on the device, the
    /// error comes from this thread's next [`synchronize`](Self::synchronize) or read on this stream, and from each
    /// thread's first read of a buffer that depends on it. A kernel that prints is waited for.
    #[inline]
    pub fn launch(&self, range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()> {
        let mut arguments = Arguments::default();
        kernel.bind(&mut arguments);
        launch::launch(self, &range.into(), &kernel.source(), &mut arguments)
    }

    /// Waits for all the work that has been queued, and returns any fault of this thread, or of one that has ended.
    ///
    /// A device that was opened waits for all its streams. One from [`stream`](Self::stream) waits only for itself.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.synchronize()
    }
}

/// Its name, and its backend in brackets.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.backend())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.name()).field("backend", &self.backend()).finish()
    }
}
