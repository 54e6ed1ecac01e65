//! Operations on a subgroup, which is the vector itself.

use super::Writer;
use super::code::put;
use super::library::{Library, either};
use super::value::scalar_type;
use crate::lanes::Shape;
use ka_ir::{SubgroupOp, Type, Value};

impl Writer<'_> {
    pub fn subgroup(&mut self, value: Value, op: SubgroupOp, operands: &[Value]) {
        let (ty, name, lanes) = (self.kernel.ty(value), self.scalar(value), self.lanes);
        let scalar = match (op, operands) {
            (SubgroupOp::Size, _) => lanes.to_string(),
            (SubgroupOp::Lane, _) => "0".into(),
            (SubgroupOp::Id, _) => {
                let lane = self.lane_on();
                format!("{} / {lanes}", self.lane(operands[0], &lane))
            }
            (SubgroupOp::Ballot, _) => {
                let votes = self.vector(operands[0]);
                self.bits(&if self.all_on { votes } else { format!("on & {votes}") })
            }
            (SubgroupOp::Shuffle, _) if self.varies(value) => {
                let shuffled = self.shuffle(operands[0], operands[1]);
                return put!(self, "const {} {name} = {shuffled};", self.vector_type(ty));
            }
            (SubgroupOp::Shuffle, _) if self.shapes.value(operands[0]) == Shape::Uniform => self.scalar(operands[0]),
            (SubgroupOp::Shuffle, _) => self.lane(operands[0], &format!("({} % {lanes})", self.scalar(operands[1]))),
        };
        put!(self, "const {} {name} = {scalar};", scalar_type(ty));
    }

    fn shuffle(&mut self, value: Value, from: Value) -> String {
        let ty = Some(self.kernel.ty(value)).filter(|&ty| ty != Type::Bool).unwrap_or(Type::I32);
        let function = permute(&mut self.library, ty.signed(), self.lanes);
        let (vector, from) = (self.vector(value), self.truncated_vector(from, Type::I32));
        let bits = self.reinterpret(ty, ty.signed(), &vector);
        self.reinterpret(ty.signed(), ty, &format!("{function}({bits}, {from})"))
    }
}

/// A function of a vector of signed integers, and of the lane that each lane takes, modulo their number.
/// Where those are constants, the compiler makes a fixed shuffle of it.
pub fn permute(library: &mut Library, ty: Type, lanes: u32) -> String {
    library.define(format!("permute_{ty}x{lanes}"), |library, name| {
        let (vector, words) = (library.vector_type(ty, lanes), library.vector_type(Type::I32, lanes));
        let of_words = |library: &mut Library, x: &str| {
            format!("CONVERT({}(CONVERT({x}, {words}), from), {vector})", permute(library, Type::I32, lanes))
        };
        let body = match ty {
            Type::I32 => permute_words(&vector, lanes),
            Type::I64 => {
                format!("return ({} & 0xffffffffL) | {} << 32;", of_words(library, "x"), of_words(library, "x >> 32"))
            }
            _ => format!("return {};", of_words(library, "x")),
        };
        format!("INLINE {vector} {name}({vector} x, {words} from) {{ {body} }}")
    })
}

fn permute_words(vector: &str, lanes: u32) -> String {
    let portable = format!("{vector} y; EACH(k, {lanes}) y[k] = x[from[k] & {}]; return y;", lanes - 1);
    match lanes {
        4 => either("__AVX__", "return AS(__builtin_ia32_vpermilvarps(AS(x, float4), from), int4);", &portable),
        8 => either("__AVX2__", "return __builtin_ia32_permvarsi256(x, from);", &portable),
        16 => either("__AVX512F__", "return __builtin_ia32_permvarsi512(x, from);", &portable),
        _ => portable,
    }
}
