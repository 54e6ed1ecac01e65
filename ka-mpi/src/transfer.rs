//! The handle of a call that has been started.

use crate::Comm;
use crate::header::Lane;
use crate::job::Job;
use crate::runtime::Ticket;
use ka_core::__private::Destination;
use ka_core::{DeviceSlice, Result};
use std::fmt;

/// A send, receive, exchange or all-reduce that is under way. It borrows the slice that it will write, so nothing can
/// use those elements until [`wait`](Self::wait).
///
/// If it is dropped or forgotten, the other ranks notice nothing: its elements are still sent and received. But the
/// slice is not written. A read that depends on it says so with an error, and any failure is printed.
#[must_use = "a transfer writes its slice, and tells of its errors, only in `wait`"]
pub struct Transfer<'a> {
    comm: &'a Comm,
    /// A send comes before a receive, so its fault is the error that is returned.
    tickets: Vec<Ticket>,
    destination: Option<Destination<'a>>,
}

impl<'a> Transfer<'a> {
    pub(crate) fn start<T>(
        comm: &'a Comm,
        jobs: impl IntoIterator<Item = Job>,
        destination: Option<&'a mut DeviceSlice<T>>,
    ) -> Result<Self> {
        Ok(Self { comm, tickets: comm.lease.submit(jobs)?, destination: destination.map(Destination::new) })
    }

    /// Waits until the elements have left and arrived, and queues the copy of those that arrived into their slice.
    /// Kernels that were queued after the transfer was started don't hold it up, unless it fails or the stream has
    /// hundreds of pieces of work outstanding.
    ///
    /// If the transfer has failed, the slice is as it was.
    pub fn wait(mut self) -> Result<()> {
        let mut destination = self.destination.take();
        destination.iter_mut().for_each(Destination::settle);
        let mut jobs: Vec<Job> =
            self.tickets.iter().map(|ticket| self.comm.lease.wait(ticket)).collect::<Result<_>>()?;
        // Every job gives its verdict, and the first error is returned.
        Vec::from_iter(jobs.iter_mut().map(Job::verdict)).into_iter().collect::<Result<()>>()?;
        for job in jobs {
            if let Some(destination) = destination.as_mut().filter(|_| job.lane != Lane::Send) {
                job.elements.iter().try_for_each(|block| block.staging.upload(destination, block.part.clone()))?;
            }
            self.comm.pool.give_back(job.elements);
            self.comm.pool.give_back(job.operand);
        }
        Ok(())
    }
}

/// It waits for no other rank: ranks that all leave a function early could wait for one another for ever.
impl Drop for Transfer<'_> {
    fn drop(&mut self) {
        self.tickets.iter().for_each(|ticket| self.comm.lease.abandon(ticket));
    }
}

impl fmt::Debug for Transfer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer").field("comm", self.comm).finish_non_exhaustive()
    }
}
