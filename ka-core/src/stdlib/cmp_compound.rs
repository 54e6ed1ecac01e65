//! Equality and order of references, slices, tuples and std's enums, in terms of their parts.

use super::cmp::{DeviceOrd, DevicePartialEq, DevicePartialOrd, by_total_order};
use super::primitives::element;
use ka_macros::twins;
use std::cmp::Ordering::{self, Equal};
use std::marker::PhantomData;
use std::num::{FpCategory, TryFromIntError};
use std::ops::Range;

/// Comparisons that are those of `$inner`, for a type whose two sides `$left` and `$right` lead to it.
macro_rules! delegate {
    ($(impl[$($generic:tt)*] $ty:ty, $rhs:ty where [$($eq:tt)*] [$($order:tt)*] |$a:ident| $left:expr, |$b:ident| $right:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DevicePartialEq<$rhs> for $ty where $($eq)* {
            fn eq(&self, other: &$rhs) -> bool {
                let ($a, $b) = (self, other);
                $left == $right
            }
        }

        #[twins]
        impl<$($generic)*> DevicePartialOrd<$rhs> for $ty where $($order)* {
            fn partial_cmp(&self, other: &$rhs) -> Option<Ordering> {
                let ($a, $b) = (self, other);
                DevicePartialOrd::partial_cmp(&$left, &$right)
            }

            fn lt(&self, other: &$rhs) -> bool {
                let ($a, $b) = (self, other);
                $left < $right
            }

            fn le(&self, other: &$rhs) -> bool {
                let ($a, $b) = (self, other);
                $left <= $right
            }

            fn gt(&self, other: &$rhs) -> bool {
                let ($a, $b) = (self, other);
                $left > $right
            }

            fn ge(&self, other: &$rhs) -> bool {
                let ($a, $b) = (self, other);
                $left >= $right
            }
        }
    )*};
}
delegate! {
    impl[A: ?Sized, B: ?Sized] &A, &B where [A: PartialEq<B>] [A: PartialOrd<B>] |a| **a, |b| **b;
    impl[A: ?Sized, B: ?Sized] &mut A, &mut B where [A: PartialEq<B>] [A: PartialOrd<B>] |a| **a, |b| **b;
    impl[T, const N: usize] [T; N], [T; N] where [T: PartialEq] [T: PartialOrd] |a| a[..], |b| b[..];
    impl[] Ordering, Ordering where [] [] |a| *a as i8, |b| *b as i8;
}

/// `==` between the forms of a slice or reference that std lets differ.
macro_rules! mixed {
    ($(impl[$($generic:tt)*] $ty:ty, $rhs:ty, |$a:ident, $b:ident| $equal:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DevicePartialEq<$rhs> for $ty {
            fn eq(&self, other: &$rhs) -> bool {
                let ($a, $b) = (self, other);
                $equal
            }
        }
    )*};
}
mixed! {
    impl[A: PartialEq<B> + ?Sized, B: ?Sized] &A, &mut B, |a, b| **a == **b;
    impl[A: PartialEq<B> + ?Sized, B: ?Sized] &mut A, &B, |a, b| **a == **b;
    impl[T: PartialEq, const N: usize] [T], [T; N], |a, b| a[..] == b[..];
    impl[T: PartialEq, const N: usize] &[T], [T; N], |a, b| a[..] == b[..];
    impl[T: PartialEq, const N: usize] [T; N], [T], |a, b| a[..] == b[..];
    impl[T: PartialEq, const N: usize] [T; N], &[T], |a, b| a[..] == b[..];
    impl[T: PartialEq] [T], [T], |a, b| a.len() == b.len() && (0..a.len()).all(|k| *element(a, k) == *element(b, k));
    impl[] FpCategory, FpCategory, |a, b| *a as u8 == *b as u8;
    impl[] TryFromIntError, TryFromIntError, |a, b| true;
    impl[T: ?Sized] PhantomData<T>, PhantomData<T>, |a, b| true;
    impl[T: PartialEq] Range<T>, Range<T>, |a, b| a.start == b.start && a.end == b.end;
    impl[T: PartialEq] Option<T>, Option<T>, |a, b| match (a, b) {
        (Some(a), Some(b)) => *a == *b,
        _ => a.is_none() && b.is_none(),
    };
    impl[T: PartialEq, E: PartialEq] Result<T, E>, Result<T, E>, |a, b| match (a, b) {
        (Ok(a), Ok(b)) => *a == *b,
        (Err(a), Err(b)) => *a == *b,
        _ => false,
    };
}

#[twins]
impl DeviceOrd for Ordering {
    fn cmp(&self, other: &Self) -> Ordering {
        by_total_order(*self as i8, *other as i8)
    }
}

macro_rules! references {
    ($($ty:ty),*) => {$(
        #[twins]
        impl<T: Ord + ?Sized> DeviceOrd for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                T::cmp(*self, *other)
            }
        }
    )*};
}
references!(&T, &mut T);

#[twins]
impl<T: Ord, const N: usize> DeviceOrd for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        <[T]>::cmp(self, other)
    }
}

/// Lexicographic order, by `$method`, whose result for a tie is `$tie`.
macro_rules! lexicographic {
    ($($mirror:ident, $bound:ident::$method:ident -> $result:ty, $tie:pat,)*) => {$(
        #[twins]
        impl<T: $bound> $mirror for [T] {
            fn $method(&self, other: &Self) -> $result {
                for k in 0..self.len().min(other.len()) {
                    match T::$method(element(self, k), element(other, k)) {
                        $tie => {}
                        order => return order,
                    }
                }
                self.len().$method(&other.len())
            }
        }

        #[twins]
        impl<T: $bound> $mirror for Option<T> {
            fn $method(&self, other: &Self) -> $result {
                match (self, other) {
                    (Some(a), Some(b)) => T::$method(a, b),
                    _ => self.is_some().$method(&other.is_some()),
                }
            }
        }

        lexicographic!(@tuples $mirror, $bound::$method -> $result, $tie, ([] 0: A) ([0: A] 1: B) ([0: A 1: B] 2: C) ([0: A 1: B 2: C] 3: D)
            ([0: A 1: B 2: C 3: D] 4: E) ([0: A 1: B 2: C 3: D 4: E] 5: F));
    )*};
    (@tuples $mirror:ident, $bound:ident::$method:ident -> $result:ty, $tie:pat, $(([$($field:tt: $ty:ident)*] $last_field:tt: $last:ident))*) => {$(
        #[twins]
        impl<$($ty: $bound,)* $last: $bound> $mirror for ($($ty,)* $last,) {
            fn $method(&self, other: &Self) -> $result {
                $(match $ty::$method(&self.$field, &other.$field) {
                    $tie => {}
                    order => return order,
                })*
                $last::$method(&self.$last_field, &other.$last_field)
            }
        }
    )*};
}
lexicographic! {
    DevicePartialOrd, PartialOrd::partial_cmp -> Option<Ordering>, Some(Equal),
    DeviceOrd, Ord::cmp -> Ordering, Equal,
}

macro_rules! equal_tuples {
    ($(($($field:tt: $ty:ident)*))*) => {$(
        #[twins]
        impl<$($ty: PartialEq),*> DevicePartialEq for ($($ty,)*) {
            fn eq(&self, other: &Self) -> bool {
                true $(&& self.$field == other.$field)*
            }
        }
    )*};
}
equal_tuples!(() (0: A) (0: A 1: B) (0: A 1: B 2: C) (0: A 1: B 2: C 3: D) (0: A 1: B 2: C 3: D 4: E) (0: A 1: B 2: C 3: D 4: E 5: F));
