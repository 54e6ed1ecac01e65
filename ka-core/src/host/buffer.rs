//! Memory that a program owns on a device.

use super::{Device, DeviceSlice, Region};
use crate::Result;
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Elements in a device's memory. It derefs to [`DeviceSlice`], as a `Vec` does to a slice.
///
/// [`Device::upload`], [`Device::zeros`] and [`Device::alloc`] make one. It keeps its device open, and
/// may be dropped while queued work still uses it.
pub struct Buffer<T: Pod> {
    region: Region,
    elements: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(super) fn allocate(device: &Device, len: usize) -> Result<Self> {
        Region::allocate(device, len, size_of::<T>(), None).map(Self::new)
    }

    pub(super) fn new(region: Region) -> Self {
        Self { region, elements: PhantomData }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = DeviceSlice<T>;

    #[inline]
    fn deref(&self) -> &DeviceSlice<T> {
        DeviceSlice::from_ref(&self.region)
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        DeviceSlice::from_mut(&mut self.region)
    }
}

impl<T: Pod> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
