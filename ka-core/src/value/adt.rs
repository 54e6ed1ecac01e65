//! The variants and fields of structs and enums.

use crate::host::Arguments;
use crate::twin::Callee;
use crate::twin::inherent::Takes;
use std::any::{TypeId, type_name};
use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// A struct or enum that a kernel can make and take apart, whatever its fields are.
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `{Self}`",
    note = "add `#[ka::device]` or `#[derive(ka::Value)]` to the type"
)]
pub trait Adt {
    /// Whether it is an enum.
    const IS_ENUM: bool = false;

    /// Its variants and fields.
    fn definition() -> AdtDef;

    /// The position of its variant.
    fn variant(&self) -> usize {
        0
    }

    /// The position of the variant whose constructor is the function item of this type.
    fn constructed_by(_: TypeId) -> Option<usize> {
        Some(0)
    }

    /// See [`crate::twin::inherent`].
    fn inherent_method(_: &str) -> Option<Takes> {
        None
    }
}

/// The type of a function item.
pub fn item_type<F>(_: F) -> TypeId {
    typeid::of::<F>()
}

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
    /// The type's path, without generic arguments.
    pub(crate) path: &'static str,
    /// Its whole name.
    pub(crate) type_name: &'static str,
    pub(crate) deref: Option<Callee>,
    pub(crate) deref_mut: Option<Callee>,
    pub(crate) is_enum: bool,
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
    pub type_name: &'static str,
    /// The path of the module that it is private to, as `pub(in ..)` would have it. It is empty for `pub`.
    private_to: &'static [&'static str],
}

/// A variant's name, its discriminant, and the parts of each [`Field`].
type VariantSpec<'a> = (&'static str, i128, &'a [(&'static str, &'static str, &'static [&'static str])]);

impl AdtDef {
    /// The definition of `T`. A struct has one variant.
    pub fn new<T: Adt>(specs: &[VariantSpec<'_>]) -> Self {
        let is_enum = T::IS_ENUM;
        let mut fields =
            Vec::from_iter(is_enum.then_some(Field { name: "variant", type_name: "u32", private_to: &[] }));
        let variant = |&(name, discriminant, own): &VariantSpec<'_>| {
            fields.extend(own.iter().map(|&(name, type_name, private_to)| Field { name, type_name, private_to }));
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
            cloning: Cloning { is_copy: false, is_derived: true, is_own: false, differs: || false },
            module: None,
            variants,
            fields,
        }
    }

    /// Adds what std's types have no need of.
    pub fn of_user(self, module: &'static str, cloning: Cloning) -> Self {
        Self { module: Some(module), cloning, ..self }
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

/// Binds the tag of an enum, which is the position of its variant.
#[inline]
pub fn bind_tag(variant: usize, arguments: &mut Arguments<'_>) {
    arguments.scalar(variant as u64);
}

macro_rules! std_structs {
    ($(impl[$($param:tt)*] $ty:ty { $($field:literal: $field_ty:ty),* })*) => {$(
        impl<$($param)*> Adt for $ty {
            fn definition() -> AdtDef {
                AdtDef::new::<Self>(&[("", 0, &[$(($field, type_name::<$field_ty>(), &[])),*])])
            }
        }
    )*};
}
std_structs! {
    impl[T] Range<T> { "start": T, "end": T }
    impl[T] RangeInclusive<T> { "start": T, "end": T, "exhausted": bool }
    impl[T] RangeFrom<T> { "start": T }
    impl[T] RangeTo<T> { "end": T }
    impl[T] RangeToInclusive<T> { "end": T }
    impl[] RangeFull {}
    impl[T] std::cmp::Reverse<T> { "0": T }
    impl[T] std::num::Wrapping<T> { "0": T }
    impl[T: ?Sized] std::marker::PhantomData<T> {}
}

macro_rules! std_enums {
    ($(impl[$($param:tt)*] $ty:ty { $($variant:ident$(($field:ty))? = $discriminant:literal),* })*) => {$(
        impl<$($param)*> Adt for $ty {
            const IS_ENUM: bool = true;

            fn definition() -> AdtDef {
                AdtDef::new::<Self>(&[$((stringify!($variant), $discriminant, &[$(("0", type_name::<$field>(), &[]))?])),*])
            }

            fn variant(&self) -> usize {
                [$(matches!(self, Self::$variant { .. })),*].iter().take_while(|&&is_it| !is_it).count()
            }

            fn constructed_by(item: TypeId) -> Option<usize> {
                [$(item_type(Self::$variant)),*].iter().position(|&own| own == item)
            }
        }
    )*};
}
std_enums! {
    impl[T] Option<T> { None = 0, Some(T) = 1 }
    impl[T, E] Result<T, E> { Ok(T) = 0, Err(E) = 1 }
    impl[] Ordering { Less = -1, Equal = 0, Greater = 1 }
    impl[] std::num::FpCategory { Nan = 0, Infinite = 1, Zero = 2, Subnormal = 3, Normal = 4 }
    impl[B, C] std::ops::ControlFlow<B, C> { Continue(C) = 0, Break(B) = 1 }
}
