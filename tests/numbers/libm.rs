//! The functions of `libm`.

use crate::compare::Inputs;
use ka::{Device, libm};

/// Each expression, with the names that its functions have for `f64` and for `f32`.
macro_rules! functions {
    ($doubles:ident $singles:ident |$x:ident, $y:ident, $z:ident| $($near:expr => $($double:ident $single:ident $args:tt $(.$part:tt)?),+;)*) => {
        expressions!($doubles[]([$x, $y, $z] => f64) { $($near => $(libm::$double $args $(.$part)?),+;)* });
        expressions!($singles[]([$x, $y, $z] => f32) { $($near => $(libm::$single $args $(.$part)?),+;)* });
    };
}

functions! {
    exact_doubles exact_singles |x, y, z|
    Bits => fabs fabsf(x), copysign copysignf(x, y), floor floorf(x), ceil ceilf(x), trunc truncf(x), round roundf(x),
        rint rintf(x), roundeven roundevenf(x), modf modff(x), fma fmaf(x, y, z), fmod fmodf(x, y), sqrt sqrtf(x),
        remainder remainderf(x, y), remquo remquof(x, y).0, remquo remquof(x, y).1, fdim fdimf(x, y), fmax fmaxf(x, y),
        fmin fminf(x, y), fmaximum fmaximumf(x, y), fminimum fminimumf(x, y), fmaximum_num fmaximum_numf(x, y),
        fminimum_num fminimum_numf(x, y), frexp frexpf(x).0, frexp frexpf(x).1, ilogb ilogbf(x), nextafter nextafterf(x, y),
        ldexp ldexpf(x, (y * 9.0) as i32), scalbn scalbnf(x, (y.to_bits() % 4400) as i32 - 2200),
        scalbn scalbnf(x, (y.to_bits() % 600) as i32 - 300);
}

functions! {
    near_doubles near_singles |x, y, _z|
    Within(6.0, 0.0) => cbrt cbrtf(x), hypot hypotf(x, y), pow powf(x, y), exp expf(x), exp2 exp2f(x), exp10 exp10f(x),
        expm1 expm1f(x), log logf(x), log2 log2f(x), log10 log10f(x), log1p log1pf(x), sin sinf(x), cos cosf(x), tan tanf(x),
        sincos sincosf(x), asin asinf(x), acos acosf(x), atan atanf(x), atan2 atan2f(x, y), sinh sinhf(x), cosh coshf(x),
        tanh tanhf(x), asinh asinhf(x / 4.0), acosh acoshf(x.abs() / 2.0), atanh atanhf(x);
    Within(32.0, 0.0) => erf erff(x), erfc erfcf(x), tgamma tgammaf(x);
    Within(32.0, 1.0) => lgamma lgammaf(x), lgamma_r lgammaf_r(x).0, lgamma_r lgammaf_r(x).1;
}

functions! {
    bessel_doubles bessel_singles |x, y, _z|
    Within(16.0, 1.0) => j0 j0f(x), j1 j1f(x), y0 y0f(x), y1 y1f(x), jn jnf((y as i32).clamp(-40, 40), x);
    Within(64.0, 1.0) => yn ynf((y as i32).clamp(-40, 40), x);
    Within(64.0, 0.0) => jn jnf(9, x.clamp(-8.0, 8.0)), j1 j1f(x.clamp(-2.0, 2.0));
}

/// Far enough for each of the Bessel functions' formulas.
fn far<T: ka::Float>() -> Inputs<T> {
    let mut inputs = Inputs::new(45.0, &[]);
    inputs.all.extend(Inputs::floats().all);
    inputs
}

#[test]
fn singles_agree_with_the_crates() -> ka::Result<()> {
    let device = Device::best()?;
    compare!(device, exact_singles, Inputs::floats())?;
    compare!(device, near_singles, Inputs::floats())?;
    compare!(device, bessel_singles, far())
}

#[test]
fn doubles_agree_with_the_crates() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    compare!(device, exact_doubles, Inputs::floats())?;
    compare!(device, near_doubles, Inputs::floats())?;
    compare!(device, bessel_doubles, far())
}
