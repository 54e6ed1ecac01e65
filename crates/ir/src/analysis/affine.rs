//! Integers taken apart into sums.

use crate::{BinaryOp, Kernel, Op, UnaryOp, Value};

/// The most operations that one form looks into, and the most terms that it has. They keep the time linear.
const MAX_OPERATIONS: u32 = 32;
const MAX_TERMS: usize = 16;

/// A coefficient times some values. The constant term has none.
pub type Term = (i64, Vec<Value>);

/// An integer as a sum of terms, such as `3 + 2 * i + k * n`.
///
/// The two agree in their low bits, as many as were asked for, however the operations wrap. No factor has
/// fewer bits than that: a widening cast stays whole, since it shows where its operand wrapped.
#[derive(Clone, Debug)]
pub struct Affine {
    /// In the order in which they were met. No two have the same factors, and no coefficient is 0.
    pub terms: Vec<Term>,
    bits: u32,
}

impl Affine {
    /// Takes an integer apart, but for the values in it that are to stay whole.
    pub fn of(kernel: &Kernel, value: Value, stays_whole: impl Fn(Value) -> bool) -> Self {
        Self::of_low_bits(kernel, value, kernel.ty(value).bits(), stays_whole)
    }

    /// As [`of`](Self::of), for no more bits than the integer has.
    pub fn of_low_bits(kernel: &Kernel, value: Value, bits: u32, stays_whole: impl Fn(Value) -> bool) -> Self {
        Search { kernel, bits, stays_whole: &stays_whole, operations: MAX_OPERATIONS }.form(value)
    }

    /// An integer in terms of its own operands, if it is a sum or a product of them.
    pub fn of_operands(kernel: &Kernel, value: Value) -> Option<Self> {
        Search { kernel, bits: kernel.ty(value).bits(), stays_whole: &|_| false, operations: 1 }.expand(value)
    }

    /// Takes its constant term away, and returns that.
    pub fn take_constant(&mut self) -> i64 {
        self.terms.extract_if(.., |(_, factors)| factors.is_empty()).map(|(constant, _)| constant).sum()
    }

    /// Its constant term, if it has no other.
    pub fn into_constant(mut self) -> Option<i64> {
        Some(self.take_constant()).filter(|_| self.terms.is_empty())
    }

    /// By how much it grows when each factor grows by its `step`, in terms of the factors that don't.
    /// There is no such amount if a step is unknown, or if two factors of a term both change.
    pub fn growth(&self, step: impl Fn(Value) -> Option<i64>) -> Option<Self> {
        let of_term = |(coefficient, factors): &Term| {
            let (fixed, changing): (Vec<_>, Vec<_>) = factors.iter().partition(|&&it| step(it) == Some(0));
            let rate = changing.first().map_or(Some(0), |&it| step(it)).filter(|_| changing.len() <= 1)?;
            Some((coefficient.wrapping_mul(rate), fixed))
        };
        Some(Self::sum(self.bits, self.terms.iter().map(of_term).collect::<Option<Vec<_>>>()?))
    }

    /// `self + times * other`.
    pub fn plus(self, times: i64, other: Self) -> Self {
        let scaled = other.terms.into_iter().map(|(coefficient, factors)| (coefficient.wrapping_mul(times), factors));
        Self::sum(self.bits, self.terms.into_iter().chain(scaled))
    }

    /// Gathers like terms, and extends each coefficient from the low bits with their sign.
    fn sum(bits: u32, addends: impl IntoIterator<Item = Term>) -> Self {
        let mut terms = Vec::<Term>::new();
        for (coefficient, mut factors) in addends {
            factors.sort();
            match terms.iter_mut().find(|term| term.1 == factors) {
                Some((sum, _)) => *sum = sum.wrapping_add(coefficient),
                None => terms.push((coefficient, factors)),
            }
        }
        terms.iter_mut().for_each(|(sum, _)| *sum = sum.unbounded_shl(64 - bits).unbounded_shr(64 - bits));
        terms.retain(|&(sum, _)| sum != 0);
        Self { terms, bits }
    }
}

struct Search<'a> {
    kernel: &'a Kernel,
    bits: u32,
    stays_whole: &'a dyn Fn(Value) -> bool,
    /// How many more it may look into.
    operations: u32,
}

impl Search<'_> {
    fn form(&mut self, value: Value) -> Affine {
        let whole = || self.kernel.constant(value).map_or((1, vec![value]), |it| (it.bits() as i64, Vec::new()));
        self.expand(value).unwrap_or_else(|| Affine::sum(self.bits, [whole()]))
    }

    fn expand(&mut self, value: Value) -> Option<Affine> {
        let (kernel, ty, bits) = (self.kernel, self.kernel.ty(value), self.bits);
        if !ty.is_integer() || kernel.op(value).is_ambient() || (self.stays_whole)(value) {
            return None;
        }
        self.operations = self.operations.checked_sub(1)?;
        let constant = |constant| Affine::sum(bits, [(constant, Vec::new())]);
        let form = match *kernel.op(value) {
            Op::Unary(UnaryOp::Neg, a) => constant(0).plus(-1, self.form(a)),
            Op::Unary(UnaryOp::Not, a) => constant(-1).plus(-1, self.form(a)),
            Op::Binary(BinaryOp::Add, a, b) => self.form(a).plus(1, self.form(b)),
            Op::Binary(BinaryOp::Sub, a, b) => self.form(a).plus(-1, self.form(b)),
            Op::Binary(BinaryOp::Mul, a, b) => {
                let (a, b) = (self.form(a).terms, self.form(b).terms);
                let pairs = a.iter().flat_map(|left| b.iter().map(move |right| (left, right)));
                Affine::sum(
                    bits,
                    pairs.map(|((x, left), (y, right))| (x.wrapping_mul(*y), [&left[..], right].concat())),
                )
            }
            Op::Binary(BinaryOp::Shl, a, by) => {
                constant(0).plus(1 << (kernel.constant(by)?.bits() % u64::from(ty.bits())), self.form(a))
            }
            Op::Cast(a) | Op::Bitcast(a) if kernel.ty(a).is_integer() && kernel.ty(a).bits() >= bits => self.form(a),
            _ => return None,
        };
        (form.terms.len() <= MAX_TERMS).then_some(form)
    }
}
