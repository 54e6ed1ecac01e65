//! Which lanes of a batch run next.
//!
//! The lanes that are furthest behind run first, so those that part at a branch meet again after it. In a
//! run that goes backwards, it is those that are furthest ahead.

use crate::code::Pc;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready(Pc),
    /// It goes on from here once all have arrived.
    AtBarrier(Pc),
    /// It goes on from here once all of its subgroup have arrived.
    AtMeeting(Pc),
    /// It was polling in vain, and goes on from here once others have had a turn.
    Asleep(Pc),
    Done,
}

#[derive(Default)]
pub struct Lanes {
    /// The lanes that are running, in the order that they access memory.
    pub active: Vec<usize>,
    /// The state of each lane. Those of active lanes mean nothing.
    states: Vec<State>,
    /// Where the first of the ready lanes stands.
    next_ready: Pc,
    is_backwards: bool,
}

impl Lanes {
    pub fn reset(&mut self, count: usize, is_backwards: bool) {
        self.is_backwards = is_backwards;
        self.active.clear();
        self.states.clear();
        self.states.resize(count, State::Ready(0));
    }

    /// Takes out a lane that is only padding.
    pub fn remove(&mut self, lane: usize) {
        self.states[lane] = State::Done;
    }

    /// Whether lanes that stand at `pc` have caught up with others, or none is left to stand there.
    pub fn must_regroup(&self, pc: Pc) -> bool {
        pc >= self.next_ready || self.active.is_empty()
    }

    /// Stops every active lane.
    pub fn park(&mut self, state: State) {
        self.active.drain(..).for_each(|lane| self.states[lane] = state);
    }

    /// Sends some of the active lanes ahead.
    pub fn branch(&mut self, target: Pc, is_taken: impl Fn(usize) -> bool) {
        self.active.retain(|&lane| {
            let is_taken = is_taken(lane);
            if is_taken {
                self.states[lane] = State::Ready(target);
                self.next_ready = if self.is_backwards { 0 } else { self.next_ready.min(target) };
            }
            !is_taken
        });
    }

    /// With no lane active, starts the ready lanes whose turn it is, and says where they stand.
    pub fn regroup(&mut self) -> Option<Pc> {
        let mut first = Pc::MAX;
        self.next_ready = Pc::MAX;
        if self.is_backwards {
            let ready = |state: &State| if let State::Ready(pc) = *state { Some(pc) } else { None };
            let last = self.states.iter().filter_map(ready).max()?;
            self.active.extend((0..self.states.len()).rev().filter(|&lane| self.states[lane] == State::Ready(last)));
            return Some(last);
        }
        for (lane, state) in self.states.iter().enumerate() {
            let State::Ready(pc) = *state else { continue };
            if pc < first {
                self.next_ready = std::mem::replace(&mut first, pc);
                self.active.clear();
            }
            if pc == first {
                self.active.push(lane);
            } else {
                self.next_ready = self.next_ready.min(pc);
            }
        }
        (first != Pc::MAX).then_some(first)
    }

    /// Makes the sleeping lanes ready, and says whether there were any.
    pub fn wake(&mut self) -> bool {
        release(&mut self.states, |state| if let State::Asleep(pc) = state { Some(pc) } else { None })
    }

    /// Makes the lanes at a barrier ready, and says whether there were any.
    pub fn pass_barrier(&mut self) -> bool {
        release(&mut self.states, |state| if let State::AtBarrier(pc) = state { Some(pc) } else { None })
    }

    /// With no lane ready, lets the subgroups that wait for no sleeper go on, and says whether there were any.
    pub fn pass_meetings(&mut self, subgroup_size: usize) -> bool {
        let subgroups = self.states.chunks_mut(subgroup_size);
        let awake = subgroups.filter(|states| !states.iter().any(|state| matches!(state, State::Asleep(_))));
        awake.fold(false, |any, states| {
            any | release(states, |state| if let State::AtMeeting(pc) = state { Some(pc) } else { None })
        })
    }
}

fn release(states: &mut [State], waits_at: impl Fn(State) -> Option<Pc>) -> bool {
    let mut any = false;
    for state in states {
        if let Some(pc) = waits_at(*state) {
            *state = State::Ready(pc);
            any = true;
        }
    }
    any
}
