//! Rust's blocks, branches, loops and jumps.

use super::flow::Exit;
use super::val::Kind;
use super::{Flow, Lowering, Place, Val};
use ka_syntax::{Arm, Condition, Expr, ExprKind, For, Local, Name, Stmt};
use std::rc::Rc;

/// Where `break` and `continue` go. For a labelled block they are the same.
#[derive(Clone, Copy)]
pub(super) struct LoopExits {
    on_break: Exit,
    on_continue: Exit,
}

impl Lowering {
    fn eval_or_unit(&mut self, expr: Option<&'static Expr>) -> Flow<Val> {
        expr.map_or(Ok(Val::unit()), |expr| self.eval(expr))
    }

    fn exits_of(&mut self, label: Name) -> Flow<LoopExits> {
        let label = self.local(label);
        let exits = self.frame().labels.get(&label).copied();
        exits.map_or_else(|| self.internal("a label is not in scope"), Ok)
    }

    fn set_exits(&mut self, label: Local, on_break: Exit, on_continue: Exit) {
        self.frame().labels.insert(label, LoopExits { on_break, on_continue });
    }

    pub(super) fn control(&mut self, kind: &'static ExprKind) -> Flow<Val> {
        match kind {
            ExprKind::Block { label: None, stmts, tail } => self.block(stmts, tail.as_deref()),
            ExprKind::Block { label: Some(label), stmts, tail } => self.scope(|cx, exit| {
                cx.set_exits(*label, exit, exit);
                cx.block(stmts, tail.as_deref())
            }),
            ExprKind::If { conditions, then, otherwise } => {
                let otherwise = |cx: &mut Self| cx.eval_or_unit(otherwise.as_deref());
                if let [Condition::Bool(condition)] = &conditions[..] {
                    let condition = self.eval(condition).and_then(|val| self.scalar(val))?;
                    return self.branch(condition, |cx| cx.eval(then), otherwise);
                }
                self.scope(|cx, done| {
                    let taken = cx.attempt(done, |cx, fail| cx.test(conditions, fail).and_then(|()| cx.eval(then)))?;
                    taken.map_or_else(|| otherwise(cx), Ok)
                })
            }
            ExprKind::Match { value, arms } => self.choose(value, arms),
            ExprKind::Loop { label, conditions, body } => self.repeat(|cx, on_break| {
                let trip = cx.scope(|cx, on_continue| {
                    cx.set_exits(*label, on_break, on_continue);
                    cx.test(conditions, on_break)?;
                    cx.eval(body)
                });
                trip.map(drop)
            }),
            ExprKind::For(each) => {
                let (driver, iterable) = (self.callee(each.driver)?, self.eval(&each.iterable)?);
                self.scope(|cx, on_break| {
                    cx.set_exits(each.label, on_break, on_break);
                    cx.call(driver, vec![iterable, Val::Record(Kind::LoopBody(each, cx.frame), Rc::new([]))])
                })
            }
            ExprKind::Break { label, value } => {
                let (val, exits) = (self.eval_or_unit(value.as_deref())?, self.exits_of(*label)?);
                self.jump(exits.on_break, &val)
            }
            ExprKind::Continue(label) => {
                let exits = self.exits_of(*label)?;
                self.jump(exits.on_continue, &Val::unit())
            }
            ExprKind::Return(value) => self.eval_or_unit(value.as_deref()).and_then(|val| self.return_value(val)),
            _ => self.internal("an expression has no lowering"),
        }
    }

    /// One trip of a `for`, as its iterator calls for it.
    pub(super) fn loop_body(&mut self, each: &'static For, mut args: Vec<Val>) -> Flow<Val> {
        let LoopExits { on_break, .. } = self.exits_of(Name::Known(each.label))?;
        self.scope(|cx, on_continue| {
            cx.set_exits(each.label, on_break, on_continue);
            cx.bind(&each.pattern, &cx.fixed(args.swap_remove(0)), &[], None)?;
            cx.eval(&each.body)
        })
    }

    /// Lowers `body`, which jumps to its exit if it does not apply, and otherwise ends at `done`.
    /// If it always applies, this returns its value, and whatever would have come next is left out.
    pub(super) fn attempt(&mut self, done: Exit, body: impl FnOnce(&mut Self, Exit) -> Flow<Val>) -> Flow<Option<Val>> {
        let mut always_applies = false;
        let val = self.scope(|cx, fail| {
            let val = body(cx, fail)?;
            always_applies = !cx.is_used(fail);
            if always_applies { Ok(val) } else { cx.jump(done, &val) }
        })?;
        Ok(always_applies.then_some(val))
    }

    /// Jumps to `fail` unless each condition holds.
    pub(super) fn test(&mut self, conditions: &'static [Condition], fail: Exit) -> Flow<()> {
        conditions.iter().try_for_each(|condition| match condition {
            Condition::Bool(expr) => {
                let holds = self.eval(expr).and_then(|val| self.scalar(val))?;
                self.jump_unless(holds, fail)
            }
            Condition::Let(pattern, expr) => {
                let place = self.matched_place(expr, [pattern])?;
                self.bind(pattern, &place, &[], Some(fail))
            }
        })
    }

    fn choose(&mut self, value: &'static Expr, arms: &'static [Arm]) -> Flow<Val> {
        let place = self.matched_place(value, arms.iter().map(|arm| &arm.pattern))?;
        self.scope(|cx, done| {
            for (position, arm) in arms.iter().enumerate() {
                // rustc has checked that the last arm takes all that is left.
                let is_certain = position + 1 == arms.len() && arm.guard.is_empty();
                let lower = |cx: &mut Self, fail| {
                    cx.bind(&arm.pattern, &place, &arm.guard, (!is_certain).then_some(fail))?;
                    cx.eval(&arm.body)
                };
                if let Some(val) = cx.attempt(done, lower)? {
                    return Ok(val);
                }
            }
            cx.unreachable()
        })
    }

    fn block(&mut self, stmts: &'static [Stmt], tail: Option<&'static Expr>) -> Flow<Val> {
        for stmt in stmts {
            match stmt {
                Stmt::Expr(expr) => drop(self.eval(expr)?),
                Stmt::Let { pattern, value: None, .. } => {
                    for &(local, _) in &pattern.bindings {
                        let storage = self.new_variable(self.local_name(local));
                        self.frame().locals.insert(local, Place::Stored(storage));
                    }
                }
                Stmt::Let { pattern, value: Some(value), otherwise } => {
                    let place = self.matched_place(value, [pattern])?;
                    // Binding is what reads the place, so it belongs to the value's line.
                    self.visit(value, |cx| match otherwise {
                        None => cx.bind(pattern, &place, &[], None),
                        Some(otherwise) => cx.bind_or_else(pattern, &place, otherwise),
                    })?;
                }
            }
        }
        self.eval_or_unit(tail)
    }
}
