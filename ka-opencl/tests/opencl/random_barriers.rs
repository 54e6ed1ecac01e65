//! Random nests of branches, loops, jumps and exits round barriers agree with the interpreter.

use crate::support::*;
use BinaryOp::*;
use fastrand::Rng;
use ka_fuzz::Case;
use ka_ir::*;

const GROUP: u32 = 8;
const ITEMS: u32 = 3 * GROUP;

struct Generator {
    rng: Rng,
    /// What the item has seen so far, mixed into one number.
    digest: Var,
    tile: Memory,
    out: Memory,
    /// The same in a whole group.
    uniform: Vec<Value>,
    /// The ways to leave the enclosing statements.
    jumps: Vec<StmtKind>,
}

impl Generator {
    /// Whether `value`, moved a little, is a multiple of `divisor`.
    fn sometimes(&mut self, b: &mut Builder<'_>, value: Value, divisor: i128) -> Value {
        let moved = with(b, value, Add, self.rng.i128(0..9));
        let rest = with(b, moved, Rem, divisor);
        is(b, rest, CompareOp::Eq, 0)
    }

    fn uniform(&mut self) -> Value {
        self.uniform[self.rng.usize(..self.uniform.len())]
    }

    fn mix(&mut self, b: &mut Builder<'_>, value: Value) {
        let old = b.get(self.digest);
        let scaled = with(b, old, Mul, 31);
        let new = b.binary(Add, scaled, value);
        b.set(self.digest, new);
        let i = b.builtin(Builtin::GlobalIndex(0));
        store_u32(b, self.out, i, new);
    }

    fn block(&mut self, b: &mut Builder<'_>, depth: u32, known: Option<Value>, jumps: &[StmtKind]) {
        let (uniform, outer_jumps) = (self.uniform.len(), self.jumps.len());
        self.uniform.extend(known);
        self.jumps.extend_from_slice(jumps);
        (0..self.rng.u32(2..5)).for_each(|_| self.stmt(b, depth));
        self.uniform.truncate(uniform);
        self.jumps.truncate(outer_jumps);
    }

    fn stmt(&mut self, b: &mut Builder<'_>, depth: u32) {
        let (uniform, digest, zero) = (self.uniform(), b.get(self.digest), b.constant(0u64));
        let (condition, trips) = (self.sometimes(b, uniform, 2), with(b, uniform, Rem, 4));
        match self.rng.u32(0..if depth == 0 { 6 } else { 12 }) {
            0 | 1 => {
                let l = b.builtin(Builtin::LocalIndex(0));
                b.store(self.tile, l, digest);
                b.push(StmtKind::Barrier);
                let other = with(b, l, Xor, self.rng.i128(1..GROUP.into()));
                let [theirs, first] = [other, zero].map(|index| b.load(Type::U64, self.tile, index));
                self.uniform.push(first);
                self.mix(b, theirs);
                b.push(StmtKind::Barrier);
            }
            2 => {
                let leaves = self.sometimes(b, digest, 7);
                b.when(leaves, |b| b.push(StmtKind::Return));
            }
            3 => {
                let fails = self.sometimes(b, digest, 1009);
                let holds = b.unary(UnaryOp::Not, fails);
                check(b, holds, &[]);
            }
            4 => self.mix(b, uniform),
            5 => {
                let jump = self.rng.choice(&self.jumps).cloned();
                b.when(condition, |b| jump.into_iter().for_each(|jump| b.push(jump)));
            }
            6 | 7 => {
                let [then, otherwise] = [(); 2].map(|()| b.nested(|b| self.block(b, depth - 1, None, &[])));
                b.push(StmtKind::If {
                    condition,
                    then,
                    otherwise: if self.rng.bool() { otherwise } else { Block::new() },
                });
            }
            8 => b.block(|b, label| self.block(b, depth - 1, None, &[StmtKind::Break(label)])),
            9 | 10 => b.count(zero, trips, |b, label, index| {
                self.block(b, depth - 1, Some(index), &[StmtKind::Break(label), StmtKind::Continue(label)]);
            }),
            _ => {
                let left = b.var("left", trips);
                b.repeat(|b, label| {
                    let now = b.get(left);
                    let (is_done, next) = (is(b, now, CompareOp::Eq, 0), with(b, now, Sub, 1));
                    b.when(is_done, |b| b.push(StmtKind::Break(label)));
                    b.set(left, next);
                    self.block(b, depth - 1, Some(now), &[StmtKind::Break(label), StmtKind::Continue(label)]);
                });
            }
        }
    }
}

fn program(seed: u64) -> Case {
    case(&[ITEMS.into()], Some(&[GROUP]), [vec![0; ITEMS as usize]], |b, [out]| {
        let [i, l, group] = [Builtin::GlobalIndex, Builtin::LocalIndex, Builtin::GroupIndex].map(|at| b.builtin(at(0)));
        let (tile, digest) = (memory(b, Space::Shared { ty: Type::U64, len: GROUP }), b.var("digest", i));
        b.store(tile, l, i);
        let uniform = vec![with(b, group, Add, 1)];
        Generator { rng: Rng::with_seed(seed), digest, tile, out, uniform, jumps: Vec::new() }.block(b, 3, None, &[]);
    })
}

pub fn compare(seeds: u64) {
    for seed in ka_fuzz::seeds(seeds) {
        println!("seed {seed}");
        let case = program(seed);
        let (expected, got) = (case.interpret().unwrap(), run(&case));
        assert_eq!(got.fault.is_some(), expected.fault.is_some(), "seed {seed}: {:?}", expected.fault);
        assert!(got.fault.is_some() || got.buffers == expected.buffers, "seed {seed}");
    }
}

#[test]
fn random_nests_agree_with_the_interpreter() {
    compare(8);
}
