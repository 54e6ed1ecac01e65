//! What a closure holds of the variables round it.

use super::storage::{Home, Shape};
use super::val::{Capture, Closure, Kind, NodeId};
use super::{Flow, Lowering, Place, Val};
use ka_syntax::{Local, Write};
use std::rc::Rc;

impl Lowering {
    pub(super) fn closure(&mut self, syntax: &'static ka_syntax::Closure) -> Flow<Val> {
        let mut locals: Vec<_> =
            syntax.uses.iter().map(|&name| self.local(name)).filter(|&local| local < syntax.first_local).collect();
        locals.sort_unstable();
        locals.dedup();
        let (mut captures, mut fields) = (Vec::new(), Vec::new());
        for local in locals {
            let (capture, field) = self.capture(syntax, local)?;
            captures.push((local, capture));
            fields.push(field);
        }
        let closure = Closure { syntax, owner: self.frame().function.clone(), captures, made: self.paths.advance() };
        Ok(Val::Record(Kind::Closure(Rc::new(closure)), fields.into()))
    }

    /// Even without `move`, rustc may move a variable in, or capture what a reference in it points to.
    /// The variable may then change while the closure lives, so the closure needs a copy.
    fn capture(&mut self, closure: &ka_syntax::Closure, local: Local) -> Flow<(Capture, Val)> {
        let place = self.variable_place(local)?;
        let storage = match &place {
            Place::Stored(pointer) if !self.is_read_only(pointer) => Some(pointer.targets[0]),
            _ => None,
        };
        if closure.is_move {
            return Ok((Capture::Value { is_mutable: storage.is_some() }, self.load(&place)?));
        }
        let depth = self.reference_depth(&place);
        if let Some(node) = storage
            && self.is_written_by(closure, local, node, depth)?
        {
            return Ok((Capture::Reference, Val::Ref(place)));
        }
        // A copy would not see what others write. So a `Cell` stays where it is, and `loans` notices if it is replaced.
        if self.stores_cell(&place) {
            return Ok((Capture::Reference, Val::Ref(place)));
        }
        if depth > 0 {
            return Ok((Capture::Value { is_mutable: false }, self.load(&place)?));
        }
        let Some(variable) = storage.filter(|&variable| self.may_change_unseen(local, variable)) else {
            return Ok((Capture::Reference, Val::Ref(place)));
        };
        // A reference that the closure returns may last as long as the variable.
        let node = self.storage.root(Home::Snapshot, "", self.storage[variable].born);
        let (copy, val) = (self.pointer_to(node), self.load(&place)?);
        self.store(&copy, &val)?;
        Ok((Capture::Reference, Val::Ref(Place::Stored(copy))))
    }

    /// Whether the closure may write the variable itself, whose type starts with `depth` references.
    fn is_written_by(&mut self, closure: &ka_syntax::Closure, local: Local, node: NodeId, depth: usize) -> Flow<bool> {
        let has_deref_mut =
            |shape: &Shape| matches!(shape, Shape::Record(Kind::Adt(own), _) if own.deref_mut.is_some());
        for &Write { variable, is_whole, has_deref, method } in &closure.writes {
            if self.local(variable) != local || (depth > 0 && !is_whole) {
                continue;
            }
            if has_deref && self.storage.find_part(node, &has_deref_mut).is_none() {
                continue;
            }
            let Some(method) = method else { return Ok(true) };
            let method = self.callee(method)?;
            let receiver = self.resolve(method)?.params[0].references();
            if receiver.is_mutable && receiver.depth > depth {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the borrow checker may let the variable change while a closure that reads it lives.
    fn may_change_unseen(&self, local: Local, variable: NodeId) -> bool {
        let syntax = self.source().syntax;
        let has = |test: fn(&Shape) -> bool| self.storage.find_part(variable, &test).is_some();
        // To call a closure may be to write it.
        if syntax.is_library || has(|shape| matches!(shape, Shape::Record(Kind::Closure(_) | Kind::HostClosure(_), _)))
        {
            return false;
        }
        let may_be_moved = has(|shape| matches!(shape, Shape::Record(Kind::Adt(_), _)));
        has(|shape| matches!(shape, Shape::Ref(_)))
            || (may_be_moved && syntax.assigned.iter().any(|&name| self.local(name) == local))
    }
}
