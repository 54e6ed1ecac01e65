//! The names of other crates' traits and functions that have twins, in `ka_core::crates`.

/// A trait of `num-traits` or `num-complex`.
pub struct Trait {
    pub name: &'static str,
    /// A type that implements it, with itself for each of the trait's parameters.
    pub sample: &'static str,
    /// How many of those there are. They are called `A` and `B`.
    pub parameters: usize,
    /// Its functions that have twins, in several lists. A `!` stands before one that is found only through a bound or by the
    /// trait's name, since its twin would be ambiguous with one of std's.
    functions: &'static [&'static str],
    /// If the first is a method, its number of arguments. Calling it tells whether the trait is in scope.
    pub probe: Option<usize>,
}

impl Trait {
    pub fn functions(&self) -> impl Iterator<Item = &'static str> {
        self.functions.iter().flat_map(|list| list.split_whitespace())
    }

    pub fn has(&self, function: &str) -> bool {
        self.functions().any(|own| own.trim_start_matches('!') == function)
    }
}

const OF_FLOATS: &str = "floor min_value max_value min_positive_value epsilon ceil round trunc fract abs signum \
    is_sign_positive is_sign_negative min max recip powi to_degrees to_radians";
const OF_IEEE: &str = "is_nan nan infinity neg_infinity neg_zero is_infinite is_finite is_normal is_subnormal classify clamp integer_decode";
const OF_REALS: &str = "mul_add powf sqrt exp exp2 ln log log2 log10 abs_sub cbrt hypot sin cos tan asin acos atan atan2 \
    sin_cos exp_m1 ln_1p sinh cosh tanh asinh acosh atanh";
pub const CONSTANTS: &str = "E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 \
    FRAC_PI_8 LN_10 LN_2 LOG10_E LOG2_E PI SQRT_2 TAU LOG10_2 LOG2_10";
const TO: &str =
    "to_i8 to_i16 to_i32 to_i64 to_i128 to_isize to_u8 to_u16 to_u32 to_u64 to_u128 to_usize to_f32 to_f64";
const FROM: &str = "from_i8 from_i16 from_i32 from_i64 from_i128 from_isize from_u8 from_u16 from_u32 from_u64 \
    from_u128 !from_usize !from_f32 !from_f64";
const OF_INTEGERS: &str = "count_ones count_zeros leading_ones leading_zeros trailing_ones trailing_zeros rotate_left \
    rotate_right signed_shl signed_shr unsigned_shl unsigned_shr swap_bytes reverse_bits from_be from_le to_be to_le pow";
#[cfg(feature = "num-complex")]
const OF_COMPLEX: &str = "re im abs recip conj powi !arg !l1_norm !is_nan !is_infinite !is_finite !is_normal !powf !powc \
    !sqrt !cbrt !exp !exp2 !expf !ln !log !log2 !log10 !sin !cos !tan !asin !acos !atan !sinh !cosh !tanh !asinh !acosh !atanh";

const fn marker(name: &'static str, sample: &'static str, parameters: usize) -> Trait {
    Trait { name, sample, parameters, functions: &[], probe: None }
}

/// A trait whose first function is a method with this many arguments.
const fn methods(name: &'static str, sample: &'static str, arity: usize, functions: &'static [&'static str]) -> Trait {
    Trait { functions, probe: Some(arity), ..marker(name, sample, 0) }
}

/// A trait none of whose functions takes `self`.
const fn functions(name: &'static str, functions: &'static [&'static str]) -> Trait {
    Trait { functions, ..marker(name, "f32", 0) }
}

pub const TRAITS: &[Trait] = &[
    marker("Num", "f32", 0),
    marker("NumRef", "f32", 0),
    marker("RefNum", "f32", 1),
    marker("NumOps", "f32", 2),
    marker("NumAssign", "f32", 0),
    marker("NumAssignRef", "f32", 0),
    marker("NumAssignOps", "f32", 1),
    marker("Unsigned", "u32", 0),
    marker("ConstZero", "f32", 0),
    marker("ConstOne", "f32", 0),
    methods("Zero", "f32", 0, &["is_zero zero set_zero"]),
    methods("One", "f32", 0, &["set_one one is_one"]),
    methods("Signed", "f32", 0, &["abs abs_sub signum is_positive is_negative"]),
    functions("Bounded", &["min_value max_value"]),
    methods("ToPrimitive", "f32", 0, &[TO]),
    functions("FromPrimitive", &[FROM]),
    functions("NumCast", &["!from"]),
    Trait { parameters: 1, ..methods("AsPrimitive", "f32", 0, &["as_"]) },
    methods("Float", "f32", 0, &[OF_IEEE, OF_FLOATS, OF_REALS, "copysign"]),
    methods("FloatCore", "f32", 0, &[OF_IEEE, OF_FLOATS]),
    methods("Real", "f32", 0, &[OF_FLOATS, OF_REALS]),
    functions("FloatConst", &[CONSTANTS]),
    functions("TotalOrder", &["!total_cmp"]),
    methods("PrimInt", "i32", 0, &[OF_INTEGERS]),
    methods("Inv", "f32", 0, &["inv"]),
    Trait { parameters: 1, ..methods("Pow", "f32", 1, &["pow"]) },
    Trait { parameters: 2, ..methods("MulAdd", "f32", 2, &["mul_add"]) },
    Trait { parameters: 2, ..methods("MulAddAssign", "f32", 2, &["mul_add_assign"]) },
    methods("Euclid", "i32", 1, &["div_euclid rem_euclid div_rem_euclid"]),
    methods("CheckedEuclid", "i32", 1, &["checked_div_euclid checked_rem_euclid checked_div_rem_euclid"]),
    methods("Saturating", "i32", 1, &["saturating_add saturating_sub"]),
    methods("CheckedAdd", "i32", 1, &["checked_add"]),
    methods("CheckedSub", "i32", 1, &["checked_sub"]),
    methods("CheckedMul", "i32", 1, &["checked_mul"]),
    methods("CheckedDiv", "i32", 1, &["checked_div"]),
    methods("CheckedRem", "i32", 1, &["checked_rem"]),
    methods("CheckedNeg", "i32", 0, &["checked_neg"]),
    methods("CheckedShl", "i32", 1, &["checked_shl"]),
    methods("CheckedShr", "i32", 1, &["checked_shr"]),
    methods("WrappingAdd", "i32", 1, &["wrapping_add"]),
    methods("WrappingSub", "i32", 1, &["wrapping_sub"]),
    methods("WrappingMul", "i32", 1, &["wrapping_mul"]),
    methods("WrappingNeg", "i32", 0, &["wrapping_neg"]),
    methods("WrappingShl", "i32", 1, &["wrapping_shl"]),
    methods("WrappingShr", "i32", 1, &["wrapping_shr"]),
    methods("SaturatingAdd", "i32", 1, &["saturating_add"]),
    methods("SaturatingSub", "i32", 1, &["saturating_sub"]),
    methods("SaturatingMul", "i32", 1, &["saturating_mul"]),
    methods("OverflowingAdd", "i32", 1, &["overflowing_add"]),
    methods("OverflowingSub", "i32", 1, &["overflowing_sub"]),
    methods("OverflowingMul", "i32", 1, &["overflowing_mul"]),
    #[cfg(feature = "num-complex")]
    methods("ComplexFloat", "f32", 0, &[OF_COMPLEX]),
];

/// The functions of `libm` for `f64`. Those for `f32` have an `f` more.
const LIBM: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs \
    fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp hypot ilogb j0 j1 jn ldexp lgamma \
    log log10 log1p log2 modf nextafter pow remainder remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh \
    tgamma trunc y0 y1 yn";
const NUM_TRAITS: &str = "abs abs_sub cast checked_pow clamp clamp_max clamp_min one pow signum zero";
/// glam's constructors of vectors are one of these, and then `vec2`, `vec3` or `vec4`.
const GLAM_LANES: [&str; 13] = ["", "b", "d", "i", "u", "i8", "u8", "i16", "u16", "i64", "u64", "isize", "usize"];
const GLAM: &str = "bvec3a bvec4a dmat2 dmat3 dmat4 dquat mat2 mat3 mat3a mat4 quat vec3a";
/// The functions of glam's `FloatExt`.
pub const FLOAT_EXT: &str = "fract_gl inverse_lerp lerp lerp_monotonic move_towards remap saturate smoothstep step";

/// The crates that have a free function of this name, each with the names that its paths may go by.
pub fn crates_with(function: &str) -> impl Iterator<Item = &'static [&'static str]> {
    let is_in = |list: &str, name: &str| list.split(' ').any(|own| own == name);
    let is_of_libm = is_in(LIBM, function)
        || function.strip_suffix('f').is_some_and(|double| is_in(LIBM, double))
        || is_in("lgamma_r lgammaf_r", function);
    let is_of_glam = is_in(GLAM, function)
        || function.split_once("vec").is_some_and(|(lane, size)| GLAM_LANES.contains(&lane) && is_in("2 3 4", size));
    let crates: [(bool, &[&str]); 4] = [
        (cfg!(feature = "glam") && is_of_glam, &["glam"]),
        (cfg!(feature = "libm") && is_of_libm, &["libm"]),
        (cfg!(feature = "num-traits") && is_in(NUM_TRAITS, function), &["num_traits", "num"]),
        (cfg!(feature = "num-complex") && is_in("c32 c64", function), &["num_complex"]),
    ];
    crates.into_iter().filter_map(|(has_it, names)| has_it.then_some(names))
}
