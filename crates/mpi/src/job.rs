//! One rank's part in a send, a receive or an all-reduce, done a little at a time and with no waiting.

use crate::blocks::Block;
use crate::endpoint::Endpoint;
use crate::header::{Cause, Contents, Header, Lane, Trouble};
use crate::wire::Request;
use crate::{invalid, notice};
use bytemuck::Pod;
use ka_core::{Error, Result};
use std::collections::VecDeque;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, sync_channel};

/// Some transports move a long message only while they are asked about it, so one of this many bytes is not slept on.
const LONG_MESSAGE: u64 = 1 << 20;

pub struct Job {
    pub lane: Lane,
    contents: Contents,
    /// Those that are left. All are taken even after a failure, since each tells a peer of it.
    steps: VecDeque<Step>,
    stage: Stage,
    /// What is sent, and then what has been received.
    pub elements: Vec<Block>,
    /// What another rank has reduced, before it is combined with `elements`.
    pub operand: Vec<Block>,
    combine: Option<Box<Combine>>,
    /// Whether it was told of a waiting thread as its elements began to move. They may then move in place.
    is_awaited: bool,
    /// The first.
    failure: Option<Failure>,
}

/// What went wrong, as the peers and as this rank are told of it.
struct Failure {
    trouble: Trouble,
    error: Error,
    was_heard: bool,
}

/// The `Transfer` was dropped or forgotten, so there is no call to return it from.
impl Drop for Failure {
    fn drop(&mut self) {
        if !self.was_heard {
            notice(format_args!("a `Transfer` that nothing waited for has failed: {}", self.error));
        }
    }
}

/// Overwrites each element on the left with the operator's result.
type Combine = dyn Fn(&mut [u8], &[u8]) + Send;

#[derive(Clone, Copy)]
struct Step {
    action: Action,
    peer: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Send,
    Receive,
    /// Receives an operand, and combines it.
    Combine,
}

enum Stage {
    /// The device has yet to fill the blocks.
    Downloading,
    /// The next step has not begun.
    Ready,
    AwaitingHeader,
    /// The headers have been compared. A job that could move its elements in place rests here for one turn, in which
    /// a thread may [wait](Job::await_in_place) for it.
    Matched,
    Moving(VecDeque<Request>),
    /// A chore has the blocks and the operator, and gives them back with whether that panicked.
    Combining(Receiver<([Vec<Block>; 2], Box<Combine>, bool)>),
}

impl Job {
    pub fn send(contents: Contents, elements: Vec<Block>, to: usize) -> Self {
        Self::new(Lane::Send, contents, elements, [Step { action: Action::Send, peer: to }].into())
    }

    pub fn receive(contents: Contents, elements: Vec<Block>, from: usize) -> Self {
        Self::new(Lane::Receive, contents, elements, [Step { action: Action::Receive, peer: from }].into())
    }

    /// Reduces up a binomial tree to rank 0, whose result comes back down. So every rank gets the same bits, and the
    /// operands stay in the order of the ranks.
    pub fn all_reduce<T: Pod>(
        contents: Contents,
        [elements, operand]: [Vec<Block>; 2],
        [rank, size]: [usize; 2],
        operator: impl Fn(T, T) -> T + Send + 'static,
    ) -> Self {
        let step = |action| move |peer| Step { action, peer };
        let parent = (rank > 0).then(|| rank & (rank - 1));
        let distances = (0..rank.trailing_zeros()).map(|level| 1 << level);
        let children = Vec::from_iter(distances.take_while(|&it| it < size - rank).map(|distance| rank + distance));
        let up = children.iter().copied().map(step(Action::Combine)).chain(parent.map(step(Action::Send)));
        let down = children.iter().copied().rev().map(step(Action::Send));
        let steps = up.chain(parent.map(step(Action::Receive))).chain(down).collect();

        let combine = move |left: &mut [u8], right: &[u8]| {
            for (left, right) in left.chunks_exact_mut(size_of::<T>()).zip(right.chunks_exact(size_of::<T>())) {
                let result = operator(bytemuck::pod_read_unaligned(left), bytemuck::pod_read_unaligned(right));
                left.copy_from_slice(bytemuck::bytes_of(&result));
            }
        };
        Self { operand, combine: Some(Box::new(combine)), ..Self::new(Lane::AllReduce, contents, elements, steps) }
    }

    fn new(lane: Lane, contents: Contents, elements: Vec<Block>, steps: VecDeque<Step>) -> Self {
        Self {
            lane,
            contents,
            steps,
            stage: Stage::Downloading,
            elements,
            operand: vec![],
            combine: None,
            is_awaited: false,
            failure: None,
        }
    }

    /// The rank of its next step.
    pub fn peer(&self) -> Option<usize> {
        self.steps.front().map(|step| step.peer)
    }

    pub fn is_finished(&self) -> bool {
        self.steps.is_empty() && matches!(self.stage, Stage::Ready)
    }

    /// How a job that has finished went. This is where its rank hears of a fault in what it sent.
    pub fn verdict(&mut self) -> Result<()> {
        let Some(failure) = &mut self.failure else { return Ok(()) };
        failure.was_heard = true;
        let error = failure.error.clone();
        self.faulted_block().map_or(Ok(()), |block| block.staging.hear())?;
        Err(error)
    }

    fn faulted_block(&self) -> Option<&Block> {
        self.elements.iter().find(|block| block.staging.has_fault())
    }

    /// Has the next [`advance`](Self::advance) move the elements in place, if it starts to move them and can. It tells
    /// whether the job is sure to succeed, if MPI does.
    ///
    /// # Safety
    ///
    /// Any slice that it writes has been borrowed mutably ever since it was made, and still is at that `advance`.
    pub unsafe fn await_in_place(&mut self) -> bool {
        self.is_awaited |= matches!(self.stage, Stage::Matched);
        self.is_good() && matches!(self.stage, Stage::Matched | Stage::Moving(_))
    }

    pub fn is_good(&self) -> bool {
        self.failure.is_none()
    }

    /// Whether work on a buffer may be held up until MPI has moved its elements.
    pub fn is_in_place(&self) -> bool {
        self.is_awaited
    }

    /// MPI has failed, so the job must be leaked: MPI may still be using its blocks.
    pub fn give_up(&self) {
        self.elements.iter().for_each(|block| block.staging.end(true));
    }

    /// Does what it can, and tells whether there was anything. An error is MPI's.
    pub fn advance(&mut self, endpoint: &mut Endpoint) -> Result<bool> {
        let mut has_moved = false;
        while self.take_step(endpoint)? {
            has_moved = true;
            if matches!(self.stage, Stage::Matched) && self.elements.iter().any(|block| block.staging.has_claim()) {
                break;
            }
        }
        Ok(has_moved)
    }

    fn take_step(&mut self, endpoint: &mut Endpoint) -> Result<bool> {
        match (&mut self.stage, self.steps.front().copied()) {
            (Stage::Downloading, _) => return Ok(self.finish_download(endpoint.wire.rank)),
            (_, None) => return Ok(false),
            (Stage::Ready, Some(step)) => {
                let trouble = self.failure.as_ref().map(|failure| failure.trouble);
                endpoint.send(Header::new(self.lane, self.contents, trouble), step.peer)?;
                self.stage = Stage::AwaitingHeader;
            }
            (Stage::AwaitingHeader, Some(step)) => {
                let Some(header) = endpoint.take(self.lane, step.peer) else { return Ok(false) };
                self.compare(&header, endpoint.wire.rank, step.peer);
                self.stage = Stage::Matched;
            }
            (Stage::Matched, Some(step)) => self.stage = Stage::Moving(self.start_moving(endpoint, step)?),
            (Stage::Moving(requests), Some(step)) => {
                while let Some(request) = requests.front_mut() {
                    if !request.is_done("move elements")? {
                        return Ok(false);
                    }
                    requests.pop_front();
                }
                self.elements.iter().for_each(|block| block.staging.end(false));
                if step.action == Action::Combine && self.is_good() {
                    self.start_combining(endpoint)
                } else {
                    self.end_step()
                }
            }
            (Stage::Combining(outcome), _) => {
                let Ok((blocks, combine, has_panicked)) = outcome.try_recv() else { return Ok(false) };
                ([self.elements, self.operand], self.combine) = (blocks, Some(combine));
                if has_panicked {
                    self.fail(Trouble { cause: Cause::OperatorPanicked, rank: endpoint.wire.rank });
                }
                self.end_step();
            }
        }
        Ok(true)
    }

    fn end_step(&mut self) {
        self.steps.pop_front();
        self.stage = Stage::Ready;
    }

    pub fn is_downloading(&self) -> bool {
        matches!(self.stage, Stage::Downloading)
    }

    /// Whether MPI is in the middle of a long message.
    pub fn is_streaming(&self) -> bool {
        matches!(self.stage, Stage::Moving(_)) && self.contents.bytes() >= LONG_MESSAGE
    }

    fn finish_download(&mut self, rank: usize) -> bool {
        match self.elements.iter().try_fold(true, |all, block| Ok(all && block.staging.is_idle()?)) {
            Ok(false) => return false,
            Ok(true) if self.faulted_block().is_some() => self.fail(Trouble { cause: Cause::Fault, rank }),
            Ok(true) => {}
            Err(error) => self.fail_with(Trouble { cause: Cause::DeviceFailed, rank }, error),
        }
        self.stage = Stage::Ready;
        true
    }

    fn compare(&mut self, header: &Header, rank: usize, peer: usize) {
        if let Some(trouble) = header.trouble() {
            self.fail(trouble);
        } else if header.contents != self.contents {
            let (own, theirs) =
                (self.contents.as_against(&header.contents), header.contents.as_against(&self.contents));
            let error =
                invalid(format!("rank {rank} gave {own}, but rank {peer} gave {theirs}; they must be the same"));
            self.fail_with(Trouble { cause: Cause::Mismatch, rank }, error);
        }
    }

    fn fail(&mut self, trouble: Trouble) {
        self.fail_with(trouble, trouble.explain());
    }

    fn fail_with(&mut self, trouble: Trouble, error: Error) {
        self.failure.get_or_insert_with(|| Failure { trouble, error, was_heard: false });
    }

    fn start_moving(&self, endpoint: &Endpoint, Step { action, peer }: Step) -> Result<VecDeque<Request>> {
        if self.failure.is_some() {
            return Ok(VecDeque::new());
        }
        let (wire, tag) = (&endpoint.wire, self.lane.tag());
        let blocks = if action == Action::Combine { &self.operand } else { &self.elements };
        // SAFETY: no copy is using the blocks, and the job keeps them to itself until the requests are done. Whoever
        // awaits it has vouched for its slice.
        let start = |block: &Block| unsafe {
            let bytes = block.begin(self.is_awaited);
            match action {
                Action::Send => wire.start_send(bytes, peer, tag),
                Action::Receive | Action::Combine => wire.start_receive(bytes, peer, tag),
            }
        };
        blocks.iter().map(start).collect()
    }

    fn start_combining(&mut self, endpoint: &mut Endpoint) {
        let combine = self.combine.take().expect("an all-reduce has an operator");
        let (blocks, (sender, outcome)) = ([&mut self.elements, &mut self.operand].map(take), sync_channel(1));
        self.stage = Stage::Combining(outcome);
        endpoint.chores.push(Box::new(move || {
            let pairs = blocks[0].iter().zip(&blocks[1]);
            // SAFETY: the blocks are distinct and initialised, and neither a copy nor MPI is using them.
            let all = || pairs.for_each(|(left, right)| unsafe { combine(&mut *left.bytes(), &*right.bytes()) });
            let panic = catch_unwind(AssertUnwindSafe(all)).err();
            _ = sender.send((blocks, combine, panic.is_some()));
        }));
    }
}
