//! One of a device's queues, with the journal of what is in it.

use super::context::Context;
use super::faults::Lineage;
use super::journal::{Journal, Launched, Touch};
use super::{Region, notice};
use crate::Result;
use crate::backend::Queue;
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;

pub(super) struct Stream {
    /// Its lock also makes calls of the queue take turns. It is taken before [`Context::faults`].
    journal: Mutex<Journal>,
    queue: Box<dyn Queue>,
    /// Last, since the driver must outlive the queue.
    pub context: Arc<Context>,
}

impl Stream {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        let queue = context.call(|driver| driver.queue())?;
        Ok(Self { journal: Mutex::new(Journal::new()), queue, context })
    }

    /// All work is queued here. `enqueue` receives the queue and the work's mailbox slot.
    #[inline]
    pub fn submit<'a>(
        &self,
        launch: Option<Launched>,
        touches: impl ExactSizeIterator<Item = (&'a Region, Touch)>,
        enqueue: impl FnOnce(&dyn Queue, u32) -> Result<()>,
    ) -> Result<()> {
        let mut journal = self.journal.lock();
        while !journal.has_room(touches.len()) {
            self.catch_up(&mut journal)?;
        }
        self.context.call(|_| enqueue(&*self.queue, journal.next_slot()))?;
        journal.record(launch, touches.map(|(region, touch)| (region.lineage().clone(), touch)));
        Ok(())
    }

    /// Copies to the host, unless this thread has a fault to hear of first.
    pub fn read(&self, from: &Region, to: &mut [u8]) -> Result<()> {
        let mut journal = self.journal.lock();
        self.catch_up(&mut journal)?;
        self.hear(Some(from.lineage()))?;
        if to.is_empty() { Ok(()) } else { self.context.call(|_| self.queue.read(from.bytes(), to)) }
    }

    /// Waits, and returns this thread's faults.
    pub fn synchronize(&self) -> Result<()> {
        self.wait()?;
        self.hear(None)
    }

    /// Waits, and leaves the faults to whoever should hear of them.
    pub fn wait(&self) -> Result<()> {
        self.catch_up(&mut self.journal.lock())
    }

    fn hear(&self, read: Option<&Lineage>) -> Result<()> {
        self.context.faults.lock().take(read).map_or(Ok(()), Err)
    }

    /// Waits for the work that is in the journal, and collects its faults. Other threads may queue more meanwhile.
    fn catch_up(&self, journal: &mut MutexGuard<'_, Journal>) -> Result<()> {
        if journal.is_empty() {
            return self.context.check_alive();
        }
        let mark = journal.now();
        MutexGuard::unlocked(journal, || self.context.call(|_| self.queue.wait()))?;
        while let Some(slots) = journal.oldest_slots(mark) {
            let mut reports = Vec::new();
            self.context.call(|_| self.queue.take_faults(slots.clone(), &mut reports))?;
            journal.retire(slots, reports, &mut self.context.faults.lock());
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A lost device is not waited for, and its loss has been returned to somebody.
        if self.context.check_alive().is_ok()
            && let Err(error) = self.wait()
        {
            notice(format_args!("a device was dropped with work that failed: {error}"));
        }
    }
}
