//! How the host formats one placeholder of a `print!` or a `panic!`.
//!
//! The macros give each placeholder a closure that calls `format!` with its options. So the options and
//! the type's own `Display` are rustc's business, and no format string reaches a device.

use super::{Fact, Facts, Slot, conjure, slot};
use crate::value::{Printable, PrintableField, Shape, Words};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Stands in a message for what a device can't report.
pub(crate) const ELIDED: &str = "..";

/// The greatest width or precision that `format!` takes without panicking, with any of its traits.
pub(crate) const MAX_COUNT: usize = u16::MAX as usize - 1;

/// One placeholder, for one type.
#[derive(Clone, Copy)]
pub struct Formatter {
    pub(crate) shape: fn() -> Shape,
    format: fn(&mut Words<'_>, &[usize]) -> Option<String>,
}

impl Formatter {
    /// Takes the `counts` widths and precisions that are arguments, and then the value.
    pub(crate) fn render(self, words: &mut Words<'_>, counts: usize) -> Option<String> {
        let counts = (0..counts).map(|_| Some(usize::read(words)?.min(MAX_COUNT))).collect::<Option<Vec<_>>>()?;
        // This runs the user's `Display`, whose panic must not lose the fault or the other lines.
        catch_unwind(AssertUnwindSafe(|| (self.format)(words, &counts))).ok()?
    }
}

/// [`Fact::Formatter`].
pub fn formatter<T: Printable + ?Sized, F: Fn(&T::Printed, &[usize]) -> String + Copy>(_: Slot<T>, _: F) -> impl Facts {
    || {
        let format = |words: &mut Words<'_>, counts: &[usize]| Some(conjure::<F>()(&T::read_printed(words)?, counts));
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
