//! The one stream of an open device, and the context that it is in.
//!
//! All of the device's work is in its order, which is what lets memory be used again with no wait.

use crate::Context;
use crate::api::{Api, Calls, Handle, STREAM_NON_BLOCKING};
use ka_core::{Error, ErrorKind, Result};
use std::ffi::c_int;
use std::fmt::Display;

pub(super) struct Stream {
    pub api: &'static Api,
    pub handle: Handle,
    /// What keeps it alive, if it is a user's.
    owner: Option<Box<dyn Send + Sync>>,
    context: Box<dyn Context>,
}

impl Stream {
    pub fn new(api: &'static Api, context: Box<dyn Context>) -> Result<Self> {
        let entered = context.enter()?;
        // SAFETY: the call writes one handle.
        let made = api.get("make a stream", |stream| unsafe { (api.calls.stream_create)(stream, STREAM_NON_BLOCKING) });
        context.leave(entered);
        Ok(Self { api, handle: made?, owner: None, context })
    }

    /// A user's stream, which is left as it is.
    pub fn lent(api: &'static Api, context: Box<dyn Context>, handle: Handle, owner: Box<dyn Send + Sync>) -> Self {
        Self { api, handle, owner: Some(owner), context }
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

    /// Whatever makes a wait fail, nothing tells which of the queued work has run.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live.
        let waited = self.call("finish its work", |calls| unsafe { (calls.stream_wait)(self.handle) });
        waited.map_err(|error| Error::new(ErrorKind::DeviceLost, error.to_string()))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let owner = self.owner.take();
        // SAFETY: a stream with no owner is ours, and is not used again.
        self.release_after_work(|calls| owner.map_or_else(|| unsafe { (calls.stream_destroy)(self.handle) }, |_| 0));
    }
}
