//! [`Value`] for std's types.
//!
//! Each is sound for one reason: `layout`, `bind` and `pad` go through the same parts in the same order.

use super::{Scalar, Value, bind_tag};
use crate::description::{Half, Layout, NumberType, Parts, RecordType};
use crate::host::launch::arguments::Arguments;
use ka_ir::{ParamRole, Type};
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::{Range, RangeInclusive};

const _: () =
    assert!(size_of::<usize>() == 8 && cfg!(target_endian = "little"), "ka needs a 64-bit little-endian host");

/// `impl[generics] Type { layout; |this, arguments| bind; pad }`
macro_rules! value {
    (impl[$($param:tt)*] $ty:ty { $layout:expr; |$this:pat_param, $arguments:pat_param| $bind:expr; $pad:expr }) => {
        // SAFETY: see the module's comment.
        unsafe impl<$($param)*> Value for $ty {
            fn layout() -> Layout {
                $layout
            }

            #[inline]
            fn bind<'a>(&'a self, $arguments: &mut Arguments<'a>) {
                let $this = self;
                $bind
            }

            fn pad($arguments: &mut Arguments<'_>) {
                $pad
            }
        }
    };
}

macro_rules! scalars {
    ($($ty:ty: $ir:ident, |$this:ident| $bits:expr;)*) => {$(
        impl Scalar for $ty {
            const TYPE: NumberType = NumberType::Plain(Type::$ir);
        }
        value!(impl[] $ty {
            Layout::of::<Self>(Parts::Scalar(Type::$ir, ParamRole::Plain));
            |&$this, arguments| arguments.scalar($bits as u64 & Type::$ir.mask());
            arguments.scalar(0)
        });
    )*};
}
scalars! {
    bool: Bool, |x| x;
    char: U32, |x| x;
    i8: I8, |x| x;
    i16: I16, |x| x;
    i32: I32, |x| x;
    i64: I64, |x| x;
    isize: I64, |x| x;
    u8: U8, |x| x;
    u16: U16, |x| x;
    u32: U32, |x| x;
    u64: U64, |x| x;
    usize: U64, |x| x;
    f32: F32, |x| x.to_bits();
    f64: F64, |x| x.to_bits();
}

macro_rules! wide {
    ($($ty:ty: $signed:literal),*) => {$(
        impl Scalar for $ty {
            const TYPE: NumberType = NumberType::Wide { signed: $signed };
        }
        value!(impl[] $ty {
            Layout::of::<Self>(Parts::Record(RecordType::Wide { signed: $signed }, vec![(0, u64::layout()), (8, u64::layout())]));
            |&this, arguments| [this as u64, (this >> 64) as u64].into_iter().for_each(|half| arguments.scalar(half));
            <[u64; 2]>::pad(arguments)
        });
    )*};
}
wide!(i128: true, u128: false);

macro_rules! halves {
    ($($ty:ty: $format:ident),*) => {$(
        impl Scalar for $ty {
            const TYPE: NumberType = NumberType::Half(Half::$format);
        }
        value!(impl[] $ty {
            Layout::of::<Self>(Parts::Record(RecordType::Half(Half::$format), vec![(0, u16::layout())]));
            |this, arguments| arguments.scalar(this.to_bits().into());
            u16::pad(arguments)
        });
    )*};
}
halves!(half::f16: F16, half::bf16: Bf16);

macro_rules! tuples {
    ($(($($field:tt: $ty:ident)*))*) => {$(
        value!(impl[$($ty: Value),*] ($($ty,)*) {
            Layout::of::<Self>(Parts::Record(RecordType::Tuple, vec![$((offset_of!(Self, $field), $ty::layout())),*]));
            |_this, _arguments| { $(_this.$field.bind(_arguments);)* };
            { $($ty::pad(_arguments);)* }
        });
    )*};
}
tuples! {
    ()
    (0: A)
    (0: A 1: B)
    (0: A 1: B 2: C)
    (0: A 1: B 2: C 3: D)
    (0: A 1: B 2: C 3: D 4: E)
    (0: A 1: B 2: C 3: D 4: E 5: F)
    (0: A 1: B 2: C 3: D 4: E 5: F 6: G)
    (0: A 1: B 2: C 3: D 4: E 5: F 6: G 7: H)
}

value!(impl[T: Value, const N: usize] [T; N] {
    Layout::of::<Self>(Parts::Array(Box::new(T::layout()), N));
    |items, arguments| items.iter().for_each(|item| item.bind(arguments));
    (0..N).for_each(|_| T::pad(arguments))
});

value!(impl[T: Value] &T {
    Layout::of::<Self>(Parts::Reference(Box::new(T::layout())));
    |this, arguments| T::bind(this, arguments);
    T::pad(arguments)
});

value!(impl[T: Value] &[T] {
    Layout::of::<Self>(Parts::HostSlice(Box::new(T::layout())));
    |items, arguments| {
        arguments.scalar(items.len() as u64);
        items.iter().for_each(|item| item.bind(arguments))
    };
    arguments.scalar(0)
});

value!(impl[] &'static str {
    Layout::of::<Self>(Parts::Text);
    |text, arguments| [text.as_ptr().expose_provenance(), text.len()].into_iter().for_each(|word| arguments.scalar(word as u64));
    Value::bind(&"", arguments)
});

value!(impl[T: ?Sized] PhantomData<T> { Layout::adt::<Self>(Vec::new()); |_, _| (); () });

value!(impl[] Ordering {
    Layout::adt::<Self>(Vec::new());
    |&order, arguments| bind_tag((order as isize + 1) as usize, arguments);
    bind_tag(0, arguments)
});

value!(impl[T: Value] Range<T> {
    Layout::adt::<Self>(vec![(offset_of!(Self, start), T::layout()), (offset_of!(Self, end), T::layout())]);
    |range, arguments| [&range.start, &range.end].into_iter().for_each(|bound| bound.bind(arguments));
    <[T; 2]>::pad(arguments)
});

value!(impl[T: Value + PartialOrd] RangeInclusive<T> {
    Layout::adt::<Self>(vec![(0, T::layout()), (0, T::layout()), (0, bool::layout())]);
    |range, arguments| {
        [range.start(), range.end()].into_iter().for_each(|bound| bound.bind(arguments));
        let is_exhausted = range.is_empty() && range.start() <= range.end();
        arguments.scalar(is_exhausted.into())
    };
    <(T, T, bool)>::pad(arguments)
});

macro_rules! newtypes {
    ($($ty:ty),*) => {$(
        value!(impl[T: Value] $ty {
            Layout::adt::<Self>(vec![(0, T::layout())]);
            |wrapper, arguments| wrapper.0.bind(arguments);
            T::pad(arguments)
        });
    )*};
}
newtypes!(std::cmp::Reverse<T>, std::num::Wrapping<T>, std::num::Saturating<T>);

macro_rules! non_zeros {
    ($($ty:ty)*) => {$(
        value!(impl[] std::num::NonZero<$ty> {
            Layout::of::<Self>(Parts::Record(RecordType::Tuple, vec![(0, <$ty>::layout())]));
            // SAFETY: a `NonZero` is laid out as its integer is.
            |this, arguments| unsafe { &*std::ptr::from_ref(this).cast::<$ty>() }.bind(arguments);
            <$ty>::pad(arguments)
        });
    )*};
}
non_zeros!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

fn bind_or_pad<'a, T: Value>(value: Option<&'a T>, arguments: &mut Arguments<'a>) {
    match value {
        Some(value) => value.bind(arguments),
        None => T::pad(arguments),
    }
}

value!(impl[T: Value] Option<T> {
    Layout::adt::<Self>(vec![(0, T::layout())]);
    |option, arguments| {
        bind_tag(option.is_some().into(), arguments);
        bind_or_pad(option.as_ref(), arguments)
    };
    <(u32, T)>::pad(arguments)
});

value!(impl[T: Value, E: Value] Result<T, E> {
    Layout::adt::<Self>(vec![(0, T::layout()), (0, E::layout())]);
    |result, arguments| {
        bind_tag(result.is_err().into(), arguments);
        bind_or_pad(result.as_ref().ok(), arguments);
        bind_or_pad(result.as_ref().err(), arguments)
    };
    <(u32, T, E)>::pad(arguments)
});
