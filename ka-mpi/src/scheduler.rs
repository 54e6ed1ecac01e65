//! The jobs and the headers of one communicator.
//!
//! A scheduler that is closing finishes its jobs, and answers every other header with "this rank has left". It is gone
//! once all the ranks' schedulers have come that far. So a rank that stops early leaves no other waiting.

use crate::header::{Cause, Contents, HEADER_TAG, Header, Lane, Trouble};
use crate::job::Job;
use crate::wire::{Request, Wire};
use bytemuck::Zeroable;
use ka_core::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::sync::mpsc::SyncSender;

pub struct Scheduler {
    post: Post,
    /// Only the first job of each is under way. None is empty.
    queues: FxHashMap<QueueKey, VecDeque<(Job, SyncSender<Job>)>>,
    phase: Phase,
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
        let post = Post {
            wire,
            arrived: FxHashMap::default(),
            outgoing: VecDeque::new(),
            asked: FxHashSet::default(),
            leavers: Vec::new(),
        };
        Self { post, queues: FxHashMap::default(), phase: Phase::Open }
    }

    /// The job goes to `finished` in the end, if anybody is still there.
    pub fn add(&mut self, job: Job, finished: SyncSender<Job>) {
        self.queues.entry(queue_key(job.lane, job.peer())).or_default().push_back((job, finished));
    }

    pub fn wire(&self) -> &Wire {
        &self.post.wire
    }

    /// Has `peer` say so when it leaves.
    pub fn ask_after(&mut self, peer: usize) -> Result<()> {
        if !self.post.asked.insert(peer) {
            return Ok(());
        }
        self.post.send(Header::new(Lane::Question, Contents::zeroed(), None), peer)
    }

    pub fn collect_answers(&mut self) -> Result<()> {
        self.post.advance().map(drop)
    }

    /// If the answers show that `peer` has left, how many are known to have done so before it.
    pub fn has_left(&self, peer: usize) -> Option<usize> {
        self.post.leavers.iter().position(|&leaver| leaver == peer)
    }

    pub fn close(&mut self) {
        if matches!(self.phase, Phase::Open) {
            self.phase = Phase::Closing;
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed) && self.post.outgoing.is_empty()
    }

    pub fn check(&self) -> Result<()> {
        if let Phase::Broken(error) = &self.phase { Err(error.clone()) } else { Ok(()) }
    }

    pub fn has_work(&self) -> bool {
        match self.phase {
            Phase::Open => !self.queues.is_empty() || !self.post.outgoing.is_empty(),
            Phase::Closing | Phase::Leaving(_) | Phase::Closed => true,
            Phase::Broken(_) => false,
        }
    }

    /// Whether a job is waiting for its elements to come from a device.
    pub fn awaits_device(&self) -> bool {
        self.queues.values().filter_map(VecDeque::front).any(|(job, _)| job.is_downloading())
    }

    /// Does all that can be done now, and tells whether it is worth calling again soon. `awaited` is the queue of an
    /// unfinished job that the caller is waiting for.
    pub fn advance(&mut self, awaited: Option<QueueKey>) -> bool {
        self.has_work()
            && self.try_advance(awaited).unwrap_or_else(|error| {
                self.phase = Phase::Broken(error);
                false
            })
    }

    fn try_advance(&mut self, awaited: Option<QueueKey>) -> Result<bool> {
        let mut is_busy = self.post.advance()?;
        for queue in self.queues.values_mut() {
            while let Some((job, _)) = queue.front_mut() {
                while job.advance(&mut self.post)? {
                    is_busy = true;
                }
                is_busy |= job.is_streaming();
                if !job.is_finished() {
                    break;
                }
                let (job, finished) = queue.pop_front().expect("the queue has a first job");
                _ = finished.send(job);
            }
        }
        self.queues.retain(|_, queue| !queue.is_empty());

        let rank = self.post.wire.rank;
        match (&self.phase, awaited) {
            (Phase::Open, Some((lane, Some(peer)))) if peer == rank => {
                self.refuse(lane.opposite(), rank, Cause::Unmatched)?;
            }
            (Phase::Open, _) => {}
            _ => self.wind_up()?,
        }
        Ok(is_busy)
    }

    fn wind_up(&mut self) -> Result<()> {
        for (lane, peer) in Vec::from_iter(self.post.arrived.keys().copied()) {
            self.refuse(lane, peer, Cause::Left)?;
        }
        if matches!(self.phase, Phase::Closing) && self.queues.is_empty() {
            self.phase = Phase::Leaving(self.post.wire.start_barrier()?);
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
        if self.queues.contains_key(&queue_key(lane, Some(peer))) || self.post.take(lane, peer).is_none() {
            return Ok(());
        }
        // An answer names the rank that left first, which is often why this one does.
        let earlier = self.post.leavers.first().copied().filter(|_| lane == Lane::Answer);
        let trouble = Trouble { cause, rank: earlier.unwrap_or(self.post.wire.rank) };
        self.post.send(Header::new(lane, Contents::zeroed(), Some(trouble)), peer)
    }
}

/// Sends and receives headers.
pub struct Post {
    pub wire: Wire,
    /// By the lane that they are for, and their sender. None is empty.
    arrived: FxHashMap<(Lane, usize), VecDeque<Header>>,
    /// A vector of one header, whose address stays valid as this moves.
    outgoing: VecDeque<(Request, Vec<Header>)>,
    /// The ranks that have been sent a question.
    asked: FxHashSet<usize>,
    /// Those that the answers show to have left.
    leavers: Vec<usize>,
}

impl Post {
    pub fn send(&mut self, header: Header, to: usize) -> Result<()> {
        let header = vec![header];
        // SAFETY: `outgoing` keeps the header until the request is done.
        let request = unsafe { self.wire.start_send(bytemuck::cast_slice::<_, u8>(&header), to, HEADER_TAG) }?;
        self.outgoing.push_back((request, header));
        Ok(())
    }

    /// The oldest header that `peer` has sent for this rank's `lane`.
    pub fn take(&mut self, lane: Lane, peer: usize) -> Option<Header> {
        let mut headers = self.arrived.remove(&(lane, peer))?;
        let oldest = headers.pop_front();
        if !headers.is_empty() {
            self.arrived.insert((lane, peer), headers);
        }
        oldest
    }

    /// Tells whether any header has arrived.
    fn advance(&mut self) -> Result<bool> {
        while let Some((request, _)) = self.outgoing.front_mut()
            && request.is_done("send")?
        {
            self.outgoing.pop_front();
        }
        let mut has_news = false;
        while let Some((header, peer)) = self.wire.try_receive::<Header>(HEADER_TAG)? {
            match header.lane() {
                Lane::Answer => self.leavers.extend(header.trouble().map(|it| it.rank).into_iter().chain([peer])),
                lane => self.arrived.entry((lane.opposite(), peer)).or_default().push_back(header),
            }
            has_news = true;
        }
        Ok(has_news)
    }
}
