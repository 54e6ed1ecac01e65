//! What matrices and affine transforms both have, as transforms of the plane or of space.
//!
//! An affine transform has the columns of the matrix that does the same, without their last row.

use super::euler::{angles_of_matrix, matrix_of_angles};
use super::lanes::{Lanes, from_parts, implement, lane, part, reshape};
use super::matrix::{Columns, Matrix};
use super::real::{Mat2Of, Mat3Of, QuatOf, Real, Vec2Of, Vec3Of};
use super::rotation::{Columns3, matrix_about, matrix_about_axis, matrix_of_quaternion, scale_and_rotation};
use crate::stdlib::number::Number;
use glam::EulerRot;
use ka_macros::twins;

/// The upper left of a larger matrix, whose columns are `Column`s.
#[twins]
pub fn corner<M: Matrix, Large: Lanes, Column>(large: Large) -> M {
    from_parts(|column| reshape::<M::Column>(part::<Large, Column>(&large, column)))
}

/// A column of `M` that starts with `v`. If there is room, `last` follows.
#[twins]
fn padded<M: Columns, V: Lanes<Lane = M::Lane>>(v: V, last: M::Lane) -> M::Column {
    from_parts(|row| if row < V::PARTS { lane(v, row) } else { last })
}

/// The transform of the plane with the four lanes of `linear`, and a translation. A 2 by 2 matrix leaves that out.
#[twins]
pub fn of_plane<M: Columns>(linear: impl Sized, translation: impl Sized) -> M {
    let ([x, y, z], zero) = (reshape::<[Vec2Of<M>; 3]>((linear, translation)), M::Lane::ZERO);
    reshape((padded::<M, _>(x, zero), padded::<M, _>(y, zero), padded::<M, _>(z, M::Lane::ONE)))
}

/// The same for space, with nine lanes.
#[twins]
pub fn of_space<M: Columns>(linear: impl Sized, translation: impl Sized) -> M {
    let [x, y, z, w] = reshape::<[Vec3Of<M>; 4]>((linear, translation));
    reshape(([x, y, z].map(|axis| padded::<M, _>(axis, M::Lane::ZERO)), padded::<M, _>(w, M::Lane::ONE)))
}

#[twins]
fn linear_part<M: Columns>(transform: M) -> Columns3<M::Lane> {
    reshape::<[M::Column; 3]>(transform).map(|column| reshape(column))
}

#[twins]
pub fn plane_rotation<T: Real>(angle: T) -> [T::Vec2; 2] {
    let (sin, cos) = angle.sin_cos();
    reshape((cos, sin, -sin, cos))
}

#[twins]
pub trait Homogeneous2: Columns {
    fn from_scale(scale: Vec2Of<Self>) -> Self {
        of_plane((lane(scale, 0), 0, 0, lane(scale, 1)), (0, 0))
    }

    fn from_angle(angle: Self::Lane) -> Self {
        of_plane(plane_rotation(angle), (0, 0))
    }

    fn from_translation(translation: Vec2Of<Self>) -> Self {
        of_plane((1, 0, 0, 1), translation)
    }

    fn from_mat2(linear: Mat2Of<Self>) -> Self {
        of_plane(linear, (0, 0))
    }

    fn from_scale_angle_translation(scale: Vec2Of<Self>, angle: Self::Lane, translation: Vec2Of<Self>) -> Self {
        let [x, y] = plane_rotation(angle);
        of_plane((x * lane(scale, 0), y * lane(scale, 1)), translation)
    }

    fn transform_vector2(&self, v: Vec2Of<Self>) -> Vec2Of<Self> {
        let [x, y] = reshape::<[Self::Column; 2]>(self);
        reshape(x * lane(v, 0) + y * lane(v, 1))
    }

    fn transform_point2(&self, point: Vec2Of<Self>) -> Vec2Of<Self> {
        self.transform_vector2(point) + reshape::<Vec2Of<Self>>(reshape::<[Self::Column; 3]>(self)[2])
    }
}

#[twins]
pub trait Rotation3: Columns {
    fn from_quat(rotation: QuatOf<Self>) -> Self {
        of_space(matrix_of_quaternion::<Self::Lane>(rotation), (0, 0, 0))
    }

    fn from_axis_angle(axis: Vec3Of<Self>, angle: Self::Lane) -> Self {
        of_space(matrix_about_axis(axis, angle), (0, 0, 0))
    }

    fn from_rotation_x(angle: Self::Lane) -> Self {
        of_space(matrix_about(0, angle), (0, 0, 0))
    }

    fn from_rotation_y(angle: Self::Lane) -> Self {
        of_space(matrix_about(1, angle), (0, 0, 0))
    }

    fn from_rotation_z(angle: Self::Lane) -> Self {
        of_space(matrix_about(2, angle), (0, 0, 0))
    }
}

#[twins]
pub trait EulerMatrix: Columns {
    fn from_euler(order: EulerRot, a: Self::Lane, b: Self::Lane, c: Self::Lane) -> Self {
        of_space(matrix_of_angles(order, [a, b, c]), (0, 0, 0))
    }

    fn to_euler(&self, order: EulerRot) -> (Self::Lane, Self::Lane, Self::Lane) {
        angles_of_matrix(order, linear_part(*self))
    }
}

#[twins]
pub trait Homogeneous3: Columns {
    fn from_scale(scale: Vec3Of<Self>) -> Self {
        of_space((lane(scale, 0), [0; 3], lane(scale, 1), [0; 3], lane(scale, 2)), (0, 0, 0))
    }

    fn from_translation(translation: Vec3Of<Self>) -> Self {
        of_space([[1, 0, 0], [0, 1, 0], [0, 0, 1]], translation)
    }

    fn from_mat3(linear: Mat3Of<Self>) -> Self {
        of_space(linear, (0, 0, 0))
    }

    fn from_mat3_translation(linear: Mat3Of<Self>, translation: Vec3Of<Self>) -> Self {
        of_space(linear, translation)
    }

    fn from_rotation_translation(rotation: QuatOf<Self>, translation: Vec3Of<Self>) -> Self {
        of_space(matrix_of_quaternion::<Self::Lane>(rotation), translation)
    }

    fn from_scale_rotation_translation(scale: Vec3Of<Self>, rotation: QuatOf<Self>, translation: Vec3Of<Self>) -> Self {
        let [x, y, z, w] = reshape::<[Self::Column; 4]>(Self::from_rotation_translation(rotation, translation));
        reshape((x * lane(scale, 0), y * lane(scale, 1), z * lane(scale, 2), w))
    }

    fn to_scale_rotation_translation(&self) -> (Vec3Of<Self>, QuatOf<Self>, Vec3Of<Self>) {
        reshape((scale_and_rotation(linear_part(*self)), reshape::<[Self::Column; 4]>(self)[3]))
    }

    fn transform_vector3(&self, v: Vec3Of<Self>) -> Vec3Of<Self> {
        let [x, y, z] = reshape::<[Self::Column; 3]>(self);
        reshape(x * lane(v, 0) + y * lane(v, 1) + z * lane(v, 2))
    }

    fn transform_point3(&self, point: Vec3Of<Self>) -> Vec3Of<Self> {
        self.transform_vector3(point) + reshape::<Vec3Of<Self>>(reshape::<[Self::Column; 4]>(self)[3])
    }
}

#[twins]
pub trait AlignedHomogeneous3: Homogeneous3<Lane = f32> {
    fn transform_vector3a(&self, v: glam::Vec3A) -> glam::Vec3A {
        reshape(self.transform_vector3(reshape(v)))
    }

    fn transform_point3a(&self, point: glam::Vec3A) -> glam::Vec3A {
        reshape(self.transform_point3(reshape(point)))
    }
}

implement! {
    Homogeneous2: Mat3 Mat3A DMat3 Affine2 DAffine2;
    Rotation3: Mat3 Mat3A DMat3 Mat4 DMat4 Affine3 Affine3A DAffine3;
    EulerMatrix: Mat3 Mat3A DMat3 Mat4 DMat4;
    Homogeneous3: Mat4 DMat4 Affine3 Affine3A DAffine3;
    AlignedHomogeneous3: Mat4 Affine3A;
}
