//! A stream, and the context that it is in.

use crate::Context;
use crate::api::{Api, Calls, Handle, STREAM_NON_BLOCKING};
use ka_core::{Error, ErrorKind, Result};
use std::ffi::c_int;
use std::fmt::Display;
use std::sync::Arc;

pub(super) struct Stream {
    pub api: &'static Api,
    pub handle: Handle,
    /// What keeps it alive, if it is a user's.
    owner: Option<Box<dyn Send + Sync>>,
    pub context: Arc<dyn Context>,
    /// The driver's number for its GPU.
    pub device: c_int,
}

impl Stream {
    pub fn new(api: &'static Api, context: Arc<dyn Context>, device: c_int) -> Result<Self> {
        let entered = context.enter()?;
        // SAFETY: the call writes one handle.
        let made = api.get("make a stream", |stream| unsafe { (api.calls.stream_create)(stream, STREAM_NON_BLOCKING) });
        context.leave(entered);
        Ok(Self { api, handle: made?, owner: None, context, device })
    }

    /// A new stream in the same context.
    pub fn sibling(&self) -> Result<Self> {
        Self::new(self.api, self.context.clone(), self.device)
    }

    /// A user's stream, which is left as it is.
    pub fn lent(
        api: &'static Api,
        context: Arc<dyn Context>,
        device: c_int,
        handle: Handle,
        owner: Box<dyn Send + Sync>,
    ) -> Self {
        Self { api, handle, owner: Some(owner), context, device }
    }

    /// Calls the driver with the context current, so that any thread may.
    #[inline]
    pub fn call(&self, action: impl Display, call: impl FnOnce(&Calls) -> c_int) -> Result<()> {
        let entered = self.context.enter()?;
        let status = call(&self.api.calls);
        self.context.leave(entered);
        self.api.check(status, action)
    }

    /// As [`call`](Self::call), for one that gives its result through a pointer.
    pub fn get<T: Default>(&self, action: impl Display, call: impl FnOnce(&Calls, *mut T) -> c_int) -> Result<T> {
        let mut value = T::default();
        self.call(action, |calls| call(calls, &mut value)).map(|()| value)
    }

    /// Gives something back to the driver. If that fails the context is lost, which the next call reports.
    pub fn release(&self, call: impl FnOnce(&Calls) -> c_int) {
        _ = self.call("release an object", call);
    }

    /// As [`release`](Self::release), for what queued work may be using.
    pub fn release_after_work(&self, call: impl FnOnce(&Calls) -> c_int) {
        _ = self.wait();
        self.release(call);
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("finish its work", |calls| unsafe { (calls.stream_wait)(self.handle) }).map_err(lost)
    }
}

/// Whatever makes a wait fail, nothing tells which of the queued work has run.
pub(super) fn lost(error: Error) -> Error {
    Error::new(ErrorKind::DeviceLost, error.to_string())
}

impl Drop for Stream {
    fn drop(&mut self) {
        let owner = self.owner.take();
        // SAFETY: a stream with no owner is ours, and is not used again.
        self.release_after_work(|calls| owner.map_or_else(|| unsafe { (calls.stream_destroy)(self.handle) }, |_| 0));
    }
}
