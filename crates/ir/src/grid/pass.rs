//! Computes where an item is, from what the driver tells it.

use super::{Argument, Layout, TILE_FIELD};
use crate::BinaryOp::{Add, And, Div, Mul, MulHigh, Or, Rem, Shl, Shr, Sub};
use crate::Intrinsic::{LocalId, LocalSize, WorkgroupId};
use crate::passes::{hide_constant_operands, set_signs_by_bits};
use crate::{Builder, Builtin, CompareOp, Kernel, Op, Param, ParamDef, ParamRole, StmtKind, Type, Value};
use rustc_hash::FxHashMap;

/// A parameter that the pass has added.
pub type Parameter = (Param, Argument);

/// What a writer needs to know of a kernel that has been through the pass.
pub struct Placed {
    /// What stands for each [`Builtin::GlobalIndex`].
    pub indices: Vec<Value>,
    /// The new parameters.
    pub parameters: Vec<Parameter>,
}

impl Placed {
    /// Runs the passes by which a GPU's floats have the bits that the IR says, whatever its compiler can see.
    pub fn keep_float_bits(&mut self, kernel: &mut Kernel) {
        let mut made = None;
        let mut zero = |b: &mut Builder<'_>| {
            *made.get_or_insert_with(|| add_parameter(b, &mut self.parameters, Argument::Zero, Type::U32))
        };
        set_signs_by_bits(kernel, &mut zero);
        if !kernel.fast_math {
            hide_constant_operands(kernel, &mut zero);
        }
    }
}

fn add_parameter(b: &mut Builder<'_>, parameters: &mut Vec<Parameter>, argument: Argument, ty: Type) -> Value {
    let param = b.kernel.params.push(ParamDef { ty, role: ParamRole::Plain, name: argument.name().into() });
    parameters.push((param, argument));
    b.value(ty, Op::Param(param))
}

type Get<'a> = &'a mut dyn FnMut(&mut Builder<'_>, Argument, Type) -> Value;

impl Layout {
    /// Leaves no builtin but [`Builtin::GlobalShape`]: the kernel's start computes the others. If the last groups may be
    /// ragged, their padding then returns. `get` gives an argument in a type. The result is the item's index.
    pub fn apply(&self, kernel: &mut Kernel, may_be_ragged: bool, get: Get<'_>) -> Vec<Value> {
        let mut builtins = Vec::new();
        kernel.for_each_use_in(&kernel.body, |value| {
            builtins.extend(if let Op::Builtin(builtin) = *kernel.op(value) { Some((value, builtin)) } else { None });
        });
        let (mut indices, mut renamed) = (Vec::new(), FxHashMap::default());
        kernel.rebuild(|b, body| {
            let (groups, in_group) = (self.groups(b, get), self.in_group(b, get));
            for (&group, &(local, extent)) in groups.iter().zip(&in_group) {
                let first = b.binary(Mul, group, extent);
                indices.push(b.binary(Add, first, local));
            }
            if may_be_ragged {
                let is_past = Vec::from_iter((0..self.rank).rev().map(|d| {
                    let shape = get(b, Argument::Shape(d as u8), self.index_type());
                    b.compare(CompareOp::Le, shape, indices[d])
                }));
                let is_padding = is_past.into_iter().reduce(|x, y| b.binary(Or, x, y));
                b.when(is_padding.expect("a range has a dimension"), |b| b.push(StmtKind::Return));
            }
            let mut widened = FxHashMap::default();
            for (value, builtin) in builtins {
                let new = match builtin {
                    Builtin::GlobalIndex(d) => indices[usize::from(d)],
                    Builtin::GroupIndex(d) => groups[usize::from(d)],
                    Builtin::LocalIndex(d) => in_group[usize::from(d)].0,
                    Builtin::GroupShape(d) => in_group[usize::from(d)].1,
                    Builtin::GlobalShape(_) => continue,
                };
                renamed.insert(value, *widened.entry(new).or_insert_with(|| b.convert(new, Type::U64)));
            }
            b.extend(body);
        });
        kernel.rename(&renamed);
        indices
    }

    /// As [`apply`](Self::apply), with a new parameter for each argument but the shape.
    pub fn apply_with_parameters(&self, kernel: &mut Kernel, may_be_ragged: bool) -> Placed {
        let mut parameters = Vec::new();
        let indices = self.apply(kernel, may_be_ragged, &mut |b, argument, ty| {
            if let Argument::Shape(d) = argument {
                let shape = b.builtin(Builtin::GlobalShape(d));
                return b.convert(shape, ty);
            }
            add_parameter(b, &mut parameters, argument, ty)
        });
        Placed { indices, parameters }
    }

    /// The position of the item's group in each dimension.
    fn groups(&self, b: &mut Builder<'_>, get: Get<'_>) -> Vec<Value> {
        let (ty, mut outer) = (self.index_type(), None);
        self.last_to_first(|d| {
            let axis = self.after(d).min(2) as u8;
            let mut id = outer.unwrap_or_else(|| b.intrinsic(Type::U32, WorkgroupId(axis), &[]));
            if axis == 2 && d > 0 {
                let [count, reciprocal] =
                    [Argument::Count, Argument::Reciprocal].map(|it| get(b, it(d as u8), Type::U32));
                let next = b.with(Add, id, 1);
                let quotient = *outer.insert(b.binary(MulHigh, next, reciprocal));
                let whole = b.binary(Mul, quotient, count);
                id = b.binary(Sub, id, whole);
            }
            let id = b.convert(id, ty);
            let origin = self.has_origin(d).then(|| get(b, Argument::Origin(d as u8), ty));
            origin.map_or(id, |origin| b.binary(Add, origin, id))
        })
    }

    /// The item's position in its group, and the group's extent, in each dimension.
    fn in_group(&self, b: &mut Builder<'_>, get: Get<'_>) -> Vec<(Value, Value)> {
        // What is left of the position in a row, once the later dimensions have taken their parts.
        let mut row = self.is_row.then(|| b.intrinsic(Type::U32, LocalId(0), &[]));
        let tile = (self.is_row && self.group.is_none()).then(|| get(b, Argument::Tile, Type::U32));
        self.last_to_first(|d| {
            let (axis, fixed) = (self.after(d) as u8, self.group.as_ref().map(|group| group[d]));
            let (local, extent) = match (&mut row, fixed) {
                (_, Some(1)) => (b.constant(0u32), b.constant(1u32)),
                (None, None) if axis > 2 => (b.constant(0u32), b.constant(1u32)),
                (None, None) => [LocalId(axis), LocalSize(axis)].map(|it| b.intrinsic(Type::U32, it, &[])).into(),
                (None, Some(extent)) => (b.intrinsic(Type::U32, LocalId(axis), &[]), b.constant(extent)),
                (Some(row), Some(extent)) if d == 0 => (*row, b.constant(extent)),
                (Some(row), Some(extent)) => {
                    let local = b.with(Rem, *row, extent.into());
                    *row = b.with(Div, *row, extent.into());
                    (local, b.constant(extent))
                }
                (Some(row), None) => {
                    let field = b.with(Shr, tile.expect("it is open"), u64::from(TILE_FIELD) * d as u64);
                    let (bits, one) = (b.with(And, field, (1 << TILE_FIELD) - 1), b.constant(1u32));
                    let extent = b.binary(Shl, one, bits);
                    let mask = b.with(Sub, extent, 1);
                    let local = b.binary(And, *row, mask);
                    *row = b.binary(Shr, *row, bits);
                    (local, extent)
                }
            };
            (b.convert(local, self.index_type()), b.convert(extent, self.index_type()))
        })
    }

    fn last_to_first<T>(&self, each: impl FnMut(usize) -> T) -> Vec<T> {
        let mut all = Vec::from_iter((0..self.rank).rev().map(each));
        all.reverse();
        all
    }
}
