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

use ka_ir::{
    BinaryOp, Block, Builder, CompareOp, Kernel, Label, Op, Stmt, StmtKind, Type, Value, Var, ends_in_jump, walk_mut,
};
use std::collections::{BTreeMap, HashMap};

/// Names a stage.
type Stage = u32;

const START: Stage = 0;
const END: Stage = 1;

/// The kernel must have been through [`keep_in_step`](ka_ir::passes::keep_in_step).
pub(super) fn rewrite(kernel: &mut Kernel) {
    if !kernel.body.iter().any(|stmt| stmt.kind != StmtKind::Barrier && stmt.has(&StmtKind::Barrier)) {
        return;
    }
    let body = std::mem::take(&mut kernel.body);
    let (next, trip) = (kernel.add_var("next", Type::U32), kernel.add_label());
    let current = Code::new(kernel, START);
    let mut cutter = Cutter { kernel, next, trip, stages: END + 1, targets: HashMap::new(), current, done: Vec::new() };
    cutter.block(body);
    cutter.go_on(END, END);
    let mut stages = cutter.done;
    pass_values_in_vars(kernel, &mut stages);

    let mut b = Builder::new(kernel);
    let is_next = |b: &mut Builder<'_>, stage: Stage| {
        let next = b.get(next);
        b.test(CompareOp::Eq, next, stage.into())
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
        Self { stage, label: kernel.add_label(), body: Block::new() }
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
        if !ends_in_jump(&self.current.body) {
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
            } else if stmt.has(&StmtKind::Barrier) {
                self.cut(stmt.kind);
            } else {
                self.redirect(stmt);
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
                let counter = self.kernel.add_var("counter", ty);
                self.write(|b, _| b.set(counter, start));
                self.go_on(head, head);
                self.kernel.values[index].op = Op::Get(counter);
                let is_inside = self.kernel.add_value(Type::Bool, Op::Compare(CompareOp::Lt, index, limit));
                self.write(|b, _| {
                    b.push(StmtKind::Let(index));
                    b.push(StmtKind::Let(is_inside));
                    let following = b.with(BinaryOp::Add, index, 1);
                    b.set(counter, following);
                });
                self.choose(is_inside, inside, end);
                self.block(body);
                self.go_on(head, end);
            }
            _ => unreachable!("no other statement holds a block"),
        }
    }

    /// Adds a statement to the current stage, with each jump that leaves the stage changed into a step to another.
    fn redirect(&mut self, stmt: Stmt) {
        let (next, out, mut b) = (self.next, self.current.label, Builder::new(self.kernel));
        b.rewrite(vec![stmt], &mut |b, stmt| match stmt.kind {
            StmtKind::Break(label) | StmtKind::Continue(label) if self.targets.contains_key(&label) => {
                let is_continue = matches!(stmt.kind, StmtKind::Continue(_));
                jump(b, next, self.targets[&label][usize::from(is_continue)], out);
            }
            StmtKind::Return => jump(b, next, END, out),
            StmtKind::Check { holds, site, values } => {
                b.report_unless(holds, site, &values, |b| jump(b, next, END, out))
            }
            _ => b.keep(stmt),
        });
        self.current.body.extend(b.finish());
    }
}

/// Gives a variable to each value that is computed in one stage and used in another.
fn pass_values_in_vars(kernel: &mut Kernel, stages: &mut [Code]) {
    let homes: HashMap<Value, Stage> = stages
        .iter()
        .flat_map(|code| code.body.iter().filter_map(Stmt::value).map(|value| (value, code.stage)))
        .collect();
    let mut vars = HashMap::new();
    for code in stages.iter_mut() {
        let mut copies = BTreeMap::new();
        let mut import = |kernel: &mut Kernel, value| {
            if homes.get(&value).is_none_or(|&home| home == code.stage) {
                return value;
            }
            let ty = kernel.ty(value);
            let var = *vars.entry(value).or_insert_with(|| kernel.add_var("", ty));
            *copies.entry(value).or_insert_with(|| kernel.add_value(ty, Op::Get(var)))
        };
        walk_mut(&mut code.body, &mut |stmt| kernel.replace_uses(&mut stmt.kind, &mut import));
        let at = code.body.first().map_or(kernel.at, |stmt| stmt.at);
        code.body.splice(..0, copies.into_values().map(|copy| kernel.add_stmt(StmtKind::Let(copy), at)));
    }
    for code in stages {
        for stmt in std::mem::take(&mut code.body) {
            let export = stmt.value().and_then(|value| Some(StmtKind::Set(*vars.get(&value)?, value)));
            let export = export.map(|kind| kernel.add_stmt(kind, stmt.at));
            code.body.extend([stmt].into_iter().chain(export));
        }
    }
}

fn set_next(b: &mut Builder<'_>, next: Var, stage: Stage) {
    let stage = b.constant(stage);
    b.set(next, stage);
}

fn jump(b: &mut Builder<'_>, next: Var, stage: Stage, out: Label) {
    set_next(b, next, stage);
    b.push(StmtKind::Break(out));
}
