//! An open device.

use super::buffer::Buffer;
use super::event::OpenClEvent;
use super::handle::{Doing, Handle};
use super::pinned::Mapped;
use super::platform::Context;
use super::program::Programs;
use super::queue::OpenClQueue;
use cl3::command_queue::{enqueue_migrate_mem_object, finish};
use cl3::memory::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
use ka_core::Result;
use ka_core::backend::{
    Allocation, CompileJob, DeviceInfo, DeviceKind, Driver, Event, EventKind, Listing, PinnedMemory, Program, Queue,
};
use std::any::Any;
use std::ptr::null;
use std::sync::Arc;

pub(super) struct OpenClDriver {
    pub context: &'static Context,
    /// The command queue to use, if it is the user's.
    pub lent_queue: Option<Arc<Handle>>,
    /// For a device with memory of its own: a queue that runs no kernel, so that its errands wait for none. It
    /// places new buffers there, maps pinned memory and reads mailboxes.
    placer: Option<Arc<Handle>>,
}

impl OpenClDriver {
    pub fn new(context: &'static Context) -> Result<Self> {
        let placer = (!context.device.facts.is_cpu).then(|| context.command_queue().map(Arc::new)).transpose()?;
        Ok(Self { context, lent_queue: None, placer })
    }
}

impl Driver for OpenClDriver {
    fn info(&self) -> &DeviceInfo {
        &self.context.device.info
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        let buffer = Buffer::new(self.context, bytes)?;
        if let Some(placer) = &self.placer {
            // Drivers allocate at first use, and a shortage must show now.
            let flags = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
            // SAFETY: the queue and the buffer are live, and of one context.
            unsafe {
                enqueue_migrate_mem_object(placer.raw(), 1, &buffer.raw(), flags, 0, null()).map(|e| Handle::event(e))
            }
            .and_then(|_| finish(placer.raw()))
            .doing(&format!("allocate {bytes} bytes"))?;
        }
        Ok(Box::new(buffer))
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>> {
        let mut facts = self.context.device.facts.clone();
        // With a user's queue may come a user's buffers.
        facts.knows_addresses &= self.lent_queue.is_none();
        Ok(Box::new(Programs::new(self.context, facts, job.optimised, listing)?))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        let handle = self.lent_queue.clone().map_or_else(|| self.context.command_queue().map(Arc::new), Ok)?;
        Ok(Box::new(OpenClQueue::new(self.context, handle, self.placer.clone())?))
    }

    fn side_queue(&self) -> Result<Option<Box<dyn Queue>>> {
        let handle = Arc::new(self.context.command_queue()?);
        Ok(Some(Box::new(OpenClQueue::new(self.context, handle, self.placer.clone())?)))
    }

    fn is_tunable(&self) -> bool {
        self.info().kind == DeviceKind::Gpu
    }

    fn event(&self, kind: EventKind) -> Result<Option<Box<dyn Event>>> {
        Ok(Some(Box::new(OpenClEvent::new(kind))))
    }

    /// A CPU copies any memory by itself.
    fn pin(&self, bytes: usize) -> Result<Option<Box<dyn PinnedMemory>>> {
        let Some(placer) = &self.placer else { return Ok(None) };
        Ok(Some(Box::new(Mapped::new(self.context, placer.clone(), bytes)?)))
    }

    fn reaches(&self, peer: &dyn Driver) -> Result<bool> {
        Ok((peer as &dyn Any).downcast_ref::<Self>().is_some_and(|peer| std::ptr::eq(peer.context, self.context)))
    }
}
