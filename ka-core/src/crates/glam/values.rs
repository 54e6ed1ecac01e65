//! How glam's types cross between the host and a kernel.
//!
//! The host reads each through glam's own accessors. Only a buffer relies on where the lanes are, and its elements are
//! `Pod` and `repr(C)`, or a SIMD register with its lanes in order. Sizes and alignments are those of the user's build.

use super::lanes::{Lanes, reshaped, with_vectors};
use crate::description::{AdtDef, Callee, Cloning, Layout, Shape, Ty, Words};
use crate::host::launch::arguments::Arguments;
use crate::lower::Val;
use crate::value::{Adt, Printable, PrintableField, Value, bind_tag};
use glam::*;
use ka_macros::twins;
use std::mem::offset_of;

const COPIED: Cloning = Cloning { is_copy: true, is_derived: true, is_own: false, differs: || false };

/// A struct's definition, where all its fields but the last are of one type.
fn definition<T: Adt>(names: &[&'static str], part: Ty, last: Ty, derefs: [Option<Callee>; 2]) -> AdtDef {
    let field = |&name| (name, part, if name == PADDING { &["self"][..] } else { &[] });
    let mut fields = Vec::from_iter(names.iter().map(field));
    fields[names.len() - 1].1 = last;
    AdtDef::new::<T>(&[("", 0, &fields)]).of_user("glam", COPIED, derefs[0], derefs[1])
}

/// The layout of a struct whose `count` fields of one type follow each other from its start.
fn in_a_row<T: Adt, Part: Value>(count: usize) -> Layout {
    Layout::adt::<T>(Vec::from_iter((0..count).map(|position| (position * size_of::<Part>(), Part::layout()))))
}

/// `Type of lane: [part; count] field_names - padding, |this| parts, |parts| whole;`
macro_rules! rows {
    ($($ty:ident of $lane:ty: [$part:ty; $count:literal] $names:ident $(- $padding:literal)?, |$this:ident| $parts:expr, $whole:expr;)*) => {$(
        const _: () = assert!(size_of::<$ty>() >= $count * size_of::<$part>());

        impl Lanes for $ty {
            type Lane = $lane;
            const PARTS: usize = $count $(- $padding)?;
            const LANES: usize = Self::PARTS * if size_of::<$part>() == size_of::<$lane>() { 1 } else { $count };
        }

        impl Adt for $ty {
            #[inline]
            fn definition() -> AdtDef {
                definition::<Self>(&$names[..$count], Ty::of::<$part>(), Ty::of::<$part>(), [None; 2])
            }
        }

        // SAFETY: all three go through the same parts in the same order.
        unsafe impl Value for $ty {
            #[inline]
            fn layout() -> Layout {
                in_a_row::<Self, $part>($count)
            }

            #[inline]
            fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
                let $this = *self;
                bind_copy::<[$part; $count]>(&$parts, arguments);
            }

            #[inline]
            fn pad(arguments: &mut Arguments<'_>) {
                <[$part; $count]>::pad(arguments);
            }
        }

        #[diagnostic::do_not_recommend]
        impl Printable for $ty {
            type Printed = Self;

            #[inline]
            fn printed_shape() -> Shape {
                Shape::Record(Vec::from_iter((0..$count).map(|_| <$part>::shape())))
            }

            #[inline]
            fn read_printed(words: &mut Words<'_>) -> Option<Self> {
                <[$part; $count]>::read(words).map($whole)
            }
        }
    )*};
}

/// Binds a value that is only scalars, and so need not outlive the arguments.
fn bind_copy<T: Value>(value: &T, arguments: &mut Arguments<'_>) {
    let mut own = Arguments::default();
    value.bind(&mut own);
    own.scalars.iter().for_each(|&bits| arguments.scalar(bits));
}

const XYZW: [&str; 4] = ["x", "y", "z", "w"];
/// A `Vec3A` keeps its fourth lane, as a private field, since a store that leaves a gap is slower.
const PADDED: [&str; 4] = ["x", "y", "z", PADDING];
const PADDING: &str = "padding";
const AXES: [&str; 4] = ["x_axis", "y_axis", "z_axis", "w_axis"];
/// A SIMD mask has no fields, or under `scalar-math` has `u32`s. So no code can name these `bool`s.
const UNNAMED: [&str; 4] = ["lane 0", "lane 1", "lane 2", "lane 3"];

macro_rules! vectors {
    ($($kind:ident $lane:ident: $two:ident $_a:ident $_b:ident, $three:ident $_c:ident $_d:ident, $four:ident $_e:ident $_f:ident;)*) => {
        rows! {$(
            $two of $lane: [$lane; 2] XYZW, |this| this.to_array(), Self::from_array;
            $three of $lane: [$lane; 3] XYZW, |this| this.to_array(), Self::from_array;
            $four of $lane: [$lane; 4] XYZW, |this| this.to_array(), Self::from_array;
        )*}
    };
}
with_vectors!(vectors);

macro_rules! matrices {
    ($($ty:ident of $lane:ident: [$column:ident; $count:literal] $($axis:ident)*;)*) => {
        rows! {$(
            $ty of $lane: [$column; $count] AXES, |this| [$(this.$axis),*], |[$($axis),*]| Self::from_cols($($axis),*);
        )*}
    };
}
matrices! {
    Mat2 of f32: [Vec2; 2] x_axis y_axis;
    Mat3 of f32: [Vec3; 3] x_axis y_axis z_axis;
    Mat3A of f32: [Vec3A; 3] x_axis y_axis z_axis;
    Mat4 of f32: [Vec4; 4] x_axis y_axis z_axis w_axis;
    DMat2 of f64: [DVec2; 2] x_axis y_axis;
    DMat3 of f64: [DVec3; 3] x_axis y_axis z_axis;
    DMat4 of f64: [DVec4; 4] x_axis y_axis z_axis w_axis;
}

rows! {
    Vec3A of f32: [f32; 4] PADDED - 1, |this| [this.x, this.y, this.z, 0.0], |[x, y, z, _]| Self::new(x, y, z);
    Quat of f32: [f32; 4] XYZW, |this| this.to_array(), Self::from_array;
    DQuat of f64: [f64; 4] XYZW, |this| this.to_array(), Self::from_array;
    BVec2 of bool: [bool; 2] XYZW, |this| this.into(), Self::from_array;
    BVec3 of bool: [bool; 3] XYZW, |this| this.into(), Self::from_array;
    BVec4 of bool: [bool; 4] XYZW, |this| this.into(), Self::from_array;
    BVec3A of bool: [bool; 3] UNNAMED, |this| this.into(), Self::from_array;
    BVec4A of bool: [bool; 4] UNNAMED, |this| this.into(), Self::from_array;
}

/// What an affine transform dereferences to: `N` columns, of which the last is its translation.
struct Axes<Column, const N: usize>([Column; N]);

impl<Column, const N: usize> Adt for Axes<Column, N> {
    fn definition() -> AdtDef {
        definition::<Self>(&AXES[..N], Ty::of::<Column>(), Ty::of::<Column>(), [None; 2])
    }
}

/// Nothing writes the transform while it is borrowed, so a copy will do.
#[twins]
fn axes<A, Column: Value, const N: usize>(affine: &A) -> &Axes<Column, N> {
    builtin!(|cx, [affine]| {
        let axes = reshaped(cx, &in_a_row::<Axes<Column, N>, Column>(N), affine)?;
        Ok(Val::Ref(cx.fixed(axes)))
    })
}

#[twins]
fn axes_mut<A>(affine: &mut A) -> &mut A {
    builtin!(|cx, [_]| cx.unsupported(
        "a kernel can't write an axis of an affine transform by that name: write its matrix or its `translation`"
    ))
}

macro_rules! affines {
    ($($ty:ident of $lane:ident: $field:ident $matrix:ident, [$column:ident; $count:literal];)*) => {$(
        impl Lanes for $ty {
            type Lane = $lane;
            const PARTS: usize = 2;
            const LANES: usize = $count * ($count - 1);
        }

        impl Adt for $ty {
            #[inline]
            fn definition() -> AdtDef {
                let deref = Callee::of_twin(axes::on_device::<Self, $column, $count>);
                let derefs = [Some(deref), Some(Callee::of_twin(axes_mut::on_device::<Self>))];
                definition::<Self>(&[stringify!($field), "translation"], Ty::of::<$matrix>(), Ty::of::<$column>(), derefs)
            }
        }

        // SAFETY: all three go through the same parts in the same order.
        unsafe impl Value for $ty {
            #[inline]
            fn layout() -> Layout {
                let matrix = (offset_of!(Self, $field), $matrix::layout());
                Layout::adt::<Self>(vec![matrix, (offset_of!(Self, translation), $column::layout())])
            }

            #[inline]
            fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
                self.$field.bind(arguments);
                self.translation.bind(arguments);
            }

            #[inline]
            fn pad(arguments: &mut Arguments<'_>) {
                <($matrix, $column)>::pad(arguments);
            }
        }

        #[diagnostic::do_not_recommend]
        impl Printable for $ty {
            type Printed = Self;

            #[inline]
            fn printed_shape() -> Shape {
                <($matrix, $column)>::shape()
            }

            #[inline]
            fn read_printed(words: &mut Words<'_>) -> Option<Self> {
                <($matrix, $column)>::read(words).map(|($field, translation)| Self { $field, translation })
            }
        }
    )*};
}
affines! {
    Affine2 of f32: matrix2 Mat2, [Vec2; 3];
    Affine3 of f32: matrix3 Mat3, [Vec3; 4];
    Affine3A of f32: matrix3 Mat3A, [Vec3A; 4];
    DAffine2 of f64: matrix2 DMat2, [DVec2; 3];
    DAffine3 of f64: matrix3 DMat3, [DVec3; 4];
}

macro_rules! euler_orders {
    ($($variant:ident)*) => {
        const ORDERS: &[EulerRot] = &[$(EulerRot::$variant),*];

        impl Adt for EulerRot {
            const IS_ENUM: bool = true;

            fn definition() -> AdtDef {
                let variants = [$((stringify!($variant), Self::$variant as i128, &[][..])),*];
                AdtDef::new::<Self>(&variants).of_user("glam", COPIED, None, None)
            }

            fn variant(&self) -> usize {
                ORDERS.iter().take_while(|&order| order != self).count()
            }

            fn constructed_by(_: std::any::TypeId) -> Option<usize> {
                None
            }
        }
    };
}
euler_orders! {
    ZYX ZXY YXZ YZX XYZ XZY ZYZ ZXZ YXY YZY XYX XZX
    ZYXEx ZXYEx YXZEx YZXEx XYZEx XZYEx ZYZEx ZXZEx YXYEx YZYEx XYXEx XZXEx
}

// SAFETY: it is a tag alone, in all three.
unsafe impl Value for EulerRot {
    fn layout() -> Layout {
        Layout::adt::<Self>(Vec::new())
    }

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        bind_tag(self.variant(), arguments);
    }

    fn pad(arguments: &mut Arguments<'_>) {
        bind_tag(0, arguments);
    }
}

#[diagnostic::do_not_recommend]
impl Printable for EulerRot {
    type Printed = Self;

    fn printed_shape() -> Shape {
        <(u32,)>::shape()
    }

    fn read_printed(words: &mut Words<'_>) -> Option<Self> {
        ORDERS.get(words.tag()?).copied()
    }
}
