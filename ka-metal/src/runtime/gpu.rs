//! A wgpu device whose failures are errors.

use super::bindings::{BindGroups, Storage};
use super::tally::Tally;
use super::{USAGES, lost};
use crate::codegen::Target;
use ka_core::{Error, ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use wgpu::{BufferUsages, ErrorFilter};

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub target: Target,
    pub bind_groups: Arc<BindGroups>,
    pub tally: Option<Tally>,
}

impl Gpu {
    /// Every call of wgpu that can fail goes through here. Error scopes belong to a thread, so they take
    /// nothing from a user who shares the device. wgpu reports some failures of a driver by panicking.
    pub fn call<T>(&self, purpose: &str, call: impl FnOnce() -> T) -> Result<T> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(call));
        let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
        let error = errors.fold(None, Option::or);
        let fail = |kind, why: &str| Err(Error::new(kind, format!("wgpu could not {purpose}: {}", why.trim_end())));
        match (error, outcome) {
            (Some(wgpu::Error::OutOfMemory { .. }), _) => fail(ErrorKind::OutOfMemory, "the device is out of memory"),
            (Some(error), _) => fail(ErrorKind::Driver, &error.to_string()),
            (None, Err(panic)) => {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                fail(ErrorKind::Driver, text.unwrap_or("it panicked"))
            }
            (None, Ok(value)) => Ok(value),
        }
    }

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.call("allocate a buffer", || self.device.create_buffer(&descriptor))
    }

    /// Zeroed memory, with room for a whole last cell of any size.
    pub fn storage(&self, bytes: usize) -> Result<Arc<Storage>> {
        Ok(self.adopt(self.buffer((bytes as u64).next_multiple_of(16), USAGES)?))
    }

    /// Memory that holds `bytes` for all work that is submitted from now on.
    pub fn storage_of(&self, bytes: &[u8]) -> Result<Arc<Storage>> {
        let storage = self.storage(bytes.len())?;
        let mut words = bytes.to_vec();
        words.resize(bytes.len().next_multiple_of(4), 0);
        self.write(&storage.buffer, 0, &words).map(|()| storage)
    }

    /// wgpu puts a write before all of the next submission.
    pub fn write(&self, buffer: &wgpu::Buffer, offset: u64, words: &[u8]) -> Result<()> {
        self.call("write a buffer", || self.staging(|| self.queue.write_buffer(buffer, offset, words)))
    }

    /// Every call that has wgpu stage a write goes through here.
    pub fn staging<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.tally {
            Some(tally) => tally.staging(&self.queue, write),
            None => write(),
        }
    }

    pub fn adopt(&self, buffer: wgpu::Buffer) -> Arc<Storage> {
        Arc::new(Storage::new(buffer, self.bind_groups.clone()))
    }

    /// Waits for a submission.
    pub fn finish(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        self.call("wait", || self.device.poll(wait)).map_err(lost)?.map(drop).map_err(lost)
    }

    pub fn is_done(&self, submission: wgpu::SubmissionIndex) -> Result<bool> {
        let look = wgpu::PollType::Wait { submission_index: Some(submission), timeout: Some(Duration::ZERO) };
        match self.call("look at its work", || self.device.poll(look)).map_err(lost)? {
            Err(wgpu::PollError::Timeout) => Ok(false),
            outcome => outcome.map(|_| true).map_err(lost),
        }
    }

    /// Reads a staging buffer from `start` on, once the submission that fills it is done. It gives the first word too.
    pub fn read_staged(
        &self,
        staging: &wgpu::Buffer,
        start: u64,
        to: &mut [u8],
        filled: wgpu::SubmissionIndex,
    ) -> Result<u32> {
        let end = (start + to.len() as u64).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        self.map(staging.slice(..end), filled)?;
        let copy_out = || {
            let mapped = staging.get_mapped_range(..end);
            let copied = mapped.map(|mapped| {
                to.copy_from_slice(&mapped[start as usize..][..to.len()]);
                bytemuck::pod_read_unaligned(&mapped[..size_of::<u32>()])
            });
            staging.unmap();
            copied
        };
        self.call("read a buffer", copy_out).map_err(lost)?.map_err(lost)
    }

    fn map(&self, staging: wgpu::BufferSlice<'_>, submission: wgpu::SubmissionIndex) -> Result<()> {
        let (sender, receiver) = mpsc::channel();
        let map = || staging.map_async(wgpu::MapMode::Read, move |outcome| _ = sender.send(outcome));
        self.call("map a buffer", map).map_err(lost)?;
        loop {
            self.finish(submission.clone())?;
            // Another thread's poll may have taken the callback, and not yet have run it.
            match receiver.recv_timeout(Duration::from_millis(1)) {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => return outcome.map_err(lost)?.map_err(lost),
            }
        }
    }

    /// The most bytes of one binding. Shaders index them with 32 bits.
    pub fn max_binding_size(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(u32::MAX.into()) & !7
    }
}
