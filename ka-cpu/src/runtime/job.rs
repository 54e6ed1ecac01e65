//! What a queue gives the pool to do.

use super::memory::Block;
use super::pace::Sort;
use super::pool::{Follower, Next, Task};
use super::program::Compiled;
use crate::convention::{Part, Report};
use ka_core::backend::{Fault, MAILBOX_SLOTS};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// The words of a launch that is promised to allocate nothing.
pub const USUAL_WORDS: usize = 768;

/// Threads share a copy or a fill in pieces of about this many bytes.
const PIECE: usize = 64 << 10;

/// Its addresses are of memory that stays, and that nothing else uses in a way that conflicts, until it has finished.
pub enum Step {
    Launch {
        program: Arc<Compiled>,
        slot: u32,
        sort: Sort,
        boxes: Range<u64>,
    },
    Transfer(Transfer),
    /// Notes the time.
    Stamp(Arc<OnceLock<Instant>>),
    /// Waits until this many of another line's tasks have finished.
    Follow(Follower<Job>, u64),
}

pub struct Transfer {
    pub to: usize,
    pub len: usize,
    pub from: Source,
}

pub enum Source {
    Address(usize),
    /// Its length divides that of the transfer.
    Pattern(SmallVec<[u8; 16]>),
}

impl Transfer {
    fn piece_len(&self) -> usize {
        match &self.from {
            Source::Address(_) => PIECE,
            Source::Pattern(pattern) => PIECE.next_multiple_of(pattern.len()),
        }
    }

    /// # Safety
    ///
    /// Its memory is as a [`Step`]'s, and no other thread has these bytes.
    #[inline]
    pub unsafe fn write(&self, bytes: Range<usize>) {
        let (to, len) = (ptr::with_exposed_provenance_mut::<u8>(self.to + bytes.start), bytes.len());
        // SAFETY: the caller's promise. No copy overlaps its source.
        unsafe {
            match &self.from {
                Source::Address(from) => {
                    to.copy_from_nonoverlapping(ptr::with_exposed_provenance(from + bytes.start), len)
                }
                Source::Pattern(pattern) if pattern.iter().all(|&byte| byte == pattern[0]) => {
                    to.write_bytes(pattern[0], len)
                }
                Source::Pattern(pattern) => {
                    to.copy_from_nonoverlapping(pattern.as_ptr(), pattern.len());
                    let mut done = pattern.len();
                    while done < len {
                        let more = done.min(len - done).min(self.piece_len());
                        to.add(done).copy_from_nonoverlapping(to, more);
                        done += more;
                    }
                }
            }
        }
    }
}

/// The steps that have yet to start. Its room is reserved once, so that a launch allocates nothing.
#[derive(Default)]
pub struct Backlog {
    steps: VecDeque<Queued>,
    words: VecDeque<u64>,
    blocks: VecDeque<Arc<Block>>,
}

struct Queued {
    step: Step,
    seats: usize,
    words: usize,
    blocks: usize,
}

impl Backlog {
    pub fn new() -> Self {
        let steps = MAILBOX_SLOTS as usize;
        let (words, blocks) = (VecDeque::with_capacity(32 * steps), VecDeque::with_capacity(8 * steps));
        Self { steps: VecDeque::with_capacity(steps), words, blocks }
    }

    pub fn has_room(&self, words: usize, blocks: usize) -> bool {
        fn fits<T>(list: &VecDeque<T>, more: usize) -> bool {
            list.len() + more <= list.capacity()
        }
        fits(&self.steps, 1) && fits(&self.words, words) && fits(&self.blocks, blocks)
    }

    pub fn push<'a>(&mut self, step: Step, seats: usize, words: &[u64], blocks: impl Iterator<Item = &'a Arc<Block>>) {
        let before = self.blocks.len();
        self.words.extend(words);
        self.blocks.extend(blocks.cloned());
        self.steps.push_back(Queued { step, seats, words: words.len(), blocks: self.blocks.len() - before });
    }
}

/// The faults of a queue's finished launches.
#[derive(Default)]
pub struct Mailbox {
    has_faults: AtomicBool,
    faults: Mutex<Vec<Fault>>,
}

impl Mailbox {
    #[cold]
    pub fn post(&self, fault: Fault) {
        let mut faults = self.faults.lock();
        faults.push(fault);
        self.has_faults.store(true, Ordering::Release);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_faults.load(Ordering::Acquire)
    }

    pub fn take(&self, slots: Range<u32>, taken: &mut Vec<Fault>) {
        if !self.is_empty() {
            let mut faults = self.faults.lock();
            taken.extend(faults.extract_if(.., |fault| slots.contains(&fault.slot)));
            self.has_faults.store(!faults.is_empty(), Ordering::Release);
        }
    }
}

/// The step that a line is running.
pub struct Job {
    step: Option<Step>,
    words: Vec<u64>,
    blocks: Vec<Arc<Block>>,
    /// One for each seat. A thread starts with its own, and then helps with the others.
    parts: Vec<Part>,
    report: Report,
    /// Of all its threads together.
    nanoseconds: AtomicU64,
    mailbox: Arc<Mailbox>,
}

impl Job {
    pub fn new(threads: usize, mailbox: Arc<Mailbox>) -> Self {
        let (words, blocks, parts) =
            (Vec::with_capacity(USUAL_WORDS), Vec::with_capacity(64), Vec::with_capacity(threads));
        Self { step: None, words, blocks, parts, report: Report::default(), nanoseconds: 0.into(), mailbox }
    }
}

impl Task for Job {
    type Backlog = Backlog;

    fn load(&mut self, backlog: &mut Backlog) -> Next {
        let is_held_back =
            |it: &Queued| matches!(&it.step, Step::Follow(other, tasks) if !other.line().has_finished(*tasks));
        if backlog.steps.front().is_none_or(is_held_back) {
            return Next::Nothing;
        }
        let Some(Queued { step, seats, words, blocks }) = backlog.steps.drain(..1).next() else { return Next::Nothing };
        self.words.extend(backlog.words.drain(..words));
        self.blocks.extend(backlog.blocks.drain(..blocks));
        let units = match &step {
            Step::Launch { boxes, .. } => boxes.clone(),
            Step::Transfer(transfer) => 0..transfer.len.div_ceil(transfer.piece_len()) as u64,
            Step::Stamp(_) | Step::Follow(..) => 0..0,
        };
        let edge =
            |seat: usize| units.start + (u128::from(units.end - units.start) * seat as u128 / seats as u128) as u64;
        self.parts.extend((0..seats).map(|seat| Part::new(edge(seat)..edge(seat + 1))));
        self.step = Some(step);
        Next::Run { seats }
    }

    fn run(&self, number: usize) {
        let own = number % self.parts.len();
        match &self.step {
            Some(Step::Launch { program, .. }) => {
                let start = Instant::now();
                // SAFETY: the queue's caller vouched for the launch, and its buffers are held.
                unsafe { program.call(&self.words, &self.parts, own, &self.report) };
                self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
            }
            Some(Step::Transfer(transfer)) => {
                let (parts, len) = (self.parts[own..].iter().chain(&self.parts[..own]), transfer.piece_len());
                for pieces in parts.flat_map(|part| std::iter::from_fn(|| part.take())) {
                    // SAFETY: it is a step's, and each piece is taken once.
                    unsafe { transfer.write(pieces.start as usize * len..transfer.len.min(pieces.end as usize * len)) };
                }
            }
            Some(Step::Stamp(time)) => _ = time.set(Instant::now()),
            Some(Step::Follow(..)) | None => {}
        }
    }

    fn finish(&mut self) {
        if let Some(Step::Launch { program, slot, sort, .. }) = self.step.take() {
            let took = Duration::from_nanos(std::mem::take(self.nanoseconds.get_mut()));
            if self.report.is_empty() {
                program.pace.record(sort, took);
            } else {
                self.mailbox.post(program.fault(&mut self.report, slot));
            }
        }
        self.words.clear();
        self.blocks.clear();
        self.parts.clear();
    }
}
