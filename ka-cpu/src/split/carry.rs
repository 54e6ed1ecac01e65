//! Takes values, variables and private arrays from one region to the next.
//!
//! A cheap value is computed again where it is needed. The rest go through carried memory.

use super::{Split, prune};
use crate::lanes::{Lifetimes, Shapes};
use ka_ir::{
    Block, Builder, Kernel, Label, Memory, Op, Space, Stmt, StmtKind, Value, Var, vars_set_in, walk, walk_mut,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most operations that are repeated to spare keeping one value.
const MAX_RECOMPUTED: u32 = 24;

pub fn between_regions(split: &mut Split, likely: &Shapes) {
    carry_arrays(split);
    carry_values(split, likely);
    prune::unused_values(split);
    carry_vars(split, likely);
}

fn carry_arrays(split: &mut Split) {
    let mut homes = FxHashMap::default();
    split.for_each_region(|split, region, body, in_loop| {
        walk(body, &mut |stmt| {
            if let Some(memory) = split.kernel.memory_of(stmt)
                && matches!(split.kernel.memories[memory].space, Space::Private { .. })
                && (*homes.entry(memory).or_insert(region) != region || in_loop.is_some())
            {
                split.carried.entry(memory).or_default();
            }
        });
    });
}

fn carry_values(split: &mut Split, likely: &Shapes) {
    let mut values =
        Values { likely, origins: FxHashMap::default(), kept: FxHashMap::default(), unchanged: FxHashMap::default() };
    split.for_each_region(|split, region, body, in_loop| {
        values.import(split, region, body, in_loop);
        values.note_vars(&split.kernel, body, in_loop);
    });
    split.for_each_region(|split, _, body, _| values.export(&mut split.kernel, body));
}

struct Values<'a> {
    likely: &'a Shapes,
    /// For each value of a region: that region, and what it costs to compute again.
    origins: FxHashMap<Value, (Label, u32)>,
    kept: FxHashMap<Value, Memory>,
    /// For each variable, a value that it still holds, and the loop in whose trip that was read.
    unchanged: FxHashMap<Var, (Value, Option<Label>)>,
}

impl Values<'_> {
    /// Gives the region its own copy of each value that it takes from an earlier one.
    fn import(&mut self, split: &mut Split, region: Label, body: &mut Block, in_loop: Option<Label>) {
        let mut imports = Imports { at: body[0].at, in_loop, lets: Block::new(), copies: FxHashMap::default() };
        walk_mut(body, &mut |stmt| {
            let is_foreign = |this: &Self, value| this.origins.get(&value).is_some_and(|origin| origin.0 != region);
            let mut import = |this: &mut Self, split: &mut Split, value: &mut Value| {
                if is_foreign(this, *value) {
                    *value = this.copy(split, &mut imports, *value);
                }
            };
            stmt.kind.for_each_operand_mut(|value| import(self, split, value));
            if let StmtKind::Let(value) = stmt.kind {
                let mut op = split.kernel.op(value).clone();
                op.for_each_operand_mut(|operand| import(self, split, operand));
                split.kernel.values[value].op = op;
                self.origins.insert(value, (region, self.cost(&split.kernel, value)));
            }
        });
        body.splice(..0, imports.lets);
    }

    fn note_vars(&mut self, kernel: &Kernel, body: &[Stmt], in_loop: Option<Label>) {
        walk(body, &mut |stmt| match stmt.kind {
            StmtKind::Set(var, _) => _ = self.unchanged.remove(&var),
            StmtKind::Let(value) => {
                if let Op::Get(var) = *kernel.op(value) {
                    self.unchanged.entry(var).or_insert((value, in_loop));
                }
            }
            _ => {}
        });
    }

    /// Whether the value was read from a variable that still holds it, so that only one need be carried.
    fn is_still_in_var(&self, kernel: &Kernel, value: Value, in_loop: Option<Label>) -> bool {
        matches!(kernel.op(value), Op::Get(var) if self.unchanged.get(var) == Some(&(value, in_loop)))
    }

    fn cost(&self, kernel: &Kernel, value: Value) -> u32 {
        let is_cheap = kernel.is_speculable(value) && !kernel.ty(value).is_float();
        let mut cost = if is_cheap { 1 } else { u32::MAX };
        kernel.op(value).for_each_operand(|operand| {
            cost = cost.saturating_add(self.origins.get(&operand).map_or(0, |origin| origin.1));
        });
        cost
    }

    fn copy(&mut self, split: &mut Split, imports: &mut Imports, value: Value) -> Value {
        let Some(&origin) = self.origins.get(&value) else { return value };
        if let Some(&copy) = imports.copies.get(&value) {
            return copy;
        }
        let ty = split.kernel.ty(value);
        let op = if origin.1 <= MAX_RECOMPUTED || self.is_still_in_var(&split.kernel, value, imports.in_loop) {
            let mut op = split.kernel.op(value).clone();
            op.for_each_operand_mut(|operand| *operand = self.copy(split, imports, *operand));
            op
        } else {
            let memory = *self.kept.entry(value).or_insert_with(|| split.add_carried("", ty, self.likely.value(value)));
            Op::Load(ka_ir::Address { memory, index: split.kernel.add_constant(0u64) })
        };
        let copy = split.kernel.add_value(ty, op);
        split.bounds.add_copy(copy, value);
        self.origins.insert(copy, origin);
        imports.lets.push(split.kernel.add_stmt(StmtKind::Let(copy), imports.at));
        imports.copies.insert(value, copy);
        copy
    }

    /// Stores each value that a later region loads.
    fn export(&self, kernel: &mut Kernel, block: &mut Block) {
        let mut b = Builder::new(kernel);
        b.rewrite(std::mem::take(block), &mut |b, stmt| {
            let defined = stmt.value();
            b.keep(stmt);
            if let Some((&value, &memory)) = defined.and_then(|value| self.kept.get_key_value(&value)) {
                let first = b.constant(0u64);
                b.store(memory, first, value);
            }
        });
        *block = b.finish();
    }
}

/// The statements that start one region.
struct Imports {
    at: ka_ir::Location,
    in_loop: Option<Label>,
    lets: Block,
    copies: FxHashMap<Value, Value>,
}

fn carry_vars(split: &mut Split, likely: &Shapes) {
    // A variable is carried if a region sets it, and a region may read what it held at the start.
    let (mut read_early, mut set) = (BTreeSet::new(), FxHashSet::default());
    let only_region = split.regions.len() == 1;
    split.for_each_region(|split, _, body, in_loop| {
        if in_loop.is_some() || !only_region {
            read_early.extend(Lifetimes::of(&split.kernel, body).read_before_set());
            set.extend(vars_set_in(body));
        }
    });
    read_early.retain(|var| set.contains(var));
    let mut memories = BTreeMap::new();
    for var in read_early {
        let def = split.kernel.vars[var].clone();
        memories.insert(var, split.add_carried(&def.name, def.ty, likely.var(var)));
    }

    split.for_each_region(|split, _, body, _| {
        let mut b = Builder::new(&mut split.kernel);
        b.at = body.first().map_or(b.at, |first| first.at);
        let first = b.constant(0u64);
        let stores = b.nested(|b| {
            for var in vars_set_in(body) {
                if let Some(&memory) = memories.get(&var) {
                    let value = b.get(var);
                    b.store(memory, first, value);
                }
            }
        });
        if !ka_ir::ends_in_jump(body) {
            body.extend(stores);
        }
        for var in Lifetimes::of(b.kernel, body).read_before_set() {
            if let Some(&memory) = memories.get(&var) {
                let value = b.load(b.kernel.vars[var].ty, memory, first);
                b.set(var, value);
            }
        }
        body.splice(..0, b.finish());
    });
}
