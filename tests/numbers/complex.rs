//! `num_complex::Complex`.

use crate::compare::{Inputs, Observed, Outcome};
use ka::num_complex::{Complex, Complex32, c32};
use ka::num_traits::{self, AsPrimitive, FloatConst, FromPrimitive, Inv, MulAdd, MulAddAssign, NumAssign, NumCast};
use ka::num_traits::{Num, One, Pow, ToPrimitive, Zero};
use ka::prelude::*;
use std::ops::Neg;

#[ka::device]
impl<T: Observed> Observed for Complex<T> {
    fn outcome(self) -> Outcome {
        (self.re, self.im).outcome()
    }
}

#[ka::device]
fn c<T>(re: T, im: T) -> Complex<T> {
    Complex::new(re, im)
}

#[ka::device]
fn changed<T>(re: T, im: T, change: impl Fn(&mut Complex<T>)) -> Complex<T> {
    let mut z = Complex { re, im };
    change(&mut z);
    z
}

// An integer would panic if it were divided by zero.
#[ka::device]
fn divisor<T: Num + Copy>(x: T) -> T {
    if T::one() / (T::one() + T::one()) == T::zero() && x.is_zero() { T::one() } else { x }
}

expressions!(arithmetic[
    T: NumAssign + Neg<Output = T> + MulAdd<Output = T> + MulAddAssign + Default + Element + Observed
]([x, y, z] => T) {
    Bits => c(x, y) + c(z, x), c(x, y) - c(z, x), c(x, y) * c(z, x), c(x, y) / c(divisor(z), x), c(x, y) % c(divisor(z), x),
        c(x, y) + z, c(x, y) - z, c(x, y) * z, c(x, y) / divisor(z), c(x, y) % divisor(z), -c(x, y), -&c(x, y),
        &c(x, y) * &c(z, x) - &c(z, z), &c(x, y) - c(z, x), &c(x, y) * &z + &x, &c(x, y) - z,
        changed(x, y, |w| *w += c(z, x)), changed(x, y, |w| *w -= &c(z, x)), changed(x, y, |w| *w *= c(z, x)),
        changed(x, y, |w| *w /= c(divisor(z), x)), changed(x, y, |w| *w %= c(divisor(z), x)), changed(x, y, |w| *w += z),
        changed(x, y, |w| *w -= &z), changed(x, y, |w| *w *= z), changed(x, y, |w| *w /= divisor(z)),
        changed(x, y, |w| *w %= divisor(z)), changed(x, y, |w| w.mul_add_assign(c(z, x), c(y, z))),
        changed(x, y, |w| w.mul_add_assign(&c(z, x), &c(y, z))), changed(x, y, |w| w.set_zero()),
        changed(x, y, |w| w.set_one()), c(x, y).mul_add(c(z, x), c(y, z)), (&c(x, y)).mul_add(&c(z, x), &c(y, z)),
        Complex::<T>::i(), Complex::<T>::zero(), Complex::<T>::one(), Complex::<T>::default(), <Complex<T> as From<T>>::from(x),
        c(x, y).is_zero(), c(x, y).is_one(), c(x, y) == c(z, y), c(x, y) != c(x, z), c(x, y).norm_sqr(), c(x, y).conj(),
        c(x, y).scale(z), c(x, y).unscale(divisor(z)), c(divisor(x), y).inv(), Inv::inv(&c(divisor(x), y)),
        c(x, y).powu(0), c(x, y).powu(1), c(x, y).powu(6), c(divisor(x), y).powi(-3), (&c(x, y)).pow(5u8),
        (&c(divisor(x), y)).pow(&-2i64), [c(x, y), c(z, x)].iter().sum::<Complex<T>>(),
        [c(x, y), c(z, x)].into_iter().product::<Complex<T>>(), num_traits::pow(c(x, y), 3), c(x, y).clone();
});

expressions!(singles[]([x, y, z] => f32) {
    Bits => z + c(x, y), z - c(x, y), z * c(x, y), z / c(x, y), z % c(x, y), &z * &c(x, y), &z - c(x, y), z / &c(x, y),
        2.0 * c32(x, y) * 0.5, Complex32::ZERO, Complex32::ONE, Complex32::I * x, c(x, y).l1_norm(), c(x, y).is_nan(),
        c(x, y).is_infinite(), c(x, y).is_finite(), c(x, y).is_normal(), c(x, y).powu(z as u32 % 40), c(x, y).powi(17),
        c(x, y).to_i16(), c(x, y).to_f32(), Complex32::from_u8(x as u8), <Complex32 as FromPrimitive>::from_f32(x),
        <Complex<i8> as NumCast>::from(x), AsPrimitive::<u8>::as_(c(x, y)), { let Complex { re, im } = c(x, y); im - re };
});

expressions!(functions[T: num_traits::Float + FloatConst + From<f32> + Element + Observed]([x, y, z] => T) {
    Composed(64.0) => c(x, y).norm(), c(x, y).arg(), c(x, y).to_polar(), Complex::cis(x), Complex::from_polar(x, y),
        c(x, y).finv(), c(x, y).fdiv(c(z, x)), c(x, y).exp(), c(x, y).exp2(), c(x, y).expf(z), c(x, y).ln(), c(x, y).log(z),
        c(x, y).log2(), c(x, y).log10(), c(x, y).sqrt(), c(x, y).cbrt(), c(x, y).powf(z), c(x, y).powc(c(z, x)),
        c(x, y).sin(), c(x, y).cos(), c(x, y).sinh(), c(x, y).cosh(), c(x, y).pow(1.5f32), c(x, y).pow(&c(z, x));
});

// These lose digits to cancellation.
expressions!(inverses[T: num_traits::Float + Element + Observed]([x, y, _] => T) {
    Composed(1000.0) => c(x, y).tan(), c(x, y).tanh(), c(x, y).asin(), c(x, y).acos(), c(x, y).atan(), c(x, y).asinh(),
        c(x, y).acosh(), c(x, y).atanh();
});

#[test]
fn arithmetic_has_the_crates_bits() -> ka::Result<()> {
    let device = Device::best()?;
    compare!(device, arithmetic::<f32>, Inputs::floats())?;
    compare!(device, singles, Inputs::floats())
}

#[test]
fn functions_are_the_crates_formulas() -> ka::Result<()> {
    let device = Device::best()?;
    compare!(device, functions::<f32>, Inputs::floats())
}

mod either {
    use super::{Complex, Inputs, Observed, c};
    use ka::num_complex::ComplexFloat;
    use ka::num_traits::Float;

    /// A real or a complex number.
    #[ka::device]
    pub trait Made<T>: ComplexFloat<Real = T> + Observed {
        fn of(re: T, im: T) -> Self;
    }

    expressions!(floats[Z: Made<f64>]([x, y, z] => f64) {
        Composed(0.0) => Z::of(x, y).re(), Z::of(x, y).im(), Z::of(x, y).abs(), Z::of(x, y).arg(), Z::of(x, y).l1_norm(),
            Z::of(x, y).conj(), Z::of(x, y).recip(), Z::of(x, y).is_nan(), Z::of(x, y).is_infinite(), Z::of(x, y).is_finite(),
            Z::of(x, y).is_normal(), Z::of(x, y).powi(-2), Z::of(x, y).powf(z), Z::of(x, y).powc(c(z, x)), Z::of(x, y).sqrt(),
            Z::of(x, y).cbrt(), Z::of(x, y).exp(), Z::of(x, y).exp2(), Z::of(x, y).expf(z), Z::of(x, y).ln(),
            Z::of(x, y).log(z), Z::of(x, y).log2(), Z::of(x, y).log10(), Z::of(x, y).sin(), Z::of(x, y).cos(),
            Z::of(x, y).tan(), Z::of(x, y).asin(), Z::of(x, y).acos(), Z::of(x, y).atan(), Z::of(x, y).sinh(),
            Z::of(x, y).cosh(), Z::of(x, y).tanh(), Z::of(x, y).asinh(), Z::of(x, y).acosh(), Z::of(x, y).atanh(),
            distance(Z::of(x, y), Z::of(z, x)), c(x, y).abs(), c(x, y).re(), c(x, y).conj();
    });

    #[ka::device]
    fn distance<Z: ComplexFloat>(a: Z, b: Z) -> Z::Real {
        Float::sqrt(((a - b) * (a - b).conj()).re())
    }

    #[ka::device]
    impl Made<f64> for f64 {
        fn of(re: f64, _: f64) -> Self {
            re
        }
    }

    #[ka::device]
    impl Made<f64> for Complex<f64> {
        fn of(re: f64, im: f64) -> Self {
            c(re, im)
        }
    }

    #[test]
    fn generic_code_takes_real_and_complex_numbers() -> ka::Result<()> {
        let device = ka::Device::open("interpreter")?;
        compare!(device, floats::<f64>, Inputs::floats())?;
        compare!(device, floats::<Complex<f64>>, Inputs::floats())
    }
}

#[test]
fn the_other_types_and_functions_agree_too() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    compare!(device, arithmetic::<i32>, Inputs::new(9.0, &[]))?;
    compare!(device, functions::<f64>, Inputs::floats())?;
    compare!(device, inverses::<f64>, Inputs::floats())
}
