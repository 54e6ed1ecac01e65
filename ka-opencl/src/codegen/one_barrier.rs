//! Rewrites a kernel as one loop round one barrier, for PoCL.
//!
//! PoCL miscompiles barriers in branches and in loops with several exits, or takes minutes over them.
//! So the code between barriers becomes a row of *stages*, and a variable says which comes next:
//!
//! ```text
//! loop {
//!     'trip: { if next == 0 { ... }  if next == 1 { ... }  ... }
//!     barrier
//!     if next == END { break }
//! }
//! ```
//!
//! A jump forwards reaches its stage in the same trip, so items that parted meet again before the barrier.

use ka_ir::passes::REPORT_FAULT;
use ka_ir::{
    BinaryOp, Block, Builder, CompareOp, Constant, Kernel, Label, LabelDef, Op, Stmt, StmtKind, Type, UnaryOp, Value,
    Var, VarDef, walk_mut,
};
use std::collections::{BTreeMap, HashMap};

/// Names a stage.
type Stage = u32;

const START: Stage = 0;
const END: Stage = 1;

/// The kernel must have been through [`keep_in_step`](ka_ir::passes::keep_in_step).
pub(super) fn rewrite(kernel: &mut Kernel) {
    if !kernel.body.iter().any(holds_barrier) {
        return;
    }
    let body = std::mem::take(&mut kernel.body);
    let (next, trip) = (new_var(kernel, "next", Type::U32), kernel.labels.push(LabelDef));
    let current = Code::new(kernel, START);
    let mut cutter = Cutter { kernel, next, trip, stages: END + 1, targets: HashMap::new(), current, done: Vec::new() };
    cutter.block(body);
    cutter.go_on(END, END);
    let mut stages = cutter.done;
    pass_values_in_vars(kernel, &mut stages);

    let mut b = Builder::new(kernel);
    let is_next = |b: &mut Builder<'_>, stage: Stage| {
        let (next, stage) = (b.get(next), b.constant(stage));
        b.compare(CompareOp::Eq, next, stage)
    };
    set_next(&mut b, next, START);
    b.repeat(|b, trips| {
        let body = b.nested(|b| {
            for Code { stage, label, body } in stages {
                let runs = is_next(b, stage);
                b.when(runs, |b| b.push(StmtKind::Block { label, body }));
            }
        });
        b.push(StmtKind::Block { label: trip, body });
        b.push(StmtKind::Barrier);
        let has_ended = is_next(b, END);
        b.when(has_ended, |b| b.push(StmtKind::Break(trips)));
    });
    kernel.body = b.finish();
}

/// The statements of a stage.
struct Code {
    stage: Stage,
    label: Label,
    body: Block,
}

impl Code {
    fn new(kernel: &mut Kernel, stage: Stage) -> Self {
        Self { stage, label: kernel.labels.push(LabelDef), body: Block::new() }
    }
}

/// Cuts statements into stages.
struct Cutter<'k> {
    kernel: &'k mut Kernel,
    next: Var,
    trip: Label,
    stages: Stage,
    /// For each statement that was cut up, where `Break` and `Continue` go.
    targets: HashMap<Label, [Stage; 2]>,
    current: Code,
    done: Vec<Code>,
}

impl Cutter<'_> {
    fn new_stages<const N: usize>(&mut self) -> [Stage; N] {
        self.stages += N as Stage;
        std::array::from_fn(|n| self.stages - 1 - n as Stage)
    }

    /// Adds to the current stage, unless it has jumped already.
    fn write(&mut self, write: impl FnOnce(&mut Builder<'_>, Var)) {
        if !self.current.body.last().is_some_and(|stmt| stmt.kind.is_jump()) {
            let mut b = Builder::new(self.kernel);
            b.at = self.current.body.last().map_or(b.at, |stmt| stmt.at);
            write(&mut b, self.next);
            self.current.body.extend(b.finish());
        }
    }

    fn start(&mut self, stage: Stage) {
        self.done.push(std::mem::replace(&mut self.current, Code::new(self.kernel, stage)));
    }

    /// Ends the current stage with a step to `target`, and starts `stage`.
    fn go_on(&mut self, target: Stage, stage: Stage) {
        self.write(|b, next| set_next(b, next, target));
        self.start(stage);
    }

    /// Ends the current stage with a choice, and starts `then`.
    fn choose(&mut self, condition: Value, then: Stage, otherwise: Stage) {
        self.write(|b, next| {
            let [then, otherwise] = [then, otherwise].map(|stage| b.constant(stage));
            let chosen = b.select(condition, then, otherwise);
            b.set(next, chosen);
        });
        self.start(then);
    }

    fn block(&mut self, block: Block) {
        for stmt in block {
            if stmt.kind == StmtKind::Barrier {
                let ([after], trip) = (self.new_stages(), self.trip);
                self.write(|b, next| jump(b, next, after, trip));
                self.start(after);
            } else if holds_barrier(&stmt) {
                self.cut(stmt.kind);
            } else {
                let whole = self.redirect(vec![stmt]);
                self.current.body.extend(whole);
            }
        }
    }

    fn cut(&mut self, kind: StmtKind) {
        let [end] = self.new_stages();
        match kind {
            StmtKind::If { condition, then, otherwise } => {
                let [first, second] = self.new_stages();
                self.choose(condition, first, second);
                self.block(then);
                self.go_on(end, second);
                self.block(otherwise);
                self.go_on(end, end);
            }
            StmtKind::Block { label, body } => {
                self.targets.insert(label, [end; 2]);
                self.block(body);
                self.go_on(end, end);
            }
            StmtKind::Loop { label, body } => {
                // The head has been passed, so it runs in the next trip.
                let [head] = self.new_stages();
                self.targets.insert(label, [end, head]);
                self.go_on(head, head);
                self.block(body);
                self.go_on(head, end);
            }
            StmtKind::For { label, index, start, end: limit, body } => {
                let ([head, inside], ty) = (self.new_stages(), self.kernel.ty(index));
                self.targets.insert(label, [end, head]);
                let counter = new_var(self.kernel, "counter", ty);
                self.write(|b, _| b.set(counter, start));
                self.go_on(head, head);
                self.kernel.values[index].op = Op::Get(counter);
                let is_inside = self.kernel.add_value(Type::Bool, Op::Compare(CompareOp::Lt, index, limit));
                self.write(|b, _| {
                    b.push(StmtKind::Let(index));
                    b.push(StmtKind::Let(is_inside));
                    let one = b.constant(Constant::from_int(ty, 1));
                    let following = b.binary(BinaryOp::Add, index, one);
                    b.set(counter, following);
                });
                self.choose(is_inside, inside, end);
                self.block(body);
                self.go_on(head, end);
            }
            _ => unreachable!("no other statement holds a block"),
        }
    }

    /// Changes each jump that leaves the current stage into a step to another.
    fn redirect(&mut self, block: Block) -> Block {
        let mut redirected = Block::new();
        for mut stmt in block {
            stmt.kind.blocks_mut().for_each(|inner| *inner = self.redirect(std::mem::take(inner)));
            let (next, out) = (self.next, self.current.label);
            let mut b = Builder::new(self.kernel);
            b.at = stmt.at;
            match stmt.kind {
                StmtKind::Break(label) | StmtKind::Continue(label) if self.targets.contains_key(&label) => {
                    let is_continue = matches!(stmt.kind, StmtKind::Continue(_));
                    jump(&mut b, next, self.targets[&label][usize::from(is_continue)], out);
                }
                StmtKind::Return => jump(&mut b, next, END, out),
                StmtKind::Check { holds, site, mut values } => {
                    let fails = b.unary(UnaryOp::Not, holds);
                    b.when(fails, |b| {
                        values.insert(0, b.constant(site.index() as u32));
                        b.value(Type::Bool, Op::Native(REPORT_FAULT, values));
                        jump(b, next, END, out);
                    });
                }
                _ => b.extend([stmt]),
            }
            redirected.extend(b.finish());
        }
        redirected
    }
}

/// Gives a variable to each value that is computed in one stage and used in another.
fn pass_values_in_vars(kernel: &mut Kernel, stages: &mut [Code]) {
    let defined = |stmt: &Stmt| if let StmtKind::Let(value) = stmt.kind { Some(value) } else { None };
    let homes: HashMap<Value, Stage> =
        stages.iter().flat_map(|code| code.body.iter().filter_map(defined).map(|value| (value, code.stage))).collect();
    let mut vars = HashMap::new();
    for code in stages.iter_mut() {
        let mut copies = BTreeMap::new();
        let mut import = |kernel: &mut Kernel, value: &mut Value| {
            if homes.get(value).is_some_and(|&home| home != code.stage) {
                let ty = kernel.ty(*value);
                let var = *vars.entry(*value).or_insert_with(|| new_var(kernel, "", ty));
                *value = *copies.entry(*value).or_insert_with(|| kernel.add_value(ty, Op::Get(var)));
            }
        };
        walk_mut(&mut code.body, &mut |stmt| {
            stmt.kind.for_each_operand_mut(|value| import(kernel, value));
            if let Some(value) = defined(stmt) {
                let mut op = kernel.op(value).clone();
                op.for_each_operand_mut(|operand| import(kernel, operand));
                kernel.values[value].op = op;
            }
        });
        let at = code.body.first().map_or(kernel.at, |stmt| stmt.at);
        code.body.splice(..0, copies.into_values().map(|copy| Stmt { kind: StmtKind::Let(copy), at }));
    }
    for code in stages {
        let with_export = |stmt: Stmt| {
            let export = defined(&stmt).and_then(|value| Some(StmtKind::Set(*vars.get(&value)?, value)));
            let at = stmt.at;
            std::iter::once(stmt).chain(export.map(|kind| Stmt { kind, at }))
        };
        code.body = std::mem::take(&mut code.body).into_iter().flat_map(with_export).collect();
    }
}

pub(super) fn holds_barrier(stmt: &Stmt) -> bool {
    stmt.kind.blocks().flatten().any(|inner| inner.kind == StmtKind::Barrier || holds_barrier(inner))
}

fn new_var(kernel: &mut Kernel, name: &str, ty: Type) -> Var {
    kernel.vars.push(VarDef { ty, name: name.into() })
}

fn set_next(b: &mut Builder<'_>, next: Var, stage: Stage) {
    let stage = b.constant(stage);
    b.set(next, stage);
}

fn jump(b: &mut Builder<'_>, next: Var, stage: Stage, out: Label) {
    set_next(b, next, stage);
    b.push(StmtKind::Break(out));
}
