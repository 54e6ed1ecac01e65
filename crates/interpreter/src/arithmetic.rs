//! Pure operations on many lanes at once.

use crate::code::Formula;
use ka_ir::{BinaryOp, CompareOp, Constant, MathFn, Type, UnaryOp, eval};
use std::cell::Cell;

/// One register's lanes. An instruction may read and write the same register.
pub type Row<'a> = &'a [Cell<u64>];

/// Compiles `$body` once for each variant, with `$name` as a constant, so that the general code of
/// [`eval`] folds to the one operation.
macro_rules! specialise {
    ($name:ident: Type = $value:expr => $body:expr) => {
        specialise!($name: Type [Bool I8 I16 I32 I64 U8 U16 U32 U64 F32 F64] = $value => $body)
    };
    ($name:ident: $enum:ident [$($variant:ident)*] = $value:expr => $body:expr) => {
        match $value {
            $($enum::$variant => {
                const $name: $enum = $enum::$variant;
                $body
            })*
        }
    };
}

pub struct Rows<'a> {
    pub active: &'a [usize],
    pub to: Row<'a>,
    pub from: [Row<'a>; 3],
}

impl Rows<'_> {
    /// The first lane whose integer division must not run.
    pub fn bad_division(&self, ty: Type) -> Option<usize> {
        let [a, b, _] = self.from;
        let least = Constant::from_int(ty, ty.range().0).bits();
        let overflows = |lane: usize| ty.is_signed() && b[lane].get() == ty.mask() && a[lane].get() == least;
        self.active.iter().copied().find(|&lane| b[lane].get() == 0 || overflows(lane))
    }

    pub fn compute(&self, formula: Formula, ty: Type) {
        use Constant as C;
        match formula {
            Formula::Copy => self.map(|a, _| a),
            Formula::Unary(op) => specialise!(
                OP: UnaryOp [Neg Not CountOnes LeadingZeros TrailingZeros Abs Sqrt Floor Ceil Trunc Round RoundTiesEven]
                    = op => self.map(|a, _| eval::unary(OP, C::from_bits(ty, a)).bits())
            ),
            Formula::Binary(op) => specialise!(TY: Type = ty => specialise!(
                OP: BinaryOp [Add Sub Mul Div Rem MulHigh And Or Xor Shl Shr Min Max CopySign]
                    = op => self.map(|a, b| eval::binary(OP, C::from_bits(TY, a), C::from_bits(TY, b)).map_or(0, C::bits))
            )),
            Formula::Compare(op) => specialise!(TY: Type = ty => specialise!(
                OP: CompareOp [Eq Ne Lt Le]
                    = op => self.map(|a, b| eval::compare(OP, C::from_bits(TY, a), C::from_bits(TY, b)).into())
            )),
            Formula::Cast(to) => {
                specialise!(TO: Type = to => self.map(|a, _| eval::cast(C::from_bits(ty, a), TO).bits()))
            }
            Formula::Math(function) => {
                let widen = |bits| C::from_bits(ty, bits).as_float();
                self.map(|a, b| C::from_float(ty, math(function, widen(a), widen(b))).bits());
            }
            Formula::MulAdd => self.map3(|operands| {
                let [a, b, c] = operands.map(|bits| C::from_bits(ty, bits));
                eval::mul_add(a, b, c).bits()
            }),
            Formula::Select => self.map3(|[condition, a, b]| if condition != 0 { a } else { b }),
        }
    }

    fn map(&self, compute: impl Fn(u64, u64) -> u64) {
        let [a, b, _] = self.from;
        if self.active.len() == self.to.len() {
            self.to.iter().zip(a).zip(b).for_each(|((to, a), b)| to.set(compute(a.get(), b.get())));
        } else {
            self.active.iter().for_each(|&lane| self.to[lane].set(compute(a[lane].get(), b[lane].get())));
        }
    }

    fn map3(&self, compute: impl Fn([u64; 3]) -> u64) {
        for &lane in self.active {
            self.to[lane].set(compute(self.from.map(|row| row[lane].get())));
        }
    }
}

/// An `f32` is computed as an `f64` and rounded, which is well within what the IR promises.
fn math(function: MathFn, a: f64, b: f64) -> f64 {
    match function {
        MathFn::Exp => a.exp(),
        MathFn::Exp2 => a.exp2(),
        MathFn::ExpM1 => a.exp_m1(),
        MathFn::Ln => a.ln(),
        MathFn::Log2 => a.log2(),
        MathFn::Log10 => a.log10(),
        MathFn::Ln1p => a.ln_1p(),
        MathFn::Cbrt => a.cbrt(),
        MathFn::Sin => a.sin(),
        MathFn::Cos => a.cos(),
        MathFn::Tan => a.tan(),
        MathFn::Asin => a.asin(),
        MathFn::Acos => a.acos(),
        MathFn::Atan => a.atan(),
        MathFn::Sinh => a.sinh(),
        MathFn::Cosh => a.cosh(),
        MathFn::Tanh => a.tanh(),
        MathFn::Asinh => a.asinh(),
        MathFn::Acosh => a.acosh(),
        MathFn::Atanh => a.atanh(),
        MathFn::Powf => a.powf(b),
        MathFn::Atan2 => a.atan2(b),
        MathFn::Hypot => a.hypot(b),
    }
}
