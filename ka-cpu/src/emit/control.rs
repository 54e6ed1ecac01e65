//! Control flow. What every lane does together is a branch; the rest turns lanes off and on.
//!
//! The lanes that take a masked jump wait in the mask `left{n}` or `again{n}` of its label.

use super::Writer;
use super::code::put;
use super::row::MAX_UNROLLED_REGIONS;
use crate::lanes::Shape;
use ka_ir::{
    Address, BinaryOp, Label, Op, Space, Stmt, StmtKind, Type, Value, c, contains, ends_in_jump, is_longer, jumps_out,
};

/// The most statements that a loop is unrolled into.
const MAX_UNROLLED: i128 = 320;

/// The most statements of a loop round barriers that is unrolled.
const MAX_TREE: usize = 64;

/// The most statements of a branch that runs without a test of whether any lane takes it.
const MAX_UNSKIPPED: usize = 32;

/// The `For` that a loop is.
#[derive(Clone, Copy)]
pub struct Counter {
    pub index: Value,
    pub start: Value,
    pub end: Value,
}

/// The name of the vector that has the trip at which each lane resumes a search.
pub fn resumes_at(index: Value) -> String {
    format!("resumes_at{}", index.index())
}

impl<'a> Writer<'a> {
    pub fn block(&mut self, block: &'a [Stmt]) {
        let bundles = self.bundles(block);
        for stmt in block {
            if std::mem::replace(&mut self.line, stmt.at) != stmt.at {
                put!(self, "{}", c::comment(&stmt.at.to_string()));
            }
            match bundles.get(&stmt.id).filter(|part| self.all_on || !part.needs_all_on) {
                Some(part) => part.bundle.iter().for_each(|bundle| self.bundle(bundle)),
                None => self.stmt(stmt),
            }
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let window = self.windows.remove(&stmt.id);
        match stmt.kind {
            _ if self.written.contains(&stmt.id) => {}
            StmtKind::Let(value) => match (self.kernel.op(value), window) {
                (&Op::Load(from), _) if self.has_panel(value) => self.load_from_panel(value, from, window),
                (&Op::Load(from), Some(window)) => self.load_through(window, value, from),
                _ if self.shapes_outside(value).is_some() => {}
                _ if self.shapes.may_restart(stmt) && self.is_index_from_float(value) => self.guess_short(value),
                _ => self.define(value),
            },
            StmtKind::Set(var, value) => self.set(var, value, self.shapes.blends(stmt)),
            StmtKind::Store(to, value) => match window {
                Some(window) => self.store_through(window, to, value),
                None => self.store(to, value),
            },
            StmtKind::If { condition, ref then, ref otherwise } if self.varies(condition) => {
                self.divergent_if(condition, then, otherwise);
            }
            StmtKind::If { condition, ref then, ref otherwise } => self.uniform_if(condition, then, otherwise),
            StmtKind::Block { ref body, .. } if body.is_empty() => {}
            StmtKind::Block { label, ref body } if self.plan.regions.contains_key(&label) => self.region(label, body),
            StmtKind::Block { label, ref body } if self.is_piece(label) => self.piece(label, body),
            StmtKind::Block { label, ref body } => self.labelled_block(label, body),
            StmtKind::Loop { label, ref body } => self.repeat(label, None, body),
            StmtKind::For { label, index, start, end, ref body } => {
                self.counters.push((index, self.lanes == 1));
                self.counted_loop(stmt, label, Counter { index, start, end }, body);
                self.counters.pop();
            }
            StmtKind::Break(_) | StmtKind::Continue(_) => self.jump(&stmt.kind),
            StmtKind::Return => put!(self, "goto next_group;"),
            StmtKind::Check { holds, .. } if self.settled.contains(&holds) => {}
            StmtKind::Check { holds, site, ref values } => {
                self.check(holds, site, values, self.shapes.may_restart(stmt))
            }
            StmtKind::Barrier => put!(self, "// barrier"),
            StmtKind::Fence => put!(self, "KA_FENCE();"),
        }
    }

    fn uniform_if(&mut self, condition: Value, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let before = self.all_on;
        let (condition, flat) = (self.scalar(condition), self.code.is_deep().then(|| self.fresh()));
        match flat {
            Some(n) => put!(self, "if (!({condition})) goto otherwise{n};"),
            None => put!(self, "if ({condition}) {{"),
        }
        self.block(then);
        let after_then = std::mem::replace(&mut self.all_on, before) || ends_in_jump(then);
        match flat {
            Some(n) => put!(self, "goto end{n}; otherwise{n}:;"),
            None if otherwise.is_empty() => {}
            None => put!(self, "}} else {{"),
        }
        self.block(otherwise);
        match flat {
            Some(n) => put!(self, "end{n}:;"),
            None => put!(self, "}}"),
        }
        self.all_on = before && after_then && (self.all_on || ends_in_jump(otherwise));
    }

    fn divergent_if(&mut self, condition: Value, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let (n, mask, condition) = (self.fresh(), self.mask_type(), self.vector(condition));
        let before = std::mem::replace(&mut self.all_on, false);
        let leaks = jumps_out(then) || jumps_out(otherwise);
        put!(self, "const {mask} then{n} = on & {condition}, else{n} = on & ~{condition};");
        put!(self, "{mask} joined{n} = {};", if leaks { "0" } else { "on" });
        for (name, branch) in [(format!("then{n}"), then), (format!("else{n}"), otherwise)] {
            match branch {
                [] if leaks => put!(self, "joined{n} |= {name};"),
                [] => {}
                [only] if only.kind.is_jump() => put!(self, "{} |= {name};", self.waiting_room(&only.kind)),
                _ if self.may_run_all_off(branch) => {
                    put!(self, "on = {name};");
                    self.block(branch);
                    if leaks {
                        put!(self, "joined{n} |= on;");
                    }
                }
                _ => {
                    let (any, is_flat) = (self.any(&name), self.code.is_deep());
                    if is_flat {
                        put!(self, "if (!{any}) goto after_{name};");
                    } else {
                        put!(self, "if ({any}) {{");
                    }
                    put!(self, "on = {name};");
                    self.flow.rejoins.push(format!("after_{name}"));
                    self.block(branch);
                    self.flow.rejoins.pop();
                    if leaks {
                        put!(self, "joined{n} |= on;");
                    }
                    if !is_flat {
                        put!(self, "}}");
                    }
                    put!(self, "after_{name}:;");
                }
            }
        }
        put!(self, "on = joined{n};");
        self.all_on = before && !leaks;
        if leaks {
            self.skip_if_all_off();
        }
    }

    /// Whether a branch costs less than a test that would skip it, and is harmless with every lane off.
    fn may_run_all_off(&self, branch: &[Stmt]) -> bool {
        let is_harmless = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(value) => match *self.kernel.op(value) {
                _ if self.shapes.is_guessed(value) => false,
                Op::Get(_) => true,
                Op::Load(Address { memory, index }) => {
                    matches!(self.kernel.memories[memory].space, Space::Buffer { .. })
                        && (self.shapes.value(index), self.kernel.ty(index)) == (Shape::Linear(1), Type::U64)
                }
                _ => self.kernel.is_speculable(value) && !self.kernel.is_slow(value),
            },
            StmtKind::Check { holds, .. } => self.varies(holds) || self.shapes.may_restart(stmt),
            ref kind => matches!(kind, StmtKind::Set(..) | StmtKind::If { .. }),
        };
        !is_longer(branch, MAX_UNSKIPPED) && !contains(branch, &|stmt| !is_harmless(stmt))
    }

    fn skip_if_all_off(&mut self) {
        put!(self, "if (!{}) goto {};", self.any("on"), self.rejoin());
    }

    fn rejoin(&self) -> String {
        self.flow.rejoins.last().expect("lanes turn off only inside what turns them on again").clone()
    }

    /// The mask in which the lanes that take a jump wait.
    fn waiting_room(&self, jump: &StmtKind) -> String {
        match jump {
            StmtKind::Break(label) => format!("left{}", self.flow.labels[label]),
            StmtKind::Continue(label) => format!("again{}", self.flow.labels[label]),
            _ => unreachable!("only the skeleton returns, and it has one lane"),
        }
    }

    fn jump(&mut self, jump: &StmtKind) {
        match jump {
            StmtKind::Break(label) if !self.shapes.jumps(*label).is_masked() => {
                put!(self, "goto end{};", self.flow.labels[label]);
            }
            StmtKind::Continue(label) if !self.shapes.jumps(*label).masked_continue => {
                put!(self, "goto next{};", self.flow.labels[label]);
            }
            _ => put!(self, "{} |= on; goto {};", self.waiting_room(jump), self.rejoin()),
        }
    }

    pub fn labelled_block(&mut self, label: Label, body: &'a [Stmt]) {
        self.with_label(label, |this, n| {
            this.block(body);
            if this.shapes.jumps(label).is_masked() {
                put!(this, "left{n} |= on;");
            }
        });
    }

    /// Writes statements whose names are all their own, so that deep code can do without the braces.
    fn scope(&mut self, write: impl FnOnce(&mut Self)) {
        if self.code.is_deep() {
            return write(self);
        }
        put!(self, "{{");
        write(self);
        put!(self, "}}");
    }

    /// Writes a labelled statement, and turns the lanes that left it on again.
    fn with_label(&mut self, label: Label, write: impl FnOnce(&mut Self, usize)) {
        let (n, jumps, before, depth) = (self.fresh(), self.shapes.jumps(label), self.all_on, self.flow.rejoins.len());
        self.flow.labels.insert(label, n);
        if jumps.is_masked() {
            put!(self, "{} entered{n} = on, left{n} = 0;", self.mask_type());
            self.flow.rejoins.push(format!("end{n}"));
        }
        self.scope(|this| write(this, n));
        put!(self, "end{n}:;");
        self.flow.rejoins.truncate(depth);
        self.all_on = before && !jumps.leaks;
        if jumps.is_masked() && jumps.leaks {
            put!(self, "on = left{n};");
            self.skip_if_all_off();
        } else if jumps.is_masked() {
            put!(self, "on = entered{n};");
        }
    }

    pub fn repeat(&mut self, label: Label, counter: Option<Counter>, body: &'a [Stmt]) {
        let search = self.shapes.search(label).filter(|_| self.may_add_turned_copy());
        match (counter, self.shapes_if_turned(label, body), search) {
            (Some(counter), Some(shapes), _) => self.turned_loop(label, shapes, counter, body),
            (Some(counter), _, Some((search, shapes))) => self.search(label, search, shapes, counter, body),
            _ => self.unturned_loop(label, counter, body),
        }
    }

    pub fn unturned_loop(&mut self, label: Label, counter: Option<Counter>, body: &'a [Stmt]) {
        let jumps = self.shapes.jumps(label);
        self.with_label(label, |this, n| {
            this.all_on &= !jumps.masked_break && !jumps.leaks;
            this.loop_depth += 1;
            let outside = (std::mem::replace(&mut this.is_in_open_loop, counter.is_none()), this.is_in_tree);
            match counter {
                Some(counter) => {
                    let has_windows = this.open_windows(label, counter, n, body);
                    if this.is_worth_unrolling(counter, body) {
                        put!(this, "#pragma unroll");
                    }
                    this.counted_head(counter, n, jumps.is_masked());
                    if has_windows {
                        put!(this, "trip{n}++;");
                    }
                }
                None if this.is_short_tree(body) => {
                    this.is_in_tree = true;
                    put!(this, "#pragma unroll");
                    put!(this, "for (;;) {{");
                }
                None => put!(this, "for (;;) {{"),
            }
            if this.may_wait_on_others(body) {
                put!(this, "if (KA_FAULTED()) return;");
            }
            if jumps.masked_continue {
                put!(this, "{} again{n} = 0;", this.mask_type());
                this.flow.rejoins.push(format!("next{n}"));
            }
            this.scope(|this| {
                this.block(body);
                if jumps.masked_continue {
                    put!(this, "again{n} |= on;");
                }
            });
            put!(this, "next{n}:;");
            if jumps.masked_continue {
                put!(this, "on = again{n};");
                put!(this, "if (!{}) break;", this.any("on"));
            }
            put!(this, "}}");
            this.loop_depth -= 1;
            (this.is_in_open_loop, this.is_in_tree) = outside;
        });
    }

    /// PoCL unrolls only the loops that ask for it.
    fn is_worth_unrolling(&self, Counter { start, end, .. }: Counter, body: &[Stmt]) -> bool {
        let [Some(start), Some(end)] = [start, end].map(|bound| self.kernel.constant(bound)) else { return false };
        let is_light = |stmt: &Stmt| match (&stmt.kind, self.kernel.op_of(stmt)) {
            (StmtKind::Store(at, _), _) | (_, Some(Op::Load(at))) => {
                matches!(self.shapes.value(at.index), Shape::Uniform | Shape::Linear(1))
            }
            (_, Some(op)) => !op.has_effect() && !matches!(op, Op::Math(..)),
            (kind, None) => kind.blocks().next().is_none(),
        };
        (end.as_int() - start.as_int()) * body.len() as i128 <= MAX_UNROLLED && body.iter().all(is_light)
    }

    /// Whether a loop round barriers doubles or halves a step, as the tree of a scan does. Where the C compiler can count
    /// its trips, each step becomes a constant, and so do the masks and guesses that follow from it.
    fn is_short_tree(&self, body: &[Stmt]) -> bool {
        let scales = |stmt: &Stmt| match stmt.kind {
            StmtKind::Set(var, value) => {
                matches!(*self.kernel.op(value), Op::Binary(BinaryOp::Shl | BinaryOp::Shr, old, by)
                if *self.kernel.op(old) == Op::Get(var) && self.kernel.constant(by).is_some())
            }
            _ => false,
        };
        let is_round_regions =
            body.iter().any(|it| it.kind.label().is_some_and(|it| self.plan.regions.contains_key(&it)));
        is_round_regions
            && self.plan.regions.len() <= MAX_UNROLLED_REGIONS
            && !is_longer(body, MAX_TREE)
            && !contains(body, &Stmt::is_loop)
            && body.iter().any(scales)
    }

    /// Opens a `For`, and ends the lanes whose index has reached its end.
    fn counted_head(&mut self, Counter { index, start, end }: Counter, n: usize, is_masked: bool) {
        let (ty, name) = (self.kernel.ty(index), self.scalar(index));
        self.loop_depths.insert(index, self.loop_depth);
        let (is_guessed, is_resumed) = (self.shapes.is_guessed(index), self.shapes.is_resumed(index));
        if is_guessed {
            self.restart_unless(&format!("{} & {}", self.does_not_wrap(start), self.does_not_wrap(end)));
        }
        // The index's own range leaves out a start that is past the end.
        let narrow = self.bounds.common_type(self.kernel, &[start, end]);
        // A lane that is off goes on counting, and may wrap.
        if self.varies(index) {
            let (vector, count) = (self.vector_type(narrow), format!("{name}_count"));
            let next = self.wrapping(narrow, &count, "+", &format!("({vector})1"));
            let first = if is_resumed { resumes_at(index) } else { self.truncated_vector(start, narrow) };
            put!(self, "for ({vector} {count} = {first};; {count} = {next}) {{");
            put!(self, "const {} {name} = {};", self.vector_type(ty), self.convert(narrow, ty, &count));
        } else {
            let (scalar, first) = (super::value::scalar_type(ty), self.scalar(start));
            let unsigned = super::value::scalar_type(ty.unsigned());
            put!(self, "for ({scalar} {name} = {first};; {name} = ({unsigned}){name} + 1U) {{");
        }
        if is_guessed || (!is_resumed && [start, end].iter().all(|&it| self.shapes.value(it) == Shape::Uniform)) {
            let leave = if is_masked { format!("{{ left{n} |= on; break; }}") } else { "break;".into() };
            put!(self, "if ({name} >= {}) {leave}", self.scalar(end));
        } else {
            let goes_on = self.compare_as(narrow, ka_ir::CompareOp::Lt, index, end);
            put!(self, "const {} more{n} = {goes_on};", self.mask_type());
            put!(self, "left{n} |= on & ~more{n};");
            put!(self, "on &= more{n};");
            put!(self, "if (!{}) break;", self.any("on"));
        }
    }

    /// Whether a loop may be waiting for another work-item, which may have faulted.
    fn may_wait_on_others(&self, body: &[Stmt]) -> bool {
        contains(body, &|stmt| {
            matches!(self.kernel.op_of(stmt), Some(Op::Atomic(_, at, _))
                if matches!(self.kernel.memories[at.memory].space, Space::Buffer { .. })
                    && !self.plan.split.tallies.contains_key(&at.memory))
        })
    }
}
