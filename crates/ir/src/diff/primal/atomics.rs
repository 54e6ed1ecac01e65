//! Finds the atomics whose outcome depends on the order of the items, so that a second run may differ.

use crate::analysis::Uniformity;
use crate::diff::activity::Refusal;
use crate::diff::walks::{is_buffer, is_closed, is_own_place};
use crate::{
    Address, AtomicOp, BinaryOp, Builtin, CompareOp, Kernel, Location, Memory, Op, Space, Stmt, StmtKind, Value,
    contains,
};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::slice;

const REASON: &str = "the result of an atomic depends on the order of the items; move that to a launch of its own, \
                      which takes no floats that have derivatives";

/// Updates of one class commute.
fn class(op: BinaryOp) -> BinaryOp {
    if op == BinaryOp::Sub { BinaryOp::Add } else { op }
}

/// Whether what the atomics leave in a buffer may depend on the order of the items.
pub fn has_winners(kernel: &Kernel) -> bool {
    let (mut classes, mut found) = (BTreeMap::new(), false);
    kernel.for_each_access(&kernel.body, |stmt, at, _| {
        found |= is_buffer(kernel, at.memory)
            && match kernel.op_of(stmt) {
                Some(&Op::Atomic(AtomicOp::Update(op), ..)) => {
                    *classes.entry(at.memory).or_insert(class(op)) != class(op)
                }
                Some(&Op::Atomic(op, ..)) => op != AtomicOp::Load,
                _ => false,
            };
    });
    found
}

/// The slots that have an access which is no atomic sum.
pub fn more_than_sums(kernel: &Kernel) -> BTreeSet<usize> {
    let mut slots = BTreeSet::new();
    kernel.for_each_access(&kernel.body, |stmt, at, _| {
        if let Space::Buffer { slot, .. } = kernel.memories[at.memory].space
            && !matches!(kernel.op_of(stmt), Some(Op::Atomic(AtomicOp::Update(BinaryOp::Add | BinaryOp::Sub), ..)))
        {
            slots.insert(slot as usize);
        }
    });
    slots
}

/// The first atomic whose result is used and may have seen another item's, or after which shared memory may depend on
/// the order of the items. The kernel has no jumps.
pub fn first_race(kernel: &Kernel) -> Option<Refusal> {
    let mut search = Search { kernel, uses: kernel.count_uses(), uniformity: OnceCell::new(), found: None };
    search.block(&kernel.body, Context::default(), &mut Phase::default());
    search.found.map(|at| Refusal { at, reason: REASON })
}

/// Atomics of two kinds don't commute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Load,
    Store,
    Update,
}

impl Kind {
    fn of(op: AtomicOp) -> Self {
        match op {
            AtomicOp::Load => Self::Load,
            AtomicOp::Store | AtomicOp::Swap => Self::Store,
            AtomicOp::Update(_) | AtomicOp::CompareExchange => Self::Update,
        }
    }
}

/// All that matters of an atomic. Even a long kernel has few that differ in this, so each can be compared with all.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Access {
    /// A tape keeps what has won in a buffer. But a float has its derivative only if it has its place to itself.
    Buffer {
        kind: Kind,
        stores_own_float: bool,
    },
    Shared {
        kind: Kind,
        place: Place,
        item: Option<u64>,
        effect: Option<Effect>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Constant(u64),
    /// Each item has its own, at this index.
    Own(Value),
    Any,
}

/// Atomics that have the same one commute.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Effect {
    Update(BinaryOp),
    Operands(Vec<Fixed>),
}

/// An operand that is the same for each item, at each trip.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fixed {
    Constant(u64),
    Uniform(Value),
}

impl Access {
    /// Whether it may matter in which order two items make these accesses to one memory.
    fn clashes(&self, other: &Self) -> bool {
        let (
            Self::Shared { kind, place, item, effect },
            Self::Shared { kind: other_kind, place: other_place, item: other_item, effect: other_effect },
        ) = (self, other)
        else {
            return self != other;
        };
        let is_apart = match (place, other_place) {
            (Place::Constant(a), Place::Constant(b)) => a != b,
            (Place::Own(a), Place::Own(b)) => a == b,
            _ => false,
        };
        let (is_one_item, commutes) =
            (item.is_some() && item == other_item, effect.is_some() && effect == other_effect);
        kind != other_kind || !(is_apart || is_one_item || commutes)
    }
}

/// What the statements round a block say of it.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The local index of the one item that runs it, if a test shows that.
    item: Option<u64>,
    is_in_loop: bool,
}

/// What may have been done to each memory since the last barrier.
type Phase = BTreeMap<Memory, FxHashSet<Access>>;

struct Search<'k> {
    kernel: &'k Kernel,
    uses: Vec<usize>,
    uniformity: OnceCell<Uniformity>,
    found: Option<Location>,
}

impl Search<'_> {
    fn access(&self, value: Value, op: AtomicOp, at: Address, operands: &[Value], context: Context) -> Access {
        let (kernel, kind, is_own) = (self.kernel, Kind::of(op), is_own_place(self.kernel, at));
        if is_buffer(kernel, at.memory) {
            let stores_own_float = kind == Kind::Store && kernel.ty(value).is_float() && is_own;
            return Access::Buffer { kind, stores_own_float };
        }
        let place = match kernel.constant(at.index) {
            Some(index) => Place::Constant(index.bits()),
            None if is_own => Place::Own(at.index),
            None => Place::Any,
        };
        let effect = match op {
            AtomicOp::Update(op) => Some(Effect::Update(class(op))),
            _ => operands.iter().map(|&it| self.fixed(it, context)).collect::<Option<_>>().map(Effect::Operands),
        };
        Access::Shared { kind, place, item: context.item, effect }
    }

    fn fixed(&self, value: Value, context: Context) -> Option<Fixed> {
        let kernel = self.kernel;
        if let Some(constant) = kernel.constant(value) {
            return Some(Fixed::Constant(constant.bits()));
        }
        // A value that is uniform may still differ between the trips of a loop.
        let is_fixed = (!context.is_in_loop || is_closed(kernel, value))
            && self.uniformity.get_or_init(|| Uniformity::of(kernel)).is_uniform(value);
        is_fixed.then_some(Fixed::Uniform(value))
    }

    /// The one item of a group for which a condition is as `holds` says.
    fn only_item(&self, condition: Value, holds: bool) -> Option<u64> {
        let kernel = self.kernel;
        let Op::Compare(op, a, b) = *kernel.op(condition) else { return None };
        let is_local = |index| kernel.rank == 1 && matches!(kernel.op(index), Op::Builtin(Builtin::LocalIndex(_)));
        let of = |index, number| kernel.constant(number).filter(|_| is_local(index)).map(|it| it.bits());
        of(a, b).or(of(b, a)).filter(|_| op == if holds { CompareOp::Eq } else { CompareOp::Ne })
    }

    fn block(&mut self, block: &[Stmt], context: Context, phase: &mut Phase) {
        let is_atomic = |stmt: &Stmt| matches!(self.kernel.op_of(stmt), Some(Op::Atomic(..)));
        let matters =
            |stmt: &&Stmt| contains(slice::from_ref(stmt), &|it| it.kind == StmtKind::Barrier || is_atomic(it));
        for stmt in Vec::from_iter(block.iter().filter(matters)) {
            match (&stmt.kind, self.kernel.op_of(stmt)) {
                // It does not order the items of other groups.
                (StmtKind::Barrier, _) => phase.retain(|&memory, _| is_buffer(self.kernel, memory)),
                (&StmtKind::Let(value), Some(&Op::Atomic(op, at, ref operands))) => {
                    let access = self.access(value, op, at, operands, context);
                    let earlier = phase.entry(at.memory).or_default();
                    earlier.insert(access.clone());
                    let is_mixed = earlier.iter().any(|other| access.clashes(other));
                    if is_mixed || (op != AtomicOp::Load && self.uses[value.index()] > 0) {
                        self.found.get_or_insert(stmt.at);
                    }
                }
                // One arm may run beside the other, and a loop's body after itself.
                (kind, _) => {
                    for (arm, body) in kind.blocks().chain(kind.blocks().filter(|_| stmt.is_loop())).enumerate() {
                        let own = match *kind {
                            StmtKind::If { condition, .. } => self.only_item(condition, arm == 0),
                            _ => None,
                        };
                        let mut after = phase.clone();
                        let inside =
                            Context { item: context.item.or(own), is_in_loop: context.is_in_loop || stmt.is_loop() };
                        self.block(body, inside, &mut after);
                        after.into_iter().for_each(|(memory, all)| phase.entry(memory).or_default().extend(all));
                    }
                }
            }
        }
    }
}
