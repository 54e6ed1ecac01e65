//! Loads and stores. A lane that is off never touches a buffer.

use super::Writer;
use super::code::put;
use super::place::{Pattern, Place};
use super::value::scalar_type;
use crate::storage::CACHE_LINE;
use ka_ir::{Address, Type, Value};

impl Writer<'_> {
    /// The vector that starts `offset` scalars from the place's base.
    fn vector_at(&mut self, place: &Place, offset: i64) -> String {
        let offset = if offset == 0 { String::new() } else { format!(" + {offset}") };
        format!("*({}{} *)({}{offset})", place.qualifier, self.vector_type(place.ty), place.base)
    }

    fn reversed(&self, vector: &str) -> String {
        let lanes = Vec::from_iter((0..self.lanes).rev().map(|lane| lane.to_string()));
        format!("SHUFFLE({vector}, {vector}, {})", lanes.join(", "))
    }

    /// Writes `whole` for when every lane is on, and `partial` for when some may not be.
    fn by_mask(&mut self, whole: &str, partial: impl FnOnce(&mut Self) -> String) {
        if self.all_on {
            put!(self, "{whole}");
        } else {
            put!(self, "if ({}) {{ {whole} }} else {{ {} }}", self.all("on"), partial(self));
        }
    }

    /// Writes a statement for each lane `k` that is on.
    fn lane_by_lane(&mut self, statement: &str) {
        let each_on = |this: &mut Self| format!("{} {statement}", this.each_lane_on());
        if self.is_cold {
            put!(self, "{}", each_on(self));
        } else {
            self.by_mask(&format!("EACH(k, {}) {statement}", self.lanes), each_on);
        }
    }

    /// A group loads its data and then works on it, so memory would stand idle in between. The next
    /// group most likely goes on where this one's row ends.
    fn prefetch_for_next_group(&mut self, place: &Place) {
        let has_phases = self.plan.regions.len() > 1 && self.all_on;
        let Some(row) = self.group_extent(self.plan.axis).filter(|_| has_phases) else { return };
        let size = place.ty.size();
        for offset in (0..self.lanes * size).step_by(CACHE_LINE as usize) {
            put!(self, "__builtin_prefetch((const void *)((size_t){} + {}));", place.base, row * size + offset);
        }
    }

    pub fn load(&mut self, value: Value, from: Address) {
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        if !self.varies(value) {
            let place = self.place(from, ty);
            put!(self, "const {} {name} = {};", scalar_type(ty), place.element());
        } else if ty == Type::Bool {
            self.load_vector(&format!("{name}_bytes"), Type::U8, from);
            let mask = self.mask_type();
            put!(self, "const {mask} {name} = CONVERT({name}_bytes, {mask}) != 0;");
        } else {
            self.load_vector(&name, ty, from);
        }
    }

    /// Declares the vector `name`, and loads its lanes that are on.
    pub fn load_vector(&mut self, name: &str, ty: Type, from: Address) {
        put!(self, "{} {name} = 0;", self.vector_type(ty));
        self.access(from, ty, |this, place| this.load_from(name, place));
    }

    fn load_from(&mut self, name: &str, place: &Place) {
        let (ty, lanes) = (place.ty, self.lanes);
        let each = format!("{name}[k] = {};", place.element());
        let each_on = |this: &mut Self| format!("{} {each}", this.each_lane_on());
        match place.pattern {
            Pattern::Every(1) if place.is_own => put!(self, "{name} = {};", self.vector_at(place, 0)),
            Pattern::Every(1) => {
                self.prefetch_for_next_group(place);
                let whole = format!("{name} = {};", self.vector_at(place, 0));
                self.by_mask(&whole, |this| {
                    format!("{name} = {}((size_t){}, on);", this.library.masked_load(ty, lanes), place.base)
                });
            }
            Pattern::Every(-1) => {
                let backwards = self.vector_at(place, 1 - i64::from(lanes));
                self.by_mask(&format!("{name} = {backwards}; {name} = {};", self.reversed(name)), each_on);
            }
            Pattern::Scattered(_) => put!(self, "EACH(k, {lanes}) {each}"),
            _ => self.lane_by_lane(&each),
        }
    }

    pub fn store(&mut self, to: Address, value: Value) {
        self.access(to, self.kernel.ty(value), |this, place| this.store_to(place, value));
    }

    fn store_to(&mut self, place: &Place, value: Value) {
        let lanes = self.lanes;
        if let Pattern::Same = place.pattern {
            // Items that store to one place race, so any one of them may win.
            let lane = self.lane_on();
            return put!(self, "{} = {};", place.element(), self.lane(value, &lane));
        }
        let (name, mut vector) = (format!("stored{}", self.fresh()), self.vector(value));
        if self.kernel.ty(value) == Type::Bool {
            vector = self.convert(Type::I32, Type::U8, &format!("{vector} & 1"));
        }
        put!(self, "const {} {name} = {vector};", self.vector_type(place.ty));
        let each = format!("{} = {name}[k];", place.element());
        let each_on = |this: &mut Self| format!("{} {each}", this.each_lane_on());
        match place.pattern {
            Pattern::Every(1) => {
                let memory = self.vector_at(place, 0);
                if place.is_own && !self.all_on {
                    return put!(self, "{memory} = {};", self.select(place.ty, "on", &name, &memory));
                }
                self.by_mask(&format!("{memory} = {name};"), |this| {
                    format!("{}((size_t){}, {name}, on);", this.library.masked_store(place.ty, lanes), place.base)
                });
            }
            Pattern::Every(-1) => {
                let memory = self.vector_at(place, 1 - i64::from(lanes));
                self.by_mask(&format!("{memory} = {};", self.reversed(&name)), each_on);
            }
            _ => self.lane_by_lane(&each),
        }
    }
}
