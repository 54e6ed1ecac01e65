//! Loads, stores and atomics of a scalar that is a cell, a part of one, or two.

use super::Cell;
use ka_ir::BinaryOp::{Add, And, Max, Min, Or, Shl, Shr};
use ka_ir::{Address, AtomicOp, Builder, CompareOp, Constant, Memory, Op, StmtKind, Type, UnaryOp, Value};
use std::cmp::Ordering;

/// A scalar of type `ty`. Unless that is the cell's type, the cell is unsigned.
pub struct Place {
    pub memory: Memory,
    /// A `U32` that counts scalars of type `ty`.
    pub index: Value,
    pub ty: Type,
    pub cell: Cell,
}

impl Place {
    pub fn load(&self, b: &mut Builder<'_>) -> Value {
        let load = |b: &mut Builder<'_>, index| b.load(self.cell.ty, self.memory, index);
        let bits = match self.ty.size().cmp(&self.cell.ty.size()) {
            Ordering::Equal => {
                let cell = load(b, self.index);
                return self.value_of_cell(b, cell);
            }
            Ordering::Less => {
                let (index, shift) = self.part(b);
                let cell = load(b, index);
                b.binary(Shr, cell, shift)
            }
            Ordering::Greater => {
                let [low, high] = self.pair(b).map(|index| load(b, index));
                b.join(low, high)
            }
        };
        b.value_of_bits(bits, self.ty)
    }

    pub fn store(&self, b: &mut Builder<'_>, value: Value) {
        match self.ty.size().cmp(&self.cell.ty.size()) {
            Ordering::Equal => {
                let cell = self.cell_of_value(b, value);
                b.store(self.memory, self.index, cell);
            }
            // Two atomics, which leave the rest of the cell alone. Neither flips a bit that is already
            // right, so items that all store one value agree.
            Ordering::Less => {
                let (index, shift) = self.part(b);
                let mask = b.constant(Constant::from_bits(self.cell.ty, self.ty.unsigned().mask()));
                let [ones, mask] = [b.bits(value, self.cell.ty), mask].map(|bits| b.binary(Shl, bits, shift));
                let others = b.unary(UnaryOp::Not, mask);
                for (op, operand) in [(And, b.binary(Or, others, ones)), (Or, ones)] {
                    self.on_cell(b, AtomicOp::Update(op), index, vec![operand]);
                }
            }
            Ordering::Greater => {
                for (index, half) in self.pair(b).into_iter().zip(b.split(value)) {
                    b.store(self.memory, index, half);
                }
            }
        }
    }

    pub fn atomic(&self, b: &mut Builder<'_>, op: AtomicOp, operands: &[Value]) -> Value {
        let is_direct = self.ty.size() == self.cell.ty.size()
            && match op {
                _ if self.ty == self.cell.ty => true,
                AtomicOp::Update(op) => self.ty.is_integer() && !matches!(op, Min | Max),
                _ => true,
            };
        match op {
            AtomicOp::Load => self.load(b),
            AtomicOp::Store if is_direct => {
                self.store(b, operands[0]);
                operands[0]
            }
            _ if is_direct => {
                let operands = operands.iter().map(|&operand| self.cell_of_value(b, operand)).collect();
                let old = self.on_cell(b, op, self.index, operands);
                self.value_of_cell(b, old)
            }
            _ => self.exchange_until_done(b, op, operands),
        }
    }

    fn exchange_until_done(&self, b: &mut Builder<'_>, op: AtomicOp, operands: &[Value]) -> Value {
        let cell = self.cell.ty;
        let (index, shift) = self.part(b);
        let mask = b.constant(Constant::from_bits(cell, self.ty.mask()));
        let mask = b.binary(Shl, mask, shift);
        let other_bits = b.unary(UnaryOp::Not, mask);
        let first = b.load(cell, self.memory, index);
        let seen = b.var("seen", first);
        let scalar = |b: &mut Builder<'_>, cell| {
            let bits = b.binary(Shr, cell, shift);
            b.value_of_bits(bits, self.ty)
        };
        b.repeat(|b, trying| {
            let expected = b.get(seen);
            let old = scalar(b, expected);
            let new = match op {
                AtomicOp::Update(op) => b.binary(op, old, operands[0]),
                AtomicOp::CompareExchange => {
                    let [old_bits, wanted] = [old, operands[0]].map(|value| b.bits(value, cell));
                    let matches = b.compare(CompareOp::Eq, old_bits, wanted);
                    b.select(matches, operands[1], old)
                }
                _ => operands[0],
            };
            let new = b.bits(new, cell);
            let (new, kept) = (b.binary(Shl, new, shift), b.binary(And, expected, other_bits));
            let new = b.binary(Or, kept, new);
            let found = self.on_cell(b, AtomicOp::CompareExchange, index, vec![expected, new]);
            b.set(seen, found);
            let is_done = b.compare(CompareOp::Eq, found, expected);
            b.when(is_done, |b| b.push(StmtKind::Break(trying)));
        });
        let old = b.get(seen);
        scalar(b, old)
    }

    fn on_cell(&self, b: &mut Builder<'_>, op: AtomicOp, index: Value, operands: Vec<Value>) -> Value {
        b.value(self.cell.ty, Op::Atomic(op, Address { memory: self.memory, index }, operands))
    }

    fn cell_of_value(&self, b: &mut Builder<'_>, value: Value) -> Value {
        if self.ty == self.cell.ty { value } else { b.bits(value, self.cell.ty) }
    }

    fn value_of_cell(&self, b: &mut Builder<'_>, cell: Value) -> Value {
        if self.ty == self.cell.ty { cell } else { b.value_of_bits(cell, self.ty) }
    }

    /// The index of the cell that holds the scalar, and the scalar's first bit in it.
    fn part(&self, b: &mut Builder<'_>) -> (Value, Value) {
        let per_cell = u64::from(self.cell.ty.size() / self.ty.size());
        let within = b.with(And, self.index, per_cell - 1);
        let shift = b.with(Shl, within, (8 * self.ty.size()).ilog2().into());
        (b.with(Shr, self.index, per_cell.ilog2().into()), b.convert(shift, self.cell.ty))
    }

    /// The indices of the scalar's low and high cell.
    fn pair(&self, b: &mut Builder<'_>) -> [Value; 2] {
        let low = b.with(Shl, self.index, 1);
        [low, b.with(Add, low, 1)]
    }
}
