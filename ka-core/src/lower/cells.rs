//! `Cell`, which is written through `&`. Whatever holds one is kept as if it were `mut`.

use super::storage::Shape;
use super::val::Kind;
use super::{Flow, Lowering, Place, Val};
use crate::description::AdtDef;
use std::rc::Rc;

impl Lowering {
    pub(crate) fn new_cell(&mut self, val: Val, definition: AdtDef) -> Flow<Val> {
        self.has_cells = true;
        self.construct(&Rc::new(definition), 0, vec![(0, val)])
    }

    pub(super) fn holds_cell(&self, val: &Val) -> bool {
        self.has_cells && self.find_adt(val, |own| own.is_cell).is_some()
    }

    pub(super) fn stores_cell(&self, place: &Place) -> bool {
        let is_cell = |shape: &Shape| matches!(shape, Shape::Record(Kind::Adt(own), _) if own.is_cell);
        let Place::Stored(pointer) = place else { return false };
        self.has_cells && pointer.targets.iter().any(|&target| self.storage.find_part(target, &is_cell).is_some())
    }

    /// The place that `&` refers to. A temporary that holds a `Cell` moves to where it can be written.
    pub(super) fn shared(&mut self, place: Place) -> Flow<Place> {
        match &place {
            Place::Fixed(fixed) if self.holds_cell(&fixed.val) => self.writable(place),
            _ => Ok(place),
        }
    }

    /// The contents of the `Cell` at a place.
    pub(crate) fn cell_contents(&mut self, cell: &Place) -> Flow<Place> {
        match cell {
            Place::Stored(pointer) if !self.is_read_only(pointer) => self.field(cell, 0),
            _ => self.unsupported("a kernel can't write a `Cell` that is in a temporary: give that a name with `let`"),
        }
    }
}
