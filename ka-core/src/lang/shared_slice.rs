//! Shared memory that is sized at the launch.

use crate::description::{Layout, Parts};
use crate::host::launch::arguments::Arguments;
use crate::value::Value;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// An argument that gives each group `len` elements of shared memory, unspecified until written.
/// In the kernel it derefs to a slice.
#[derive(Debug)]
pub struct Shared<T> {
    len: usize,
    elements: PhantomData<T>,
}

const NOT_ON_THE_HOST: &str = "the elements of a `Shared` exist on devices only: pass it to a kernel";

impl<T> Shared<T> {
    /// Room for `len` elements in each group.
    pub fn new(len: usize) -> Self {
        Self { len, elements: PhantomData }
    }
}

impl<T> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        panic!("{NOT_ON_THE_HOST}")
    }
}

impl<T> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        panic!("{NOT_ON_THE_HOST}")
    }
}

// SAFETY: it binds the one length that its layout has, and the launch makes room for at least as many.
unsafe impl<T: Value> Value for Shared<T> {
    fn layout() -> Layout {
        Layout::of::<Self>(Parts::Shared(Box::new(T::layout())))
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.scalar(self.len as u64);
    }

    fn pad(arguments: &mut Arguments<'_>) {
        arguments.scalar(0);
    }
}
