//! What random programs hide names with. A program that uses something called `hider` may be refused.

use ka::Number;

#[ka::device]
pub mod steps {
    use ka::Number;

    pub fn up<T: Number>(value: T) -> T {
        value + T::ONE
    }

    pub fn down<T: Number>(value: T) -> T {
        value - T::ONE
    }
}

/// Has a marked `up` of its own.
pub mod strides {
    pub use super::steps::*;

    #[ka::device]
    pub fn up<T: ka::Number>(value: T) -> T {
        value + value
    }
}

/// Has an `up` that is not marked.
pub mod hider {
    pub use super::steps::*;

    pub fn up<T: ka::Number>(value: T) -> T {
        value * value
    }
}

#[ka::device]
#[derive(Clone, Copy)]
pub enum End<T> {
    Low { at: T },
    High { at: T },
}

#[ka::device]
pub trait Measure<T: Number> {
    fn size(&self) -> T;

    fn doubled(&self) -> T {
        self.size() + self.size()
    }
}

/// Its marked methods hide those of [`Measure`] and of the type that it dereferences to.
#[ka::device]
pub struct Marked<T>(pub T);

#[ka::device]
impl<T: Number> Measure<T> for Marked<T> {
    fn size(&self) -> T {
        self.0
    }
}

#[ka::device]
impl<T: Number> Marked<T> {
    pub fn size(&self) -> T {
        self.0 * self.0
    }

    pub fn min(&self, other: T) -> T {
        self.0 - other
    }
}

#[ka::device]
impl<T> std::ops::Deref for Marked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Its methods hide those of [`Measure`] and `Ord`, and are not marked. Nor is its `Clone`.
#[ka::device]
#[derive(Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hider<T>(pub T, pub u8);

#[ka::device]
impl<T: Number> Measure<T> for Hider<T> {
    fn size(&self) -> T {
        self.0
    }
}

impl<T: Number> Hider<T> {
    pub fn size(&self) -> T {
        self.0 * self.0
    }

    pub fn doubled(&self) -> T {
        T::ONE
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0 - other.0, 0)
    }
}

#[allow(clippy::non_canonical_clone_impl)]
impl<T: Copy> Clone for Hider<T> {
    fn clone(&self) -> Self {
        Self(self.0, self.1 + 1)
    }
}

/// Where this is in scope, lookup comes to its methods before those of slices and of numbers.
#[ka::device]
pub trait Earlier<T> {
    fn first(self) -> T;
    fn rem_euclid(self, other: T) -> T;
}

#[ka::device]
impl<T: Number> Earlier<T> for [T; 4] {
    fn first(self) -> T {
        self[3]
    }

    fn rem_euclid(self, other: T) -> T {
        self[0] + other
    }
}

#[ka::device]
impl<T: Number> Earlier<T> for &T {
    fn first(self) -> T {
        *self
    }

    fn rem_euclid(self, other: T) -> T {
        *self - other
    }
}
