//! Whether a twin is that of the function which the host calls. [`crate::twin`] gathers the evidence.

use std::any::TypeId;

/// How a function takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    /// `self`.
    Value,
    /// `&self`.
    Shared,
    /// `&mut self`.
    Mutable,
    /// It is no method.
    Nothing,
    /// It is not known.
    Any,
}

impl Takes {
    fn may_be(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }
}

/// Says how the function of a name takes `self`, if there is one.
pub type InherentMethods = fn(&str) -> Option<Takes>;

/// The inherent methods of a type that has none.
pub fn no_methods(_: &str) -> Option<Takes> {
    None
}

/// What a twin knows of the function that it stands for.
#[derive(Clone, Copy)]
pub struct Origin {
    /// The type of the function item. The twins of std's methods can't name theirs.
    pub(crate) item: Option<TypeId>,
    /// Whether it stands for a function of `core` whose item it can't name.
    pub(crate) is_of_core: bool,
    pub(crate) takes: Takes,
    /// Those of the type for which its trait is implemented.
    pub(crate) rivals: InherentMethods,
    /// The type, if it is a number. One twin serves them all, although not all have each method.
    pub(crate) number: Option<(TypeId, NumberHas)>,
}

/// Whether a type of number has the method of a name. With no type, whether the bound of generic code gives it.
pub type NumberHas = fn(Option<TypeId>, &str) -> bool;

impl Origin {
    pub(crate) const UNKNOWN: Self =
        Self { item: None, is_of_core: false, takes: Takes::Any, rivals: no_methods, number: None };
}

/// A call as the user wrote it.
#[derive(Clone, Copy)]
pub struct Written {
    /// The type and the name of the function item, if the call has a path.
    pub(crate) item: Option<(TypeId, &'static str)>,
    /// The name and the inherent methods of the twin's `Self`, unless that is a type parameter at the call.
    pub(crate) owner: Option<(&'static str, InherentMethods)>,
}

impl Written {
    /// Why the host calls something other than what the twin of this name and origin stands for, if it does.
    pub(crate) fn mismatch(&self, name: &str, origin: Origin) -> Option<String> {
        let number_has_it = origin.number.map(|(ty, has)| has(self.owner.map(|_| ty), name));
        if number_has_it == Some(true) {
            return None;
        }
        if let Some((item, path)) = self.item.filter(|_| origin.item.is_some() || origin.is_of_core) {
            let is_own = origin
                .item
                .map_or_else(|| path.starts_with("core::") && path.contains(&format!("::{name}<")), |own| item == own);
            return (!is_own).then(|| {
                format!(
                    "`{path}` is not a device function, and a kernel would call another `{name}` in its place: add \
                     `#[ka::device]` to it, or call it by a name that nothing else has"
                )
            });
        }
        if number_has_it.is_some() {
            let ty = self.owner.map_or("a generic number".to_owned(), |(ty, _)| format!("`{ty}`"));
            return Some(format!(
                "{ty} has no `{name}` of its own, so this is a trait's: add `#[ka::device]` to the trait and its \
                 `impl`, and write `Trait::{name}(..)`"
            ));
        }
        let (ty, of_type) = self.owner?;
        let takes = (origin.rivals)(name).or_else(|| of_type(name))?;
        (self.item.is_some() || takes.may_be(origin.takes)).then(|| {
            format!(
                "`{ty}::{name}` is not a device method, and a kernel would call a trait's `{name}` in its place: add \
                 `#[ka::device]` to its `impl`, or write `Trait::{name}(..)`"
            )
        })
    }
}
