//! The handle of a call that has been started.

use crate::blocks::Pool;
use crate::header::Lane;
use crate::job::Job;
use crate::runtime::{Lease, Ticket};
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
    lease: &'a Lease,
    pool: &'a Pool,
    /// A send comes before a receive, so its fault is the error that is returned.
    tickets: Vec<Ticket>,
    destination: Option<Destination<'a>>,
}

impl<'a> Transfer<'a> {
    pub(crate) fn start<T>(
        lease: &'a Lease,
        pool: &'a Pool,
        jobs: impl IntoIterator<Item = Job>,
        destination: Option<&'a mut DeviceSlice<T>>,
    ) -> Result<Self> {
        Ok(Self { lease, pool, tickets: lease.submit(jobs)?, destination: destination.map(Destination::new) })
    }

    /// Waits until the elements have left and arrived, and puts those that arrived in their slice.
    /// Kernels that were queued after the transfer was started don't hold it up, unless it fails or the stream has
    /// hundreds of pieces of work outstanding.
    ///
    /// If the transfer has failed, the slice is as it was, unless MPI itself failed as it wrote there.
    pub fn wait(mut self) -> Result<()> {
        let mut destination = self.destination.take();
        destination.iter_mut().for_each(Destination::settle);
        // SAFETY: the destination has borrowed the slice since the call that made the jobs.
        let mut jobs = unsafe { self.lease.wait(&self.tickets) }?;
        // Every job gives its verdict, and the first error is returned.
        Vec::from_iter(jobs.iter_mut().map(Job::verdict)).into_iter().collect::<Result<()>>()?;
        for job in jobs {
            if let Some(destination) = destination.as_mut().filter(|_| job.lane != Lane::Send) {
                job.elements.iter().try_for_each(|block| block.staging.upload(destination, block.part.clone()))?;
            }
            self.pool.give_back(job.elements);
            self.pool.give_back(job.operand);
        }
        Ok(())
    }
}

/// It waits for no other rank: ranks that all leave a function early could wait for one another for ever.
impl Drop for Transfer<'_> {
    fn drop(&mut self) {
        self.tickets.iter().for_each(|ticket| self.lease.abandon(ticket));
    }
}

impl fmt::Debug for Transfer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer").finish_non_exhaustive()
    }
}
