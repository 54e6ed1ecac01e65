//! `Borrow`, `BorrowMut`, and `Deref` by the names of its methods.

use crate::lower::Val;
use ka_macros::twins;
use std::ops::{Deref, DerefMut};

macro_rules! borrows {
    ($($mirror:ident$(: $base:ident)?, $method:ident(&$($mut:ident)?), $message:literal, $from:tt;)*) => {$(
        #[twins]
        #[diagnostic::on_unimplemented(message = $message, note = "add `#[ka::device]` to that `impl`")]
        pub trait $mirror<T: ?Sized>$(: $base<T>)? {
            fn $method(&$($mut)? self) -> &$($mut)? T;
        }

        borrows!(@impls $mirror::$method [$($mut)?] $from);
    )*};
    (@impls $mirror:ident::$method:ident $mut:tt [$($generics:tt $from:ty => $to:ty),*]) => {
        $(borrows!(@impl $mirror::$method $mut $generics $from => $to);)*
    };
    (@impl $mirror:ident::$method:ident [$($mut:ident)?] [$($generic:tt)*] $from:ty => $to:ty) => {
        #[twins]
        impl<$($generic)*> $mirror<$to> for $from {
            fn $method(&$($mut)? self) -> &$($mut)? $to {
                self
            }
        }
    };
}
borrows! {
    DeviceBorrow, borrow(&), "a kernel has no `Borrow<{T}>` for `{Self}`",
        [[T: ?Sized] T => T, [T: ?Sized] &T => T, [T: ?Sized] &mut T => T, [T, const N: usize] [T; N] => [T]];
    DeviceBorrowMut: DeviceBorrow, borrow_mut(&mut), "a kernel has no `BorrowMut<{T}>` for `{Self}`",
        [[T: ?Sized] T => T, [T: ?Sized] &mut T => T, [T, const N: usize] [T; N] => [T]];
}

#[twins]
pub trait DeviceDeref: Deref {
    fn deref(&self) -> &<Self as Deref>::Target {
        builtin!(|cx, [this]| cx.overloaded_deref(cx.referent(this)?, false).map(Val::Ref))
    }
}

impl<T: Deref> DeviceDeref for T {}

#[twins]
pub trait DeviceDerefMut: DerefMut {
    fn deref_mut(&mut self) -> &mut <Self as Deref>::Target {
        builtin!(|cx, [this]| cx.overloaded_deref(cx.referent(this)?, true).map(Val::Ref))
    }
}

impl<T: DerefMut> DeviceDerefMut for T {}
