//! The jobs and the headers of one communicator.
//!
//! A scheduler that is closing finishes its jobs, and answers every other header with "this rank has left". It is gone
//! once all the ranks' schedulers have come that far. So a rank that stops early leaves no other waiting.

use crate::endpoint::{Chore, Endpoint};
use crate::header::{Cause, Contents, Header, Lane, Trouble};
use crate::job::Job;
use crate::wire::{Request, Wire};
use bytemuck::Zeroable;
use ka_core::{Error, Result};
use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::SyncSender;

pub struct Scheduler {
    endpoint: Endpoint,
    /// Only the first job of each is under way. None is empty.
    queues: BTreeMap<QueueKey, VecDeque<Entry>>,
    phase: Phase,
}

struct Entry {
    number: u64,
    job: Job,
    /// The job goes there in the end, if anybody is still waiting.
    finished: SyncSender<Job>,
}

/// A lane and its peer. All-reduces, which have many peers, are in one queue.
pub type QueueKey = (Lane, Option<usize>);

pub fn queue_key(lane: Lane, peer: Option<usize>) -> QueueKey {
    (lane, peer.filter(|_| lane != Lane::AllReduce))
}

enum Phase {
    Open,
    Closing,
    /// It has no jobs left, and is at the barrier.
    Leaving(Request),
    Closed,
    /// MPI has failed. The scheduler must be leaked, since MPI may still be using its memory.
    Broken(Error),
}

impl Scheduler {
    pub fn new(wire: Wire) -> Self {
        Self { endpoint: Endpoint::new(wire), queues: BTreeMap::new(), phase: Phase::Open }
    }

    pub fn add(&mut self, number: u64, job: Job, finished: SyncSender<Job>) {
        self.queues.entry(queue_key(job.lane, job.peer())).or_default().push_back(Entry { number, job, finished });
    }

    /// The job of this number, if it is under way.
    pub fn job(&mut self, queue: QueueKey, number: u64) -> Option<&mut Job> {
        self.queues.get_mut(&queue)?.front_mut().filter(|entry| entry.number == number).map(|entry| &mut entry.job)
    }

    /// Those that are under way.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.queues.values().filter(|_| self.has_work()).filter_map(VecDeque::front).map(|entry| &entry.job)
    }

    pub fn wire(&self) -> &Wire {
        &self.endpoint.wire
    }

    pub fn ask_after(&mut self, peer: usize) -> Result<()> {
        self.endpoint.ask_after(peer)
    }

    pub fn collect_answers(&mut self) -> Result<()> {
        self.endpoint.advance().map(drop)
    }

    /// If the answers show that `peer` has left, how many are known to have done so before it.
    pub fn has_left(&self, peer: usize) -> Option<usize> {
        self.endpoint.leavers.iter().position(|&leaver| leaver == peer)
    }

    pub fn close(&mut self) {
        if matches!(self.phase, Phase::Open) {
            self.phase = Phase::Closing;
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed) && !self.endpoint.is_sending()
    }

    pub fn check(&self) -> Result<()> {
        if let Phase::Broken(error) = &self.phase { Err(error.clone()) } else { Ok(()) }
    }

    pub fn has_work(&self) -> bool {
        match self.phase {
            Phase::Open => !self.queues.is_empty() || self.endpoint.is_sending(),
            Phase::Closing | Phase::Leaving(_) | Phase::Closed => true,
            Phase::Broken(_) => false,
        }
    }

    /// Does all that can be done now but for `chores`, and tells whether there was anything. `awaited` is the queue of an
    /// unfinished job that the caller is waiting for.
    pub fn advance(&mut self, awaited: Option<QueueKey>, chores: &mut Vec<Chore>) -> bool {
        let has_moved = self.has_work()
            && self.try_advance(awaited).unwrap_or_else(|error| {
                self.queues.values().flatten().for_each(|entry| entry.job.give_up());
                self.phase = Phase::Broken(error);
                true
            });
        chores.append(&mut self.endpoint.chores);
        has_moved
    }

    fn try_advance(&mut self, awaited: Option<QueueKey>) -> Result<bool> {
        let mut has_moved = self.endpoint.advance()?;
        for queue in self.queues.values_mut() {
            while let Some(Entry { job, .. }) = queue.front_mut() {
                has_moved |= job.advance(&mut self.endpoint)?;
                if !job.is_finished() {
                    break;
                }
                let Entry { job, finished, .. } = queue.pop_front().expect("the queue has a first job");
                // Its drop may print, or drop a device, which formats a fault's message.
                if let Err(abandoned) = finished.send(job) {
                    self.endpoint.chores.push(Box::new(|| drop(abandoned)));
                }
            }
        }
        self.queues.retain(|_, queue| !queue.is_empty());

        let rank = self.endpoint.wire.rank;
        match (&self.phase, awaited) {
            (Phase::Open, Some((lane, Some(peer)))) if peer == rank => {
                self.refuse(lane.opposite(), rank, Cause::Unmatched)?;
            }
            (Phase::Open, _) => {}
            _ => self.wind_up()?,
        }
        Ok(has_moved)
    }

    fn wind_up(&mut self) -> Result<()> {
        for (lane, peer) in Vec::from_iter(self.endpoint.arrived.keys().copied()) {
            self.refuse(lane, peer, Cause::Left)?;
        }
        if matches!(self.phase, Phase::Closing) && self.queues.is_empty() {
            self.phase = Phase::Leaving(self.endpoint.wire.start_barrier()?);
        }
        if let Phase::Leaving(barrier) = &mut self.phase
            && barrier.is_done("close a communicator")?
        {
            self.phase = Phase::Closed;
        }
        Ok(())
    }

    /// Answers a header that has come for `lane`, unless there is a job that may take it.
    fn refuse(&mut self, lane: Lane, peer: usize, cause: Cause) -> Result<()> {
        if self.queues.contains_key(&queue_key(lane, Some(peer))) || self.endpoint.take(lane, peer).is_none() {
            return Ok(());
        }
        // An answer names the rank that left first, which is often why this one does.
        let earlier = self.endpoint.leavers.first().copied().filter(|_| lane == Lane::Answer);
        let trouble = Trouble { cause, rank: earlier.unwrap_or(self.endpoint.wire.rank) };
        self.endpoint.send(Header::new(lane, Contents::zeroed(), Some(trouble)), peer)
    }
}
