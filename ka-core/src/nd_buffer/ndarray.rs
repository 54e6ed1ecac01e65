//! Conversions to and from the arrays of the crate `ndarray`.

use super::NdBuffer;
use crate::error::invalid;
use crate::host::device::Device;
use crate::{Error, Result, View, ViewMut};
use bytemuck::Pod;
use ndarray::{Array, ArrayBase, ArrayView, ArrayViewMut, Data, Dim, Dimension, ShapeBuilder};

/// The dimension of `ndarray` that has `N` axes: `Ix1`, `Ix2` and so on.
type Axes<const N: usize> = Dim<[usize; N]>;

fn axes<const N: usize>(numbers: [usize; N]) -> Axes<N>
where
    Axes<N>: Dimension,
{
    let mut axes = Axes::<N>::zeros(N);
    numbers.into_iter().enumerate().for_each(|(axis, number)| axes[axis] = number);
    axes
}

impl<T: Pod, const N: usize> NdBuffer<T, N>
where
    Axes<N>: Dimension,
{
    /// A buffer that holds a copy of an array or a view of any layout. It needs the feature `ndarray`.
    pub fn from_array(device: &Device, array: &ArrayBase<impl Data<Elem = T>, Axes<N>>) -> Result<Self> {
        // A broadcast view may stand for more than either side can hold, so the device is asked first.
        let mut elements = device.alloc(array.len())?;
        match array.as_slice() {
            Some(in_order) => elements.write(in_order)?,
            None => {
                let mut rest = array.iter().copied();
                for start in (0..array.len()).step_by(STAGED_ELEMENTS) {
                    let staged = Vec::from_iter(rest.by_ref().take(STAGED_ELEMENTS));
                    elements.slice_mut(start..start + staged.len())?.write(&staged)?;
                }
            }
        }
        Self::new(elements, std::array::from_fn(|axis| array.shape()[axis]))
    }

    /// Copies the elements into a new row-major array. It needs the feature `ndarray`.
    pub fn to_array(&self) -> Result<Array<T, Axes<N>>> {
        Array::from_shape_vec(axes(self.shape()), self.to_vec()?).map_err(unfit)
    }
}

/// An array that is not in row-major order is put in it this many elements at a time.
const STAGED_ELEMENTS: usize = 1 << 20;

fn unfit(error: ndarray::ShapeError) -> Error {
    invalid(format!("ndarray can't describe these elements: {error}"))
}

fn not_a_block() -> Error {
    invalid(
        "a view can't borrow an array that has gaps, repeats or reversed axes: convert the whole array and `slice` \
         that view, or copy it with `as_standard_layout`",
    )
}

macro_rules! views {
    ($($view:ident, $array:ident, $into_slice:ident;)*) => {$(
        /// Borrows an array that fills one block of memory, with its axes in any order and none reversed.
        impl<'a, T, const N: usize> TryFrom<$array<'a, T, Axes<N>>> for $view<'a, T, N>
        where
            Axes<N>: Dimension,
        {
            type Error = Error;

            fn try_from(array: $array<'a, T, Axes<N>>) -> Result<Self> {
                let shape: [usize; N] = std::array::from_fn(|axis| array.shape()[axis]);
                if array.is_empty() {
                    return Self::new(Default::default(), shape);
                }
                if shape.iter().zip(array.strides()).any(|(&len, &stride)| len > 1 && stride < 0) {
                    return Err(not_a_block());
                }
                // The block is row-major with the axes in this order.
                let mut order: [usize; N] = std::array::from_fn(|axis| axis);
                order.sort_by_key(|&axis| std::cmp::Reverse(array.strides()[axis]));
                let mut inverse = [0; N];
                order.iter().enumerate().for_each(|(position, &axis)| inverse[axis] = position);
                let block = array.$into_slice().ok_or_else(not_a_block)?;
                Self::new(block, order.map(|axis| shape[axis]))?.permute(inverse)
            }
        }

        /// Borrows a view of the host's memory, however it is cut and permuted.
        impl<'a, T, const N: usize> TryFrom<$view<'a, T, N>> for $array<'a, T, Axes<N>>
        where
            Axes<N>: Dimension,
        {
            type Error = Error;

            fn try_from(view: $view<'a, T, N>) -> Result<Self> {
                let (shape, is_empty) = (axes(view.shape()), view.is_empty());
                let on_a_device = || invalid("ndarray can't borrow a device's buffer: copy it with `NdBuffer::to_array`");
                let (elements, strides) = view.into_host_parts().ok_or_else(on_a_device)?;
                Self::from_shape(shape.strides(axes(if is_empty { [0; N] } else { strides })), elements).map_err(unfit)
            }
        }
    )*};
}
views! {
    View, ArrayView, to_slice_memory_order;
    ViewMut, ArrayViewMut, into_slice_memory_order;
}
