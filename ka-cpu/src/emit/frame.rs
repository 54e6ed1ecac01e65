//! The frame of a thread's call: its arrays, the boxes that it takes, and the loops over a box's groups.
//!
//! Along dimension `d`, the group (or the box of items) starts at `origin{d}` and has `count{d}` items,
//! and lane 0 is at `local{d}` in it.

use super::Writer;
use super::code::put;
use crate::storage::CACHE_LINE;
use crate::tiling::Extra;
use ka_ir::c::{self, Dialect, OpenClC};
use ka_ir::{Builtin, Op, Stmt, StmtKind, Var};
use std::collections::BTreeSet;

impl<'a> Writer<'a> {
    /// The body of the kernel function.
    pub fn frame(&mut self) {
        self.arrays();
        let dimensions = 0..self.kernel.rank;
        for d in dimensions.clone() {
            let group = self.group_extent(d).unwrap_or(1);
            put!(self, "const ulong units{d} = (ka_shape{d} - 1) / {group} + 1, local{d} = 0;");
            if d > 0 {
                put!(self, "const ulong boxes{d} = (units{d} - 1) / ka_extra{d} + 1;");
            }
        }
        let take = "ka_take(ka_thread, &emptied, &mine, &mine_end)";
        put!(self, "ulong emptied = 0, mine, mine_end, all_items = 0, slow_items = 0;");
        put!(self, "if (!{take}) return;");
        self.clear_tallies();
        put!(self, "do {{");
        put!(self, "ulong box = mine;");
        for d in dimensions.clone().rev() {
            if d == 0 {
                put!(self, "const ulong first0 = box * ka_extra0;");
            } else {
                put!(self, "const ulong first{d} = box % boxes{d} * ka_extra{d};");
                put!(self, "box /= boxes{d};");
            }
            put!(self, "const ulong taken{d} = min(ka_extra{d}, units{d} - first{d});");
        }
        for d in dimensions.clone() {
            let Some(extent) = self.group_extent(d) else {
                put!(self, "const ulong origin{d} = first{d}, count{d} = taken{d};");
                continue;
            };
            put!(self, "for (ulong group{d} = first{d}; group{d} < first{d} + taken{d}; group{d}++) {{");
            let count = if self.plan.is_ragged {
                format!("min({extent}UL, ka_shape{d} - origin{d})")
            } else {
                extent.to_string()
            };
            put!(self, "const ulong origin{d} = group{d} * {extent}, count{d} = {count};");
        }
        self.group_vars = self.find_group_vars();
        for var in self.group_vars.clone() {
            self.declare_var(var);
        }
        self.block(&self.kernel.body);
        put!(self, "next_group:;");
        self.kernel.group.iter().flatten().for_each(|_| put!(self, "}}"));
        put!(self, "}} while (!KA_FAULTED() && (++mine < mine_end || {take}));");
        self.merge_tallies();
        if self.plan.regions.values().any(|versions| versions.fast.is_some()) {
            put!(self, "KA_COUNT(all_items, slow_items)");
        }
    }

    pub fn extra(&self, extra: Extra) -> String {
        format!("ka_extra{}", extra.position(self.kernel.rank.into()))
    }

    pub fn group_extent(&self, d: u8) -> Option<u32> {
        self.kernel.group.as_ref().map(|group| group[usize::from(d)])
    }

    fn find_group_vars(&self) -> BTreeSet<Var> {
        fn search(writer: &Writer<'_>, block: &[Stmt], vars: &mut BTreeSet<Var>) {
            for stmt in block {
                match (&stmt.kind, writer.kernel.op_of(stmt)) {
                    (StmtKind::Set(var, _), _) | (_, Some(Op::Get(var))) => _ = vars.insert(*var),
                    (StmtKind::Block { label, .. }, _) if writer.plan.regions.contains_key(label) => {}
                    (kind, _) => kind.blocks().for_each(|inner| search(writer, inner, vars)),
                }
            }
        }
        let mut vars = BTreeSet::new();
        search(self, &self.kernel.body, &mut vars);
        vars
    }

    fn arrays(&mut self) {
        for (&memory, array) in &self.plan.storage.arrays {
            let (name, ty) = (c::memory_name(self.kernel, memory), OpenClC.type_name(c::stored_type(array.ty)));
            put!(self, "{ty} {name}_room[{}] __attribute__((aligned({CACHE_LINE})));", array.len);
            put!(self, "{ty} *const {name} = {name}_room + {};", array.margin);
            put!(self, "UNSPECIFIED({name}_room);");
        }
    }

    /// The value of a builtin in lane 0.
    pub fn builtin(&self, builtin: Builtin) -> String {
        match builtin {
            Builtin::GlobalIndex(d) => format!("(origin{d} + local{d})"),
            Builtin::GlobalShape(d) => format!("ka_shape{d}"),
            Builtin::GroupIndex(d) => format!("group{d}"),
            Builtin::LocalIndex(d) => format!("local{d}"),
            Builtin::GroupShape(d) => format!("{}UL", self.group_extent(d).unwrap_or(1)),
        }
    }
}
