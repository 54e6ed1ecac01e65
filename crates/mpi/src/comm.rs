//! The handle through which a program reaches the other ranks.

use crate::blocks::Pool;
use crate::header::Contents;
use crate::invalid;
use crate::job::Job;
use crate::join::{Joined, join};
use crate::node::Node;
use crate::runtime::Lease;
use crate::transfer::Transfer;
use bytemuck::Pod;
use ka_core::__private::{Destination, Staging};
use ka_core::{Device, DeviceSlice, Result};
use mpi::topology::{Communicator, SimpleCommunicator};
use parking_lot::Mutex;
use std::fmt;

/// A group of MPI ranks that send one another the elements of their buffers.
///
/// One rank's sends to another are matched with that one's receives from it in the order of the calls, as are the
/// ranks' all-reduces. There are no tags: for an order of its own, give a thread or a library another `Comm`.
///
/// Where a method takes a rank, it takes `None` too, and then leaves that direction out. That suits a grid's edges.
///
/// Once it is dropped, another rank's call that this one has not matched fails, and does not wait.
pub struct Comm {
    rank: usize,
    size: usize,
    node: Node,
    pool: Pool,
    lease: Lease,
}

impl Comm {
    /// All the ranks that were started together. Every one of them must call it. The calls are matched in their order, so
    /// make the threads' `Comm`s before the threads.
    ///
    /// It starts MPI unless the program has. Dropping the last `Comm` then finalises MPI, which waits for the other
    /// ranks to do the same.
    pub fn world() -> Result<Self> {
        /// Two threads may not make collective calls on one communicator at once.
        static TURN: Mutex<()> = Mutex::new(());
        let lease = Lease::begin()?;
        let _turn = TURN.lock();
        Self::duplicate(lease, &SimpleCommunicator::world())
    }

    /// The ranks of a communicator of the `mpi` crate. Every one of them must call it. It works on a duplicate, so its
    /// messages never mix with the program's own.
    ///
    /// MPI must have been started with `Threading::Serialized` or more. This is a collective call of MPI's on that
    /// communicator, so no other thread may make one meanwhile. It fails if a rank has gone on to finalise MPI.
    pub fn from_rsmpi(communicator: &impl Communicator) -> Result<Self> {
        if !mpi::is_initialized() {
            return Err(invalid("MPI has not been started; call `initialize_with_threading` first, or `Comm::world`"));
        }
        Self::duplicate(Lease::begin()?, communicator)
    }

    fn duplicate(lease: Lease, communicator: &impl Communicator) -> Result<Self> {
        // SAFETY: the communicator is borrowed.
        let Joined { rank, size, node } = unsafe { join(&lease, communicator.as_raw()) }?;
        Ok(Self { rank, size, node, pool: Pool::default(), lease })
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// This process's number among the ranks on its machine, from 0.
    pub fn node_rank(&self) -> usize {
        self.node.rank
    }

    /// Opens this rank's device. It chooses a backend as [`Device::best`] does, and deals that backend's devices out
    /// by [`node_rank`](Self::node_rank), going round if there are more ranks. If `KA_DEVICE` has an index, as in
    /// `cuda:1`, that is the device.
    ///
    /// If it is the process's first device, `cpu` starts only as many threads as are this rank's share of its cores.
    pub fn device(&self) -> Result<Device> {
        ka_core::__private::open_share(self.node.rank, self.node.threads)
    }

    /// Starts sending the elements, as the work that has been queued leaves them. Later work may overwrite them at
    /// once.
    ///
    /// The transfer may not end until `to` has started its receive, however few the elements are.
    pub fn send<T: Pod>(&self, elements: &DeviceSlice<T>, to: impl Into<Option<usize>>) -> Result<Transfer<'_>> {
        Transfer::start::<T>(&self.lease, &self.pool, self.sending(elements, to.into())?, None)
    }

    /// Starts receiving into `elements`, whose length and type must be those of what is sent. No transfer writes a slice
    /// from [`Device::wrap_mut`].
    pub fn receive<'a, T: Pod>(
        &'a self,
        elements: &'a mut DeviceSlice<T>,
        from: impl Into<Option<usize>>,
    ) -> Result<Transfer<'a>> {
        let from = from.into();
        Transfer::start(&self.lease, &self.pool, self.receiving(elements, from)?, from.map(|_| elements))
    }

    /// Starts a [`send`](Self::send) and a [`receive`](Self::receive), as one transfer. The ranks may differ, and may
    /// be this one.
    pub fn exchange<'a, T: Pod>(
        &'a self,
        sent: &DeviceSlice<T>,
        to: impl Into<Option<usize>>,
        received: &'a mut DeviceSlice<T>,
        from: impl Into<Option<usize>>,
    ) -> Result<Transfer<'a>> {
        let from = from.into();
        let jobs = [self.sending(sent, to.into())?, self.receiving(received, from)?];
        Transfer::start(&self.lease, &self.pool, jobs.into_iter().flatten(), from.map(|_| received))
    }

    /// Starts replacing each element with all the ranks' elements at that index, combined by `operator`. Every rank
    /// must call it, with the same length and type.
    ///
    /// The operator runs on the host, where calls of a `Comm` are refused. It must be associative, and gets its operands in the order
    /// of the ranks. Every rank gets the same bits, and so does every run with as many ranks.
    pub fn all_reduce<'a, T: Pod>(
        &'a self,
        elements: &'a mut DeviceSlice<T>,
        operator: impl Fn(T, T) -> T + Copy + Send + 'static,
    ) -> Result<Transfer<'a>> {
        Destination::check(elements)?;
        let blocks = [self.pool.take_for(elements, Staging::download)?, self.pool.take(elements)?];
        let job = Job::all_reduce(Contents::of::<T>(elements.len()), blocks, [self.rank, self.size], operator);
        Transfer::start(&self.lease, &self.pool, [job], Some(elements))
    }

    fn sending<T>(&self, elements: &DeviceSlice<T>, to: Option<usize>) -> Result<Option<Job>> {
        let Some(to) = self.check(to)? else { return Ok(None) };
        let blocks = self.pool.take_for(elements, Staging::stand_for_source)?;
        Ok(Some(Job::send(Contents::of::<T>(elements.len()), blocks, to)))
    }

    fn receiving<T>(&self, elements: &DeviceSlice<T>, from: Option<usize>) -> Result<Option<Job>> {
        Destination::check(elements)?;
        let Some(from) = self.check(from)? else { return Ok(None) };
        let blocks = self.pool.take_for(elements, Staging::stand_for_target)?;
        Ok(Some(Job::receive(Contents::of::<T>(elements.len()), blocks, from)))
    }

    fn check(&self, peer: Option<usize>) -> Result<Option<usize>> {
        match peer {
            Some(peer) if peer >= self.size => {
                Err(invalid(format!("there is no rank {peer}: the last is {}; give `None` for no rank", self.size - 1)))
            }
            _ => Ok(peer),
        }
    }
}

impl fmt::Debug for Comm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comm").field("rank", &self.rank).field("size", &self.size).finish_non_exhaustive()
    }
}
