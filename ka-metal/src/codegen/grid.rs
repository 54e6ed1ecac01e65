//! The limits of WebGPU's grid, where a workgroup is one row of items, and how a kernel gets what is known at launch.

use super::Target;
use super::arguments::{Arguments, Source};
use super::scratch::Scratch;
use ka_ir::grid::{Argument, Layout, Limits, PORTABLE_GROUPS, Tile};
use ka_ir::{Builder, Builtin, CompareOp, Intrinsic, Kernel, Op, Param, ParamRole, StmtKind, Type, Value};
use rustc_hash::FxHashMap;

/// The items in a group that the kernel leaves open.
pub const OPEN_GROUP_SIZE: u32 = 256;

/// A shader states its group's size, so every tile is padded to it.
pub const TILE: Tile = Tile { size: OPEN_GROUP_SIZE, width: 32, is_coarse: false, is_padded: true };

/// The most items that lavapipe runs as one vector.
const LAVAPIPE_LANES: u32 = 16;

pub fn group_size(kernel: &Kernel) -> u32 {
    kernel.group.as_ref().map_or(OPEN_GROUP_SIZE, |group| group.iter().product())
}

pub fn layout(kernel: &mut Kernel, scratch: Option<Scratch>) -> Layout {
    if kernel.rank == 1 {
        // It has only one tile to choose from.
        kernel.group.get_or_insert_with(|| vec![OPEN_GROUP_SIZE]);
    }
    let groups = scratch.map_or([PORTABLE_GROUPS; 3], |scratch| [scratch.groups.min(PORTABLE_GROUPS), 1, 1]);
    let limits = Limits { workgroup: [u32::MAX, 1, 1], groups, items: u64::MAX, tiles_in_rows: true, is_wide: false };
    Layout::new(kernel, limits)
}

/// Computes the builtins and the launch's scalars at the kernel's start.
pub fn define_ambients(
    kernel: &mut Kernel,
    layout: &Layout,
    arguments: &mut Arguments,
    may_be_ragged: bool,
    target: &Target,
) {
    layout.apply(kernel, may_be_ragged, &mut |b, argument, ty| arguments.get(b, Source::Grid(argument), ty));
    let (size, extent) = (group_size(kernel), if kernel.narrow { Type::U32 } else { Type::U64 });
    let mut used = Vec::new();
    kernel.for_each_use_in(&kernel.body, |value| used.push(value));
    let (mut renamed, mut defined) = (FxHashMap::default(), FxHashMap::default());
    kernel.rebuild(|b, body| {
        // Lavapipe's loops wait for the spare lanes of a group's last vector, which load only zeros.
        if target.is_lavapipe && !size.is_multiple_of(LAVAPIPE_LANES) {
            let (size, local) = (b.constant(size), b.intrinsic(Type::U32, Intrinsic::LocalId(0), &[]));
            let is_spare = b.compare(CompareOp::Le, size, local);
            b.when(is_spare, |b| b.push(StmtKind::Return));
        }
        for value in used {
            let op = b.kernel.op(value).clone();
            let new = match op {
                Op::Param(param) if !arguments.has(param) => {
                    *defined.entry(op).or_insert_with(|| scalar(b, arguments, param))
                }
                Op::Builtin(Builtin::GlobalShape(d)) => *defined.entry(op).or_insert_with(|| {
                    let shape = arguments.get(b, Source::Grid(Argument::Shape(d)), extent);
                    b.convert(shape, Type::U64)
                }),
                _ => continue,
            };
            renamed.insert(value, new);
        }
        b.extend(body);
    });
    kernel.rename(&renamed);
}

/// One of the launch's scalars, from as few words as hold it.
fn scalar(b: &mut Builder<'_>, arguments: &mut Arguments, param: Param) -> Value {
    let (ty, role) = (b.kernel.params[param].ty, b.kernel.params[param].role);
    let is_short = ty.size() <= 4 || (b.kernel.narrow && role != ParamRole::Plain);
    let bits = arguments.get(b, Source::Scalar(param), if is_short { Type::U32 } else { Type::U64 });
    b.value_of_bits(bits, ty)
}
