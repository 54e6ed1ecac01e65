//! What jobs reach the world through: headers to and from their peers, and chores for the runtime.

use crate::header::{Contents, HEADER_TAG, Header, Lane};
use crate::wire::{Request, Wire};
use bytemuck::Zeroable;
use ka_core::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// Work that may run the user's code or take the user's locks, and so is done with none of ours held.
pub type Chore = Box<dyn FnOnce() + Send>;

pub struct Endpoint {
    pub wire: Wire,
    pub chores: Vec<Chore>,
    /// By the lane that they are for, and their sender. None is empty.
    pub arrived: FxHashMap<(Lane, usize), VecDeque<Header>>,
    /// A vector of one header, whose address stays valid as this moves.
    outgoing: VecDeque<(Request, Vec<Header>)>,
    /// The ranks that have been sent a question.
    asked: FxHashSet<usize>,
    /// Those that the answers show to have left.
    pub leavers: Vec<usize>,
}

impl Endpoint {
    pub fn new(wire: Wire) -> Self {
        let (arrived, outgoing, asked) = Default::default();
        Self { wire, chores: Vec::new(), arrived, outgoing, asked, leavers: Vec::new() }
    }

    pub fn is_sending(&self) -> bool {
        !self.outgoing.is_empty()
    }

    /// Has `peer` say so when it leaves.
    pub fn ask_after(&mut self, peer: usize) -> Result<()> {
        if !self.asked.insert(peer) {
            return Ok(());
        }
        self.send(Header::new(Lane::Question, Contents::zeroed(), None), peer)
    }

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
    pub fn advance(&mut self) -> Result<bool> {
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
