//! The few operations that the rest is written with. They see any of glam's types as a row of lanes.

use crate::description::{Layout, NumberType, Parts, RecordType};
use crate::lower::{Flow, Kind, Lowering, Place, Val};
use crate::stdlib::ops::{Primitive, is_padding};
use crate::value::{Scalar, Value};
use ka_ir::{BinaryOp, CompareOp};
use ka_macros::twins;
use std::rc::Rc;

/// One of glam's types. The lanes of a matrix go column by column.
pub trait Lanes: Value + Copy + Default {
    type Lane: Scalar + Primitive;
    /// The number of its fields, without padding.
    const PARTS: usize;
    /// The number of its lanes.
    const LANES: usize;
}

/// `Trait: Type Type..;` implements a trait whose functions all have defaults.
macro_rules! implement {
    ($($name:ident: $($ty:ident)*;)*) => {$($(impl $name for glam::$ty {})*)*};
}
pub(super) use implement;

/// Calls a macro with a row for each type of lane: its kind, its name, and its vectors with their functions.
macro_rules! with_vectors {
    ($then:ident) => {
        $then! {
            float f32: Vec2 vec2 as_vec2, Vec3 vec3 as_vec3, Vec4 vec4 as_vec4;
            float f64: DVec2 dvec2 as_dvec2, DVec3 dvec3 as_dvec3, DVec4 dvec4 as_dvec4;
            signed i8: I8Vec2 i8vec2 as_i8vec2, I8Vec3 i8vec3 as_i8vec3, I8Vec4 i8vec4 as_i8vec4;
            signed i16: I16Vec2 i16vec2 as_i16vec2, I16Vec3 i16vec3 as_i16vec3, I16Vec4 i16vec4 as_i16vec4;
            signed i32: IVec2 ivec2 as_ivec2, IVec3 ivec3 as_ivec3, IVec4 ivec4 as_ivec4;
            signed i64: I64Vec2 i64vec2 as_i64vec2, I64Vec3 i64vec3 as_i64vec3, I64Vec4 i64vec4 as_i64vec4;
            signed isize: ISizeVec2 isizevec2 as_isizevec2, ISizeVec3 isizevec3 as_isizevec3, ISizeVec4 isizevec4 as_isizevec4;
            unsigned u8: U8Vec2 u8vec2 as_u8vec2, U8Vec3 u8vec3 as_u8vec3, U8Vec4 u8vec4 as_u8vec4;
            unsigned u16: U16Vec2 u16vec2 as_u16vec2, U16Vec3 u16vec3 as_u16vec3, U16Vec4 u16vec4 as_u16vec4;
            unsigned u32: UVec2 uvec2 as_uvec2, UVec3 uvec3 as_uvec3, UVec4 uvec4 as_uvec4;
            unsigned u64: U64Vec2 u64vec2 as_u64vec2, U64Vec3 u64vec3 as_u64vec3, U64Vec4 u64vec4 as_u64vec4;
            unsigned usize: USizeVec2 usizevec2 as_usizevec2, USizeVec3 usizevec3 as_usizevec3, USizeVec4 usizevec4 as_usizevec4;
        }
    };
}
pub(super) use with_vectors;

/// The scalars of a value, through any references, records and arrays. Padding is left out.
pub fn flatten(cx: &mut Lowering, val: Val) -> Flow<Vec<Val>> {
    let parts = match cx.load_through(val)? {
        Val::Record(kind, fields) if is_padding(&kind, 3) => fields[..3].to_vec(),
        Val::Record(_, fields) => fields.to_vec(),
        array @ Val::Array(_) => {
            let array = cx.fixed(array);
            let len = cx.len(&array)?;
            let Some(len) = cx.known(len) else { return cx.internal("an array has no length") };
            let item = |index: u64| {
                let index = cx.constant(index);
                cx.element(&array, index).map(Val::Ref)
            };
            (0..len).map(item).collect::<Flow<_>>()?
        }
        lane => return Ok(vec![lane]),
    };
    Ok(parts.into_iter().map(|part| flatten(cx, part)).collect::<Flow<Vec<_>>>()?.concat())
}

/// A value of this layout, from the first of these lanes, each cast to its place.
pub fn assemble(cx: &mut Lowering, layout: &Layout, lanes: &mut std::vec::IntoIter<Val>) -> Flow<Val> {
    Ok(match &layout.parts {
        &Parts::Scalar(ty, _) => match lanes.next() {
            Some(lane) => cx.convert(lane, NumberType::Plain(ty))?,
            None => return cx.internal("a lane is missing"),
        },
        Parts::Array(item, len) => Val::array((0..*len).map(|_| assemble(cx, item, lanes)).collect::<Flow<Vec<_>>>()?),
        Parts::Record(ty, fields) => {
            let kind = if let RecordType::Adt(of) = ty { Kind::Adt(Rc::new(of())) } else { Kind::Tuple };
            let field = |(at, (_, field)): (usize, &(usize, Layout))| {
                if is_padding(&kind, at) { Ok(cx.constant(0f32).into()) } else { assemble(cx, field, lanes) }
            };
            let fields = fields.iter().enumerate().map(field).collect::<Flow<_>>()?;
            Val::Record(kind, fields)
        }
        _ => return cx.internal("lanes were expected"),
    })
}

/// The results of `function` on the first lane of each operand, on the second, and so on.
fn apply(cx: &mut Lowering, operands: &[Val], function: Val) -> Flow<Vec<Val>> {
    let rows = operands.iter().map(|operand| flatten(cx, operand.clone())).collect::<Flow<Vec<_>>>()?;
    let function = cx.fixed(function);
    let lane = |at| cx.call_value(function.clone(), rows.iter().map(|row: &Vec<Val>| Val::clone(&row[at])).collect());
    (0..rows[0].len()).map(lane).collect()
}

fn mapped(cx: &mut Lowering, to: &Layout, operands: &[Val], function: Val) -> Flow<Val> {
    let lanes = apply(cx, operands, function)?;
    assemble(cx, to, &mut lanes.into_iter())
}

pub fn reshaped(cx: &mut Lowering, to: &Layout, from: Val) -> Flow<Val> {
    let lanes = flatten(cx, from)?;
    assemble(cx, to, &mut lanes.into_iter())
}

/// The first lanes of one value as another, cast as `as` does. Either may be a tuple or an array, nested or not.
#[twins]
pub fn reshape<To: Value>(from: impl Sized) -> To {
    builtin!(|cx, [from]| reshaped(cx, &To::layout(), from))
}

/// If `f` changes what it has captured, it comes by `&mut`.
#[twins]
pub fn each<A: Lanes, To: Lanes>(a: A, f: impl FnMut(A::Lane) -> To::Lane) -> To {
    builtin!(|cx, [a, f]| mapped(cx, &To::layout(), &[a], f))
}

#[twins]
pub fn pairwise<A: Lanes, B: Lanes, To: Lanes>(a: A, b: B, f: impl Fn(A::Lane, B::Lane) -> To::Lane) -> To {
    builtin!(|cx, [a, b, f]| mapped(cx, &To::layout(), &[a, b], f))
}

/// Whether each pair of lanes passes. All are tested, so that there is no branch.
#[twins]
pub fn all_pairs<A: Lanes, B: Lanes>(a: A, b: B, test: impl Fn(A::Lane, B::Lane) -> bool) -> bool {
    builtin!(|cx, [a, b, test]| {
        let start = Val::from(cx.constant(true));
        apply(cx, &[a, b], test)?.into_iter().try_fold(start, |all, one| cx.operator(BinaryOp::And, all, one))
    })
}

#[twins]
pub fn all_lanes<A: Lanes>(a: A, test: impl Fn(A::Lane) -> bool) -> bool {
    all_pairs(a, a, |lane, _| test(lane))
}

fn parts(cx: &mut Lowering, count: usize, part: Val) -> Flow<Vec<Val>> {
    let positions = Val::tuple((0..count as u64).map(|at| cx.constant(at).into()));
    apply(cx, &[positions], part)
}

/// A value whose parts, which are lanes or columns, come from their positions.
#[twins]
pub fn from_parts<To: Lanes, Part>(part: impl Fn(usize) -> Part) -> To {
    builtin!(|cx, [part]| parts(cx, To::PARTS, part).and_then(|parts| reshaped(cx, &To::layout(), Val::tuple(parts))))
}

/// Combines `count` terms from the left. The count is a constant, and there is no loop.
#[twins]
pub fn reduce<T>(count: usize, term: impl Fn(usize) -> T, combine: impl Fn(T, T) -> T) -> T {
    builtin!(|cx, [count, term, combine]| {
        let (count, combine) = (constant(cx, count)?, cx.fixed(combine));
        let terms = parts(cx, count, term)?;
        terms[1..].iter().try_fold(terms[0].clone(), |a, b| cx.call_value(combine.clone(), vec![a, b.clone()]))
    })
}

fn constant(cx: &mut Lowering, number: Val) -> Flow<usize> {
    let number = cx.scalar(number)?;
    cx.known(number).map_or_else(|| cx.internal("a constant was expected"), |number| Ok(number as usize))
}

/// The field at a constant position.
#[twins]
fn field<'a, Part>(whole: &impl Lanes, position: usize) -> &'a mut Part {
    builtin!(|cx, [whole, position]| {
        let position = constant(cx, position)?;
        cx.field(&cx.referent(whole)?, position).map(Val::Ref)
    })
}

/// The lane or the column at any index. It is checked.
#[twins]
pub fn part<'a, A: Lanes, Part>(whole: &A, index: usize) -> &'a mut Part {
    assert!(index < A::PARTS, "index out of bounds");
    if index == 0 {
        field(whole, 0)
    } else if A::PARTS == 2 || index == 1 {
        field(whole, 1)
    } else if A::PARTS == 3 || index == 2 {
        field(whole, 2)
    } else {
        field(whole, 3)
    }
}

/// A vector's lane at a constant position.
#[twins]
pub fn lane<A: Lanes>(vector: A, position: usize) -> A::Lane {
    *field(&vector, position)
}

/// The same vector, with another value at a constant position.
#[twins]
pub fn with_lane<A: Lanes>(vector: A, position: usize, value: A::Lane) -> A {
    from_parts(|at| if at == position { value } else { lane(vector, at) })
}

/// The first elements of a slice. It panics unless there are that many.
fn elements(cx: &mut Lowering, slice: Val, count: usize) -> Flow<Vec<Place>> {
    let (slice, last) = (cx.referent(slice)?, cx.constant(count as u64));
    let len = cx.len(&slice)?;
    let fits = cx.compare(CompareOp::Le, last, len);
    cx.check_that(fits, "range end index {} out of range for slice of length {}", &[last, len])?;
    let element = |index: u64| {
        let index = cx.constant(index);
        cx.element(&slice, index)
    };
    (0..count as u64).map(element).collect()
}

#[twins]
pub fn read_lanes<A: Lanes>(slice: &[A::Lane]) -> A {
    builtin!(|cx, [slice]| {
        let lanes = elements(cx, slice, A::LANES)?.into_iter().map(Val::Ref);
        reshaped(cx, &A::layout(), Val::tuple(lanes))
    })
}

#[twins]
pub fn write_lanes<A: Lanes>(a: A, slice: &mut [A::Lane]) {
    builtin!(|cx, [a, slice]| {
        let lanes = flatten(cx, a)?;
        elements(cx, slice, lanes.len())?.into_iter().zip(&lanes).try_for_each(|(to, lane)| cx.assign(to, lane))?;
        Ok(Val::unit())
    })
}
