use crate::{Given, below, kernel, with};
use ka_ir::{BinaryOp, Builder, Copier, Intrinsic, LabelDef, MemoryDef, Space, StmtKind, Type, validate};

#[track_caller]
fn assert_refused(why: &str, write: impl FnOnce(&mut Builder<'_>, Given)) {
    let error = validate(&kernel(write)).unwrap_err().to_string();
    assert!(error.contains(why) && error.contains("k.rs:1"), "{error}");
}

#[test]
fn scopes() {
    assert_refused("out of scope", |b, Given { out, n, local }| {
        let (condition, mut inner) = (below(b, n, 3), n);
        b.when(condition, |b| inner = with(b, n, BinaryOp::Add, 1));
        b.store(out, local, inner);
    });
    assert_refused("defined twice", |b, Given { n, .. }| {
        let value = with(b, n, BinaryOp::Add, 1);
        b.push(StmtKind::Let(value));
    });
}

#[test]
fn types() {
    assert_refused("where a bool is needed", |b, Given { n, .. }| b.when(n, |_| {}));
    assert_refused("cannot give a u64", |b, Given { n, .. }| _ = b.binary(BinaryOp::CopySign, n, n));
}

#[test]
fn labels() {
    assert_refused("names no loop", |b, _| b.block(|b, label| b.push(StmtKind::Continue(label))));
    assert_refused("outside its target", |b, _| {
        let label = b.kernel.labels.push(LabelDef);
        b.push(StmtKind::Break(label));
    });
    assert_refused("follows a jump", |b, _| {
        [StmtKind::Return, StmtKind::Fence].into_iter().for_each(|kind| b.push(kind))
    });
}

#[test]
fn spaces() {
    assert_refused("accessed as bool", |b, Given { out, n, .. }| _ = b.load(Type::Bool, out, n));
    assert_refused("is written", |b, Given { n, .. }| {
        let space = Space::Constant { ty: Type::U64, bits: [1].into() };
        let table = b.kernel.memories.push(MemoryDef { space, name: "table".into() });
        b.store(table, n, n);
    });
}

#[test]
fn a_statement_stands_once_but_may_be_copied() {
    let fence = |b: &mut Builder<'_>| b.nested(|b| b.push(StmtKind::Fence));
    assert_refused("stands twice", |b, _| {
        let fence = fence(b);
        b.extend([fence.clone(), fence].concat());
    });
    let copied = kernel(|b, _| {
        let fence = fence(b);
        let copy = Copier::default().copy(b.kernel, &fence);
        b.extend([fence, copy].concat());
    });
    validate(&copied).unwrap();
}

#[test]
fn intrinsics() {
    assert_refused("where a u16 is needed", |b, Given { n, .. }| _ = b.intrinsic(Type::F32, Intrinsic::F16ToF32, &[n]));
    assert_refused("cannot give a u64", |b, Given { n, .. }| _ = b.intrinsic(Type::U64, Intrinsic::Erf, &[n]));
    assert_refused("cannot give a u32", |b, _| _ = b.intrinsic(Type::U32, Intrinsic::WorkgroupId(3), &[]));
}
