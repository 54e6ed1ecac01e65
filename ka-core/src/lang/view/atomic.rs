//! Views whose elements are atomics.

use super::lowering::Lowered;
use super::{Data, ViewMut};
use crate::description::Layout;
use crate::host::launch::arguments::Arguments;
use crate::lang::{Atomic, AtomicValue};
use crate::stdlib::mirror;
use crate::value::{Element, Value};
use ka_macros::twins;
use std::ops::{Index, Index as StdIndex};
// Under its second name the macros add no mirror to a bound.

impl<'a, T: AtomicValue, const N: usize> ViewMut<'a, T, N> {
    /// The same elements as atomics, for many items to update. Only a view of a buffer can be used so.
    pub fn into_atomic(self) -> AtomicView<'a, T, N> {
        AtomicView(self)
    }
}

/// A [`View`](crate::View) whose elements are [`Atomic`], from [`ViewMut::into_atomic`].
#[derive(Debug)]
pub struct AtomicView<'a, T, const N: usize>(ViewMut<'a, T, N>);

impl<T, const N: usize> AtomicView<'_, T, N> {
    /// The number of elements in each dimension.
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }
}

#[twins]
impl<T, const N: usize> AtomicView<'_, T, N> {
    pub fn shape(&self) -> [usize; N] {
        builtin!(|cx, [view]| Lowered::of(cx, view).map(Lowered::shape))
    }
}

impl<'a, T, I, const N: usize> Index<I> for AtomicView<'a, T, N>
where
    ViewMut<'a, T, N>: Index<I>,
{
    type Output = Atomic<T>;

    #[track_caller]
    fn index(&self, _: I) -> &Atomic<T> {
        panic!("an `AtomicView` can be indexed in a kernel only")
    }
}

#[twins]
impl<'a, T, I, const N: usize> mirror::Index<I> for AtomicView<'a, T, N>
where
    ViewMut<'a, T, N>: StdIndex<I>,
{
    fn index(&self, index: I) -> &Atomic<T> {
        builtin!(|cx, [view, index]| Lowered::element(cx, view, index, true))
    }
}

// SAFETY: it is its `ViewMut`, and an `Atomic<T>` is laid out as `T` is.
unsafe impl<T: Element, const N: usize> Value for AtomicView<'_, T, N> {
    fn layout() -> Layout {
        ViewMut::<T, N>::layout()
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        // Several launches could share it at once, and their copies would undo each other's updates.
        if let Data::Host(_) = self.0.data {
            arguments.refuse("an atomic view must be of a device's slice: make it from `device.wrap_mut(..)`");
        }
        self.0.bind(arguments);
    }

    fn pad(arguments: &mut Arguments<'_>) {
        ViewMut::<T, N>::pad(arguments);
    }
}
