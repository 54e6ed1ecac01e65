//! Views: buffers and host slices, seen with a shape and strides.

mod atomic;
mod frame;
mod iter;
mod lowering;
mod parts;

pub use atomic::AtomicView;
pub use iter::{ViewIter, ViewIterMut};

use crate::Result;
use crate::host::memory::slice::DeviceSlice;
use frame::Frame;
use std::fmt;
use std::ops::{Index, IndexMut, Range};

/// Elements with `N` dimensions, to read: `view[[row, column]]`. The last index varies fastest.
///
/// The elements of a view of a buffer can be reached in kernels only, and those of a host slice on the host too.
pub struct View<'a, T, const N: usize> {
    data: Data<&'a [T], &'a DeviceSlice<T>>,
    frame: Frame<N>,
}

/// A [`View`] that can be written too.
pub struct ViewMut<'a, T, const N: usize> {
    data: Data<&'a mut [T], &'a mut DeviceSlice<T>>,
    frame: Frame<N>,
}

#[derive(Clone, Copy)]
enum Data<Host, Device> {
    Host(Host),
    Device(Device),
}

/// Holds of `[(); N]` if a view of `N` axes has rows of `M`.
#[diagnostic::on_unimplemented(message = "only a view of 2 to 8 axes has rows, and they have one axis fewer")]
pub trait HasRows<const M: usize> {}

macro_rules! ranks {
    ($($rank:literal)*) => {$(impl HasRows<{ $rank - 1 }> for [(); $rank] {})*};
}
ranks!(2 3 4 5 6 7 8);

const NOT_ON_THE_HOST: &str = "a view of a device's buffer can be indexed in a kernel only: read the buffer instead";

impl<T> DeviceSlice<T> {
    /// All the elements, in row-major order, with a shape that has exactly as many.
    pub fn view<const N: usize>(&self, shape: [usize; N]) -> Result<View<'_, T, N>> {
        Ok(View { frame: Frame::row_major(shape, self.len())?, data: Data::Device(self) })
    }

    /// As [`view`](Self::view), to write.
    pub fn view_mut<const N: usize>(&mut self, shape: [usize; N]) -> Result<ViewMut<'_, T, N>> {
        Ok(ViewMut { frame: Frame::row_major(shape, self.len())?, data: Data::Device(self) })
    }

    /// All the elements, in one dimension.
    pub fn as_view(&self) -> View<'_, T, 1> {
        View { frame: Frame { offset: 0, shape: [self.len()], strides: [1] }, data: Data::Device(self) }
    }

    /// As [`as_view`](Self::as_view), to write.
    pub fn as_view_mut(&mut self) -> ViewMut<'_, T, 1> {
        ViewMut { frame: self.as_view().frame, data: Data::Device(self) }
    }
}

macro_rules! views {
    ($($view:ident: $($mutable:ident)?;)*) => {$(
        impl<'a, T, const N: usize> $view<'a, T, N> {
            /// A view of the host's memory. A launch that takes one returns when its work has ended.
            pub fn new(elements: &'a $($mutable)? [T], shape: [usize; N]) -> Result<Self> {
                Ok(Self { frame: Frame::row_major(shape, elements.len())?, data: Data::Host(elements) })
            }

            /// The number of elements in each dimension.
            pub fn shape(&self) -> [usize; N] {
                self.frame.shape
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.frame.shape.iter().fold(1, |len, &extent| len.wrapping_mul(extent))
            }

            /// Whether it has no element.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The part that lies in these ranges. Nothing is copied.
            pub fn slice(self, ranges: [Range<usize>; N]) -> Result<Self> {
                Ok(Self { frame: self.frame.slice(ranges)?, ..self })
            }

            /// The view whose axis `k` is this one's `axes[k]`. Nothing is copied.
            pub fn permute(self, axes: [usize; N]) -> Result<Self> {
                Ok(Self { frame: self.frame.permute(axes)?, ..self })
            }

            /// How many elements apart the neighbours along each axis are.
            #[doc(hidden)]
            pub fn strides(&self) -> [usize; N] {
                self.frame.strides
            }

            /// A matrix as a batch of one, or a batch as it is.
            #[doc(hidden)]
            pub fn into_batch(self) -> $view<'a, T, 3> {
                $view { data: self.data, frame: self.frame.padded() }
            }

            /// The host's elements from the first of the view on, and the strides.
            #[cfg(feature = "ndarray")]
            pub(crate) fn into_host_parts(self) -> Option<(&'a $($mutable)? [T], [usize; N])> {
                let Data::Host(elements) = self.data else { return None };
                Some((&$($mutable)? elements[self.frame.offset..], self.frame.strides))
            }

            /// The element at `index`, which a kernel does not check.
            ///
            /// # Safety
            ///
            /// `index` must be inside the shape.
            pub unsafe fn get_unchecked(&self, index: [usize; N]) -> &T {
                &self[index]
            }
        }

        impl<T, const N: usize> Index<[usize; N]> for $view<'_, T, N> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                let Data::Host(elements) = &self.data else { panic!("{NOT_ON_THE_HOST}") };
                &elements[self.frame.position(index)]
            }
        }

        impl<T> Index<usize> for $view<'_, T, 1> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: usize) -> &T {
                &self[[index]]
            }
        }

        impl<T, const N: usize> fmt::Debug for $view<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).field("shape", &self.frame.shape).finish_non_exhaustive()
            }
        }
    )*};
}
views! {
    View: ;
    ViewMut: mut;
}

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T, const N: usize> Copy for View<'_, T, N> {}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// The view of the other axes at this index of the first, which must be inside the shape.
    #[track_caller]
    pub fn row<const M: usize>(&self, index: usize) -> View<'a, T, M>
    where
        [(); N]: HasRows<M>,
    {
        View { data: self.data, frame: self.frame.row(index) }
    }

    /// The elements in row-major order.
    #[track_caller]
    pub fn iter(&self) -> ViewIter<'a, T, N> {
        (*self).into_iter()
    }

    /// The elements, if they follow each other in memory in row-major order.
    #[track_caller]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        let Data::Host(elements) = self.data else { panic!("{NOT_ON_THE_HOST}") };
        self.frame.contiguous().map(|range| &elements[range])
    }
}

impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    /// As [`View::row`].
    #[track_caller]
    pub fn row<const M: usize>(&self, index: usize) -> View<'_, T, M>
    where
        [(); N]: HasRows<M>,
    {
        self.as_view().row(index)
    }

    /// As [`View::row`], to write.
    #[track_caller]
    pub fn row_mut<const M: usize>(&mut self, index: usize) -> ViewMut<'_, T, M>
    where
        [(); N]: HasRows<M>,
    {
        ViewMut { frame: self.frame.row(index), data: self.reborrow().data }
    }

    /// As [`View::iter`].
    #[track_caller]
    pub fn iter(&self) -> ViewIter<'_, T, N> {
        self.as_view().iter()
    }

    /// As [`View::iter`], to write.
    #[track_caller]
    pub fn iter_mut(&mut self) -> ViewIterMut<'_, T, N> {
        self.reborrow().into_iter()
    }

    /// As [`View::as_slice`].
    #[track_caller]
    pub fn as_slice(&self) -> Option<&[T]> {
        self.as_view().as_slice()
    }

    /// As [`View::as_slice`], to write.
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        self.reborrow().into_slice()
    }

    /// As [`as_mut_slice`](Self::as_mut_slice), for as long as the elements are borrowed.
    #[track_caller]
    pub fn into_slice(self) -> Option<&'a mut [T]> {
        let Data::Host(elements) = self.data else { panic!("{NOT_ON_THE_HOST}") };
        self.frame.contiguous().map(|range| &mut elements[range])
    }

    /// The same view for a shorter time, so that this one can be used again afterwards.
    pub fn reborrow(&mut self) -> ViewMut<'_, T, N> {
        let data = match &mut self.data {
            Data::Host(elements) => Data::Host(&mut **elements),
            Data::Device(slice) => Data::Device(&mut **slice),
        };
        ViewMut { data, frame: self.frame }
    }

    /// The same elements, to read.
    pub fn as_view(&self) -> View<'_, T, N> {
        let data = match &self.data {
            Data::Host(elements) => Data::Host(&**elements),
            Data::Device(slice) => Data::Device(&**slice),
        };
        View { data, frame: self.frame }
    }

    /// The element at `index`, which a kernel does not check.
    ///
    /// # Safety
    ///
    /// `index` must be inside the shape.
    pub unsafe fn get_unchecked_mut(&mut self, index: [usize; N]) -> &mut T {
        &mut self[index]
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for ViewMut<'_, T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        let Data::Host(elements) = &mut self.data else { panic!("{NOT_ON_THE_HOST}") };
        &mut elements[self.frame.position(index)]
    }
}

impl<T> IndexMut<usize> for ViewMut<'_, T, 1> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[[index]]
    }
}
