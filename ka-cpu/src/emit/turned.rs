//! Writes a loop *turned*: the items of a vector run it one after another, each with its trips as the lanes.

use super::Writer;
use super::blocks::{block_lanes, shuffle};
use super::code::put;
use super::control::Counter;
use super::value::scalar_type;
use crate::lanes::{Carried, Fold, Shapes, Way};
use crate::storage::CACHE_LINE;
use ka_ir::{BinaryOp, Label, Op, Stmt, StmtKind, Type, Value, c};
use rustc_hash::FxHashSet;

/// In a shorter loop, what each item pays to fold its lanes or to be staged outweighs the gain.
const SHORTEST_FOLDED: u32 = 32;
const SHORTEST_STAGED: u32 = 64;

/// A short loop whose operations each wait for the last has vectors of so many registers, as far as they go.
const WIDE_REGISTERS: u32 = 4;
const MAX_WIDENED: usize = 32;

/// The bytes that one item leaves on the stage at a time. Every vector divides them.
const STAGED_BYTES: u32 = 1024;

/// How far apart the items' rows are there. Without the extra line they would share a few sets of the cache.
pub const STAGE_PITCH: u32 = STAGED_BYTES + CACHE_LINE as u32;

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
        let is_wanted = self.may_add_turned_copy() || self.shapes.carried(label).is_none();
        self.shapes.turned(label).filter(|_| is_wanted && !body.iter().any(may_fail))
    }

    pub fn may_add_turned_copy(&self) -> bool {
        !self.is_cold && self.panels.is_empty()
    }

    pub fn turned_loop(&mut self, label: Label, shapes: &'a Shapes, counter: Counter, body: &'a [Stmt]) {
        let Some(Carried { statements, way }) = self.shapes.carried(label) else {
            put!(self, "{{");
            self.read_variables(body);
            self.each_item(shapes, counter.index, body, |this| {
                this.along_row(counter.index, &this.scalar(counter.start), &this.trips(counter), body, |_| {});
            });
            return put!(self, "}}");
        };
        let shortest = if let Way::Folded(_) = way { SHORTEST_FOLDED } else { SHORTEST_STAGED };
        put!(self, "if ({} >= {shortest}) {{", self.trips(counter));
        self.written.extend(statements);
        self.read_variables(body);
        match *way {
            Way::Folded(ref folds) => self.folded_loop(shapes, counter, body, folds),
            Way::Staged(value) => self.staged_loop(shapes, counter, body, value),
        }
        self.written.retain(|id| !statements.contains(id));
        put!(self, "}} else {{");
        self.unturned_loop(label, Some(counter), body);
        put!(self, "}}");
    }

    pub fn trips(&self, Counter { start, end, .. }: Counter) -> String {
        let [start, end] = [start, end].map(|it| self.scalar(it));
        format!("({start} < {end} ? (ulong){end} - (ulong){start} : 0)")
    }

    /// Reads the variables that the loop does not set.
    pub fn read_variables(&mut self, body: &[Stmt]) {
        for stmt in body {
            if let (Some(value), Some(Op::Get(_))) = (stmt.value(), self.kernel.op_of(stmt))
                && !self.written.contains(&stmt.id)
            {
                self.define(value);
            }
        }
    }

    pub fn each_item(&mut self, shapes: &'a Shapes, index: Value, body: &[Stmt], write: impl FnOnce(&mut Self)) {
        let values = body.iter().filter_map(Stmt::value).filter(|&it| !matches!(self.kernel.op(it), Op::Get(_)));
        let own_values = values.chain([index]).collect();
        put!(self, "EACH_BIT(item, {}) {{", self.bits("on"));
        let outer = (self.shapes, self.all_on, std::mem::take(&mut self.counters));
        self.turned = Some(Turned { outer_shapes: std::mem::replace(&mut self.shapes, shapes), own_values });
        self.loop_depth += 1;
        self.loop_depths.insert(index, self.loop_depth);
        write(self);
        self.loop_depth -= 1;
        (self.shapes, self.all_on, self.counters, self.turned) = (outer.0, outer.1, outer.2, None);
        put!(self, "}}");
    }

    pub fn wide_lanes(&self, body: &[Stmt]) -> Option<u32> {
        (body.len() <= MAX_WIDENED && !self.is_cold).then_some(WIDE_REGISTERS * self.plan.native_lanes)
    }

    /// Runs so many of one item's trips, with `after` at the end of each vector. `left` counts them down.
    fn along_row(&mut self, index: Value, start: &str, trips: &str, body: &'a [Stmt], after: impl Fn(&mut Self)) {
        let (name, lanes) = (self.scalar(index), self.lanes);
        let has_math = body.iter().any(|stmt| matches!(self.kernel.op_of(stmt), Some(Op::Math(..))));
        let has_chain = has_math || body.iter().any(|stmt| self.written.contains(&stmt.id));
        let wide = self.wide_lanes(body).filter(|&wide| has_chain && wide > lanes);
        put!(self, "ulong left = {trips};");
        put!(self, "{} {name} = {start};", scalar_type(self.kernel.ty(index)));
        for step in wide.into_iter().chain([lanes]) {
            (self.lanes, self.all_on) = (step, true);
            put!(self, "SCALAR_LOOP for (; left >= {step}; left -= {step}, {name} += {step}) {{");
            put!(self, "const {} on = -1;", self.mask_type());
            self.block(body);
            if has_math {
                self.prefetch_next_rows(body, lanes);
            }
            after(self);
            put!(self, "}}");
        }
        let (mask, iota) = (self.mask_type(), self.library.iota(Type::I32, lanes));
        put!(self, "if (left) {{");
        put!(self, "const {mask} on = {iota} < (int)left;");
        self.all_on = false;
        self.block(body);
        after(self);
        put!(self, "}}");
    }

    fn folded_loop(&mut self, shapes: &'a Shapes, counter: Counter, body: &'a [Stmt], folds: &[Fold]) {
        let (kernel, lanes) = (self.kernel, self.lanes);
        let parts = |fold: &Fold| (kernel.vars[fold.var].ty, format!("fold{}", fold.var.index()));
        for (ty, name) in folds.iter().map(parts) {
            put!(self, "{} {name}_tree[{}];", self.vector_type(ty), 2 * lanes - 1);
        }
        self.each_item(shapes, counter.index, body, |this| {
            for fold in folds {
                // What the variable holds is folded in at the end.
                let start = if fold.ignores_zero() { "0".into() } else { c::var_name(kernel, fold.var) + "[item]" };
                let (ty, name) = parts(fold);
                put!(this, "{} {name} = ({}){start};", this.vector_type(ty), scalar_type(ty));
            }
            this.along_row(counter.index, &this.scalar(counter.start), &this.trips(counter), body, |this| {
                for fold in folds {
                    let ((ty, name), element) = (parts(fold), this.element(fold));
                    let element = this.fold_down(fold.op, ty, &element, lanes);
                    let all = std::mem::replace(&mut this.lanes, lanes);
                    let new = format!("({})", this.binary(fold.op, ty, &element, &name));
                    put!(this, "{name} = {};", if this.all_on { new } else { this.select(ty, "on", &new, &name) });
                    this.lanes = all;
                }
            });
            folds.iter().map(parts).for_each(|(_, name)| put!(this, "{name}_tree[item] = {name};"));
        });
        for fold in folds {
            let ((ty, name), var) = (parts(fold), c::var_name(kernel, fold.var));
            let totals = self.fold_tree(fold.op, ty, &format!("{name}_tree"));
            let kept = self.bounds.var_type(kernel, fold.var);
            let old = self.convert(kept, ty, &var);
            let new = format!("({})", self.binary(fold.op, ty, &totals, &old));
            let new = self.convert(ty, kept, &new);
            put!(self, "{var} = {};", if self.all_on { new } else { self.select(kept, "on", &new, &var) });
        }
    }

    fn element(&mut self, fold: &Fold) -> String {
        let (ty, element) = (self.kernel.ty(fold.element), self.vector(fold.element));
        let Some((condition, holds)) = fold.condition else { return element };
        let (mask, zero) = (self.vector(condition), self.splat(ty, 0));
        if holds { self.select(ty, &mask, &element, &zero) } else { self.select(ty, &mask, &zero, &element) }
    }

    /// Folds each of the first `lanes` vectors of an array into its own lane of the result. Each step halves two
    /// vectors into one, so an item pays for one step, and waits for no other item.
    fn fold_tree(&mut self, op: BinaryOp, ty: Type, tree: &str) -> String {
        let lanes = self.lanes;
        put!(self, "#pragma unroll");
        put!(self, "for (int pair = 0; pair < {}; pair++) {{", lanes - 1);
        let [a, b] = [0, 1].map(|it| self.name(ty, &format!("{tree}[2 * pair + {it}]")));
        let [even, odd] = [0, 1].map(|first| self.name(ty, &shuffle(&a, &b, (first..2 * lanes).step_by(2))));
        put!(self, "{tree}[{lanes} + pair] = {};", self.binary(op, ty, &even, &odd));
        put!(self, "}}");
        format!("{tree}[{}]", 2 * lanes - 2)
    }

    /// Folds the halves of a vector together until it has so many `lanes`.
    fn fold_down(&mut self, op: BinaryOp, ty: Type, vector: &str, lanes: u32) -> String {
        let (all, mut vector) = (self.lanes, self.name(ty, vector));
        while self.lanes > lanes {
            self.lanes /= 2;
            let [low, high] = [0, self.lanes].map(|at| self.name(ty, &shuffle(&vector, &vector, at..at + self.lanes)));
            let both = self.binary(op, ty, &low, &high);
            vector = self.name(ty, &both);
        }
        self.lanes = all;
        vector
    }

    /// The carried statements count as written, so the first pass leaves them out.
    fn staged_loop(&mut self, shapes: &'a Shapes, counter: Counter, body: &'a [Stmt], value: Value) {
        let (ty, index) = (self.kernel.ty(value), counter.index);
        let (width, room, vector) = (block_lanes(ty), STAGED_BYTES / ty.size(), self.vector_type(ty));
        let (trips, index_type) = (self.trips(counter), scalar_type(self.kernel.ty(index)));
        let first = format!("({index_type})((ulong){} + staged)", self.scalar(counter.start));
        self.stage_rows = self.stage_rows.max(self.lanes);
        put!(self, "for (ulong staged = 0; staged < {trips}; staged += {room}) {{");
        put!(self, "const ulong on_stage = min({trips} - staged, {room}UL);");
        self.each_item(shapes, index, body, |this| {
            this.along_row(index, &first, "on_stage", body, |this| {
                let place = format!("stage + item * {STAGE_PITCH} + (on_stage - left) * {}", ty.size());
                put!(this, "*({} *)({place}) = {};", this.vector_type(ty), this.vector(value));
            });
        });
        put!(self, "IN_MEMORY(stage);");
        put!(self, "SCALAR_LOOP for (ulong j = 0; j < on_stage; j += {width}) {{");
        let block = self.library.unaligned_vector_type(ty, width);
        let parts = self
            .parts_of_blocks(ty, width, |k| format!("*({block} *)(stage + {} + j * {})", k * STAGE_PITCH, ty.size()));
        for trip in 0..width {
            put!(self, "if (j + {trip} < on_stage) {{");
            put!(self, "const {index_type} {} = (ulong){first} + j + {trip};", self.scalar(index));
            let lanes = self.pick_in_blocks(ty, |k| (&parts[k as usize], trip));
            put!(self, "const {vector} {} = {lanes};", self.scalar(value));
            for stmt in body {
                match stmt.kind {
                    _ if !self.written.contains(&stmt.id) => {}
                    StmtKind::Set(var, new) => self.set(var, new, self.shapes.blends(stmt)),
                    _ => self.define(stmt.value().expect("nothing else is carried")),
                }
            }
            put!(self, "}}");
        }
        put!(self, "}}");
        put!(self, "}}");
    }

    /// If the value is from outside the loop that is being turned, the shapes there.
    pub fn shapes_outside(&self, value: Value) -> Option<&'a Shapes> {
        self.turned.as_ref().filter(|turned| !turned.own_values.contains(&value)).map(|turned| turned.outer_shapes)
    }
}
