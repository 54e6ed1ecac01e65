//! What a call falls back on when it has no twin.

/// Stands for every free function whose name has this hash.
pub struct Function<const NAME: u32>;

/// A function that is re-exported beside a module of its own name implements this, and rustc infers `Twin` from that `impl`.
/// For any other, it is the error.
#[diagnostic::on_unimplemented(
    message = "a kernel can't call this function",
    label = "not a device function",
    note = "if it is yours, add `#[ka::device]` to it",
    note = "std's are listed in `docs/language.md`; those of `glam`, `num-complex`, `num-traits` and `libm` need ka's feature of that name"
)]
pub trait IsMarked<Twin> {
    /// The type that holds the twin.
    type Twin;
}

/// After that error, lookup finds this, and so adds no error of its own.
pub trait AfterError {
    /// It is never inferred.
    type Unknown;
    /// Stands for the twin.
    #[allow(non_upper_case_globals)]
    const on_device: Self::Unknown;
}

/// The receiver of a method that iterators have on the host alone. Lookup on `&&Called` tells whether it is one.
pub struct Called<'a, T: ?Sized>(pub &'a T);

/// See [`Called`].
pub struct AnIterator;

/// See [`Called`].
pub trait IsIterator {
    /// What it is.
    fn ka_kind(&self) -> AnIterator {
        AnIterator
    }
}

impl<T: Iterator + ?Sized> IsIterator for &Called<'_, T> {}

/// See [`Called`].
pub trait IsOther<T: ?Sized> {
    /// The receiver.
    fn ka_kind(&self) -> &T {
        super::any()
    }
}

impl<T: ?Sized> IsOther<T> for Called<'_, T> {}

/// What `ka_kind` gives for a type that is no iterator.
#[diagnostic::on_unimplemented(
    message = "a kernel can't call this method of an iterator",
    label = "not a device method",
    note = "a kernel has no heap: write the items to a buffer with `for`, or make an array with `array::from_fn`"
)]
pub trait NoIterator: Sized {
    /// The same type. If there is none, rustc says no more of the call.
    type Same;

    /// The receiver.
    fn place(self) -> Self::Same {
        super::any()
    }
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> NoIterator for &T {
    type Same = Self;
}
