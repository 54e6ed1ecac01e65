//! `NonZero`. Stable Rust can't be generic over its parameter, so these are for a trait of our own.

use super::mirror;
use super::number::{Int, Number};
use super::primitives::{HeldAs, held_as};
use ka_macros::twins;
use std::cmp::Ordering;
use std::num::NonZero;

#[twins]
pub trait NonZeroInt: HeldAs<Parts = (Self::Int,)> + Copy {
    type Int: Int;

    fn new(value: Self::Int) -> Option<Self> {
        (value != Self::Int::ZERO).then_some(Self::from_parts((value,)))
    }

    unsafe fn new_unchecked(value: Self::Int) -> Self {
        Self::from_parts((value,))
    }

    fn get(self) -> Self::Int {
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
pub trait NonZeroUnsigned: NonZeroInt {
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

        impl NonZeroInt for NonZero<$ty> {
            type Int = $ty;
        }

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
fn order<T: NonZeroInt>(a: T, b: T) -> Ordering {
    super::cmp::by_total_order(a.get(), b.get())
}

macro_rules! unsigned {
    ($($ty:ty)*) => {$(
        impl NonZeroUnsigned for NonZero<$ty> {}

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
