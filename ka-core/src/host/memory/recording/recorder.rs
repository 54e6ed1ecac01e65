//! Adds steps to one tape, with copies of the values that it will need.

use super::steps::{Call, Launch, Origin, Place, Recording, Step, Tracked};
use crate::host::device::Device;
use crate::host::memory::storage::Region;
use crate::host::thread::Thread;
use crate::{Error, Result};
use ka_ir::Access;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::panic::Location;

/// The most copies of parts of one buffer that are remembered, so that later launches can share them.
const MAX_CURRENT: usize = 8;

/// What a launch has in one slot.
#[derive(Clone, Copy)]
pub(crate) enum Operand<'a> {
    Buffer(&'a Region),
    /// A copy of a view of the host's memory.
    Host(&'a Region),
}

/// What the tape knows of what a buffer holds now.
#[derive(Default)]
struct Contents {
    /// The bytes that running the steps again would give, in order and apart.
    known: Vec<Range<usize>>,
    /// Copies that are still true.
    current: Vec<(Place, Region)>,
}

pub(crate) struct Recorder {
    recording: Recording,
    contents: Vec<Contents>,
    /// The bytes of saved values, counting those that were given up.
    saved_bytes: usize,
    /// The buffers that stand for the program's memory and have been written, and whether by a thread besides `owner`.
    lent: FxHashMap<usize, bool>,
    /// The thread that began the tape.
    owner: Thread,
}

impl Recorder {
    pub fn new(budget: usize) -> Self {
        let recording = Recording { budget, ..Recording::default() };
        Self { recording, contents: Vec::new(), saved_bytes: 0, lent: FxHashMap::default(), owner: Thread::current() }
    }

    /// The device's work has ended.
    pub fn finish(mut self) -> Recording {
        for buffer in &mut self.recording.buffers {
            let region = buffer.region.as_ref().and_then(|it| it.upgrade());
            buffer.has_fault = region.is_some_and(|it| !it.history().lineage.lock().is_empty());
        }
        self.end_loans();
        self.recording
    }

    /// A borrow may end at its last use, with no drop, and the host then sees what was written. Only a slice that the
    /// tape's closure was given is sure to outlast it.
    fn end_loans(&mut self) {
        let Recording { buffers, steps, .. } = &mut self.recording;
        let is_gone = |it: &Tracked| it.region.as_ref().is_none_or(|it| it.upgrade().is_none());
        self.lent.retain(|&buffer, &mut by_another| by_another || buffers[buffer].is_new || is_gone(&buffers[buffer]));
        if self.lent.is_empty() {
            return;
        }
        for step in std::mem::take(steps).into_iter().rev() {
            let ended = step.read().chain(step.written()).filter(|place| self.lent.remove(&place.buffer).is_some());
            steps.extend(ended.map(|place| Step::Seen { buffer: place.buffer, at: None }));
            steps.push(step);
        }
        steps.reverse();
    }

    fn add_buffer(&mut self, region: Option<&Region>, len: usize) -> usize {
        self.recording.buffers.push(Tracked {
            region: region.map(Region::downgrade),
            len,
            is_new: false,
            has_fault: false,
        });
        self.contents.push(Contents::default());
        self.contents.len() - 1
    }

    fn place(&mut self, region: &Region) -> Place {
        self.recording.find(region).unwrap_or_else(|| {
            let buffer = self.add_buffer(Some(region), region.whole_len());
            self.recording.numbers.insert(region.identity(), buffer);
            Place { buffer, start: region.start(), len: region.len }
        })
    }

    fn push(&mut self, step: Step) {
        self.recording.steps.push(step);
    }

    fn set_known(&mut self, place: Place, is_known: bool) {
        let (known, bytes) = (&mut self.contents[place.buffer].known, place.bytes());
        let met = known.partition_point(|it| it.end < bytes.start)..known.partition_point(|it| it.start <= bytes.end);
        let hull =
            known[met.clone()].iter().fold(bytes.clone(), |hull, it| hull.start.min(it.start)..hull.end.max(it.end));
        let left = if is_known { [hull, 0..0] } else { [hull.start..bytes.start, bytes.end..hull.end] };
        known.splice(met, left.into_iter().filter(|it| !it.is_empty()));
    }

    fn note_write(&mut self, region: &Region, is_known: bool) -> Place {
        let place = self.place(region);
        self.contents[place.buffer].current.retain(|it| !it.0.overlaps(place));
        self.set_known(place, is_known);
        if region.loan().is_some() {
            *self.lent.entry(place.buffer).or_default() |= Thread::current() != self.owner;
        }
        place
    }

    /// A copy of what the region holds now, and whether that is a new one.
    fn snapshot(&mut self, device: &Device, region: &Region) -> Result<(Region, bool)> {
        let place = self.place(region);
        let current = &mut self.contents[place.buffer].current;
        // A part of a copy must start where its elements may.
        let suits =
            |it: &&(Place, Region)| it.0.covers(place) && (it.0.start == place.start || it.0.start.is_multiple_of(16));
        if let Some((whole, copy)) = current.iter().find(suits) {
            return Ok((copy.part(place.start - whole.start, place.len), false));
        }
        let copy = device.duplicate(region)?;
        current.drain(..current.len().saturating_sub(MAX_CURRENT - 1));
        current.push((place, copy.share()));
        Ok((copy, true))
    }

    /// Sees to it that running the steps again gives what the region holds now.
    fn learn(&mut self, device: &Device, region: &Region) -> Result<Place> {
        let (place, mut gaps) = (self.place(region), Vec::new());
        let (known, mut start, end) = (&self.contents[place.buffer].known, place.start, place.bytes().end);
        for known in known[known.partition_point(|it| it.end <= place.start)..].iter().take_while(|it| it.start < end) {
            gaps.push(start..known.start);
            start = known.end;
        }
        for gap in gaps.into_iter().chain(std::iter::once(start..end)).filter(|gap| !gap.is_empty()) {
            let (copy, _) = self.snapshot(device, &region.part(gap.start - place.start, gap.len()))?;
            self.push(Step::Load(Place { start: gap.start, len: gap.len(), ..place }, copy));
        }
        self.set_known(place, true);
        Ok(place)
    }

    /// A new buffer, which holds zeros.
    pub fn allocated(&mut self, region: &Region) {
        let place = self.filled(region, &[0]);
        self.recording.buffers[place.buffer].is_new = true;
    }

    pub fn filled(&mut self, region: &Region, pattern: &[u8]) -> Place {
        let place = self.note_write(region, true);
        self.push(Step::Fill(place, pattern.into()));
        place
    }

    pub fn overwritten(&mut self, region: &Region, origin: Origin) {
        let place = self.note_write(region, false);
        self.push(Step::Forget(place, origin));
    }

    pub fn copied(&mut self, device: &Device, to: &Region, from: &Region) -> Result<()> {
        let (from, to) = (self.learn(device, from)?, self.note_write(to, true));
        self.push(Step::Copy { to, from });
        Ok(())
    }

    /// Work has failed that it has already recorded as done.
    pub fn failed(&mut self, error: &Error) {
        self.recording.failure.get_or_insert_with(|| error.clone());
    }

    pub fn seen(&mut self, region: &Region, at: Option<&'static Location<'static>>) {
        let buffer = self.place(region).buffer;
        self.push(Step::Seen { buffer, at });
    }

    /// Saves what a launch is about to use.
    pub fn prepare(&mut self, device: &Device, call: Call, operands: &[(Operand<'_>, Access)]) -> Result<Box<Launch>> {
        let (kernel, mut slots, mut saved) = (call.kernel.clone(), Vec::new(), Vec::new());
        for (slot, &(operand, access)) in operands.iter().enumerate() {
            let is_needed = kernel.widest()?.needs(slot) && self.saved_bytes <= self.recording.budget;
            let (place, copy) = match operand {
                Operand::Host(copy) => {
                    let place = Place { buffer: self.add_buffer(None, copy.len), start: 0, len: copy.len };
                    self.push(Step::Forget(place, Origin::Host));
                    self.push(Step::Load(place, copy.share()));
                    (place, Some(copy.share()))
                }
                Operand::Buffer(region) if !kernel.primal.reads(slot) && !kernel.primal.writes(slot) => {
                    (self.place(region), None)
                }
                Operand::Buffer(region) => {
                    let place = self.learn(device, region)?;
                    let copy = is_needed.then(|| self.snapshot(device, region)).transpose()?;
                    self.saved_bytes += copy.as_ref().filter(|it| it.1).map_or(0, |it| it.0.len);
                    (place, copy.map(|it| it.0))
                }
            };
            slots.push((place, access));
            saved.push(copy);
        }
        if self.saved_bytes > self.recording.budget {
            saved = Vec::new();
            self.give_up_saves();
        }
        Ok(Box::new(Launch::new(call, slots, saved)))
    }

    /// Reverse mode will run the steps again, and needs the room.
    fn give_up_saves(&mut self) {
        if std::mem::replace(&mut self.saved_bytes, usize::MAX) == usize::MAX {
            return;
        }
        self.contents.iter_mut().for_each(|it| it.current.clear());
        for step in &mut self.recording.steps {
            if let Step::Launch(launch) = step {
                launch.saved = Vec::new();
            }
        }
    }

    /// Adds a launch. Unless it `has_run`, other work is about to do what it would.
    pub fn launched(
        &mut self,
        device: &Device,
        mut launch: Box<Launch>,
        operands: &[(Operand<'_>, Access)],
        has_run: bool,
    ) -> Result<()> {
        let mut seen = Vec::new();
        for (slot, place) in Vec::from_iter(launch.written()) {
            match operands[slot].0 {
                Operand::Host(_) => seen.push(Step::Seen { buffer: place.buffer, at: None }),
                Operand::Buffer(region) => {
                    let is_repeatable = launch.is_repeatable();
                    self.note_write(region, is_repeatable || has_run);
                    if !is_repeatable && has_run {
                        launch.results.push((place, self.snapshot(device, region)?.0));
                    }
                }
            }
        }
        self.push(Step::Launch(launch));
        seen.into_iter().for_each(|step| self.push(step));
        Ok(())
    }
}
