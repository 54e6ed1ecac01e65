//! One test before a counted loop, in place of the bounds checks in each of its trips.

use super::Writer;
use super::code::put;
use super::control::Counter;
use super::value::scalar_type;
use crate::lanes::Shape;
use ka_ir::{BinaryOp, Builtin, CompareOp, Label, Op, Stmt, StmtId, StmtKind, Type, Value, jumps_out, walk};
use rustc_hash::FxHashSet;

/// The most statements in a loop that is written twice, with its checks and without.
const MAX_DOUBLED: usize = 120;

/// How far the parts of an index are looked into.
const MAX_DEPTH: u32 = 6;

impl<'a> Writer<'a> {
    pub fn counted_loop(&mut self, label: Label, counter: Counter, body: &'a [Stmt]) {
        let write = |this: &mut Self| this.repeat(label, Some(counter), body);
        let has_exit = ka_ir::contains(body, &|stmt| stmt.kind == StmtKind::Break(label));
        let may_restart =
            !has_exit && unskipped_checks(body).next().is_some_and(|check| self.shapes.may_restart(check));
        let is_innermost = !ka_ir::contains(body, &|stmt| stmt.is_loop() || stmt.kind == StmtKind::Barrier);
        let is_in_step = [counter.start, counter.end].iter().all(|&it| self.shapes.value(it) == Shape::Uniform);
        if !is_in_step && may_restart {
            return self.loop_of_uneven_lanes(counter, body, write);
        }
        if !is_in_step || !(may_restart || (is_innermost && self.may_double(body))) {
            return write(self);
        }
        let [start, end] = [counter.start, counter.end].map(|bound| self.scalar(bound));
        self.with_test(Trips { index: Index::Counter(counter.index), start, end }, body, may_restart, write);
    }

    /// Writes a loop whose lanes have ranges of their own, without the checks of its counter itself.
    fn loop_of_uneven_lanes(&mut self, Counter { index, end, .. }: Counter, body: &[Stmt], write: impl Fn(&mut Self)) {
        let inside = values_of(body);
        let mut settled = Vec::new();
        for check in unskipped_checks(body) {
            if let StmtKind::Check { holds, .. } = check.kind
                && let Op::Compare(CompareOp::Lt, checked, len) = *self.kernel.op(holds)
                && checked == index
                && len != index
                && !inside.contains(&len)
            {
                let is_past = format!("on & {}", self.compare(CompareOp::Lt, len, end));
                let none_is_past = format!("!{}", self.any(&is_past));
                self.restart_unless(&none_is_past);
                settled.push(check.id);
            }
        }
        self.without(&settled, write);
    }

    fn without(&mut self, checks: &[StmtId], write: impl Fn(&mut Self)) {
        self.settled_checks.extend(checks);
        write(self);
        checks.iter().for_each(|check| _ = self.settled_checks.remove(check));
    }

    /// Writes the loop over a row of a box, which runs its items one at a time.
    pub fn scalar_row(&mut self, body: &[Stmt], write: impl Fn(&mut Self)) {
        let axis = self.plan.axis;
        let trips = Trips {
            index: Index::Item(axis),
            start: format!("origin{axis}"),
            end: format!("(origin{axis} + count{axis})"),
        };
        if self.may_double(body) { self.with_test(trips, body, false, write) } else { write(self) }
    }

    fn may_double(&self, body: &[Stmt]) -> bool {
        !ka_ir::is_longer(body, MAX_DOUBLED) && !self.is_cold
    }

    /// Writes a loop without the checks that one test can settle. If that fails, the vector starts again, or
    /// else a second copy of the loop runs.
    fn with_test(&mut self, trips: Trips, body: &[Stmt], may_restart: bool, write: impl Fn(&mut Self)) {
        let inside = values_of(body);
        let mut test =
            Test { writer: self, trips, inside, lines: Vec::new(), conditions: Vec::new(), lens: Vec::new() };
        let settled = Vec::from_iter(unskipped_checks(body).filter(|check| test.covers(check)).map(|stmt| stmt.id));
        let Test { trips, lines, mut conditions, lens, .. } = test;
        if settled.is_empty() {
            return write(self);
        }
        lines.iter().for_each(|line| put!(self, "{line}"));
        // Short loops notice each comparison, and the least of the lengths is often known further out.
        let least = lens.into_iter().reduce(|a, b| format!("__builtin_elementwise_min({a}, {b})"));
        conditions.extend(least.map(|least| format!("{} <= {least}", trips.end)));
        let passes = conditions.join(" && ");
        if may_restart {
            self.restart_unless(&format!("{passes} || {} >= {}", trips.start, trips.end));
        } else {
            put!(self, "if (UNLIKELY(!({passes}))) {{");
            let before = (self.all_on, std::mem::replace(&mut self.is_cold, true));
            write(self);
            (self.all_on, self.is_cold) = before;
            put!(self, "}} else {{");
        }
        self.without(&settled, write);
        if !may_restart {
            put!(self, "}}");
        }
    }
}

fn values_of(body: &[Stmt]) -> FxHashSet<Value> {
    let mut values = FxHashSet::default();
    walk(body, &mut |stmt| {
        if let StmtKind::Let(value) = stmt.kind {
            values.insert(value);
        }
    });
    values
}

/// A check that some trips skip may well be false in those.
fn unskipped_checks(body: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    let always_run = body.iter().take_while(|stmt| !jumps_out(std::slice::from_ref(stmt)));
    always_run.filter(|stmt| matches!(stmt.kind, StmtKind::Check { .. }))
}

/// A loop's index, and C expressions for its range.
struct Trips {
    index: Index,
    start: String,
    end: String,
}

enum Index {
    Counter(Value),
    /// The item's position along this dimension.
    Item(u8),
}

/// The least and the greatest that an integer is in any trip and lane, as `long`s, if nothing wraps.
/// The integer itself has the low bits of that true value.
struct Span {
    least: String,
    greatest: String,
}

struct Test<'w, 'a> {
    writer: &'w mut Writer<'a>,
    trips: Trips,
    /// The values that the loop computes.
    inside: FxHashSet<Value>,
    /// The declarations that the conditions need.
    lines: Vec<String>,
    conditions: Vec<String>,
    /// The lengths that the index itself must stay below.
    lens: Vec<String>,
}

impl Test<'_, '_> {
    fn is_index(&self, value: Value) -> bool {
        match self.trips.index {
            Index::Counter(index) => value == index,
            Index::Item(axis) => *self.writer.kernel.op(value) == Op::Builtin(Builtin::GlobalIndex(axis)),
        }
    }

    /// Whether the value may differ from trip to trip, or is not known before the loop.
    fn changes(&self, value: Value) -> bool {
        self.inside.contains(&value) || self.is_index(value)
    }

    /// Adds conditions that imply the check in every trip, if it can.
    fn covers(&mut self, check: &Stmt) -> bool {
        let StmtKind::Check { holds, .. } = check.kind else { return false };
        let before = (self.lines.len(), self.conditions.len());
        let is_covered = self.require(holds).is_some();
        if !is_covered {
            self.lines.truncate(before.0);
            self.conditions.truncate(before.1);
        }
        is_covered
    }

    fn require(&mut self, holds: Value) -> Option<()> {
        let writer = &*self.writer;
        if !self.changes(holds) && !writer.varies(holds) {
            self.conditions.push(writer.scalar(holds));
            return Some(());
        }
        let Op::Compare(CompareOp::Lt, index, len) = *writer.kernel.op(holds) else { return None };
        if self.changes(len) || writer.shapes.value(len) != Shape::Uniform {
            return None;
        }
        let len = writer.scalar(len);
        if self.is_index(index) {
            self.lens.push(len);
            return Some(());
        }
        if !writer.kernel.narrow || writer.kernel.ty(index) != Type::U64 {
            return None;
        }
        let Span { least, greatest } = self.span(index, MAX_DEPTH)?;
        self.conditions.push(format!("{least} >= 0 && (ulong){greatest} < {len}"));
        Some(())
    }

    /// Leaves and products are kept below 2^31, so the few sums of them can't overflow.
    fn span(&mut self, value: Value, depth: u32) -> Option<Span> {
        let kernel = self.writer.kernel;
        if self.is_index(value) {
            let (start, end) = (self.trips.start.clone(), self.trips.end.clone());
            let bounds = Span { least: self.name(&start), greatest: self.name(&end) };
            self.require_small(&bounds);
            // In a signed `long`, a huge unsigned end would seem to come before the start.
            self.conditions.push(format!("{} < {}", bounds.least, bounds.greatest));
            return Some(Span { greatest: self.name(&format!("{end} - 1UL")), ..bounds });
        }
        if !self.changes(value) {
            return self.invariant(value);
        }
        let depth = depth.checked_sub(1)?;
        let (a, factor) = match *kernel.op(value) {
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                let (a, b) = (self.span(a, depth)?, self.span(b, depth)?);
                let (sign, low, high) =
                    if op == BinaryOp::Add { ('+', b.least, b.greatest) } else { ('-', b.greatest, b.least) };
                let least = self.name(&format!("(ulong){} {sign} {low}", a.least));
                return Some(Span { least, greatest: self.name(&format!("(ulong){} {sign} {high}", a.greatest)) });
            }
            Op::Cast(a) if kernel.ty(a).is_integer() && kernel.ty(a).size() >= 4 && kernel.ty(value).size() >= 4 => {
                let span = self.span(a, depth)?;
                self.require_small(&span);
                self.conditions.extend(kernel.ty(a).is_unsigned().then(|| format!("{} >= 0", span.least)));
                return Some(span);
            }
            Op::Binary(BinaryOp::Mul, a, b) => {
                let (a, b) = if self.changes(b) { (b, a) } else { (a, b) };
                (a, self.span(b, depth)?)
            }
            Op::Binary(BinaryOp::Shl, a, by) => {
                let factor = format!("{}L", 1u64 << kernel.constant(by).map(|it| it.bits()).filter(|&by| by < 31)?);
                (a, Span { least: factor.clone(), greatest: factor })
            }
            _ => return None,
        };
        let a = self.span(a, depth).filter(|_| factor.least == factor.greatest)?;
        self.require_small(&a);
        let [x, y] = [a.least, a.greatest].map(|end| self.name(&format!("(ulong){end} * {}", factor.least)));
        let product =
            Span { least: self.name(&format!("min({x}, {y})")), greatest: self.name(&format!("max({x}, {y})")) };
        self.require_small(&factor);
        self.require_small(&product);
        Some(product)
    }

    fn invariant(&mut self, value: Value) -> Option<Span> {
        let writer = &*self.writer;
        let is_small = writer.bounds.fits(writer.kernel, value, Type::I32) && writer.all_on;
        let width = match writer.shapes.value(value) {
            Shape::Uniform => 0,
            Shape::Linear(_) => i32::try_from(writer.span(value)).ok()?,
            Shape::Strided => return Some(self.strided(value)),
            Shape::Varying => return self.varying(value),
        };
        let first = self.name(&self.writer.scalar(value));
        let last = if width == 0 { first.clone() } else { self.name(&format!("(ulong){first} + {width}L")) };
        let span =
            if width < 0 { Span { least: last, greatest: first } } else { Span { least: first, greatest: last } };
        if !is_small {
            self.require_small(&span);
        }
        Some(span)
    }

    fn strided(&mut self, value: Value) -> Span {
        let (writer, steps) = (&*self.writer, self.writer.lanes - 1);
        let stride = format!("({}){}", scalar_type(writer.kernel.ty(value).signed()), writer.stride(value));
        let (first, stride) = (self.name(&writer.scalar(value)), self.name(&stride));
        let last = self.name(&format!("(ulong){first} + (ulong){stride} * {steps}"));
        let span = Span { least: format!("min({first}, {last})"), greatest: format!("max({first}, {last})") };
        self.require_small(&Span { least: stride.clone(), greatest: stride });
        self.require_small(&Span { least: first, greatest: last });
        span
    }

    /// Only the lanes that are on count.
    fn varying(&mut self, value: Value) -> Option<Span> {
        let writer = &mut *self.writer;
        let ty = Some(writer.bounds.common_type(writer.kernel, &[value])).filter(|ty| ty.size() >= 4)?;
        let lanes = writer.truncated_vector(value, ty);
        let (lanes, (least, greatest)) = (writer.reinterpret(ty, ty.signed(), &lanes), ty.signed().range());
        let [least, greatest] = [("min", greatest), ("max", least)].map(|(end, neutral)| {
            let neutral = writer.splat(ty.signed(), neutral);
            format!("__builtin_reduce_{end}({})", writer.select(ty, "on", &lanes, &neutral))
        });
        let span = Span { least: self.name(&least), greatest: self.name(&greatest) };
        self.require_small(&span);
        self.conditions.extend(ty.is_unsigned().then(|| format!("{} >= 0", span.least)));
        Some(span)
    }

    fn require_small(&mut self, span: &Span) {
        for end in [&span.least, &span.greatest] {
            let condition = format!("{end} == (int){end}");
            if !self.conditions.contains(&condition) {
                self.conditions.push(condition);
            }
        }
    }

    fn name(&mut self, expression: &str) -> String {
        let name = format!("t{}", self.writer.fresh());
        self.lines.push(format!("const long {name} = {expression};"));
        name
    }
}
