//! How the host formats one placeholder of a `print!` or a `panic!`.
//!
//! The macros give each placeholder a closure that calls `format!` with its options. So the options and
//! the type's own `Display` are rustc's business, and no format string reaches a device.

use super::{Conjure, Facts, Slot, slot};
use crate::description::{Fact, Formatter, Shape, Words};
use crate::value::Printable;
use std::fmt;

/// [`Fact::Formatter`].
pub fn formatter<T: Printable + ?Sized, F: Fn(&T::Printed, &[usize]) -> String + Copy>(_: Slot<T>, _: F) -> impl Facts {
    || {
        let format = |words: &mut Words<'_>, counts: &[usize]| Some(F::CONJURED(&T::read_printed(words)?, counts));
        Fact::Formatter(Formatter { shape: T::printed_shape, format })
    }
}

/// A panic's message may name a value of any type. Called on `&&InMessage`, method lookup takes
/// [`IsPrintable`] if it applies, and else [`IsNotPrintable`].
pub struct InMessage<T: ?Sized>(pub Slot<T>);

/// See [`InMessage`].
pub trait IsPrintable<T: ?Sized> {
    /// The type itself.
    fn ka_if_printable(&self) -> Slot<T> {
        slot()
    }
}

impl<T: Printable + ?Sized> IsPrintable<T> for &InMessage<T> {}

/// See [`InMessage`].
pub trait IsNotPrintable {
    /// A type that any placeholder can have.
    fn ka_if_printable(&self) -> Slot<Unprintable> {
        slot()
    }
}

impl<T: ?Sized> IsNotPrintable for InMessage<T> {}

/// See [`IsNotPrintable`].
pub enum Unprintable {}

#[diagnostic::do_not_recommend]
impl Printable for Unprintable {
    type Printed = Self;

    fn printed_shape() -> Shape {
        Shape::Unknown
    }

    fn read_printed(_: &mut Words<'_>) -> Option<Self> {
        None
    }
}

macro_rules! never_formatted {
    ($($name:ident)*) => {$(
        impl fmt::$name for Unprintable {
            fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {}
            }
        }
    )*};
}
never_formatted!(Display Debug Binary Octal LowerHex UpperHex LowerExp UpperExp);
