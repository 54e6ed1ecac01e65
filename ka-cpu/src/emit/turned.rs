//! Writes a loop *turned*: the items of a vector run it one after another, each with its trips as the lanes.

use super::Writer;
use super::code::put;
use super::control::Counter;
use super::value::scalar_type;
use crate::lanes::Shapes;
use ka_ir::{Label, Op, Stmt, StmtKind, Type, Value};
use rustc_hash::FxHashSet;

/// The loop that is being written so. Any value from outside it is the lane `item` of what it is there.
pub struct Turned<'a> {
    pub outer_shapes: &'a Shapes,
    pub own_values: FxHashSet<Value>,
}

impl<'a> Writer<'a> {
    /// The shapes along its trips, if the loop may be turned here. A fault in it would name the wrong item.
    pub fn shapes_if_turned(&self, label: Label, body: &[Stmt]) -> Option<&'a Shapes> {
        let may_fail =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Check { holds, .. } if !self.settled.contains(&holds));
        self.shapes.turned(label).filter(|_| !body.iter().any(may_fail))
    }

    pub fn turned_loop(&mut self, shapes: &'a Shapes, Counter { index, start, end }: Counter, body: &'a [Stmt]) {
        put!(self, "{{");
        // The loop sets no variable.
        let (reads, mut own_values): (FxHashSet<_>, _) =
            body.iter().filter_map(Stmt::value).partition(|&value| matches!(self.kernel.op(value), Op::Get(_)));
        reads.into_iter().for_each(|value| self.define(value));
        own_values.insert(index);
        put!(self, "EACH_BIT(item, {}) {{", self.bits("on"));
        let outer = (self.shapes, self.all_on, std::mem::take(&mut self.counters));
        self.turned = Some(Turned { outer_shapes: std::mem::replace(&mut self.shapes, shapes), own_values });
        self.loop_depth += 1;
        self.loop_depths.insert(index, self.loop_depth);

        let ([start, end, name], lanes) = ([start, end, index].map(|it| self.scalar(it)), self.lanes);
        let (mask, iota) = (self.mask_type(), self.library.iota(Type::I32, lanes));
        put!(self, "ulong left = {start} < {end} ? (ulong){end} - (ulong){start} : 0;");
        put!(self, "{} {name} = {start};", scalar_type(self.kernel.ty(index)));
        put!(self, "SCALAR_LOOP for (; left >= {lanes}; left -= {lanes}, {name} += {lanes}) {{");
        put!(self, "const {mask} on = -1;");
        self.all_on = true;
        self.block(body);
        put!(self, "}}");
        put!(self, "if (left) {{");
        put!(self, "const {mask} on = {iota} < (int)left;");
        self.all_on = false;
        self.block(body);
        put!(self, "}}");

        self.loop_depth -= 1;
        (self.shapes, self.all_on, self.counters, self.turned) = (outer.0, outer.1, outer.2, None);
        put!(self, "}}");
        put!(self, "}}");
    }

    /// If the value is from outside the loop that is being turned, the shapes there.
    pub fn shapes_outside(&self, value: Value) -> Option<&'a Shapes> {
        self.turned.as_ref().filter(|turned| !turned.own_values.contains(&value)).map(|turned| turned.outer_shapes)
    }
}
