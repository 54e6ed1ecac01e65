//! `NonZero`. Stable Rust can't be generic over its parameter, so these are for a trait of our own.

use super::mirror;
use super::number::Int;
use super::primitives::{HeldAs, held_as};
use ka_macros::twins;
use std::cmp::Ordering;
use std::num::NonZero;

/// With `T` as a parameter, rustc infers the type of `NonZero::new(x)` from `x`.
#[twins]
pub trait NonZeroInt<T: Int>: HeldAs<Parts = (T,)> + Copy {
    fn new(value: T) -> Option<Self> {
        (value != T::ZERO).then_some(Self::from_parts((value,)))
    }

    unsafe fn new_unchecked(value: T) -> Self {
        Self::from_parts((value,))
    }

    fn get(self) -> T {
        self.parts().0
    }

    fn leading_zeros(self) -> u32 {
        self.get().leading_zeros()
    }

    fn trailing_zeros(self) -> u32 {
        self.get().trailing_zeros()
    }
}

#[twins]
pub trait NonZeroUnsigned<T: Int>: NonZeroInt<T> {
    fn ilog2(self) -> u32 {
        self.get().ilog2()
    }

    fn is_power_of_two(self) -> bool {
        self.get().is_power_of_two()
    }
}

macro_rules! non_zeros {
    ($($ty:ty)*) => {$(
        held_as!(impl[] NonZero<$ty> = ($ty,););

        impl NonZeroInt<$ty> for NonZero<$ty> {}

        #[twins]
        impl mirror::PartialEq for NonZero<$ty> {
            fn eq(&self, other: &Self) -> bool {
                self.get() == other.get()
            }
        }

        #[twins]
        impl mirror::PartialOrd for NonZero<$ty> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(order(*self, *other))
            }
        }

        #[twins]
        impl mirror::Ord for NonZero<$ty> {
            fn cmp(&self, other: &Self) -> Ordering {
                order(*self, *other)
            }
        }

        #[twins]
        impl mirror::From<NonZero<$ty>> for $ty {
            fn from(value: NonZero<$ty>) -> Self {
                value.get()
            }
        }
    )*};
}
non_zeros!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[twins]
fn order<T: Int, N: NonZeroInt<T>>(a: N, b: N) -> Ordering {
    super::cmp::by_total_order(a.get(), b.get())
}

macro_rules! unsigned {
    ($($ty:ty)*) => {$(
        impl NonZeroUnsigned<$ty> for NonZero<$ty> {}

        #[twins]
        impl mirror::Div<NonZero<$ty>> for $ty {
            fn div(self, other: NonZero<$ty>) -> $ty {
                self / other.get()
            }
        }

        #[twins]
        impl mirror::Rem<NonZero<$ty>> for $ty {
            fn rem(self, other: NonZero<$ty>) -> $ty {
                self % other.get()
            }
        }
    )*};
}
unsigned!(u8 u16 u32 u64 u128 usize);
