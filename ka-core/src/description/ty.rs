//! A type of the program's, as far as lowering needs one to follow rustc's coercions.

use std::any::{TypeId, type_name};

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

impl Ty {
    /// That of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self { id: typeid::of::<T>(), name: type_name::<T>() }
    }

    /// This is all that is read from a name. A type parameter or an `I::Item` may stand for a reference, and stable Rust
    /// can't tell: a `TypeId` has no parts, and no trait can have one `impl` for `&T` and another for every other type.
    /// So lowering starts only if [`references_can_be_read`](Self::references_can_be_read).
    pub(crate) fn references(self) -> References {
        let shorter = |name: &&'static str| name.strip_prefix("&mut ").or_else(|| name.strip_prefix('&'));
        let depth = std::iter::successors(shorter(&self.name), shorter).count();
        References { depth, is_mutable: self.name.starts_with("&mut ") }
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
