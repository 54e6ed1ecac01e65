//! Views: buffers and host slices, seen with a shape and strides.

use crate::backend::checks_unsafe_code;
use crate::host::Arguments;
use crate::lower::{Flow, Lowering, Val};
use crate::stdlib::mirror;
use crate::value::{Element, Layout, Parts, RecordType, Value, bind_buffer};
use crate::{DeviceSlice, Error, ErrorKind, Result};
use ka_ir::{Access, BinaryOp, CompareOp, ParamRole, Type};
use ka_macros::twins;
use std::fmt;
use std::ops::{Index, IndexMut, Range};

/// Elements with `N` dimensions, to read: `view[[row, column]]`. The last index varies fastest.
///
/// A view of a buffer can be indexed in kernels only, and one of a host slice on the host only.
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

/// Where each index is. Kernels check only the shape, so each index inside it must be inside the data.
#[derive(Clone, Copy)]
struct Frame<const N: usize> {
    offset: usize,
    shape: [usize; N],
    strides: [usize; N],
}

const NOT_ON_THE_HOST: &str = "a view of a device's buffer can be indexed in a kernel only: read the buffer instead";

fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidInput, message))
}

impl<const N: usize> Frame<N> {
    fn row_major(shape: [usize; N], len: usize) -> Result<Self> {
        let (mut strides, mut size) = ([0; N], Some(1usize));
        for (stride, &extent) in strides.iter_mut().zip(&shape).rev() {
            (*stride, size) = (size.unwrap_or(0), size.and_then(|size| size.checked_mul(extent)));
        }
        if size != Some(len) && !(len == 0 && shape.contains(&0)) {
            return invalid(format!(
                "a view of shape {shape:?} does not fit {len} elements: change the shape, or slice them first"
            ));
        }
        Ok(Self { offset: 0, shape, strides })
    }

    fn slice(mut self, ranges: [Range<usize>; N]) -> Result<Self> {
        if ranges.iter().zip(self.shape).any(|(range, extent)| range.start > range.end || range.end > extent) {
            return invalid(format!("{ranges:?} is not inside a view of shape {:?}", self.shape));
        }
        self.shape = ranges.each_ref().map(ExactSizeIterator::len);
        if !self.shape.contains(&0) {
            self.offset += ranges.iter().zip(self.strides).map(|(range, stride)| range.start * stride).sum::<usize>();
        }
        Ok(self)
    }

    fn permute(self, axes: [usize; N]) -> Result<Self> {
        if !(0..N).all(|axis| axes.contains(&axis)) {
            return invalid(format!("{axes:?} is no order of a view's axes: name each of 0..{N} once"));
        }
        Ok(Self { shape: axes.map(|axis| self.shape[axis]), strides: axes.map(|axis| self.strides[axis]), ..self })
    }

    #[track_caller]
    fn position(&self, index: [usize; N]) -> usize {
        let mut position = self.offset;
        for (axis, (index, len)) in index.into_iter().zip(self.shape).enumerate() {
            assert!(index < len, "index out of bounds on axis {axis}: the len is {len} but the index is {index}");
            position += index * self.strides[axis];
        }
        position
    }

    /// A kernel holds a view as `(data, offset, (shape..), (strides..))`.
    fn layout<T: Element>(access: Access) -> Layout {
        let scalar = |role| Layout::of::<usize>(Parts::Scalar(Type::U64, role));
        let tuple = |ty, parts: Vec<Layout>| {
            Layout::of::<Self>(Parts::Record(ty, parts.into_iter().map(|part| (0, part)).collect()))
        };
        let stride = |axis| scalar(if axis + 1 == N { ParamRole::InnerStride } else { ParamRole::Extent });
        let (shape, strides) = (vec![scalar(ParamRole::Extent); N], (0..N).map(stride).collect());
        let [shape, strides] = [shape, strides].map(|extents| tuple(RecordType::Tuple, extents));
        let parts = vec![Layout::buffer::<T>(access), scalar(ParamRole::Extent), shape, strides];
        tuple(RecordType::Named(&["", ".offset", ".shape", ".strides"]), parts)
    }

    #[inline]
    fn bind(&self, arguments: &mut Arguments<'_>) {
        arguments.scalar(self.offset as u64);
        self.shape.iter().chain(&self.strides).for_each(|&extent| arguments.scalar(extent as u64));
    }
}

/// A view in a kernel, taken apart.
pub(super) struct Lowered {
    data: Val,
    offset: Val,
    pub shape: Vec<Val>,
    strides: Vec<Val>,
}

impl Lowered {
    pub fn of(cx: &mut Lowering, view: Val) -> Flow<Self> {
        if let Val::Record(_, parts) = cx.load_through(view)?
            && let [data, offset, Val::Record(_, shape), Val::Record(_, strides)] = &*parts
        {
            return Ok(Self {
                data: data.clone(),
                offset: offset.clone(),
                shape: shape.to_vec(),
                strides: strides.to_vec(),
            });
        }
        cx.internal("a view was expected")
    }

    /// A reference to the element at `index`, which is an array or, in one dimension, a number.
    pub fn element(cx: &mut Lowering, view: Val, index: Val, is_checked: bool) -> Flow<Val> {
        let Self { data, offset, shape, strides } = Self::of(cx, view)?;
        let index = cx.fixed(if let Val::Scalar(_) = index { Val::array([index]) } else { index });
        let mut position = cx.scalar(offset)?;
        for (axis, (len, stride)) in shape.into_iter().zip(strides).enumerate() {
            let number = cx.constant(axis as u64);
            let own = cx.element(&index, number)?;
            let (own, len, stride) = (cx.scalar(Val::Ref(own))?, cx.scalar(len)?, cx.scalar(stride)?);
            if is_checked {
                let is_inside = cx.compare(CompareOp::Lt, own, len);
                let message = format!("index out of bounds on axis {axis}: the len is {{}} but the index is {{}}");
                cx.check_that(is_inside, &message, &[len, own])?;
            }
            let distance = cx.binary(BinaryOp::Mul, own, stride);
            position = cx.binary(BinaryOp::Add, position, distance);
        }
        cx.element(&cx.referent(data)?, position).map(Val::Ref)
    }
}

#[twins]
fn unchecked_element<'a, T, V, const N: usize>(view: &V, index: [usize; N]) -> &'a mut T {
    builtin!(|cx, [view, index]| Lowered::element(cx, view, index, false))
}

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
    ($($view:ident: $access:ident, $($mutable:ident)?;)*) => {$(
        impl<'a, T, const N: usize> $view<'a, T, N> {
            /// A view of the host's memory, so that device functions that take views can run there.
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

            /// The part that lies in these ranges. Nothing is copied. Kernels can't call this.
            pub fn slice(self, ranges: [Range<usize>; N]) -> Result<Self> {
                Ok(Self { frame: self.frame.slice(ranges)?, ..self })
            }

            /// The view whose axis `k` is this one's `axes[k]`. Nothing is copied. Kernels can't call this.
            pub fn permute(self, axes: [usize; N]) -> Result<Self> {
                Ok(Self { frame: self.frame.permute(axes)?, ..self })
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

        #[twins]
        impl<'a, T, const N: usize> $view<'a, T, N> {
            pub fn shape(&self) -> [usize; N] {
                builtin!(|cx, [view]| Lowered::of(cx, view).map(|view| Val::array(view.shape)))
            }

            pub fn len(&self) -> usize {
                builtin!(|cx, [view]| {
                    let shape = Lowered::of(cx, view)?.shape.into_iter().map(|extent| cx.scalar(extent));
                    shape.collect::<Flow<Vec<_>>>().map(|shape| cx.product(&shape))
                })
            }

            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            pub fn get_unchecked(&self, index: [usize; N]) -> &T {
                if checks_unsafe_code() { &self[index] } else { &*unchecked_element::<T, Self, N>(self, index) }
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

        #[twins]
        impl<T, I, const N: usize> mirror::Index<I> for $view<'_, T, N>
        where
            Self: StdIndex<I, Output = T>,
        {
            fn index(&self, index: I) -> &T {
                builtin!(|cx, [view, index]| Lowered::element(cx, view, index, true))
            }
        }

        // SAFETY: the layout and `bind` agree, and a frame keeps every index of its shape inside the data.
        unsafe impl<T: Element, const N: usize> Value for $view<'_, T, N> {
            fn layout() -> Layout {
                Frame::<N>::layout::<T>(Access::$access)
            }

            #[inline]
            fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
                match &self.data {
                    Data::Device(slice) => bind_buffer(slice, Access::$access, arguments),
                    Data::Host(_) => arguments.refuse("a view of the host's memory can't go to a kernel: upload it, and view the buffer"),
                }
                self.frame.bind(arguments);
            }

            fn pad(arguments: &mut Arguments<'_>) {
                arguments.refuse("a view in an enum must be in its present variant: pass a view of an empty buffer instead");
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
    View: Read, ;
    ViewMut: Write, mut;
}

// Under these names the macros add no mirrors, which the `impl`s of the mirrors can't ask for.
use {Index as StdIndex, IndexMut as StdIndexMut};

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T, const N: usize> Copy for View<'_, T, N> {}

impl<T, const N: usize> ViewMut<'_, T, N> {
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

#[twins]
impl<T, const N: usize> ViewMut<'_, T, N> {
    pub fn reborrow(&mut self) -> ViewMut<'_, T, N> {
        builtin!(|cx, [view]| cx.load_through(view))
    }

    pub fn as_view(&self) -> View<'_, T, N> {
        builtin!(|cx, [view]| cx.load_through(view))
    }

    pub fn get_unchecked_mut(&mut self, index: [usize; N]) -> &mut T {
        if checks_unsafe_code() { &mut self[index] } else { unchecked_element(self, index) }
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

#[twins]
impl<T, I, const N: usize> mirror::IndexMut<I> for ViewMut<'_, T, N>
where
    Self: StdIndexMut<I, Output = T>,
{
    fn index_mut(&mut self, index: I) -> &mut T {
        builtin!(|cx, [view, index]| Lowered::element(cx, view, index, true))
    }
}
