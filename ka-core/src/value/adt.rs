//! The variants and fields of structs and enums.

use crate::host::Arguments;
use crate::twin::Callee;
use std::any::type_name;
use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// A struct or enum that a kernel can make and take apart, whatever its fields are.
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `{Self}`",
    note = "add `#[ka::device]` or `#[derive(ka::Value)]` to the type"
)]
pub trait Adt {
    /// Its variants and fields.
    fn definition() -> AdtDef;
}

/// A struct or enum. Lowering holds one as a row of fields: an enum's tag, then those of every variant.
pub struct AdtDef {
    /// The type's path, without generic arguments.
    pub(crate) path: &'static str,
    /// Its whole name.
    pub(crate) type_name: &'static str,
    pub(crate) deref: Option<Callee>,
    pub(crate) deref_mut: Option<Callee>,
    pub(crate) is_enum: bool,
    pub(crate) needs_drop: bool,
    /// Whether it is known to be `Copy` if its fields are.
    pub(crate) is_copy: bool,
    pub(crate) derives_clone: bool,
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
    pub type_name: &'static str,
}

/// A variant's name, its discriminant, and the name and type of each field.
type VariantSpec<'a> = (&'static str, i128, &'a [(&'static str, &'static str)]);

impl AdtDef {
    /// The definition of `T`. A struct has one variant.
    pub fn new<T>(is_enum: bool, specs: &[VariantSpec<'_>]) -> Self {
        let mut fields = Vec::from_iter(is_enum.then_some(Field { name: "variant", type_name: "u32" }));
        let variant = |&(name, discriminant, own): &VariantSpec<'_>| {
            fields.extend(own.iter().map(|&(name, type_name)| Field { name, type_name }));
            Variant { name, discriminant, fields: fields.len() - own.len()..fields.len() }
        };
        let variants = specs.iter().map(variant).collect();
        Self {
            path: Self::path_of(type_name::<T>()),
            type_name: type_name::<T>(),
            deref: None,
            deref_mut: None,
            is_enum,
            needs_drop: std::mem::needs_drop::<T>(),
            is_copy: false,
            derives_clone: false,
            variants,
            fields,
        }
    }

    /// Adds what is known of its `Clone`.
    pub fn with_clone(self, is_copy: bool, derives_clone: bool) -> Self {
        Self { is_copy, derives_clone, ..self }
    }

    /// Adds its marked `Deref` and `DerefMut`.
    pub fn with_derefs(self, deref: Option<Callee>, deref_mut: Option<Callee>) -> Self {
        Self { deref, deref_mut, ..self }
    }

    /// A type's name, up to its generic arguments.
    pub(crate) fn path_of(type_name: &'static str) -> &'static str {
        type_name.split('<').next().unwrap_or(type_name)
    }

    /// The position of a variant. A struct may go by any name: `Self`, or an alias.
    pub(crate) fn variant(&self, name: &str) -> Option<usize> {
        if self.is_enum { self.variants.iter().position(|variant| variant.name == name) } else { Some(0) }
    }

    /// The position in the row of a variant's field.
    pub(crate) fn field(&self, variant: usize, name: &str) -> Option<usize> {
        self.variants[variant].fields.clone().find(|&field| self.fields[field].name == name)
    }
}

/// Binds the tag of an enum, which is the position of its variant.
#[inline]
pub fn bind_tag(variant: usize, arguments: &mut Arguments<'_>) {
    arguments.scalar(variant as u64);
}

macro_rules! std_types {
    ($(impl[$($param:tt)*] $ty:ty: $is_enum:literal, $($variant:literal = $discriminant:literal { $($field:literal: $field_ty:ty),* }),*;)*) => {$(
        impl<$($param)*> Adt for $ty {
            fn definition() -> AdtDef {
                AdtDef::new::<Self>($is_enum, &[$(($variant, $discriminant, &[$(($field, type_name::<$field_ty>())),*])),*])
                    .with_clone(false, true)
            }
        }
    )*};
}
std_types! {
    impl[T] Option<T>: true, "None" = 0 {}, "Some" = 1 { "0": T };
    impl[T, E] Result<T, E>: true, "Ok" = 0 { "0": T }, "Err" = 1 { "0": E };
    impl[] Ordering: true, "Less" = -1 {}, "Equal" = 0 {}, "Greater" = 1 {};
    impl[] std::num::FpCategory: true, "Nan" = 0 {}, "Infinite" = 1 {}, "Zero" = 2 {}, "Subnormal" = 3 {}, "Normal" = 4 {};
    impl[B, C] std::ops::ControlFlow<B, C>: true, "Continue" = 0 { "0": C }, "Break" = 1 { "0": B };
    impl[T] Range<T>: false, "" = 0 { "start": T, "end": T };
    impl[T] RangeInclusive<T>: false, "" = 0 { "start": T, "end": T, "exhausted": bool };
    impl[T] RangeFrom<T>: false, "" = 0 { "start": T };
    impl[T] RangeTo<T>: false, "" = 0 { "end": T };
    impl[T] RangeToInclusive<T>: false, "" = 0 { "end": T };
    impl[] RangeFull: false, "" = 0 {};
    impl[T] std::cmp::Reverse<T>: false, "" = 0 { "0": T };
    impl[T] std::num::Wrapping<T>: false, "" = 0 { "0": T };
    impl[T: ?Sized] std::marker::PhantomData<T>: false, "" = 0 {};
}
