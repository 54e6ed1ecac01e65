//! Loads and stores. A lane that is off never writes to a buffer, nor reads outside it.

use super::Writer;
use super::blocks::shuffle;
use super::code::put;
use super::place::{Pattern, Place};
use super::value::scalar_type;
use crate::storage::CACHE_LINE;
use crate::tiling::Extra;
use ka_ir::{Address, Memory, Space, Type, Value, c};

impl Writer<'_> {
    /// The vector that starts `offset` scalars from the place's base.
    fn vector_at(&mut self, place: &Place, offset: i64) -> String {
        let offset = if offset == 0 { String::new() } else { format!(" + {offset}") };
        format!("*({}{} *)({}{offset})", place.qualifier, self.vector_type(place.ty), place.base)
    }

    fn reversed(&self, vector: &str) -> String {
        shuffle(vector, vector, (0..self.lanes).rev())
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
    fn lane_by_lane(&mut self, place: &Place, statement: &str) {
        self.note_lane_by_lane(place);
        let each_on = |this: &mut Self| format!("{} {statement}", this.each_lane_on());
        if self.is_cold {
            put!(self, "{}", each_on(self));
        } else {
            self.by_mask(&format!("EACH(k, {}) {statement}", self.lanes), each_on);
        }
    }

    /// An index that has a form for flipped lanes seldom needs its other.
    pub fn note_lane_by_lane(&mut self, place: &Place) {
        if self.is_usual() && self.flip_in(place.index).is_none() {
            self.written_as.lane_by_lane.insert(place.index);
        }
    }

    pub fn load(&mut self, value: Value, from: Address) {
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        if !self.varies(value) {
            let place = self.place(from, ty);
            // In a loop that only its data end, the C compiler's own vectors would be part of one item, and slow.
            let is_alone = self.lanes == 1 && self.is_in_open_loop && ty.is_float();
            let element = if is_alone { place.alone("0") } else { place.element_of("0") };
            put!(self, "const {} {name} = {element};", scalar_type(ty));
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

    /// The bytes of a buffer, a table or an array of scalars of this type.
    pub fn memory_size(&mut self, memory: Memory, ty: Type) -> String {
        let len = match self.kernel.memories[memory].space {
            Space::Buffer { slot, .. } => {
                self.reads_buffer_sizes = true;
                return format!("ka_bytes{slot}");
            }
            Space::Constant { ref bits, .. } => bits.len() as u64,
            Space::Shared { len, .. } | Space::Private { len, .. } => len.into(),
        };
        format!("{}UL", len * u64::from(ty.size()))
    }

    /// Whether so many scalars may be loaded from `at`. Unlike a test of the mask, this one is seldom mispredicted.
    pub fn is_inside(&mut self, place: &Place, at: &str, scalars: u32) -> String {
        let bytes = self.memory_size(place.memory, place.ty);
        let start = c::memory_name(self.kernel, place.memory);
        format!("INSIDE({at}, {}, {start}, {bytes})", scalars * place.ty.size())
    }

    fn load_from(&mut self, name: &str, place: &Place) {
        let (ty, lanes) = (place.ty, self.lanes);
        let each = format!("{name}[k] = {};", place.alone("k"));
        let each_on = |this: &mut Self| format!("{} {each}", this.each_lane_on());
        match place.pattern {
            Pattern::Every(1) if place.is_own => put!(self, "{name} = {};", self.vector_at(place, 0)),
            Pattern::Every(1) => {
                self.prefetch(place);
                let whole = format!("{name} = {};", self.vector_at(place, 0));
                if self.all_on {
                    return put!(self, "{whole}");
                }
                let masked = format!("{name} = {}((size_t){}, on);", self.library.masked_load(ty, lanes), place.base);
                if self.is_terse() {
                    return put!(self, "{masked}");
                }
                put!(self, "if ({}) {{ {whole} }} else {{ {masked} }}", self.is_inside(place, &place.base, lanes));
            }
            Pattern::Every(-1) => {
                let backwards = self.vector_at(place, 1 - i64::from(lanes));
                self.by_mask(&format!("{name} = {backwards}; {name} = {};", self.reversed(name)), each_on);
            }
            Pattern::Flipped(ref bits) => {
                let whole = format!("{name} = {};", self.flipped_load(place, bits));
                if place.is_own { put!(self, "{whole}") } else { self.by_mask(&whole, each_on) }
            }
            Pattern::Scattered(ref offsets) => {
                match self.huddle(Address { memory: place.memory, index: place.index }) {
                    Some(huddle) => self.load_huddle(name, place, offsets, huddle),
                    None => self.gather(name, place, scalar_type(ty)),
                }
            }
            _ => self.lane_by_lane(place, &each),
        }
    }

    /// Loads a scalar of the C type `ty` from the address of each lane, whether or not that is on.
    pub fn gather(&mut self, name: &str, place: &Place, ty: &str) {
        self.note_lane_by_lane(place);
        let (ty, lanes) = (format!("{}{ty}", place.qualifier), self.lanes);
        match place.pattern {
            // Loads are what a gather is short of, so one fetches two offsets.
            Pattern::Scattered(ref offsets) if self.offset_type(place.memory, place.index) == Type::U32 => {
                put!(self, "GATHER({name}, {ty}, {}, {offsets}, {lanes});", place.base);
            }
            _ => put!(self, "EACH(k, {lanes}) {name}[k] = ALONE({ty}, &{});", place.element()),
        }
    }

    pub fn store(&mut self, to: Address, value: Value) {
        self.access(to, self.kernel.ty(value), |this, place| this.store_to(place, value));
    }

    /// The statement that stores a vector of `lanes` at `pointer`.
    pub fn whole_store(&mut self, place: &Place, pointer: &str, lanes: u32, vector: &str) -> String {
        let store =
            format!("*({}{} *){pointer} = {vector};", place.qualifier, self.library.vector_type(place.ty, lanes));
        let has_whole_lines = u64::from(lanes * place.ty.size()).is_multiple_of(CACHE_LINE);
        if !(has_whole_lines && self.plan.streamed.contains(&place.memory)) {
            return store;
        }
        let stream = self.library.streaming_store(place.ty, lanes);
        format!("if (STREAMS({}, {pointer})) {stream}({pointer}, {vector}); else {store}", self.extra(Extra::IsLarge))
    }

    fn store_to(&mut self, place: &Place, value: Value) {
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
        let (lanes, name, each) = (self.lanes, &name, format!("{} = {name}[k];", place.element()));
        let each_on = |this: &mut Self| format!("{} {each}", this.each_lane_on());
        match place.pattern {
            Pattern::Every(1) => {
                let memory = self.vector_at(place, 0);
                if place.is_own && !self.all_on {
                    return put!(self, "{memory} = {};", self.select(place.ty, "on", name, &memory));
                }
                let whole = self.whole_store(place, &place.base, lanes, name);
                self.by_mask(&whole, |this| {
                    format!("{}((size_t){}, {name}, on);", this.library.masked_store(place.ty, lanes), place.base)
                });
            }
            Pattern::Every(-1) => {
                let memory = self.vector_at(place, 1 - i64::from(lanes));
                self.by_mask(&format!("{memory} = {};", self.reversed(name)), each_on);
            }
            Pattern::Flipped(ref bits) => {
                let store = format!("{}((size_t){}, {bits}", self.library.flipped_store(place.ty, lanes), place.base);
                if place.is_own && !self.all_on {
                    let old = self.flipped_load(place, bits);
                    return put!(self, "{store}, {});", self.select(place.ty, "on", name, &old));
                }
                self.by_mask(&format!("{store}, {name});"), each_on);
            }
            _ => self.lane_by_lane(place, &each),
        }
    }

    fn flipped_load(&mut self, place: &Place, bits: &str) -> String {
        format!("{}((size_t){}, {bits})", self.library.flipped_load(place.ty, self.lanes), place.base)
    }
}
