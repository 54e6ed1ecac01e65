//! The structs and enums that kernels can use.

use crate::description::{AdtDef, Callee, Cloning, Field, Takes, Ty, Variant};
use crate::host::launch::arguments::Arguments;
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

/// A variant's name, its discriminant, and the parts of each [`Field`].
type VariantSpec<'a> = (&'static str, i128, &'a [(&'static str, Ty, &'static [&'static str])]);

impl AdtDef {
    /// The definition of `T`. A struct has one variant.
    pub fn new<T: Adt>(specs: &[VariantSpec<'_>]) -> Self {
        let ids = [typeid::of::<T>(), typeid::of::<&T>(), typeid::of::<&mut T>()];
        Self::named(type_name::<T>(), ids, T::IS_ENUM, std::mem::needs_drop::<T>(), specs)
    }

    /// What is compiled once, and not for each type.
    fn named(
        type_name: &'static str,
        ids: [TypeId; 3],
        is_enum: bool,
        needs_drop: bool,
        specs: &[VariantSpec<'_>],
    ) -> Self {
        let [id, references @ ..] = ids;
        let mut fields =
            Vec::from_iter(is_enum.then_some(Field { name: "variant", ty: Ty::of::<u32>(), private_to: &[] }));
        let variant = |&(name, discriminant, own): &VariantSpec<'_>| {
            fields.extend(own.iter().map(|&(name, ty, private_to)| Field { name, ty, private_to }));
            Variant { name, discriminant, fields: fields.len() - own.len()..fields.len() }
        };
        let variants = specs.iter().map(variant).collect();
        Self {
            type_name,
            id,
            references,
            deref: None,
            deref_mut: None,
            is_enum,
            is_cell: false,
            needs_drop,
            cloning: Cloning { is_copy: false, is_derived: true, is_own: false, differs: || false },
            module: None,
            variants,
            fields,
        }
    }

    /// Adds what std's types have no need of, such as a marked `Deref` and `DerefMut`.
    pub fn of_user(
        self,
        module: &'static str,
        cloning: Cloning,
        deref: Option<Callee>,
        deref_mut: Option<Callee>,
    ) -> Self {
        Self { module: Some(module), cloning, deref, deref_mut, ..self }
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
                struct Family;
                AdtDef { id: TypeId::of::<Family>(), ..AdtDef::new::<Self>(&[("", 0, &[$(($field, Ty::of::<$field_ty>(), &[])),*])]) }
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
    impl[T] std::num::Saturating<T> { "0": T }
    impl[T: ?Sized] std::marker::PhantomData<T> {}
}

impl<T> Adt for std::cell::Cell<T> {
    fn definition() -> AdtDef {
        let own = AdtDef::new::<Self>(&[("", 0, &[("value", Ty::of::<T>(), &[])])]);
        AdtDef { id: TypeId::of::<std::cell::Cell<()>>(), is_cell: true, ..own }
    }
}

macro_rules! std_enums {
    ($(impl[$($param:tt)*] $ty:ty { $($variant:ident$(($field:ty))? = $discriminant:literal),* })*) => {$(
        impl<$($param)*> Adt for $ty {
            const IS_ENUM: bool = true;

            fn definition() -> AdtDef {
                struct Family;
                AdtDef { id: TypeId::of::<Family>(), ..AdtDef::new::<Self>(&[$((stringify!($variant), $discriminant, &[$(("0", Ty::of::<$field>(), &[]))?])),*]) }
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
    impl[T] std::ops::Bound<T> { Included(T) = 0, Excluded(T) = 1, Unbounded = 2 }
    impl[B, C] std::ops::ControlFlow<B, C> { Continue(C) = 0, Break(B) = 1 }
}
