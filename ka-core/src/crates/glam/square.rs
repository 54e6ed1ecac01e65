//! What the matrices of each size have of their own.

use super::lanes::{Lanes, implement, lane, pairwise, reshape};
use super::matrix::{Matrix, combination, product, submatrix, transformed};
use super::real::{Mat3Of, Mat4Of, Vec2Of, Vec3Of, Vec4Of};
use super::transforms::{corner, of_space, plane_rotation};
use glam::{Mat2, Mat3A, Mat4, Vec3A};
use ka_macros::twins;

/// A trait with the functions whose names or arguments tell the size, and then any others.
macro_rules! of_size {
    ($name:ident($($column:ident)*) of $vector:ty: $mul_vec:ident $transpose_mul:ident $old:ident, $mul:ident $add:ident $sub:ident; $($rest:tt)*) => {
        #[twins]
        pub trait $name: Matrix {
            fn from_cols($($column: Self::Column),*) -> Self {
                reshape(($($column),*))
            }

            fn from_rows($($column: Self::Column),*) -> Self {
                Self::from_cols($($column),*).transpose()
            }

            fn $mul_vec(&self, v: $vector) -> $vector {
                transformed(*self, v)
            }

            fn $transpose_mul(&self, v: $vector) -> $vector {
                transformed(self.transpose(), v)
            }

            fn $old(&self, v: $vector) -> $vector {
                self.$transpose_mul(v)
            }

            fn $mul(&self, other: &Self) -> Self {
                product(*self, *other)
            }

            fn $add(&self, other: &Self) -> Self {
                pairwise(*self, *other, |a, b| a + b)
            }

            fn $sub(&self, other: &Self) -> Self {
                pairwise(*self, *other, |a, b| a - b)
            }

            $($rest)*
        }
    };
}

of_size! {
    MatrixOf2(x y) of Vec2Of<Self>: mul_vec2 transpose_mul_vec2 mul_transpose_vec2, mul_mat2 add_mat2 sub_mat2;

    fn from_angle(angle: Self::Lane) -> Self {
        reshape(plane_rotation(angle))
    }

    fn from_scale_angle(scale: Self::Diagonal, angle: Self::Lane) -> Self {
        Self::from_angle(angle).mul_diagonal_scale(scale)
    }

    fn from_mat3(matrix: Mat3Of<Self>) -> Self {
        corner::<_, _, Vec3Of<Self>>(matrix)
    }

    fn from_mat3_minor(matrix: Mat3Of<Self>, column: usize, row: usize) -> Self {
        submatrix::<_, _, Vec3Of<Self>>(matrix, column, row)
    }
}

of_size! {
    MatrixOf3(x y z) of Vec3Of<Self>: mul_vec3 transpose_mul_vec3 mul_transpose_vec3, mul_mat3 add_mat3 sub_mat3;

    fn from_mat4(matrix: Mat4Of<Self>) -> Self {
        corner::<_, _, Vec4Of<Self>>(matrix)
    }

    fn from_mat4_minor(matrix: Mat4Of<Self>, column: usize, row: usize) -> Self {
        submatrix::<_, _, Vec4Of<Self>>(matrix, column, row)
    }
}

of_size! {
    MatrixOf4(x y z w) of Vec4Of<Self>: mul_vec4 transpose_mul_vec4 mul_transpose_vec4, mul_mat4 add_mat4 sub_mat4;

    fn project_point3(&self, point: Vec3Of<Self>) -> Vec3Of<Self> {
        projected(*self, point)
    }
}

#[twins]
fn projected<M: Matrix, V: Lanes<Lane = M::Lane>>(matrix: M, point: V) -> V {
    let image = combination(matrix, point) + matrix.col(3);
    reshape(image / lane(image, 3))
}

#[twins(SingleMatrixOf2)]
impl Mat2 {
    fn from_mat3a(matrix: Mat3A) -> Self {
        corner::<_, _, Vec3A>(matrix)
    }

    fn from_mat3a_minor(matrix: Mat3A, column: usize, row: usize) -> Self {
        submatrix::<_, _, Vec3A>(matrix, column, row)
    }
}

#[twins]
pub trait SingleMatrixOf3: Matrix<Lane = f32> {
    fn mul_vec3a(&self, v: Vec3A) -> Vec3A {
        transformed(*self, v)
    }
}

#[twins(AlignedMatrixOf3)]
impl Mat3A {
    fn transpose_mul_vec3a(&self, v: Vec3A) -> Vec3A {
        transformed(self.transpose(), v)
    }

    fn mul_transpose_vec3a(&self, v: Vec3A) -> Vec3A {
        transformed(self.transpose(), v)
    }
}

#[twins(SingleMatrixOf4)]
impl Mat4 {
    fn from_mat3a(matrix: Mat3A) -> Self {
        of_space(matrix, (0, 0, 0))
    }

    fn project_point3a(&self, point: Vec3A) -> Vec3A {
        projected(*self, point)
    }
}

implement! {
    MatrixOf2: Mat2 DMat2;
    MatrixOf3: Mat3 Mat3A DMat3;
    MatrixOf4: Mat4 DMat4;
    SingleMatrixOf3: Mat3 Mat3A;
}
