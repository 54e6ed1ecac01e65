//! The functions of a long region's pieces.

use super::code::{Code, put};
use super::{Function, Writer, turned};
use crate::lanes::Lifetimes;
use ka_ir::c::{self, Dialect, OpenClC};
use ka_ir::{Label, Stmt, walk};
use std::collections::BTreeSet;

impl<'a> Writer<'a> {
    /// The inside of a function, which `write` writes.
    pub fn function_body(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outside = (std::mem::replace(&mut self.code, Code::in_function()), std::mem::take(&mut self.stage_rows));
        write(self);
        let mut text = std::mem::replace(&mut self.code, outside.0).text;
        if let bytes @ 1.. = std::mem::replace(&mut self.stage_rows, outside.1) * turned::STAGE_PITCH {
            text.insert_str(0, &format!("    uchar stage[{bytes}] __attribute__((aligned(64)));\n"));
        }
        text
    }

    /// A turned loop is short, and its statements stay where they can see its item.
    pub fn is_piece(&self, label: Label) -> bool {
        self.plan.split.pieces.contains_key(&label) && self.turned.is_none()
    }

    /// Writes the function, and a call of it.
    pub fn piece(&mut self, label: Label, body: &'a [Stmt]) {
        let (shared, mut inputs) = (&self.plan.split.pieces[&label], self.surroundings(body));
        for &var in shared {
            let name = c::var_name(self.kernel, var);
            inputs.push((format!("{} *restrict {name}_outside", self.var_type(var)), format!("&{name}")));
        }
        let inside = self.function_body(|this| {
            for var in Lifetimes::of(this.kernel, body).vars() {
                let name = c::var_name(this.kernel, var);
                let first = if shared.contains(&var) { format!("*{name}_outside") } else { "0".into() };
                put!(this, "{} {name} = {first};", this.var_type(var));
            }
            this.declare_kept_windows(body);
            this.line = Default::default();
            this.piece_depth = Some(this.loop_depth);
            this.labelled_block(label, body);
            this.piece_depth = None;
            for var in ka_ir::vars_set_in(body).into_iter().filter(|var| shared.contains(var)) {
                put!(this, "*{0}_outside = {0};", c::var_name(this.kernel, var));
            }
        });
        let name = format!("piece{}_{}", self.fresh(), c::kernel_name(self.kernel));
        let (parameters, arguments): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        put!(self, "{name}(KA_ARGUMENTS, {});", arguments.join(", "));
        put!(self, "if (KA_FAULTED()) return;");
        self.pieces.push(Function { name, parameters, body: inside });
    }

    /// The declaration and the name of each thing that a piece finds in the frame: its items' place, and its arrays.
    fn surroundings(&mut self, body: &[Stmt]) -> Vec<(String, String)> {
        let places = &["origin", "count", "local", "group"][..3 + usize::from(self.kernel.group.is_some())];
        let places = (0..self.kernel.rank).flat_map(|d| places.iter().map(move |name| format!("{name}{d}")));
        let mut named = Vec::from_iter(places.map(|name| ("const ulong".to_string(), name)));
        if self.lanes > 1 {
            named.push((self.mask_type(), "on".into()));
        }
        let mut memories = BTreeSet::new();
        walk(body, &mut |stmt| memories.extend(self.kernel.memory_of(stmt)));
        for memory in memories {
            let memory = self.plan.split.tallies.get(&memory).map_or(memory, |tally| tally.array);
            if let Some(array) = self.plan.storage.arrays.get(&memory) {
                let ty = OpenClC.type_name(c::stored_type(array.ty));
                named.push((format!("{ty} *restrict"), c::memory_name(self.kernel, memory)));
            }
        }
        named.into_iter().map(|(ty, name)| (format!("{ty} {name}"), name)).collect()
    }
}
