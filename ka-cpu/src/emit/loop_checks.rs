//! Writes loops without the checks that their [`LoopTest`] settles.
//!
//! The lanes of a vector run one copy of a loop, so a test passes only if it does in each. Where it fails, the
//! vector starts again if it may, and else runs a second copy, which has the checks.

use super::Writer;
use super::code::put;
use super::control::Counter;
use crate::lanes::Shape;
use ka_ir::passes::LoopTest;
use ka_ir::{CompareOp, Label, Stmt, StmtKind, Value, contains};

impl<'a> Writer<'a> {
    pub fn counted_loop(&mut self, stmt: &Stmt, label: Label, counter: Counter, body: &'a [Stmt]) {
        let write = |this: &mut Self| this.repeat(label, Some(counter), body);
        let Some(test) = self.plan.split.tests.of_loops.get(&stmt.id) else { return write(self) };
        let first_check = body.iter().find(|stmt| matches!(stmt.kind, StmtKind::Check { .. }));
        let has_exit = contains(body, &|stmt| stmt.kind == StmtKind::Break(label));
        let is_in_step = [counter.start, counter.end].iter().all(|&it| self.shapes.value(it) == Shape::Uniform);
        if !has_exit && first_check.is_some_and(|check| self.shapes.may_restart(check)) {
            let (passes, runs) = (self.passes(test), self.scalar(test.runs));
            let runs = if self.varies(test.runs) { self.any(&format!("on & {runs}")) } else { runs };
            self.restart_unless(&format!("({passes}) || !{runs}"));
            self.without_checks(test, write);
        } else if is_in_step
            && self.may_double(body)
            && !contains(body, &|it| it.is_loop() || it.kind == StmtKind::Barrier)
        {
            self.twice(test, write);
        } else {
            write(self);
        }
    }

    /// Writes the loop over a row of a box, which runs its items one at a time.
    pub fn scalar_row(&mut self, region: Label, body: &[Stmt], write: impl Fn(&mut Self)) {
        let (axis, tests) = (self.plan.axis, &self.plan.split.tests);
        let test = tests.of_rows.get(&region).filter(|_| self.may_double(body));
        let Some((test, row)) = test.zip(tests.row) else { return write(self) };
        let [start, end] = row.map(|bound| self.scalar(bound));
        put!(self, "{{");
        put!(self, "const ulong {start} = origin{axis}, {end} = origin{axis} + count{axis};");
        self.twice(test, write);
        put!(self, "}}");
    }

    fn may_double(&self, body: &[Stmt]) -> bool {
        LoopTest::may_double(body) && !self.is_cold
    }

    fn twice(&mut self, test: &'a LoopTest, write: impl Fn(&mut Self)) {
        let passes = self.passes(test);
        put!(self, "if (UNLIKELY(!({passes}))) {{");
        let before = (self.all_on, std::mem::replace(&mut self.is_cold, true));
        write(self);
        (self.all_on, self.is_cold) = before;
        put!(self, "}} else {{");
        self.without_checks(test, write);
        put!(self, "}}");
    }

    fn without_checks(&mut self, test: &LoopTest, write: impl Fn(&mut Self)) {
        self.settled.extend(&test.settled);
        write(self);
        test.settled.iter().for_each(|holds| _ = self.settled.remove(holds));
    }

    /// Writes the test's values, and returns whether it passes in each lane that has a trip.
    fn passes(&mut self, test: &'a LoopTest) -> String {
        self.block(&test.values);
        let lanes = if self.varies(test.runs) { format!("on & {}", self.scalar(test.runs)) } else { "on".into() };
        let conditions = test.conditions.iter().map(|&condition| self.holds_in(&lanes, condition));
        conditions.reduce(|a, b| format!("{a} && {b}")).unwrap_or("true".into())
    }

    fn holds_in(&mut self, lanes: &str, condition: Value) -> String {
        let name = self.scalar(condition);
        match self.index_test(condition) {
            _ if !self.varies(condition) => name,
            None => format!("!{}", self.any(&format!("{lanes} & ~{name}"))),
            Some((surely, index, _)) if self.all_on && self.shapes.value(index) != Shape::Strided => surely,
            Some((surely, index, len)) => {
                let is_below = self.compare(CompareOp::Lt, index, len);
                format!("({surely} || !{})", self.any(&format!("{lanes} & ~{is_below}")))
            }
        }
    }
}
