//! Takes turns among the threads of a block, and answers their barriers, ballots and shuffles.

use crate::require;
use corosensei::{Coroutine, CoroutineResult};

/// What a shuffle from a thread that has exited gives.
const UNDEFINED_WORD: u32 = 0xdead_beef;

/// As in `builtins.h`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "kernels make them")]
enum Reason {
    /// It only lets others run.
    Pause,
    Barrier,
    Ballot,
    Shuffle,
}

/// What a thread suspends with, as in `builtins.h`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stop {
    reason: Reason,
    line: i32,
    word: u32,
    lane: i32,
}

/// Who goes first, of the blocks of a grid and the threads of a block. A GPU promises nothing.
#[derive(Clone, Copy)]
pub enum Order {
    Forwards,
    Backwards,
}

impl Order {
    pub fn of<T>(self, mut items: impl DoubleEndedIterator<Item = T>) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || match self {
            Self::Forwards => items.next(),
            Self::Backwards => items.next_back(),
        })
    }
}

/// It is resumed with the answer to its last stop.
pub type Thread = Coroutine<u64, Stop, ()>;

#[derive(Clone, Copy)]
enum State {
    Ready { answer: u64 },
    Waiting(Stop),
    Exited,
}

impl State {
    fn stop(self) -> Option<Stop> {
        if let Self::Waiting(stop) = self { Some(stop) } else { None }
    }

    fn is_ready(&self) -> bool {
        matches!(self, Self::Ready { .. })
    }
}

/// Runs the threads to their end. All must reach the same barrier, or all must end.
pub fn run(threads: &mut [Thread], warp_size: usize, order: Order) {
    let mut states = vec![State::Ready { answer: 0 }; threads.len()];
    loop {
        for (thread, state) in order.of(threads.iter_mut().zip(&mut states)) {
            let State::Ready { answer } = *state else { continue };
            *state = match thread.resume(answer) {
                CoroutineResult::Yield(Stop { reason: Reason::Pause, .. }) => State::Ready { answer: 0 },
                CoroutineResult::Yield(stop) => State::Waiting(stop),
                CoroutineResult::Return(()) => State::Exited,
            };
        }
        states.chunks_mut(warp_size).for_each(|warp| exchange(warp, warp_size));
        if states.iter().any(State::is_ready) {
            continue;
        }
        let line = |state: &State| state.stop().map(|stop| stop.line);
        let first = line(&states[0]);
        require!(states.iter().all(|state| line(state) == first), "only some threads of a block reached a barrier");
        if first.is_none() {
            return;
        }
        states.fill(State::Ready { answer: 0 });
    }
}

/// Answers a ballot or a shuffle, once all the threads of the warp have stopped. Those that have not exited
/// must all be at the same one.
fn exchange(warp: &mut [State], warp_size: usize) {
    let stops = Vec::from_iter(warp.iter().map(|state| state.stop()));
    let first = stops.iter().flatten().find(|stop| stop.reason != Reason::Barrier);
    let Some(first) = first.filter(|_| !warp.iter().any(State::is_ready)) else { return };
    let are_together = stops.iter().flatten().all(|stop| stop.line == first.line);
    require!(are_together, "only some threads of a warp reached a ballot or a shuffle");
    let word = |lane: usize| stops.get(lane).copied().flatten().map(|stop| stop.word);
    let ballot = (0..warp.len()).fold(0, |bits, lane| bits | u64::from(word(lane) == Some(1)) << lane);
    for state in warp {
        let Some(stop) = state.stop() else { continue };
        let shuffled = word(stop.lane as usize % warp_size).unwrap_or(UNDEFINED_WORD);
        *state = State::Ready { answer: if stop.reason == Reason::Ballot { ballot } else { shuffled.into() } };
    }
}
