//! Loads, stores and atomics, with their checks.

use crate::arithmetic::Row;
use crate::checker::{Access, Problem, Shadows, Witness};
use crate::code::{Instruction, Operand, Place};
use crate::context::{Context, Stop};
use crate::handover::{Effect, Exchange};
use crate::moment::Moment;
use ka_ir::{AtomicOp, Constant, eval};

/// The memories of one batch.
#[derive(Default)]
pub struct Storage {
    /// Those of the first lane, then of the second, and so on.
    pub private: Vec<u8>,
    pub shared: Vec<u8>,
    pub shared_shadows: Shadows,
}

/// Runs one instruction that accesses memory.
pub struct Accessor<'a, 'c> {
    pub context: &'a mut Context<'c>,
    pub storage: &'a mut Storage,
    pub active: &'a [usize],
    pub now: Moment,
}

impl Accessor<'_, '_> {
    pub fn load(&mut self, from: Operand, index: Row<'_>, to: Row<'_>) -> Result<(), Stop> {
        if let Place::Table(table) = &self.context.code.memories[from.memory.index()].place {
            for &lane in self.active {
                let index = index[lane].get();
                let entry = usize::try_from(index).ok().and_then(|index| table.get(index));
                let problem = || self.explain(from, lane, index, Problem::OutOfBounds { len: table.len() });
                to[lane].set(entry.ok_or_else(problem)? & from.ty.mask());
            }
            return Ok(());
        }
        self.visit(from, Access::Load, index, |lane, old| {
            to[lane].set(old);
            old
        })
    }

    pub fn store(&mut self, to: Operand, index: Row<'_>, from: Row<'_>) -> Result<(), Stop> {
        self.visit(to, Access::Store, index, |lane, _| from[lane].get())
    }

    /// Says whether it changed the memory.
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        on: Operand,
        index: Row<'_>,
        [a, b]: [Row<'_>; 2],
        to: Row<'_>,
    ) -> Result<bool, Stop> {
        let mut changed = false;
        let access = Access::Atomic { reads: op != AtomicOp::Store };
        self.visit(on, access, index, |lane, old| {
            let new = match op {
                AtomicOp::Store | AtomicOp::Swap => a[lane].get(),
                AtomicOp::CompareExchange if old == a[lane].get() => b[lane].get(),
                AtomicOp::Load | AtomicOp::CompareExchange => old,
                AtomicOp::Update(op) => {
                    let [old, a] = [old, a[lane].get()].map(|bits| Constant::from_bits(on.ty, bits));
                    eval::binary(op, old, a).unwrap_or(old).bits()
                }
            };
            to[lane].set(old);
            changed |= new != old;
            new
        })?;
        Ok(changed)
    }

    /// Tells the checker of an atomic operation that has run, with the first operand `a`, and has found `old`.
    pub fn hand_over(&mut self, op: AtomicOp, on: Operand, index: Row<'_>, a: Row<'_>, old: Row<'_>, sees: bool) {
        let Context { code, launch, heap, handovers: Some(handovers), .. } = &mut *self.context else { return };
        let (start, is_shared) = match code.memories[on.memory.index()].place {
            _ if code.output == Some(on.memory) => return,
            Place::Buffer { slot } => (heap.bytes(launch.buffers[slot]).as_ptr().addr(), false),
            Place::Shared { offset, .. } => (offset, true),
            Place::Private { .. } | Place::Table(_) => return,
        };
        let exchanges = self.active.iter().map(|&lane| {
            let effect = match op {
                AtomicOp::Store => Effect::Store,
                AtomicOp::Load => Effect::None,
                AtomicOp::CompareExchange if old[lane].get() != a[lane].get() => Effect::None,
                AtomicOp::CompareExchange | AtomicOp::Swap | AtomicOp::Update(_) => Effect::Update,
            };
            let address = start + index[lane].get() as usize * on.ty.size() as usize;
            Exchange { lane, address, is_shared, sees: sees && op != AtomicOp::Store, effect }
        });
        handovers.atomics(self.now.batch, exchanges);
    }

    /// Replaces each lane's scalar with what `update` makes of it.
    fn visit(
        &mut self,
        on: Operand,
        access: Access,
        index: Row<'_>,
        update: impl FnMut(usize, u64) -> u64,
    ) -> Result<(), Stop> {
        let outcome = match on.ty.size() {
            1 => self.visit_sized::<1>(on, access, index, update),
            2 => self.visit_sized::<2>(on, access, index, update),
            4 => self.visit_sized::<4>(on, access, index, update),
            _ => self.visit_sized::<8>(on, access, index, update),
        };
        outcome.map_err(|(lane, index, problem)| self.explain(on, lane, index, problem))
    }

    fn visit_sized<const SIZE: usize>(
        &mut self,
        on: Operand,
        access: Access,
        index: Row<'_>,
        mut update: impl FnMut(usize, u64) -> u64,
    ) -> Result<(), (usize, u64, Problem)> {
        let (context, storage) = (&mut *self.context, &mut *self.storage);
        let layout = &context.code.memories[on.memory.index()];
        let mut undo = None;
        let (bytes, len, lane_stride, mut shadow, spacing) = match layout.place {
            Place::Buffer { slot } => {
                let bytes = context.heap.bytes(context.launch.buffers[slot]);
                let granule = layout.granule.filter(|&granule| granule <= SIZE);
                undo = context.undo.as_mut().map(|undo| (undo, slot));
                let len = bytes.len();
                (bytes, len, 0, granule.map(|_| &mut *context.buffer_shadows), SIZE / granule.unwrap_or(SIZE))
            }
            Place::Shared { offset, bytes } => {
                (&mut storage.shared[offset..], bytes, 0, Some(&mut storage.shared_shadows), 1)
            }
            Place::Private { offset, bytes } => {
                (&mut storage.private[offset..], bytes, context.code.private_bytes, None, 1)
            }
            Place::Table(_) => unreachable!("a table is only loaded from"),
        };
        let len = len / SIZE;
        let knowledge = context.handovers.as_ref().map(|handovers| handovers.lanes(self.now.batch));
        let witness = Witness::new(self.now, context.grid.width, access, &layout.place, knowledge);
        for &lane in self.active {
            let index = index[lane].get();
            if index >= len as u64 {
                return Err((lane, index, Problem::OutOfBounds { len }));
            }
            let offset = lane * lane_stride + index as usize * SIZE;
            let mut word = [0; 8];
            word[..SIZE].copy_from_slice(&bytes[offset..][..SIZE]);
            let old = u64::from_le_bytes(word);
            let new = update(lane, old);
            if new != old {
                if let Some((undo, slot)) = &mut undo {
                    undo.save(*slot, bytes, offset).map_err(|error| (lane, index, Problem::Error(error)))?;
                }
                bytes[offset..][..SIZE].copy_from_slice(&new.to_le_bytes()[..SIZE]);
            }
            if let Some(shadow) = &mut shadow {
                let outcome = shadow.record(on.memory, index as usize * spacing, &witness, lane, new != old);
                outcome.map_err(|problem| (lane, index, problem))?;
            }
        }
        Ok(())
    }

    #[cold]
    fn explain(&self, on: Operand, lane: usize, index: u64, problem: Problem) -> Stop {
        let Context { code, grid, .. } = &*self.context;
        let layout = &code.memories[on.memory.index()];
        let kind = match layout.place {
            Place::Buffer { .. } => "buffer",
            Place::Shared { .. } => "shared memory",
            Place::Private { .. } | Place::Table(_) => "array",
        };
        let memory = if layout.name.is_empty() { format!("the {kind}") } else { format!("{kind} `{}`", layout.name) };
        let action = |batch, lane, pc: usize| {
            let verb = match code.instructions[pc] {
                Instruction::Load { .. } => "read",
                Instruction::Atomic { .. } => "atomically accessed",
                _ => "wrote",
            };
            format!("{} {verb} it at {}", grid.describe(batch, lane), code.lines[pc])
        };
        let message = match problem {
            Problem::Error(error) => return error.into(),
            Problem::OutOfBounds { len } => format!(
                "an unchecked index is out of bounds: {memory} holds {len} scalars of type {}, but the index is {index}",
                on.ty
            ),
            Problem::NeverWritten => format!(
                "scalar {index} of {memory} is read, but was never written; shared memory starts unspecified, so \
                 write it and call `barrier()` first"
            ),
            Problem::Race(other) => {
                let (other_batch, other_lane) = other.batch_and_lane(grid.width);
                let advice = if code.runs_by_group && other_batch == self.now.batch {
                    "put a `barrier()` between the two, or use atomics"
                } else if code.has_fences {
                    "to hand it over, the first item calls `fence()` after its access and then updates an atomic, and \
                     the second goes on only if it sees that update, and calls `fence()` before its access"
                } else {
                    "give each item elements of its own, or use atomics"
                };
                let (first, second) =
                    (action(other_batch, other_lane, other.pc()), action(self.now.batch, lane, self.now.pc));
                format!("data race on scalar {index} of {memory}: {first}, and {second}; {advice}")
            }
        };
        self.now.found(self.context, lane, message)
    }
}
