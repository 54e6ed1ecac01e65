//! A reduction that returns its answer, which may be a tuple.
//!
//! No buffer can hold a tuple, since Rust may pad it. So it is reduced as an array of words, one for each field.

use crate::cut::Source;
use crate::key::{bits_of, with_bits};
use crate::reduce::answer;
use ka_core::{Closure, Device, Element, Int, Number, Result, closure, device};

/// As [`map_reduce`](crate::map_reduce), but it waits for the device and returns the result.
///
/// That may be any [`Element`], or a tuple of two to six numbers.
pub fn fold<T: Foldable<How>, How>(
    device: &Device,
    len: usize,
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<T> {
    T::fold(device, len, f, start, op)
}

/// What [`fold`] takes. rustc infers `How`, which only keeps tuples apart from elements.
#[diagnostic::on_unimplemented(
    message = "`fold` takes an `Element` or a tuple of two to six numbers, and not `{Self}`"
)]
pub trait Foldable<How>: Sealed<How> {}

impl<T: Sealed<How>, How> Foldable<How> for T {}

pub trait Sealed<How>: Sized {
    fn fold(
        device: &Device,
        len: usize,
        f: Closure<impl Fn(usize) -> Self>,
        start: Self,
        op: Closure<impl Fn(Self, Self) -> Self>,
    ) -> Result<Self>;
}

impl<T: Element> Sealed<()> for T {
    fn fold(
        device: &Device,
        len: usize,
        f: Closure<impl Fn(usize) -> T>,
        start: T,
        op: Closure<impl Fn(T, T) -> T>,
    ) -> Result<T> {
        answer(device, len, Source::Computed, f, start, op)
    }
}

impl<T: Tuple<N>, const N: usize> Sealed<[(); N]> for T {
    fn fold(
        device: &Device,
        len: usize,
        f: Closure<impl Fn(usize) -> T>,
        start: T,
        op: Closure<impl Fn(T, T) -> T>,
    ) -> Result<T> {
        match T::WIDEST {
            ..=4 => in_words::<T, u32, N>(device, len, f, start, op),
            8 => in_words::<T, u64, N>(device, len, f, start, op),
            _ => in_words::<T, u128, N>(device, len, f, start, op),
        }
    }
}

fn in_words<T: Tuple<N>, W: Int, const N: usize>(
    device: &Device,
    len: usize,
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<T> {
    let (f, op) = (&f, &op);
    let item = closure!(|at: usize| (f)(at).words::<W>());
    let combine = closure!(|a: [W; N], b: [W; N]| (op)(T::of_words(a), T::of_words(b)).words::<W>());
    answer(device, len, Source::Computed, item, start.words(), combine).map(T::of_words)
}

#[device]
pub trait Tuple<const N: usize>: Sized {
    /// The size of its largest field.
    const WIDEST: usize;

    fn words<W: Int>(self) -> [W; N];
    fn of_words<W: Int>(words: [W; N]) -> Self;
}

macro_rules! tuples {
    ($($len:literal: $($ty:ident $field:tt)*;)*) => {$(
        #[device]
        impl<$($ty: Number),*> Tuple<$len> for ($($ty,)*) {
            // Each size is a power of two.
            const WIDEST: usize = 1 << ($(size_of::<$ty>())|*).ilog2();

            fn words<W: Int>(self) -> [W; $len] {
                [$(bits_of(self.$field)),*]
            }

            fn of_words<W: Int>(words: [W; $len]) -> Self {
                ($(with_bits(words[$field]),)*)
            }
        }
    )*};
}
tuples! {
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}
