//! `From`, `TryFrom`, `Default` and `Clone`.

use super::primitives::{cast, opaque, retype, subslice};
use crate::lang::Int;
use crate::value::Scalar;
use ka_macros::twins;
use ka_syntax::Number;
// Under this name the macros add no mirrors to a bound.
use std::convert as real;
use std::marker::PhantomData;

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't make `{Self}` from `{T}`",
    note = "add `#[ka::device]` to the `impl From`"
)]
pub trait DeviceFrom<T>: Sized {
    fn from(value: T) -> Self;
}

#[twins]
impl<T> DeviceFrom<T> for T {
    fn from(value: T) -> Self {
        value
    }
}

macro_rules! lossless {
    ($($from:ty => $($to:ty)*;)*) => {$($(
        #[twins]
        impl DeviceFrom<$from> for $to {
            fn from(value: $from) -> Self {
                builtin!(|cx, [value]| cx.convert(value, Self::TYPE))
            }
        }
    )*)*};
}
lossless! {
    bool => i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64;
    char => u32 u64 u128;
    u8 => char i16 i32 i64 i128 isize u16 u32 u64 u128 usize f32 f64;
    u16 => i32 i64 i128 u32 u64 u128 usize f32 f64;
    u32 => i64 i128 u64 u128 f64;
    u64 => i128 u128;
    i8 => i16 i32 i64 i128 isize f32 f64;
    i16 => i32 i64 i128 isize f32 f64;
    i32 => i64 i128 f64;
    i64 => i128;
    f32 => f64;
}

#[twins]
pub trait DeviceInto<T>: Sized {
    fn into(self) -> T;
}

#[twins]
impl<T, U: DeviceFrom<T>> DeviceInto<U> for T {
    fn into(self) -> U {
        U::from(self)
    }
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't try to make `{Self}` from `{T}`",
    note = "add `#[ka::device]` to the `impl TryFrom`"
)]
pub trait DeviceTryFrom<T>: real::TryFrom<T> {
    fn try_from(value: T) -> Result<Self, <Self as real::TryFrom<T>>::Error>;
}

macro_rules! checked {
    ($($to:ty)*) => {$(
        #[twins]
        impl<T: Int> DeviceTryFrom<T> for $to
        where
            Self: real::TryFrom<T>,
        {
            fn try_from(value: T) -> Result<Self, <Self as real::TryFrom<T>>::Error> {
                narrowed(value).ok_or(opaque())
            }
        }
    )*};
}
checked!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[twins]
fn narrowed<T: Int, To: Int>(value: T) -> Option<To> {
    let result = cast::<To>(value);
    (cast::<T>(result) == value && (result < To::ZERO) == (value < T::ZERO)).then_some(result)
}

macro_rules! arrays {
    ($(impl[$($generic:tt)*] $from:ty => $to:ty, |$whole:ident| $result:expr;)*) => {$(
        #[twins]
        impl<'a, $($generic)*, const N: usize> DeviceTryFrom<$from> for $to {
            fn try_from(slice: $from) -> Result<Self, std::array::TryFromSliceError> {
                if slice.len() != N {
                    return Err(opaque());
                }
                let $whole = subslice(slice, 0, N);
                Ok($result)
            }
        }
    )*};
}
arrays! {
    impl[T: Copy] &'a [T] => [T; N], |whole| *retype::<&[T; N]>(whole);
    impl[T: Copy] &'a mut [T] => [T; N], |whole| *retype::<&[T; N]>(whole);
    impl[T] &'a [T] => &'a [T; N], |whole| retype(whole);
    impl[T] &'a mut [T] => &'a mut [T; N], |whole| retype(whole);
}

#[twins]
pub trait DeviceTryInto<T>: real::TryInto<T> {
    fn try_into(self) -> Result<T, <Self as real::TryInto<T>>::Error>;
}

#[twins]
impl<T, U: DeviceTryFrom<T>> DeviceTryInto<U> for T {
    fn try_into(self) -> Result<U, U::Error> {
        U::try_from(self)
    }
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't make a default `{Self}`",
    note = "add `#[ka::device]` to the `impl Default`, or above the `derive`"
)]
pub trait DeviceDefault: Sized {
    fn default() -> Self;
}

macro_rules! zeros {
    ($($ty:ty)*) => {$(
        #[twins]
        impl DeviceDefault for $ty {
            fn default() -> Self {
                builtin!(|cx, []| Ok(cx.number(Number::Int(0), Self::TYPE)))
            }
        }
    )*};
}
zeros!(bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

macro_rules! defaults {
    ($(impl[$($generic:tt)*] $ty:ty = $value:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceDefault for $ty {
            fn default() -> Self {
                $value
            }
        }
    )*};
}
defaults! {
    impl[] () = ();
    impl[A: Default, B: Default] (A, B) = (A::default(), B::default());
    impl[A: Default, B: Default, C: Default] (A, B, C) = (A::default(), B::default(), C::default());
    impl[A: Default, B: Default, C: Default, D: Default] (A, B, C, D) = (A::default(), B::default(), C::default(), D::default());
    impl[T: Default, const N: usize] [T; N] = std::array::from_fn(|_| T::default());
    impl[T] Option<T> = None;
    impl[T: ?Sized] PhantomData<T> = PhantomData;
}

/// Nothing in a kernel owns anything, so a clone is a copy.
#[twins(CloneTwins)]
impl<T: Clone> T {
    fn clone(&self) -> Self {
        *self
    }
}
