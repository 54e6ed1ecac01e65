//! A type of the program's, as far as lowering needs one to follow rustc's coercions.

use std::any::{TypeId, type_name};
use std::mem::MaybeUninit;

/// Any type, even one of generic code that has no bounds.
#[derive(Clone, Copy)]
pub struct Ty {
    pub(crate) id: TypeId,
    name: &'static str,
}

/// The references that a type starts with.
#[derive(Debug, PartialEq)]
pub(crate) struct References {
    pub depth: usize,
    /// Whether the first is a `&mut`.
    pub is_mutable: bool,
}

/// A type that has one other inside it.
pub(crate) enum Wrapper {
    Array(u64),
    MaybeUninit,
}

impl Ty {
    /// That of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self { id: typeid::of::<T>(), name: type_name::<T>() }
    }

    /// This is read from the name. A type parameter or an `I::Item` may stand for a reference, and stable Rust
    /// can't tell: a `TypeId` has no parts, and no trait can have one `impl` for `&T` and another for every other type.
    /// So lowering starts only if [`references_can_be_read`](Self::references_can_be_read).
    pub(crate) fn references(self) -> References {
        let shorter = |name: &&'static str| name.strip_prefix("&mut ").or_else(|| name.strip_prefix('&'));
        let depth = std::iter::successors(shorter(&self.name), shorter).count();
        References { depth, is_mutable: self.name.starts_with("&mut ") }
    }

    /// The arrays and `MaybeUninit`s that the type starts with, as far as the last `MaybeUninit`. A name that is spelled in
    /// another way has none, and a kernel that needs them then panics.
    pub(crate) fn uninit_wrappers(self) -> Vec<Wrapper> {
        let maybe_uninit = type_name::<MaybeUninit<u8>>().trim_end_matches("u8>");
        let unwrap = |name: &'static str| match name.strip_prefix(maybe_uninit) {
            Some(rest) => Some((Wrapper::MaybeUninit, rest.strip_suffix('>')?)),
            None => {
                let (item, len) = name.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("; ")?;
                Some((Wrapper::Array(len.parse().ok()?), item))
            }
        };
        let layers = std::iter::successors(unwrap(self.name), |&(_, inner)| unwrap(inner));
        let mut wrappers = Vec::from_iter(layers.map(|(wrapper, _)| wrapper));
        while wrappers.pop_if(|last| matches!(last, Wrapper::Array(_))).is_some() {}
        wrappers
    }

    /// Whether this rustc spells references as [`references`](Self::references) expects.
    pub(crate) fn references_can_be_read() -> bool {
        let known = [
            (Self::of::<Option<&u8>>(), 0, false),
            (Self::of::<&&mut [u8]>(), 2, false),
            (Self::of::<&mut &Self>(), 2, true),
        ];
        known.into_iter().all(|(ty, depth, is_mutable)| ty.references() == References { depth, is_mutable })
    }
}
