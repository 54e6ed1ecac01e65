//! Loads and stores. A lane that is off never touches a buffer.

use super::Writer;
use super::code::put;
use super::value::scalar_type;
use crate::lanes::Shape;
use ka_ir::{Address, Memory, Space, Type, Value, c};

/// Where the lanes of an access are.
pub struct Place {
    /// The type in memory.
    ty: Type,
    /// What stands before that type in a pointer.
    pub qualifier: &'static str,
    /// The pointer to which the pattern's offsets are added.
    pub base: String,
    pub pattern: Pattern,
    /// Whether only this work-item can see the memory, and it has room for the lanes that are off.
    is_own: bool,
}

pub enum Pattern {
    Same,
    /// Lane `k` is at `k` times this.
    Every(i64),
    /// As `Every`, for a C expression.
    Strided(String),
    /// The name and type of a vector of offsets.
    Scattered(String, Type),
}

impl Place {
    /// The scalar of lane `k`.
    pub fn element(&self) -> String {
        let base = &self.base;
        match &self.pattern {
            Pattern::Same => format!("{base}[0]"),
            Pattern::Every(stride) => format!("{base}[k * {}]", super::value::literal(Type::U64, *stride)),
            Pattern::Strided(stride) => format!("{base}[k * {stride}]"),
            Pattern::Scattered(offsets, _) => format!("{base}[{offsets}[k]]"),
        }
    }
}

impl Writer<'_> {
    fn qualifier(&self, memory: Memory) -> &'static str {
        match self.kernel.memories[memory].space {
            Space::Buffer { .. } => "global ",
            Space::Constant { .. } => "constant ",
            _ if self.plan.storage.arrays[&memory].scratch_offset.is_some() => "global ",
            _ => "",
        }
    }

    /// Finds the lanes' addresses. It may write statements that they need.
    pub fn place(&mut self, Address { memory, index }: Address, ty: Type) -> Place {
        let (ty, qualifier) = (c::stored_type(ty), self.qualifier(memory));
        let start = format!("({qualifier}{} *){}", scalar_type(ty), c::memory_name(self.kernel, memory));
        let (first, shape, index_type) = (self.scalar(index), self.shapes.value(index), self.kernel.ty(index));
        let space = &self.kernel.memories[memory].space;
        let (base, pattern) = match (space, shape) {
            (Space::Private { .. }, _) => self.private_place(memory, &start, index),
            (_, Shape::Uniform) => (format!("({start} + {first})"), Pattern::Same),
            // A narrower index may wrap between two lanes, where a pointer would not.
            (_, Shape::Linear(stride)) if index_type == Type::U64 => {
                (format!("({start} + {first})"), Pattern::Every(stride))
            }
            (_, Shape::Strided) if index_type == Type::U64 => {
                (format!("({start} + {first})"), Pattern::Strided(self.stride(index)))
            }
            _ => {
                // An index that is inside its memory fits 32 bits, unless that is a huge buffer.
                let is_short = self.kernel.narrow || !matches!(space, Space::Buffer { .. });
                let ty = if is_short { Type::U32 } else { index_type };
                let offsets = self.truncated_vector(index, ty);
                (format!("({start})"), self.scattered(ty, &offsets))
            }
        };
        Place { ty, qualifier, base, pattern, is_own: matches!(space, Space::Shared { .. } | Space::Private { .. }) }
    }

    fn private_place(&mut self, memory: Memory, start: &str, index: Value) -> (String, Pattern) {
        let pitch = self.plan.storage.arrays[&memory].pitch;
        let slot = if self.plan.split.carried.contains_key(&memory) { self.slot() } else { "0".into() };
        if self.shapes.value(index) == Shape::Uniform {
            let pattern = if self.lanes == 1 { Pattern::Same } else { Pattern::Every(1) };
            return (format!("({start} + {} * {pitch}UL + {slot})", self.scalar(index)), pattern);
        }
        let (index, iota) = (self.truncated_vector(index, Type::U32), self.library.iota(Type::U32, self.lanes));
        (format!("({start} + {slot})"), self.scattered(Type::U32, &format!("{index} * {pitch}U + {iota}")))
    }

    fn scattered(&mut self, ty: Type, offsets: &str) -> Pattern {
        let name = format!("offsets{}", self.fresh());
        put!(self, "{} {name} = {offsets};", self.vector_type(ty));
        Pattern::Scattered(name, ty)
    }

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
        let (place, lanes) = (self.place(from, ty), self.lanes);
        put!(self, "{} {name} = 0;", self.vector_type(ty));
        let each = format!("{name}[k] = {};", place.element());
        let each_on = |this: &mut Self| format!("{} {each}", this.each_lane_on());
        match place.pattern {
            Pattern::Every(1) if place.is_own => put!(self, "{name} = {};", self.vector_at(&place, 0)),
            Pattern::Every(1) => {
                let whole = format!("{name} = {};", self.vector_at(&place, 0));
                self.by_mask(&whole, |this| {
                    format!("{name} = {}((size_t){}, on);", this.library.masked_load(ty, lanes), place.base)
                });
            }
            Pattern::Every(-1) => {
                let backwards = self.vector_at(&place, 1 - i64::from(lanes));
                self.by_mask(&format!("{name} = {backwards}; {name} = {};", self.reversed(name)), each_on);
            }
            Pattern::Scattered(ref offsets, offset_type) => {
                if !self.all_on {
                    // The lanes that are off repeat the load of one that is on, which needs no branch.
                    let safe = format!("({})({offsets}[FIRST({})])", self.vector_type(offset_type), self.bits("on"));
                    put!(self, "{offsets} = {};", self.select(offset_type, "on", offsets, &safe));
                }
                put!(self, "EACH(k, {lanes}) {each}");
            }
            _ => self.by_mask(&format!("EACH(k, {lanes}) {each}"), each_on),
        }
    }

    pub fn store(&mut self, to: Address, value: Value) {
        let (place, lanes) = (self.place(to, self.kernel.ty(value)), self.lanes);
        if let Pattern::Same = place.pattern {
            // Items that store to one place race, so any one of them may win.
            let is_any = self.all_on || self.shapes.value(value) == Shape::Uniform;
            let lane = if is_any { "0".into() } else { format!("FIRST({})", self.bits("on")) };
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
                let memory = self.vector_at(&place, 0);
                if place.is_own && !self.all_on {
                    return put!(self, "{memory} = {};", self.select(place.ty, "on", &name, &memory));
                }
                self.by_mask(&format!("{memory} = {name};"), |this| {
                    format!("{}((size_t){}, {name}, on);", this.library.masked_store(place.ty, lanes), place.base)
                });
            }
            Pattern::Every(-1) => {
                let memory = self.vector_at(&place, 1 - i64::from(lanes));
                self.by_mask(&format!("{memory} = {};", self.reversed(&name)), each_on);
            }
            _ => self.by_mask(&format!("EACH(k, {lanes}) {each}"), each_on),
        }
    }
}
