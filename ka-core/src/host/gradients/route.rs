//! Finds what each step has to do with a derivative.

use crate::error::invalid;
use crate::host::compile::{differentiable::Slots, floats::Floats};
use crate::host::device::Device;
use crate::host::memory::recording::steps::{Launch, Origin, Place, Recording, Step};
use crate::host::memory::storage::Region;
use crate::{Error, ErrorKind, Result};
use ka_ir::diff::{Dependence, Source};
use std::panic::Location;
use std::rc::Rc;

const CAST: &str = "floats that have derivatives are used as another type, by way of `cast`; keep each buffer to one \
                    type of element";

const GAPS: &str = "inside `untaped`, a kernel wrote a view with gaps, of a buffer that has derivatives; make that launch \
                    outside `untaped`, and pass what it writes through `stop_gradient`";

const ALIASES: &str =
    "two arguments are views of the same atomics, and it does more than add to them; pass that view once";

/// A slice of the program's, with the layout of its elements.
pub(crate) struct Typed<'a> {
    pub region: &'a Region,
    pub floats: Floats,
}

/// What one step has to do with a derivative.
#[derive(Default)]
pub(super) struct Task {
    /// Of a launch that derivatives pass through.
    pub slots: Option<Slots>,
    /// Whether derivatives pass through a copy.
    pub carries: bool,
    /// The buffers that it writes, and that were not active before it.
    pub activates: Vec<usize>,
}

/// Which steps to run again, so that some of them have the values that they need.
pub(super) struct Reruns {
    pub is_run: Vec<bool>,
    /// For each step, the buffers that no later one needs as they then are.
    pub spent: Vec<Vec<usize>>,
}

pub(super) struct Route<'t> {
    pub tape: &'t Recording,
    pub tasks: Vec<Task>,
    pub inputs: Vec<Place>,
    pub output: Place,
}

/// What a buffer depends on, and where its floats are if that is anything.
#[derive(Clone, Default)]
struct Held {
    dependence: Dependence<Rc<str>>,
    floats: Option<Floats>,
}

impl Held {
    fn matters(&self) -> bool {
        self.dependence != Dependence::default()
    }

    /// What it is to something that takes it to have these floats.
    fn seen_as(&self, floats: &Floats, cause: impl FnOnce() -> Rc<str>) -> Dependence<Rc<str>> {
        if self.floats.as_ref().is_none_or(|own| own == floats) {
            return self.dependence.clone();
        }
        let cause = self.dependence.floats.clone().or(self.dependence.integers.clone()).unwrap_or_else(cause);
        Dependence { is_active: false, floats: Some(cause.clone()), integers: Some(cause), ..Dependence::default() }
    }

    /// Has some of it overwritten with something else.
    fn mix(&mut self, other: Self, cause: impl FnOnce() -> Rc<str>) {
        let own = other.floats.as_ref().map_or_else(|| self.dependence.clone(), |floats| self.seen_as(floats, cause));
        let Dependence { is_active, floats, integers, fixed_point } = other.dependence;
        self.dependence = Dependence {
            is_active: own.is_active || is_active,
            floats: own.floats.or(floats),
            integers: own.integers.or(integers),
            fixed_point: own.fixed_point.max(fixed_point),
        };
        self.floats = other.floats.or(self.floats.take()).filter(|_| self.matters());
    }
}

/// What the host may know of active values.
#[derive(Default)]
struct Host {
    /// Set once it has read one, with the line if that is known.
    read_at: Option<Option<&'static Location<'static>>>,
}

impl Host {
    /// Why what it gives the device may depend on the inputs.
    fn suspicion(&self, what: impl FnOnce() -> String) -> Option<Rc<str>> {
        let line = self.read_at?.map(|at| format!(" at {}:{}", at.file(), at.line())).unwrap_or_default();
        let text = format!(
            "the host read floats that have derivatives{line}, and then {}, which may have been computed from them; \
             keep that work on the device, or read inside `device.untaped(..)` if no derivative should pass that way",
            what()
        );
        Some(text.into())
    }
}

struct Search<'t> {
    tape: &'t Recording,
    held: Vec<Held>,
    host: Host,
}

impl Search<'_> {
    fn step(&mut self, step: &Step) -> Result<Task> {
        let lost = |cause| Held { dependence: Dependence { floats: cause, ..Dependence::default() }, floats: None };
        let (to, new) = match *step {
            Step::Load(..) => return Ok(Task::default()),
            Step::Launch(ref launch) => return self.launch(launch),
            Step::Seen { buffer, at } => {
                if self.held[buffer].matters() {
                    self.host.read_at.get_or_insert(at);
                }
                return Ok(Task::default());
            }
            Step::Forget(to, Origin::Untaped) => (to, Held::default()),
            Step::Forget(to, Origin::UntapedWithGaps) => {
                let mut kept = self.held[to.buffer].clone();
                if std::mem::take(&mut kept.dependence.is_active) {
                    kept.dependence.floats.get_or_insert_with(|| GAPS.into());
                }
                (to, kept)
            }
            Step::Forget(to, Origin::Refused(cause)) => (to, lost(Some(cause.into()))),
            Step::Forget(to, Origin::Host) => (to, lost(self.host.suspicion(|| "wrote a buffer".into()))),
            Step::Fill(to, ref pattern) => {
                // A new buffer has the pattern of one byte, which is no float.
                (to, lost(self.host.suspicion(|| "filled a buffer".into()).filter(|_| **pattern != [0])))
            }
            Step::Copy { to, from } => {
                let mut new = self.held[from.buffer].clone();
                let sizes = new.floats.iter().flat_map(Floats::planes).map(|it| it.ty().size() as usize / it.scale());
                if sizes.max().is_some_and(|size| !(to.start | from.start | to.len).is_multiple_of(size)) {
                    new.dependence.floats.get_or_insert_with(|| format!("in a copy, {CAST}").into());
                }
                new.floats = new.floats.map(|floats| floats.moved(from.start, to.start));
                (to, new)
            }
        };
        let (held, carries) = (&mut self.held[to.buffer], new.dependence.is_active);
        let was_active = held.dependence.is_active;
        if self.tape.is_whole(to) {
            *held = new;
        } else {
            held.mix(new, || format!("in a copy, {CAST}").into());
        }
        Ok(Task { slots: None, carries, activates: Vec::from_iter((carries && !was_active).then_some(to.buffer)) })
    }

    /// Why a scalar of the launch may depend on the inputs. Even one that was given before may, as a norm of 1 does.
    fn suspect_scalars(&self, launch: &Launch) -> Option<Rc<str>> {
        let (ir, param) = (&launch.call.lowered.ir, ka_ir::Param::new(*launch.call.kernel.float_params.first()?));
        self.host.suspicion(|| format!("gave kernel `{}` ({}) the float `{}`", ir.name, ir.at, ir.params[param].name))
    }

    fn launch(&mut self, launch: &Launch) -> Result<Task> {
        let (kernel, ir, suspicion) = (&launch.call.kernel, &launch.call.lowered.ir, self.suspect_scalars(launch));
        if suspicion.is_none() && !launch.used().any(|(_, place)| self.held[place.buffer].matters()) {
            return Ok(Task::default());
        }
        let cast = || Rc::from(format!("in kernel `{}` ({}), {CAST}", ir.name, ir.at));
        let floats = |slot: usize| kernel.floats[slot].moved(0, launch.slots[slot].0.start);
        let mut before = vec![Dependence::default(); launch.slots.len()];
        launch.used().for_each(|(slot, place)| before[slot] = self.held[place.buffer].seen_as(&floats(slot), cast));
        let outline = |it: &Dependence<Rc<str>>| Dependence {
            is_active: it.is_active,
            floats: it.floats.as_ref().map(drop),
            integers: it.integers.as_ref().map(drop),
            fixed_point: it.fixed_point,
        };
        let after = kernel.flow(&before.iter().map(outline).collect())?;
        let cause = |source| match source {
            Source::Here(refusal) => Some(format!("in kernel `{}`, {refusal}", ir.name).into()),
            Source::Floats(slot) => before[slot].floats.clone(),
            Source::Integers(slot) => before[slot].integers.clone(),
        };
        let aliases = launch.has_aliases.then(|| Rc::from(format!("in kernel `{}` ({}), {ALIASES}", ir.name, ir.at)));
        let (mut task, mut useful) = (Task::default(), vec![false; before.len()]);
        for (slot, place) in launch.written() {
            let (held, has_floats) = (&mut self.held[place.buffer], kernel.floats[slot].planes().next().is_some());
            let lost =
                after[slot].floats.and_then(cause).or(suspicion.clone()).or(aliases.clone()).filter(|_| has_floats);
            let dependence = Dependence {
                is_active: after[slot].is_active,
                floats: lost,
                integers: after[slot].integers.and_then(cause).or(aliases.clone()),
                fixed_point: after[slot].fixed_point,
            };
            task.activates.extend((dependence.is_active && !held.dependence.is_active).then_some(place.buffer));
            useful[slot] = dependence.is_active;
            held.mix(Held { dependence, floats: Some(floats(slot)) }, cast);
        }
        task.slots = Some(Slots { active: before.iter().map(|it| it.is_active).collect(), useful });
        Ok(task)
    }
}

impl<'t> Route<'t> {
    pub fn find(device: &Device, tape: &'t Recording, output: &Typed<'_>, inputs: &[Typed<'_>]) -> Result<Self> {
        let mut search = Search { tape, held: vec![Held::default(); tape.buffers.len()], host: Host::default() };
        inputs.iter().chain([output]).try_for_each(|it| it.region.require_on(device))?;
        if let Some(error) = &tape.failure {
            return Err(Error::new(error.kind(), format!("work on the tape failed, so record it again: {error}")));
        }
        let mut places = Vec::new();
        for (position, input) in inputs.iter().enumerate() {
            if input.floats.planes().next().is_none() {
                return Err(invalid(format!("the elements of input {position} have no floats; leave it out")));
            }
            // Zeros would be wrong if the work had the same memory under another name.
            let Some(place) = tape.find(input.region) else {
                return Err(invalid(format!(
                    "the tape has no work on input {position}; pass the very buffer that the work used, or leave it out"
                )));
            };
            places.push(place);
            if tape.buffers[place.buffer].is_new {
                return Err(invalid(format!(
                    "input {position} was made while the tape ran, and a derivative is by what a buffer held when it \
                     began; make it before the tape"
                )));
            }
            let dependence = Dependence { is_active: true, ..Dependence::default() };
            let held = Held { dependence, floats: Some(input.floats.moved(0, place.start)) };
            search.held[place.buffer].mix(held, || format!("among the inputs, {CAST}").into());
        }
        let unused = || invalid("the tape has no work on the output; compute it inside the closure of `Device::tape`");
        let place = tape.find(output.region).ok_or_else(unused)?;
        if tape.buffers[place.buffer].has_fault {
            let message =
                "the output depends on a launch that faulted, so it has no derivative; read it to hear of the fault";
            return Err(Error::new(ErrorKind::Fault, message));
        }

        let tasks = Result::from_iter(tape.steps.iter().map(|step| search.step(step)))?;
        let cast = || format!("in the output, {CAST}").into();
        if let Some(cause) = search.held[place.buffer].seen_as(&output.floats.moved(0, place.start), cast).floats {
            return Err(Error::new(ErrorKind::Unsupported, format!("the output has no known derivative: {cause}")));
        }
        let mut route = Self { tape, tasks, inputs: places, output: place };
        route.keep_useful()?;
        Ok(route)
    }

    /// Leaves derivatives only to the steps that the output depends on.
    fn keep_useful(&mut self) -> Result<()> {
        let mut is_useful = vec![false; self.tape.buffers.len()];
        is_useful[self.output.buffer] = true;
        for (step, task) in self.tape.steps.iter().zip(&mut self.tasks).rev() {
            match (step, &mut task.slots) {
                (Step::Launch(launch), Some(slots)) => {
                    slots
                        .useful
                        .iter_mut()
                        .zip(&launch.slots)
                        .for_each(|(useful, slot)| *useful &= is_useful[slot.0.buffer]);
                    if !slots.useful.contains(&true) {
                        task.slots = None;
                        continue;
                    }
                    let feeds = launch.call.kernel.feeds(slots)?;
                    task.activates.iter().for_each(|&buffer| is_useful[buffer] = false);
                    launch.used().for_each(|(slot, place)| is_useful[place.buffer] |= feeds[slot]);
                }
                (&Step::Copy { to, from }, _) => {
                    task.carries &= is_useful[to.buffer];
                    is_useful[to.buffer] &= !self.tape.is_whole(to) && task.activates.is_empty();
                    is_useful[from.buffer] |= task.carries;
                }
                (&(Step::Fill(to, _) | Step::Forget(to, _)), _) => is_useful[to.buffer] &= !self.tape.is_whole(to),
                _ => {}
            }
        }
        Ok(())
    }

    /// `wants` gives the buffers whose values a step needs, besides any that it needs in order to be run again.
    pub fn reruns(&self, at_end: Option<usize>, wants: impl Fn(usize) -> Vec<usize>) -> Reruns {
        let (steps, mut is_needed) = (&self.tape.steps, vec![false; self.tape.buffers.len()]);
        at_end.into_iter().for_each(|buffer| is_needed[buffer] = true);
        let mut reruns = Reruns { is_run: vec![false; steps.len()], spent: vec![Vec::new(); steps.len()] };
        for (position, step) in steps.iter().enumerate().rev() {
            reruns.is_run[position] = step.written().any(|place| is_needed[place.buffer]);
            let mut needs = wants(position);
            needs.extend(step.read().filter(|_| reruns.is_run[position]).map(|place| place.buffer));
            reruns.spent[position].extend(needs.iter().filter(|&&buffer| !is_needed[buffer]));
            step.written().filter(|&place| self.tape.is_whole(place)).for_each(|place| is_needed[place.buffer] = false);
            needs.into_iter().for_each(|buffer| is_needed[buffer] = true);
        }
        reruns
    }
}
