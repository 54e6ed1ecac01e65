//! One forward walk that does all that follows from what is known at each statement: it forwards
//! variables, folds and shares values, drops checks that cannot fail and branches that cannot be taken,
//! and unnests the code beside an arm that ends in a jump.

mod fold;
mod values;
mod variables;

use crate::analysis::Ranges;
use crate::{
    Block, Constant, Kernel, Label, Op, Space, Stmt, StmtKind, Type, Value, ValueDef, Var, ends_in_jump, walk,
};
use rustc_hash::FxHashMap;
pub(super) use values::Values;
use variables::{Content, Join, Variables};

/// With `ranges`, it also knows what variables may hold where their values are unknown.
pub fn run(kernel: &mut Kernel, ranges: Option<&Ranges>) {
    let items_meet = kernel.items_meet();
    kernel.with_body(|kernel, body| {
        let mut simplifier = Simplifier {
            ranges,
            items_meet,
            replacements: kernel.values.handles().collect(),
            unspecified: FxHashMap::default(),
            variables: Variables::new(kernel.vars.len()),
            exits: FxHashMap::default(),
            values: Values::new(kernel),
        };
        *body = simplifier.scope(std::mem::take(body), |_| {}).0;
    });
}

struct Simplifier<'a> {
    ranges: Option<&'a Ranges>,
    /// Whether the kernel has barriers or exchanges, whose control flow must stay uniform.
    items_meet: bool,
    /// What stands for each of the old values.
    replacements: Vec<Value>,
    /// For each type, a zero with a handle of its own, which is what an unset variable gives.
    unspecified: FxHashMap<Type, Value>,
    variables: Variables,
    /// The ends of the enclosing labelled statements.
    exits: FxHashMap<Label, Join>,
    values: Values<'a>,
}

/// What follows a statement.
enum Next {
    Nothing,
    /// These statements, and then the rest of the block.
    Stmts(Block),
}

const REST: Next = Next::Stmts(Block::new());

impl Simplifier<'_> {
    /// Also says whether the block's end can be reached.
    fn scope(&mut self, mut pending: Block, enter: impl FnOnce(&mut Values<'_>)) -> (Block, bool) {
        let scope = self.values.enter();
        enter(&mut self.values);
        pending.reverse();
        while let Some(stmt) = pending.pop() {
            match self.stmt(stmt) {
                Next::Nothing => return (self.values.leave(scope), false),
                Next::Stmts(stmts) => pending.extend(stmts.into_iter().rev()),
            }
        }
        (self.values.leave(scope), true)
    }

    fn stmt(&mut self, Stmt { mut kind, at, .. }: Stmt) -> Next {
        self.values.at = at;
        kind.for_each_operand_mut(|value| *value = self.resolve(*value));
        match kind {
            StmtKind::Let(value) => self.replacements[value.index()] = self.define(value),
            StmtKind::Set(var, value) => {
                if !self.is_unspecified(value) && self.variables.get(var) != Content::Value(value) {
                    self.variables.set(var, Content::Value(value));
                    self.values.push(kind);
                }
            }
            StmtKind::Store(address, value) => {
                self.values.note_write(address.memory);
                // A load that decides a barrier is uniform, where the value that was stored may not be.
                if !self.items_meet
                    || matches!(self.values.kernel.memories[address.memory].space, Space::Private { .. })
                {
                    self.values.note_content(address, value);
                }
                self.values.push(kind);
            }
            StmtKind::If { condition, then, otherwise } => return self.branch(condition, then, otherwise),
            StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                return self.labelled(label, kind);
            }
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return => {
                if let StmtKind::Break(label) = kind {
                    self.arrive(label);
                }
                self.values.push(kind);
                return Next::Nothing;
            }
            StmtKind::Check { holds, .. } => match self.truth(holds) {
                Some(true) => {}
                Some(false) => {
                    self.values.push(kind);
                    self.values.push(StmtKind::Return);
                    return Next::Nothing;
                }
                None => {
                    self.values.push(kind);
                    self.values.assume(holds, true);
                }
            },
            StmtKind::Barrier | StmtKind::Fence => {
                self.values.note_synchronisation();
                self.values.push(kind);
            }
        }
        REST
    }

    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replacements.get(value.index()).copied().unwrap_or(value);
        if self.is_unspecified(value) { value } else { self.values.canonical(value) }
    }

    fn is_unspecified(&self, value: Value) -> bool {
        self.unspecified.get(&self.values.kernel.ty(value)) == Some(&value)
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        self.values.kernel.constant(condition).map(|constant| constant.bits() != 0)
    }

    fn define(&mut self, value: Value) -> Value {
        let ValueDef { ty, mut op } = self.values.kernel.values[value].clone();
        op.for_each_operand_mut(|operand| *operand = self.resolve(*operand));
        match op {
            Op::Get(var) => self.get(var, value),
            Op::Select(_, a, b) if self.is_unspecified(a) => b,
            Op::Select(_, a, b) if self.is_unspecified(b) => a,
            _ if op.has_effect() => {
                self.values.note_synchronisation();
                self.values.place(ValueDef { ty, op }, Some(value))
            }
            // An earlier one may have had more items.
            _ if op.is_exchange() => self.values.place(ValueDef { ty, op }, Some(value)),
            _ => self.values.compute(ty, op, Some(value)),
        }
    }

    fn get(&mut self, var: Var, value: Value) -> Value {
        let values = &mut self.values;
        match self.variables.get(var) {
            Content::Value(held) | Content::ValueOrUnset(held) => held,
            Content::Unset => {
                let ty = values.kernel.ty(value);
                *self.unspecified.entry(ty).or_insert_with(|| values.kernel.add_constant(Constant::from_bits(ty, 0)))
            }
            Content::Unknown => {
                values.push(StmtKind::Let(value));
                if let Some(ranges) = self.ranges {
                    values.facts.restrict(values.kernel, value, ranges.var(var));
                }
                self.variables.set(var, Content::Value(value));
                value
            }
        }
    }

    fn branch(&mut self, mut condition: Value, mut then: Block, mut otherwise: Block) -> Next {
        if let Some(holds) = self.truth(condition) {
            return Next::Stmts(if holds { then } else { otherwise });
        }
        // The arm that leaves comes first, and an empty one last.
        if then.is_empty() || (ends_in_jump(&otherwise) && !ends_in_jump(&then)) {
            condition = self.values.not(condition);
            std::mem::swap(&mut then, &mut otherwise);
        }
        let mut join = self.variables.fork();
        let (then, goes_on) = self.scope(then, |values| values.assume(condition, true));
        if !goes_on {
            self.variables.rewind(&join);
            self.guard(condition, then);
            self.values.assume(condition, false);
            return Next::Stmts(otherwise);
        }
        self.variables.arrive(&mut join);
        self.variables.rewind(&join);
        let (otherwise, goes_on) = self.scope(otherwise, |values| values.assume(condition, false));
        if goes_on {
            self.variables.arrive(&mut join);
        }
        self.values.push(StmtKind::If { condition, then, otherwise });
        self.resume(join)
    }

    /// Writes `if condition { exit }`, as a check if all that `exit` does is to fail one.
    fn guard(&mut self, condition: Value, mut exit: Block) {
        let is_pure =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(value) if self.values.kernel.is_speculable(value));
        let position = exit.iter().take_while(|stmt| is_pure(stmt)).count();
        if let Some(Stmt { kind: StmtKind::Check { holds, .. }, .. }) = exit.get_mut(position)
            && self.truth(*holds) == Some(false)
        {
            *holds = self.values.not(condition);
            self.values.out.extend(exit.drain(..=position));
        } else {
            self.values.push(StmtKind::If { condition, then: exit, otherwise: Block::new() });
        }
    }

    fn labelled(&mut self, label: Label, mut kind: StmtKind) -> Next {
        if let StmtKind::For { start, end, .. } = kind
            && self.values.facts.proves(self.values.kernel, end, start, false)
        {
            return REST;
        }
        if let StmtKind::Loop { body, .. } | StmtKind::For { body, .. } = &kind {
            self.forget_sets(label, body, true);
            self.forget_stores(body);
        }
        self.exits.insert(label, self.variables.fork());
        match &mut kind {
            &mut StmtKind::For { index, start, end, ref mut body, .. } => {
                // All that is still known holds before each trip, and so after the last.
                self.arrive(label);
                let enter = |values: &mut Values<'_>| values.facts.enter_for(values.kernel, index, start, end);
                *body = self.scope(std::mem::take(body), enter).0;
                self.values.end_scope_of(index);
            }
            StmtKind::Loop { body, .. } => *body = self.scope(std::mem::take(body), |_| {}).0,
            StmtKind::Block { body, .. } => {
                let goes_on;
                (*body, goes_on) = self.scope(std::mem::take(body), |_| {});
                if goes_on {
                    self.arrive(label);
                }
            }
            _ => {}
        }
        self.values.push(kind);
        self.exits.remove(&label).map_or(REST, |join| self.resume(join))
    }

    /// At the head of a loop, forgets the variables that an earlier trip may have set in this block of it. Those that
    /// are set only on the way out, as a search sets its iterator, stay known.
    ///
    /// `goes_round` is whether the block's end may lead to another trip. The result is the same for its start.
    fn forget_sets(&mut self, the_loop: Label, block: &[Stmt], mut goes_round: bool) -> bool {
        for stmt in block.iter().rev() {
            match stmt.kind {
                StmtKind::Set(var, _) if goes_round => self.variables.set(var, Content::Unknown),
                StmtKind::Break(label) if label == the_loop => goes_round = false,
                StmtKind::Break(label) | StmtKind::Continue(label) => goes_round = !self.exits.contains_key(&label),
                ref kind => {
                    let after = goes_round || stmt.is_loop();
                    kind.blocks().for_each(|inner| goes_round |= self.forget_sets(the_loop, inner, after));
                }
            }
        }
        goes_round
    }

    /// Likewise forgets what memory holds.
    fn forget_stores(&mut self, body: &[Stmt]) {
        walk(body, &mut |stmt| match stmt.kind {
            StmtKind::Store(address, _) => self.values.note_write(address.memory),
            StmtKind::Barrier | StmtKind::Fence => self.values.note_synchronisation(),
            StmtKind::Let(value) if self.values.kernel.op(value).has_effect() => self.values.note_synchronisation(),
            _ => {}
        });
    }

    fn arrive(&mut self, label: Label) {
        if let Some(join) = self.exits.get_mut(&label) {
            self.variables.arrive(join);
        }
    }

    fn resume(&mut self, join: Join) -> Next {
        if self.variables.resume(join, |value| self.values.is_in_scope(value)) { REST } else { Next::Nothing }
    }
}
