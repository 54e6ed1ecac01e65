//! Small tools that the passes share.

use ka_ir::{
    BinaryOp, Block, Builder, CompareOp, Constant, Kernel, Location, Op, ParamRole, Stmt, StmtKind, Type, Value, Var,
    VarDef, walk, walk_mut,
};
use rustc_hash::FxHashMap;

/// Writes `block` again. `write` adds what stands for each statement, whose inner blocks are already done.
pub fn rewrite(b: &mut Builder<'_>, block: Block, write: &mut impl FnMut(&mut Builder<'_>, StmtKind)) {
    for Stmt { mut kind, at } in block {
        for inner in kind.blocks_mut() {
            *inner = b.nested(|b| rewrite(b, std::mem::take(inner), write));
        }
        b.at = at;
        write(b, kind);
    }
}

/// Makes every use of a key a use of its value.
pub fn rename(kernel: &mut Kernel, renamed: &FxHashMap<Value, Value>) {
    let rename = |value: &mut Value| {
        while let Some(&new) = renamed.get(value) {
            *value = new;
        }
    };
    walk_mut(&mut kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Let(value) => kernel.values[value].op.for_each_operand_mut(rename),
        ref mut kind => kind.for_each_operand_mut(rename),
    });
}

/// The line of the first statement, at any depth, that passes the test.
pub fn find(block: &[Stmt], test: impl Fn(&StmtKind) -> bool) -> Option<Location> {
    let mut found = None;
    walk(block, &mut |stmt| found = found.or_else(|| test(&stmt.kind).then_some(stmt.at)));
    found
}

/// The line of the first value that passes the test.
pub fn find_value(kernel: &Kernel, test: impl Fn(Type, &Op) -> bool) -> Option<Location> {
    find(&kernel.body, |kind| matches!(*kind, StmtKind::Let(value) if test(kernel.ty(value), kernel.op(value))))
}

/// The number of statements up to and including the last that holds a barrier.
pub fn barriers_end(block: &[Stmt]) -> usize {
    let has_barrier = |stmt| find(std::slice::from_ref(stmt), |kind| *kind == StmtKind::Barrier).is_some();
    block.iter().rposition(has_barrier).map_or(0, |last| last + 1)
}

/// Shorthands for arithmetic on bits.
pub trait Shorthands {
    /// `value op number`.
    fn with(&mut self, op: BinaryOp, value: Value, number: u64) -> Value;
    /// `value op number`.
    fn test(&mut self, op: CompareOp, value: Value, number: u64) -> Value;
    /// A cast, unless the value has that type.
    fn convert(&mut self, value: Value, to: Type) -> Value;
    /// The value's bits, extended with zeros or cut to the unsigned type `to`.
    fn bits(&mut self, value: Value, to: Type) -> Value;
    /// The value of type `to` that the low bits of an unsigned value stand for.
    fn value_of_bits(&mut self, bits: Value, to: Type) -> Value;
    /// The `U64` of two `U32`s.
    fn join(&mut self, low: Value, high: Value) -> Value;
    /// The low and the high `U32` of a value's bits.
    fn split(&mut self, value: Value) -> [Value; 2];
    /// A variable that starts at 0, as each of naga's does.
    fn zeroed_var(&mut self, name: &str, ty: Type) -> Var;
}

impl Shorthands for Builder<'_> {
    fn with(&mut self, op: BinaryOp, value: Value, number: u64) -> Value {
        let number = self.constant(Constant::from_bits(self.kernel.ty(value), number));
        self.binary(op, value, number)
    }

    fn test(&mut self, op: CompareOp, value: Value, number: u64) -> Value {
        let number = self.constant(Constant::from_bits(self.kernel.ty(value), number));
        self.compare(op, value, number)
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        if self.kernel.ty(value) == to { value } else { self.cast(value, to) }
    }

    fn bits(&mut self, value: Value, to: Type) -> Value {
        let ty = self.kernel.ty(value);
        let is_plain = ty.is_unsigned() || ty == Type::Bool;
        let bits = if is_plain { value } else { self.value(ty.unsigned(), Op::Bitcast(value)) };
        self.convert(bits, to)
    }

    fn value_of_bits(&mut self, bits: Value, to: Type) -> Value {
        let bits = self.convert(bits, to.unsigned());
        match to {
            Type::Bool => self.test(CompareOp::Ne, bits, 0),
            _ if to.is_unsigned() => bits,
            _ => self.value(to, Op::Bitcast(bits)),
        }
    }

    fn join(&mut self, low: Value, high: Value) -> Value {
        let (low, high) = (self.cast(low, Type::U64), self.cast(high, Type::U64));
        let high = self.with(BinaryOp::Shl, high, 32);
        self.binary(BinaryOp::Or, low, high)
    }

    fn split(&mut self, value: Value) -> [Value; 2] {
        let is_short = match *self.kernel.op(value) {
            _ if self.kernel.ty(value).size() <= 4 => true,
            Op::Cast(from) => self.kernel.ty(value) == Type::U64 && self.kernel.ty(from) == Type::U32,
            Op::Builtin(_) => self.kernel.narrow,
            Op::Param(param) => self.kernel.narrow && self.kernel.params[param].role != ParamRole::Plain,
            _ => false,
        };
        if is_short {
            return [self.bits(value, Type::U32), self.constant(0u32)];
        }
        let bits = self.bits(value, Type::U64);
        [bits, self.with(BinaryOp::Shr, bits, 32)].map(|half| self.cast(half, Type::U32))
    }

    fn zeroed_var(&mut self, name: &str, ty: Type) -> Var {
        self.kernel.vars.push(VarDef { ty, name: name.into() })
    }
}
