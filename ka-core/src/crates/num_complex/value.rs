//! How a `Complex` crosses to a kernel and back.

use crate::description::{AdtDef, Layout, Shape, Ty, Words};
use crate::host::launch::arguments::Arguments;
use crate::value::{Adt, Printable, Value};
use num_complex::Complex;
use std::mem::offset_of;

impl<T> Adt for Complex<T> {
    fn definition() -> AdtDef {
        AdtDef::new::<Self>(&[("", 0, &[("re", Ty::of::<T>(), &[]), ("im", Ty::of::<T>(), &[])])])
    }
}

// SAFETY: `layout`, `bind` and `pad` go through the same parts in the same order.
unsafe impl<T: Value> Value for Complex<T> {
    fn layout() -> Layout {
        Layout::adt::<Self>(vec![(offset_of!(Self, re), T::layout()), (offset_of!(Self, im), T::layout())])
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.re.bind(arguments);
        self.im.bind(arguments);
    }

    fn pad(arguments: &mut Arguments<'_>) {
        <(T, T)>::pad(arguments);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Printable> Printable for Complex<T> {
    type Printed = Complex<T::Printed>;

    fn printed_shape() -> Shape {
        <(T, T)>::printed_shape()
    }

    fn read_printed(words: &mut Words<'_>) -> Option<Self::Printed> {
        <(T, T)>::read_printed(words).map(|(re, im)| Complex { re, im })
    }
}
