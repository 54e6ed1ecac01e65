//! Rotations in space, on plain arrays: `[x, y, z, w]` for a quaternion, and columns for a matrix.

use super::float_vector::{FloatVector, float};
use super::lanes::{lane, reshape};
use super::real::Real;
use super::vector::VectorOf3;
use crate::stdlib::number::Number;
use ka_macros::twins;

pub type Columns3<T> = [[T; 3]; 3];

/// The quaternion that turns about a unit axis.
#[twins]
pub fn about_axis<V: FloatVector>(axis: V, angle: V::Lane) -> [V::Lane; 4] {
    let (sin, cos) = (angle * float(0.5)).sin_cos();
    reshape((axis * sin, cos))
}

/// A vector, turned by a quaternion.
#[twins]
pub fn turned<V: FloatVector + VectorOf3>(v: V, [x, y, z, w]: [V::Lane; 4]) -> V {
    let axis = V::new(x, y, z);
    let along = v.dot(axis);
    v * (w * w - axis.length_squared()) + axis * (along + along) + axis.cross(v) * (w + w)
}

/// With `u`, two more unit vectors make a basis (Duff and others, "Building an orthonormal basis, revisited").
#[twins]
pub fn basis_with<V: FloatVector + VectorOf3>(u: V) -> (V, V) {
    let ([x, y, z], one) = (reshape::<[V::Lane; 3]>(u), V::Lane::ONE);
    let sign = z.signum();
    let factor = -one / (sign + z);
    let mixed = x * y * factor;
    (V::new(one + sign * x * x * factor, sign * mixed, -sign * x), V::new(mixed, sign + y * y * factor, -y))
}

#[twins]
pub fn matrix_of_quaternion<T: Real>(quaternion: T::Quat) -> Columns3<T> {
    let [x, y, z, w] = reshape::<[T; 4]>(quaternion);
    let twice = |a: T, b: T| a * (b + b);
    [
        [T::ONE - (twice(y, y) + twice(z, z)), twice(x, y) + twice(w, z), twice(x, z) - twice(w, y)],
        [twice(x, y) - twice(w, z), T::ONE - (twice(x, x) + twice(z, z)), twice(y, z) + twice(w, x)],
        [twice(x, z) + twice(w, y), twice(y, z) - twice(w, x), T::ONE - (twice(x, x) + twice(y, y))],
    ]
}

/// It starts from a large lane, whose square the diagonal gives (Day, "Converting a rotation matrix to a quaternion").
#[twins]
pub fn quaternion_of_matrix<T: Real>([a, b, c]: Columns3<T>) -> T::Quat {
    let ([xx, xy, xz], [yx, yy, yz], [zx, zy, zz]) = (a, b, c);
    let (lanes, square) = if zz <= T::ZERO {
        let (base, excess) = (T::ONE - zz, yy - xx);
        if excess <= T::ZERO {
            ([base - excess, xy + yx, xz + zx, yz - zy], base - excess)
        } else {
            ([xy + yx, base + excess, yz + zy, zx - xz], base + excess)
        }
    } else {
        let (base, excess) = (T::ONE + zz, yy + xx);
        if excess <= T::ZERO {
            ([xz + zx, yz + zy, base - excess, xy - yx], base - excess)
        } else {
            ([yz - zy, zx - xz, xy - yx, base + excess], base + excess)
        }
    };
    reshape(reshape::<T::Vec4>(lanes) * (float::<T>(0.5) / square.sqrt()))
}

/// Rodrigues' formula.
#[twins]
pub fn matrix_about_axis<T: Real>(axis: T::Vec3, angle: T) -> Columns3<T> {
    let ((sin, cos), [x, y, z]) = (angle.sin_cos(), reshape::<[T; 3]>(axis));
    let outer = |a: T, b: T| a * b * (T::ONE - cos);
    [
        [outer(x, x) + cos, outer(x, y) + z * sin, outer(x, z) - y * sin],
        [outer(x, y) - z * sin, outer(y, y) + cos, outer(y, z) + x * sin],
        [outer(x, z) + y * sin, outer(y, z) - x * sin, outer(z, z) + cos],
    ]
}

/// The matrix that turns about the x, y or z axis, which is a constant.
#[twins]
pub fn matrix_about<T: Real>(axis: usize, angle: T) -> Columns3<T> {
    let ((sin, cos), zero, one) = (angle.sin_cos(), T::ZERO, T::ONE);
    if axis == 0 {
        [[one, zero, zero], [zero, cos, sin], [zero, -sin, cos]]
    } else if axis == 1 {
        [[cos, zero, -sin], [zero, one, zero], [sin, zero, cos]]
    } else {
        [[cos, sin, zero], [-sin, cos, zero], [zero, zero, one]]
    }
}

/// The scale along each axis, and the rotation that follows it. A reflection goes into the first scale.
#[twins]
pub fn scale_and_rotation<T: Real>(columns: Columns3<T>) -> (T::Vec3, T::Quat) {
    let [x, y, z] = reshape::<[T::Vec3; 3]>(columns);
    let scale = T::Vec3::new(x.length() * x.dot(y.cross(z)).signum(), y.length(), z.length());
    let unit = |column: T::Vec3, at: usize| column * lane(scale, at).recip();
    (scale, quaternion_of_matrix::<T>(reshape((unit(x, 0), unit(y, 1), unit(z, 2)))))
}
