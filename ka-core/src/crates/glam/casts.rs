//! The `as_` methods, which cast each lane.

use super::lanes::{Lanes, reshaped, with_vectors};
use crate::lower::{Flow, Lowering, Val};
use crate::value::Value;
use glam::*;
use ka_macros::twins;

/// glam has no cast to the same type of lane, so such a method is the program's own.
fn cast<From: Lanes, To: Lanes + Value>(cx: &mut Lowering, method: &str, value: Val) -> Flow<Val> {
    if method.starts_with("as_") && typeid::of::<From::Lane>() == typeid::of::<To::Lane>() {
        return cx.unsupported(format_args!(
            "a kernel can't call this `{method}`, which is not glam's: give it another name, and `#[ka::device]`"
        ));
    }
    reshaped(cx, &To::layout(), value)
}

/// `Trait for Type..: (receiver) method -> To,..;`
macro_rules! casts {
    ($($name:ident for $($ty:ident)*: $receiver:tt $($method:ident -> $to:ident),*;)*) => {$(
        #[twins]
        pub trait $name: Lanes {
            $(fn $method $receiver -> $to {
                builtin!(|cx, [value]| cast::<Self, $to>(cx, stringify!($method), value))
            })*
        }

        $(impl $name for $ty {})*
    )*};
}

macro_rules! vectors {
    ($($kind:ident $lane:ident: $two:ident $_a:ident $as2:ident, $three:ident $_b:ident $as3:ident, $four:ident $_c:ident $as4:ident;)*) => {
        casts! {
            CastsOf2 for $($two)*: (self) $($as2 -> $two),*;
            CastsOf3 for Vec3A $($three)*: (self) as_vec3a -> Vec3A, $($as3 -> $three),*;
            CastsOf4 for $($four)*: (self) $($as4 -> $four),*;
        }
    };
}
with_vectors!(vectors);

casts! {
    CastsOfVec3 for Vec3: (self) to_vec3a -> Vec3A;
    CastsOfQuat for Quat DQuat: (self) as_quat -> Quat, as_dquat -> DQuat;
    CastsOfMat2 for Mat2 DMat2: (&self) as_mat2 -> Mat2, as_dmat2 -> DMat2;
    CastsOfMat3 for Mat3 Mat3A DMat3: (&self) as_mat3 -> Mat3, as_dmat3 -> DMat3;
    CastsOfMat4 for Mat4 DMat4: (&self) as_mat4 -> Mat4, as_dmat4 -> DMat4;
    CastsOfAffine2 for Affine2 DAffine2: (&self) as_affine2 -> Affine2, as_daffine2 -> DAffine2;
    CastsOfAffine3 for Affine3 Affine3A DAffine3: (&self) as_affine3 -> Affine3, as_affine3a -> Affine3A, as_daffine3 -> DAffine3;
}
