//! Each function of `num-traits`, on the primitives.

use crate::compare::Inputs;
use ka::half::{bf16, f16};
use ka::num_traits::float::{FloatCore, TotalOrder};
use ka::num_traits::ops::overflowing::{OverflowingAdd, OverflowingMul, OverflowingSub};
use ka::num_traits::real::Real;
use ka::num_traits::{self, *};
use ka::{Device, Element};

#[ka::device]
fn changed<T>(mut x: T, change: impl Fn(&mut T)) -> T {
    change(&mut x);
    x
}

// A sum with zero hides the sign of a zero, which `min` and `max` leave open.
expressions!(floats[T: Float + FloatConst + Element + Observed]([x, y, z] => T) {
    Bits => T::nan(), T::infinity(), T::neg_infinity(), T::neg_zero(), T::min_value(), T::max_value(), T::epsilon(),
        T::min_positive_value(), T::zero(), T::one(), x.is_zero(), x.is_one(), changed(x, |x| x.set_zero()),
        changed(x, |x| x.set_one()), x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(),
        x.classify(), x.is_sign_positive(), x.is_sign_negative(), x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(),
        x.abs(), x.signum(), x.recip(), x.sqrt(), x.mul_add(y, z), x.min(y) + T::zero(), x.max(y) + T::zero(),
        x.abs_sub(y) + T::zero(), x.copysign(y), x.clamp(-T::one(), T::PI()), x.to_degrees(), x.to_radians(), x + y * z - x / y % z,
        x < y, -x == y, x.integer_decode().0 * !x.is_nan() as u64, (x.integer_decode().1, x.integer_decode().2),
        T::E(), T::FRAC_1_PI(), T::FRAC_1_SQRT_2(), T::FRAC_2_PI(), T::FRAC_2_SQRT_PI(), T::FRAC_PI_2(), T::FRAC_PI_3(),
        T::FRAC_PI_4(), T::FRAC_PI_6(), T::FRAC_PI_8(), T::LN_10(), T::LN_2(), T::LOG10_E(), T::LOG2_E(), T::PI(),
        T::SQRT_2(), T::TAU(), T::LOG10_2(), T::LOG2_10(), T::from(0.1), T::from(-7), num_traits::pow(x, 5),
        num_traits::pow(x, 21), num_traits::clamp(x, -T::one(), T::one()), clamp_min(x, T::one()), clamp_max(x, T::one()),
        zero::<T>() - one();
    Composed(8.0) => x.powi(-3), x.powf(y), x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log(y), x.log2(), x.log10(),
        x.cbrt(), x.hypot(y), x.sin(), x.cos(), x.tan(), x.sin_cos(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(),
        x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh();
});

expressions!(cores[T: FloatCore + TotalOrder + Element + Observed]([x, y, _] => T) {
    Bits => T::nan(), T::infinity(), T::neg_infinity(), T::neg_zero(), T::min_value(), T::max_value(), T::epsilon(),
        T::min_positive_value(), x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(), x.classify(),
        x.is_sign_positive(), x.is_sign_negative(), x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(), x.abs(),
        x.signum(), x.recip(), x.min(y) + T::zero(), x.max(y) + T::zero(), x.clamp(T::zero(), T::one()), x.powi(3),
        x.to_degrees(), x.to_radians(), x.integer_decode().1, x.total_cmp(&y) as i8;
});

expressions!(reals[T: Real + Element + Observed]([x, y, z] => T) {
    Bits => T::min_value(), T::max_value(), T::epsilon(), T::min_positive_value(), x.is_sign_positive(),
        x.is_sign_negative(), x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(), x.abs(), x.signum(), x.recip(), x.sqrt(),
        x.mul_add(y, z), x.min(y) + T::zero(), x.max(y) + T::zero(), x.abs_sub(y), x.to_degrees(), x.to_radians();
    Composed(8.0) => x.powi(-3), x.powf(y), x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log(y), x.log2(), x.log10(),
        x.cbrt(), x.hypot(y), x.sin(), x.cos(), x.tan(), x.sin_cos(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(),
        x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh();
});

expressions!(integers[
    T: PrimInt + CheckedRem + CheckedNeg + CheckedShl + CheckedShr + CheckedEuclid + WrappingAdd + WrappingSub + WrappingMul
        + WrappingNeg + WrappingShl + WrappingShr + SaturatingAdd + SaturatingSub + SaturatingMul + OverflowingAdd
        + OverflowingSub + OverflowingMul + AsPrimitive<u32> + Element + Observed
]([x, y, z] => T) {
    Bits => T::min_value(), T::max_value(), x.is_zero(), x.is_one(), x.count_ones(), x.count_zeros(), x.leading_ones(),
        x.leading_zeros(), x.trailing_ones(), x.trailing_zeros(), x.rotate_left(z.as_()), x.rotate_right(z.as_()),
        x.signed_shl(z.as_() % 8), x.signed_shr(z.as_() % 8), x.unsigned_shl(z.as_() % 8), x.unsigned_shr(z.as_() % 8),
        x.swap_bytes(), x.reverse_bits(), x.to_be(), x.to_le(), T::from_be(x), T::from_le(x), !x & y | x ^ z,
        x << 3usize ^ y >> 2usize, x.max(y), x.cmp(&y) as i8, x.checked_add(&y), x.checked_sub(&y), x.checked_mul(&y),
        x.checked_div(&y), x.checked_rem(&y), x.checked_neg(), x.checked_shl(z.as_()), x.checked_shr(z.as_()),
        x.wrapping_add(&y), x.wrapping_sub(&y), x.wrapping_mul(&y), x.wrapping_neg(), x.wrapping_shl(z.as_()),
        x.wrapping_shr(z.as_()), x.saturating_add(y), x.saturating_sub(y), SaturatingAdd::saturating_add(&x, &y),
        SaturatingSub::saturating_sub(&x, &y), x.saturating_mul(&y), x.overflowing_add(&y), x.overflowing_sub(&y),
        x.overflowing_mul(&y), x.checked_div_euclid(&y), x.checked_rem_euclid(&y), x.checked_div_rem_euclid(&y),
        x.checked_div(&y).map(|_| x.div_rem_euclid(&y)), checked_pow(x, z.as_() as usize % 20),
        checked_pow(x, 2).map(|_| x.pow(2));
});

// The host panics where these overflow.
expressions!(small[
    T: Signed + NumAssignRef + MulAdd<Output = T> + MulAddAssign + Euclid + Pow<u8, Output = T> + ConstZero + ConstOne
        + Element + Observed
]([x, y, z] => T) {
    Bits => x.abs(), x.abs_sub(&y), x.signum(), x.is_positive(), x.is_negative(), abs(x), abs_sub(x, y), signum(x),
        x.mul_add(y, z), changed(x, |x| x.mul_add_assign(y, z)), x.pow(3), changed(x, |x| *x *= &y),
        changed(x, |x| *x -= y), (!y.is_zero()).then(|| x.div_rem_euclid(&y)), <T as ConstZero>::ZERO - <T as ConstOne>::ONE;
});

expressions!(casts[T: NumCast + FromPrimitive + AsPrimitive<f32> + AsPrimitive<i16> + Element + Observed](
    [x, ..] => T
) {
    Bits => x.to_i8(), x.to_i16(), x.to_i32(), x.to_i64(), x.to_i128(), x.to_isize(), x.to_u8(), x.to_u16(), x.to_u32(),
        x.to_u64(), x.to_u128(), x.to_usize(), x.to_f32(), x.to_f64(), AsPrimitive::<f32>::as_(x),
        <T as AsPrimitive<i16>>::as_(x), num_traits::cast::<T, u16>(x), <f16 as NumCast>::from(x),
        x.to_i8().and_then(T::from_i8), x.to_i16().and_then(T::from_i16), x.to_i32().and_then(T::from_i32),
        x.to_i64().and_then(|n| T::from_i64(!n)), x.to_i64().and_then(|n| T::from_i128((n as i128) << 9)),
        x.to_isize().and_then(T::from_isize), x.to_u8().and_then(|n| T::from_u8(!n)),
        x.to_u16().and_then(|n| T::from_u16(!n)), x.to_u32().and_then(|n| T::from_u32(!n)),
        x.to_u64().and_then(|n| T::from_u64(!n)), x.to_u64().and_then(|n| T::from_u128((n as u128) << 9)),
        x.to_usize().and_then(T::from_usize), x.to_f32().and_then(|n| T::from_f32(n - 0.75)),
        x.to_f64().and_then(|n| T::from_f64(n * 1.5));
});

// On a type that is no parameter, the functions come from the traits that are in scope.
mod in_scope {
    use crate::compare::Inputs;
    use ka::num_traits::{
        AsPrimitive, Bounded, FloatConst, FromPrimitive, Inv, MulAdd, One, Pow, Signed, ToPrimitive, Zero,
    };
    use std::num::Wrapping;

    expressions!(concrete[]([x, y, _] => f32) {
        Bits => f32::zero(), u8::one(), x.is_zero(), f32::PI(), <f32 as FloatConst>::TAU(), f32::max_value(), u8::max_value(),
            <i16 as Bounded>::min_value(), x.inv(), (&x).inv(), x.pow(3), x.pow(&2u8), x.to_i32(), i8::from_i32(x as i32),
            x.is_positive(), Signed::abs_sub(&x, &y), x.abs(), (x as i8 as i32).mul_add(2, 1), x.classify(),
            ka::num_traits::Float::integer_decode(x).1, (Wrapping(x as u8) + Wrapping::one()).is_zero(),
            Pow::pow(x as i8 as i64, 3usize), Pow::pow(x as u8 & 1, 1usize << 40),
            { let whole: u8 = x.as_(); whole }, { let nothing: f32 = Zero::zero(); nothing };
        Composed(8.0) => x.pow(y);
    });

    #[test]
    fn the_functions_of_a_concrete_type_are_those_of_the_traits_in_scope() -> ka::Result<()> {
        let device = ka::Device::best()?;
        compare!(device, concrete, Inputs::floats())
    }
}

fn edges<T: ka::Int>() -> Inputs<T> {
    let small = [0, 1, 2, 7, 8, 31, 64, 127, 128, 255].map(T::from_usize);
    Inputs::new(100.0, &[&small[..], &[T::MIN, T::MAX, !T::ZERO, T::MIN + T::ONE, T::MAX >> 1]].concat())
}

/// The floats on each side of each limit of an integer.
fn limits<T: ka::Float>() -> Inputs<T> {
    let mut inputs = Inputs::<T>::floats();
    for limit in [0, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128].map(|bits| T::from_f64(2f64.powi(bits))) {
        let sizes = [limit - limit * T::EPSILON, limit - T::ONE, limit, limit + T::ONE, limit + limit * T::EPSILON];
        inputs.all.extend(sizes.into_iter().flat_map(|size| [[size; 3], [-size; 3]]));
    }
    inputs
}

#[test]
fn singles_are_floats() -> ka::Result<()> {
    let device = Device::best()?;
    compare!(device, floats::<f32>, Inputs::floats())?;
    compare!(device, small::<f32>, Inputs::floats())
}

#[test]
fn integers_are_primitive_and_signed() -> ka::Result<()> {
    let device = Device::best()?;
    compare!(device, integers::<i32>, edges())?;
    compare!(device, small::<i32>, Inputs::new(100.0, &[]))
}

#[test]
fn a_cast_gives_a_number_just_if_it_fits() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    compare!(device, casts::<f32>, limits())
}

#[test]
fn the_other_types_and_traits_agree_too() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    compare!(device, floats::<f64>, Inputs::floats())?;
    compare!(device, floats::<f16>, Inputs::floats())?;
    compare!(device, cores::<f32>, Inputs::floats())?;
    compare!(device, reals::<f64>, Inputs::floats())?;
    compare!(device, integers::<u8>, edges())?;
    compare!(device, integers::<i128>, edges())?;
    compare!(device, casts::<f64>, limits())?;
    compare!(device, casts::<bf16>, limits())?;
    compare!(device, casts::<i64>, edges())?;
    compare!(device, casts::<u128>, edges())
}
