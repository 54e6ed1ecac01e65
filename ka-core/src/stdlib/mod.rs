//! The part of Rust's standard library that kernels can use, written in the kernel language.
//!
//! Each function here is only the twin of std's: `#[twins]` emits nothing for the host. Twins are not
//! borrow-checked, so these bodies may move out of references, and must say `mut` wherever they write.
//! A body that is `builtin!(..)` builds its IR directly.

mod array;
mod ascii;
pub(crate) mod backend_facts;
mod borrow;
mod bounds;
mod clone;
mod cmp;
mod cmp_compound;
pub(crate) mod convert;
mod default;
mod float;
mod float_bits;
pub mod free;
pub mod halves;
mod hash;
mod index;
pub(crate) mod int;
pub(crate) mod iter;
mod memory;
mod non_zero;
pub(crate) mod number;
pub(crate) mod ops;
mod option;
mod overflow;
pub(crate) mod primitives;
mod range;
mod result;
mod slice;
mod slice_parts;
pub(crate) mod syntax;
mod wrappers;

pub use borrow::{DeviceDeref, DeviceDerefMut};
pub use clone::CloneTwins;
pub use float::{FloatTwins, HalfTwins};
pub use float_bits::{DoubleTwins, SingleTwins};
pub use int::IntTwins;
pub use number::CastTwins;
pub use option::{FromResidual, Try};
pub use overflow::OverflowTwins;

/// For each of std's traits that kernels dispatch on, the trait that holds the twins of its methods.
pub mod mirror {
    pub use super::borrow::{DeviceBorrow as Borrow, DeviceBorrowMut as BorrowMut};
    pub use super::bounds::DeviceRangeBounds as RangeBounds;
    pub use super::cmp::{DeviceOrd as Ord, DevicePartialEq as PartialEq, DevicePartialOrd as PartialOrd};
    pub use super::convert::{
        DeviceAsMut as AsMut, DeviceAsRef as AsRef, DeviceFrom as From, DeviceInto as Into, DeviceTryFrom as TryFrom,
        DeviceTryInto as TryInto,
    };
    pub use super::default::DeviceDefault as Default;
    pub use super::hash::DeviceHasher as Hasher;
    pub use super::iter::{
        DeviceDoubleEndedIterator as DoubleEndedIterator, DeviceIntoIterator as IntoIterator,
        DeviceIterator as Iterator, DeviceProduct as Product, DeviceSum as Sum,
    };
    pub use super::ops::mirrors::*;
}

/// What a twin's body has in scope: the twins of inherent methods, and of the traits of std's prelude.
pub mod std_twins {
    pub use super::array::ArrayTwins as _;
    pub use super::ascii::{ByteSliceTwins as _, ByteTwins as _, CharTwins as _, TextTwins as _};
    pub use super::bounds::BoundTwins as _;
    pub use super::clone::CloneTwins as _;
    pub use super::cmp::OrderingTwins as _;
    pub use super::float::{FloatTwins as _, FloatTwinsFirst as _, HalfTwins as _, HalfTwinsFirst as _};
    pub use super::float_bits::{DoubleTwins as _, SingleTwins as _};
    pub use super::int::{BoolTwins as _, IntTwins as _, IntTwinsFirst as _};
    pub use super::iter::{ChunksExactMutTwins as _, ChunksExactTwins as _, IterTwins as _, PeekableTwins as _};
    pub use super::memory::{CellTwins as _, CopyCellTwins as _, MaybeUninitTwins as _};
    pub use super::mirror::{
        AsMut as _, AsRef as _, Default as _, DoubleEndedIterator as _, From as _, Into as _, IntoIterator as _,
        Iterator as _, Ord as _, PartialEq as _, PartialOrd as _, TryFrom as _, TryInto as _,
    };
    pub use super::non_zero::{NonZeroInt as _, NonZeroUnsigned as _};
    pub use super::number::CastTwins as _;
    pub use super::option::{ControlFlowTwins as _, OptionRefTwins as _, OptionTwins as _};
    pub use super::overflow::OverflowTwins as _;
    pub use super::range::{RangeFromTwins as _, RangeInclusiveTwins as _, RangeToTwins as _, RangeTwins as _};
    pub use super::result::ResultTwins as _;
    pub use super::slice::SliceTwins as _;
    pub use super::slice_parts::SlicePartTwins as _;
    pub use super::syntax::{AnyAmount as _, HasIndexMut as _, Indexed as _, LacksIndexMut as _};
    pub use crate::twin::unmarked::{AfterError as _, IsIterator as _, IsOther as _};
    pub use crate::twin::{HasNoSamples as _, OfAnyOwner as _, UnsizedStep as _};
    pub use crate::twin::{IsNotPrintable as _, IsPrintable as _};
    pub use crate::twin::{OtherResults as _, SameCalls as _, SameItems as _, SameResults as _};
}
