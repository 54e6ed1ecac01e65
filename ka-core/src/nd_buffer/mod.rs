//! Buffers that know their shape.

#[cfg(feature = "ndarray")]
mod ndarray;

use crate::error::invalid;
use crate::host::device::Device;
use crate::host::memory::{buffer::Buffer, slice::DeviceSlice};
use crate::{Result, View, ViewMut};
use bytemuck::Pod;
use std::ops::{Deref, DerefMut};

/// A [`Buffer`] with `N` dimensions. It derefs to its elements, in row-major order.
#[derive(Debug)]
pub struct NdBuffer<T: Pod, const N: usize> {
    elements: Buffer<T>,
    shape: [usize; N],
}

const FITS: &str = "the shape was checked when the buffer was made";

impl<T: Pod, const N: usize> NdBuffer<T, N> {
    /// Gives a buffer a shape that has exactly as many elements.
    pub fn new(elements: Buffer<T>, shape: [usize; N]) -> Result<Self> {
        elements.view(shape)?;
        Ok(Self { elements, shape })
    }

    /// A buffer of this shape, in which every byte is 0.
    pub fn zeros(device: &Device, shape: [usize; N]) -> Result<Self> {
        let len = shape.iter().try_fold(1usize, |len, &extent| len.checked_mul(extent));
        Self::new(device.zeros(len.ok_or_else(|| invalid(format!("{shape:?} has over 2^64 elements")))?)?, shape)
    }

    /// The number of elements in each dimension.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// A view of all of it.
    pub fn as_view(&self) -> View<'_, T, N> {
        self.elements.view(self.shape).expect(FITS)
    }

    /// A view of all of it, to write.
    pub fn as_view_mut(&mut self) -> ViewMut<'_, T, N> {
        self.elements.view_mut(self.shape).expect(FITS)
    }
}

impl<T: Pod, const N: usize> Deref for NdBuffer<T, N> {
    type Target = DeviceSlice<T>;

    fn deref(&self) -> &DeviceSlice<T> {
        &self.elements
    }
}

impl<T: Pod, const N: usize> DerefMut for NdBuffer<T, N> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        &mut self.elements
    }
}
