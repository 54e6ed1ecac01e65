//! What affine transforms have of their own.

use super::lanes::{implement, lane, reshape};
use super::matrix::{Columns, Matrix, combination, product};
use super::real::{Mat2Of, Mat3Of, Mat4Of, Vec2Of, Vec3Of, Vec4Of};
use super::transforms::plane_rotation;
use glam::*;
use ka_macros::twins;

#[twins]
pub trait Affine: Columns {
    type Linear: Matrix<Lane = Self::Lane, Column = Self::Column>;

    fn inverse(&self) -> Self {
        let (linear, translation) = reshape::<(Self::Linear, Self::Column)>(self);
        let inverse = linear.inverse();
        reshape((inverse, -combination(inverse, translation)))
    }
}

/// `a * b`.
#[twins]
pub fn composition<A: Affine>(a: A, b: A) -> A {
    let [(outer, after), (inner, before)] = reshape::<[(A::Linear, A::Column); 2]>((a, b));
    reshape((product(outer, inner), combination(outer, before) + after))
}

/// The transform of a matrix with these columns, whose last row is left out.
#[twins]
fn of_columns<A: Affine, Column, const N: usize>(columns: [Column; N]) -> A {
    reshape(columns.map(|column| reshape::<A::Column>(column)))
}

#[twins]
pub trait AffineOf2: Affine {
    fn from_cols(x: Self::Column, y: Self::Column, translation: Self::Column) -> Self {
        reshape((x, y, translation))
    }

    fn from_mat2_translation(linear: Mat2Of<Self>, translation: Vec2Of<Self>) -> Self {
        reshape((linear, translation))
    }

    fn from_angle_translation(angle: Self::Lane, translation: Vec2Of<Self>) -> Self {
        reshape((plane_rotation(angle), translation))
    }

    fn from_mat3(matrix: Mat3Of<Self>) -> Self {
        of_columns(reshape::<[Vec3Of<Self>; 3]>(matrix))
    }

    fn to_scale_angle_translation(&self) -> (Vec2Of<Self>, Self::Lane, Vec2Of<Self>) {
        let [x, y, translation] = reshape::<[Vec2Of<Self>; 3]>(self);
        reshape((x.length() * x.perp_dot(y).signum(), y.length(), (-lane(y, 0)).atan2(lane(y, 1)), translation))
    }
}

#[twins(SingleAffineOf2)]
impl Affine2 {
    fn from_mat3a(matrix: Mat3A) -> Self {
        Self::from_mat3(reshape(matrix))
    }
}

#[twins]
pub trait AffineOf3: Affine {
    fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column, translation: Self::Column) -> Self {
        reshape((x, y, z, translation))
    }

    fn from_mat4(matrix: Mat4Of<Self>) -> Self {
        of_columns(reshape::<[Vec4Of<Self>; 4]>(matrix))
    }
}

macro_rules! affines {
    ($($ty:ident: $linear:ident),*) => {$(
        impl Affine for $ty {
            type Linear = $linear;
        }
    )*};
}
affines!(Affine2: Mat2, DAffine2: DMat2, Affine3: Mat3, Affine3A: Mat3A, DAffine3: DMat3);

implement! {
    AffineOf2: Affine2 DAffine2;
    AffineOf3: Affine3 Affine3A DAffine3;
}
