//! Special functions. They work in kernels and on the host, for any [`Float`].
//!
//! Each states its greatest error in units in the last place, for `f32` and `f64`. That holds on the host, and
//! on devices with strict floats outside `fast_math`. CUDA and ROCm run the vendor's functions instead.

use crate::lower::{Array, Val};
use crate::stdlib::number::{Coefficients, Float, Number};
use ka_ir::BinaryOp;
use ka_macros::{device, twins};

/// The error function, within 3 ulp.
#[device]
pub fn erf<T: Float>(x: T) -> T {
    working_erf(x.cast::<T::WorkingFloat>()).cast()
}

/// The complementary error function, `1 - erf(x)`, within 8 ulp even where it is tiny.
#[device]
pub fn erfc<T: Float>(x: T) -> T {
    working_erfc(x.cast::<T::WorkingFloat>()).cast()
}

/// The gamma function, within 16 ulp. It is exact for each factorial that the type holds exactly.
///
/// It is infinite at zero, with the zero's sign, and NaN at the negative integers.
#[device]
pub fn gamma<T: Float>(x: T) -> T {
    working_gamma(x.cast::<T::WorkingFloat>()).cast()
}

/// The natural logarithm of `gamma(x).abs()`, within 10 ulp. It is infinite at zero and the negative integers.
///
/// For a negative `x`, a result between -1 and 1 is within 10 ulp of 1.
#[device]
pub fn lgamma<T: Float>(x: T) -> T {
    working_lgamma(x.cast::<T::WorkingFloat>()).cast()
}

/// Nearer to zero than this, gamma comes from its recurrence, which keeps the factorials exact.
const FAR: usize = 24;

fn polynomial<T: Float>(coefficients: &[T], x: T) -> T {
    coefficients[1..].iter().fold(coefficients[0], |sum, &coefficient| sum * x + coefficient)
}

/// Written out, so that a kernel has neither a loop nor a table.
#[twins]
fn polynomial<T: Float>(coefficients: &[T], x: T) -> T {
    builtin!(|cx, [coefficients, x]| {
        let Val::Array(Array::Items(coefficients)) = cx.load_through(coefficients)? else {
            return cx.internal("a polynomial is not a constant");
        };
        coefficients[1..].iter().try_fold(coefficients[0].clone(), |sum, coefficient| {
            let product = cx.operator(BinaryOp::Mul, sum, x.clone())?;
            cx.operator(BinaryOp::Add, product, coefficient.clone())
        })
    })
}

/// Unlike `min`, this keeps a NaN.
#[device]
fn at_most<T: Float>(x: T, limit: T) -> T {
    if x > limit { limit } else { x }
}

#[device]
fn working_erf<T: Float + Coefficients>(x: T) -> T {
    // Neighbouring items seldom agree on a side, and both are short, so there is no branch.
    let size = at_most(x.abs(), T::ERF_LIMIT);
    let (near, far) = (near_erf(size), T::ONE - (polynomial(T::FAR_ERF, size - T::from_f64(2.0)) - size * size).exp());
    (if size < T::ONE { near } else { far }).copysign(x)
}

#[device]
fn working_erfc<T: Float + Coefficients>(x: T) -> T {
    if x.abs() < T::from_f64(0.5) {
        return T::ONE - near_erf(x);
    }
    let tail = erfc_tail(x.abs());
    if x < T::ZERO { T::from_f64(2.0) - tail } else { tail }
}

#[device]
fn near_erf<T: Float + Coefficients>(x: T) -> T {
    x + x * polynomial(T::ERF, x * x)
}

/// erfc, from ½ on.
#[device]
fn erfc_tail<T: Float + Coefficients>(x: T) -> T {
    let x = at_most(x, T::ERFC_LIMIT);
    let (centre, scale) = (T::from_f64(3.0), T::from_f64(256.0));
    let scaled = polynomial(T::ERFC, (x - centre) / (x + centre)) / (x + T::from_f64(0.5));
    // `exp` magnifies the rounding of the square. `coarse` has so few bits that its own square is exact.
    let (square, coarse) = (x * x, (x * scale).trunc() * scale.recip());
    let rounding = (coarse * coarse - square) + (x - coarse) * (x + coarse);
    (-square).exp() * (scaled - scaled * rounding)
}

/// The product that Γ(2 + x - whole) is multiplied by to give Γ(x), or divided by if `whole` is below 2.
#[device]
fn recurrence<T: Float>(x: T, whole: T) -> T {
    let steps = whole - T::from_f64(2.0);
    let (mut factor, step) = if steps < T::ZERO { (x, T::ONE) } else { (x - T::ONE, -T::ONE) };
    let mut product = T::ONE;
    for _ in 0..steps.abs().cast::<u32>() {
        product *= factor;
        factor += step;
    }
    product
}

/// sin(πz) / π, for z from -½ to ½.
#[device]
fn sine_over_pi<T: Float + Coefficients>(z: T) -> T {
    z * polynomial(T::SINC, z * z)
}

#[device]
fn working_gamma<T: Float + Coefficients>(x: T) -> T {
    let (whole, half) = (x.round_ties_even(), T::from_f64(0.5));
    let z = x - whole;
    if x.is_nan() || (x < T::ZERO && x == whole) {
        return T::NAN;
    }
    if x.abs() < T::from_usize(FAR) {
        let (inverse, product) = (T::ONE + z * polynomial(T::INVERSE_GAMMA, z), recurrence(x, whole));
        return if whole < T::from_f64(2.0) { (inverse * product).recip() } else { product / inverse };
    }
    // Γ(size) is `root * rest`, and both are finite for longer than it is.
    let size = x.abs().min(T::GAMMA_LIMIT);
    let root = size.powf((size - half) * half);
    let rest = root * (-size).exp() * polynomial(T::STIRLING, size.recip());
    if x > T::ZERO {
        return root * rest;
    }
    // Γ(x) Γ(-x) = -π / (x sin πx).
    let sine = if (whole * half).fract() == T::ZERO { sine_over_pi(z) } else { -sine_over_pi(z) };
    (sine * size * rest).recip() / root
}

#[device]
fn working_lgamma<T: Float + Coefficients>(x: T) -> T {
    let (whole, size, half) = (x.round_ties_even(), x.abs(), T::from_f64(0.5));
    let z = x - whole;
    if !x.is_finite() {
        return size;
    }
    if x <= T::ZERO && x == whole {
        return T::INFINITY;
    }
    if size < T::from_usize(FAR) {
        let (near_two, rest) = (z * polynomial(T::LN_GAMMA, z), recurrence(x, whole).abs().ln());
        return if whole < T::from_f64(2.0) { near_two - rest } else { near_two + rest };
    }
    let (most, factor) = ((size - half) * (size.ln() - T::ONE) - half, polynomial(T::STIRLING, size.recip()));
    if x > T::ZERO { most + factor.ln() } else { -most - (factor * size * sine_over_pi(z).abs()).ln() }
}
