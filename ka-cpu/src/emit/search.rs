//! Writes a [`Search`]: each item scans its row with the trips as lanes, and then the items resume the loop together.

use super::Writer;
use super::code::put;
use super::control::{Counter, resumes_at};
use super::place::Pattern;
use super::value::{literal, scalar_type};
use crate::lanes::{Search, Shape, Shapes};
use ka_ir::{CompareOp, Label, Op, Stmt, StmtKind, Type};

/// In a shorter loop, what each item pays for its scan outweighs the gain.
const SHORTEST_SCANNED: u32 = 32;

impl<'a> Writer<'a> {
    pub fn search(&mut self, label: Label, search: &'a Search, along: &'a Shapes, counter: Counter, body: &'a [Stmt]) {
        let ty = self.bounds.common_type(self.kernel, &[counter.start, counter.end]);
        let (name, vector) = (resumes_at(counter.index), self.vector_type(ty));
        put!(self, "if ({}) {{", self.is_worth_a_scan(counter));
        put!(self, "{} {name}_lanes[{}] __attribute__((aligned(64))) = {{0}};", scalar_type(ty), self.lanes);
        put!(self, "{{");
        self.read_variables(&search.scan);
        self.each_item(along, counter.index, &search.scan, |this| {
            this.scan(search, counter);
            let skipped = if search.sets_on_the_way { "sub_sat(idle, 1UL)" } else { "idle" };
            put!(this, "{name}_lanes[item] = (ulong){} + {skipped};", this.scalar(counter.start));
        });
        put!(self, "}}");
        put!(self, "const {vector} {name} = *({vector} *){name}_lanes;");
        // It runs for a trip or two.
        let before = (self.shapes, self.all_on, std::mem::replace(&mut self.is_cold, true));
        self.shapes = &search.resumed;
        self.unturned_loop(label, Some(counter), body);
        (self.shapes, self.all_on, self.is_cold) = before;
        put!(self, "}} else {{");
        self.unturned_loop(label, Some(counter), body);
        put!(self, "}}");
    }

    /// The loop as it stands would run for as long as its longest lane.
    fn is_worth_a_scan(&mut self, counter @ Counter { start, end, .. }: Counter) -> String {
        if [start, end].iter().all(|&it| self.shapes.value(it) == Shape::Uniform) {
            return format!("{} >= {SHORTEST_SCANNED}", self.trips(counter));
        }
        let ty = self.bounds.common_type(self.kernel, &[start, end]);
        let runs = self.compare_as(ty, CompareOp::Lt, start, end);
        let [start, end] = [start, end].map(|it| self.truncated_vector(it, ty.unsigned()));
        let is_long = format!("({end} - {start} >= {})", literal(ty.unsigned(), SHORTEST_SCANNED));
        let is_long = self.convert(ty.signed(), Type::I32, &is_long);
        self.any(&format!("on & {runs} & {is_long}"))
    }

    /// Counts in `idle` the first trips of one item, of which none leaves the loop.
    fn scan(&mut self, search: &'a Search, counter: Counter) {
        let (all, narrow, n) = (self.lanes, self.plan.native_lanes, self.fresh());
        let wide = self.wide_lanes(&search.scan).unwrap_or(narrow);
        put!(self, "const ulong trips = {};", self.trips(counter));
        put!(self, "ulong idle = 0, found = 0;");
        // Many searches end at once, so a long row begins with one register.
        let first = (wide > narrow).then(|| (format!("if (trips > {wide})"), narrow));
        for (head, lanes) in first.into_iter().chain([(format!("SCALAR_LOOP while (trips - idle >= {wide})"), wide)]) {
            put!(self, "{head} {{");
            let stops = self.stops(search, counter, "idle", lanes, n);
            put!(self, "if ({}) {{ idle += FIRST({}); goto scanned{n}; }}", self.any(&stops), self.bits(&stops));
            put!(self, "idle += {lanes};");
            put!(self, "}}");
        }
        // The rest has no branch on its data, which would often be mispredicted. Its last vector ends with the row.
        put!(self, "SCALAR_LOOP for (ulong next = idle; next < trips; next += {narrow}) {{");
        put!(self, "const ulong trip = min(next, sub_sat(trips, {narrow}UL));");
        let stops = self.stops(search, counter, "trip", narrow, n);
        put!(self, "found |= {} >> (next - trip) << (next - idle);", self.bits(&stops));
        put!(self, "}}");
        put!(self, "idle += FIRST(found | 1UL << (trips - idle));");
        put!(self, "scanned{n}:;");
        self.lanes = all;
    }

    /// Writes so many `lanes` of trips from `trip` on, and returns the mask of those that leave or fail.
    ///
    /// Some of them may never run, and nothing has shown that their loads are inside the memory. If not, the scan ends.
    fn stops(&mut self, search: &'a Search, counter: Counter, trip: &str, lanes: u32, n: usize) -> String {
        (self.lanes, self.all_on) = (lanes, true);
        let (ty, [index, start]) =
            (self.kernel.ty(counter.index), [counter.index, counter.start].map(|it| self.scalar(it)));
        put!(self, "const {} {index} = (ulong){start} + {trip};", scalar_type(ty));
        put!(self, "const {} on = -1;", self.mask_type());
        let mut stops = Vec::new();
        for stmt in &search.scan {
            match (&stmt.kind, self.kernel.op_of(stmt)) {
                (StmtKind::Check { holds, .. }, _) if self.settled.contains(holds) => continue,
                (&StmtKind::Check { holds, .. }, _) => {
                    stops.push(format!("~{}", self.vector(holds)));
                    continue;
                }
                (&StmtKind::Let(value), Some(&Op::Load(from))) if !self.written.contains(&stmt.id) => {
                    let place = self.place(from, self.kernel.ty(value));
                    let scalars = if let Pattern::Same = place.pattern { 1 } else { lanes };
                    put!(self, "if (!{}) goto scanned{n};", self.is_inside(&place, &place.base, scalars));
                }
                _ => {}
            }
            self.block(std::slice::from_ref(stmt));
        }
        stops.extend(search.exits.iter().map(|&exit| self.vector(exit)));
        self.name(Type::Bool, &stops.join(" | "))
    }
}
