//! The values that are at hand at one place, so that none is computed twice.

use crate::analysis::Facts;
use crate::{
    Access, Address, Block, Constant, Kernel, Location, Memory, Op, Space, Stmt, StmtKind, Type, Value, ValueDef,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A computation, and for a load, the version of the memory.
type Key = (ValueDef, usize);

/// Writes the simplified statements.
pub struct Values<'k> {
    pub kernel: &'k mut Kernel,
    pub facts: Facts,
    /// The block that is being written, and the line that its next statement gets.
    pub out: Block,
    pub at: Location,
    ambient: FxHashMap<Op, Value>,
    available: FxHashMap<Key, Value>,
    /// The keys of `available`, in the order in which they came.
    keys: Vec<Key>,
    out_of_scope: FxHashSet<Value>,
    /// When each memory was last written, and when other items' writes last became visible. The clock
    /// is never turned back, so a write on any path so far counts.
    written: Vec<usize>,
    synchronised: usize,
    clock: usize,
}

/// What [`Values::leave`] needs to go back to the enclosing block.
pub struct Scope {
    outer: Block,
    at: Location,
    keys: usize,
    facts: usize,
}

impl<'k> Values<'k> {
    pub fn new(kernel: &'k mut Kernel) -> Self {
        Self {
            facts: Facts::default(),
            out: Block::new(),
            at: kernel.at,
            ambient: FxHashMap::default(),
            available: FxHashMap::default(),
            keys: Vec::new(),
            out_of_scope: FxHashSet::default(),
            written: vec![0; kernel.memories.len()],
            synchronised: 0,
            clock: 0,
            kernel,
        }
    }

    pub fn push(&mut self, kind: StmtKind) {
        self.out.push(self.kernel.add_stmt(kind, self.at));
    }

    pub fn enter(&mut self) -> Scope {
        Scope { outer: std::mem::take(&mut self.out), at: self.at, keys: self.keys.len(), facts: self.facts.mark() }
    }

    /// Returns the block that was written.
    pub fn leave(&mut self, scope: Scope) -> Block {
        self.keys.drain(scope.keys..).for_each(|key| _ = self.available.remove(&key));
        self.facts.forget(scope.facts);
        self.at = scope.at;
        self.out_of_scope.extend(self.out.iter().filter_map(Stmt::value));
        std::mem::replace(&mut self.out, scope.outer)
    }

    pub fn end_scope_of(&mut self, index: Value) {
        self.out_of_scope.insert(index);
    }

    pub fn is_in_scope(&self, value: Value) -> bool {
        !self.out_of_scope.contains(&value)
    }

    pub fn assume(&mut self, condition: Value, holds: bool) {
        self.facts.assume(self.kernel, condition, holds);
    }

    pub fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        *self.ambient.entry(Op::Constant(constant)).or_insert_with(|| self.kernel.add_constant(constant))
    }

    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.constant(Constant::from_int(ty, value))
    }

    /// The one handle for all equal ambient values, or the simplest value that is known to be equal here.
    pub fn canonical(&mut self, mut value: Value) -> Value {
        let ValueDef { ty, ref op } = self.kernel.values[value];
        match *op {
            Op::Constant(_) => return *self.ambient.entry(op.clone()).or_insert(value),
            Op::Param(_) | Op::Builtin(_) => value = *self.ambient.entry(op.clone()).or_insert(value),
            Op::Select(condition, a, b) => {
                if let Some(holds) = self.facts.range(self.kernel, condition).single() {
                    value = if holds != 0 { a } else { b };
                }
            }
            _ => {}
        }
        self.facts.range(self.kernel, value).single().map_or(value, |known| self.int(ty, known))
    }

    /// Gives the result of `op`, and computes it here only if it must. If so, it takes the handle `spare`.
    pub fn compute(&mut self, ty: Type, mut op: Op, spare: Option<Value>) -> Value {
        if let Some(simpler) = self.fold(ty, &mut op) {
            return simpler;
        }
        let range = self.facts.range_of(self.kernel, ty, &op);
        if let Some(known) = range.single() {
            return self.int(ty, known);
        }
        let key = self.key(ty, op);
        let value = self.available.get(&key).copied().unwrap_or_else(|| {
            let value = self.place(key.0.clone(), spare);
            self.remember(key, value);
            value
        });
        self.facts.restrict(self.kernel, value, range);
        self.canonical(value)
    }

    /// Computes a value here, as it is.
    pub fn place(&mut self, def: ValueDef, spare: Option<Value>) -> Value {
        let value = spare.unwrap_or_else(|| self.kernel.values.push(def.clone()));
        self.kernel.values[value] = def;
        self.push(StmtKind::Let(value));
        value
    }

    pub fn note_write(&mut self, memory: Memory) {
        self.clock += 1;
        self.written[memory.index()] = self.clock;
    }

    /// Notes that other items' writes may have become visible.
    pub fn note_synchronisation(&mut self) {
        self.clock += 1;
        self.synchronised = self.clock;
    }

    /// Lets later loads from `address` give `value`.
    pub fn note_content(&mut self, address: Address, value: Value) {
        self.remember(self.key(self.kernel.ty(value), Op::Load(address)), value);
    }

    fn remember(&mut self, key: Key, value: Value) {
        self.keys.push(key.clone());
        self.available.insert(key, value);
    }

    fn key(&self, ty: Type, op: Op) -> Key {
        let version = match op {
            Op::Load(Address { memory, .. }) => match self.kernel.memories[memory].space {
                Space::Buffer { access: Access::Read, .. } | Space::Constant { .. } => 0,
                Space::Private { .. } => self.written[memory.index()],
                Space::Buffer { .. } | Space::Shared { .. } => self.written[memory.index()].max(self.synchronised),
            },
            _ => 0,
        };
        (ValueDef { ty, op }, version)
    }
}
