//! Values that the host makes up, to learn what no type says. They are made as printed values are.

use super::{Printable, Value};
use crate::description::{Constant, MAX_PRINTED_SCALARS, Shape, Words};
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many values a `clone` is tried on.
const CLONE_TRIALS: u64 = 128;

fn read<T: Printable>(mut bits: impl Iterator<Item = u64>) -> Option<T::Printed> {
    T::read_printed(&mut Words { bits: &mut bits, texts: &["", "text"] })
}

/// The shape of `T`, if a value of it can be made quickly, and dropped with no effect.
fn small_shape<T: Printable>() -> Option<Shape> {
    Some(T::printed_shape()).filter(|shape| shape.size().is_some_and(|size| size <= MAX_PRINTED_SCALARS))
}

/// A value of each variant of an enum, with zeros in its fields.
pub(crate) fn of_each_variant<T: Printable>() -> impl Iterator<Item = T::Printed> {
    let count = if let Some(Shape::Enum(variants)) = small_shape::<T>() { variants.len() as u64 } else { 0 };
    (0..count).filter_map(|tag| read::<T>(std::iter::once(tag).chain(std::iter::repeat(0))))
}

/// Adds the scalars of one value. Most trials keep to small numbers, which are also `char`s.
fn make_up(shape: &Shape, trial: u64, bits: &mut Vec<u64>) {
    let random = rustc_hash::FxBuildHasher.hash_one((trial, bits.len()));
    match shape {
        Shape::Scalar(_) => bits.push([trial / 4, random % 2, random % 128, random][trial as usize % 4]),
        Shape::Record(fields) => fields.iter().for_each(|field| make_up(field, trial, bits)),
        Shape::Enum(variants) => {
            bits.push(random % variants.len().max(1) as u64);
            variants.iter().flatten().for_each(|field| make_up(field, trial, bits));
        }
        Shape::Array(item, len) => (0..*len).for_each(|_| make_up(item, trial, bits)),
        Shape::Slice(_) | Shape::Unknown => {}
    }
}

/// Whether `clone` gives something other than a copy for any of some values.
pub(crate) fn clone_differs<T: Clone + Value + Printable<Printed = T>>() -> bool {
    let Some(shape) = small_shape::<T>() else { return false };
    let differs = |value: T| {
        let clone = catch_unwind(AssertUnwindSafe(|| value.clone()));
        !clone.is_ok_and(|clone| Constant::of(&clone).words == Constant::of(&value).words)
    };
    (0..CLONE_TRIALS).any(|trial| {
        let mut bits = Vec::new();
        make_up(&shape, trial, &mut bits);
        read::<T>(bits.into_iter()).is_some_and(differs)
    })
}
