//! Puts each stretch of work between statements of the spine under a test that the item is live.

use super::group::Group;
use super::spine::{Role, Spine, has_exit};
use super::{lanes, trips};
use crate::stmt::barrier_of_every_trip;
use crate::{
    BinaryOp, Block, Builder, CompareOp, Constant, Intrinsic, Kernel, Label, Op, Stmt, StmtId, StmtKind, Value,
    walk_mut,
};
use rustc_hash::FxHashMap;

/// Nested loops with no more trips than this in all end soon enough by themselves.
const FEW_TRIPS: u64 = 4096;

pub(super) fn guard_all_but_spine(kernel: &mut Kernel, spine: &Spine) {
    let (short_loops, uses, group) = (trips::of_short_loops(kernel), kernel.count_uses(), Group::new(kernel));
    let mut rewriter =
        Rewriter { spine, short_loops, group, uses, some_may_be_dead: false, renamed: FxHashMap::default() };
    kernel.rebuild(|b, body| {
        let body =
            b.nested(|b| rewriter.block(b, body, Scope { spare_trips: FEW_TRIPS, count_at: None, is_kernel: true }));
        b.at = b.kernel.at;
        rewriter.group.start(b);
        b.extend(body);
    });
}

/// Where a block of the spine stands.
#[derive(Clone, Copy)]
struct Scope {
    /// How many trips a loop here may make without asking whether the group is finished.
    spare_trips: u64,
    /// The barrier at which to ask that.
    count_at: Option<StmtId>,
    is_kernel: bool,
}

struct Rewriter<'a> {
    spine: &'a Spine,
    short_loops: FxHashMap<Label, u64>,
    group: Group,
    /// How often each value is used by the spine, and by work that is still to come.
    uses: Vec<usize>,
    some_may_be_dead: bool,
    /// Values that are now computed under a guard, and what stands for each after it.
    renamed: FxHashMap<Value, Value>,
}

impl Rewriter<'_> {
    fn block(&mut self, b: &mut Builder<'_>, block: Block, scope: Scope) {
        let mut stmts = block.into_iter().peekable();
        loop {
            let work =
                Block::from_iter(std::iter::from_fn(|| stmts.next_if(|stmt| !self.spine.contains_key(&stmt.id))));
            // After the last barrier, an item may really leave.
            let must_stay = has_exit(&work) && !(scope.is_kernel && stmts.peek().is_none());
            self.work(b, work, must_stay);
            let Some(stmt) = stmts.next() else { return };
            self.spine_stmt(b, stmt, scope);
        }
    }

    /// Writes statements for live items only. If they `must_stay`, their exits make the item dead.
    fn work(&mut self, b: &mut Builder<'_>, mut work: Block, must_stay: bool) {
        b.kernel.for_each_use_in(&work, |value| self.uses[value.index()] -= 1);
        walk_mut(&mut work, &mut |stmt| self.rename(b.kernel, &mut stmt.kind));
        if work.iter().all(|stmt| is_harmless(b.kernel, stmt)) || !(self.some_may_be_dead || must_stay) {
            return b.extend(work);
        }
        b.at = work[0].at;
        let mut kept = Vec::new();
        let mut guarded = Block::new();
        for stmt in work {
            let (at, defined) = (stmt.at, stmt.value());
            guarded.push(stmt);
            if let Some(value) = defined.filter(|value| self.uses[value.index()] > 0) {
                let var = b.kernel.add_var("", b.kernel.ty(value));
                guarded.push(b.kernel.add_stmt(StmtKind::Set(var, value), at));
                kept.push((value, var));
            }
        }
        if must_stay {
            guarded = b.nested(|b| b.block(|b, end| self.stay(b, guarded, end)));
        }
        if self.some_may_be_dead {
            let is_live = self.group.is_live(b);
            b.when(is_live, |b| b.extend(guarded));
        } else {
            b.extend(guarded);
        }
        self.some_may_be_dead = true;
        self.renamed.extend(kept.into_iter().map(|(value, var)| (value, b.get(var))));
    }

    /// Writes `block` with each exit changed into a jump to `end`.
    fn stay(&self, b: &mut Builder<'_>, block: Block, end: Label) {
        let fault = |b: &mut Builder<'_>| {
            self.group.mark_faulted(b);
            b.push(StmtKind::Break(end));
        };
        for mut stmt in block {
            b.at = stmt.at;
            match stmt.kind {
                StmtKind::Return => {
                    self.group.mark_returned(b);
                    b.push(StmtKind::Break(end));
                }
                // An item that gives up waiting leaves its work undone, as one that faults does.
                StmtKind::If { condition, .. }
                    if matches!(b.kernel.op(condition), Op::Intrinsic(Intrinsic::LaunchFaulted, _)) =>
                {
                    b.when(condition, fault)
                }
                StmtKind::Check { holds, site, values } => b.report_unless(holds, site, &values, fault),
                _ => {
                    b.inside(&mut stmt, |b, inner| self.stay(b, inner, end));
                    b.keep(stmt);
                }
            }
        }
    }

    fn spine_stmt(&mut self, b: &mut Builder<'_>, mut stmt: Stmt, scope: Scope) {
        let role = self.spine[&stmt.id];
        self.rename(b.kernel, &mut stmt.kind);
        b.at = stmt.at;
        match stmt.kind {
            StmtKind::Barrier if scope.count_at == Some(stmt.id) => return self.group.count_at_barrier(b),
            StmtKind::Let(load) if role.is_broadcast => {
                let agreed = match role.is_for_subgroup {
                    true => lanes::broadcast(b, &self.group, load),
                    false => self.group.broadcast(b, load),
                };
                self.renamed.insert(load, agreed);
                return;
            }
            StmtKind::Let(value) if self.some_may_be_dead => {
                make_division_safe(b, value);
                lanes::silence_the_dead(b, &self.group, value);
            }
            StmtKind::Loop { label, ref mut body } => {
                self.spine_loop(b, role, label, body, self.short_loops.get(&label).copied(), scope);
            }
            StmtKind::For { label, start, end, ref mut body, .. } => {
                let bounds = b.kernel.constant(start).zip(b.kernel.constant(end));
                let trips = bounds.map(|(start, end)| (end.as_int() - start.as_int()).max(1) as u64);
                self.spine_loop(b, role, label, body, trips, scope);
            }
            _ => b.inside(&mut stmt, |b, inner| self.block(b, inner, Scope { is_kernel: false, ..scope })),
        }
        b.keep(stmt);
    }

    fn spine_loop(
        &mut self,
        b: &mut Builder<'_>,
        role: Role,
        label: Label,
        body: &mut Block,
        trips: Option<u64>,
        outer: Scope,
    ) {
        self.some_may_be_dead |= has_exit(body);
        let few_trips = trips.filter(|&trips| trips <= outer.spare_trips);
        let spare_trips = few_trips.map_or(FEW_TRIPS, |trips| outer.spare_trips / trips);
        let mut scope = Scope { spare_trips, count_at: None, is_kernel: false };
        *body = b.nested(|b| {
            let must_ask = self.some_may_be_dead && few_trips.is_none();
            if must_ask && role.is_for_subgroup {
                lanes::leave_if_finished(b, &self.group, label);
            } else if must_ask {
                // The loop's own test usually stands here too, and compilers merge the two into one exit.
                self.group.leave_if_finished(b, label);
                scope.count_at = barrier_of_every_trip(label, body);
                if scope.count_at.is_none() {
                    self.group.count_at_barrier(b);
                }
            }
            self.block(b, std::mem::take(body), scope);
        });
    }

    fn rename(&self, kernel: &mut Kernel, kind: &mut StmtKind) {
        kernel.replace_uses(kind, |_, value| self.renamed.get(&value).copied().unwrap_or(value));
    }
}

/// Whether the dead may as well run it. The steps between a scan's shuffles then need no branches.
fn is_harmless(kernel: &Kernel, stmt: &Stmt) -> bool {
    match stmt.kind {
        StmtKind::Let(value) => kernel.is_speculable(value) || matches!(kernel.op(value), Op::Get(_)),
        StmtKind::Set(..) => true,
        _ => false,
    }
}

/// Dead items skip a division's checks, so it divides by 1 where they would have failed.
fn make_division_safe(b: &mut Builder<'_>, value: Value) {
    let ty = b.kernel.ty(value);
    let Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), dividend, divisor) = *b.kernel.op(value) else { return };
    if b.kernel.is_speculable(value) {
        return;
    }
    let mut fails = b.test(CompareOp::Eq, divisor, 0);
    if ty.is_signed() {
        let is_least = b.test(CompareOp::Eq, dividend, 1 << (ty.bits() - 1));
        let is_minus_one = b.test(CompareOp::Eq, divisor, ty.mask());
        let overflows = b.binary(BinaryOp::And, is_least, is_minus_one);
        fails = b.binary(BinaryOp::Or, fails, overflows);
    }
    let one = b.constant(Constant::from_int(ty, 1));
    let divisor = b.select(fails, one, divisor);
    b.kernel.values[value].op = Op::Binary(op, dividend, divisor);
}
