//! Conversions between numbers.

use super::asking::*;
use super::native::{Native, Sort};
use super::real;
use crate::stdlib::primitives::cast;
use crate::value::Scalar;
use half::{bf16, f16};
use ka_macros::twins;

#[twins]
fn converted<To: Native, T: Native>(x: T) -> Option<To> {
    <To::Sort>::from_number(x)
}

/// A type that is converted by default by way of another, and that other.
macro_rules! conversions {
    ($($ty:ident: $to:ident, $from:ident by $wide:ident: $to_wide:ident, $from_wide:ident;)*) => {
        #[twins(real)]
        pub trait ToPrimitive: real::ToPrimitive + Sized {
            fn to_i64(&self) -> Option<i64>;
            fn to_u64(&self) -> Option<u64>;

            fn to_f64(&self) -> Option<f64> {
                if let Some(n) = Self::to_i64(self) { converted(n) } else { converted(Self::to_u64(self)?) }
            }

            $(fn $to(&self) -> Option<$ty> {
                converted(Self::$to_wide(self)?)
            })*
        }

        #[twins(real)]
        pub trait FromPrimitive: real::FromPrimitive {
            fn from_i64(n: i64) -> Option<Self>;
            fn from_u64(n: u64) -> Option<Self>;

            fn from_f64(n: f64) -> Option<Self> {
                if let Some(n) = converted(n) { Self::from_i64(n) } else { Self::from_u64(converted(n)?) }
            }

            $(fn $from(n: $ty) -> Option<Self> {
                <Self as FromPrimitive>::$from_wide(converted(n)?)
            })*
        }

        conversions!(@numbers $($ty: $to, $from by $wide;)* i64: to_i64, from_i64 by i64; u64: to_u64, from_u64 by u64; f64: to_f64, from_f64 by f64;);
    };
    (@numbers $($ty:ident: $to:ident, $from:ident by $wide:ident;)*) => {
        #[twins(real)]
        impl<T: Native + real::ToPrimitive> ToPrimitive for T {
            $(fn $to(&self) -> Option<$ty> {
                converted(*self)
            })*
        }

        #[twins(real)]
        impl<T: Native + real::FromPrimitive> FromPrimitive for T {
            $(fn $from(n: $ty) -> Option<T> {
                // `half` comes from 128 bits by way of 64.
                if size_of::<T>() == 2 && size_of::<$ty>() == 16 { converted(converted::<$wide, _>(n)?) } else { converted(n) }
            })*
        }

        $(#[twins(real)]
        impl NumCast for $ty {
            fn from<N: ToPrimitive>(n: N) -> Option<Self> {
                N::$to(&n)
            }
        })*
    };
}
conversions! {
    i8: to_i8, from_i8 by i64: to_i64, from_i64;
    i16: to_i16, from_i16 by i64: to_i64, from_i64;
    i32: to_i32, from_i32 by i64: to_i64, from_i64;
    i128: to_i128, from_i128 by i64: to_i64, from_i64;
    isize: to_isize, from_isize by i64: to_i64, from_i64;
    u8: to_u8, from_u8 by u64: to_u64, from_u64;
    u16: to_u16, from_u16 by u64: to_u64, from_u64;
    u32: to_u32, from_u32 by u64: to_u64, from_u64;
    u128: to_u128, from_u128 by u64: to_u64, from_u64;
    usize: to_usize, from_usize by u64: to_u64, from_u64;
    f32: to_f32, from_f32 by f64: to_f64, from_f64;
}

#[twins(real)]
pub trait NumCast: real::NumCast + ToPrimitive {
    fn from<N: ToPrimitive>(n: N) -> Option<Self>;
}

/// They have the trait only with a feature of `half`'s. `for` puts off the false bound until something needs it.
macro_rules! halves {
    ($($ty:ty)*) => {$(
        #[twins(real)]
        impl NumCast for $ty where for<'a> Self: real::NumCast {
            fn from<N: ToPrimitive>(n: N) -> Option<Self> {
                converted(N::to_f32(&n)?)
            }
        }
    )*};
}
halves!(f16 bf16);

#[twins(real)]
pub trait AsPrimitive<A: Copy + 'static>: real::AsPrimitive<A> {
    fn as_(self) -> A;
}

#[twins(real)]
impl<T: Scalar + real::AsPrimitive<A>, A: Scalar + 'static> AsPrimitive<A> for T {
    fn as_(self) -> A {
        cast(self)
    }
}
