//! A program's own type that implements the traits of `num-traits`, and leaves out each function that has a default.

use crate::compare::{Inputs, Observed, Outcome};
use ka::num_traits::float::FloatCore;
use ka::num_traits::{self, Float, FromPrimitive, Inv, Num, NumCast, One, Pow, ToPrimitive, Zero};
use std::num::FpCategory;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

#[ka::device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Metres<T>(T);

#[ka::device]
impl<T: Observed> Observed for Metres<T> {
    fn outcome(self) -> Outcome {
        self.0.outcome()
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident $op:tt)*) => {$(
        #[ka::device]
        impl<T: Num> $name for Metres<T> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0 $op other.0)
            }
        }
    )*};
}
operators!(Add::add + Sub::sub - Mul::mul * Div::div / Rem::rem %);

#[ka::device]
mod impls {
    use super::*;

    impl<T: Neg<Output = T>> Neg for Metres<T> {
        type Output = Self;

        fn neg(self) -> Self {
            Self(-self.0)
        }
    }

    impl<T: Num> Zero for Metres<T> {
        fn zero() -> Self {
            Self(T::zero())
        }

        fn is_zero(&self) -> bool {
            self.0.is_zero()
        }
    }

    impl<T: Num> num_traits::One for Metres<T> {
        fn one() -> Self {
            Self(One::one())
        }
    }

    impl<T: Num> Num for Metres<T> {
        type FromStrRadixErr = String;

        fn from_str_radix(text: &str, _: u32) -> Result<Self, String> {
            Err(format!("{text} is not parsed"))
        }
    }

    impl<T: ToPrimitive> ToPrimitive for Metres<T> {
        fn to_i64(&self) -> Option<i64> {
            self.0.to_i64()
        }

        fn to_u64(&self) -> Option<u64> {
            self.0.to_u64()
        }
    }

    impl<T: FromPrimitive> FromPrimitive for Metres<T> {
        fn from_i64(n: i64) -> Option<Self> {
            T::from_i64(n).map(Self)
        }

        fn from_u64(n: u64) -> Option<Self> {
            T::from_u64(n).map(Self)
        }
    }

    impl<T: NumCast> NumCast for Metres<T> {
        fn from<N: ToPrimitive>(n: N) -> Option<Self> {
            T::from(n).map(Self)
        }
    }

    impl Inv for Metres<f32> {
        type Output = Self;

        fn inv(self) -> Self::Output {
            Self(self.0.inv())
        }
    }

    impl Pow<Metres<u8>> for f32 {
        type Output = f32;

        fn pow(self, exponent: Metres<u8>) -> f32 {
            self.pow(exponent.0)
        }
    }
}

/// The functions that are required, by way of `f32`'s.
macro_rules! floats {
    ($name:ident: $($constant:ident)*; $($test:ident)*; $($unary:ident)*; $($binary:ident)*; $($rest:tt)*) => {
        #[ka::device]
        impl $name for Metres<f32> {
            $(fn $constant() -> Self { Self(<f32 as $name>::$constant()) })*
            $(fn $test(self) -> bool { self.0.$test() })*
            $(fn $unary(self) -> Self { Self(self.0.$unary()) })*
            $(fn $binary(self, other: Self) -> Self { Self(<f32 as $name>::$binary(self.0, other.0)) })*

            fn classify(self) -> FpCategory {
                self.0.classify()
            }

            fn integer_decode(self) -> (u64, i16, i8) {
                $name::integer_decode(self.0)
            }

            $($rest)*
        }
    };
}
floats! {
    FloatCore: nan infinity neg_infinity neg_zero min_value max_value min_positive_value epsilon; ; to_degrees to_radians; ;
}
floats! {
    Float: nan infinity neg_infinity neg_zero min_value max_value min_positive_value;
    is_nan is_infinite is_finite is_normal is_sign_positive is_sign_negative;
    floor ceil round trunc fract abs signum recip sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan
    sinh cosh tanh asinh acosh atanh;
    min max abs_sub hypot atan2 log powf;

    fn powi(self, exponent: i32) -> Self {
        Self(self.0.powi(exponent))
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }

    fn sin_cos(self) -> (Self, Self) {
        (Float::sin(self), Float::cos(self))
    }
}

#[ka::device]
fn of_core<T: FloatCore>(x: T, y: T) -> [T; 11] {
    let clamped = x.clamp(T::zero(), T::one());
    [x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(), x.abs(), x.signum(), x.min(y), x.max(y), x.powi(-5), clamped]
}

#[ka::device]
fn tests_of_core<T: FloatCore>(x: T) -> u8 {
    let tests = [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(), x.is_sign_positive()];
    tests.into_iter().fold(0, |bits, test| 2 * bits + test as u8)
}

#[ka::device]
fn of_float<T: Float>(x: T, y: T) -> [T; 6] {
    let clamped = x.clamp(T::zero(), T::one());
    [T::epsilon(), x.to_degrees(), x.to_radians(), x.copysign(y), clamped, if x.is_subnormal() { x } else { y }]
}

mod concrete {
    use super::Metres;
    use ka::num_traits::{Float, Zero};

    #[ka::device]
    pub fn sum(x: f32) -> Metres<f32> {
        Metres(x).abs().sqrt() + Metres::<f32>::zero().max(Metres::min_value())
    }
}

expressions!(defaults[]([x, y, _] => f32) {
    Bits => of_core(Metres(x), Metres(y))[0], of_core(Metres(x), Metres(y))[1], of_core(Metres(x), Metres(y))[2],
        of_core(Metres(x), Metres(y))[3], of_core(Metres(x), Metres(y))[4], of_core(Metres(x), Metres(y))[5],
        of_core(Metres(x), Metres(y))[6], of_core(Metres(x), Metres(y))[7], of_core(Metres(x), Metres(y))[8],
        of_core(Metres(x), Metres(y))[9], of_core(Metres(x), Metres(y))[10], tests_of_core(Metres(x)),
        of_float(Metres(x), Metres(y))[0], of_float(Metres(x), Metres(y))[1], of_float(Metres(x), Metres(y))[2],
        of_float(Metres(x), Metres(y))[3], of_float(Metres(x), Metres(y))[4], of_float(Metres(x), Metres(y))[5],
        Metres(x).is_one(), Metres(x).to_i8(), Metres(x).to_u16(), Metres(x).to_i128(), Metres(x).to_f32(),
        Metres::<i8>::from_u32(x as u32), <Metres<u64> as FromPrimitive>::from_f32(x), Metres(x).inv(), x.pow(Metres(3u8)),
        concrete::sum(x);
});

#[test]
fn a_programs_own_type_has_the_traits_and_their_defaults() -> ka::Result<()> {
    let device = ka::Device::open("interpreter")?;
    compare!(device, defaults, Inputs::floats())
}
