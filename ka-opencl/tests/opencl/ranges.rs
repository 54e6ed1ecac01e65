//! Exactly the items of a range run, and each knows where it is.

use crate::support::*;
use ka_core::ErrorKind;
use ka_fuzz::Case;
use ka_ir::*;

/// Each item adds, at its row-major position, a number made of all its builtins.
fn positions(shape: &[u64], group: Option<&[u32]>) -> Case {
    case(shape, group, [vec![0; shape.iter().product::<u64>() as usize]], |b, [out]| {
        let (mut position, mut digest) = (b.constant(0u64), b.constant(1u64));
        for d in 0..shape.len() as u8 {
            let (extent, index) = (b.builtin(Builtin::GlobalShape(d)), b.builtin(Builtin::GlobalIndex(d)));
            position = b.binary(BinaryOp::Mul, position, extent);
            position = b.binary(BinaryOp::Add, position, index);
            for builtin in group.iter().flat_map(|_| [Builtin::GroupIndex(d), Builtin::LocalIndex(d)]) {
                let (builtin, shifted) = (b.builtin(builtin), with(b, digest, BinaryOp::Mul, 31));
                digest = b.binary(BinaryOp::Add, shifted, builtin);
            }
        }
        let digest = b.cast(digest, Type::U32);
        b.value(
            Type::U32,
            Op::Atomic(AtomicOp::Update(BinaryOp::Add), Address { memory: out, index: position }, vec![digest]),
        );
    })
}

#[test]
fn with_no_group_each_item_runs_once() {
    for shape in [&[1][..], &[1001], &[70_001, 2], &[3, 5, 70], &[3, 2, 5, 2, 3, 7]] {
        assert!(output(&positions(shape, None)).iter().all(|&runs| runs == 1), "{shape:?}");
    }
}

#[test]
fn ragged_groups_agree_with_the_interpreter() {
    let launches: [(&[u64], &[u32]); 4] = [
        (&[100], &[24]),
        (&[70_001, 3], &[1, 2]),
        (&[5, 4, 9], &[2, 3, 4]),
        (&[3, 4, 3, 5, 2, 7], &[2, 3, 1, 2, 1, 4]),
    ];
    for (shape, group) in launches {
        let case = positions(shape, Some(group));
        assert!(run(&case) == case.interpret().unwrap(), "{shape:?} in groups of {group:?}");
    }
}

/// Each item fills 16 KiB of its own, and reads it back after a barrier if it has a group.
fn large_array(items: u32, has_group: bool) -> Case {
    case(&[items.into()], has_group.then_some(&[items]), [vec![0; items as usize]], |b, [out]| {
        let array = memory(b, Space::Private { ty: Type::U32, len: 4096 });
        let (i, start, end) = (b.builtin(Builtin::GlobalIndex(0)), b.constant(0u64), b.constant(4096u64));
        b.count(start, end, |b, _, index| store_u32(b, array, index, index));
        if has_group {
            b.push(StmtKind::Barrier);
        }
        let value = b.load(Type::U32, array, i);
        b.store(out, i, value);
    })
}

#[test]
fn large_private_arrays_work_or_are_refused() {
    assert_eq!(output(&large_array(1024, false)), Vec::from_iter(0..1024));
    assert_eq!(output(&large_array(16, true)), Vec::from_iter(0..16));
    let case = large_array(1024, true);
    // SAFETY: the kernel stays inside its memories.
    match unsafe { case.run(&*driver()) } {
        Ok(outcome) => assert_eq!(outcome, case.interpret().unwrap()),
        Err(error) => assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}"),
    }
}
