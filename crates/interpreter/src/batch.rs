//! Runs instructions for the items of one batch.

use crate::arithmetic::{Row, Rows};
use crate::checker::Shadows;
use crate::code::{Formula, Input, Instruction, Pc, Place, Register};
use crate::context::{Context, Stop};
use crate::heap::refill;
use crate::lanes::{Lanes, State};
use crate::memory::{Accessor, Storage};
use crate::moment::Moment;
use crate::subgroup;
use ka_core::backend::Cause;
use ka_core::{Error, ErrorKind, Result};
use ka_ir::{BinaryOp, Builtin, MAX_FAULT_VALUES};
use std::cell::Cell;

/// The trips that polling loops make, with no atomic changing anything, before others get a turn.
const PATIENCE: u32 = 32;

pub enum Progress {
    Finished,
    /// Some of its lanes wait, but it has changed an atomic, which may let them go on.
    Busy,
    /// It seems to wait for another batch.
    Stalled,
}

#[derive(Default)]
pub struct Batch {
    number: u64,
    epoch: u32,
    last_barrier: u32,
    idle_trips: u32,
    /// Whether it has changed an atomic in this turn.
    is_busy: bool,
    lanes: Lanes,
    /// A row of lanes for each register.
    registers: Vec<u64>,
    storage: Storage,
}

impl Batch {
    /// Roughly the bytes that a batch needs.
    pub fn footprint(Context { code, grid, .. }: &Context<'_>) -> usize {
        let lane = ((code.registers + 4) * size_of::<u64>()).saturating_add(code.private_bytes);
        lane.saturating_mul(grid.width).saturating_add(code.shared_bytes.saturating_mul(Shadows::BYTES_PER_SCALAR))
    }

    /// Sets up what is the same for every batch of the launch.
    pub fn prepare(&mut self, context: &Context<'_>) -> Result<()> {
        let (code, width) = (context.code, context.grid.width);
        refill(&mut self.registers, code.registers.saturating_mul(width), 0)?;
        refill(&mut self.storage.private, code.private_bytes.saturating_mul(width), 0)?;
        refill(&mut self.storage.shared, code.shared_bytes, 0)?;
        for &(register, input) in &code.inputs {
            self.registers[register * width..][..width].fill(match input {
                Input::Constant(bits) => bits,
                Input::Param(param) => context.launch.scalars[param.index()],
                Input::Builtin(Builtin::GlobalShape(d)) => context.grid.shape[usize::from(d)],
                Input::Builtin(Builtin::GroupShape(d)) => code.group[usize::from(d)],
                Input::Builtin(_) => continue,
            });
        }
        Ok(())
    }

    pub fn start(&mut self, number: u64, context: &mut Context<'_>) {
        context.handovers.iter_mut().for_each(|handovers| handovers.start(number));
        let Context { code, grid, is_backwards, .. } = &*context;
        (self.number, self.epoch, self.last_barrier) = (number, 0, 0);
        self.lanes.reset(grid.lanes(number), *is_backwards);
        grid.for_each_padding(number, |lane| self.lanes.remove(lane));
        for &(register, input) in &code.inputs {
            use Builtin::{GlobalIndex, GroupIndex, LocalIndex};
            let Input::Builtin(builtin @ (GlobalIndex(d) | GroupIndex(d) | LocalIndex(d))) = input else { continue };
            let (row, d) = (&mut self.registers[register * grid.width..], usize::from(d));
            grid.for_each_lane(number, |lane, point| {
                row[lane] = match builtin {
                    GroupIndex(_) => point[d] / code.group[d],
                    LocalIndex(_) => point[d] % code.group[d],
                    _ => point[d],
                }
            });
        }
        self.storage.shared_shadows.reset(code.memories.iter().map(|memory| match memory.place {
            Place::Shared { bytes, .. } => bytes,
            _ => 0,
        }));
    }

    pub fn run(&mut self, context: &mut Context<'_>) -> Result<Progress, Stop> {
        self.is_busy = false;
        loop {
            if let Some(pc) = self.lanes.regroup() {
                self.run_active(pc, context)?;
            } else if self.lanes.pass_meetings(context.code.subgroup_size) {
                continue;
            } else if self.lanes.wake() {
                return Ok(if self.is_busy { Progress::Busy } else { Progress::Stalled });
            } else if self.lanes.pass_barrier() {
                self.epoch = next_epoch(self.epoch)?;
                self.last_barrier = self.epoch;
                context.handovers.iter_mut().for_each(|handovers| handovers.barrier(self.number));
            } else {
                context.handovers.iter_mut().for_each(|handovers| handovers.finish(self.number));
                return Ok(Progress::Finished);
            }
        }
    }

    /// Runs the active lanes until they stop or catch up with others, and leaves none active.
    fn run_active(&mut self, mut pc: Pc, context: &mut Context<'_>) -> Result<(), Stop> {
        let (code, width, lanes) = (context.code, context.grid.width, &mut self.lanes);
        let registers = Cell::from_mut(&mut self.registers[..]).as_slice_of_cells();
        let row = |register: Register| -> Row<'_> { &registers[register * width..][..width] };
        while !lanes.must_regroup(pc) {
            let now = Moment { batch: self.number, pc, epoch: self.epoch, last_barrier: self.last_barrier };
            let active = &lanes.active[..];
            let mut memory = Accessor { context, storage: &mut self.storage, active, now };
            pc += 1;
            match code.instructions[now.pc] {
                Instruction::Compute { formula, ty, to, from } => {
                    let rows = Rows { active, to: row(to), from: from.map(row) };
                    if matches!(formula, Formula::Binary(BinaryOp::Div | BinaryOp::Rem))
                        && ty.is_integer()
                        && let Some(lane) = rows.bad_division(ty)
                    {
                        return Err(now.found(context, lane, "an unchecked division by zero, or with overflow".into()));
                    }
                    rows.compute(formula, ty);
                }
                Instruction::Load { to, from } => memory.load(from, row(from.index), row(to))?,
                Instruction::Store { to, from } => memory.store(to, row(to.index), row(from))?,
                Instruction::Atomic { op, on, to, from, is_used } => {
                    if memory.atomic(op, on, row(on.index), from.map(row), row(to))? {
                        (self.idle_trips, self.is_busy) = (0, true);
                    }
                    memory.hand_over(op, on, row(on.index), row(from[0]), row(to), is_used);
                }
                Instruction::Check { holds, site, ref values } => {
                    let holds = row(holds);
                    if let Some(&lane) = active.iter().find(|&&lane| holds[lane].get() == 0) {
                        let mut bits = [0; MAX_FAULT_VALUES];
                        bits.iter_mut().zip(values).for_each(|(bits, &value)| *bits = row(value)[lane].get());
                        return Err(now.fault(context, lane, Cause::Check { site, values: bits }));
                    }
                }
                Instruction::Jump(target) => {
                    context.count_trips(active.len())?;
                    pc = target;
                }
                Instruction::JumpUnless(condition, target) => {
                    let condition = row(condition);
                    match active.iter().filter(|&&lane| condition[lane].get() == 0).count() {
                        0 => {}
                        all if all == active.len() => pc = target,
                        _ => lanes.branch(target, |lane| condition[lane].get() == 0),
                    }
                }
                Instruction::Poll(head) => {
                    context.count_trips(active.len())?;
                    pc = head;
                    self.idle_trips = (self.idle_trips + 1) % PATIENCE;
                    if self.idle_trips == 0 {
                        lanes.park(State::Asleep(pc));
                    }
                }
                Instruction::Barrier => lanes.park(State::AtBarrier(pc)),
                Instruction::Fence => {
                    self.epoch = next_epoch(self.epoch)?;
                    context.handovers.iter_mut().for_each(|handovers| handovers.fence(now, active));
                }
                Instruction::Meet => lanes.park(State::AtMeeting(pc)),
                Instruction::Ballot { to, holds } => subgroup::ballot(active, code.subgroup_size, row(holds), row(to)),
                Instruction::Shuffle { to, value, lane } => {
                    subgroup::shuffle(active, code.subgroup_size, row(value), row(lane), row(to));
                }
                Instruction::Return => lanes.park(State::Done),
            }
        }
        lanes.park(State::Ready(pc));
        Ok(())
    }
}

fn next_epoch(epoch: u32) -> Result<u32> {
    let message = "the interpreter can't check for races past 2^32 barriers and fences of a group; shorten the loop";
    epoch.checked_add(1).ok_or_else(|| Error::new(ErrorKind::LimitExceeded, message))
}
