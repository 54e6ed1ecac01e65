//! A *stretch* is a run of fast vectors along a row, in which no remainder comes round to 0.
//!
//! Its first vector makes the tests that follow from the item's position, and works out how much further they hold.
//! The rest make none of them, and count each remainder up from the first one's.

use super::Writer;
use super::code::put;
use super::value::{literal, scalar_type};
use crate::lanes::Shape;
use crate::plan::Version;
use ka_ir::{BinaryOp, CompareOp, Op, Stmt, StmtKind, Value, jumps_out};
use rustc_hash::FxHashSet;

/// The most statements that are searched, and so written a second time.
const MAX_STATEMENTS: usize = 256;

impl<'a> Writer<'a> {
    /// The statements of a region that the head of a stretch has. There are none unless some remainder is among them.
    pub fn head_of_stretch(&self, fast: &Version, body: &'a [Stmt]) -> Vec<&'a Stmt> {
        let (kernel, shapes) = (self.kernel, &fast.shapes);
        let (mut head, mut missing, mut has_remainder) = (Vec::new(), FxHashSet::default(), false);
        // A test that some items skip could fail in every vector.
        let always_run = body.iter().take(MAX_STATEMENTS).take_while(|it| !jumps_out(std::slice::from_ref(it)));
        for stmt in always_run.filter(|stmt| !self.written.contains(&stmt.id)) {
            let has_operands = |value| {
                let mut has_all = true;
                kernel.op(value).for_each_operand(|it| has_all &= !missing.contains(&it));
                has_all
            };
            let is_in_head = match stmt.kind {
                StmtKind::Let(value) if has_operands(value) => match kernel.op(value) {
                    Op::Binary(BinaryOp::Rem, ..) if shapes.is_guessed(value) => {
                        has_remainder = true;
                        true
                    }
                    Op::Binary(..) | Op::Compare(..) | Op::Cast(_) | Op::Select(..) => {
                        kernel.is_speculable(value)
                            && !shapes.is_guessed(value)
                            && shapes.value(value) != Shape::Varying
                    }
                    _ => false,
                },
                StmtKind::Check { holds, .. } if shapes.may_restart(stmt) => match *kernel.op(holds) {
                    Op::Compare(CompareOp::Lt, index, len) if shapes.value(holds) == Shape::Varying => {
                        let is_line = kernel.ty(index).is_unsigned() && shapes.value(index) == Shape::Linear(1);
                        is_line && shapes.value(len) == Shape::Uniform && has_operands(holds)
                    }
                    _ => !missing.contains(&holds) && shapes.value(holds) == Shape::Uniform,
                },
                _ => false,
            };
            if is_in_head { head.push(stmt) } else { missing.extend(stmt.value()) }
        }
        if has_remainder { head } else { Vec::new() }
    }

    /// Runs the stretch that starts at this vector, and goes no further than `end`. `vector` writes one, and moves on.
    pub fn stretch(&mut self, fast: &'a Version, head: &[&Stmt], end: &str, vector: impl FnOnce(&mut Self)) {
        let at = format!("local{}", self.plan.axis);
        let remainders = head.iter().filter_map(|stmt| stmt.value()).filter(|&it| fast.shapes.is_guessed(it));
        let remainders = Vec::from_iter(remainders);
        put!(self, "const ulong stretch = {at};");
        put!(self, "ulong reach = {end} - {} - {at};", fast.lanes);
        remainders.iter().for_each(|it| put!(self, "ulong first_remainder{};", it.index()));
        let outside = (self.lanes, self.shapes, self.settled.clone());
        (self.lanes, self.shapes) = (fast.lanes, &fast.shapes);
        put!(self, "{{");
        head.iter().for_each(|stmt| self.write_in_head(stmt));
        put!(self, "}}");
        (self.lanes, self.shapes) = (outside.0, outside.1);
        self.stretched.extend(remainders);
        put!(self, "do {{");
        vector(self);
        put!(self, "}} while ({at} - stretch <= reach);");
        self.stretched.clear();
        self.settled = outside.2;
    }

    fn write_in_head(&mut self, stmt: &Stmt) {
        match stmt.kind {
            StmtKind::Let(value) => {
                self.define(value);
                if let Op::Binary(_, a, b) = *self.kernel.op(value)
                    && self.shapes.is_guessed(value)
                {
                    let ty = self.kernel.ty(a);
                    put!(self, "first_remainder{} = {};", value.index(), self.scalar(value));
                    self.keep_at_most(value, &format!("{} - 1", self.scalar(b)));
                    self.keep_at_most(a, &literal(ty, ty.range().1));
                }
            }
            StmtKind::Check { holds, .. } if self.varies(holds) => {
                let (surely_holds, index, len) = self.index_test(holds).expect("the head has no other that varies");
                self.restart_unless(&surely_holds);
                self.keep_at_most(index, &format!("{} - 1", self.scalar(len)));
                self.settled.insert(holds);
            }
            StmtKind::Check { holds, .. } => {
                self.restart_unless(&self.scalar(holds));
                self.settled.insert(holds);
            }
            _ => unreachable!("the head has only values and checks"),
        }
    }

    /// Ends the stretch before a value that grows by 1 passes `most`. In this vector it lies between 0 and that.
    fn keep_at_most(&mut self, line: Value, most: &str) {
        put!(self, "reach = min(reach, (ulong)({most}) - (ulong){} - {});", self.scalar(line), self.span(line));
    }

    /// Defines a remainder inside its stretch.
    pub fn count_remainder(&mut self, value: Value) {
        let (ty, name, axis) = (scalar_type(self.kernel.ty(value)), self.scalar(value), self.plan.axis);
        put!(self, "const {ty} {name} = first_remainder{} - stretch + local{axis};", value.index());
    }
}
