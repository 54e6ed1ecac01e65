//! Lays a range of up to six dimensions out on WebGPU's three axes.
//!
//! A workgroup is one row of items. Groups of the last dimension go along axis 0, those of the one before it
//! along axis 1, and all the others along axis 2. An axis with too many groups takes several dispatches.

use super::Target;
use super::arguments::{Arguments, Source};
use ka_ir::BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub};
use ka_ir::Intrinsic::{LocalId, WorkgroupId};
use ka_ir::{Builder, Builtin, CompareOp, Constant, Kernel, MAX_RANK, Op, Param, ParamRole, StmtKind, Type, Value};
use rustc_hash::FxHashMap;

/// A group that the kernel leaves open has 2 to this power items.
const OPEN_GROUP_BITS: u32 = 8;
pub const OPEN_GROUP_SIZE: u32 = 1 << OPEN_GROUP_BITS;

/// The most items that lavapipe runs as one vector.
const LAVAPIPE_LANES: u32 = 16;

/// The bits that [`Source::Tile`] has for each dimension.
const TILE_FIELD: u32 = 4;

pub struct Grid {
    rank: u8,
    group: Option<Vec<u32>>,
}

/// Where an item is along one dimension.
#[derive(Clone, Copy)]
struct Position {
    shape: Value,
    group: Value,
    local: Value,
    global: Value,
}

impl Grid {
    pub fn new(kernel: &Kernel) -> Self {
        let row = (kernel.rank == 1).then(|| vec![OPEN_GROUP_SIZE]);
        Self { rank: kernel.rank, group: kernel.group.clone().or(row) }
    }

    pub fn group_size(&self) -> u32 {
        self.group.as_ref().map_or(OPEN_GROUP_SIZE, |group| group.iter().product())
    }

    fn axis(&self, dimension: u8) -> u8 {
        (self.rank - 1 - dimension).min(2)
    }

    /// Computes the builtins and the launch's scalars at the kernel's start, where padding then returns.
    pub fn define_ambients(
        &self,
        kernel: &mut Kernel,
        arguments: &mut Arguments,
        may_be_ragged: bool,
        target: &Target,
    ) {
        let mut used = Vec::new();
        kernel.for_each_use_in(&kernel.body, |value| used.push(value));
        let body = std::mem::take(&mut kernel.body);
        let mut b = Builder::new(kernel);
        // Lavapipe's loops wait for the spare lanes of a group's last vector, which load only zeros.
        if target.is_lavapipe && !self.group_size().is_multiple_of(LAVAPIPE_LANES) {
            let local = b.intrinsic(Type::U32, LocalId, &[]);
            let size = b.constant(self.group_size());
            let is_spare = b.compare(CompareOp::Le, size, local);
            b.when(is_spare, |b| b.push(StmtKind::Return));
        }
        let positions = self.positions(&mut b, arguments);
        if may_be_ragged {
            let past = Vec::from_iter(positions.iter().map(|at| b.compare(CompareOp::Le, at.shape, at.global)));
            let is_padding = past.into_iter().reduce(|x, y| b.binary(Or, x, y)).expect("a range has a dimension");
            b.when(is_padding, |b| b.push(StmtKind::Return));
        }
        let (mut renamed, mut defined) = (FxHashMap::default(), FxHashMap::default());
        for value in used {
            let op = b.kernel.op(value).clone();
            let new = match op {
                Op::Param(param) if !arguments.has(param) => {
                    *defined.entry(op).or_insert_with(|| scalar(&mut b, arguments, param))
                }
                Op::Builtin(builtin) => *defined.entry(op).or_insert_with(|| {
                    let index = match builtin {
                        Builtin::GlobalIndex(d) => positions[usize::from(d)].global,
                        Builtin::GlobalShape(d) => positions[usize::from(d)].shape,
                        Builtin::GroupIndex(d) => positions[usize::from(d)].group,
                        Builtin::LocalIndex(d) => positions[usize::from(d)].local,
                        Builtin::GroupShape(_) => unreachable!("the optimiser makes it a constant"),
                    };
                    b.convert(index, Type::U64)
                }),
                _ => continue,
            };
            renamed.insert(value, new);
        }
        b.extend(body);
        kernel.body = b.finish();
        kernel.rename(&renamed);
    }

    fn positions(&self, b: &mut Builder<'_>, arguments: &mut Arguments) -> Vec<Position> {
        let ty = if b.kernel.narrow { Type::U32 } else { Type::U64 };
        let id = |b: &mut Builder<'_>, intrinsic| {
            let id = b.intrinsic(Type::U32, intrinsic, &[]);
            b.convert(id, ty)
        };
        // What is left of each id, once the later dimensions have taken their parts.
        let mut locals = id(b, LocalId);
        let mut groups = Vec::from_iter((0..=self.axis(0)).map(|axis| {
            let (first, id) = (arguments.get(b, Source::FirstGroup(axis), ty), id(b, WorkgroupId(axis)));
            b.binary(Add, first, id)
        }));
        let mut positions = Vec::new();
        for d in (0..self.rank).rev() {
            let shape = arguments.get(b, Source::Shape(d), ty);
            let (extent, mut local);
            if let Some(group) = &self.group {
                extent = b.constant(Constant::from_bits(ty, group[usize::from(d)].into()));
                local = locals;
                if d > 0 {
                    (local, locals) = (b.binary(Rem, locals, extent), b.binary(Div, locals, extent));
                }
            } else {
                let tile = arguments.get(b, Source::Tile, Type::U32);
                let field = b.with(Shr, tile, (TILE_FIELD * u32::from(d)).into());
                let bits = b.with(And, field, (1 << TILE_FIELD) - 1);
                let (bits, one) = (b.convert(bits, ty), b.constant(Constant::from_bits(ty, 1)));
                extent = b.binary(Shl, one, bits);
                let mask = b.with(Sub, extent, 1);
                (local, locals) = (b.binary(And, locals, mask), b.binary(Shr, locals, bits));
            }
            let axis = &mut groups[usize::from(self.axis(d))];
            let mut group = *axis;
            if d > 0 && self.axis(d) == 2 {
                let last_item = b.with(Sub, shape, 1);
                let last_group = b.binary(Div, last_item, extent);
                let count = b.with(Add, last_group, 1);
                (group, *axis) = (b.binary(Rem, *axis, count), b.binary(Div, *axis, count));
            }
            let first = b.binary(Mul, group, extent);
            positions.push(Position { shape, group, local, global: b.binary(Add, first, local) });
        }
        positions.reverse();
        positions
    }

    /// The number of groups along each axis, and the value of [`Source::Tile`].
    pub fn groups(&self, shape: &[u64]) -> ([u64; 3], u32) {
        let bits = if self.group.is_some() { [0; MAX_RANK] } else { Self::tile(shape) };
        let mut groups = [1; 3];
        for (d, items) in shape.iter().enumerate() {
            let extent = self.group.as_ref().map_or(1 << bits[d], |group| group[d]);
            groups[usize::from(self.axis(d as u8))] *= items.div_ceil(extent.into());
        }
        (groups, bits.iter().rev().fold(0, |tile, bits| tile << TILE_FIELD | bits))
    }

    /// The logarithm of each extent of an open group: rows of up to 32, and longer ones if room is left.
    fn tile(shape: &[u64]) -> [u32; MAX_RANK] {
        let (mut bits, mut room) = ([0; MAX_RANK], OPEN_GROUP_BITS);
        for most in [5, OPEN_GROUP_BITS] {
            for (bits, &items) in bits.iter_mut().zip(shape).rev() {
                let wanted = (u64::BITS - (items - 1).leading_zeros()).min(most);
                let more = (wanted - *bits).min(room);
                (*bits, room) = (*bits + more, room - more);
            }
        }
        // The first dimension takes the rest as padding, so that no two items of a group are the same.
        bits[0] += room;
        bits
    }
}

/// One of the launch's scalars, from as few words as hold it.
fn scalar(b: &mut Builder<'_>, arguments: &mut Arguments, param: Param) -> Value {
    let (ty, role) = (b.kernel.params[param].ty, b.kernel.params[param].role);
    let is_short = ty.size() <= 4 || (b.kernel.narrow && role != ParamRole::Plain);
    let bits = arguments.get(b, Source::Scalar(param), if is_short { Type::U32 } else { Type::U64 });
    b.value_of_bits(bits, ty)
}
