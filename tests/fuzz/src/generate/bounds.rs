//! Comparisons among integers that lie close together, under conditions that relate them. Here an
//! analysis of ranges that is off by one, or that forgets wrapping, gives a wrong answer.

use super::{Generator, with};
use ka_ir::BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub};
use ka_ir::{Builder, CompareOp, Constant, Type, Value};

impl Generator {
    pub fn probe_bounds(&mut self, b: &mut Builder<'_>) {
        let ty = Some(self.any_type()).filter(|ty| ty.is_integer()).unwrap_or(Type::U64);
        let (min, max) = ty.range();
        let base = Constant::from_int(ty, self.pick(&[0, 0, 0, -2, min, max - 3, (1 << 32) - 2]));
        let base = if self.one_in(3) { b.constant(base) } else { self.opaque(b, base) };
        // Between them, the items try every combination.
        let mut terms: Vec<_> = [0, 2, 4]
            .map(|shift| {
                let digits = with(b, self.id, Mul, 2 * self.rng.u64(..32) + 1);
                let digits = with(b, digits, Shr, shift);
                let digit = with(b, digits, And, 3);
                let digit = b.cast(digit, ty);
                b.binary(Add, base, digit)
            })
            .into();
        self.probe_under_conditions(b, &mut terms, 2);
    }

    fn probe_under_conditions(&mut self, b: &mut Builder<'_>, terms: &mut Vec<Value>, conditions: u32) {
        let known = terms.len();
        let mut summary = b.constant(0u64);
        for _ in 0..4 {
            let holds = self.relation(b, terms);
            let (bit, shifted) = (b.cast(holds, Type::U64), with(b, summary, Shl, 1));
            summary = b.binary(Or, shifted, bit);
        }
        self.report(b, summary);
        let newest = b.cast(terms[terms.len() - 1], Type::U32);
        self.report(b, newest);
        if conditions > 0 {
            let condition = self.relation(b, terms);
            b.when(condition, |b| self.probe_under_conditions(b, terms, conditions - 1));
        }
        terms.truncate(known);
    }

    fn relation(&mut self, b: &mut Builder<'_>, terms: &mut Vec<Value>) -> Value {
        let [x, y] = [(); 2].map(|()| self.term(b, terms));
        b.compare(
            self.pick(&[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Lt, CompareOp::Le, CompareOp::Le]),
            x,
            y,
        )
    }

    fn term(&mut self, b: &mut Builder<'_>, terms: &mut Vec<Value>) -> Value {
        let among = if self.one_in(3) { terms.len() } else { 3 };
        let [x, y] = [(); 2].map(|()| self.pick(&terms[..among]));
        let term = match self.rng.u8(..8) {
            0 => b.binary(self.pick(&[Add, Sub, Sub, Min, Max, And]), x, y),
            1 => with(b, x, self.pick(&[Add, Sub]), self.rng.u64(1..3)),
            2 => with(b, x, self.pick(&[Mul, Div, Rem, And, Or, Shl, Shr, Min, Max]), self.rng.u64(1..5)),
            _ => return x,
        };
        terms.push(term);
        term
    }
}
