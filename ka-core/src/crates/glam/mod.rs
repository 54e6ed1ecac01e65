//! glam's vectors, masks, matrices, quaternions and affine transforms.
//!
//! A kernel holds each as a record of its lanes or columns, whatever SIMD type the host keeps them in. Each function is
//! written once, in a trait that the types which have it implement. It does its arithmetic in the order of glam's
//! scalar build, and so has the same bits. No `impl` is a blanket one, which would show in errors about other types.

mod affine;
mod casts;
mod conversions;
mod euler;
pub mod float_ext;
mod float_vector;
pub mod free;
mod int_vector;
mod lanes;
mod mask;
mod matrix;
mod operators;
mod quaternion;
mod real;
mod rotation;
mod space;
mod square;
pub mod swizzles;
mod transforms;
mod values;
mod vector;

pub use glam::{FloatExt as RealFloatExt, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

/// Whether the closure's call found a method of glam's trait, and not the stand-by that gives `()`.
pub const fn gives_number<T, R>(_: fn(T) -> R) -> bool {
    size_of::<R>() != 0
}

/// What a twin's body has in scope.
pub mod twins {
    pub use super::affine::{Affine as _, AffineOf2 as _, AffineOf3 as _, SingleAffineOf2 as _};
    pub use super::casts::{CastsOf2 as _, CastsOf3 as _, CastsOf4 as _, CastsOfQuat as _, CastsOfVec3 as _};
    pub use super::casts::{
        CastsOfAffine2 as _, CastsOfAffine3 as _, CastsOfMat2 as _, CastsOfMat3 as _, CastsOfMat4 as _,
    };
    pub use super::float_vector::{FloatVector as _, Metric as _};
    pub use super::int_vector::{IntVector as _, SignedInts as _, UnsignedInts as _};
    pub use super::mask::{Mask as _, MaskOf2 as _, MaskOf3 as _, MaskOf4 as _};
    pub use super::matrix::{Columns as _, Matrix as _};
    pub use super::quaternion::{Quaternion as _, SingleQuaternion as _};
    pub use super::space::{AlignedVector as _, InPlane as _, InSpace as _, Projective as _};
    pub use super::square::{AlignedMatrixOf3 as _, SingleMatrixOf2 as _, SingleMatrixOf3 as _, SingleMatrixOf4 as _};
    pub use super::square::{MatrixOf2 as _, MatrixOf3 as _, MatrixOf4 as _};
    pub use super::transforms::{AlignedHomogeneous3 as _, EulerMatrix as _};
    pub use super::transforms::{Homogeneous2 as _, Homogeneous3 as _, Rotation3 as _};
    pub use super::vector::{Signed as _, SignedOf2 as _, Vector as _, VectorOf2 as _, VectorOf3 as _, VectorOf4 as _};
}
