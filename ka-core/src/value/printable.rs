//! Values that a kernel can send back, for the host to format.
//!
//! A kernel writes a value's scalars. The host makes the value again from those, and gives it to the
//! type's own `Display` or `Debug`, so the text is Rust's by construction.

use crate::description::{Shape, Words};
use crate::output::MAX_ROOM;
use half::{bf16, f16};
use ka_ir::Type;
use std::cmp::{Ordering, Reverse};
use std::marker::PhantomData;
use std::num::Wrapping;
use std::ops::Range;

/// A type that a kernel can print.
#[diagnostic::on_unimplemented(
    message = "a kernel can't print `{Self}`",
    note = "it prints numbers, `bool`, `char`, `&str`, slices, arrays, tuples, `Option`s, and types that derive \
            `ka::Value` and hold no reference; bound a generic type by `Number` or `Element`"
)]
pub trait Printable {
    /// What the host formats in its place: the same, with each reference replaced by what it refers to.
    type Printed;

    /// The scalars that are sent.
    fn printed_shape() -> Shape;

    /// Takes those scalars. A race or unwritten memory may have left some that make no value.
    fn read_printed(words: &mut Words<'_>) -> Option<Self::Printed>;
}

/// A type that is printed as itself, as each field of a printable struct must be.
pub trait PrintableField: Sized {
    /// As [`Printable::printed_shape`].
    fn shape() -> Shape;
    /// As [`Printable::read_printed`].
    fn read(words: &mut Words<'_>) -> Option<Self>;
}

impl<T: Printable<Printed = T>> PrintableField for T {
    fn shape() -> Shape {
        T::printed_shape()
    }

    fn read(words: &mut Words<'_>) -> Option<Self> {
        T::read_printed(words)
    }
}

/// `impl[generics] Type => Printed { shape; |words| read }`
macro_rules! printable {
    (impl[$($param:tt)*] $ty:ty => $printed:ty { $shape:expr; |$words:pat_param| $read:expr }) => {
        #[diagnostic::do_not_recommend]
        impl<$($param)*> Printable for $ty {
            type Printed = $printed;

            fn printed_shape() -> Shape {
                $shape
            }

            fn read_printed($words: &mut Words<'_>) -> Option<$printed> {
                $read
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ty: $ir:ident),*) => {$(
        printable!(impl[] $ty => Self { Shape::Scalar(Type::$ir); |words| words.bits.next().map(|bits| bits as Self) });
    )*};
}
integers!(i8: I8, i16: I16, i32: I32, i64: I64, isize: I64, u8: U8, u16: U16, u32: U32, u64: U64, usize: U64);

/// Types that lowering holds as it does another.
macro_rules! held_as {
    ($($ty:ty: $parts:ty, $make:expr;)*) => {$(
        printable!(impl[] $ty => Self { <$parts>::shape(); |words| <$parts>::read(words).and_then($make) });
    )*};
}
held_as! {
    char: u32, char::from_u32;
    f16: (u16,), |(bits,)| Some(Self::from_bits(bits));
    bf16: (u16,), |(bits,)| Some(Self::from_bits(bits));
    u128: (u64, u64), |(low, high)| Some(u128::from(high) << 64 | u128::from(low));
    i128: u128, |bits| Some(bits as Self);
    Ordering: (u32,), |(tag,)| [Self::Less, Self::Equal, Self::Greater].get(tag as usize).copied();
}

printable!(impl[] bool => Self { Shape::Scalar(Type::Bool); |words| u8::read(words).map(|byte| byte != 0) });
printable!(impl[] f32 => Self { Shape::Scalar(Type::F32); |words| u32::read(words).map(Self::from_bits) });
printable!(impl[] f64 => Self { Shape::Scalar(Type::F64); |words| u64::read(words).map(Self::from_bits) });
printable!(impl[] str => &'static str {
    <(u32,)>::shape();
    // In an absent variant the position is 0, even if the kernel has no text.
    |words| Some(words.texts.get(words.tag()?).copied().unwrap_or_default())
});
printable!(impl[T: Printable + ?Sized] &T => T::Printed { T::printed_shape(); |words| T::read_printed(words) });
printable!(impl[T: Printable + ?Sized] &mut T => T::Printed { T::printed_shape(); |words| T::read_printed(words) });
printable!(impl[T: ?Sized] PhantomData<T> => Self { <()>::shape(); |_| Some(Self) });

fn read_items<T: Printable>(words: &mut Words<'_>, len: usize) -> Option<Vec<T::Printed>> {
    (len as u64 <= MAX_ROOM).then(|| (0..len).map(|_| T::read_printed(words)).collect())?
}

printable!(impl[T: Printable] [T] => Vec<T::Printed> {
    Shape::Slice(Box::new(T::printed_shape()));
    |words| usize::read(words).and_then(|len| read_items::<T>(words, len))
});

printable!(impl[T: Printable, const N: usize] [T; N] => [T::Printed; N] {
    Shape::Array(Box::new(T::printed_shape()), N as u64);
    |words| read_items::<T>(words, N)?.try_into().ok()
});

printable!(impl[T: Printable] Option<T> => Option<T::Printed> {
    Shape::Enum(vec![vec![], vec![T::printed_shape()]]);
    |words| {
        let (tag, some) = (words.tag()?, T::read_printed(words)?);
        Some((tag == 1).then_some(some))
    }
});

printable!(impl[T: Printable, E: Printable] Result<T, E> => Result<T::Printed, E::Printed> {
    Shape::Enum(vec![vec![T::printed_shape()], vec![E::printed_shape()]]);
    |words| {
        let (tag, ok, error) = (words.tag()?, T::read_printed(words)?, E::read_printed(words)?);
        Some(if tag == 0 { Ok(ok) } else { Err(error) })
    }
});

printable!(impl[T: Printable] Range<T> => Range<T::Printed> {
    <(T, T)>::printed_shape();
    |words| Some(T::read_printed(words)?..T::read_printed(words)?)
});

macro_rules! newtypes {
    ($($name:ident)*) => {$(
        printable!(impl[T: Printable] $name<T> => $name<T::Printed> {
            <(T,)>::printed_shape();
            |words| T::read_printed(words).map($name)
        });
    )*};
}
newtypes!(Reverse Wrapping);

macro_rules! tuples {
    ($(($($ty:ident)*))*) => {$(
        printable!(impl[$($ty: Printable),*] ($($ty,)*) => ($($ty::Printed,)*) {
            Shape::Record(vec![$($ty::printed_shape()),*]);
            |_words| Some(($($ty::read_printed(_words)?,)*))
        });
    )*};
}
tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
