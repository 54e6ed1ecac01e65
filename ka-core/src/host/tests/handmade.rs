//! Kernels that are written straight in IR.
//!
//! Each takes a buffer to write, a buffer to read, a length and an inner stride. They differ in their bodies.

use crate::host::launch::arguments::Arguments;
use crate::host::memory::storage::Region;
use crate::kernel::{GroupShape, KernelSource, Target};
use crate::{DeviceSlice, Error, ErrorKind, Kernel, Result};
use ka_ir::*;
use std::any::TypeId;
use std::marker::PhantomData;

pub struct Handmade<'a, B> {
    pub buffers: Vec<(&'a Region, Access)>,
    pub scalars: Vec<u64>,
    pub refusal: Option<&'static str>,
    body: PhantomData<B>,
}

pub fn kernel<'a, B: Body>(to: &'a mut DeviceSlice<u32>, from: &'a DeviceSlice<u32>) -> Handmade<'a, B> {
    let scalars = vec![to.len() as u64, 1];
    let buffers = vec![(to.region(), Access::Write), (from.region(), Access::Read)];
    Handmade { buffers, scalars, refusal: None, body: PhantomData }
}

pub trait Body: 'static {
    const NAME: &str;
    const GROUP: Option<usize> = None;

    fn write(builder: &mut Builder<'_>) -> Result<()>;
}

impl<B: Body> Kernel for Handmade<'_, B> {
    fn source(&self) -> KernelSource {
        let group = || B::GROUP.map(|size| GroupShape::from_slice(&[size]));
        let lower = |target: &_, _: &[_]| Ok((lower::<B>(target)?, Default::default()));
        KernelSource { key: TypeId::of::<B>(), name: B::NAME, generics: || "<u32>".into(), group, lower }
    }

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.scalars.iter().for_each(|&bits| arguments.scalar(bits));
        self.buffers.iter().for_each(|&(region, access)| arguments.buffer(region, access));
        self.refusal.into_iter().for_each(|reason| arguments.refuse(reason));
    }
}

fn line(line: u32) -> Location {
    Location { file: "made.rs", line }
}

fn lower<B: Body>(target: &Target) -> Result<ka_ir::Kernel> {
    let rank = target.rank.unwrap_or(1);
    let mut kernel = ka_ir::Kernel { name: B::NAME.into(), at: line(1), rank, ..Default::default() };
    let offsets = vec![ParamRole::Extent; if target.has_offset { rank.into() } else { 0 }];
    for role in [ParamRole::Extent, ParamRole::InnerStride].into_iter().chain(offsets) {
        kernel.params.push(ParamDef { ty: Type::U64, role, name: "".into() });
    }
    for (slot, access) in [(0, Access::Write), (1, Access::Read)] {
        kernel.memories.push(MemoryDef { space: Space::Buffer { slot, access, element_size: 4 }, name: "".into() });
    }
    let text = |text: &str| Piece::Text(text.into());
    let number = Piece::Display(Type::U64);
    let message = vec![text("index out of bounds: the len is "), number.clone(), text(" but the index is "), number];
    kernel.sites.push(FaultSite { message, at: line(3) });
    let mut builder = Builder::new(&mut kernel);
    builder.at = line(2);
    B::write(&mut builder)?;
    kernel.body = builder.finish();
    Ok(kernel)
}

/// `to[index * stride] = value`, with its check.
fn store(builder: &mut Builder<'_>, index: Value, value: Value) {
    let [len, stride] = [0, 1].map(|param| builder.value(Type::U64, Op::Param(Param::new(param))));
    let index = builder.binary(BinaryOp::Mul, index, stride);
    let holds = builder.compare(CompareOp::Lt, index, len);
    builder.push(StmtKind::Check { holds, site: Site::new(0), values: vec![len, index] });
    let value = builder.cast(value, Type::U32);
    builder.store(Memory::new(0), index, value);
}

fn store_mine(builder: &mut Builder<'_>, value: Value) {
    let index = builder.builtin(Builtin::GlobalIndex(0));
    store(builder, index, value);
}

/// `from[index]`, with no check, as a `u64`.
fn load(builder: &mut Builder<'_>, index: Value) -> Value {
    let loaded = builder.load(Type::U32, Memory::new(1), index);
    builder.cast(loaded, Type::U64)
}

/// Writes and reads an array at indices that no pass can know.
fn use_array(builder: &mut Builder<'_>, space: Space) {
    let array = builder.kernel.memories.push(MemoryDef { space, name: "".into() });
    let id = builder.builtin(Builtin::GlobalIndex(0));
    let index = load(builder, id);
    builder.store(array, index, id);
    let value = builder.load(Type::U64, array, id);
    store_mine(builder, value);
}

macro_rules! bodies {
    ($($name:ident $(group $group:literal)? |$builder:ident| $body:block)*) => {$(
        pub struct $name;

        impl Body for $name {
            const NAME: &str = stringify!($name);
            $(const GROUP: Option<usize> = Some($group);)?

            #[allow(unreachable_code)]
            fn write($builder: &mut Builder<'_>) -> Result<()> {
                $body;
                Ok(())
            }
        }
    )*};
}

bodies! {
    Plain |builder| {
        let id = builder.builtin(Builtin::GlobalIndex(0));
        store_mine(builder, id);
    }
    Observer |builder| {
        let extent = builder.builtin(Builtin::GroupShape(0));
        store_mine(builder, extent);
    }
    Cooperator |builder| {
        Plain::write(builder)?;
        builder.push(StmtKind::Barrier);
        Observer::write(builder)?;
    }
    Fixed group 32 |builder| { Cooperator::write(builder)? }
    Divergent |builder| {
        let (local, five) = (builder.builtin(Builtin::LocalIndex(0)), builder.constant(5u64));
        let few = builder.compare(CompareOp::Lt, local, five);
        builder.when(few, |builder| Cooperator::write(builder).unwrap());
    }
    Double |builder| {
        let id = builder.builtin(Builtin::GlobalIndex(0));
        let id = builder.cast(id, Type::F64);
        let root = builder.unary(UnaryOp::Sqrt, id);
        store_mine(builder, root);
    }
    WideAtomic |builder| {
        let (zero, one) = (builder.constant(0u64), builder.constant(1u64));
        let address = Address { memory: Memory::new(0), index: zero };
        builder.value(Type::U64, Op::Atomic(AtomicOp::Update(BinaryOp::Add), address, vec![one]));
    }
    MuchShared |builder| { use_array(builder, Space::Shared { ty: Type::U64, len: 2049 }) }
    EnoughShared |builder| { use_array(builder, Space::Shared { ty: Type::U64, len: 2048 }) }
    MuchPrivate |builder| { use_array(builder, Space::Private { ty: Type::U64, len: 2049 }) }
    Scatter |builder| {
        let (zero, end) = (builder.constant(0u64), builder.builtin(Builtin::GlobalShape(0)));
        builder.count(zero, end, |builder, _, position| {
            let index = load(builder, position);
            store(builder, index, position);
        });
    }
    Malformed |builder| { builder.push(StmtKind::Break(Label::new(7))) }
    Unlowerable |_builder| { return Err(Error::new(ErrorKind::Unsupported, "it recurses")) }
}
