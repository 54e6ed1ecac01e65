//! `From`, `TryFrom`, `AsRef` and `AsMut`.

use super::number::Int;
use super::primitives::{cast, opaque, retype, subslice};
use crate::value::Scalar;
use half::{bf16, f16};
use ka_macros::twins;
// Under this name the macros add no mirrors to a bound.
use std::convert as real;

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
    u8 => char i16 i32 i64 i128 isize u16 u32 u64 u128 usize f16 bf16 f32 f64;
    u16 => i32 i64 i128 u32 u64 u128 usize f32 f64;
    u32 => i64 i128 u64 u128 f64;
    u64 => i128 u128;
    i8 => i16 i32 i64 i128 isize f16 bf16 f32 f64;
    i16 => i32 i64 i128 isize f32 f64;
    i32 => i64 i128 f64;
    i64 => i128;
    f16 => f32 f64;
    bf16 => f32 f64;
    f32 => f64;
}

macro_rules! repackings {
    ($($from:ty => $to:ty, |$value:pat_param| $result:expr;)*) => {$(
        #[twins]
        impl<T> DeviceFrom<$from> for $to {
            fn from($value: $from) -> Self {
                $result
            }
        }
    )*};
}
repackings! {
    T => Option<T>, |value| Some(value);
    (T, T) => [T; 2], |(a, b)| [a, b];
    (T, T, T) => [T; 3], |(a, b, c)| [a, b, c];
    (T, T, T, T) => [T; 4], |(a, b, c, d)| [a, b, c, d];
    [T; 2] => (T, T), |[a, b]| (a, b);
    [T; 3] => (T, T, T), |[a, b, c]| (a, b, c);
    [T; 4] => (T, T, T, T), |[a, b, c, d]| (a, b, c, d);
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
pub fn narrowed<T: Int, To: Int>(value: T) -> Option<To> {
    let result = cast::<To>(value);
    (cast::<T>(result) == value && (result < To::ZERO) == (value < T::ZERO)).then_some(result)
}

#[twins]
impl DeviceTryFrom<u32> for char {
    fn try_from(code: u32) -> Result<char, std::char::CharTryFromError> {
        char::from_u32(code).ok_or(opaque())
    }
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

macro_rules! borrows {
    ($($mirror:ident::$method:ident(&$($mut:ident)?), $message:literal;)*) => {$(
        #[twins]
        #[diagnostic::on_unimplemented(message = $message, note = "add `#[ka::device]` to that `impl`")]
        pub trait $mirror<T: ?Sized> {
            fn $method(&$($mut)? self) -> &$($mut)? T;
        }

        borrows!(@forward $mirror::$method(&$($mut)?), [T], [T] [T]);
        borrows!(@forward $mirror::$method(&$($mut)?), [T], [T, const N: usize] [T; N]);

        #[twins]
        impl<R: $mirror<T> + ?Sized, T: ?Sized> $mirror<T> for &$($mut)? R {
            fn $method(&$($mut)? self) -> &$($mut)? T {
                R::$method(*self)
            }
        }
    )*};
    (@forward $mirror:ident::$method:ident(&$($mut:ident)?), $to:ty, [$($generic:tt)*] $from:ty) => {
        #[twins]
        impl<$($generic)*> $mirror<$to> for $from {
            fn $method(&$($mut)? self) -> &$($mut)? $to {
                self
            }
        }
    };
}
borrows! {
    DeviceAsRef::as_ref(&), "a kernel has no `AsRef<{T}>` for `{Self}`";
    DeviceAsMut::as_mut(&mut), "a kernel has no `AsMut<{T}>` for `{Self}`";
}

#[twins]
impl<R: DeviceAsRef<T> + ?Sized, T: ?Sized> DeviceAsRef<T> for &mut R {
    fn as_ref(&self) -> &T {
        R::as_ref(*self)
    }
}
