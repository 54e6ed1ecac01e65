//! Loads the lanes of a [`Huddle`] with permutes, one register of offsets at a time.

use super::Writer;
use super::blocks::shuffle;
use super::code::put;
use super::library::Library;
use super::place::Place;
use super::value::scalar_type;
use crate::huddle::{Huddle, Start};
use ka_ir::{Address, Type, Value};

impl Writer<'_> {
    pub fn huddle(&self, at: Address) -> Option<Huddle> {
        let lanes = self.lanes.min(self.plan.native_lanes);
        Huddle::of(self.plan.split, self.shapes, at, lanes).filter(|_| !self.is_cold)
    }

    /// `offsets` is the array of the place's pattern.
    pub fn load_huddle(&mut self, name: &str, place: &Place, offsets: &str, huddle: Huddle) {
        if let Some(firsts) = self.firsts_of_registers(place.index, huddle) {
            return self.load_from_firsts(name, place, &firsts, huddle.vectors);
        }
        let mut at = format!("*({} *){offsets}", self.vector_type(Type::U32));
        if !self.all_on {
            let some = format!("({}){offsets}[{}]", self.vector_type(Type::U32), self.lane_on());
            at = self.select(Type::U32, "on", &at, &some);
        }
        let function = self.library.huddled_load(place.ty, self.lanes, self.plan.native_lanes, huddle);
        let bytes = self.memory_size(place.memory, place.ty);
        put!(self, "{name} = {function}((size_t){}, {bytes} / {}, {at});", place.base, place.ty.size());
    }

    /// The offset of each register's first lane, if the others are sure to be within reach of it.
    fn firsts_of_registers(&self, index: Value, Huddle { vectors, start }: Huddle) -> Option<Vec<String>> {
        let lanes = self.lanes.min(self.plan.native_lanes);
        let first = |lane| self.rising(index, lane, lanes - 1).filter(|it| it.rise < (vectors * lanes).into());
        let firsts = (0..self.lanes).step_by(lanes as usize).map(|lane| Some(first(lane)?.scalar));
        matches!(start, Start::FirstLane).then(|| firsts.collect())?
    }

    fn load_from_firsts(&mut self, name: &str, place: &Place, firsts: &[String], vectors: u32) {
        let (ty, lanes) = (place.ty, self.lanes / firsts.len() as u32);
        let [vector, words] = [ty, Type::I32].map(|ty| self.library.vector_type(ty, lanes));
        let (deal, bytes) = (self.library.deal(ty, lanes, vectors), self.memory_size(place.memory, ty));
        let offsets = self.truncated_vector(place.index, Type::U32);
        let offsets = self.name(Type::U32, &offsets);
        let registers = Vec::from_iter((0..).step_by(lanes as usize).zip(firsts).map(|(lane, first)| {
            let from = format!("{} - (uint){first}", shuffle(&offsets, &offsets, lane..lane + lanes));
            format!("{deal}(({vector} *)(size_t)({} + {first}), AS({from}, {words}))", place.base)
        }));
        let last = &firsts[firsts.len() - 1];
        put!(self, "if (UNLIKELY({last} + {} > {bytes} / {})) {{", vectors * lanes, ty.size());
        put!(self, "EACH_BIT(k, {:#x}UL) {name}[k] = {}[{offsets}[k]];", u64::MAX >> (64 - self.lanes), place.base);
        put!(self, "}} else {{");
        put!(self, "{name} = ({})({});", self.vector_type(ty), registers.join(", "));
        put!(self, "}}");
    }
}

impl Library {
    /// A function of a memory's address, its length, and offsets that are all inside it.
    fn huddled_load(&mut self, ty: Type, lanes: u32, native_lanes: u32, huddle: Huddle) -> String {
        let Huddle { vectors, start } = huddle;
        self.define(format!("load_{vectors}_from_{start:?}_{ty}x{lanes}"), |this, name| {
            let [vector, offsets] = [ty, Type::U32].map(|ty| this.vector_type(ty, lanes));
            let body = if lanes > native_lanes {
                let half = this.huddled_load(ty, lanes / 2, native_lanes, huddle);
                format!("return ({vector})({half}(memory, len, at.lo), {half}(memory, len, at.hi));")
            } else {
                this.huddled_register(ty, lanes, huddle)
            };
            format!("INLINE {vector} {name}(size_t memory, ulong len, {offsets} at) {{ {body} }}")
        })
    }

    /// A function of some vectors in memory, and of the scalar among them that each lane takes.
    fn deal(&mut self, ty: Type, lanes: u32, vectors: u32) -> String {
        self.define(format!("deal_{vectors}_{ty}x{lanes}"), |this, name| {
            let [vector, signed, words] = [ty, ty.signed(), Type::I32].map(|ty| this.vector_type(ty, lanes));
            let permute = this.permute(ty.signed(), lanes);
            let dealt = |n| format!("{permute}(AS(near[{n}], {signed}), from)");
            let either = |before, n| format!("CONVERT(from < {}, {signed}) ? {before} : {}", n * lanes, dealt(n));
            let dealt = (1..vectors).fold(dealt(0), either);
            format!("INLINE {vector} {name}(const {vector} *near, {words} from) {{ return AS({dealt}, {vector}); }}")
        })
    }

    fn huddled_register(&mut self, ty: Type, lanes: u32, Huddle { vectors, start }: Huddle) -> String {
        let [vector, offsets, words] = [ty, Type::U32, Type::I32].map(|ty| self.vector_type(ty, lanes));
        let (scalar, reach, iota) = (scalar_type(ty), vectors * lanes, self.iota(Type::I32, lanes));
        let (masked, deal) = (self.masked_load(ty, lanes), self.deal(ty, lanes, vectors));
        let any = self.mask_function("any", lanes);
        let first = match start {
            Start::Memory => "0",
            Start::FirstLane => "at[0]",
            Start::LeastLane => "__builtin_reduce_min(at)",
        };
        format!(
            "const uint first = {first};
    const {words} from = AS(at - first, {words});
    const {scalar} *const scalars = (const {scalar} *)memory;
    {vector} near[{vectors}];
    if (UNLIKELY({any}(at - first >= {reach}U))) {{
        uint offsets[{lanes}];
        *({offsets} *)offsets = at;
        IN_MEMORY(offsets);
        GATHER(near[0], {scalar}, scalars, offsets, {lanes});
        return near[0];
    }}
    if (UNLIKELY(first + {reach}UL > len)) {{
        const int left = len - first;
        EACH(k, {vectors}) near[k] = {masked}((size_t)(scalars + first + k * {lanes}), {iota} + k * {lanes} < left);
    }} else {{
        EACH(k, {vectors}) near[k] = (({vector} *)(scalars + first))[k];
    }}
    return {deal}(near, from);"
        )
    }
}
