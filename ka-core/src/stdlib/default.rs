//! `Default`.

use crate::value::Scalar;
use half::{bf16, f16};
use ka_macros::twins;
use ka_syntax::Number;
use std::marker::PhantomData;
use std::num::{Saturating, Wrapping};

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
zeros!(bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 f16 bf16);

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
    impl[T] &[T] = &[];
    impl[T] &mut [T] = &mut [];
    impl[T: Default] std::ops::Range<T> = T::default()..T::default();
    impl[T: Default] Wrapping<T> = Wrapping(T::default());
    impl[T: Default] Saturating<T> = Saturating(T::default());
    impl[T: ?Sized] PhantomData<T> = PhantomData;
}
