//! Random loops that check an index made of their counter, on both sides of the length at which they fault.

use crate::Case;
use fastrand::Rng;
use ka_ir::BinaryOp::{Add, Max, Mul, Rem, Shl, Sub};
use ka_ir::*;

const TYPES: [Type; 5] = [Type::U64, Type::U64, Type::I64, Type::U32, Type::I32];
const EDGES: [i64; 9] = [-1, -7, (1 << 31) - 9, 1 << 31, (1 << 32) - 9, 1 << 32, 1 << 62, i64::MAX - 9, i64::MIN];
const PARAMS: usize = 3;

/// Launches of one kernel. In each, the length is at most one away from the greatest index.
///
/// Nothing is accessed at that index, so a missing check shows only as a missing fault.
pub fn affine_loops(seed: u64) -> Vec<Case> {
    let mut rng = Rng::with_seed(seed);
    let (kernel, items) = (kernel(&mut rng), rng.u64(1..100));
    let mut case = Case { kernel, shape: vec![items], scalars: Vec::new(), buffers: vec![vec![0; 8 * items as usize]] };
    let mut cases = Vec::new();
    for _ in 0..3 {
        let scalar = |_| if rng.u8(..4) == 0 { rng.choice(EDGES).unwrap() as u64 } else { rng.u64(..40) };
        case.scalars = (0..PARAMS).map(scalar).chain([u64::MAX]).collect();
        let found = case.interpret().expect("the program is valid").buffers.remove(0);
        let greatest = found.chunks(8).map(|it| u64::from_le_bytes(it.try_into().unwrap())).max().unwrap();
        for margin in [-1, 0, 1] {
            case.scalars[PARAMS] = greatest.wrapping_add_signed(margin);
            cases.push(case.clone());
        }
    }
    cases
}

/// Each item writes the greatest index that it checked.
fn kernel(rng: &mut Rng) -> Kernel {
    let mut kernel = Kernel { name: "affine".into(), rank: 1, narrow: rng.bool(), ..Kernel::default() };
    let space = Space::Buffer { slot: 0, access: Access::Write, element_size: 8 };
    let out = kernel.memories.push(MemoryDef { space, name: "".into() });
    let mut b = Builder::new(&mut kernel);
    let mut leaves = Vec::from_iter((0..=PARAMS).map(|_| {
        let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Plain, name: "".into() });
        b.value(Type::U64, Op::Param(param))
    }));
    let (len, id, [zero, nine]) =
        (leaves.remove(PARAMS), b.builtin(Builtin::GlobalIndex(0)), [0u64, 9].map(|it| b.constant(it)));
    let square = b.binary(Mul, id, id);
    leaves.extend([id, id, b.binary(Rem, square, nine)]);
    // After this, a vector can't start again.
    let before = if rng.bool() { b.load(Type::U64, out, id) } else { zero };
    b.store(out, id, before);

    let (greatest, ty) = (b.var("", zero), rng.choice(TYPES).unwrap());
    let [start, trips] = [(); 2].map(|()| rng.choice(&leaves[..PARAMS + 2]).copied().unwrap());
    let trips = b.binary(Rem, trips, nine);
    let [start, trips] = [start, trips].map(|it| b.cast(it, ty));
    let end = b.binary(Add, start, trips);
    b.count(start, end, |b, _, counter| {
        leaves.extend([counter; 3]);
        let index = expression(b, rng, &leaves, Type::U64, 3);
        let holds = b.compare(if rng.u8(..4) == 0 { CompareOp::Le } else { CompareOp::Lt }, index, len);
        let site = b.kernel.sites.push(FaultSite { message: Vec::new(), at: b.at });
        b.push(StmtKind::Check { holds, site, values: Vec::new() });
        let so_far = b.get(greatest);
        let next = b.binary(Max, so_far, index);
        b.set(greatest, next);
    });
    let greatest = b.get(greatest);
    b.store(out, id, greatest);
    kernel.body = b.finish();
    kernel
}

fn expression(b: &mut Builder<'_>, rng: &mut Rng, leaves: &[Value], ty: Type, depth: u32) -> Value {
    if depth == 0 || rng.u8(..6) == 0 {
        return b.cast(*rng.choice(leaves).unwrap(), ty);
    }
    let own = if rng.u8(..4) == 0 { rng.choice(TYPES).unwrap() } else { ty };
    let (op, left) = (rng.choice([Add, Add, Add, Sub, Mul, Shl]).unwrap(), expression(b, rng, leaves, own, depth - 1));
    let right = match op == Shl || rng.u8(..4) == 0 {
        true => b.constant(Constant::from_int(own, rng.i128(-1..6))),
        false => expression(b, rng, leaves, own, depth - 1),
    };
    let result = b.binary(op, left, right);
    b.cast(result, ty)
}
