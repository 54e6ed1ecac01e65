//! Keeps the best element so far in a variable, where a search would load it again in each trip.
//!
//! That is what `if x[k] > x[best] { best = k }` does, and so does `x.iter().max()`, whose state is a reference. Each trip
//! would wait for the last one's load, and a vector would gather. But the trip that chose the index had the element.

use crate::{
    Access, BinaryOp, Block, Builder, CompareOp, Copier, Kernel, Op, Space, Stmt, StmtKind, Value, Var, is_longer, walk,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A longer loop is not searched, nor is an expression past this depth. That keeps the time linear.
const MAX_STMTS: usize = 128;
const MAX_DEPTH: u32 = 4;

/// Runs the pass. What is the same in each trip must have been hoisted.
pub fn run(kernel: &mut Kernel) {
    kernel.rewrite(|b, mut stmt| {
        if let StmtKind::For { index, start, end, ref mut body, .. } = stmt.kind
            && !is_longer(body, MAX_STMTS)
        {
            while let Some(reload) = Reload::first_in(b.kernel, index, body) {
                reload.keep(b, [index, start, end], body);
            }
        }
        b.keep(stmt);
    });
}

/// A load whose index depends on one variable, which each trip leaves as it was or sets to that of another load.
struct Reload {
    load: Value,
    /// The places in the loop's body of the load, and of the variable's only `Set`.
    places: [usize; 2],
    element: Element,
}

/// What the next trip would load.
enum Element {
    Loaded(Value),
    Select(Value, Box<[Element; 2]>),
}

impl Reload {
    fn first_in(kernel: &Kernel, index: Value, body: &[Stmt]) -> Option<Self> {
        let (mut own, mut sets) = (FxHashSet::from_iter([index]), FxHashMap::<Var, usize>::default());
        walk(body, &mut |stmt| match stmt.kind {
            StmtKind::Set(var, _) => *sets.entry(var).or_default() += 1,
            _ => own.extend(stmt.value()),
        });
        // These will run once more, before the loop.
        let may_repeat = |stmt: &&Stmt| match kernel.op_of(stmt) {
            Some(op) => !op.has_effect() && !op.is_exchange(),
            None => matches!(stmt.kind, StmtKind::Check { .. }),
        };
        let head = Vec::from_iter(body.iter().take_while(may_repeat).map(Stmt::value));
        let place = |value| head.iter().position(|&it| it == Some(value));
        let mut reads = head.iter().flatten().filter_map(|&it| match *kernel.op(it) {
            Op::Get(var) if sets.get(&var) == Some(&1) => Some((it, var)),
            _ => None,
        });
        reads.find_map(|(old, var)| {
            let (set, new) = body.iter().enumerate().find_map(|(place, stmt)| match stmt.kind {
                StmtKind::Set(set, new) if set == var => Some((place, new)),
                _ => None,
            })?;
            let search = Search { kernel, own: &own, old, before_set: &body[..set] };
            head.iter().flatten().find_map(|&load| {
                let Op::Load(from) = *kernel.op(load) else { return None };
                let is_fixed = matches!(
                    kernel.memories[from.memory].space,
                    Space::Buffer { access: Access::Read, .. } | Space::Constant { .. }
                );
                (is_fixed && own.contains(&from.index)).then_some(())?;
                Some(Self { load, places: [place(load)?, set], element: search.element(load, new, MAX_DEPTH)? })
            })
        })
    }

    /// Loads the first element before the loop. The checks before that load come too, so a fault stays the same.
    fn keep(self, b: &mut Builder<'_>, [index, start, end]: [Value; 3], body: &mut Block) {
        let (kept, [load, set]) = (b.kernel.add_var("kept", b.kernel.ty(self.load)), self.places);
        let mut copier = Copier::default();
        copier.values.insert(index, start);
        let (first_trip, runs) = (copier.copy(b.kernel, &body[..=load]), b.compare(CompareOp::Lt, start, end));
        b.when(runs, |b| {
            b.extend(first_trip);
            b.set(kept, copier.values[&self.load]);
        });
        b.kernel.values[self.load].op = Op::Get(kept);
        let update = b.nested(|b| {
            let element = self.element.write(b);
            b.set(kept, element);
        });
        body.splice(set..set, update);
    }
}

impl Element {
    fn write(&self, b: &mut Builder<'_>) -> Value {
        match self {
            &Self::Loaded(value) => value,
            Self::Select(condition, options) => {
                let [a, c] = options.each_ref().map(|option| option.write(b));
                b.select(*condition, a, c)
            }
        }
    }
}

struct Search<'a> {
    kernel: &'a Kernel,
    /// The values that the loop defines.
    own: &'a FxHashSet<Value>,
    /// What the variable holds at the start of a trip.
    old: Value,
    before_set: &'a [Stmt],
}

impl Search<'_> {
    /// What `load` would give with `new` in place of `old`, if the trip has that already.
    fn element(&self, load: Value, new: Value, depth: u32) -> Option<Element> {
        let mut values = self.before_set.iter().filter_map(Stmt::value);
        if let Some(other) = values.find(|&other| self.matches(load, other, new, MAX_DEPTH)) {
            return Some(Element::Loaded(other));
        }
        let Op::Select(condition, a, b) = *self.kernel.op(new) else { return None };
        let [a, b] = [a, b].map(|option| self.element(load, option, depth.checked_sub(1)?));
        Some(Element::Select(condition, Box::new([a?, b?])))
    }

    /// Whether `other` is what `value` would be with `new` in place of `old`, in any trip.
    fn matches(&self, value: Value, other: Value, new: Value, depth: u32) -> bool {
        let kernel = self.kernel;
        if value == self.old || !self.own.contains(&value) {
            return other == if value == self.old { new } else { value };
        }
        let both = |a, b| depth > 0 && self.matches(a, b, new, depth - 1);
        kernel.ty(value) == kernel.ty(other)
            && match (kernel.op(value), kernel.op(other)) {
                (Op::Load(a), Op::Load(b)) => depth == MAX_DEPTH && a.memory == b.memory && both(a.index, b.index),
                (&Op::Cast(a), &Op::Cast(b)) => both(a, b),
                (&Op::Binary(op, a, b), &Op::Binary(other_op, c, d)) if op == other_op => {
                    let commutes = matches!(op, BinaryOp::Add | BinaryOp::Mul);
                    (both(a, c) && both(b, d)) || (commutes && both(a, d) && both(b, c))
                }
                _ => false,
            }
    }
}
