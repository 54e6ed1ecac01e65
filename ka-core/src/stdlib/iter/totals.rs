//! `Sum` and `Product`.

use crate::stdlib::number::Number;
use ka_macros::twins;
use std::num::Wrapping;

macro_rules! totals {
    ($($mirror:ident::$method:ident, $start:ident, $op:tt, $message:literal;)*) => {$(
        #[twins]
        #[diagnostic::on_unimplemented(message = $message, note = "add `#[ka::device]` to that `impl`, or use `fold`")]
        pub trait $mirror<A = Self>: Sized {
            fn $method<I: Iterator<Item = A>>(items: I) -> Self;
        }

        #[twins]
        impl<T: Number> $mirror for T {
            fn $method<I: Iterator<Item = T>>(items: I) -> T {
                items.fold(T::$start.cast(), |total: T::WorkingNumber, item| total $op item.cast()).cast()
            }
        }

        #[twins]
        impl<'a, T: Number> $mirror<&'a T> for T {
            fn $method<I: Iterator<Item = &'a T>>(items: I) -> T {
                items.fold(T::$start.cast(), |total: T::WorkingNumber, item| total $op (*item).cast()).cast()
            }
        }

        #[twins]
        impl<T: $mirror<A>, A> $mirror<Option<A>> for Option<T> {
            fn $method<I: Iterator<Item = Option<A>>>(items: I) -> Self {
                <Result<T, ()>>::$method(items.map(|item| item.ok_or(()))).ok()
            }
        }

        #[twins]
        impl<T: $mirror<A>, A, E> $mirror<Result<A, E>> for Result<T, E> {
            fn $method<I: Iterator<Item = Result<A, E>>>(items: I) -> Self {
                let mut failure = None;
                let total = T::$method(items.map_while(|item| item.map_err(|error| failure = Some(error)).ok()));
                failure.map_or(Ok(total), Err)
            }
        }

        #[twins]
        impl<T: Number> $mirror for Wrapping<T> {
            fn $method<I: Iterator<Item = Self>>(items: I) -> Self {
                Wrapping(items.map(|item| item.0).$method())
            }
        }

        #[twins]
        impl<'a, T: Number> $mirror<&'a Self> for Wrapping<T> {
            fn $method<I: Iterator<Item = &'a Self>>(items: I) -> Self {
                items.copied().$method()
            }
        }
    )*};
}
totals! {
    DeviceSum::sum, EMPTY_SUM, +, "a kernel has no `Sum<{A}>` for `{Self}`";
    DeviceProduct::product, ONE, *, "a kernel has no `Product<{A}>` for `{Self}`";
}
