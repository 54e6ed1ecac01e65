//! The variants and fields of a struct or enum.

use super::{Callee, Ty};
use std::any::TypeId;
use std::ops::Range;

/// What is known of a type's `Clone`.
#[derive(Clone, Copy)]
pub struct Cloning {
    /// Whether it is known to be `Copy` if its fields are.
    pub is_copy: bool,
    /// Whether it is known to derive `Clone`.
    pub is_derived: bool,
    /// Whether a marked `impl` has a `clone` that is not plainly a copy.
    pub is_own: bool,
    /// Tries `clone` on some values, if the host can make any, and says whether it gave something other than a copy.
    pub differs: fn() -> bool,
}

/// A struct or enum. Lowering holds one as a row of fields: an enum's tag, then those of every variant.
pub struct AdtDef {
    pub(crate) type_name: &'static str,
    /// The instances of one of std's types share this, since the library holds some as others.
    pub(crate) id: TypeId,
    /// Those of `&Self` and `&mut Self`.
    pub(crate) references: [TypeId; 2],
    pub(crate) deref: Option<Callee>,
    pub(crate) deref_mut: Option<Callee>,
    pub(crate) is_enum: bool,
    pub(crate) is_cell: bool,
    pub(crate) needs_drop: bool,
    pub(crate) cloning: Cloning,
    /// The module that it is defined in, unless it is one of std's.
    pub(crate) module: Option<&'static str>,
    pub(crate) variants: Vec<Variant>,
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Variant {
    pub name: &'static str,
    pub discriminant: i128,
    /// Its part of [`AdtDef::fields`].
    pub fields: Range<usize>,
}

pub(crate) struct Field {
    pub name: &'static str,
    pub ty: Ty,
    /// The path of the module that it is private to, as `pub(in ..)` would have it. It is empty for `pub`.
    pub private_to: &'static [&'static str],
}

impl AdtDef {
    /// Its name, up to its generic arguments, for a message.
    pub(crate) fn path(&self) -> &'static str {
        self.type_name.split('<').next().unwrap_or(self.type_name)
    }

    /// The position of a variant. A struct may go by any name: `Self`, or an alias.
    pub(crate) fn variant(&self, name: &str) -> Option<usize> {
        if self.is_enum { self.variants.iter().position(|variant| variant.name == name) } else { Some(0) }
    }

    /// Whether code in `module` sees the field at this position in the row.
    pub(crate) fn is_visible(&self, field: usize, module: &str) -> bool {
        let (Some(own), path @ [_, ..]) = (self.module, self.fields[field].private_to) else { return true };
        let mut scope = Vec::from_iter(own.split("::"));
        for &segment in path {
            match segment {
                "self" => {}
                "crate" => scope.truncate(1),
                "super" => scope.truncate(scope.len() - 1),
                name => scope.push(name),
            }
        }
        Vec::from_iter(module.split("::")).starts_with(&scope)
    }

    /// The position in the row of a variant's field.
    pub(crate) fn field(&self, variant: usize, name: &str) -> Option<usize> {
        self.variants[variant].fields.clone().find(|&field| self.fields[field].name == name)
    }
}
