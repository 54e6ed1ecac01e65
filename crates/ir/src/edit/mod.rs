//! The tools that change a kernel: its own methods here, a [`Builder`] for new statements, and a [`Copier`].

mod bits;
mod builder;
mod copier;

pub use builder::Builder;
pub use copier::Copier;

use crate::{
    Block, Constant, Kernel, Label, LabelDef, Location, Op, Stmt, StmtDef, StmtKind, Type, Value, ValueDef, Var,
    VarDef, walk_mut,
};
use rustc_hash::FxHashMap;

impl Kernel {
    /// Declares a value. Unless it is ambient, the caller places its `Let`.
    pub fn add_value(&mut self, ty: Type, op: Op) -> Value {
        self.values.push(ValueDef { ty, op })
    }

    /// Declares a constant.
    pub fn add_constant(&mut self, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        self.add_value(constant.ty(), Op::Constant(constant))
    }

    /// Declares a variable, which nothing has set.
    pub fn add_var(&mut self, name: &str, ty: Type) -> Var {
        self.vars.push(VarDef { ty, name: name.into() })
    }

    /// Declares a label.
    pub fn add_label(&mut self) -> Label {
        self.labels.push(LabelDef)
    }

    /// Makes a statement, which the caller places.
    pub fn add_stmt(&mut self, kind: StmtKind, at: Location) -> Stmt {
        Stmt { id: self.stmts.push(StmtDef), kind, at }
    }

    /// Hands the body to `edit` apart from the kernel, so that both can change.
    pub fn with_body<T>(&mut self, edit: impl FnOnce(&mut Self, &mut Block) -> T) -> T {
        let mut body = std::mem::take(&mut self.body);
        let result = edit(self, &mut body);
        self.body = body;
        result
    }

    /// Replaces the body with what `write` makes of it.
    pub fn rebuild(&mut self, write: impl FnOnce(&mut Builder<'_>, Block)) {
        let body = std::mem::take(&mut self.body);
        self.body = Builder::new(self).nested(|b| write(b, body));
    }

    /// [Rewrites](Builder::rewrite) the whole body.
    pub fn rewrite(&mut self, mut write: impl FnMut(&mut Builder<'_>, Stmt)) {
        self.rebuild(|b, body| b.rewrite(body, &mut write));
    }

    /// Replaces each value that the statement itself uses with what `replace` gives for it.
    pub fn replace_uses(&mut self, stmt: &mut StmtKind, mut replace: impl FnMut(&mut Self, Value) -> Value) {
        stmt.for_each_operand_mut(|operand| *operand = replace(self, *operand));
        if let StmtKind::Let(value) = *stmt {
            let mut op = self.op(value).clone();
            op.for_each_operand_mut(|operand| *operand = replace(self, *operand));
            self.values[value].op = op;
        }
    }

    /// Makes a constant of each ambient value for whose operation `known` has the bits.
    pub fn fix_ambients(&mut self, known: impl Fn(&Op) -> Option<u64>) {
        for value in self.values.handles() {
            let def = &mut self.values[value];
            if let Some(bits) = known(&def.op) {
                def.op = Op::Constant(Constant::from_bits(def.ty, bits));
            }
        }
    }

    /// Makes every use of a key a use of its value, or of what that is renamed to.
    pub fn rename(&mut self, renamed: &FxHashMap<Value, Value>) {
        let rename = |_: &mut Self, mut value| {
            while let Some(&new) = renamed.get(&value) {
                value = new;
            }
            value
        };
        self.with_body(|kernel, body| walk_mut(body, &mut |stmt| kernel.replace_uses(&mut stmt.kind, rename)));
    }
}
